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

void holding_open(Holding *holding, const Cells *cells, Team *team, bool shares_table) {
  uint32_t count = collection_count(cells);
  *holding = (Holding){.cells = cells,
                       .team = team,
                       .shares_table = shares_table,
                       .tables = allocate(team->lane_count, sizeof(Table)),
                       .collections = allocate(count, sizeof(Piles)),
                       .spare = allocate(count, sizeof(Piles))};
  for (uint32_t i = 0; i < count; i++)
    piles_open(&holding->collections[i], team), piles_open(&holding->spare[i], team);
  store_open(&holding->store, cells);
}

Table *holding_table(Holding *holding, Lane *lane) {
  Table *table = &holding->tables[holding->shares_table ? 0 : lane->index];
  if (!table->cells)
    table_open(table, holding->cells, lane, !holding->cells->plan->group_count);
  return table;
}

/* Once memory has been full, there is no use in holding values by their groups' numbers. */
static bool passes_values_on(const Holding *holding) {
  return holding->has_stored && !holding->shares_table && collection_count(holding->cells);
}

void holding_collect(Holding *holding, Lane *lane, uint64_t sequence, const Table *table,
                     const Collect *jobs, const uint32_t *groups, size_t count) {
  bool passes = passes_values_on(holding);
  for (uint32_t i = 0; i < collection_count(holding->cells); i++) {
    Piles *piles = &holding->collections[i];
    Collect job = jobs[i];
    job.groups = groups;
    job.items = passes ? TAKE(lane, Item, count) : piles_take_list(piles, lane, count);
    Bytes bytes = lane_produce(lane, STEP_Collect, &job, count,
                               passes ? &lane->scratch : piles_arena(piles, lane), false);
    if (passes)
      store_batch_values(&holding->store, lane, sequence, table, i, job.items, count);
    else
      piles_add(piles, lane, (Block){job.items, count, sequence}, bytes.size);
  }
}

/* Half of a device's memory is left for ordering the groups, or for the store. */
static bool holds_too_much(const Holding *holding) {
  const Team *team = holding->team;
  size_t size = holding->table_bytes, most = holding->groups;
  size_t overhead = team->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  for (uint32_t i = 0; i < collection_count(holding->cells); i++) {
    const Piles *piles = &holding->collections[i];
    size += piles->size + piles->count * (FINISHING_SIZE + overhead);
    most = GREATER(most, piles->count);
  }
  return size > team->memory / 2 || most > MAX_HELD;
}

/* Values in the store share their room with the tables. The rest is for the bins. */
bool holding_is_full(Holding *holding) {
  size_t room = holding->team->memory / 8 * 5;
  if (!passes_values_on(holding))
    return holds_too_much(holding);
  const Sorter *values = store_sorter(&holding->store, holding->team);
  return holds_too_much(holding) || values->piles.count > MAX_HELD ||
         holding->table_bytes + sorter_memory(values) > room;
}

bool holding_spill_values(Holding *holding) {
  if (!passes_values_on(holding))
    return false;
  Sorter *values = store_sorter(&holding->store, holding->team);
  if (sorter_is_full(values) || values->piles.count > MAX_HELD)
    sorter_spill(values, sorter_sort(values));
  return !holding_is_full(holding);
}

/* A lane's collected items after its table has been absorbed. */
typedef struct {
  Holding *holding;
  uint32_t **moves; /* for each lane, where its groups went, or NULL */
} Renumbering;

static void renumber_lane(Lane *lane, size_t index, void *context) {
  const Renumbering *job = context;
  for (uint32_t i = 0; job->moves[index] && i < collection_count(job->holding->cells); i++) {
    const Pile *pile = &job->holding->collections[i].piles[index];
    for (const Block *block = pile->blocks; block < pile->blocks + pile->block_count; block++)
      EACH(lane, Renumber, block->count, block->items, job->moves[index]);
  }
}

/* Leaves all the groups in the first table. */
static Table *merge_tables(Holding *holding) {
  Team *team = holding->team;
  Lane *lane = &team->wide;
  bool collects = collection_count(holding->cells);
  lane_clear(lane);
  Table *table = holding_table(holding, lane);
  uint32_t **moves = allocate(team->lane_count, sizeof *moves);
  size_t coming = 0;
  for (unsigned i = 1; i < team->lane_count; i++)
    coming += holding->tables[i].cells ? table_groups(&holding->tables[i]) : 0;
  for (unsigned i = 1; i < team->lane_count; i++) {
    if (!holding->tables[i].cells)
      continue;
    size_t given = table_groups(&holding->tables[i]), before = table->rows;
    moves[i] = table_absorb(table, lane, &holding->tables[i]);
    coming -= given;
    /* Where lanes hardly share a key, one growth of the table serves for all. */
    if (table->rows - before > given / 16 * 15 + 1)
      table_expect(table, lane, coming);
    if (!collects)
      lane_clear(lane);
  }
  if (collects && holding->cells->plan->group_count && !holding->shares_table)
    team_share(team, team->lane_count, renumber_lane, &(Renumbering){holding, moves});
  free(moves);
  return table;
}

void holding_move(Holding *holding, Team *team) {
  Table *tables = allocate(team->lane_count, sizeof *tables);
  tables[0] = *merge_tables(holding);
  table_move(&tables[0], &holding->team->wide, &team->wide);
  free(holding->tables);
  holding->team = team, holding->tables = tables;
}

/* The items of one collection, in the order of their records. */
typedef struct {
  Item *items;
  size_t count;
} Gathered;

