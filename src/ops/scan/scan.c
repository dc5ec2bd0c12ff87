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

Bytes scan_batch(Scan *scan, Batch *batch, uint64_t number, uint64_t index,
                 Diagnostic *diagnostic) {
  const Plan *plan = scan->plan;
  Worker *worker = batch->worker;
  const Rows *rows = &batch->rows;
  Vector *vectors = TAKE_ON_HOST(worker, Vector, vector_count(plan));
  Result *results = TAKE_ON_HOST(worker, Result, plan->output.column_count);
  vectors_evaluate(worker, rows, vectors);
  const Feed *feeds = accumulators_lift(&(Lifting){
      scan->accumulators, worker, vectors, rows->bare, rows->count,
      plan->backward ? index + rows->count - 1 : index, plan->backward ? UINT64_MAX : 1, NULL});
  Keys keys = plan->group_count ? keys_of_rows(worker, rows) : (Keys){0};
  const Number *flags = NULL;
  if (plan->reset_field != NONE)
    flags = vector_numbers(&vectors[vector_of_field(plan, plan->reset_field)], USE_COMPARING);
  uint32_t field_count = field_results(vectors, plan, results);
  batch_has_fault(batch, diagnostic);

  Finishing finishing = {.worker = worker, .accumulators = scan->accumulators, .vectors = vectors};
  finishing.snapshot = hash_partitions_fold(
      &scan->partitions, worker, &(ScanBatch){number, rows->count, feeds, keys, rows->bare, flags});
  aggregate_results(&finishing, field_count, results);
  Bytes bytes =
      print_rows(worker, rows->count,
                 &(RowParts){plan->output.keeps_record ? &rows->records : NULL, &rows->dialect,
                             results, plan->output.column_count, rows->bare});
  if (worker->fault != NO_FAULT && !(plan->backward && diagnostic->kind))
    batch_has_fault(batch, diagnostic);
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
  Diagnostic diagnostic = {0};
  Bytes bytes = scan_batch(forward->scan, batch, sequence, batch->first_row, &diagnostic);
  executor_note_output(batch->worker->executor, batch->piece.size, bytes.size);
  write_bytes(forward->writer, batch->worker, forward->first_number + sequence, bytes,
              !diagnostic.kind);
  if (diagnostic.kind)
    diagnose(forward->scan->plan, &diagnostic);
}

static Bytes print_total(Worker *worker, size_t start, size_t count, void *context) {
  const Scan *scan = context;
  const Table *table = scan->partitions.tables;
  uint32_t columns = scan->plan->output.column_count;
  uint64_t *state = table->states.words + (FIRST_GROUP + start) * table->states.stride;
  Finishing finishing = {.worker = worker,
                         .accumulators = scan->accumulators,
                         .snapshot = table_snapshot(table, worker, state, count)};
  Result *results = TAKE_ON_HOST(worker, Result, columns);
  aggregate_results(&finishing, 0, results);
  return print_rows(worker, count, &(RowParts){.results = results, .result_count = columns});
}

static double estimate_cost(const Plan *plan) {
  double cost = plan->backward ? BACKWARD_COST : plan->record_size ? BINARY_COST : TEXT_COST;
  return cost * (1 + EXTRA_WORK * (plan->aggregate_count - 1 + (plan->group_count && !plan->runs)));
}

void run_scan(const Plan *plan) {
  output_open(plan);
  static Scan scan;
  scan = (Scan){.plan = plan, .accumulators = accumulators_plan(plan, false)};
  double cost = scan.accumulators->needs_host ? 0 : estimate_cost(plan);
  /* The bus carries both ways at once, but binary sums are often twice as wide as their terms. */
  Executor *executor =
      choose_stream_executor(plan, cost, plan->backward || plan->record_size ? 2 : 1);
  Executor *cpu = cpu_executor(plan);
  hash_partitions_open(&scan.partitions, scan.accumulators, &cpu->coordinator);
  if (executor != cpu)
    hash_partitions_move(&scan.partitions, &cpu->coordinator, &executor->coordinator);

  if (plan->backward) {
    scan_backward(&scan, executor);
  } else {
    Forward forward = {&scan, output_streaming_writer(), 0};
    forward.first_number = writer_next(forward.writer);
    Stream stream;
    stream_open(&stream, plan, scan_forward, &forward);
    stream.eager = true, stream.cost = cost;
    while (stream_run(&stream, executor)) {
      executor = gpu_if_ready();
      hash_partitions_move(&scan.partitions, &cpu->coordinator, &executor->coordinator);
    }
  }
  if (plan->writes_total)
    write_ranges(output_writer(), executor, &(Ranges){1, 1, print_total, diagnose_result, &scan});
  output_finish();
}
