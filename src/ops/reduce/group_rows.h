/* The rows of groups that are finished a few at a time on the CPU. They wait in a sorter until they
 * can be written as write_groups would write them. */
#pragma once

#include "ops/reduce/output.h"
#include "sort/sorter.h"
#include "spill/sequence.h"

typedef struct {
  const ReducePlan *plan;
  Sorter *sorter;
  _Atomic bool has_odd_items; /* some items are faults or parts of rows, and not whole rows */
  uint64_t written;
} GroupRows;

/* It takes half of what is left of the host's budget. */
void group_rows_open(GroupRows *rows, const ReducePlan *plan);

/* Workers may add at the same time. The caller must have the sorter spill when it is full. */
void group_rows_add(GroupRows *rows, const FinalStates *states);

/* The same for one group, on the coordinator. An aggregate that has text in `lists` is given that
 * for its result; its result in `states` need only be quoted as that text would. */
void group_rows_add_long(GroupRows *rows, const FinalStates *states, PagedSequence *const *lists);

/* Writes the rows, and closes. */
void group_rows_write(GroupRows *rows);
