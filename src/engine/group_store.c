#include "engine/group_store.h"

#include "engine/device.h"
#include "engine/meter.h"
#include "engine/shard_items.h"

#include <stdlib.h>

enum { USUAL_ENTRY = 48 };

void store_open(GroupStore *store, const Cells *cells) {
  *store = (GroupStore){.cells = cells, .team = cpu_team(cells->plan)};
  sorter_open(&store->sorter, store->team, STORE_SHARE);
  store->sorter.stays = true;
}

static void spill_if_full(Sorter *sorter) {
  if (sorter_is_full(sorter))
    sorter_spill(sorter, sorter_sort(sorter));
}

typedef struct {
  Sorter *sorter;
  void (*work)(Lane *lane, size_t part, void *context);
  void *context;
  size_t count;
  atomic_size_t next;
} Filling;

static void fill(Lane *lane, void *context) {
  Filling *job = context;
  for (size_t part; !sorter_is_full(job->sorter) && (part = job->next++) < job->count;) {
    lane_clear(lane);
    job->work(lane, part, job->context);
  }
}

void sorter_share(Sorter *sorter, size_t count,
                  void (*work)(Lane *lane, size_t part, void *context), void *context) {
  Filling job = {.sorter = sorter, .work = work, .context = context, .count = count};
  while (job.next < count) {
    spill_if_full(sorter);
    team_run(sorter->piles.team, count - job.next, fill, &job);
  }
}

typedef struct {
  GroupStore *store;
  const Table *table;
  const Item *values; /* NULL for the table's states */
  uint32_t collection;
  size_t count, share;
} Storing;

static void prefetch_group(const Storing *job, size_t i) {
  prefetch_item(job->values, i + LOOKAHEAD, job->count);
  PREFETCH_IF(i + LOOKAHEAD < job->count,
              state_text(job->table->states, item_group_number(job->values[i + LOOKAHEAD]), 0));
}

static void store_range(const Storing *job, Lane *lane, size_t start, size_t end, uint64_t number) {
  Piles *piles = &job->store->sorter.piles;
  Arena *arena = piles_arena(piles, lane);
  size_t size = 0;
  Block block = {piles_take_list(piles, lane, end - start), 0, job->store->blocks + number};
  for (size_t i = start; i < end; i++) {
    if (job->values) {
      prefetch_group(job, i);
      if (item_group_number(job->values[i]) == FRESH_ROW)
        continue;
    }
    Item entry = job->values ? entry_of_value(job->table, job->collection, job->values[i], arena)
                             : entry_of_state(job->table, FIRST_GROUP + i, arena);
    block.items[block.count++] = entry, size += item_size(entry);
  }
  piles_add(piles, lane, block, size);
}

static void store_part(Lane *lane, size_t part, void *context) {
  const Storing *job = context;
  store_range(job, lane, part * job->share, LESSER((part + 1) * job->share, job->count), part);
}

void store_batch(GroupStore *store, Lane *lane, uint64_t sequence, const Table *table,
                 const Collect *collected, size_t count) {
  Storing job = {.store = store, .table = table};
  store_range(&job, lane, 0, table_groups(table), sequence);
  for (job.count = count; job.collection < store->cells->count - store->cells->folded;
       job.collection++) {
    job.values = collected[job.collection].items;
    store_range(&job, lane, 0, count, sequence);
  }
}

/* Every value repeats its group's key, however long that is. */
static size_t entries_in_a_part(const GroupStore *store, const Table *table) {
  size_t text = arena_used(&table->texts) / table->rows;
  return store->team->batch_size / (USUAL_ENTRY + text) + 1;
}

static void store_all(Storing job) {
  job.share = entries_in_a_part(job.store, job.table);
  size_t parts = (job.count + job.share - 1) / job.share;
  sorter_share(&job.store->sorter, parts, store_part, &job);
  job.store->blocks += parts;
}

void store_states(GroupStore *store, const Table *table, size_t count) {
  store_all((Storing){.store = store, .table = table, .count = count});
}

void store_values(GroupStore *store, const Table *table, uint32_t collection, Lane *lane,
                  const Item *items, size_t count) {
  Storing job = {store, table, items, collection, count, 0};
  if (!lane->backend->is_gpu) {
    store_all(job);
    return;
  }
  Buffer bytes = {0}, list = {0};
  size_t share = entries_in_a_part(store, table) * store->team->lane_count * 4;
  for (size_t start = 0; start < count; start += share) {
    Gather range = {items + start, LESSER(share, count - start), true, NULL};
    lane_clear(lane);
    Bytes gathered = lane_produce(lane, STEP_Gather, &range, range.count, &lane->scratch, true);
    lane_download(lane, buffer_reserve(&bytes, gathered.size), gathered.bytes, gathered.size);
    Item *values;
    job.count = list_items(bytes.bytes, gathered.size, &list, &values);
    job.values = values;
    store_all(job);
  }
  free(bytes.bytes), free(list.bytes);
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
    spill_if_full(&store->sorter);
  }
  free(open.name.bytes), free(open.key.bytes);
  return reader.rows_before;
}
