/* States that have left memory, dealt into partitions by their hashes so that each group's meet
 * again in a small table. All on the CPU. */
#pragma once

#include "ops/reduce/external_aggregate.h"
#include "ops/reduce/output.h"
#include "spill/partitions.h"

/* Until they are drained, the partitions take as much memory as the external aggregate's sorter. */
void state_partitions_open(SpillPartitions *partitions, Executor *executor);

/* Takes the states of a table, and closes it. Several workers may be at it. */
void state_partitions_add(SpillPartitions *partitions, Worker *worker, Table *table);

/* Combines the states as far as memory allows, and closes the partitions. Where all of a
 * partition's meet in one table they become `rows`, unless that is NULL. The others go to the
 * external aggregate. */
void state_partitions_drain(SpillPartitions *partitions, ExternalAggregate *external,
                            GroupRows *rows);
