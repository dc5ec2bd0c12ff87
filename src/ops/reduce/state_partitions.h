/* The states of groups that are too many for the workers' tables, divided among partitions by the
 * hashes of their keys. All the states of a group are in one partition, so each is finished by
 * itself, and nothing is merged. They wait in the host's memory or on disk, whichever device made
 * them. It serves jobs whose states can be combined in any order. */
#pragma once

#include "aggregate/table.h"
#include "exec/executor.h"
#include "plan/operators.h"

typedef struct StatePartitions StatePartitions;

/* For about `states` states of `state_size` bytes in a table, from the workers of an executor. It
 * takes what is left of the host's budget. */
StatePartitions *state_partitions_open(const ReducePlan *plan, const Executor *executor,
                                       uint64_t states, size_t state_size);

/* Adds all a table's states. Workers may add at the same time, and in the middle of a batch. */
void state_partitions_add(StatePartitions *partitions, Worker *worker, const Table *table);

/* The functions below need all workers at rest. */

/* Goes on with the workers of another executor. If all the states fit in `room` bytes there, they
 * go to those workers' tables, and it closes and gives true. */
bool state_partitions_move(StatePartitions *partitions, Executor *executor, Table **tables,
                           size_t room);

/* Has an executor finish the groups and write their rows, and closes. */
void state_partitions_write(StatePartitions *partitions, Executor *executor);
