/* The passes of the window operator. */
#include "ops/scan/window/window.h"

#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "exec/stream.h"
#include "ops/scan/rows.h"
#include "ops/scan/window/parts.h"
#include "ops/scan/window/totals.h"

/* A core's seconds for a byte of input. */
static const double SORTING_COST = 7e-9, TOTALS_COST = 3.5e-9;

enum { HOST_INPUT_PART = 2, CARD_INPUT_PART = 3 }; /* of the memory, for the stored input */

enum {
  USUAL_RESULT = 20,      /* bytes */
  CARD_FOR_A_RECORD = 175 /* bytes of a GPU's budget, for its item, its sorting and its result */
};

typedef struct {
  const ScanPlan *scan;
  Executor *executor;
  Operands operands;
  Budget pages, card;
  SpillStore *spill;
  StoredInput *input;
  Stream stream;
  Totals *totals; /* NULL if the records are sorted */
  Sorter *sorter;
  ResultStore *results;
  Writer *writer;
  uint64_t first_number;
  _Atomic bool has_bad_row; /* in a trial, which has no writer */
} Windowing;

static Sorter *open_sorter(const Windowing *job) {
  return sorter_open(job->executor,
                     (SorterOptions){.parts = 1, .stays = true, .merges_on_gpu = true});
}

static void add_items(Batch *batch, void *context) {
  Windowing *job = context;
  MakeWindowItems made = operands_pack(&job->operands, batch);
  if (batch->worker->has_refused)
    return;
  item_buffer_produce(sorter_items(job->sorter), batch->worker, STEP_MakeWindowItems, &made,
                      &made.items, batch->rows.count, made.first_index);
  batch_check(batch);
}

static void take_slice(Batch *batch, void *context) {
  Windowing *job = context;
  if (job->totals)
    totals_add(job->totals, batch);
  else
    add_items(batch, job);
  if (!batch->worker->has_refused)
    stream_check(&job->stream, batch);
  if (!job->totals && sorter_is_full(job->sorter))
    stream_pause(&job->stream);
}

/* Selected fields are taken to be as long as the record. */
static size_t likely_output_size(const Batch *batch) {
  const OutputPlan *output = &batch->plan->output;
  size_t added = output_has_stage(output) ? output->stage.written_count : output->column_count;
  added -= output->keeps_record ? 0 : LESSER(added, output->leading_count);
  return batch->piece.size + batch->rows.count * added * USUAL_RESULT;
}

static void take_batch(Batch *batch, void *context) {
  Windowing *job = context;
  executor_note_output(job->executor, batch->piece.size, likely_output_size(batch));
  input_add(job->input, batch);
  batch_run(batch, false, take_slice, job);
}

/* Ends the process if a record is bad. The input stays on a GPU that plainly has room for it. */
static void read_input(Windowing *job) {
  const Plan *plan = job->scan->plan;
  Budget *device = &job->executor->budget;
  bool stays = job->executor != cpu_executor() &&
               inputs_size(plan->input.inputs) < budget_left(device) / CARD_INPUT_PART;
  if (stays)
    job->card = budget_take(device, CARD_INPUT_PART);
  job->pages = budget_take(host_budget(), HOST_INPUT_PART);
  input_open(job->input, plan, job->spill = spill_open(&job->pages), stays ? &job->card : NULL);
  job->totals = totals_can_serve(job->scan) ? totals_open(job->scan, job->executor) : NULL;
  job->sorter = job->totals ? NULL : open_sorter(job);
  stream_open(&job->stream, plan, take_batch, job);
  job->stream.is_raw = true;
  while (stream_run(&job->stream, job->executor))
    sorter_make_room(job->sorter);
  input_end(job->input);
}

static void add_stored_items(Batch *batch, void *context) {
  Windowing *job = context;
  batch_leading_results(batch,
                        TAKE_ON_HOST(batch->worker, Result, batch->plan->output.leading_count));
  add_items(batch, job);
  if (batch->diagnostic.kind && !batch->worker->has_refused)
    diagnostic_offer(&job->input->failure, batch->piece.sequence, &batch->diagnostic);
}

static void add_page(Worker *worker, size_t page, void *context) {
  Windowing *job = context;
  Batch batch = input_load(job->input, worker, page);
  batch_run(&batch, false, add_stored_items, job);
}

typedef struct {
  const StoredInput *input;
  ResultFault fault;
} Failure;

static void fail_in_page(Worker *worker, size_t unused, void *context) {
  (void)unused;
  const Failure *failure = context;
  ResultFault fault = failure->fault;
  Batch batch = input_load(failure->input, worker, paged_find(failure->input->pieces, fault.index));
  worker->fault =
      fault_code(fault.index - batch.first_kept, fault_kind(fault.code), fault_subject(fault.code));
  batch_check(&batch);
  diagnose(batch.plan, &batch.diagnostic);
}

