#include "exec/printing.h"

Result result_of_vector(Vector *vector, Type type, int precision) {
  bool as_spelt = type.kind == TYPE_TEXT
                      ? precision < 0
                      : type.kind == vector->type.kind || type.kind == TYPE_BYTES;
  if (as_spelt)
    return (Result){.kind = RESULT_STRINGS,
                    .type = type,
                    .strings = vector_values(vector),
                    .strings_type = vector->type};
  return (Result){
      .kind = RESULT_EXACT, .type = type, .column = vector_column(vector), .precision = precision};
}

Result result_of_counts(Words counts, Type type) {
  return (Result){.kind = RESULT_COUNTS, .type = type, .counts = counts};
}

static PrintStyle output_style(const Plan *plan) {
  const OutputPlan *output = &plan->output;
  PrintStyle style = {.binary = output->binary,
                      .quoting = output->quoting,
                      .separator = output->separator,
                      .decimal = plan->style.decimal,
                      .line_end_size = output->binary ? 0 : output->line_end_size};
  memcpy(&style.line_end, output->line_end, style.line_end_size);
  return style;
}

static Dialect output_dialect(const OutputPlan *output) {
  return (Dialect){.form = output->binary               ? FORM_BINARY
                           : output->line_end_size == 1 ? FORM_LINES
                                                        : FORM_SPLIT};
}

static size_t scratch_words(const Result *result) {
  if (result->kind == RESULT_EXACT)
    return exact_scratch_words(result->column.range, result->squares.range, result->precision);
  return type_is_float(result->type)
             ? exact_scratch_words((LimbRange){0, 2, false}, (LimbRange){0}, -1)
             : 0;
}

static Bytes print(Worker *worker, size_t count, const RowParts *parts, PrintStyle style,
                   Span *spans) {
  Print job = {.style = style,
               .has_prefix = parts->prefixes != NULL,

               .result_count = parts->result_count,
               .bare = parts->bare,
               .spans = spans};
  if (parts->prefixes) {
    job.prefixes = *parts->prefixes;
    job.prefix_dialect = parts->prefix_dialect ? *parts->prefix_dialect
                                               : output_dialect(&worker->executor->plan->output);
  }
  for (uint32_t i = 0; i < parts->result_count; i++)
    worker->scratch_words = GREATER(worker->scratch_words, scratch_words(&parts->results[i]));
  static const Producer FOR_SHAPE[] = {STEP_Print, STEP_PrintSums, STEP_PrintWords,
                                       STEP_PrintCounts};
  PrintShape shape = print_shape(&job, parts->results);
  if (shape == PRINT_ANY)
    job.results = worker_upload(worker, parts->results, parts->result_count * sizeof(Result));
  else
    job.only = parts->results[0];
  return worker_produce(worker, FOR_SHAPE[shape], &job, count, &worker->scratch, !spans);
}

Strings spell_result(Worker *worker, size_t count, const Result *result) {
  Span *spans = TAKE(worker, Span, count);
  PrintStyle style = {.bare_value = true, .decimal = worker->executor->plan->style.decimal};
  print(worker, count, &(RowParts){.results = result, .result_count = 1}, style, spans);
  return strings_of(spans);
}

Strings spell_rows(Worker *worker, size_t count, const RowParts *parts) {
  Span *spans = TAKE(worker, Span, count);
  print(worker, count, parts, output_style(worker->executor->plan), spans);
  return strings_of(spans);
}

Bytes print_rows(Worker *worker, size_t count, const RowParts *parts) {
  PrintStyle style = output_style(worker->executor->plan);
  Bytes bytes = print(worker, count, parts, style, NULL);
  worker_tally(worker);
  if (worker->fault != NO_FAULT && fault_row(worker->fault) < count)
    bytes = print(worker, fault_row(worker->fault), parts, style, NULL);
  return bytes;
}

uint32_t field_results(Vector *vectors, const Plan *plan, Result *results) {
  const OutputColumn *columns = plan->output.columns;
  uint32_t i = 0;
  for (; i < plan->output.column_count && columns[i].kind == COLUMN_FIELD; i++) {
    results[i] =
        result_of_vector(&vectors[vector_of_field(plan, columns[i].index)], columns[i].type, -1);
    results[i].subject = i;
  }
  return i;
}
