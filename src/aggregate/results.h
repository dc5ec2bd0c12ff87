/* From states to the results of aggregates. */
#pragma once

#include "aggregate/table.h"

/* All the values of one collecting accumulator, sorted by group. */
typedef struct {
  Collection values;
  Segments ties; /* ACCUMULATOR_DISTINCT */
  States modes;  /* a Pick for each group, if an aggregate wants it */
} Collected;

typedef struct {
  Worker *worker;
  const Accumulators *accumulators;
  Snapshot snapshot;
  Vector *vectors;            /* of a scan's records */
  const Collected *collected; /* for each collecting accumulator */
  const uint32_t *groups;     /* the states' numbers there */
  bool keys_are_sound;        /* they have all been ordered without a fault */
} Finishing;

/* `column` is the output column that it is for, or NULL for the value as plain text. */
Result aggregate_result(const Finishing *finishing, uint32_t aggregate, const OutputColumn *column);

/* The results of the output's columns from `first` on, which are aggregates. */
void aggregate_results(const Finishing *finishing, uint32_t first, Result *results);

/* How each group's first record spelt a -G column. */
Span *group_spellings(const Finishing *finishing, uint32_t column, Span *spans);
