/* Choosing and running the producer that prints rows. */
#include "exec/printing.h"

enum { USUAL_RESULT = 24 /* bytes */ };

Result result_of_counts(Words counts, Type type) {
  return (Result){.kind = RESULT_COUNTS, .type = type, .counts = counts};
}

PrintStyle output_style(const Plan *plan) {
  const OutputPlan *output = &plan->output;
  PrintStyle style = {.binary = output->binary,
                      .quoting = output->quoting,
                      .says_na = output->separator == ' ' &&
                                 inputs_layout(plan->input.inputs)->dialect.form == FORM_BLANKS,
                      .separator = output->separator,
                      .decimal = plan->input.style.decimal,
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

static const Result *results_from(Worker *worker, const RowParts *parts, size_t first) {
  Result *results = TAKE_ON_HOST(worker, Result, parts->result_count);
  for (uint32_t i = 0; i < parts->result_count; i++) {
    Result *result = memcpy(&results[i], &parts->results[i], sizeof *result);
    result->strings = strings_from(result->strings, first);
    result->counts.words += first * (result->counts.words ? result->counts.stride : 0);
    result->column.words += first * result->column.stride;
    result->squares.words += first * result->squares.stride;
    result->bias += first * result->step;
  }
  return results;
}

static Bytes print(Worker *worker, size_t first, size_t end, const RowParts *parts,
                   PrintStyle style) {
  const Result *results = first ? results_from(worker, parts, first) : parts->results;
  Print job = {.style = style,
               .has_prefix = parts->prefixes != NULL,
               .result_count = parts->result_count,
               .bare = parts->bare ? parts->bare + first : NULL,
               .spans = parts->spans ? parts->spans + first : NULL};
  if (parts->prefixes) {
    job.prefixes = strings_from(*parts->prefixes, first);
    job.prefix_dialect =
        parts->prefix_dialect ? *parts->prefix_dialect : output_dialect(&parts->plan->output);
  }
  for (uint32_t i = 0; i < parts->result_count; i++)
    worker->scratch_words = GREATER(worker->scratch_words, scratch_words(&results[i]));
  static const Producer FOR_SHAPE[] = {STEP_Print, STEP_PrintSums, STEP_PrintWords,
                                       STEP_PrintCounts};
  PrintShape shape = print_shape(&job, results);
  if (shape == PRINT_ANY)
    job.results = (const Result *)worker_view(worker, (const uint8_t *)results,
                                              parts->result_count * sizeof *results);
  else
    job.only = results[0];
  return worker_produce(worker, FOR_SHAPE[shape], &job, end - first, &worker->scratch,
                        !parts->spans);
}

Strings spell_result(Worker *worker, size_t count, const Result *result, uint8_t decimal_mark) {
  RowParts parts = {.results = result, .result_count = 1, .spans = TAKE(worker, Span, count)};
  print(worker, 0, count, &parts, (PrintStyle){.bare_value = true, .decimal = decimal_mark});
  return strings_of(parts.spans);
}

Strings spell_rows(Worker *worker, size_t count, RowParts parts) {
  parts.spans = TAKE(worker, Span, count);
  print(worker, 0, count, &parts, output_style(parts.plan));
  return strings_of(parts.spans);
}

Bytes print_rows(Worker *worker, size_t first, size_t end, const RowParts *parts) {
  PrintStyle style = output_style(parts->plan);
  Bytes bytes = print(worker, first, end, parts, style);
  uint64_t earlier = worker->fault;
  worker->fault = NO_FAULT;
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    worker->fault += fault_code(first, FAULT_NONE, 0);
  worker->fault = LESSER(worker->fault, earlier);
  if (worker->fault != NO_FAULT && fault_row(worker->fault) < end)
    bytes = print(worker, first, fault_row(worker->fault), parts, style);
  return bytes;
}

size_t rows_to_print(const Worker *worker, const RowParts *parts) {
  size_t beyond_usual = 0;
  for (const Result *result = parts->results; result < parts->results + parts->result_count;
       result++) {
    size_t size = result->longest;
    if (result->kind == RESULT_EXACT && result->precision >= 0)
      size = (size_t)result->precision +
             (size_t)GREATER(result->column.range.low + result->column.range.count, 0) *
                 DECIMAL_LIMB_DIGITS;
    beyond_usual += size - LESSER(size, USUAL_RESULT);
  }
  return beyond_usual ? worker->scratch_limit / 2 / beyond_usual + 1 : SIZE_MAX / 2;
}
