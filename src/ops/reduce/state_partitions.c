#include "ops/reduce/state_partitions.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"
#include "exec/stats.h"

#include <stdlib.h>

enum {
  MAX_PARTITIONS = 1024,
  SLICE = 1024 /* states that are hashed, or finished, at a time */
};

void state_partitions_open(SpillPartitions *partitions, Executor *executor) {
  partitions_open(partitions, executor, executor->memory / EXTERNAL_SHARE, MAX_PARTITIONS);
}

static void add_state(SpillPartitions *partitions, const Worker *worker, size_t partition,
                      Item item) {
  size_t size = item_size(item);
  put_span(&(Sink){partitions_claim(partitions, worker, partition, size), 0, size},
           span_of(item, size));
  if (UNLIKELY(size > partitions->chunk_size / 2))
    partitions_shed(partitions, worker, partition);
}

void state_partitions_add(SpillPartitions *partitions, Worker *worker, Table *table) {
  for (size_t first = FIRST_GROUP; first < table->rows; first += SLICE) {
    size_t count = LESSER(SLICE, table->rows - first);
    worker_clear(worker);
    States states = {(uint64_t *)state_text(table->states, first, 0), table->states.stride};
    const uint32_t *hashes = keys_of_states(worker, states, count).hashes;
    Item *serialized = TAKE(worker, Item, count);
    serialize_states(table, worker, first, count, &worker->scratch, serialized);
    for (size_t i = 0; i < count; i++)
      add_state(partitions, worker, part_of_hash(hashes[i], partitions->count), serialized[i]);
  }
  table_close(table);
}

/* One worker's. */
typedef struct {
  PartitionCursor cursor;
  Buffer bytes, list;
} Drain;

typedef struct {
  SpillPartitions *partitions;
  ExternalAggregate *external;
  GroupRows *rows;
  Drain *drains;
  atomic_size_t next_partition;
} Draining;

static void import_chunk(const SpillPartitions *partitions, Worker *worker, Drain *drain,
                         Table *table) {
  Bytes bytes = partitions_read(partitions, &drain->cursor, &drain->bytes);
  Item *serialized;
  size_t count = list_items(bytes.bytes, bytes.size, &drain->list, &serialized);
  worker_clear(worker);
  table_import(table, worker, serialized, count, false);
  table_tidy(table, worker);
}

static void make_rows(GroupRows *rows, Worker *worker, const Table *table) {
  for (size_t start = 0, count = table_groups(table); start < count; start += SLICE) {
    worker_clear(worker);
    Finishing finishing =
        groups_finishing(&(Groups){table, NULL}, worker, start, LESSER(SLICE, count - start));
    group_rows_add(rows, &finishing);
  }
}

static bool is_full(const Draining *job) {
  return sorter_is_full(&job->external->sorter) ||
         (job->rows && sorter_is_full(&job->rows->sorter));
}

static void drain_until_full(Worker *worker, void *context) {
  Draining *job = context;
  const SpillPartitions *partitions = job->partitions;
  Drain *drain = &job->drains[worker->index];
  size_t room = partitions->executor->memory / 3 / partitions->executor->worker_count;
  while (!is_full(job)) {
    bool begins = !partitions_have_more(partitions, &drain->cursor);
    if (begins) {
      size_t partition = job->next_partition++;
      if (partition >= partitions->count)
        return;
      drain->cursor =
          (PartitionCursor){partition, .end_worker = partitions->executor->worker_count};
    }
    Table table;
    table_open(&table, job->external->accumulators, worker, false);
    while (partitions_have_more(partitions, &drain->cursor) &&
           (!table_groups(&table) || table_size(&table) < room))
      import_chunk(partitions, worker, drain, &table);
    if (job->rows && begins && !partitions_have_more(partitions, &drain->cursor))
      make_rows(job->rows, worker, &table);
    else
      external_table(job->external, worker, &table);
    table_close(&table);
  }
}

void state_partitions_drain(SpillPartitions *partitions, ExternalAggregate *external,
                            GroupRows *rows) {
  Executor *executor = partitions->executor;
  partitions_seal(partitions);
  stats_phase("merge", 0);
  Draining job = {partitions, external, rows,
                  .drains = allocate(executor->worker_count, sizeof(Drain))};
  for (;;) {
    executor_run(executor, executor->worker_count, drain_until_full, &job);
    if (!is_full(&job))
      break;
    sorter_make_room(&external->sorter);
    if (rows)
      sorter_make_room(&rows->sorter);
  }
  for (Drain *drain = job.drains; drain < job.drains + executor->worker_count; drain++)
    free(drain->bytes.bytes), free(drain->list.bytes);
  free(job.drains);
  partitions_close(partitions);
}
