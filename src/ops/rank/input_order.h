/* Putting ranks back in the order of the input, where every record has some. Their indexes tell
 * their places, so it takes no sort: they are dealt into partitions by ranges that fit in memory.
 */
#pragma once

#include "ops/rank/output.h"
#include "spill/partitions.h"

/* The ranks of records `first` to `end`. */
typedef struct {
  Ranking *ranking;
  size_t memory;
  uint64_t first, end;
  uint64_t *words; /* a row for each record, if they fit; else they are in the partitions */
  SpillPartitions *partitions;
  int shift; /* from a record's distance above the first, to its partition */
} RankOrder;

void rank_order_open(RankOrder *order, Ranking *ranking, size_t memory, uint64_t first,
                     uint64_t end);

/* Adds records that are each an index and a row of ranks. Any CPU worker may. */
void rank_order_add(RankOrder *order, Worker *worker, const uint64_t *records, size_t count);

/* Writes the rows with their ranks, and closes. */
void rank_order_write(RankOrder *order);
