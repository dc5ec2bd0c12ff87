#include "ops/reduce/hash_aggregate.h"

#include "base/fatal.h"
#include "exec/stats.h"
#include "ops/reduce/external_output.h"
#include "ops/reduce/output.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  MAX_HELD = 1 << 30, /* groups, and values of one collection */
  FINISHING_SIZE = 16 /* for each value, besides what sorting it takes */
};

void hash_aggregate_open(HashAggregate *hash, const Accumulators *accumulators, Executor *executor,
                         bool shares_table) {
  uint32_t count = collection_count(accumulators);
  *hash = (HashAggregate){.accumulators = accumulators,
                          .executor = executor,
                          .shares_table = shares_table,
                          .tables = allocate(executor->worker_count, sizeof(Table)),
                          .collections = allocate(count, sizeof(ItemBuffer)),
                          .spare = allocate(count, sizeof(ItemBuffer))};
  for (uint32_t i = 0; i < count; i++)
    item_buffer_open(&hash->collections[i], executor), item_buffer_open(&hash->spare[i], executor);
  external_open(&hash->external, accumulators);
}

Table *hash_aggregate_table(HashAggregate *hash, Worker *worker) {
  Table *table = &hash->tables[hash->shares_table ? 0 : worker->index];
  if (!table->accumulators)
    table_open(table, hash->accumulators, worker, !hash->accumulators->plan->group_count);
  return table;
}

/* Once memory has been full, there is no use in holding values by their groups' numbers. */
static bool passes_values_on(const HashAggregate *hash) {
  return hash->has_spilled && !hash->shares_table && collection_count(hash->accumulators);
}

void hash_aggregate_collect(HashAggregate *hash, Worker *worker, uint64_t sequence,
                            const Table *table, const Collect *jobs, const uint32_t *groups,
                            size_t count) {
  bool passes = passes_values_on(hash);
  for (uint32_t i = 0; i < collection_count(hash->accumulators); i++) {
    ItemBuffer *item_buffer = &hash->collections[i];
    Collect job = jobs[i];
    job.groups = groups;
    job.items =
        passes ? TAKE(worker, Item, count) : item_buffer_take_list(item_buffer, worker, count);
    Bytes bytes =
        worker_produce(worker, STEP_Collect, &job, count,
                       passes ? &worker->scratch : item_buffer_arena(item_buffer, worker), false);
    if (passes)
      external_batch_values(&hash->external, worker, sequence, table, i, job.items, count);
    else
      item_buffer_add(item_buffer, worker, (Block){job.items, count, sequence}, bytes.size);
  }
}

/* Half of a device's memory is left for ordering the groups, or for the external aggregate. */
static bool holds_too_much(const HashAggregate *hash) {
  const Executor *executor = hash->executor;
  size_t size = hash->table_bytes, most = hash->groups;
  size_t overhead = executor->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  for (uint32_t i = 0; i < collection_count(hash->accumulators); i++) {
    const ItemBuffer *item_buffer = &hash->collections[i];
    size += item_buffer->size + item_buffer->count * (FINISHING_SIZE + overhead);
    most = GREATER(most, item_buffer->count);
  }
  return size > executor->memory / 2 || most > MAX_HELD;
}

/* Values in the external aggregate share their room with the tables. The rest is for the
 * partitions. */
bool hash_aggregate_is_full(HashAggregate *hash) {
  size_t room = hash->executor->memory / 8 * 5;
  if (!passes_values_on(hash))
    return holds_too_much(hash);
  const Sorter *values = external_sorter(&hash->external, hash->executor);
  return holds_too_much(hash) || values->item_buffer.count > MAX_HELD ||
         hash->table_bytes + sorter_memory(values) > room;
}

bool hash_aggregate_spill_values(HashAggregate *hash) {
  if (!passes_values_on(hash))
    return false;
  Sorter *values = external_sorter(&hash->external, hash->executor);
  if (sorter_is_full(values) || values->item_buffer.count > MAX_HELD)
    sorter_spill(values, sorter_sort(values));
  return !hash_aggregate_is_full(hash);
}

/* A worker's collected items after its table has been absorbed. */
typedef struct {
  HashAggregate *hash;
  uint32_t **moves; /* for each worker, where its groups went, or NULL */
} Renumbering;

