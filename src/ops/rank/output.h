/* What grank writes: the rows in the order of the input, each with its ranks. */
#pragma once

#include "ops/rank/origins.h"
#include "sort/loader.h"

typedef struct {
  const RankPlan *rank;
  Loader loader;
  Origins *origins; /* if there is an output stage; else NULL */
  RankSlot *slots;
  uint32_t rank_words; /* that the slots take */
  uint64_t written;
} Ranking;

static inline bool output_has_rows(const Loader *loader) {
  return loader->made.plan->output.keeps_record || held_columns(&loader->made);
}

/* Writes the next `count` records. If items hold their ranks they hold their rows too, and come to
 * `size` bytes; else the rows wait apart. */
void write_ranked(Ranking *ranking, Executor *executor, Ranks ranks, size_t count, size_t size);

/* The same as a Consumer. */
void write_ranked_items(ItemList *sorted, void *ranking);
