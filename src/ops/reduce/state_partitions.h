/* Combining the states that wait in an external aggregate's partitions, a partition at a time. */
#pragma once

#include "ops/reduce/external_aggregate.h"
#include "ops/reduce/group_rows.h"

/* The partitions have been sealed, and are closed. Where all of one's states meet in a table they
 * become `rows`, unless that is NULL. The others go to the sorter. */
void drain_partitions(ExternalAggregate *external, GroupRows *rows);
