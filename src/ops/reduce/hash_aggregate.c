/* Keeping groups and their collected values in memory, and emptying it when it is full. */
#include "ops/reduce/hash_aggregate.h"

#include "aggregate/collected.h"
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"
#include "ops/reduce/external_output.h"
#include "ops/reduce/output.h"
#include "ops/reduce/worker_tables.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  MAX_HELD = 1 << 30,  /* groups, and values of one collection */
  FINISHING_SIZE = 16, /* for each value, besides what sorting it takes */
  OUTLIER_GROWTH = 256 /* bytes that a batch may add to a state, whatever the memory */
};

struct HashAggregate {
  const ReducePlan *plan;
  const Aggregation *aggregation;
  WorkerTables tables;
  ItemBuffer *values; /* an item for each row in each collection, as CollectAll lists them */
  Sequencer folding;  /* of a shared table */
  bool has_failed;

  ExternalAggregate *external; /* NULL if the tables may be partitioned */
  bool has_spilled;
  _Atomic bool has_outliers; /* which went straight to the external aggregate */
};

HashAggregate *hash_aggregate_open(const ReducePlan *plan, Executor *executor) {
  HashAggregate *hash = aligned_alloc(_Alignof(HashAggregate), sizeof *hash);
  if (!hash)
    fatal("memory exhausted");
  *hash = (HashAggregate){plan, &plan->aggregation, .values = item_buffer_open(executor)};
  tables_open(&hash->tables, plan, executor);
  if (!hash->tables.may_partition)
    hash->external = external_open(plan, executor);
  return hash;
}

size_t hash_aggregate_groups(const HashAggregate *hash) {
  return hash->tables.groups + hash->tables.partitioned_groups;
}

/* Once memory has been full, there is no use in holding values by their groups' numbers. */
static bool passes_values_on(const HashAggregate *hash) {
  return hash->has_spilled && !hash->tables.is_shared;
}

static bool holds_too_much(const HashAggregate *hash) {
  size_t values = item_buffer_count(hash->values);
  size_t size =
      tables_memory(&hash->tables) + item_buffer_memory(hash->values) +
      values * (FINISHING_SIZE + hash->tables.executor->backend->sort_overhead - 2 * sizeof(Item));
  return size > tables_room(&hash->tables) || hash->tables.groups > MAX_HELD ||
         values > (size_t)MAX_HELD * collection_count(hash->aggregation);
}

/* `table` is that of the groups, and is not read if it is shared. */
static void collect_values(HashAggregate *hash, const Batch *batch, const GroupBatch *prepared,
                           const Table *table, const uint32_t *groups) {
  Worker *worker = batch->worker;
  uint32_t collections = collection_count(hash->aggregation);
  size_t rows = prepared->bands.each->count, count = rows * collections;
  if (!count)
    return;
  for (uint32_t i = 0; i < collections; i++)
    prepared->collecting[i].groups = groups;
  if (passes_values_on(hash)) {
    Item *items = TAKE(worker, Item, count);
    collect_rows(worker, prepared->collecting, collections, rows, &worker->scratch, items);
    external_add_batch_values(hash->external, batch, table, items, count);
    return;
  }
  Item *items = item_buffer_take_list(hash->values, worker, count);
  size_t size = collect_rows(worker, prepared->collecting, collections, rows,
                             item_buffer_arena(hash->values, worker), items);
  item_buffer_add(hash->values, worker, items, count, size, batch_position(batch));
}

/* Whether a batch holds a number so far from the others that there is no room to widen every state
 * for it. */
static bool has_outlier(const HashAggregate *hash, const Batch *batch, const Table *table,
                        const Feed *feeds) {
  if (!hash->external || hash->tables.is_shared || !hash->aggregation->key_count)
    return false;
  size_t size = table_state_size(table, feeds);
  return size > table_state_size(table, NULL) + OUTLIER_GROWTH &&
         2 * (hash->tables.groups + batch->row_count) * size > tables_room(&hash->tables);
}

/* The batch's states are spilled by themselves. Its collected values still need their groups. */
static const uint32_t *set_outliers_aside(HashAggregate *hash, Table *table, const Lifted *lifted) {
  Table *own = table_open(hash->aggregation, lifted->worker, false);
  table_add(own, lifted, MATCH_EQUAL);
  external_add_table(hash->external, lifted->worker, own);
  table_close(own);
  hash->has_outliers = true;
  if (!collection_count(hash->aggregation))
    return NULL;
  return table_find(table, lifted->worker, lifted->keys, lifted->count, MATCH_EQUAL);
}