static void renumber_worker(Worker *worker, size_t index, void *context) {
  const Renumbering *job = context;
  for (uint32_t i = 0; job->moves[index] && i < collection_count(job->hash->accumulators); i++) {
    const WorkerItems *own = &job->hash->collections[i].item_buffer[index];
    for (const Block *block = own->blocks; block < own->blocks + own->block_count; block++)
      EACH(worker, Renumber, block->count, block->items, job->moves[index]);
  }
}

/* Leaves all the groups in the first table. */
static Table *merge_tables(HashAggregate *hash) {
  Executor *executor = hash->executor;
  Worker *worker = &executor->coordinator;
  bool collects = collection_count(hash->accumulators);
  worker_clear(worker);
  Table *table = hash_aggregate_table(hash, worker);
  uint32_t **moves = allocate(executor->worker_count, sizeof *moves);
  size_t coming = 0;
  for (unsigned i = 1; i < executor->worker_count; i++)
    coming += hash->tables[i].accumulators ? table_groups(&hash->tables[i]) : 0;
  for (unsigned i = 1; i < executor->worker_count; i++) {
    if (!hash->tables[i].accumulators)
      continue;
    size_t given = table_groups(&hash->tables[i]), before = table->rows;
    moves[i] = table_absorb(table, worker, &hash->tables[i]);
    coming -= given;
    /* Where workers hardly share a key, one growth of the table serves for all. */
    if (table->rows - before > given / 16 * 15 + 1)
      table_expect(table, worker, coming);
    if (!collects)
      worker_clear(worker);
  }
  if (collects && hash->accumulators->plan->group_count && !hash->shares_table)
    executor_for(executor, executor->worker_count, renumber_worker, &(Renumbering){hash, moves});
  free(moves);
  return table;
}

void hash_aggregate_move(HashAggregate *hash, Executor *executor) {
  Table *tables = allocate(executor->worker_count, sizeof *tables);
  tables[0] = *merge_tables(hash);
  table_move(&tables[0], &hash->executor->coordinator, &executor->coordinator);
  free(hash->tables);
  hash->executor = executor, hash->tables = tables;
}

/* The items of one collection, in the order of their records. */
typedef struct {
  Item *items;
  size_t count;
} Gathered;

/* Leaves out those of the last `kept` records, which are of the last group, and copies them to the
 * spare item buffers as the first group's. */
static Gathered gather_values(HashAggregate *hash, uint32_t collection, uint64_t kept) {
  Worker *worker = &hash->executor->coordinator;
  ItemBuffer *item_buffer = &hash->collections[collection];
  Gathered values = {item_buffer_join(item_buffer), item_buffer->count - kept};
  if (kept) {
    size_t groups = table_groups(hash->tables);
    uint32_t *moves = TAKE(worker, uint32_t, groups);
    worker->backend->copy(worker, &moves[groups - 1], &(uint32_t){FIRST_GROUP}, sizeof *moves);
    EACH(worker, Renumber, kept, values.items + values.count, moves);
    item_buffer_add_copies(&hash->spare[collection], worker, values.items + values.count, kept, 0);
  }
  return values;
}

/* Once the first table and the spare item buffers hold all that is to stay. */
static void start_afresh(HashAggregate *hash) {
  ItemBuffer *emptied = hash->collections;
  for (uint32_t i = 0; i < collection_count(hash->accumulators); i++)
    item_buffer_clear(&emptied[i]);
  hash->collections = hash->spare, hash->spare = emptied;
  hash->table_bytes = hash->tables->accumulators ? table_size(hash->tables) : 0;
  hash->groups = 0;
}

/* By way of its serialized item, so that nothing else of the table stays. */
static void keep_last_group(HashAggregate *hash, Table *table) {
  Worker *worker = &hash->executor->coordinator, *host = &hash->external.executor->coordinator;
  worker_clear(worker), worker_clear(host);
  Item *place = TAKE(worker, Item, 1), item;
  size_t size = serialize_states(table, worker, table->rows - 1, 1, &worker->scratch, place);
  worker_download(worker, (void *)&item, (const void *)place, sizeof item);
  item = worker_fetch(worker, span_of(item, size)).bytes;
  table_close(table);
  table_open(table, hash->accumulators, host, !hash->accumulators->plan->group_count);
  table_import(table, host, &item, 1, true);
  free((void *)item);
  if (worker != host)
    table_move(table, host, worker);
}

