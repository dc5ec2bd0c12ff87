#include "exec/printing.h"

Result result_of_operand(Operand *operand, Type type, int precision) {
  bool as_spelt = type.kind == TYPE_TEXT
                      ? precision < 0
                      : type.kind == operand->type.kind || type.kind == TYPE_BYTES;
  if (as_spelt)
    return (Result){.kind = RESULT_STRINGS,
                    .type = type,
                    .strings = operand_values(operand),
                    .strings_type = operand->type};
  return (Result){.kind = RESULT_EXACT,
                  .type = type,
                  .column = operand_column(operand),
                  .precision = precision};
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
    return exact_scratch_words(result->column.window, result->squares.window, result->precision);
  return type_is_float(result->type) ? exact_scratch_words((Window){0, 2, false}, (Window){0}, -1)
                                     : 0;
}

static Bytes print(Lane *lane, size_t count, const RowParts *parts, PrintStyle style, Span *spans) {
  Print job = {.style = style,
               .has_prefix = parts->prefixes != NULL,

               .result_count = parts->result_count,
               .bare = parts->bare,
               .spans = spans};
  if (parts->prefixes) {
    job.prefixes = *parts->prefixes;
    job.prefix_dialect =
        parts->prefix_dialect ? *parts->prefix_dialect : output_dialect(&lane->team->plan->output);
  }
  for (uint32_t i = 0; i < parts->result_count; i++)
    lane->scratch_words = GREATER(lane->scratch_words, scratch_words(&parts->results[i]));
  static const Producer FOR_SHAPE[] = {STEP_Print, STEP_PrintSums, STEP_PrintWords,
                                       STEP_PrintCounts};
  PrintShape shape = print_shape(&job, parts->results);
  if (shape == PRINT_ANY)
    job.results = lane_upload(lane, parts->results, parts->result_count * sizeof(Result));
  else
    job.only = parts->results[0];
  return lane_produce(lane, FOR_SHAPE[shape], &job, count, &lane->scratch, !spans);
}

Strings spell_result(Lane *lane, size_t count, const Result *result) {
  Span *spans = TAKE(lane, Span, count);
  PrintStyle style = {.bare_value = true, .decimal = lane->team->plan->style.decimal};
  print(lane, count, &(RowParts){.results = result, .result_count = 1}, style, spans);
  return strings_of(spans);
}

Strings spell_rows(Lane *lane, size_t count, const RowParts *parts) {
  Span *spans = TAKE(lane, Span, count);
  print(lane, count, parts, output_style(lane->team->plan), spans);
  return strings_of(spans);
}

Bytes print_rows(Lane *lane, size_t count, const RowParts *parts) {
  PrintStyle style = output_style(lane->team->plan);
  Bytes bytes = print(lane, count, parts, style, NULL);
  lane_tally(lane);
  if (lane->fault != NO_FAULT && fault_row(lane->fault) < count)
    bytes = print(lane, fault_row(lane->fault), parts, style, NULL);
  return bytes;
}

uint32_t field_results(Operand *operands, const Plan *plan, Result *results) {
  const OutputColumn *columns = plan->output.columns;
  uint32_t i = 0;
  for (; i < plan->output.column_count && columns[i].kind == COLUMN_FIELD; i++) {
    results[i] =
        result_of_operand(&operands[operand_of_field(plan, columns[i].index)], columns[i].type, -1);
    results[i].subject = i;
  }
  return i;
}
