#include "engine/scan.h"

#include "engine/device.h"
#include "engine/initial.h"
#include "engine/output.h"
#include "engine/printing.h"
#include "engine/results.h"
#include "engine/resume.h"
#include "io/fatal.h"

/* A core's seconds for a byte of input. With keys, much of the work falls to one core. */
static const double TEXT_COST = 1.3e-9, BINARY_COST = 3e-9, KEYED_COST = 3e-9;

/* With one group, the turn need only take in the batch's total. Its records are then folded again,
 * beside other lanes, from a copy of the state before. */
static bool folds_twice(const Scan *scan, const Lane *lane) {
  return !lane->backend->is_gpu && lane->team->lane_count > 2 && !scan->plan->group_count &&
         scan->plan->reset_field == NONE && !scan->cells->ordered;
}

static Snapshot fold_in_turn(Scan *scan, Batch *batch, uint64_t number, const Feed *feeds,
                             Keys keys, const Number *flags) {
  const Plan *plan = scan->plan;
  Lane *lane = batch->lane;
  Table *table = &scan->table;
  size_t count = batch->rows.count;
  uint32_t *groups = NULL, *resets = NULL;
  const Feed *totals =
      folds_twice(scan, lane) ? feeds_total(scan->cells, lane, feeds, count) : NULL;
  turn_wait(&scan->folding, number);
  if (plan->runs)
    resets = table_find_changes(table, lane, keys, batch->rows.bare, count, plan->backward);
  else if (plan->group_count)
    groups = table_find(table, lane, keys, count);
  if (flags && !resets)
    lane->backend->clear(lane, resets = TAKE(lane, uint32_t, count), count * sizeof *resets);
  if (flags)
    EACH(lane, LiftResets, count, flags, resets);

  Fold fold = table_plan_fold(table, lane, feeds, count);
  fold.groups = groups, fold.resets = resets, fold.backward = plan->backward;
  fold.results = TAKE(lane, uint64_t, count * fold.stride);
  Snapshot snapshot = table_snapshot(table, lane, fold.results, count);
  if (totals) {
    fold.states = lane_upload(lane, fold.states, table->rows * fold.stride * sizeof(uint64_t));
    table_fold_total(table, lane, totals);
  } else {
    table_fold(table, lane, feeds, &fold);
  }
  table_tidy(table, lane);
  lane->backend->wait(lane);
  turn_pass(&scan->folding);
  if (totals)
    lane->backend->fold(lane, &fold);
  return snapshot;
}

Bytes scan_batch(Scan *scan, Batch *batch, uint64_t number, uint64_t index, Complaint *complaint) {
  const Plan *plan = scan->plan;
  Lane *lane = batch->lane;
  const Rows *rows = &batch->rows;
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(plan));
  Result *results = TAKE_ON_HOST(lane, Result, plan->output.column_count);
  operands_evaluate(lane, rows, operands);
  const Feed *feeds =
      cells_lift(scan->cells, lane, operands, rows->bare, rows->count,
                 plan->backward ? index + rows->count - 1 : index, plan->backward ? UINT64_MAX : 1);
  Keys keys = plan->group_count ? keys_of_rows(lane, rows) : (Keys){0};
  const Number *flags = NULL;
  if (plan->reset_field != NONE)
    flags = operand_numbers(&operands[operand_of_field(plan, plan->reset_field)], USE_COMPARING);
  uint32_t field_count = field_results(operands, plan, results);
  batch_has_fault(batch, complaint);

  Finishing finishing = {.lane = lane, .cells = scan->cells, .operands = operands};
  finishing.snapshot = fold_in_turn(scan, batch, number, feeds, keys, flags);
  task_results(&finishing, field_count, results);
  Bytes bytes =
      print_rows(lane, rows->count,
                 &(RowParts){plan->output.keeps_record ? &rows->records : NULL, &rows->dialect,
                             results, plan->output.column_count, rows->bare});
  if (lane->fault != NO_FAULT && !(plan->backward && complaint->kind))
    batch_has_fault(batch, complaint);
  return bytes;
}

typedef struct {
  Scan *scan;
  Writer *writer;
  uint64_t first_number;
} Forward;

static void scan_forward(Batch *batch, void *context) {
  const Forward *forward = context;
  uint64_t sequence = batch->piece.sequence;
  Complaint complaint = {0};
  Bytes bytes = scan_batch(forward->scan, batch, sequence, batch->first_row, &complaint);
  write_bytes(forward->writer, batch->lane, forward->first_number + sequence, bytes,
              !complaint.kind);
  if (complaint.kind)
    complain(forward->scan->plan, &complaint);
}

static Bytes print_total(Lane *lane, size_t start, size_t count, void *context) {
  const Scan *scan = context;
  const Table *table = &scan->table;
  uint32_t columns = scan->plan->output.column_count;
  uint64_t *state = table->states.words + (FIRST_GROUP + start) * table->states.stride;
  Finishing finishing = {lane, scan->cells, table_snapshot(table, lane, state, count),
                         NULL, NULL,        NULL};
  Result *results = TAKE_ON_HOST(lane, Result, columns);
  task_results(&finishing, 0, results);
  return print_rows(lane, count, &(RowParts){.results = results, .result_count = columns});
}

static void move_table(Scan *scan, Team *to) {
  table_move(&scan->table, &cpu_team(scan->plan)->wide, &to->wide);
}

void run_scan(const Plan *plan) {
  output_open(plan);
  static Scan scan;
  scan = (Scan){.plan = plan, .cells = cells_plan(plan, false)};
  bool keyed = plan->group_count && !plan->runs;
  double cost = keyed ? KEYED_COST : plan->record_size ? BINARY_COST : TEXT_COST;
  cost = scan.cells->needs_host ? 0 : cost * (1 + 0.4 * (plan->task_count - 1));
  Team *team = team_for_stream(plan, cost, 2), *cpu = cpu_team(plan);
  table_open(&scan.table, scan.cells, &cpu->wide, !keyed);
  if (plan->initial)
    table_start_from_initial(&scan.table, &cpu->wide);
  if (plan->resume_count)
    table_resume(&scan.table, &cpu->wide);
  if (team != cpu)
    move_table(&scan, team);

  if (plan->backward) {
    scan_backward(&scan, team);
  } else {
    Forward forward = {&scan, output_writer(), 0};
    forward.first_number = writer_next(forward.writer);
    Stream stream;
    stream_open(&stream, plan, scan_forward, &forward);
    stream.eager = true, stream.cost = cost;
    while (stream_run(&stream, team))
      move_table(&scan, team = gpu_if_ready());
  }
  if (plan->writes_total)
    write_ranges(output_writer(), team, &(Ranges){1, 1, print_total, complain_of_result, &scan});
  output_finish();
}
