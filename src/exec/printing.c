/* Taking rows through the output stage, and printing them in the form of the output. */
#include "exec/printing.h"

#include "exec/output_stage.h"

enum { USUAL_RESULT = 24 /* bytes */ };

static bool bears_separator(const Plan *plan) {
  return !plan->output.quoting &&
         (plan->output.separator == ' ' || plan->input.columns.runs_to_end);
}

PrintStyle output_style(const Plan *plan) {
  const OutputPlan *output = &plan->output;
  PrintStyle style = {.binary = output->binary,
                      .quoting = output->quoting,
                      .says_na = output->separator == ' ' &&
                                 inputs_layout(plan->input.inputs)->dialect.form == FORM_BLANKS,
                      .bears_separator = bears_separator(plan),
                      .separator = output->separator,
                      .decimal = plan->input.style.decimal,
                      .line_end_size = output->binary ? 0 : output->line_end_size};
  memcpy(&style.line_end, output->line_end, style.line_end_size);
  return style;
}

static const Result *results_from(Worker *worker, const Result *all, uint32_t count, size_t first) {
  Result *results = TAKE_ON_HOST(worker, Result, count);
  for (uint32_t i = 0; i < count; i++) {
    Result *result = memcpy(&results[i], &all[i], sizeof *result);
    result->strings = strings_from(result->strings, first);
    result->counts.words += first * (result->counts.words ? result->counts.stride : 0);
    result->column.words += first * result->column.stride;
    result->squares.words += first * result->squares.stride;
    result->bias += first * result->step;
  }
  return results;
}

Strings spell_rows(Worker *worker, size_t count, RowParts parts) {
  parts = output_stage_run(worker, count, parts, NULL);
  parts.spans = TAKE(worker, Span, count);
  spell_parts(worker, count, &parts, output_style(parts.plan));
  return strings_of(parts.spans);
}

Bytes print_rows(Worker *worker, size_t first, size_t end, const RowParts *all) {
  PrintStyle style = output_style(all->plan);
  RowParts parts = *all;
  Strings prefixes = all->prefixes ? strings_from(*all->prefixes, first) : (Strings){0};
  if (first) {
    parts.prefixes = all->prefixes ? &prefixes : NULL,
    parts.results = results_from(worker, all->results, all->result_count, first);
    if (all->arguments)
      parts.arguments = results_from(worker, all->arguments, all->result_count, first);
    parts.bare += parts.bare ? first : 0;
  }

  uint64_t earlier = worker->fault;
  worker->fault = NO_FAULT;
  parts = output_stage_run(worker, end - first, parts, NULL);
  Bytes bytes = spell_parts(worker, end - first, &parts, style);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    worker->fault += fault_code(first, FAULT_NONE, 0);
  worker->fault = LESSER(worker->fault, earlier);
  if (worker->fault != NO_FAULT && fault_row(worker->fault) < end)
    bytes = spell_parts(worker, fault_row(worker->fault) - first, &parts, style);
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
