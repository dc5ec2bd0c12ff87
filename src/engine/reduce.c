/* greduce-by-key. Each lane folds its batches into a table of its own, and the tables are merged at
 * the end. Where the order of batches matters, the lanes take turns at one table instead.
 * Whenever memory is full, all that it holds moves to a GroupStore. */
#include "engine/device.h"
#include "engine/groups_output.h"
#include "engine/meter.h"
#include "engine/output.h"
#include "engine/piles.h"
#include "engine/printing.h"
#include "engine/store_output.h"
#include "engine/stream.h"
#include "engine/table_parts.h"
#include "io/fatal.h"

#include <stdlib.h>

/* A core's seconds for a byte of input. */
static const double FOLD_COST = 1.2e-9, COLLECT_COST = 2.5e-9;

/* A backward scan's totals count their records down from here. */
static const uint64_t LAST_INDEX = (uint64_t)1 << 61;

enum {
  MAX_HELD = 1 << 30, /* groups, and values of one collection */
  FINISHING_SIZE = 16 /* for each value, besides what sorting it takes */
};

typedef struct {
  const Plan *plan;
  const Cells *cells;
  Team *team;
  Stream stream;
  bool shares_table, streams;
  Table *tables;      /* for each lane; those not yet opened are zeros */
  Piles *collections; /* for each collecting cell */
  Turn folding;
  Writer *writer;
  uint64_t first_number;

  _Atomic size_t table_bytes, groups; /* in all tables */
  _Atomic bool is_full;
  GroupStore store;
  bool has_stored;
} Reduce;

static uint32_t collection_count(const Cells *cells) { return cells->count - cells->folded; }

static Table *table_of(Reduce *reduce, Lane *lane) {
  Table *table = &reduce->tables[reduce->shares_table ? 0 : lane->index];
  if (!table->cells)
    table_open(table, reduce->cells, lane, !reduce->plan->group_count);
  return table;
}

static Collect *plan_collecting(const Reduce *reduce, const Batch *batch, Operand *operands) {
  const Cells *cells = reduce->cells;
  Collect *jobs = TAKE_ON_HOST(batch->lane, Collect, collection_count(cells));
  for (uint32_t i = 0; i < collection_count(cells); i++) {
    const Cell *cell = &cells->cells[cells->folded + i];
    Operand *operand = &operands[cell->operand];
    jobs[i] = (Collect){.order = (CollectOrder)(cell->kind - CELL_SORTED),
                        .values = operand_values(operand),
                        .type = operand->type,
                        .style = operand->style,
                        .first_index = batch->first_row};
    if (cell->numeric && operand->type.kind == TYPE_TEXT)
      jobs[i].numbers = operand_numbers(operand, pick_use(reduce->plan, cell));
  }
  return jobs;
}

static void collect_values(Reduce *reduce, const Batch *batch, Collect *jobs,
                           const uint32_t *groups) {
  Lane *lane = batch->lane;
  size_t count = batch->rows.count;
  for (uint32_t i = 0; i < collection_count(reduce->cells); i++) {
    Piles *piles = &reduce->collections[i];
    jobs[i].groups = groups, jobs[i].items = piles_take_list(piles, lane, count);
    Bytes bytes =
        lane_produce(lane, STEP_Collect, &jobs[i], count, piles_arena(piles, lane), false);
    piles_add(piles, lane, (Block){jobs[i].items, count, batch->piece.sequence}, bytes.size);
  }
}

/* Keys that are written as numbers must be numbers. */
static void check_keys(const Plan *plan, Operand *operands) {
  for (uint32_t i = 0; i < plan->group_count; i++) {
    Operand *key = &operands[operand_of_field(plan, plan->group_fields[i])];
    if (key->type.kind == TYPE_TEXT && type_is_numeric(plan->output.columns[i].type))
      operand_numbers(key, USE_ARITHMETIC);
  }
}

/* Half of a device's memory is left for ordering the groups, or for the store. Tables pass through
 * the host's on their way there. */
static bool exceeds_memory(const Reduce *reduce) {
  const Team *team = reduce->team;
  size_t size = reduce->table_bytes, most = reduce->groups;
  size_t overhead = team->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  for (uint32_t i = 0; i < collection_count(reduce->cells); i++) {
    const Piles *piles = &reduce->collections[i];
    size += piles->size + piles->count * (FINISHING_SIZE + overhead);
    most = GREATER(most, piles->count);
  }
  return size > team->memory / 2 || reduce->table_bytes > reduce->store.team->memory / 2 ||
         most > MAX_HELD;
}