/* Results lie in arrays beside the items if there is room, and else are sorted in their turn. */
static ResultFault sort_and_compute(Windowing *job) {
  ItemBuffer *items = sorter_items(job->sorter);
  size_t count = item_buffer_count(items);
  Items sorted;
  if (!sorter_has_spilled(job->sorter) &&
      item_buffer_memory(items) + results_size(job->scan, count) <
          budget_left(sorter_budget(job->sorter))) {
    sorted = (Items){.items = sorter_sort(job->sorter).items, .count = count};
    job->sorter = NULL;
    job->results = results_open_in_memory(job->scan, job->executor, count);
  } else {
    sorted = items_in_pages(job->sorter, job->spill);
    job->results = results_open_sorted(job->scan, job->sorter = open_sorter(job));
  }
  stats_phase("scan", 0);
  ResultFault fault =
      compute_results(&job->operands, job->executor, sorted, job->results, job->sorter);
  paged_close(sorted.pages);
  results_end(job->results, job->spill);
  return fault;
}

typedef struct {
  Windowing *job;
  size_t page;
} PageWriting;

static void write_rows(Batch *batch, size_t first, size_t count, Bytes bytes, bool last,
                       void *context) {
  (void)first, (void)count;
  const PageWriting *writing = context;
  if (!writing->job->writer && batch->diagnostic.kind)
    writing->job->has_bad_row = true;
  if (writing->job->writer)
    write_batch_rows(writing->job->writer, writing->job->first_number + writing->page, batch, bytes,
                     last);
}

static void write_slice(Batch *batch, void *context) {
  const Windowing *job = ((PageWriting *)context)->job;
  Result *results = TAKE_ON_HOST(batch->worker, Result, batch->plan->output.column_count);
  batch_leading_results(batch, results);
  if (!batch_accept(batch))
    return;
  RowParts parts = batch_row_parts(batch, results);
  parts.arguments = results_fetch(job->results, batch->worker, batch_position(batch),
                                  job->totals ? totals_find(job->totals, batch) : NULL,
                                  batch->rows.count, results);
  print_batch(batch, &parts, write_rows, context);
}

static void write_page(Worker *worker, size_t page, void *context) {
  Windowing *job = context;
  Batch batch = input_load(job->input, worker, page);
  batch_run(&batch, false, write_slice, &(PageWriting){job, page});
  stats_advance(batch.piece.size);
}

static Executor *choose_window_executor(const ScanPlan *scan) {
  const Ordering *order = scan->window.order;
  if (scan->aggregation.needs_host || (order && order->needs_host))
    return choose_stream_executor(0, 2);
  if (totals_can_serve(scan))
    return choose_stream_executor(TOTALS_COST, 2);
  Executor *executor = choose_holding_executor(SORTING_COST, 2, 1, CARD_FOR_A_RECORD);
  return executor ? executor : choose_spilling_executor(SORTING_COST);
}

static void load_stored_input(Windowing *job) {
  sorter_fill(job->sorter = open_sorter(job), job->input->count, add_page, job);
}

static void write_pages(Windowing *job) {
  stats_phase("write", job->stream.bytes);
  job->writer = output_writer(), job->first_number = writer_next(job->writer);
  executor_for(job->executor, job->input->count, write_page, job);
}

void scan_windows(const ScanPlan *scan) {
  static StoredInput input;
  static Windowing job;
  job = (Windowing){scan, choose_window_executor(scan), operands_plan(scan), .input = &input};
  read_input(&job);
  if (job.totals && !(job.results = totals_finish(job.totals))) {
    job.totals = NULL;
    load_stored_input(&job);
  }
  ResultFault fault = job.totals ? (ResultFault){.code = NO_FAULT} : sort_and_compute(&job);
  if (fault.code != NO_FAULT)
    executor_for(job.executor, 1, fail_in_page, &(Failure){&input, fault});
  write_pages(&job);
  output_finish();
}

bool scan_stored_input(const ScanPlan *scan, StoredInput *input, SpillStore *spill) {
  static Windowing job;
  job = (Windowing){scan, cpu_executor(), operands_plan(scan), .spill = spill, .input = input};
  load_stored_input(&job);
  if (input->failure.diagnostic.kind < FAULT_OVERFLOW)
    diagnose_first(input->plan, &input->failure);
  if (sort_and_compute(&job).code != NO_FAULT)
    return false;
  executor_for(job.executor, input->count, write_page, &job);
  if (!job.has_bad_row)
    write_pages(&job);
  return !job.has_bad_row;
}
