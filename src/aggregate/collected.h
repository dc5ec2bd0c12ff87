/* The sorted values of collections, made ready for results. */
#pragma once

#include "aggregate/table.h"

/* What the results of one collection are made of. Its arrays go by the numbers of the groups. */
typedef struct {
  Collection values; /* sorted by group */
  uint64_t *distinct_counts;
  Pick *modes;       /* if an aggregate wants them */
  Collection firsts; /* likewise: each distinct value once, in the order of first appearance */
  /* For a lone group on the CPU whose values are not in `values`: how many they are, and how to get
   * one by its place in sorted order; or their list, already joined. */
  uint64_t whole_count;
  Item (*value_at)(const void *source, Worker *worker, uint64_t place);
  const void *source;
  Span list;
} Collected;

/* The producer's arguments that collect a batch's values, but for the groups and the items. */
Collect plan_collecting(const Lifted *lifted, const Accumulator *accumulator);

/* Prepares the sorted items of one collection of a table that has so many `groups`. */
Collected collected_prepare(const Accumulator *accumulator, Worker *worker, const Item *items,
                            size_t count, size_t groups);

/* Sorts the items that ListFirsts made for a table that has so many `groups`. */
Collection collected_order_firsts(Worker *worker, Item *firsts, size_t count, size_t groups);

/* From what each collection came to, what each aggregate needs, in the worker's host scratch. */
Collected *collected_by_aggregate(const Aggregation *aggregation, Worker *worker,
                                  const Collected *collections);

/* Makes the items of some rows in an arena, and lists them as CollectAll does. Gives about how many
 * bytes they take. */
size_t collect_rows(Worker *worker, Collect *each, uint32_t collections, size_t rows, Arena *arena,
                    Item *items);