/* Products cannot be combined, so once some are stored, each later factor is stored by itself. */
static uint32_t *keep_apart(Table *table, Lane *lane, Keys keys, size_t count) {
  uint32_t *groups = TAKE(lane, uint32_t, count), *founded = TAKE(lane, uint32_t, count);
  for (size_t i = 0; i < count; i++)
    founded[i] = (uint32_t)i + 1;
  table_make_room(table, lane, table->rows + count);
  EACH(lane, Settle, count, .states = table->states, .keys = keys.texts, .founded = founded,
       .last_old = (uint32_t)table->rows - 1, .groups = groups);
  PRODUCE(lane, KeepTexts, count, &table->texts,
          .states = {(uint64_t *)state_text(table->states, table->rows, 0), table->states.stride});
  table->rows += count;
  return groups;
}

static const uint32_t *fold_batch(Reduce *reduce, Lane *lane, const Feed *feeds, Keys keys,
                                  size_t count) {
  Table *table = table_of(reduce, lane);
  size_t size = table_size(table), rows = table->rows;
  const uint32_t *groups = NULL;
  if (reduce->plan->runs)
    groups = table_find_runs(table, lane, keys, count);
  else if (reduce->plan->group_count && reduce->cells->ordered && reduce->has_stored)
    groups = keep_apart(table, lane, keys, count);
  else if (reduce->plan->group_count)
    groups = table_find(table, lane, keys, count);
  Fold fold = table_plan_fold(table, lane, feeds, count);
  fold.groups = groups;
  table_fold(table, lane, feeds, &fold);
  table_tidy(table, lane);
  reduce->table_bytes += table_size(table) - size;
  reduce->groups += table->rows - rows;
  return groups;
}

static void write_finished(Reduce *reduce, const Batch *batch, Snapshot finished,
                           Complaint *complaint) {
  Finishing finishing = {.lane = batch->lane, .cells = reduce->cells, .snapshot = finished};
  Bytes bytes = print_groups(&finishing, complaint);
  write_bytes(reduce->writer, batch->lane, reduce->first_number + batch->piece.sequence, bytes,
              !complaint->kind);
  if (complaint->kind)
    complain(reduce->plan, complaint);
}

static void reduce_batch(Batch *batch, void *context) {
  Reduce *reduce = context;
  const Plan *plan = reduce->plan;
  Lane *lane = batch->lane;
  const Rows *rows = &batch->rows;
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(plan));
  operands_evaluate(lane, rows, operands);
  const Feed *feeds = cells_lift(reduce->cells, lane, operands, NULL, rows->count,
                                 plan->backward ? LAST_INDEX - batch->first_row : batch->first_row,
                                 plan->backward ? UINT64_MAX : 1);
  Collect *collecting = plan_collecting(reduce, batch, operands);
  Keys keys = plan->group_count ? keys_of_rows(lane, rows) : (Keys){0};
  if (plan->command == COMMAND_REDUCE)
    check_keys(plan, operands);
  Complaint complaint = {0};
  if (batch_has_fault(batch, &complaint) && !reduce->streams)
    stream_fail(&reduce->stream, batch, &complaint);

  if (reduce->shares_table)
    turn_wait(&reduce->folding, batch->piece.sequence);
  const uint32_t *groups = fold_batch(reduce, lane, feeds, keys, rows->count);
  Snapshot finished =
      reduce->streams ? table_take_finished(table_of(reduce, lane), lane) : (Snapshot){0};
  if (reduce->shares_table) {
    lane->backend->wait(lane);
    turn_pass(&reduce->folding);
  }
  collect_values(reduce, batch, collecting, groups);
  if (reduce->streams)
    write_finished(reduce, batch, finished, &complaint);
  else if (exceeds_memory(reduce)) {
    reduce->is_full = true;
    stream_pause(&reduce->stream);
  }
}

/* A lane's collected items after its table has been absorbed. */
typedef struct {
  Reduce *reduce;
  uint32_t **moves; /* for each lane, where its groups went, or NULL */
} Renumbering;

static void renumber_lane(Lane *lane, size_t index, void *context) {
  const Renumbering *job = context;
  for (uint32_t i = 0; job->moves[index] && i < collection_count(job->reduce->cells); i++) {
    const Pile *pile = &job->reduce->collections[i].piles[index];
    for (const Block *block = pile->blocks; block < pile->blocks + pile->block_count; block++)
      EACH(lane, Renumber, block->count, block->items, job->moves[index], 0);
  }
}

