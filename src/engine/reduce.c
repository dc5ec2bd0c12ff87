/* greduce-by-key. Each lane folds its batches into a table of its own, and the tables are merged at
 * the end. Where the order of batches matters, the lanes take turns at one table instead. */
#include "engine/device.h"
#include "engine/groups_output.h"
#include "engine/meter.h"
#include "engine/output.h"
#include "engine/piles.h"
#include "engine/printing.h"
#include "engine/stream.h"
#include "io/fatal.h"

#include <stdlib.h>

/* A core's seconds for a byte of input. */
static const double FOLD_COST = 1.2e-9, COLLECT_COST = 2.5e-9;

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
  const Feed *feeds =
      cells_lift(reduce->cells, lane, operands, NULL, rows->count, batch->first_row, 1);
  Collect *collecting = plan_collecting(reduce, batch, operands);
  Keys keys = plan->group_count ? keys_of_rows(lane, rows) : (Keys){0};
  check_keys(plan, operands);
  Complaint complaint = {0};
  if (batch_has_fault(batch, &complaint) && !reduce->streams)
    stream_fail(&reduce->stream, batch, &complaint);

  if (reduce->shares_table)
    turn_wait(&reduce->folding, batch->piece.sequence);
  Table *table = table_of(reduce, lane);
  const uint32_t *groups = NULL;
  if (plan->group_count)
    groups = (plan->runs ? table_find_runs : table_find)(table, lane, keys, rows->count);
  Fold fold = table_plan_fold(table, lane, feeds, rows->count);
  fold.groups = groups;
  table_fold(table, lane, feeds, &fold);
  table_tidy(table, lane);
  Snapshot finished = reduce->streams ? table_take_finished(table, lane) : (Snapshot){0};
  if (reduce->shares_table) {
    lane->backend->wait(lane);
    turn_pass(&reduce->folding);
  }
  collect_values(reduce, batch, collecting, groups);
  if (reduce->streams)
    write_finished(reduce, batch, finished, &complaint);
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

static void finish(Reduce *reduce) {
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

void run_reduce(const Plan *plan) {
  output_open(plan);
  static Reduce reduce;
  const Cells *cells = cells_plan(plan, true);
  uint32_t collections = collection_count(cells);
  reduce =
      (Reduce){.plan = plan,
               .cells = cells,
               .shares_table = plan->runs || cells->ordered,
               .streams = plan->runs && !collections && !plan->ordering && plan->limit == NO_LIMIT,
               .collections = allocate(collections, sizeof(Piles))};
  double cost = cells->ordered ? 0 : FOLD_COST + collections * COLLECT_COST;
  use_team(&reduce, team_for_stream(plan, cost, 1));
  for (uint32_t i = 0; i < collections; i++)
    piles_open(&reduce.collections[i], reduce.team);
  stream_open(&reduce.stream, plan, reduce_batch, &reduce);
  reduce.stream.skips_bare = true, reduce.stream.eager = reduce.streams;
  reduce.stream.cost = collections ? 0 : cost;
  if (reduce.streams)
    reduce.writer = output_writer(), reduce.first_number = writer_next(reduce.writer);
  while (stream_run(&reduce.stream, reduce.team))
    use_team(&reduce, gpu_if_ready());
  finish(&reduce);
  output_finish();
}
