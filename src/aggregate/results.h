/* From states to the results of tasks. */
#pragma once

#include "aggregate/table.h"

/* All the values of one collecting cell, sorted by group. */
typedef struct {
  Collection values;
  Stretches ties; /* CELL_DISTINCT */
  States modes;   /* a Pick for each group, if a task wants it */
} Collected;

typedef struct {
  Lane *lane;
  const Cells *cells;
  Snapshot snapshot;
  Operand *operands;          /* of a scan's records */
  const Collected *collected; /* for each collecting cell */
  const uint32_t *groups;     /* the states' numbers there */
  bool keys_are_sound;        /* they have all been ordered without a fault */
} Finishing;

/* `column` is the output column that it is for, or NULL for the value as plain text. */
Result task_result(const Finishing *finishing, uint32_t task, const OutputColumn *column);

/* The results of the output's columns from `first` on, which are tasks. */
void task_results(const Finishing *finishing, uint32_t first, Result *results);

/* How each group's first record spelt a -G column. */
Span *group_spellings(const Finishing *finishing, uint32_t column, Span *spans);