/* Leaves all the groups in the first table. */
static Table *merge_tables(Reduce *reduce) {
  Team *team = reduce->team;
  Lane *lane = &team->wide;
  bool collects = collection_count(reduce->cells);
  lane_clear(lane);
  Table *table = table_of(reduce, lane);
  uint32_t **moves = allocate(team->lane_count, sizeof *moves);
  for (unsigned i = 1; i < team->lane_count; i++) {
    if (reduce->tables[i].cells)
      moves[i] = table_absorb(table, lane, &reduce->tables[i]);
    if (!collects)
      lane_clear(lane);
  }
  if (collects && reduce->plan->group_count && !reduce->shares_table)
    team_share(team, team->lane_count, renumber_lane, &(Renumbering){reduce, moves});
  free(moves);
  return table;
}

static void use_team(Reduce *reduce, Team *team) {
  Table *tables = allocate(team->lane_count, sizeof *tables);
  if (reduce->team) {
    tables[0] = *merge_tables(reduce);
    table_move(&tables[0], &reduce->team->wide, &team->wide);
  }
  reduce->team = team, reduce->tables = tables;
}

/* Empties memory into the store. Unless the input has ended, a group that the next record may go
 * on with in order stays. */
static void store_groups(Reduce *reduce, bool ended) {
  const Plan *plan = reduce->plan;
  GroupStore *store = &reduce->store;
  Lane *lane = &reduce->team->wide, *host = &store->team->wide;
  meter_phase("spill", 0);
  Table *table = merge_tables(reduce);
  if (lane != host)
    table_move(table, lane, host);
  bool keeps_last = !ended && table_groups(table) && (plan->runs || !plan->group_count);
  store_states(store, table, table_groups(table) - keeps_last);
  for (uint32_t i = 0; i < collection_count(reduce->cells); i++) {
    Piles *piles = &reduce->collections[i];
    store_values(store, table, i, lane, piles_join(piles), piles->count);
    piles_clear(piles);
  }
  lane_clear(host);
  Item last = keeps_last ? entry_of_state(table, table->rows - 1, &host->scratch) : NULL;
  table_close(table);
  if (last) {
    table_open(table, reduce->cells, host, !plan->group_count);
    table_import(table, host, &last, 1, true);
    if (lane != host)
      table_move(table, host, lane);
  }
  reduce->table_bytes = reduce->groups = 0;
  reduce->is_full = false;
  reduce->has_stored = true;
}

static void finish_in_memory(Reduce *reduce) {
  const Cells *cells = reduce->cells;
  Lane *lane = &reduce->team->wide;
  meter_phase("merge", 0);
  Table *table = merge_tables(reduce);
  Collected *collected = allocate(collection_count(cells), sizeof *collected);
  for (uint32_t i = 0; i < collection_count(cells); i++) {
    Piles *piles = &reduce->collections[i];
    meter_phase("sort", 0);
    Item *items = piles_join(piles);
    if (piles->count)
      lane->backend->sort(lane, items, piles->count);
    collected[i] = collected_prepare(lane, table, cells->folded + i, items, piles->count);
  }
  write_groups(reduce->team, &(Groups){table, collected});
}

static void read_records(Reduce *reduce, double cost) {
  Stream *stream = &reduce->stream;
  stream_open(stream, reduce->plan, reduce_batch, reduce);
  stream->skips_bare = true, stream->eager = reduce->streams;
  stream->cost = collection_count(reduce->cells) ? 0 : cost;
  if (reduce->streams)
    reduce->writer = output_writer(), reduce->first_number = writer_next(reduce->writer);
  while (stream_run(stream, reduce->team)) {
    if (reduce->is_full)
      store_groups(reduce, false);
    else
      use_team(reduce, gpu_if_ready());
  }
}

void run_reduce(const Plan *plan) {
  output_open(plan);
  static Reduce reduce;
  const Cells *cells = cells_plan(plan, plan->command == COMMAND_REDUCE);
  uint32_t collections = collection_count(cells);
  reduce = (Reduce){.plan = plan,
                    .cells = cells,
                    .shares_table = plan->runs || cells->ordered,
                    .streams = plan->runs && !collections && !plan->ordering &&
                               plan->limit == NO_LIMIT && !plan->partial,
                    .collections = allocate(collections, sizeof(Piles))};
  double cost = cells->ordered || plan->merges ? 0 : FOLD_COST + collections * COLLECT_COST;
  use_team(&reduce, team_for_stream(plan, cost, 1));
  for (uint32_t i = 0; i < collections; i++)
    piles_open(&reduce.collections[i], reduce.team);
  store_open(&reduce.store, cells);
  if (plan->merges)
    reduce.stream.rows = store_state_files(&reduce.store);
  else
    read_records(&reduce, cost);
  if (reduce.has_stored || plan->partial || plan->merges) {
    if (reduce.stream.rows || !plan->partial)
      store_groups(&reduce, true);
    write_store(&reduce.store, reduce.stream.rows);
  } else {
    finish_in_memory(&reduce);
  }
  output_finish();
}
