/* Combining the states that wait in an external aggregate's partitions, a partition at a time. */
#pragma once

#include "ops/reduce/external_aggregate.h"
#include "ops/reduce/group_rows.h"

/* Empties the sealed partitions, and closes them. One that fits in a single table is finished into
 * `rows`, unless that is NULL. The states of the others go to the sorter. */
void drain_partitions(ExternalAggregate *external, GroupRows *rows);