/* Products cannot be combined, so once some have spilled, each later factor is kept by itself. */
static KeyMatch key_match(const HashAggregate *hash) {
  if (hash->aggregation->adjacent)
    return MATCH_ADJACENT;
  return hash->aggregation->ordered && hash->has_spilled ? MATCH_NONE : MATCH_EQUAL;
}

static const uint32_t *add_band(HashAggregate *hash, const Batch *batch, const Lifted *band) {
  Table *table = tables_own_for(&hash->tables, batch, band);
  return has_outlier(hash, batch, table, band->feeds) ? set_outliers_aside(hash, table, band)
                                                      : table_add(table, band, key_match(hash));
}

bool hash_aggregate_add(HashAggregate *hash, const Batch *batch, GroupBatch *prepared) {
  Worker *worker = batch->worker;
  Bands bands = prepared->bands;
  if (hash->tables.is_shared) {
    sequencer_wait(&hash->folding, batch->piece.sequence);
    bands.each->count = hash->has_failed ? 0 : bands.each->count;
    hash->has_failed |= batch->diagnostic.kind != FAULT_NONE;
  }
  const uint32_t *groups = NULL;
  for (const Lifted *band = bands.each; band < bands.each + bands.count; band++)
    groups = add_band(hash, batch, band);
  const Table *table = tables_own(&hash->tables, worker);
  tables_note(&hash->tables, worker);
  if (hash->tables.is_shared && batch->is_last_slice) {
    worker->backend->wait(worker);
    sequencer_pass(&hash->folding);
  }
  collect_values(hash, batch, prepared, table, groups);
  return hash->external && (holds_too_much(hash) || external_is_full(hash->external));
}

/* Where the groups of one worker's table went when it was absorbed. */
typedef struct {
  Worker *worker;
  const uint32_t *moves;
} Renumbering;

static void renumber_block(const Item *items, size_t count, void *context) {
  const Renumbering *job = context;
  EACH(job->worker, Renumber, count, items, job->moves);
}

typedef struct {
  const ItemBuffer *values;
  uint32_t **moves; /* for each worker, or NULL */
} Merging;

static void renumber_values(Worker *worker, size_t index, void *context) {
  const Merging *job = context;
  if (job->moves[index])
    item_buffer_visit(job->values, (unsigned)index, renumber_block,
                      &(Renumbering){worker, job->moves[index]});
}

/* Merges the tables, and gives the values their groups' new numbers. */
static Table *merge_tables(HashAggregate *hash) {
  Executor *executor = hash->tables.executor;
  if (!item_buffer_count(hash->values) || !hash->aggregation->key_count || hash->tables.is_shared)
    return tables_merge(&hash->tables, NULL);
  Merging job = {hash->values, allocate(executor->worker_count, sizeof *job.moves)};
  Table *table = tables_merge(&hash->tables, job.moves);
  executor_for(executor, executor->worker_count, renumber_values, &job);
  free(job.moves);
  return table;
}

/* All that the tables and collections hold, while it is written or spilled. */
typedef struct {
  Table *table;
  ItemList values;
  size_t kept; /* the last of them, which stay for the last group */
} Held;

static Held gather_all(HashAggregate *hash, Table *merged, size_t kept_rows) {
  return (Held){merged, item_buffer_join(hash->values),
                kept_rows * collection_count(hash->aggregation)};
}

/* Frees the values, except those kept for the last of `groups` groups, which is now the first. */
static void start_afresh(HashAggregate *hash, const Held *held, size_t groups) {
  Worker *worker = &hash->tables.executor->coordinator;
  ItemBuffer *kept = item_buffer_open(hash->tables.executor);
  if (held->kept) {
    const Item *items = held->values.items + held->values.count - held->kept;
    uint32_t *moves = TAKE(worker, uint32_t, groups);
    worker->backend->copy(worker, &moves[groups - 1], &(uint32_t){FIRST_GROUP}, sizeof *moves);
    EACH(worker, Renumber, held->kept, items, moves);
    item_buffer_add_copies(kept, worker, items, held->kept, 0);
  }
  item_buffer_close(hash->values), hash->values = kept;
  tables_note_all(&hash->tables);
}

/* The group is serialized and read back, so that it keeps none of the old table's texts. */
static Table *table_of_last_group(HashAggregate *hash, const Table *table) {
  Worker *worker = &hash->tables.executor->coordinator, *host = &cpu_executor()->coordinator;
  worker_clear(worker), worker_clear(host);
  Item *place = TAKE(worker, Item, 1), item;
  size_t size =
      serialize_states(table, worker, table_groups(table), 1, &worker->scratch, place).size;
  worker_download(worker, (void *)&item, (const void *)place, sizeof item);
  item = worker_fetch(worker, span_of(item, size)).bytes;
  Table *last = table_open(hash->aggregation, host, !hash->aggregation->key_count);
  table_import(last, host, &item, 1, true);
  free((void *)item);
  if (worker != host)
    table_move(last, host, worker);
  return last;
}

