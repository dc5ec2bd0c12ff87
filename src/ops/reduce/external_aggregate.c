#include "ops/reduce/external_aggregate.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/state_items.h"
#include "exec/stats.h"

#include <stdlib.h>

enum { USUAL_ENTRY = 48 };

/* Beyond any count of the blocks that precede batches. */
static const uint64_t FIRST_BATCH = (uint64_t)1 << 62;

void store_open(GroupStore *store, const Cells *cells) {
  *store = (GroupStore){.cells = cells, .team = cpu_team(cells->plan)};
  sorter_open(&store->sorter, store->team, STORE_SHARE);
  store->sorter.stays = true;
}

Sorter *store_sorter(GroupStore *store, Team *team) {
  if (team == store->team)
    return &store->sorter;
  if (!store->on_gpu.runs) {
    sorter_open(&store->on_gpu, team, STORE_SHARE);
    free(store->on_gpu.runs);
    store->on_gpu.runs = store->sorter.runs;
    store->sorter.runs->allowance = store->team->memory / STORE_SHARE;
  }
  return &store->on_gpu;
}

static void add_states(GroupStore *store, Lane *lane, const Table *table, size_t start,
                       size_t count, uint64_t sequence) {
  Piles *piles = &store_sorter(store, lane->team)->piles;
  Block block = {piles_take_list(piles, lane, count), count, sequence};
  size_t size =
      make_entries(table, lane, FIRST_GROUP + start, count, piles_arena(piles, lane), block.items);
  piles_add(piles, lane, block, size);
}

static void add_values(GroupStore *store, Lane *lane, const Table *table, uint32_t collection,
                       const Item *items, Block block) {
  Piles *piles = &store_sorter(store, lane->team)->piles;
  block.items = piles_take_list(piles, lane, block.count);
  Bytes bytes = PRODUCE(lane, NameValues, block.count, piles_arena(piles, lane), items, block.count,
                        table_names(table), FIRST_VALUE_TAG + collection, block.items);
  piles_add(piles, lane, block, bytes.size);
}

void store_table(GroupStore *store, Lane *lane, const Table *table) {
  add_states(store, lane, table, 0, table_groups(table), 0);
}

void store_batch_values(GroupStore *store, Lane *lane, uint64_t sequence, const Table *table,
                        uint32_t collection, const Item *items, size_t count) {
  add_values(store, lane, table, collection, items, (Block){NULL, count, FIRST_BATCH + sequence});
}

typedef struct {
  GroupStore *store;
  const Table *table;
  const Item *values; /* NULL for the table's states */
  uint32_t collection;
  size_t count, share;
} Storing;

static void store_part(Lane *lane, size_t part, void *context) {
  const Storing *job = context;
  size_t start = part * job->share, count = LESSER(job->share, job->count - start);
  uint64_t sequence = job->store->blocks + part;
  if (job->values)
    add_values(job->store, lane, job->table, job->collection, job->values + start,
               (Block){NULL, count, sequence});
  else
    add_states(job->store, lane, job->table, start, count, sequence);
}

static void store_all(Sorter *sorter, Storing job) {
  /* Every value repeats its group's key, however long that is. */
  size_t text = arena_used(&job.table->texts) / job.table->rows;
  job.share = sorter->piles.team->batch_size / (USUAL_ENTRY + text) + 1;
  size_t parts = (job.count + job.share - 1) / job.share;
  sorter_share(sorter, parts, store_part, &job);
  job.store->blocks += parts;
}

void store_states(GroupStore *store, Team *team, const Table *table, size_t count) {
  store_all(store_sorter(store, team), (Storing){.store = store, .table = table, .count = count});
}

void store_values(GroupStore *store, Team *team, const Table *table, uint32_t collection,
                  const Item *items, size_t count) {
  store_all(store_sorter(store, team), (Storing){store, table, items, collection, count, 0});
}

void store_finish(GroupStore *store, Consumer *consume, void *context) {
  Runs *runs = store->sorter.runs;
  size_t usual = runs->memory;
  if (store->on_gpu.runs)
    sorter_spill(&store->on_gpu, sorter_sort(&store->on_gpu));
  else
    runs->memory = store->team->memory / 2;
  sorter_finish(&store->sorter, consume, context);
  runs->memory = usual;
  sorter_clear(&store->sorter);
}

/* The group whose entries are being read from a state file. */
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
static bool admit(OpenGroup *open, const GroupStore *store, const ShardReader *reader, Item entry) {
  const Plan *plan = store->cells->plan;
  if (!entry_admit(store->cells, entry, reader->files->head.rows, reader->rows_before))
    return false;
  EntryKey key = entry_key(entry);
  if (key.tag == STATE_TAG)
    hold(&open->name, key.name);
  else if (!holds(&open->name, key.name))
    return false;
  if (!plan->runs)
    return true;
  if (key.tag == STATE_TAG && !holds(&open->key, entry_group_key(plan, entry))) {
    uint64_t first_row = reader->rows_before + swap_bytes(load_word(key.name.bytes));
    if (open->key.bytes && first_row <= open->first_row)
      return false;
    hold(&open->key, entry_group_key(plan, entry));
    open->first_row = first_row;
  }
  store_bytes((uint8_t *)key.name.bytes, swap_bytes(open->first_row), RUN_NAME_SIZE);
  return true;
}

uint64_t store_state_files(GroupStore *store) {
  const Plan *plan = store->cells->plan;
  Lane *lane = &store->team->wide;
  OpenGroup open = {0};
  meter_phase("read", inputs_size(plan->inputs));
  ShardReader reader = shard_reader(store->team, plan->earlier);
  while (shard_read(&reader)) {
    for (size_t i = 0; i < reader.count; i++)
      if (!admit(&open, store, &reader, reader.items[i]))
        shard_refuse(&reader);
    lane_clear(lane);
    piles_add_copies(&store->sorter.piles, lane, reader.items, reader.count, store->blocks++);
    sorter_make_room(&store->sorter);
  }
  free(open.name.bytes), free(open.key.bytes);
  return reader.rows_before;
}
