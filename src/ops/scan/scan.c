#include "ops/scan/scan.h"

#include "aggregate/results.h"
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/printing.h"

/* A core's seconds for a byte of input. */
static const double TEXT_COST = 1.7e-9, BINARY_COST = 1.4e-9, BACKWARD_COST = 3e-9;

/* What each further result, or looking up keys, adds to that, as a multiple. */
static const double EXTRA_WORK = 0.4;

Bytes scan_batch(Scan *scan, Batch *batch, uint64_t number, uint64_t index, Complaint *complaint) {
  const Plan *plan = scan->plan;
  Lane *lane = batch->lane;
  const Rows *rows = &batch->rows;
  Operand *operands = TAKE_ON_HOST(lane, Operand, operand_count(plan));
  Result *results = TAKE_ON_HOST(lane, Result, plan->output.column_count);
  operands_evaluate(lane, rows, operands);
  const Feed *feeds = cells_lift(&(Lifting){scan->cells, lane, operands, rows->bare, rows->count,
                                            plan->backward ? index + rows->count - 1 : index,
                                            plan->backward ? UINT64_MAX : 1, NULL});
  Keys keys = plan->group_count ? keys_of_rows(lane, rows) : (Keys){0};
  const Number *flags = NULL;
  if (plan->reset_field != NONE)
    flags = operand_numbers(&operands[operand_of_field(plan, plan->reset_field)], USE_COMPARING);
  uint32_t field_count = field_results(operands, plan, results);
  batch_has_fault(batch, complaint);

  Finishing finishing = {.lane = lane, .cells = scan->cells, .operands = operands};
  finishing.snapshot = stripes_fold(
      &scan->stripes, lane, &(ScanBatch){number, rows->count, feeds, keys, rows->bare, flags});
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
  team_note_output(batch->lane->team, batch->piece.size, bytes.size);
  write_bytes(forward->writer, batch->lane, forward->first_number + sequence, bytes,
              !complaint.kind);
  if (complaint.kind)
    complain(forward->scan->plan, &complaint);
}

static Bytes print_total(Lane *lane, size_t start, size_t count, void *context) {
  const Scan *scan = context;
  const Table *table = scan->stripes.tables;
  uint32_t columns = scan->plan->output.column_count;
  uint64_t *state = table->states.words + (FIRST_GROUP + start) * table->states.stride;
  Finishing finishing = {
      .lane = lane, .cells = scan->cells, .snapshot = table_snapshot(table, lane, state, count)};
  Result *results = TAKE_ON_HOST(lane, Result, columns);
  task_results(&finishing, 0, results);
  return print_rows(lane, count, &(RowParts){.results = results, .result_count = columns});
}

static double estimate_cost(const Plan *plan) {
  double cost = plan->backward ? BACKWARD_COST : plan->record_size ? BINARY_COST : TEXT_COST;
  return cost * (1 + EXTRA_WORK * (plan->task_count - 1 + (plan->group_count && !plan->runs)));
}

void run_scan(const Plan *plan) {
  output_open(plan);
  static Scan scan;
  scan = (Scan){.plan = plan, .cells = cells_plan(plan, false)};
  double cost = scan.cells->needs_host ? 0 : estimate_cost(plan);
  /* The bus carries both ways at once, but binary sums are often twice as wide as their terms. */
  Team *team = team_for_stream(plan, cost, plan->backward || plan->record_size ? 2 : 1);
  Team *cpu = cpu_team(plan);
  stripes_open(&scan.stripes, scan.cells, &cpu->wide);
  if (team != cpu)
    stripes_move(&scan.stripes, &cpu->wide, &team->wide);

  if (plan->backward) {
    scan_backward(&scan, team);
  } else {
    Forward forward = {&scan, output_streaming_writer(), 0};
    forward.first_number = writer_next(forward.writer);
    Stream stream;
    stream_open(&stream, plan, scan_forward, &forward);
    stream.eager = true, stream.cost = cost;
    while (stream_run(&stream, team)) {
      team = gpu_if_ready();
      stripes_move(&scan.stripes, &cpu->wide, &team->wide);
    }
  }
  if (plan->writes_total)
    write_ranges(output_writer(), team, &(Ranges){1, 1, print_total, complain_of_result, &scan});
  output_finish();
}
