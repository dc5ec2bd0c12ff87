/* A table for each of an executor's workers, or one at which they take turns. In the end they are
 * merged, unless they have been emptied into partitions. */
#pragma once

#include "ops/reduce/state_partitions.h"
#include "ops/reduce/table_limit.h"

#include <pthread.h>

typedef struct {
  const ReducePlan *plan;
  Executor *executor;
  Budget host, gpu; /* half of each; the rest is for ordering the groups, or for spilling them */
  bool is_shared;
  bool may_partition; /* which keeps no order, among states, values or groups */
  Table **tables;     /* NULL until the worker has a batch */
  struct TableCount {
    size_t bytes, groups;
  } * counts;                                 /* of each, when it was last noted */
  _Atomic size_t bytes, groups, widest_state; /* of them all */

  KeySketch sketch;
  pthread_mutex_t opening;
  StatePartitions *partitions; /* NULL until a table is emptied */
  _Atomic size_t partitioned_groups;
} WorkerTables;

void tables_open(WorkerTables *all, const ReducePlan *plan, Executor *executor);

/* Any worker may call these five. */

/* The bytes that they may take, and that they will while they are merged. */
size_t tables_room(const WorkerTables *all);
size_t tables_memory(const WorkerTables *all);

Table *tables_own(WorkerTables *all, Worker *worker);

/* The same, emptied first if that is better than adding a batch to it as it is. */
Table *tables_own_for(WorkerTables *all, const Batch *batch, const Lifted *lifted);

/* Counts a worker's table, after it has changed. */
void tables_note(WorkerTables *all, const Worker *worker);

/* The functions below need all workers at rest. */

void tables_note_all(WorkerTables *all);

/* Leaves all the groups in the first table. Unless `moves` is NULL, it gets for each other worker
 * where its groups went, in the coordinator's scratch. */
Table *tables_merge(WorkerTables *all, uint32_t **moves);

/* Goes on with the GPU. */
void tables_move(WorkerTables *all, Executor *gpu);

/* Writes the groups by way of partitions, or gives false if the tables are better merged. */
bool tables_write_partitioned(WorkerTables *all);