/* Leaves out those of the last `kept` records, which are of the last group, and copies them to the
 * spare piles as the first group's. */
static Gathered gather_values(Holding *holding, uint32_t collection, uint64_t kept) {
  Lane *lane = &holding->team->wide;
  Piles *piles = &holding->collections[collection];
  Gathered values = {piles_join(piles), piles->count - kept};
  if (kept) {
    size_t groups = table_groups(holding->tables);
    uint32_t *moves = TAKE(lane, uint32_t, groups);
    lane->backend->copy(lane, &moves[groups - 1], &(uint32_t){FIRST_GROUP}, sizeof *moves);
    EACH(lane, Renumber, kept, values.items + values.count, moves);
    piles_add_copies(&holding->spare[collection], lane, values.items + values.count, kept, 0);
  }
  return values;
}

/* Once the first table and the spare piles hold all that is to stay. */
static void start_afresh(Holding *holding) {
  Piles *emptied = holding->collections;
  for (uint32_t i = 0; i < collection_count(holding->cells); i++)
    piles_clear(&emptied[i]);
  holding->collections = holding->spare, holding->spare = emptied;
  holding->table_bytes = holding->tables->cells ? table_size(holding->tables) : 0;
  holding->groups = 0;
}

/* By way of its entry, so that nothing else of the table stays. */
static void keep_last_group(Holding *holding, Table *table) {
  Lane *lane = &holding->team->wide, *host = &holding->store.team->wide;
  lane_clear(lane), lane_clear(host);
  Item *place = TAKE(lane, Item, 1), entry;
  size_t size = make_entries(table, lane, table->rows - 1, 1, &lane->scratch, place);
  lane_download(lane, (void *)&entry, (const void *)place, sizeof entry);
  entry = lane_fetch(lane, span_of(entry, size)).bytes;
  table_close(table);
  table_open(table, holding->cells, host, !holding->cells->plan->group_count);
  table_import(table, host, &entry, 1, true);
  free((void *)entry);
  if (lane != host)
    table_move(table, host, lane);
}

static void store_groups(Holding *holding, bool keeps_last, uint64_t kept_values) {
  meter_phase("spill", 0);
  Table *table = merge_tables(holding);
  for (uint32_t i = 0; i < collection_count(holding->cells); i++) {
    Gathered values = gather_values(holding, i, kept_values);
    store_values(&holding->store, holding->team, table, i, values.items, values.count);
  }
  keeps_last &= table_groups(table) > 0;
  store_states(&holding->store, holding->team, table, table_groups(table) - keeps_last);
  if (keeps_last)
    keep_last_group(holding, table);
  else
    table_close(table);
  start_afresh(holding);
  malloc_trim(0);
}

static void bin_table(Lane *lane, void *context) {
  Holding *holding = context;
  if (holding->tables[lane->index].cells)
    state_bins_add(&holding->bins, lane, &holding->tables[lane->index]);
}

static void bin_groups(Holding *holding) {
  meter_phase("spill", 0);
  team_run(holding->team, holding->team->lane_count, bin_table, holding);
  start_afresh(holding);
  malloc_trim(0);
}

void holding_store(Holding *holding) {
  const Plan *plan = holding->cells->plan;
  if (holding_uses_bins(holding) && !holding->bins.count)
    state_bins_open(&holding->bins, holding->team);
  if (holding_uses_bins(holding) && (holding->has_stored || !collection_count(holding->cells)))
    bin_groups(holding);
  else
    store_groups(holding, plan->runs || !plan->group_count, 0);
  holding->has_stored = true;
}

static void write_from_memory(Holding *holding, const Table *table, uint64_t kept_values) {
  const Cells *cells = holding->cells;
  Lane *lane = &holding->team->wide;
  Collected *collected = allocate(collection_count(cells), sizeof *collected);
  for (uint32_t i = 0; i < collection_count(cells); i++) {
    meter_phase("sort", 0);
    Gathered values = gather_values(holding, i, kept_values);
    if (values.count)
      lane->backend->sort(lane, values.items, values.count);
    collected[i] = collected_prepare(lane, table, cells->folded + i, values.items, values.count);
  }
  write_groups(holding->team, &(Groups){table, collected});
  free(collected);
}

bool holding_write_runs(Holding *holding, uint64_t rows) {
  Lane *lane = &holding->team->wide;
  Table *table = merge_tables(holding), finished = *table;
  if (table_groups(table) < 2)
    return false;
  finished.rows--;
  uint64_t first_row;
  lane_download(lane, &first_row,
                table->states.words + finished.rows * table->states.stride +
                    table->placings[holding->cells->first_row].offset,
                sizeof first_row);
  uint64_t kept = rows - ~first_row;
  if (holding->has_stored) {
    store_groups(holding, true, kept);
    write_store(&holding->store, &holding->bins, rows);
    holding->has_stored = false;
  } else {
    write_from_memory(holding, &finished, kept);
    table_take_finished(table, lane);
    start_afresh(holding);
  }
  return true;
}

void holding_write(Holding *holding, uint64_t rows) {
  const Plan *plan = holding->cells->plan;
  if (!holding->has_stored && !plan->partial && !plan->merges) {
    meter_phase("merge", 0);
    write_from_memory(holding, merge_tables(holding), 0);
    return;
  }
  holding_spill_values(holding);
  if (holding->bins.count)
    holding_store(holding);
  /* Without -G there is a group even if there are no rows, but a state need not say so. */
  if (rows || !plan->partial)
    store_groups(holding, false, 0);
  write_store(&holding->store, &holding->bins, rows);
}