static void spill_groups(HashAggregate *hash, bool keeps_last, uint64_t kept_values) {
  stats_phase("spill", 0);
  Table *table = merge_tables(hash);
  for (uint32_t i = 0; i < collection_count(hash->accumulators); i++) {
    Gathered values = gather_values(hash, i, kept_values);
    external_values(&hash->external, hash->executor, table, i, values.items, values.count);
  }
  keeps_last &= table_groups(table) > 0;
  external_states(&hash->external, hash->executor, table, table_groups(table) - keeps_last);
  if (keeps_last)
    keep_last_group(hash, table);
  else
    table_close(table);
  start_afresh(hash);
  malloc_trim(0);
}

static void partition_table(Worker *worker, void *context) {
  HashAggregate *hash = context;
  if (hash->tables[worker->index].accumulators)
    state_partitions_add(&hash->partitions, worker, &hash->tables[worker->index]);
}

static void partition_groups(HashAggregate *hash) {
  stats_phase("spill", 0);
  executor_run(hash->executor, hash->executor->worker_count, partition_table, hash);
  start_afresh(hash);
  malloc_trim(0);
}

void hash_aggregate_spill(HashAggregate *hash) {
  const Plan *plan = hash->accumulators->plan;
  if (hash_aggregate_uses_partitions(hash) && !hash->partitions.count)
    state_partitions_open(&hash->partitions, hash->executor);
  if (hash_aggregate_uses_partitions(hash) &&
      (hash->has_spilled || !collection_count(hash->accumulators)))
    partition_groups(hash);
  else
    spill_groups(hash, plan->runs || !plan->group_count, 0);
  hash->has_spilled = true;
}

static void write_from_memory(HashAggregate *hash, const Table *table, uint64_t kept_values) {
  const Accumulators *accumulators = hash->accumulators;
  Worker *worker = &hash->executor->coordinator;
  Collected *collected = allocate(collection_count(accumulators), sizeof *collected);
  for (uint32_t i = 0; i < collection_count(accumulators); i++) {
    stats_phase("sort", 0);
    Gathered values = gather_values(hash, i, kept_values);
    if (values.count)
      worker->backend->sort(worker, values.items, values.count);
    collected[i] =
        collected_prepare(worker, table, accumulators->folded + i, values.items, values.count);
  }
  write_groups(hash->executor, &(Groups){table, collected});
  free(collected);
}

bool hash_aggregate_write_runs(HashAggregate *hash, uint64_t rows) {
  Worker *worker = &hash->executor->coordinator;
  Table *table = merge_tables(hash), finished = *table;
  if (table_groups(table) < 2)
    return false;
  finished.rows--;
  uint64_t first_row;
  worker_download(worker, &first_row,
                  table->states.words + finished.rows * table->states.stride +
                      table->placings[hash->accumulators->first_row].offset,
                  sizeof first_row);
  uint64_t kept = rows - ~first_row;
  if (hash->has_spilled) {
    spill_groups(hash, true, kept);
    external_write(&hash->external, &hash->partitions, rows);
    hash->has_spilled = false;
  } else {
    write_from_memory(hash, &finished, kept);
    table_take_finished(table, worker);
    start_afresh(hash);
  }
  return true;
}

void hash_aggregate_write(HashAggregate *hash, uint64_t rows) {
  const Plan *plan = hash->accumulators->plan;
  if (!hash->has_spilled && !plan->partial && !plan->merges) {
    stats_phase("merge", 0);
    write_from_memory(hash, merge_tables(hash), 0);
    return;
  }
  hash_aggregate_spill_values(hash);
  if (hash->partitions.count)
    hash_aggregate_spill(hash);
  /* Without -G there is a group even if there are no rows, but a state need not say so. */
  if (rows || !plan->partial)
    spill_groups(hash, false, 0);
  external_write(&hash->external, &hash->partitions, rows);
}
