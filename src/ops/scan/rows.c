/* What gscan adds to the results of aggregates, and printing a batch some rows at a time. */
#include "ops/scan/rows.h"

#include "exec/output.h"

static void demand_values(const FinalStates *states, uint32_t counter, uint64_t least,
                          Result *result) {
  ExactColumn counts = snapshot_column(&states->snapshot, counter);
  DemandCount job = {{counts.words, counts.stride, 0}, .least = least};
  if (result->kind == RESULT_STRINGS)
    job.spans = (Span *)result->strings.spans;
  else if (result->kind == RESULT_COUNTS)
    job.words = (uint64_t *)result->counts.words, job.stride = result->counts.stride;
  else
    job.words = result->column.words, job.stride = result->column.stride;
  result->optional = true, result->zero_if_empty = false;
  worker_each(states->worker, STEP_DemandCount, &job, states->snapshot.count);
}

void scan_results(const ScanPlan *scan, const FinalStates *states, Result *results) {
  const OutputPlan *output = &scan->plan->output;
  const Window *window = &scan->window;
  aggregate_results(states, results);
  for (uint32_t i = output->leading_count; window->min_count && i < output->column_count; i++)
    demand_values(states, window->counters[output->columns[i].source], window->min_count,
                  &results[i]);
}

static Type shifted_type(const ScanPlan *scan, const Shift *shift) {
  const OutputPlan *output = &scan->plan->output;
  return output->columns[output->leading_count + shift->aggregate].type;
}

void check_shifted(const ScanPlan *scan, Vector *columns) {
  const Window *window = &scan->window;
  for (const Shift *shift = window->shifts; shift < window->shifts + window->shift_count; shift++)
    if (columns[shift->column].storage.kind == TYPE_TEXT &&
        type_is_numeric(shifted_type(scan, shift)))
      vector_numbers(&columns[shift->column], USE_ARITHMETIC);
}

void set_shifted(const ScanPlan *scan, Worker *worker, const Shift *shift, const Span *values,
                 size_t count, Result *results) {
  const InputPlan *input = &scan->plan->input;
  uint32_t longest = worker_tally(worker).longest;
  Vector vector = vector_of_strings(worker, count, input, strings_of(values),
                                    column_storage(&input->columns, shift->column),
                                    input->columns.columns[shift->column].is_ours);
  Result result = vector_result(&vector, shifted_type(scan, shift), -1);
  result.longest = longest, result.has_filler = type_is_integer(result.type);
  result.subject = scan->plan->output.leading_count + shift->aggregate;
  results[result.subject] = result;
}

RowParts batch_row_parts(const Batch *batch, const Result *results) {
  const OutputPlan *output = &batch->plan->output;
  const Rows *rows = &batch->rows;
  return (RowParts){batch->plan,          output->keeps_record ? &rows->records : NULL,
                    &rows->dialect,       results,
                    output->column_count, .bare = rows->bare};
}

/* Results may be far longer than their records, and are then printed some rows at a time. */
void print_batch(Batch *batch, const RowParts *parts, RowTaker *take, void *context) {
  Worker *worker = batch->worker;
  size_t count = batch->rows.count, step = rows_to_print(worker, parts);
  for (size_t first = 0, end;; first = end) {
    end = LESSER(first + step, count);
    Scratch outer = step < count ? worker_set_scratch_aside(worker) : (Scratch){0};
    Bytes bytes = print_rows(worker, first, end, parts);
    if (worker->fault != NO_FAULT && fault_row(worker->fault) < end)
      count = end = fault_row(worker->fault);
    /* Going backward, the results after a bad record mean nothing. */
    if (end == count && worker->fault != NO_FAULT &&
        !(batch->runs_backward && batch->diagnostic.kind))
      batch_check(batch);
    take(batch, first, end - first, bytes, end == count, context);
    if (outer.device.memory)
      worker_restore_scratch(worker, outer);
    if (end == count)
      return;
  }
}

void write_batch_rows(Writer *writer, uint64_t number, Batch *batch, Bytes bytes, bool last) {
  bool fails = last && batch->diagnostic.kind;
  write_bytes(writer, batch->worker, number, bytes, last && batch->is_last_slice && !fails);
  if (fails)
    diagnose(batch->plan, &batch->diagnostic);
}
