/* Printing the payloads of rows whose output is not the record as it was read. */
#include "sort/row_items.h"

/* If the output stage must wait for results, a payload has the cells that it reads and the record.
 */
static bool holds_cells(const RowItems *made) {
  const OutputPlan *output = &made->plan->output;
  return output_has_stage(output) && held_columns(made) &&
         held_columns(made) < output->column_count;
}

static Strings packed_cells(const RowItems *made, Batch *batch, const Result *results) {
  Worker *worker = batch->worker;
  uint32_t count = held_columns(made);
  Strings *cells = TAKE_ON_HOST(worker, Strings, count + 1);
  for (uint32_t k = 0; k < count; k++)
    cells[k] =
        results[k].kind == RESULT_STRINGS
            ? results[k].strings
            : spell_result(worker, batch->rows.count, &results[k], made->plan->input.style.decimal);
  cells[count] = batch->rows.records;
  count += made->plan->output.keeps_record;
  Span *packed = TAKE(worker, Span, batch->rows.count);
  PRODUCE(worker, PackCells, batch->rows.count, &worker->scratch,
          (const Strings *)worker_view(worker, (const uint8_t *)cells, count * sizeof *cells),
          count, packed);
  return strings_of(packed);
}

RowParts payload_parts(const RowItems *made, Worker *worker, const Item *items, uint32_t skip,
                       size_t count, const Result *results) {
  const OutputPlan *output = &made->plan->output;
  uint32_t held = held_columns(made);
  RowParts parts = {made->plan, .prefix_dialect = output->keeps_record ? &made->dialect : NULL,
                    .results = results, .result_count = output->column_count - held};
  if (!held && !output->keeps_record)
    return parts;
  Span *payloads = TAKE(worker, Span, count);
  EACH(worker, PayloadSpans, count, items, skip, payloads);
  Strings *prefixes = TAKE_ON_HOST(worker, Strings, 1);
  *prefixes = strings_of(payloads), parts.prefixes = prefixes;
  if (!holds_cells(made))
    return parts;

  Span *cells = TAKE(worker, Span, count * (held + 1));
  EACH(worker, UnpackCells, count, *prefixes, held + output->keeps_record, count, cells);
  Result *all = TAKE_ON_HOST(worker, Result, output->column_count);
  for (uint32_t k = 0; k < held; k++)
    all[k] = (Result){
        RESULT_STRINGS, output->columns[k].type, k, strings_of(cells + k * count),
        .strings_type = k < output->leading_count
                            ? column_storage(&made->plan->input.columns, output->columns[k].source)
                            : output->columns[k].type};
  memcpy(all + held, results, parts.result_count * sizeof *all);
  *prefixes = strings_of(cells + held * count);
  parts.prefixes = output->keeps_record ? prefixes : NULL;
  parts.results = all, parts.result_count = output->column_count;
  return parts;
}

static Strings payloads_of(const RowItems *made, Batch *batch) {
  const OutputPlan *output = &made->plan->output;
  Worker *worker = batch->worker;
  const Rows *rows = &batch->rows;
  uint32_t count = held_columns(made);
  if (!count && (output->column_count || output->keeps_record))
    return output->keeps_record ? rows->records : (Strings){.first = worker_zeros(worker)};
  Result *results = TAKE_ON_HOST(worker, Result, count);
  batch_leading_results(batch, results);
  if (made->holds_index) {
    uint64_t *indexes = TAKE(worker, uint64_t, rows->count);
    EACH(worker, ListRowNumbers, rows->count, batch_row_numbers(batch), indexes);
    results[count - 1] = result_of_counts((Words){indexes, 1, 0}, output->columns[count - 1].type);
    results[count - 1].subject = count - 1;
  }
  if (holds_cells(made))
    return packed_cells(made, batch, results);
  bool has_only_values = output_has_stage(output) && !made->holds_index;
  return spell_rows(worker, rows->count,
                    (RowParts){.plan = made->plan,
                               .prefixes = output->keeps_record ? &rows->records : NULL,
                               .prefix_dialect = &rows->dialect,
                               .results = results,
                               .result_count = count,
                               .bare = has_only_values ? rows->bare : NULL});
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
