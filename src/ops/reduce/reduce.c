/* greduce-by-key. Each lane folds its batches into a table of its own, and the tables are merged at
 * the end. Where the order of batches matters, the lanes take turns at one table instead.
 * Whenever memory is full, all that it holds moves to a GroupStore. */
#include "aggregate/table_private.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stream.h"
#include "ops/reduce/hash_aggregate.h"
#include "ops/reduce/output.h"

/* A core's seconds for a byte of input. */
static const double FOLD_COST = 1.2e-9, COLLECT_COST = 2.5e-9;

/* And for a record, merging included, where the groups are too many for its cache. */
static const double SCATTERED_RECORD_COST = 200e-9;

/* A backward scan's totals count their records down from here. */
static const uint64_t LAST_INDEX = (uint64_t)1 << 61;

/* Merging and writing many groups, as a multiple of reading them. */
static const double MERGING_WORK = 0.6;

enum {
  LEAST_USUAL_RECORD = 8,
  MANY_GROUPS = 1 << 15,
  BYPASS_LENGTH = 16 /* in tables' worth of rows */
};

typedef enum {
  WRITES_AT_END,
  WRITES_IN_LANES, /* each batch writes the runs that it ends */
  WRITES_IN_PAUSES /* runs with collections, which are written while the lanes rest */
} Writing;

typedef struct {
  const Plan *plan;
  const Cells *cells;
  Holding holding;
  Stream stream;
  Turn folding;
  _Atomic bool is_full;

  Writing writing;
  Writer *writer;
  uint64_t first_number;
  /* WRITES_IN_PAUSES: the first bad record, which waits until the runs before it are written. */
  Complaint complaint;
  Source bad_source;
  uint64_t rows_folded;

  /* Where full tables hardly combined any rows, batches go straight to the bins for a while. */
  bool bypasses;
  uint64_t rows_stored, bypass_end;
} Reduce;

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

