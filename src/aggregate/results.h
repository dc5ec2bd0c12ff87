/* From states and collected values to the results of aggregates. */
#pragma once

#include "aggregate/table.h"

/* What the results of one collection are made of. Its arrays go by the numbers of the groups. */
typedef struct {
  Collection values; /* sorted by group */
  uint64_t *distinct_counts;
  Pick *modes; /* if an aggregate wants them */
  /* For a lone group whose values are not all at hand: how many they are, with only the two around
   * the quantile in `values`; or their list, already joined. */
  uint64_t whole_count;
  Span list;
} Collected;

/* Prepares the sorted items of one collection of a table that has so many `groups`. */
Collected collected_prepare(const Accumulator *accumulator, Worker *worker, const Item *items,
                            size_t count, size_t groups);

/* From what each collection came to, what each aggregate needs, in the worker's host scratch. */
Collected *collected_by_aggregate(const Aggregation *aggregation, Worker *worker,
                                  const Collected *collections);

/* States whose results are wanted. */
typedef struct {
  Worker *worker;
  const Aggregation *aggregation;
  Snapshot snapshot;
  Vector *columns;            /* of a scan's records */
  const Collected *collected; /* for each aggregate that has a collection */
  const uint32_t *groups;     /* the states' numbers there */
} FinalStates;

/* One result as plain text, whatever the output. */
Result aggregate_as_text(const FinalStates *states, uint32_t aggregate);

/* The results of the output's columns after its leading ones. */
void aggregate_results(const FinalStates *states, Result *results);

/* How each group's first record spelt a -G column. */
Span *group_spellings(const FinalStates *states, uint32_t key, Span *spans);
