/* Reading each partition into a table, as far as its worker's part of the budget allows. */
#include "ops/reduce/state_partitions.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"
#include "sort/merge.h"

#include <stdlib.h>

enum { SLICE = 1024 /* states that are finished at a time */ };

typedef struct {
  ExternalAggregate *external;
  GroupRows *rows;
  Budget tables;
  PartitionCursor *cursors; /* for each partition, how far it has been read */
} Draining;

static void make_rows(const Draining *job, Worker *worker, const Table *table) {
  Groups groups = {table, table_groups(table), NULL};
  for (size_t start = 0; start < groups.count; start += SLICE) {
    worker_clear(worker);
    FinalStates states = groups_final_states(job->external->plan, &groups, NULL, worker, start,
                                             LESSER(SLICE, groups.count - start));
    group_rows_add(job->rows, &states);
  }
}

static bool is_full(const void *context) {
  const Draining *job = context;
  return external_is_full(job->external) || (job->rows && sorter_is_full(job->rows->sorter));
}

/* Stops early if the sorters must spill. */
static void drain_partition(Worker *worker, size_t partition, void *context) {
  const Draining *job = context;
  const SpillPartitions *partitions = job->external->partitions;
  PartitionCursor *cursor = &job->cursors[partition];
  Buffer list = {0};
  for (bool begins = !cursor->first_worker; partitions_have_more(partitions, cursor);
       begins = false) {
    Table *table = table_open(&job->external->plan->aggregation, worker, false);
    do {
      worker_clear(worker);
      Bytes bytes = partitions_read(partitions, worker, cursor);
      Item *items;
      size_t count = list_items(bytes.bytes, bytes.size, &list, &items);
      table_import(table, worker, items, count, false);
      table_tidy(table, worker);
    } while (partitions_have_more(partitions, cursor) &&
             table_size(table) < budget_left(&job->tables) / worker->peers);
    if (job->rows && begins && !partitions_have_more(partitions, cursor))
      make_rows(job, worker, table), table_close(table);
    else
      external_add_table(job->external, worker, table, false);
    if (is_full(job))
      break;
  }
  buffer_free(&list);
}

void drain_partitions(ExternalAggregate *external, GroupRows *rows) {
  Executor *executor = cpu_executor();
  size_t count = partitions_count(external->partitions);
  stats_phase("merge", 0);
  Draining job = {external, rows, budget_take(host_budget(), 1),
                  allocate(count, sizeof(PartitionCursor))};
  for (size_t i = 0; i < count; i++)
    job.cursors[i] = (PartitionCursor){i, .end_worker = executor->worker_count};
  for (size_t next = 0; next < count;) {
    size_t end = executor_for_until(executor, next, count, drain_partition, &job, is_full, &job);
    while (next < end && !partitions_have_more(external->partitions, &job.cursors[next]))
      next++;
    external_make_room(external);
    if (rows)
      sorter_make_room(rows->sorter);
  }
  free(job.cursors), budget_close(&job.tables);
  partitions_close(external->partitions);
}
