/* From states and collected values to the results of aggregates. */
#pragma once

#include "aggregate/collected.h"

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

/* How each group's first record spelt the -G columns, a column after another. */
Span *group_spellings(const FinalStates *states);
