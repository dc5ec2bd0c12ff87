/* Scanning backward. The input is stored, and scanned from its last piece to its first. The outputs
 * are stored too, to be written from the first. If the keys outgrow memory, the window
 * operator sorts the rows by key instead. */
#include "ops/scan/backward.h"

#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "ops/scan/window/window.h"

/* Puts a bad result after any bad record, since results mean nothing once one is left out. */
static const uint64_t AFTER_RECORDS = (uint64_t)1 << 63;

typedef struct {
  Scanner *scanner;
  StoredInput input;
  PagedSequence *output; /* counted from the last row, as that is how its pages come */
  const Budget *keys;    /* that the tables must keep within, or NULL */
  Writer *writer;
  uint64_t first_number;
} Backward;

/* One piece's work. */
typedef struct {
  Backward *job;
  size_t number;
} PieceScan;

static uint64_t rows_after(const Backward *job, const Batch *batch, size_t end) {
  return paged_count(job->input.pieces) - batch_position(batch) - end;
}

static void store_rows(Batch *batch, size_t first, size_t count, Bytes bytes, bool last,
                       void *context) {
  Backward *job = context;
  FaultKind kind = batch->diagnostic.kind;
  paged_put(job->output, batch->worker, rows_after(job, batch, first + count), count, (Bytes){0},
            bytes, false);
  if (last && kind)
    diagnostic_offer(&job->input.failure,
                     batch->piece.sequence + (kind < FAULT_OVERFLOW ? 0 : AFTER_RECORDS),
                     &batch->diagnostic);
}

static void scan_slice(Batch *batch, void *context) {
  const PieceScan *piece = context;
  scanner_run(piece->job->scanner, batch, piece->number,
              rows_after(piece->job, batch, batch->rows.count), store_rows, piece->job);
}

static void scan_piece(Worker *worker, size_t number, void *context) {
  Backward *job = context;
  size_t page = job->input.count - 1 - number;
  Batch batch = input_load(&job->input, worker, page);
  batch_run(&batch, true, scan_slice, &(PieceScan){job, number});
  if (!job->keys)
    paged_release(job->input.pieces, page);
  stats_advance(batch.piece.size);
}

static bool has_too_many_keys(const void *context) {
  const Backward *job = context;
  return job->keys && job->scanner->size > budget_left(job->keys);
}

static void write_page(Worker *worker, size_t number, void *context) {
  Backward *job = context;
  size_t page;
  paged_pages(job->output, &page);
  page -= number + 1;
  Bytes bytes = paged_view(job->output, worker, page);
  writer_put(job->writer, job->first_number + number, bytes.bytes, bytes.size, true);
  paged_release(job->output, page);
  stats_advance(bytes.size);
}

/* Gives false, having written nothing, if the keys outgrow their budget. */
static bool scan_pieces(Backward *job, Executor *executor, SpillStore *store) {
  job->output = paged_open(spill_retain(store), false);
  stats_phase("scan", paged_size(job->input.pieces));
  bool ends = executor_for_until(executor, 0, job->input.count, scan_piece, job, has_too_many_keys,
                                 job) == job->input.count;
  if (ends) {
    diagnose_first(job->input.plan, &job->input.failure);
    stats_phase("write", 0);
    job->writer = output_writer(), job->first_number = writer_next(job->writer);
    size_t page_count;
    paged_pages(job->output, &page_count);
    executor_for(cpu_executor(), page_count, write_page, job);
  }
  paged_close(job->output);
  return ends;
}

void scan_backward(Scanner *scanner, Executor *executor) {
  const ScanPlan *scan = scanner->scan;
  static Backward job;
  /* The states of other shards are held by their keys, so a shard's rows cannot be sorted. */
  bool may_sort = scan->aggregation.key_count && !scan->aggregation.adjacent && !scan->shards.later;
  Budget pages = budget_take(host_budget(), may_sort ? 2 : 1);
  SpillStore *store = spill_open(&pages);
  input_store(&job.input, scan->plan, executor, store);
  Budget keys = budget_take(&executor->budget, 1);
  job.scanner = scanner, job.keys = may_sort ? &keys : NULL;
  bool is_done = scan_pieces(&job, executor, store);
  budget_close(&keys);
  if (!is_done) {
    scanner_close(scanner);
    is_done = scan_stored_input(scan, &job.input, store);
  }
  /* Some result cannot be written. Scanning unsorted, whatever the memory, finds the first. */
  if (!is_done) {
    scanner_open(scanner, scan);
    job.keys = NULL;
    scan_pieces(&job, cpu_executor(), store);
  }
  paged_close(job.input.pieces);
  budget_close(&pages);
}
