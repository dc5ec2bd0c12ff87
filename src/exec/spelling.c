/* Choosing the producer that suits a row's results, and giving it its scratch. */
#include "exec/spelling.h"

Result result_of_counts(Words counts, Type type) {
  return (Result){.kind = RESULT_COUNTS, .type = type, .counts = counts};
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

static bool is_printed_as_double(const Result *result) {
  return result->type.kind == TYPE_TEXT &&
         (result->kind == RESULT_EXACT ? result->precision < 0 && (result->form != EXACT_VALUE ||
                                                                   result->column.range.binary)
                                       : result_is_doubles(result));
}

static Result spell_doubles(Worker *worker, size_t count, Result result, uint8_t decimal) {
  if (result.kind == RESULT_EXACT)
    result = round_result_to_doubles(worker, count, result);
  SpellDoubles job = {result.strings.first, decimal, TAKE(worker, uint8_t, count * DOUBLE_ROOM),
                      TAKE(worker, Span, count)};
  worker_each(worker, STEP_SpellDoubles, &job, count);
  return (Result){RESULT_STRINGS,        TEXT_TYPE, result.subject,
                  strings_of(job.spans), TEXT_TYPE, .is_number = true};
}

/* It pays to spell doubles ahead for many rows, if all of those are written. */
static const Result *with_doubles_spelt(Worker *worker, size_t count, const RowParts *parts,
                                        uint8_t decimal) {
  enum { MANY_ROWS = 16 };
  if (count < MANY_ROWS || parts->kept || parts->bare)
    return parts->results;
  Result *results = TAKE_ON_HOST(worker, Result, parts->result_count);
  for (uint32_t i = 0; i < parts->result_count; i++)
    results[i] = is_printed_as_double(&parts->results[i])
                     ? spell_doubles(worker, count, parts->results[i], decimal)
                     : parts->results[i];
  return results;
}

Bytes spell_parts(Worker *worker, size_t count, const RowParts *parts, PrintStyle style) {
  const Result *results = with_doubles_spelt(worker, count, parts, style.decimal);
  Print job = {.style = style,
               .has_prefix = parts->prefixes != NULL,
               .result_count = parts->result_count,
               .bare = parts->bare,
               .kept = parts->kept,
               .spans = parts->spans};
  if (parts->prefixes) {
    job.prefixes = *parts->prefixes;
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
  return worker_produce(worker, FOR_SHAPE[shape], &job, count, &worker->scratch, !parts->spans);
}

Strings spell_result(Worker *worker, size_t count, const Result *result, uint8_t decimal_mark) {
  RowParts parts = {.results = result, .result_count = 1, .spans = TAKE(worker, Span, count)};
  spell_parts(worker, count, &parts, (PrintStyle){.bare_value = true, .decimal = decimal_mark});
  return strings_of(parts.spans);
}

Result round_result_to_doubles(Worker *worker, size_t count, Result result) {
  double *doubles = TAKE(worker, double, count);
  Result rounded = {RESULT_STRINGS, result.type, result.subject,
                    (Strings){NULL, (const uint8_t *)doubles, sizeof *doubles, sizeof *doubles},
                    .strings_type = F64_TYPE};
  result.type = F64_TYPE;
  worker->scratch_words = scratch_words(&result);
  EACH(worker, RoundResults, count, result, doubles);
  return rounded;
}
