/* Counting the workers' tables, and merging them or emptying them into partitions. */
#include "ops/reduce/worker_tables.h"

#include "base/fatal.h"
#include "exec/device.h"

#include <stdlib.h>

static void settle_on(WorkerTables *all, Executor *executor) {
  free(all->tables), free(all->counts);
  all->executor = executor;
  all->tables = allocate(executor->worker_count, sizeof(Table *));
  all->counts = allocate(executor->worker_count, sizeof *all->counts);
}

void tables_open(WorkerTables *all, const ReducePlan *plan, Executor *executor) {
  const Aggregation *aggregation = &plan->aggregation;
  *all = (WorkerTables){plan, .host = budget_take(host_budget(), 2),
                        .is_shared = aggregation->adjacent || aggregation->ordered};
  all->may_partition = aggregation->key_count && !all->is_shared &&
                       !collection_count(aggregation) && !plan->shards.partial && !plan->merges;
  if (executor != cpu_executor())
    all->gpu = budget_take(&executor->budget, 2);
  pthread_mutex_init(&all->opening, NULL);
  settle_on(all, executor);
}

static size_t room_on(const WorkerTables *all, const Executor *executor) {
  return budget_left(executor == cpu_executor() ? &all->host : &all->gpu);
}

size_t tables_room(const WorkerTables *all) { return room_on(all, all->executor); }

/* Merged, all the states become as wide as the widest. */
size_t tables_memory(const WorkerTables *all) {
  return GREATER(all->bytes, 2 * all->groups * all->widest_state);
}

Table *tables_own(WorkerTables *all, Worker *worker) {
  const Aggregation *aggregation = &all->plan->aggregation;
  Table **table = &all->tables[all->is_shared ? 0 : worker->index];
  if (!*table)
    *table = table_open(aggregation, worker, !aggregation->key_count);
  return *table;
}

static void note(WorkerTables *all, size_t index) {
  const Table *table = all->tables[index];
  struct TableCount before = all->counts[index], now = {0, 0};
  if (table)
    now = (struct TableCount){table_size(table), table_groups(table)};
  all->bytes += now.bytes - before.bytes;
  all->groups += now.groups - before.groups;
  all->counts[index] = now;
  if (table && table_state_size(table, NULL) > all->widest_state)
    all->widest_state = table_state_size(table, NULL);
}

void tables_note(WorkerTables *all, const Worker *worker) {
  note(all, all->is_shared ? 0 : worker->index);
}

void tables_note_all(WorkerTables *all) {
  all->widest_state = 0;
  for (unsigned i = 0; i < all->executor->worker_count; i++)
    note(all, i);
}

/* About `states` are to come in all. */
static void empty_table(WorkerTables *all, Worker *worker, uint64_t states) {
  Table *table = tables_own(all, worker);
  pthread_mutex_lock(&all->opening);
  if (!all->partitions)
    all->partitions =
        state_partitions_open(all->plan, all->executor, states, table_state_size(table, NULL));
  pthread_mutex_unlock(&all->opening);
  state_partitions_add(all->partitions, worker, table);
  all->partitioned_groups += table_groups(table);
  table_clear(table, worker);
}

/* States that are bound for partitions had better go there while they are narrow. */
static bool band_would_widen(const WorkerTables *all, const Table *table, const Lifted *lifted) {
  return lifted->is_out_of_order && all->partitioned_groups && table_groups(table) &&
         table_state_size(table, lifted->feeds) > table_state_size(table, NULL);
}

Table *tables_own_for(WorkerTables *all, const Batch *batch, const Lifted *lifted) {
  Worker *worker = batch->worker;
  Table *table = tables_own(all, worker);
  if (all->may_partition &&
      (band_would_widen(all, table, lifted) ||
       table_is_spent(&all->sketch, table, batch, lifted, tables_room(all) / worker->peers)))
    empty_table(all, worker, expected_rows(batch));
  return table;
}

Table *tables_merge(WorkerTables *all, uint32_t **moves) {
  Executor *executor = all->executor;
  Worker *worker = &executor->coordinator;
  worker_clear(worker);
  Table *table = tables_own(all, worker);
  size_t coming = 0;
  for (unsigned i = 1; i < executor->worker_count; i++)
    coming += all->tables[i] ? table_groups(all->tables[i]) : 0;
  for (unsigned i = 1; i < executor->worker_count; i++) {
    if (!all->tables[i])
      continue;
    size_t given = table_groups(all->tables[i]), before = table_groups(table);
    uint32_t *places = table_absorb(table, worker, all->tables[i]);
    all->tables[i] = NULL, coming -= given;
    /* Where workers hardly share a key, one growth of the table serves for all. */
    if (table_groups(table) - before > given / 16 * 15 + 1)
      table_expect(table, worker, coming);
    if (moves)
      moves[i] = places;
    else
      worker_clear(worker);
  }
  return table;
}

static void close_into_partitions(Worker *worker, void *context) {
  WorkerTables *all = context;
  if (all->tables[worker->index])
    empty_table(all, worker, all->groups);
  table_close(all->tables[worker->index]), all->tables[worker->index] = NULL;
}

/* Gives false, and does nothing, where the tables hold all the groups and are fit to be merged into
 * one for an executor. They are not if that would widen most states. */
static bool partition_all(WorkerTables *all, const Executor *executor) {
  bool fit = tables_memory(all) <= room_on(all, executor) &&
             tables_memory(all) <= 2 * all->bytes + executor->batch_size;
  if (!all->may_partition || (fit && !all->partitions))
    return false;
  executor_run(all->executor, SIZE_MAX, close_into_partitions, all);
  return true;
}

void tables_move(WorkerTables *all, Executor *gpu) {
  Worker *before = &all->executor->coordinator;
  all->gpu = budget_take(&gpu->budget, 2);
  Table *table = partition_all(all, gpu) ? NULL : tables_merge(all, NULL);
  settle_on(all, gpu);
  all->tables[0] = table, all->bytes = all->groups = 0;
  if (table)
    table_move(table, before, &gpu->coordinator);
  else if (state_partitions_move(all->partitions, gpu, all->tables, tables_room(all) / 2))
    all->partitions = NULL, all->partitioned_groups = 0;
  tables_note_all(all);
}

bool tables_write_partitioned(WorkerTables *all) {
  if (!partition_all(all, all->executor))
    return false;
  budget_close(&all->host), budget_close(&all->gpu);
  state_partitions_write(all->partitions, all->executor);
  return true;
}
