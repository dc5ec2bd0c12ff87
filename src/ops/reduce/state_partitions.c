#include "ops/reduce/state_partitions.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"
#include "exec/stats.h"

#include <stdlib.h>

enum {
  MAX_BINS = 1024,
  SLICE = 1024 /* states that are hashed, or finished, at a time */
};

void state_bins_open(Bins *bins, Team *team) {
  bins_open(bins, team, team->memory / STORE_SHARE, MAX_BINS);
}

static void add_entry(Bins *bins, const Lane *lane, size_t bin, Item entry) {
  size_t size = item_size(entry);
  put_span(&(Sink){bins_claim(bins, lane, bin, size), 0, size}, span_of(entry, size));
  if (UNLIKELY(size > bins->chunk_size / 2))
    bins_shed(bins, lane, bin);
}

void state_bins_add(Bins *bins, Lane *lane, Table *table) {
  for (size_t first = FIRST_GROUP; first < table->rows; first += SLICE) {
    size_t count = LESSER(SLICE, table->rows - first);
    lane_clear(lane);
    States states = {(uint64_t *)state_text(table->states, first, 0), table->states.stride};
    const uint32_t *hashes = keys_of_states(lane, states, count).hashes;
    Item *entries = TAKE(lane, Item, count);
    make_entries(table, lane, first, count, &lane->scratch, entries);
    for (size_t i = 0; i < count; i++)
      add_entry(bins, lane, part_of_hash(hashes[i], bins->count), entries[i]);
  }
  table_close(table);
}

/* One lane's. */
typedef struct {
  BinCursor cursor;
  Buffer bytes, list;
} Drain;

typedef struct {
  Bins *bins;
  GroupStore *store;
  GroupRows *rows;
  Drain *drains;
  atomic_size_t next_bin;
} Draining;

static void import_chunk(const Bins *bins, Lane *lane, Drain *drain, Table *table) {
  Bytes bytes = bins_read(bins, &drain->cursor, &drain->bytes);
  Item *entries;
  size_t count = list_items(bytes.bytes, bytes.size, &drain->list, &entries);
  lane_clear(lane);
  table_import(table, lane, entries, count, false);
  table_tidy(table, lane);
}

static void make_rows(GroupRows *rows, Lane *lane, const Table *table) {
  for (size_t start = 0, count = table_groups(table); start < count; start += SLICE) {
    lane_clear(lane);
    Finishing finishing =
        groups_finishing(&(Groups){table, NULL}, lane, start, LESSER(SLICE, count - start));
    group_rows_add(rows, &finishing);
  }
}

static bool is_full(const Draining *job) {
  return sorter_is_full(&job->store->sorter) || (job->rows && sorter_is_full(&job->rows->sorter));
}

static void drain_until_full(Lane *lane, void *context) {
  Draining *job = context;
  const Bins *bins = job->bins;
  Drain *drain = &job->drains[lane->index];
  size_t room = bins->team->memory / 3 / bins->team->lane_count;
  while (!is_full(job)) {
    bool begins = !bins_have_more(bins, &drain->cursor);
    if (begins) {
      size_t bin = job->next_bin++;
      if (bin >= bins->count)
        return;
      drain->cursor = (BinCursor){bin, .end_lane = bins->team->lane_count};
    }
    Table table;
    table_open(&table, job->store->cells, lane, false);
    while (bins_have_more(bins, &drain->cursor) &&
           (!table_groups(&table) || table_size(&table) < room))
      import_chunk(bins, lane, drain, &table);
    if (job->rows && begins && !bins_have_more(bins, &drain->cursor))
      make_rows(job->rows, lane, &table);
    else
      store_table(job->store, lane, &table);
    table_close(&table);
  }
}

void state_bins_drain(Bins *bins, GroupStore *store, GroupRows *rows) {
  Team *team = bins->team;
  bins_seal(bins);
  meter_phase("merge", 0);
  Draining job = {bins, store, rows, .drains = allocate(team->lane_count, sizeof(Drain))};
  for (;;) {
    team_run(team, team->lane_count, drain_until_full, &job);
    if (!is_full(&job))
      break;
    sorter_make_room(&store->sorter);
    if (rows)
      sorter_make_room(&rows->sorter);
  }
  for (Drain *drain = job.drains; drain < job.drains + team->lane_count; drain++)
    free(drain->bytes.bytes), free(drain->list.bytes);
  free(job.drains);
  bins_close(bins);
}
