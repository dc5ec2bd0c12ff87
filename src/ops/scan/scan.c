/* gscan. Going forward, each batch is scanned and written as it is read. */
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stream.h"
#include "ops/scan/backward.h"
#include "ops/scan/window/window.h"

/* A core's seconds for a byte of input. */
static const double TEXT_COST = 1.7e-9, BINARY_COST = 1.4e-9, BACKWARD_COST = 3e-9;

/* What each further result, or looking up keys, adds to that, as a multiple. */
static const double EXTRA_WORK = 0.4;

/* Taking a table of keys to a GPU, as a multiple of the reading. */
static const double MOVING_WORK = 0.1;

typedef struct {
  Scanner *scanner;
  Executor *executor;
  Writer *writer;
  uint64_t first_number;
} Forward;

static void write_rows(Batch *batch, size_t first, size_t count, Bytes bytes, bool last,
                       void *context) {
  (void)first, (void)count;
  const Forward *forward = context;
  executor_note_output(forward->executor, batch->piece.size, bytes.size);
  write_batch_rows(forward->writer, forward->first_number + batch->piece.sequence, batch, bytes,
                   last);
}

static void scan_batch(Batch *batch, void *context) {
  Forward *forward = context;
  scanner_run(forward->scanner, batch, batch->piece.sequence, batch_position(batch), write_rows,
              forward);
}

static bool looks_up(const ScanPlan *scan) {
  return scan->aggregation.key_count && !scan->aggregation.adjacent;
}

/* Gives the executor that it ended on. */
static Executor *scan_forward(Scanner *scanner, Executor *executor, double cost) {
  Forward forward = {scanner, executor, output_streaming_writer(), 0};
  forward.first_number = writer_next(forward.writer);
  Stream stream;
  stream_open(&stream, scanner->scan->plan, scan_batch, &forward);
  stream.eager = true, stream.costs.estimate = scanner->histories[0] ? 0 : cost;
  stream.costs.later_work = looks_up(scanner->scan) ? MOVING_WORK : 0;
  while (stream_run(&stream, forward.executor)) {
    forward.executor = gpu_if_ready();
    scanner_move(scanner, &forward.executor->coordinator);
  }
  return forward.executor;
}

static double estimate_cost(const ScanPlan *scan) {
  const Aggregation *aggregation = &scan->aggregation;
  double cost = scan->backward                  ? BACKWARD_COST
                : scan->plan->input.record_size ? BINARY_COST
                                                : TEXT_COST;

  uint32_t extras =
      aggregation->aggregate_count - 1 + looks_up(scan) + 2 * scan_needs_history(scan);
  return aggregation->needs_host ? 0 : cost * (1 + EXTRA_WORK * extras);
}

void run_scan(const ScanPlan *scan) {
  output_open(scan->plan);
  if (scan_needs_all_input(scan))
    scan_windows(scan);
  static Scanner scanner;
  double cost = estimate_cost(scan);
  /* The bus carries both ways at once, but binary sums are often twice as wide as their terms. */
  unsigned crossings = scan->backward || scan->plan->input.record_size ? 2 : 1;
  bool moves_freely = !scan->backward && !looks_up(scan) && !scan_needs_history(scan);
  Executor *executor =
      (moves_freely ? choose_first_executor : choose_stream_executor)(cost, crossings);
  scanner_open(&scanner, scan);
  if (executor != cpu_executor())
    scanner_move(&scanner, &executor->coordinator);
  if (scan->backward)
    scan_backward(&scanner, executor);
  else
    executor = scan_forward(&scanner, executor, cost);
  if (scan->writes_total)
    write_ranges(output_writer(), executor,
                 &(Ranges){1, 1, scanner_print_total, diagnose_result, &scanner});
  output_finish();
}
