#include "exec/vector.h"

#include "base/fatal.h"
#include "exec/printing.h"
#include "exec/stream.h"

#include <limits.h>

static const Type TEXT = {TYPE_TEXT, 0}, DOUBLE = {TYPE_F64, sizeof(double)};

Operand operand_of_values(Lane *lane, size_t count, Strings values, Type type,
                          const NumberStyle *style) {
  return (Operand){.lane = lane,
                   .count = count,
                   .type = type,
                   .style = style,
                   .checked = true,
                   .has_values = true,
                   .values = values};
}

/* The column's limbs need be normal only if it is to be operated on. */
static Operand operand_of_column(Lane *lane, size_t count, Column column) {
  return (Operand){.lane = lane,
                   .count = count,
                   .type = TEXT,
                   .style = lane->team->plain_style,
                   .checked = true,
                   .column = column};
}

static Operand operand_of_doubles(Lane *lane, size_t count, const double *doubles) {
  Strings values = {NULL, (const uint8_t *)doubles, DOUBLE.size, DOUBLE.size};
  Operand operand = operand_of_values(lane, count, values, DOUBLE, lane->team->plain_style);
  operand.doubles = doubles;
  return operand;
}

Strings operand_values(Operand *operand) {
  if (!operand->has_values) {
    Result exact = {.kind = RESULT_EXACT,
                    .type = TEXT,
                    .column = operand->column,
                    .precision = -1,
                    .max_digits = INT_MAX};
    operand->values = spell_result(operand->lane, operand->count, &exact);
    operand->has_values = true;
  }
  return operand->values;
}

/* A decimal window is stretched to the units if it lies near them, where printing is quickest. */
static Window window_of(Tally tally, bool binary) {
  if (!tally.above)
    return (Window){0, 0, binary};
  int low = limb_of(WINDOW_BIAS - (int)tally.below, places_in_limb(binary));
  int high = limb_of((int)tally.above - WINDOW_BIAS, places_in_limb(binary));
  if (!binary && low <= 2 && high >= -2)
    low = LESSER(low, 0), high = GREATER(high, -1);
  return (Window){low, high - low + 1, binary};
}

const Number *operand_numbers(Operand *operand, NumberUse use) {
  if (operand->numbers && (operand->has_window || use == USE_COMPARING))
    return operand->numbers;
  Lane *lane = operand->lane;
  Strings values = operand_values(operand);
  Number *numbers = TAKE(lane, Number, operand->count);
  if (use == USE_ARITHMETIC && operand->checked)
    use = USE_CHECKED;
  EACH(lane, ReadNumbers, operand->count, values, operand->type, operand->style, use,
       operand->field, numbers);
  if (use != USE_COMPARING) {
    Window window = window_of(lane_tally(lane), type_is_float(operand->type));
    if (!operand->column.words)
      operand->column.window = window;
    operand->has_window = true;
  }
  return operand->numbers = numbers;
}

static Column take_column(Lane *lane, size_t count, Window window) {
  uint32_t stride = 1 + (uint32_t)window.count;
  return (Column){TAKE(lane, uint64_t, count * stride), stride, 1, window};
}

Column spread_numbers(Lane *lane, size_t count, const Number *numbers, Strings values,
                      Window window) {
  Column column = take_column(lane, count, window);
  EACH(lane, Spread, count, numbers, values, TEXT, column);
  return column;
}

/* The window of a column of binary numbers. An integer's type says how wide it can be. */
static Window binary_window(const Operand *operand) {
  if (type_is_integer(operand->type))
    return (Window){0, (int32_t)operand->type.size / 4 + 1, false};
  EACH(operand->lane, ReadNumbers, operand->count, operand->values, operand->type,
       .use = USE_CHECKED);
  return window_of(lane_tally(operand->lane), true);
}

Column operand_column(Operand *operand) {
  if (!operand->column.words && type_is_numeric(operand->type) && !operand->values.spans) {
    operand->column = take_column(operand->lane, operand->count, binary_window(operand));
    EACH(operand->lane, Spread, operand->count, NULL, operand->values, operand->type,
         operand->column);
  } else if (!operand->column.words) {
    const Number *numbers = operand_numbers(operand, USE_ARITHMETIC);
    operand->column = spread_numbers(operand->lane, operand->count, numbers, operand->values,
                                     operand->column.window);
  }
  return operand->column;
}

const double *operand_doubles(Operand *operand) {
  if (!operand->doubles) {
    Lane *lane = operand->lane;
    Column column = operand_column(operand);
    double *doubles = TAKE(lane, double, operand->count);
    lane->scratch_words = exact_scratch_words(column.window, (Window){0}, -1);
    EACH(lane, RoundToDoubles, operand->count, column, doubles);
    operand->doubles = doubles;
  }
  return operand->doubles;
}

