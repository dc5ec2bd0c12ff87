/* One group whose serialized states and values come some at a time, and may be more than fit in
 * memory. Its values are sorted, so mode and nunique need only count, a quantile needs only two of
 * them, and a list can be joined as they come. Only `distinct` holds its result in memory. */
#pragma once

#include "ops/reduce/group_rows.h"

typedef struct LongGroup LongGroup;

LongGroup *long_group_open(const ReducePlan *plan, Worker *worker);
void long_group_close(LongGroup *group);

/* The table that holds the group's state. */
const Table *long_group_table(const LongGroup *group);

void long_group_add_states(LongGroup *group, Worker *worker, const Item *items, size_t count);

/* Adds the values of one collection that a round of the merge has, at least one. Unless the group
 * `goes_on` in another round, they must last until its row is added. If it does, `worker` must be
 * the coordinator, as the others may be set to work. */
void long_group_add_values(LongGroup *group, Worker *worker, Item *items, size_t count,
                           bool goes_on);

void long_group_add_row(LongGroup *group, Worker *worker, GroupRows *rows);
