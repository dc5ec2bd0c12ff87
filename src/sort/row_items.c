/* Printing the payloads of rows whose output is not the record as it was read. */
#include "sort/row_items.h"

static Strings payloads_of(const RowItems *made, Batch *batch) {
  const OutputPlan *output = &made->plan->output;
  Worker *worker = batch->worker;
  const Rows *rows = &batch->rows;
  uint32_t count = held_columns(made);
  if (!count)
    return output->keeps_record ? rows->records : (Strings){.first = worker_zeros(worker)};
  Result *results = TAKE_ON_HOST(worker, Result, count);
  batch_leading_results(batch, results);
  if (made->holds_index) {
    uint64_t *indexes = TAKE(worker, uint64_t, rows->count);
    EACH(worker, ListRowNumbers, rows->count, batch_row_numbers(batch), indexes);
    results[count - 1] = result_of_counts((Words){indexes, 1, 0}, output->columns[count - 1].type);
    results[count - 1].subject = count - 1;
  }
  return spell_rows(worker, rows->count,
                    (RowParts){.plan = made->plan,
                               .prefixes = output->keeps_record ? &rows->records : NULL,
                               .prefix_dialect = &rows->dialect,
                               .results = results,
                               .result_count = count});
}

MakeItems row_items_plan(RowItems *made, Batch *batch) {
  if (batch->piece.sequence == 0)
    made->dialect = batch->rows.dialect;
  MakeItems job = made->form;
  job.ordering = worker_constant(batch->worker, made->ordering, made->ordering->size);
  job.rows = batch->rows, job.first_index = batch_position(batch);
  job.payloads = payloads_of(made, batch);
  job.payload_is_record = made->plan->output.keeps_record && !held_columns(made);
  return job;
}
