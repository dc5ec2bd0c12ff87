#include "ops/reduce/external_aggregate.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/state_items.h"
#include "exec/stats.h"

#include <stdlib.h>

enum { USUAL_STATE_SIZE = 48 };

/* Beyond any count of the blocks that precede batches. */
static const uint64_t FIRST_BATCH = (uint64_t)1 << 62;

void external_open(ExternalAggregate *external, const Accumulators *accumulators) {
  *external = (ExternalAggregate){.accumulators = accumulators,
                                  .executor = cpu_executor(accumulators->plan)};
  sorter_open(&external->sorter, external->executor, EXTERNAL_SHARE);
  external->sorter.stays = true;
}

Sorter *external_sorter(ExternalAggregate *external, Executor *executor) {
  if (executor == external->executor)
    return &external->sorter;
  if (!external->on_gpu.runs) {
    sorter_open(&external->on_gpu, executor, EXTERNAL_SHARE);
    free(external->on_gpu.runs);
    external->on_gpu.runs = external->sorter.runs;
    external->sorter.runs->allowance = external->executor->memory / EXTERNAL_SHARE;
  }
  return &external->on_gpu;
}

static void add_states(ExternalAggregate *external, Worker *worker, const Table *table,
                       size_t start, size_t count, uint64_t sequence) {
  ItemBuffer *item_buffer = &external_sorter(external, worker->executor)->item_buffer;
  Block block = {item_buffer_take_list(item_buffer, worker, count), count, sequence};
  size_t size = serialize_states(table, worker, FIRST_GROUP + start, count,
                                 item_buffer_arena(item_buffer, worker), block.items);
  item_buffer_add(item_buffer, worker, block, size);
}

static void add_values(ExternalAggregate *external, Worker *worker, const Table *table,
                       uint32_t collection, const Item *items, Block block) {
  ItemBuffer *item_buffer = &external_sorter(external, worker->executor)->item_buffer;
  block.items = item_buffer_take_list(item_buffer, worker, block.count);
  Bytes bytes =
      PRODUCE(worker, SerializeValues, block.count, item_buffer_arena(item_buffer, worker), items,
              block.count, table_names(table), FIRST_VALUE_TAG + collection, block.items);
  item_buffer_add(item_buffer, worker, block, bytes.size);
}

void external_table(ExternalAggregate *external, Worker *worker, const Table *table) {
  add_states(external, worker, table, 0, table_groups(table), 0);
}

void external_batch_values(ExternalAggregate *external, Worker *worker, uint64_t sequence,
                           const Table *table, uint32_t collection, const Item *items,
                           size_t count) {
  add_values(external, worker, table, collection, items,
             (Block){NULL, count, FIRST_BATCH + sequence});
}

typedef struct {
  ExternalAggregate *external;
  const Table *table;
  const Item *values; /* NULL for the table's states */
  uint32_t collection;
  size_t count, share;
} Spilling;

static void external_part(Worker *worker, size_t part, void *context) {
  const Spilling *job = context;
  size_t start = part * job->share, count = LESSER(job->share, job->count - start);
  uint64_t sequence = job->external->blocks + part;
  if (job->values)
    add_values(job->external, worker, job->table, job->collection, job->values + start,
               (Block){NULL, count, sequence});
  else
    add_states(job->external, worker, job->table, start, count, sequence);
}

static void external_all(Sorter *sorter, Spilling job) {
  /* Every value repeats its group's key, however long that is. */
  size_t text = arena_used(&job.table->texts) / job.table->rows;
  job.share = sorter->item_buffer.executor->batch_size / (USUAL_STATE_SIZE + text) + 1;
  size_t parts = (job.count + job.share - 1) / job.share;
  sorter_share(sorter, parts, external_part, &job);
  job.external->blocks += parts;
}

void external_states(ExternalAggregate *external, Executor *executor, const Table *table,
                     size_t count) {
  external_all(external_sorter(external, executor),
               (Spilling){.external = external, .table = table, .count = count});
}

void external_values(ExternalAggregate *external, Executor *executor, const Table *table,
                     uint32_t collection, const Item *items, size_t count) {
  external_all(external_sorter(external, executor),
               (Spilling){external, table, items, collection, count, 0});
}

void external_finish(ExternalAggregate *external, Consumer *consume, void *context) {
  Runs *runs = external->sorter.runs;
  size_t usual = runs->memory;
  if (external->on_gpu.runs)
    sorter_spill(&external->on_gpu, sorter_sort(&external->on_gpu));
  else
    runs->memory = external->executor->memory / 2;
  sorter_finish(&external->sorter, consume, context);
  runs->memory = usual;
  sorter_clear(&external->sorter);
}

/* The group whose serialized items are being read from a state file. */
typedef struct {
  Buffer name;        /* as the file has it */
  Buffer key;         /* --runs */
  uint64_t first_row; /* --runs: among all shards */
} OpenGroup;

static bool holds(const Buffer *buffer, Span span) {
  return buffer->bytes && span_equal(span_of(buffer->bytes, buffer->size), span);
}

static void hold(Buffer *buffer, Span span) {
  buffer->size = 0;
  buffer_reserve(buffer, span.size);
  buffer_append(buffer, span.bytes, span.size);
}

/* A run that goes on from the shard before keeps the name that it has there. */
static bool admit(OpenGroup *open, const ExternalAggregate *external, const ShardReader *reader,
                  Item item) {
  const Plan *plan = external->accumulators->plan;
  if (!serialized_admit(external->accumulators, item, reader->files->head.rows,
                        reader->rows_before))
    return false;
  SerializedKey key = serialized_key(item);
  if (key.tag == STATE_TAG)
    hold(&open->name, key.name);
  else if (!holds(&open->name, key.name))
    return false;
  if (!plan->runs)
    return true;
  if (key.tag == STATE_TAG && !holds(&open->key, serialized_group_key(plan, item))) {
    uint64_t first_row = reader->rows_before + swap_bytes(load_word(key.name.bytes));
    if (open->key.bytes && first_row <= open->first_row)
      return false;
    hold(&open->key, serialized_group_key(plan, item));
    open->first_row = first_row;
  }
  store_bytes((uint8_t *)key.name.bytes, swap_bytes(open->first_row), RUN_NAME_SIZE);
  return true;
}

uint64_t external_state_files(ExternalAggregate *external) {
  const Plan *plan = external->accumulators->plan;
  Worker *worker = &external->executor->coordinator;
  OpenGroup open = {0};
  stats_phase("read", inputs_size(plan->inputs));
  ShardReader reader = shard_reader(external->executor, plan->earlier);
  while (shard_read(&reader)) {
    for (size_t i = 0; i < reader.count; i++)
      if (!admit(&open, external, &reader, reader.items[i]))
        shard_refuse(&reader);
    worker_clear(worker);
    item_buffer_add_copies(&external->sorter.item_buffer, worker, reader.items, reader.count,
                           external->blocks++);
    sorter_make_room(&external->sorter);
  }
  free(open.name.bytes), free(open.key.bytes);
  return reader.rows_before;
}
