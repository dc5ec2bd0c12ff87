/* The rows of groups that are finished a few at a time. They wait in a sorter until they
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

/* It takes half of what is left of each budget. The executor's workers will add to it. */
void group_rows_open(GroupRows *rows, const ReducePlan *plan, Executor *executor);

/* Adds `count` groups from `start` on. Workers may add at the same time. The caller must have the
 * sorter spill when it is full. */
void group_rows_add(GroupRows *rows, const Groups *groups, Worker *worker, size_t start,
                    size_t count);

/* The same for one group, on the CPU's coordinator. An aggregate that has text in `lists` is given
 * that for its result; its result in `group` need only be quoted as that text would. */
void group_rows_add_long(GroupRows *rows, const Groups *group, Worker *worker,
                         PagedSequence *const *lists);

/* Writes the rows, and closes. */
void group_rows_write(GroupRows *rows);
