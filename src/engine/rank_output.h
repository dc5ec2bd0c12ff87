/* What grank writes: the rows in the order of the input, each with its ranks. */
#ifndef GFILTERS_ENGINE_RANK_OUTPUT_H
#define GFILTERS_ENGINE_RANK_OUTPUT_H

#include "engine/loading.h"

typedef struct {
  Loading loading;
  RankSlot *slots;
  uint32_t rank_words; /* that the slots take */
  Spool rows;          /* open if they wait apart from the items */
  uint64_t written;
} Ranking;

static inline bool output_has_rows(const Loading *loading) {
  return loading->plan->output.keeps_record || loading->held_columns;
}

/* The items are the next in the order of the input. From byte `skipped` of its payload each has its
 * ranks, and then its row unless the rows wait apart. */
void write_ranked(Ranking *ranking, const Sorted *sorted, uint32_t skipped);

#endif