static void spill_groups(HashAggregate *hash, bool keeps_last, size_t kept_values) {
  stats_phase("spill", 0);
  Held held = gather_all(hash, merge_tables(hash), kept_values);
  size_t groups = table_groups(held.table);
  if (held.values.count > held.kept)
    external_add_values(hash->external, held.table, held.values.items,
                        held.values.count - held.kept);
  keeps_last &= groups > 0;
  external_add_states(hash->external, held.table, groups - keeps_last);
  hash->tables.tables[0] = keeps_last ? table_of_last_group(hash, held.table) : NULL;
  table_close(held.table);
  start_afresh(hash, &held, groups);
}

void hash_aggregate_make_room(HashAggregate *hash) {
  external_make_room(hash->external);
  if (!holds_too_much(hash))
    return;
  /* A group stays if the next record may go on with it in order. */
  spill_groups(hash, hash->aggregation->adjacent || !hash->aggregation->key_count, 0);
  hash->has_spilled = true;
  malloc_trim(0);
}

void hash_aggregate_move(HashAggregate *hash, Executor *executor) {
  tables_move(&hash->tables, executor);
  item_buffer_close(hash->values), hash->values = item_buffer_open(executor);
  if (hash->external)
    external_move(hash->external, executor);
}

uint64_t hash_aggregate_read_states(HashAggregate *hash) {
  return external_read_states(hash->external);
}

/* Writes the first `groups` groups. */
static void write_from_memory(HashAggregate *hash, const Held *held, size_t groups) {
  const Aggregation *aggregation = hash->aggregation;
  Worker *worker = &hash->tables.executor->coordinator;
  uint32_t count = collection_count(aggregation);
  size_t rows = (held->values.count - held->kept) / GREATER(count, 1);
  Item *items = count > 1 ? TAKE(worker, Item, rows * count) : held->values.items;
  if (count > 1)
    EACH(worker, TransposeItems, rows * count, held->values.items, rows, count, items);
  Collected *collections = TAKE_ON_HOST(worker, Collected, count);
  for (uint32_t i = 0; i < count; i++, items += rows) {
    stats_phase("sort", 0);
    if (rows)
      worker->backend->sort(worker, items, rows);
    collections[i] = collected_prepare(&aggregation->accumulators[aggregation->folded + i], worker,
                                       items, rows, groups);
  }
  write_groups(
      hash->plan, hash->tables.executor,
      &(Groups){held->table, groups, collected_by_aggregate(aggregation, worker, collections)});
}

/* The tables are empty, so their part of the budget serves for the writing. */
static void write_spilled(HashAggregate *hash, uint64_t rows) {
  budget_close(&hash->tables.host);
  external_write(hash->external, rows);
  hash->tables.host = budget_take(host_budget(), 2);
  hash->external = external_open(hash->plan, hash->tables.executor);
  hash->has_spilled = false;
}

bool hash_aggregate_write_ended(HashAggregate *hash) {
  Worker *worker = &hash->tables.executor->coordinator;
  Table *table = merge_tables(hash);
  size_t groups = table_groups(table);
  if (groups < 2)
    return false;
  Snapshot last = table_snapshot(table, worker, groups, 1);
  uint64_t kept;
  worker_download(worker, &kept, snapshot_column(&last, hash->aggregation->row_count).words,
                  sizeof kept);
  if (hash->has_spilled) {
    spill_groups(hash, true, kept);
    write_spilled(hash, 0);
  } else {
    Held held = gather_all(hash, table, kept);
    write_from_memory(hash, &held, groups - 1);
    table_take_finished(table, worker);
    start_afresh(hash, &held, groups);
  }
  return true;
}

void hash_aggregate_write(HashAggregate *hash, uint64_t rows) {
  const ReducePlan *plan = hash->plan;
  if (tables_write_partitioned(&hash->tables))
    return;
  if (!hash->has_spilled && !hash->has_outliers && !plan->shards.partial && !plan->merges) {
    stats_method("hash tables"), stats_phase("merge", 0);
    Held held = gather_all(hash, merge_tables(hash), 0);
    write_from_memory(hash, &held, table_groups(held.table));
    return;
  }
  stats_method("sorted states");
  /* Without -G there is a group even if there are no rows, but a state need not say so. */
  if (rows || !plan->shards.partial)
    spill_groups(hash, false, 0);
  write_spilled(hash, rows);
}
