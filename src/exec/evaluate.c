/* Running the steps of an expression's functions, a column at a time. */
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
static Strings constant_strings(Worker *worker, const Projection *projection, const Column *column,
                                const Rows *rows) {
  const uint8_t *constants =
      worker_constant(worker, projection->constants.bytes, projection->constants.size);
  Strings repeated = {NULL, constants + column->constant_offset, 0, column->constant_size};
  if (!rows->bare)
    return repeated;
  Span *spans = TAKE(worker, Span, rows->count);
  EACH(worker, ListStrings, rows->count, repeated, rows->bare, spans);
  return strings_of(spans);
}

static Vector call(const Column *column, uint32_t id, Vector *vectors) {
  Operator step = column->function->step;
  Vector *left = &vectors[column->arguments[0]];
  Vector *right = &vectors[column->arguments[column->function->arity - 1]];
  Worker *worker = left->worker;
  size_t count = left->count;
  if (!column->on_doubles) {
    ExactColumn a = vector_exact(left), b = vector_exact(right);
    return vector_of_exact(left, operate_exactly(worker, count, step, a, b, id));
  }
  const double *a = vector_doubles(left), *b = vector_doubles(right);
  DoubleOperation operation = {.kind = step, .left = a, .right = b, .column = id};
  if (column->type == VALUE_TRUTH)
    operation.truths = take_exact(worker, count, (LimbRange){0, 1, false});
  else
    operation.result = TAKE(worker, double, count);
  worker_each(worker, STEP_DoubleOperation, &operation, count);
  return column->type == VALUE_TRUTH ? vector_of_exact(left, operation.truths)
                                     : vector_of_doubles(left, operation.result);
}

/* Binary fields are otherwise read in place, so they get spans only beside a computed key. */
static void list_keys(Worker *worker, const Projection *projection, Vector *vectors, Rows *rows) {
  bool has_computed = false, is_binary = rows->dialect.form == FORM_BINARY;
  for (uint32_t id = 0; id < projection->count; id++)
    has_computed |= projection->columns[id].is_key && column_is_computed(projection, id);
  if (has_computed && is_binary)
    rows->values = TAKE(worker, Span, projection->count * (rows->stride = rows->count));
  for (uint32_t id = 0; has_computed && id < projection->count; id++)
    if (projection->columns[id].is_key && (is_binary || column_is_computed(projection, id)))
      EACH(worker, ListStrings, rows->count, vector_strings(&vectors[id]), NULL,
           (Span *)rows->values + id * rows->stride);
}

Vector *evaluate(Worker *worker, const InputPlan *input, const Projection *projection, Rows *rows) {
  Vector *vectors = TAKE_ON_HOST(worker, Vector, projection->count);
  for (uint32_t id = 0; id < projection->count; id++) {
    const Column *column = &projection->columns[id];
    bool is_field = !column_is_computed(projection, id);
    if (column->function) {
      vectors[id] = call(column, id, vectors);
    } else {
      Strings strings = is_field ? field_strings(projection, rows, id)
                                 : constant_strings(worker, projection, column, rows);
      vectors[id] = vector_of_strings(worker, rows->count, input, strings,
                                      column_storage(projection, id), !is_field);
      vectors[id].is_checked = !is_field;
    }
    vectors[id].column = id;
  }
  list_keys(worker, projection, vectors, rows);
  return vectors;
}
