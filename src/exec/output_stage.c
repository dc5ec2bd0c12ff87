/* Evaluating the output stage's projection over an operator's results. */
#include "exec/output_stage.h"

#include "exec/diagnostic.h"
#include "exec/evaluate.h"
#include "io/type_names.h"

#include <limits.h>

Result result_as_argument(Result result) {
  if (result.kind != RESULT_STRINGS)
    result.type = TEXT_TYPE, result.precision = -1, result.max_digits = INT_MAX;
  result.has_filler = false;
  return result;
}

bool stage_takes_double(const Projection *projection, uint32_t id) {
  for (const Column *column = projection->columns + id;
       column < projection->columns + projection->count; column++)
    for (uint32_t k = 0; column->call && !column->call->on_doubles && k < column->call->arity; k++)
      if (column->call->arguments[k] == id)
        return projection->columns[id].type == VALUE_DOUBLE;
  return true;
}

static Vector vector_of_result(const Evaluation *evaluation, Result result, uint32_t id) {
  Worker *worker = evaluation->worker;
  const Column *column = &evaluation->projection->columns[id];
  result = result_as_argument(result);
  if (result.kind == RESULT_EXACT && column->is_ours &&
      stage_takes_double(evaluation->projection, id))
    result = round_result_to_doubles(worker, evaluation->count, result);
  if (result_is_doubles(&result) && column->is_ours)
    return vector_of_doubles(&(Vector){worker, evaluation->count, .input = evaluation->input},
                             (const double *)result.strings.first);
  if (result.kind != RESULT_STRINGS) {
    result.strings =
        spell_result(worker, evaluation->count, &result, evaluation->input->style.decimal);
    result.strings_type = TEXT_TYPE;
  }
  Vector vector = vector_of_strings(worker, evaluation->count, evaluation->input, result.strings,
                                    result.strings_type, column->is_ours);
  vector.is_checked = false;
  return vector;
}

static Result written_result(const Plan *plan, const Result *given, Vector *vector,
                             const OutputColumn *written) {
  const OutputPlan *output = &plan->output;
  const Projection *projection = &output->stage.projection;
  const Column *column = &projection->columns[written->source];
  uint32_t place = projection->fields[written->source].column;
  if (place != COMPUTED && type_equal(given[place].type, written->type))
    return given[place];
  bool rounds = place == COMPUTED && column_is_number(column) && !column->is_integer;
  Result result = vector_result(vector, written->type, rounds ? output->precision : -1);
  result.subject = (uint32_t)(written - output->columns);
  return result;
}

/* The operators know nothing of the stage's columns, so a fault there is put into words at once. */
static void explain_fault(const Evaluation *evaluation) {
  Worker *worker = evaluation->worker;
  Diagnostic diagnostic = diagnostic_of_fault(worker->fault);
  size_t row = fault_row(worker->fault);
  if (worker->fault == NO_FAULT || diagnostic.kind >= FAULT_OVERFLOW)
    return;
  diagnostic.projection = evaluation->projection;
  if (diagnostic.kind < FAULT_DIVISION_BY_ZERO)
    diagnostic.value = vector_fetch(&evaluation->vectors[diagnostic.subject], row);
  worker->fault = fault_code(row, FAULT_IN_OUTPUT_STAGE, diagnostic_remember(&diagnostic));
}

RowParts output_stage_run(Worker *worker, size_t count, RowParts parts, Truth *failed) {
  const OutputPlan *output = &parts.plan->output;
  const OutputStage *stage = &output->stage;
  const Projection *projection = &stage->projection;
  if (!output_has_stage(output) || parts.is_staged)
    return parts;
  worker_tally(worker);
  uint64_t earlier = worker->fault;
  worker->fault = NO_FAULT, worker->rules.failed = failed;
  Evaluation evaluation = {worker,     &parts.plan->input,
                           projection, count,
                           parts.bare, TAKE_ON_HOST(worker, Vector, projection->count)};
  for (uint32_t id = 0; id < projection->count; id++) {
    uint32_t place = projection->fields[id].column;
    if (place != COMPUTED &&
        (projection->columns[id].is_argument || parts.results[place].kind == RESULT_STRINGS))
      evaluation.vectors[id] = vector_of_result(
          &evaluation, (parts.arguments ? parts.arguments : parts.results)[place], id);
    evaluation.vectors[id].column = id;
  }
  evaluate_computed(&evaluation);
  parts.kept = stage->having == NONE ? NULL : evaluation.vectors[stage->having].truths;

  Result *results = TAKE_ON_HOST(worker, Result, stage->written_count);
  worker->rules.guard = parts.kept;
  for (uint32_t k = 0; k < stage->written_count; k++)
    results[k] = written_result(parts.plan, parts.results,
                                &evaluation.vectors[stage->written[k].source], &stage->written[k]);
  worker->rules = (FaultRules){0};
  worker_tally(worker);
  explain_fault(&evaluation);
  worker->fault = LESSER(worker->fault, earlier);
  parts.results = results, parts.result_count = stage->written_count, parts.is_staged = true;
  return parts;
}
