#include "exec/vector.h"

#include "base/fatal.h"
#include "exec/printing.h"
#include "exec/stream.h"

#include <limits.h>

static const Type TEXT = {TYPE_TEXT, 0}, DOUBLE = {TYPE_F64, sizeof(double)};

Vector vector_of_values(Worker *worker, size_t count, Strings values, Type type,
                        const NumberStyle *style) {
  return (Vector){.worker = worker,
                  .count = count,
                  .type = type,
                  .style = style,
                  .checked = true,
                  .has_values = true,
                  .values = values};
}

/* The column's limbs need be normal only if it is to be operated on. */
static Vector vector_of_column(Worker *worker, size_t count, ExactColumn column) {
  return (Vector){.worker = worker,
                  .count = count,
                  .type = TEXT,
                  .style = worker->executor->plain_style,
                  .checked = true,
                  .column = column};
}

static Vector vector_of_doubles(Worker *worker, size_t count, const double *doubles) {
  Strings values = {NULL, (const uint8_t *)doubles, DOUBLE.size, DOUBLE.size};
  Vector vector = vector_of_values(worker, count, values, DOUBLE, worker->executor->plain_style);
  vector.doubles = doubles;
  return vector;
}

Strings vector_values(Vector *vector) {
  if (!vector->has_values) {
    Result exact = {.kind = RESULT_EXACT,
                    .type = TEXT,
                    .column = vector->column,
                    .precision = -1,
                    .max_digits = INT_MAX};
    vector->values = spell_result(vector->worker, vector->count, &exact);
    vector->has_values = true;
  }
  return vector->values;
}

/* A decimal range is stretched to the units if it lies near them, where printing is quickest. */
static LimbRange range_of(Tally tally, bool binary) {
  if (!tally.above)
    return (LimbRange){0, 0, binary};
  int low = limb_of(PLACE_BIAS - (int)tally.below, places_in_limb(binary));
  int high = limb_of((int)tally.above - PLACE_BIAS, places_in_limb(binary));
  if (!binary && low <= 2 && high >= -2)
    low = LESSER(low, 0), high = GREATER(high, -1);
  return (LimbRange){low, high - low + 1, binary};
}

const Number *vector_numbers(Vector *vector, NumberUse use) {
  if (vector->numbers && (vector->has_range || use == USE_COMPARING))
    return vector->numbers;
  Worker *worker = vector->worker;
  Strings values = vector_values(vector);
  Number *numbers = TAKE(worker, Number, vector->count);
  if (use == USE_ARITHMETIC && vector->checked)
    use = USE_CHECKED;
  EACH(worker, ReadNumbers, vector->count, values, vector->type, vector->style, use, vector->field,
       numbers);
  if (use != USE_COMPARING) {
    LimbRange range = range_of(worker_tally(worker), type_is_float(vector->type));
    if (!vector->column.words)
      vector->column.range = range;
    vector->has_range = true;
  }
  return vector->numbers = numbers;
}

static ExactColumn take_column(Worker *worker, size_t count, LimbRange range) {
  uint32_t stride = 1 + (uint32_t)range.count;
  return (ExactColumn){TAKE(worker, uint64_t, count * stride), stride, 1, range};
}

ExactColumn spread_numbers(Worker *worker, size_t count, const Number *numbers, Strings values,
                           LimbRange range) {
  ExactColumn column = take_column(worker, count, range);
  EACH(worker, Spread, count, numbers, values, TEXT, column);
  return column;
}

/* The range of a column of binary numbers. An integer's type says how wide it can be. */
static LimbRange binary_range(const Vector *vector) {
  if (type_is_integer(vector->type))
    return (LimbRange){0, (int32_t)vector->type.size / 4 + 1, false};
  EACH(vector->worker, ReadNumbers, vector->count, vector->values, vector->type,
       .use = USE_CHECKED);
  return range_of(worker_tally(vector->worker), true);
}

ExactColumn vector_column(Vector *vector) {
  if (!vector->column.words && type_is_numeric(vector->type) && !vector->values.spans) {
    vector->column = take_column(vector->worker, vector->count, binary_range(vector));
    EACH(vector->worker, Spread, vector->count, NULL, vector->values, vector->type, vector->column);
  } else if (!vector->column.words) {
    const Number *numbers = vector_numbers(vector, USE_ARITHMETIC);
    vector->column = spread_numbers(vector->worker, vector->count, numbers, vector->values,
                                    vector->column.range);
  }
  return vector->column;
}

const double *vector_doubles(Vector *vector) {
  if (!vector->doubles) {
    Worker *worker = vector->worker;
    ExactColumn column = vector_column(vector);
    double *doubles = TAKE(worker, double, vector->count);
    worker->scratch_words = exact_scratch_words(column.range, (LimbRange){0}, -1);
    EACH(worker, RoundToDoubles, vector->count, column, doubles);
    vector->doubles = doubles;
  }
  return vector->doubles;
}

