/* What greduce-by-key writes of a table: a row for each group, in the order asked for. */
#pragma once

#include "aggregate/results.h"
#include "exec/executor.h"
#include "plan/operators.h"

/* The first `count` groups of a table, which have had all their records. */
typedef struct {
  const Table *table;
  size_t count;
  const Collected *collected; /* for each aggregate */
} Groups;

void write_groups(const ReducePlan *plan, Executor *executor, const Groups *groups);

/* About the bytes that it takes to print one group of a table. */
size_t group_row_size(const ReducePlan *plan, const Table *table);

/* Some of the groups, in the `order` of items that OrderGroups made, or else in the table's. */
FinalStates groups_final_states(const ReducePlan *plan, const Groups *groups, const Item *order,
                                Worker *worker, size_t start, size_t count);

/* The producer's arguments that put some states in the order of the output, but for the items. */
OrderGroups plan_group_order(const ReducePlan *plan, const FinalStates *states);

/* What their rows are made of. Unless `keys_are_sound`, a key that cannot be ordered is a fault. */
RowParts group_row_parts(const ReducePlan *plan, const FinalStates *states, bool keys_are_sound);

/* Their rows. If one cannot be written, only those before it, and `diagnostic` tells of it. */
Bytes print_groups(const ReducePlan *plan, const FinalStates *states, bool keys_are_sound,
                   Diagnostic *diagnostic);
