/* Serializing tables and values into the sorter, and reading state files. */
#include "ops/reduce/external_aggregate.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/state_items.h"
#include "exec/stats.h"

enum { USUAL_ITEM = 48 };

/* The order of the first batch's values, which come after all other blocks. */
static const uint64_t FIRST_BATCH = (uint64_t)1 << 62;

ExternalAggregate *external_open(const ReducePlan *plan, Executor *executor) {
  ExternalAggregate *external = allocate(1, sizeof *external);
  *external = (ExternalAggregate){
      plan, .sorter = sorter_open(executor, (SorterOptions){.parts = 2, .stays = true})};
  return external;
}

void external_move(ExternalAggregate *external, Executor *executor) {
  sorter_switch(external->sorter, executor);
}

static void add_states(ExternalAggregate *external, Worker *worker, const Table *table,
                       size_t start, size_t count, uint64_t order) {
  ItemBuffer *buffer = sorter_items(external->sorter);
  Item *items = item_buffer_take_list(buffer, worker, count);
  size_t size = serialize_states(table, worker, FIRST_GROUP + start, count,
                                 item_buffer_arena(buffer, worker), items)
                    .size;
  item_buffer_add(buffer, worker, items, count, size, order);
}

static void add_values(ExternalAggregate *external, Worker *worker, const Table *table,
                       const Item *items, size_t count, uint64_t order) {
  SerializeValues job = {items, count, table_names(table),
                         collection_count(&external->plan->aggregation), NULL};
  item_buffer_produce(sorter_items(external->sorter), worker, STEP_SerializeValues, &job,
                      &job.serialized, count, order);
}

void external_add_table(ExternalAggregate *external, Worker *worker, const Table *table) {
  add_states(external, worker, table, 0, table_groups(table), 0);
}

void external_add_batch_values(ExternalAggregate *external, const Batch *batch, const Table *table,
                               const Item *items, size_t count) {
  add_values(external, batch->worker, table, items, count, FIRST_BATCH + batch_position(batch));
}

typedef struct {
  ExternalAggregate *external;
  const Table *table;
  const Item *values; /* NULL for the table's states */
  size_t count, part_size;
} Spilling;

static void add_part(Worker *worker, size_t part, void *context) {
  const Spilling *job = context;
  size_t start = part * job->part_size, count = LESSER(job->part_size, job->count - start);
  uint64_t order = job->external->blocks + part;
  if (job->values)
    add_values(job->external, worker, job->table, job->values + start, count, order);
  else
    add_states(job->external, worker, job->table, start, count, order);
}

static void add_all(Spilling job) {
  Sorter *sorter = job.external->sorter;
  /* Every value repeats its group's key, however long that is. */
  size_t text = table_text_size(job.table) / (table_groups(job.table) + 1);
  job.part_size = sorter_executor(sorter)->batch_size / (USUAL_ITEM + text) + 1;
  if (job.values) {
    size_t collections = collection_count(&job.external->plan->aggregation);
    job.part_size = part_count(job.part_size, collections) * collections;
  }
  sorter_fill(sorter, part_count(job.count, job.part_size), add_part, &job);
  job.external->blocks += part_count(job.count, job.part_size);
}

void external_add_states(ExternalAggregate *external, const Table *table, size_t count) {
  add_all((Spilling){.external = external, .table = table, .count = count});
}

void external_add_values(ExternalAggregate *external, const Table *table, const Item *items,
                         size_t count) {
  add_all((Spilling){external, table, items, count, 0});
}

/* The group whose items are being read from a state file. */
typedef struct {
  Buffer name;        /* as the file has it */
  Buffer key;         /* --runs */
  uint64_t first_row; /* --runs: among all shards */
} OpenGroup;

static bool holds(const Buffer *buffer, Span span) {
  return buffer->bytes && span_equal(buffer_span(buffer), span);
}

/* A run that goes on from the shard before keeps the name that it has there. */
static bool admit(OpenGroup *open, const Aggregation *aggregation, const StateReader *reader,
                  Item item) {
  if (!serialized_admit(aggregation, item, reader->files->head.rows, reader->rows_before))
    return false;
  SerializedKey key = serialized_key(item);
  if (key.tag == STATE_TAG)
    buffer_set(&open->name, key.name.bytes, key.name.size);
  else if (!holds(&open->name, key.name))
    return false;
  if (!aggregation->adjacent)
    return true;
  Span group_key =
      key.tag == STATE_TAG ? serialized_group_key(aggregation, item) : buffer_span(&open->key);
  if (!holds(&open->key, group_key)) {
    uint64_t first_row = reader->rows_before + swap_bytes(load_word(key.name.bytes));
    if (open->key.bytes && first_row <= open->first_row)
      return false;
    buffer_set(&open->key, group_key.bytes, group_key.size);
    open->first_row = first_row;
  }
  store_bytes((uint8_t *)key.name.bytes, swap_bytes(open->first_row), RUN_NAME_SIZE);
  return true;
}

uint64_t external_read_states(ExternalAggregate *external) {
  const ReducePlan *plan = external->plan;
  Worker *worker = &cpu_executor()->coordinator;
  OpenGroup open = {0};
  stats_phase("read", inputs_size(plan->plan->input.inputs));
  StateReader reader = state_reader(plan->plan, &plan->shards, plan->shards.earlier);
  while (state_read(&reader)) {
    for (size_t i = 0; i < reader.count; i++)
      if (!admit(&open, &plan->aggregation, &reader, reader.items[i]))
        state_refuse(&reader);
    worker_clear(worker);
    item_buffer_add_copies(sorter_items(external->sorter), worker, reader.items, reader.count,
                           external->blocks++);
    sorter_make_room(external->sorter);
  }
  buffer_free(&open.name), buffer_free(&open.key);
  return reader.rows_before;
}