static const LimbRange TRUTH = {0, 1, false};

ExactColumn operate_exactly(Worker *worker, size_t count, NodeKind kind, ExactColumn left,
                            ExactColumn right, uint32_t node) {
  LimbRange a = left.range, b = right.range, range = TRUTH;
  if (kind == NODE_MULTIPLY) {
    range = (LimbRange){a.low + b.low, a.count + b.count, a.binary};
  } else if (kind < NODE_LESS) {
    int low = LESSER(a.low, b.low);
    range = (LimbRange){low, GREATER(a.low + a.count, b.low + b.count) + 1 - low, a.binary};
  }
  ExactColumn result = take_column(worker, count, range);
  EACH(worker, ExactOperation, count, kind, left, right, result, node, node != NONE);
  LimbRange used = range_of(worker_tally(worker), range.binary);
  int low = GREATER(used.low, range.low);
  int end = LESSER(used.low + used.count, range.low + range.count);
  result.range = (LimbRange){0, 0, range.binary};
  if (low < end) {
    result.first_limb += (uint32_t)(low - range.low);
    result.range = (LimbRange){low, end - low, range.binary};
  }
  return result;
}

/* Whether an operator works on doubles, given its operands' types. */
static bool is_inexact(NodeKind kind, Type left, Type right) {
  return kind == NODE_DIVIDE || kind == NODE_SQRT || type_is_float(left) || type_is_float(right);
}

static Vector operate(NodeKind kind, Vector *left, Vector *right, uint32_t node) {
  Worker *worker = left->worker;
  size_t count = left->count;
  if (!is_inexact(kind, left->type, right->type)) {
    ExactColumn a = vector_column(left), b = vector_column(right);
    return vector_of_column(worker, count, operate_exactly(worker, count, kind, a, b, node));
  }
  const double *a = vector_doubles(left), *b = vector_doubles(right);
  DoubleOperation operation = {.kind = kind, .left = a, .right = b, .node = node};
  if (kind >= NODE_LESS)
    operation.truths = take_column(worker, count, TRUTH);
  else
    operation.result = TAKE(worker, double, count);
  worker_each(worker, STEP_DoubleOperation, &operation, count);
  return kind >= NODE_LESS ? vector_of_column(worker, count, operation.truths)
                           : vector_of_doubles(worker, count, operation.result);
}

static uint32_t right_of(const Node *node) {
  return node->right == NONE ? node->left : node->right;
}

static Vector field_vector(Worker *worker, const Rows *rows, uint32_t field) {
  const Plan *plan = worker->executor->plan;
  Vector vector = vector_of_values(worker, rows->count, field_values(plan, rows, field),
                                   plan->fields[field].type, rows->style);
  vector.field = field, vector.checked = false;
  return vector;
}

static Vector constant_vector(Worker *worker, const Rows *rows, Span value) {
  Strings repeated = {NULL, value.bytes, 0, value.size};
  if (rows->bare) {
    Span *spans = TAKE(worker, Span, rows->count);
    EACH(worker, Repeat, rows->count, value, rows->bare, spans);
    repeated = strings_of(spans);
  }
  return vector_of_values(worker, rows->count, repeated, TEXT, worker->executor->plain_style);
}

void vectors_evaluate(Worker *worker, const Rows *rows, Vector *vectors) {
  const Executor *executor = worker->executor;
  const Plan *plan = executor->plan;
  for (uint32_t i = 0; i < plan->node_count; i++) {
    const Node *node = &plan->nodes[i];
    if (node->kind == NODE_FIELD) {
      vectors[i] = field_vector(worker, rows, node->field);
    } else if (node->kind == NODE_CONSTANT) {
      vectors[i] = constant_vector(worker, rows, executor->constants[i]);
    } else {
      vectors[i] = operate(node->kind, &vectors[node->left], &vectors[right_of(node)], i);
    }
  }
  for (uint32_t field = 0; field < plan->field_count; field++)
    vectors[vector_of_field(plan, field)] = field_vector(worker, rows, field);
}

Type *vector_types(const Plan *plan) {
  Type *types = allocate(vector_count(plan), sizeof *types);
  for (uint32_t i = 0; i < plan->node_count; i++) {
    const Node *node = &plan->nodes[i];
    if (node->kind == NODE_FIELD)
      types[i] = plan->fields[node->field].type;
    else if (node->kind != NODE_CONSTANT && node->kind < NODE_LESS &&
             is_inexact(node->kind, types[node->left], types[right_of(node)]))
      types[i] = DOUBLE;
  }
  for (uint32_t field = 0; field < plan->field_count; field++)
    types[vector_of_field(plan, field)] = plan->fields[field].type;
  return types;
}
