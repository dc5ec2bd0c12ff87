/* Making a vector of each field, constant and call of a projection in turn. */
#include "exec/evaluate.h"

Rows rows_for(Worker *worker, const InputPlan *input, const Projection *projection,
              Dialect dialect) {
  return (Rows){.dialect = dialect,
                .style = number_style(worker, input, false),
                .plain_style = number_style(worker, input, true),
                .fields =
                    worker_constant(worker, projection->fields, projection->count * sizeof(Field))};
}

Strings field_strings(const Projection *projection, const Rows *rows, uint32_t column) {
  const Field *field = &projection->fields[column];
  if (rows->dialect.form != FORM_BINARY)
    return strings_of(rows->values + column * rows->stride);
  return (Strings){NULL, rows->records.first + field->offset, rows->records.stride,
                   field->type.size};
}

/* Bare rows lack a constant as they lack every value. */
static Vector constant_vector(const Evaluation *evaluation, const Column *column) {
  Worker *worker = evaluation->worker;
  Span text = column->constant->text;
  Strings strings = {NULL, worker_constant(worker, text.bytes, text.size + PADDING), 0, text.size};
  if (evaluation->bare) {
    Span *spans = TAKE(worker, Span, evaluation->count);
    EACH(worker, ListStrings, evaluation->count, strings, evaluation->bare, spans);
    strings = strings_of(spans);
  }
  Vector vector =
      vector_of_strings(worker, evaluation->count, evaluation->input, strings, TEXT_TYPE, true);
  vector.is_checked = column->type != VALUE_TEXT;
  return vector;
}

void evaluate_computed(const Evaluation *evaluation) {
  for (uint32_t id = 0; id < evaluation->projection->count; id++) {
    const Column *column = &evaluation->projection->columns[id];
    if (column->call || column->constant)
      evaluation->vectors[id] =
          column->call ? run_call(evaluation, id) : constant_vector(evaluation, column);
    evaluation->vectors[id].column = id;
  }
}

/* Binary fields are otherwise read in place, so they get spans only beside a computed key. */
static void list_keys(Worker *worker, const Projection *projection, Vector *vectors, Rows *rows) {
  bool has_computed = false, is_binary = rows->dialect.form == FORM_BINARY;
  for (uint32_t id = 0; id < projection->count; id++)
    has_computed |= projection->columns[id].is_key && column_is_computed(projection, id);
  if (has_computed && is_binary)
    rows->values =
        TAKE(worker, Span, projection_located_count(projection) * (rows->stride = rows->count));
  for (uint32_t id = 0; has_computed && id < projection->count; id++)
    if (projection->columns[id].is_key && (is_binary || column_is_computed(projection, id)))
      EACH(worker, ListStrings, rows->count, vector_strings(&vectors[id]), NULL,
           (Span *)rows->values + id * rows->stride);
}

Vector *evaluate(Worker *worker, const InputPlan *input, const Projection *projection, Rows *rows) {
  Vector *vectors = TAKE_ON_HOST(worker, Vector, projection->count);
  for (uint32_t id = 0; id < projection->count; id++) {
    if (column_is_computed(projection, id))
      continue;
    vectors[id] = vector_of_strings(worker, rows->count, input, field_strings(projection, rows, id),
                                    column_storage(projection, id), false);
    vectors[id].is_checked = false, vectors[id].column = id;
  }
  evaluate_computed(&(Evaluation){worker, input, projection, rows->count, rows->bare, vectors});
  list_keys(worker, projection, vectors, rows);
  return vectors;
}