/* Keys that are written as numbers must be numbers. */
static void check_keys(const Plan *plan, Operand *operands) {
  for (uint32_t i = 0; i < plan->group_count; i++) {
    Operand *key = &operands[operand_of_field(plan, plan->group_fields[i])];
    if (key->type.kind == TYPE_TEXT && type_is_numeric(plan->output.columns[i].type))
      operand_numbers(key, USE_ARITHMETIC);
  }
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

static const uint32_t *fold_into(const Reduce *reduce, Table *table, const Lifting *lifted,
                                 Keys keys, size_t count) {
  Lane *lane = lifted->lane;
  const uint32_t *groups = NULL;
  size_t rows = table->rows;
  if (reduce->plan->runs)
    groups = table_find_runs(table, lane, keys, count);
  else if (reduce->plan->group_count && reduce->cells->ordered && reduce->holding.has_stored)
    groups = keep_apart(table, lane, keys, count);
  else if (reduce->plan->group_count)
    groups = table_find(table, lane, keys, count);
  /* A table meets batches in order, so only a new group can have its first record in this one. */
  bool founds = table->rows > rows;
  if (founds)
    cells_lift_spellings(lifted);
  Fold fold = table_plan_fold(table, lane, lifted->feeds, count);
  fold.groups = groups;
  if (!founds)
    fold.parts += reduce->cells->founding, fold.part_count -= reduce->cells->founding;
  table_fold(table, lane, lifted->feeds, &fold);
  return groups;
}

/* So that the turn at the shared table takes a step for each run, and not for each record. */
static bool folds_runs_ahead(const Reduce *reduce, const Lane *lane) {
  return reduce->writing == WRITES_IN_LANES && !reduce->cells->ordered && lane_has_many_peers(lane);
}

/* `ahead` is open if the batch has been folded into it already. */
static const uint32_t *fold_batch(Reduce *reduce, const Lifting *lifted, Keys keys, size_t count,
                                  Table *ahead) {
  Lane *lane = lifted->lane;
  Table *table = holding_table(&reduce->holding, lane);
  size_t size = table_size(table), rows = table->rows;
  const uint32_t *groups = ahead->cells ? table_absorb(table, lane, ahead)
                                        : fold_into(reduce, table, lifted, keys, count);
  table_tidy(table, lane);
  reduce->holding.table_bytes += table_size(table) - size;
  reduce->holding.groups += table->rows - rows;
  if (rows < MANY_GROUPS && table->rows >= MANY_GROUPS && !reduce->plan->runs)
    reduce->stream.later_work = MERGING_WORK;
  return groups;
}

static void pause_for_room(Reduce *reduce) {
  reduce->is_full = true;
  stream_pause(&reduce->stream);
}

static void bypass_tables(Reduce *reduce, const Batch *batch, const Lifting *lifted, Keys keys,
                          const Collect *jobs) {
  Lane *lane = batch->lane;
  size_t count = batch->rows.count;
  Table table;
  table_open(&table, reduce->cells, lane, false);
  const uint32_t *groups = fold_into(reduce, &table, lifted, keys, count);
  Holding *holding = &reduce->holding;
  holding_collect(holding, lane, batch->piece.sequence, &table, jobs, groups, count);
  state_bins_add(&holding->bins, lane, &table);
  if (batch->first_row + count >= reduce->bypass_end || holding_is_full(holding))
    pause_for_room(reduce);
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

/* Cuts the batch to nothing if an earlier one had a bad record. */
static void stop_at_bad_record(Reduce *reduce, Batch *batch, const Complaint *complaint) {
  if (reduce->complaint.kind) {
    batch->rows.count = 0;
  } else if (complaint->kind) {
    reduce->complaint = *complaint, reduce->bad_source = *batch->source;
    reduce->complaint.source = &reduce->bad_source;
    stream_pause(&reduce->stream);
  }
  reduce->rows_folded += batch->rows.count;
}

static void reduce_batch(Batch *batch, void *context) {
  Reduce *reduce = context;
  const Plan *plan = reduce->plan;
  Lane *lane = batch->lane;
  const Rows *rows = &batch->rows;
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(plan));
  operands_evaluate(lane, rows, operands);
  Lifting lifted = {.cells = reduce->cells,
                    .lane = lane,
                    .operands = operands,
                    .count = rows->count,
                    .first = plan->backward ? LAST_INDEX - batch->first_row : batch->first_row,
                    .step = plan->backward ? UINT64_MAX : 1};
  cells_lift(&lifted);
  Collect *collecting = plan_collecting(reduce, batch, operands);
  Keys keys = plan->group_count ? keys_of_rows(lane, rows) : (Keys){0};
  if (plan->command == COMMAND_REDUCE)
    check_keys(plan, operands);
  Complaint complaint = {0};
  if (batch_has_fault(batch, &complaint) && reduce->writing == WRITES_AT_END)
    stream_fail(&reduce->stream, batch, &complaint);
  if (reduce->bypasses) {
    bypass_tables(reduce, batch, &lifted, keys, collecting);
    return;
  }

  Holding *holding = &reduce->holding;
  Table ahead = {0};
  if (folds_runs_ahead(reduce, lane)) {
    table_open(&ahead, reduce->cells, lane, false);
    fold_into(reduce, &ahead, &lifted, keys, rows->count);
  }
  if (holding->shares_table)
    turn_wait(&reduce->folding, batch->piece.sequence);
  if (reduce->writing == WRITES_IN_PAUSES)
    stop_at_bad_record(reduce, batch, &complaint);
  const uint32_t *groups = fold_batch(reduce, &lifted, keys, rows->count, &ahead);
  Snapshot finished = {0};
  if (reduce->writing == WRITES_IN_LANES)
    finished = table_take_finished(holding_table(holding, lane), lane);
  if (holding->shares_table) {
    lane->backend->wait(lane);
    turn_pass(&reduce->folding);
  }
  holding_collect(holding, lane, batch->piece.sequence, &holding->tables[lane->index], collecting,
                  groups, rows->count);
  if (reduce->writing == WRITES_IN_LANES)
    write_finished(reduce, batch, finished, &complaint);
  else if (holding_is_full(holding))
    pause_for_room(reduce);
}

static void make_room(Reduce *reduce) {
  Holding *holding = &reduce->holding;
  uint64_t rows = reduce->stream.rows, taken = rows - reduce->rows_stored;
  bool has_room = holding_spill_values(holding) || reduce->bypasses;
  if (!has_room) {
    if (holding->groups > taken / 4 * 3 && holding_uses_bins(holding))
      reduce->bypass_end = rows + BYPASS_LENGTH * taken;
    holding_store(holding);
  }
  if (!has_room || reduce->bypasses)
    reduce->rows_stored = rows;
  reduce->bypasses = rows < reduce->bypass_end;
}

/* A first batch whose keys hardly repeat tells enough to spare the stream its timing of the CPU,
 * and the moving of the large tables which that leaves. */
static void move_if_keys_scatter(Reduce *reduce) {
  const Plan *plan = reduce->plan;
  Holding *holding = &reduce->holding;
  Stream *stream = &reduce->stream;
  uint64_t size = inputs_size(plan->inputs);
  if (!plan->group_count || plan->runs || !stream->cost || size == UNKNOWN_SIZE ||
      !gpu_would_pay(plan, SCATTERED_RECORD_COST * (double)size / LEAST_USUAL_RECORD, size,
                     false) ||
      !stream_step(stream, &holding->team->wide) || holding->groups <= stream->rows / 4 * 3)
    return;
  Team *team = team_for_stream(
      plan, SCATTERED_RECORD_COST * (double)stream->rows / (double)stream->bytes, 1);
  if (team != holding->team)
    holding_move(holding, team);
}

/* The host is no slower than a GPU that must send it every group again and again. */
static bool returns_to_cpu(const Reduce *reduce) {
  return reduce->holding.team->backend->is_gpu && reduce->plan->resources.device == DEVICE_AUTO &&
         !collection_count(reduce->cells);
}

static void return_to_cpu(Holding *holding) {
  Team *cpu = holding->store.team;
  if (holding->table_bytes > cpu->memory / 2)
    holding_store(holding);
  holding_move(holding, cpu);
}

static void read_records(Reduce *reduce) {
  move_if_keys_scatter(reduce);
  while (stream_run(&reduce->stream, reduce->holding.team)) {
    if (!atomic_exchange(&reduce->is_full, false)) {
      holding_move(&reduce->holding, gpu_if_ready());
      reduce->bypasses = false, reduce->bypass_end = 0;
    } else if (returns_to_cpu(reduce)) {
      reduce->stream.cost = 0, reduce->stream.awaits_gpu = false;
      return_to_cpu(&reduce->holding);
    } else {
      make_room(reduce);
    }
  }
}

/* A lane that waits for a pipe cannot pause, so a pipe is read a batch at a time. */
static void read_and_write_runs(Reduce *reduce) {
  Holding *holding = &reduce->holding;
  Stream *stream = &reduce->stream;
  for (size_t end = stream->end_input; stream_source(stream); stream->end_input = end) {
    /* Opening the next input may wait or fail, so the runs so far are written first. */
    stream->end_input = stream->next_input;
    if (stream->reader.source->seekable)
      stream_run(stream, holding->team);
    else
      stream_step(stream, &holding->team->wide);
    bool is_full = atomic_exchange(&reduce->is_full, false);
    if (!holding_write_runs(holding, reduce->rows_folded) && is_full)
      holding_store(holding);
    if (reduce->complaint.kind)
      complain(reduce->plan, &reduce->complaint);
  }
}

static Writing choose_writing(const Plan *plan, const Cells *cells) {
  if (!plan->runs || plan->limit != NO_LIMIT || plan->partial || plan->merges)
    return WRITES_AT_END;
  return collection_count(cells) ? WRITES_IN_PAUSES : WRITES_IN_LANES;
}

void run_reduce(const Plan *plan) {
  output_open(plan);
  static Reduce reduce;
  const Cells *cells = cells_plan(plan, plan->command == COMMAND_REDUCE);
  reduce = (Reduce){.plan = plan, .cells = cells, .writing = choose_writing(plan, cells)};
  uint32_t collections = collection_count(cells);
  double cost = cells->needs_host || plan->merges ? 0 : FOLD_COST + collections * COLLECT_COST;
  holding_open(&reduce.holding, cells, team_for_stream(plan, cost, 1),
               plan->runs || cells->ordered);
  Stream *stream = &reduce.stream;
  stream_open(stream, plan, reduce_batch, &reduce);
  stream->skips_bare = true, stream->eager = reduce.writing != WRITES_AT_END;
  stream->cost = collections ? 0 : cost;
  if (stream->eager)
    reduce.writer = output_streaming_writer(), reduce.first_number = writer_next(reduce.writer);
  if (plan->merges)
    stream->rows = store_state_files(&reduce.holding.store);
  else if (reduce.writing == WRITES_IN_PAUSES)
    read_and_write_runs(&reduce);
  else
    read_records(&reduce);
  holding_write(&reduce.holding, stream->rows);
  output_finish();
}
