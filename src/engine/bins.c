#include "engine/bins.h"

#include "engine/meter.h"
#include "engine/table_parts.h"
#include "io/fatal.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  MAX_BINS = 256,
  LEAST_CHUNK = 16 << 10, /* so that a write costs little beside its bytes */
  GREATEST_CHUNK = 256 << 10,
  SLICE = 1024 /* states that are hashed at a time */
};

/* Each chunk starts with the place of the one before it in its bin. */
typedef struct Bin {
  ShelfPlace last;
  Buffer chunk; /* being filled */
} Bin;

void bins_open(Bins *bins, GroupStore *store) {
  const Team *team = store->team;
  size_t share = team->memory / STORE_SHARE / team->lane_count;
  size_t chunk = GREATER(LESSER(share / MAX_BINS, GREATEST_CHUNK), LESSER(share / 2, LEAST_CHUNK));
  chunk = (size_t)1 << (63 - leading_zeros(chunk));
  size_t count = LESSER(share / chunk, MAX_BINS);
  *bins = (Bins){.store = store,
                 .count = (unsigned)count,
                 .chunk_size = chunk,
                 .bins = allocate(count * team->lane_count, sizeof(Bin))};
  shelf_open(&bins->shelf, team->plan, NULL);
}

/* Chunks start at multiples of their size, as the kernel takes whole pages more quickly. */
static void write_chunk(Bins *bins, const Lane *lane, Bin *bin) {
  size_t size = bin->chunk.size, slack = -size & (bins->chunk_size - 1);
  if (!size)
    return;
  memset(buffer_reserve(&bin->chunk, slack), 0, slack);
  bin->last = shelf_put_from_host(&bins->shelf, lane, (Bytes){bin->chunk.bytes, size + slack});
  bin->last.size = size;
  meter_spill(size);
  bin->chunk.size = 0;
}

static void add_entry(Bins *bins, const Lane *lane, Bin *bin, Item entry) {
  if (bin->chunk.size + item_size(entry) > bins->chunk_size)
    write_chunk(bins, lane, bin);
  if (!bin->chunk.size) {
    buffer_reserve(&bin->chunk, bins->chunk_size);
    buffer_append(&bin->chunk, &bin->last, sizeof bin->last);
  }
  buffer_append(&bin->chunk, entry, item_size(entry));
  /* An entry that is larger than a chunk keeps no memory. */
  if (bin->chunk.size > bins->chunk_size) {
    write_chunk(bins, lane, bin);
    free(bin->chunk.bytes);
    bin->chunk = (Buffer){0};
  }
}

void bins_add(Bins *bins, Lane *lane, Table *table) {
  Bin *own = bins->bins + (size_t)lane->index * bins->count;
  for (size_t first = FIRST_GROUP; first < table->rows; first += SLICE) {
    size_t count = LESSER(SLICE, table->rows - first);
    lane_clear(lane);
    States states = {(uint64_t *)state_text(table->states, first, 0), table->states.stride};
    const uint32_t *hashes = keys_of_states(lane, states, count).hashes;
    for (size_t i = 0; i < count; i++)
      add_entry(bins, lane, &own[part_of_hash(hashes[i], bins->count)],
                entry_of_state(table, first + i, &lane->scratch));
  }
  table_close(table);
}

/* What a lane has left to read of one bin. */
typedef struct {
  size_t bin;
  unsigned writer; /* the lane whose chain of chunks `next` is in; those before it follow */
  ShelfPlace next;
  Buffer bytes, list;
} BinCursor;

typedef struct {
  Bins *bins;
  BinCursor *cursors;
  atomic_size_t next_bin;
} Draining;

static const Bin *bin_at(const Bins *bins, const BinCursor *cursor) {
  return &bins->bins[(size_t)cursor->writer * bins->count + cursor->bin];
}

static bool has_chunk(const Bins *bins, BinCursor *cursor) {
  while (!cursor->next.size && cursor->writer) {
    cursor->writer--;
    cursor->next = bin_at(bins, cursor)->last;
  }
  return cursor->next.size;
}

static void import_chunk(Bins *bins, Lane *lane, BinCursor *cursor, Table *table) {
  size_t size = cursor->next.size;
  uint8_t *bytes = buffer_reserve(&cursor->bytes, size);
  shelf_read(&bins->shelf, cursor->next, bytes);
  memcpy(&cursor->next, bytes, sizeof(ShelfPlace));
  Item *entries;
  size_t count =
      list_items(bytes + sizeof(ShelfPlace), size - sizeof(ShelfPlace), &cursor->list, &entries);
  lane_clear(lane);
  table_import(table, lane, entries, count, false);
  table_tidy(table, lane);
}

static void drain_until_full(Lane *lane, void *context) {
  Draining *job = context;
  Bins *bins = job->bins;
  GroupStore *store = bins->store;
  BinCursor *cursor = &job->cursors[lane->index];
  size_t room = store->team->memory / 3 / store->team->lane_count;
  while (!sorter_is_full(&store->sorter)) {
    if (!has_chunk(bins, cursor)) {
      if ((cursor->bin = job->next_bin++) >= bins->count)
        return;
      cursor->writer = store->team->lane_count;
      continue;
    }
    Table table;
    table_open(&table, store->cells, lane, false);
    do
      import_chunk(bins, lane, cursor, &table);
    while (has_chunk(bins, cursor) && table_size(&table) < room);
    store_table(store, lane, &table);
    table_close(&table);
  }
}

static void write_last_chunks(Lane *lane, void *context) {
  Bins *bins = context;
  Bin *own = bins->bins + (size_t)lane->index * bins->count;
  for (Bin *bin = own; bin < own + bins->count; bin++) {
    write_chunk(bins, lane, bin);
    free(bin->chunk.bytes);
  }
}

void bins_drain(Bins *bins) {
  Team *team = bins->store->team;
  Sorter *sorter = &bins->store->sorter;
  team_run(team, team->lane_count, write_last_chunks, bins);
  malloc_trim(0);
  Draining job = {.bins = bins, .cursors = allocate(team->lane_count, sizeof(BinCursor))};
  for (;; sorter_spill(sorter, sorter_sort(sorter))) {
    meter_phase("merge", 0);
    team_run(team, team->lane_count, drain_until_full, &job);
    if (!sorter_is_full(sorter))
      break;
  }
  for (BinCursor *cursor = job.cursors; cursor < job.cursors + team->lane_count; cursor++)
    free(cursor->bytes.bytes), free(cursor->list.bytes);
  free(job.cursors), free(bins->bins);
  shelf_close(&bins->shelf);
}