static const Window TRUTH = {0, 1, false};

Column operate_exactly(Lane *lane, size_t count, NodeKind kind, Column left, Column right,
                       uint32_t node) {
  Window a = left.window, b = right.window, window = TRUTH;
  if (kind == NODE_MULTIPLY) {
    window = (Window){a.low + b.low, a.count + b.count, a.binary};
  } else if (kind < NODE_LESS) {
    int low = LESSER(a.low, b.low);
    window = (Window){low, GREATER(a.low + a.count, b.low + b.count) + 1 - low, a.binary};
  }
  Column result = take_column(lane, count, window);
  EACH(lane, ExactOperation, count, kind, left, right, result, node, node != NONE);
  Window used = window_of(lane_tally(lane), window.binary);
  int low = GREATER(used.low, window.low);
  int end = LESSER(used.low + used.count, window.low + window.count);
  result.window = (Window){0, 0, window.binary};
  if (low < end) {
    result.first_limb += (uint32_t)(low - window.low);
    result.window = (Window){low, end - low, window.binary};
  }
  return result;
}

/* Whether an operator works on doubles, given its operands' types. */
static bool is_inexact(NodeKind kind, Type left, Type right) {
  return kind == NODE_DIVIDE || kind == NODE_SQRT || type_is_float(left) || type_is_float(right);
}

static Operand operate(NodeKind kind, Operand *left, Operand *right, uint32_t node) {
  Lane *lane = left->lane;
  size_t count = left->count;
  if (!is_inexact(kind, left->type, right->type)) {
    Column a = operand_column(left), b = operand_column(right);
    return operand_of_column(lane, count, operate_exactly(lane, count, kind, a, b, node));
  }
  const double *a = operand_doubles(left), *b = operand_doubles(right);
  DoubleOperation operation = {.kind = kind, .left = a, .right = b, .node = node};
  if (kind >= NODE_LESS)
    operation.truths = take_column(lane, count, TRUTH);
  else
    operation.result = TAKE(lane, double, count);
  lane_each(lane, STEP_DoubleOperation, &operation, count);
  return kind >= NODE_LESS ? operand_of_column(lane, count, operation.truths)
                           : operand_of_doubles(lane, count, operation.result);
}

static uint32_t right_of(const Node *node) {
  return node->right == NONE ? node->left : node->right;
}

static Operand field_operand(Lane *lane, const Rows *rows, uint32_t field) {
  const Plan *plan = lane->team->plan;
  Operand operand = operand_of_values(lane, rows->count, field_values(plan, rows, field),
                                      plan->fields[field].type, rows->style);
  operand.field = field, operand.checked = false;
  return operand;
}

static Operand constant_operand(Lane *lane, const Rows *rows, Span value) {
  Strings repeated = {NULL, value.bytes, 0, value.size};
  if (rows->bare) {
    Span *spans = TAKE(lane, Span, rows->count);
    EACH(lane, Repeat, rows->count, value, rows->bare, spans);
    repeated = strings_of(spans);
  }
  return operand_of_values(lane, rows->count, repeated, TEXT, lane->team->plain_style);
}

void operands_evaluate(Lane *lane, const Rows *rows, Operand *operands) {
  const Team *team = lane->team;
  const Plan *plan = team->plan;
  for (uint32_t i = 0; i < plan->node_count; i++) {
    const Node *node = &plan->nodes[i];
    if (node->kind == NODE_FIELD) {
      operands[i] = field_operand(lane, rows, node->field);
    } else if (node->kind == NODE_CONSTANT) {
      operands[i] = constant_operand(lane, rows, team->constants[i]);
    } else {
      operands[i] = operate(node->kind, &operands[node->left], &operands[right_of(node)], i);
    }
  }
  for (uint32_t field = 0; field < plan->field_count; field++)
    operands[operand_of_field(plan, field)] = field_operand(lane, rows, field);
}

Type *operand_types(const Plan *plan) {
  Type *types = allocate(operand_count(plan), sizeof *types);
  for (uint32_t i = 0; i < plan->node_count; i++) {
    const Node *node = &plan->nodes[i];
    if (node->kind == NODE_FIELD)
      types[i] = plan->fields[node->field].type;
    else if (node->kind != NODE_CONSTANT && node->kind < NODE_LESS &&
             is_inexact(node->kind, types[node->left], types[right_of(node)]))
      types[i] = DOUBLE;
  }
  for (uint32_t field = 0; field < plan->field_count; field++)
    types[operand_of_field(plan, field)] = plan->fields[field].type;
  return types;
}
