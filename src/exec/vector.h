/* A column of values in a batch, in whichever forms are asked of it. Each is made once. */
#pragma once

#include "exec/executor.h"

/* Made from values, from an exact column (then it is text), or from doubles (then it is f64). */
typedef struct {
  Lane *lane;
  size_t count;
  Type type;
  const NumberStyle *style;
  uint32_t field; /* to blame for a value that is no number */
  bool checked;   /* the values are known to be within the limits */

  bool has_values;
  Strings values;
  const Number *numbers;
  bool has_window;
  Column column;
  const double *doubles;
} Operand;

Operand operand_of_values(Lane *lane, size_t count, Strings values, Type type,
                          const NumberStyle *style);

Strings operand_values(Operand *operand);
const Number *operand_numbers(Operand *operand, NumberUse use);
Column operand_column(Operand *operand);
const double *operand_doubles(Operand *operand);

/* Numbers as a column over a window that holds them all. */
Column spread_numbers(Lane *lane, size_t count, const Number *numbers, Strings values,
                      Window window);

/* Exact arithmetic on columns of one radix. A fault blames `node`; with NONE there are none. */
Column operate_exactly(Lane *lane, size_t count, NodeKind kind, Column left, Column right,
                       uint32_t node);

/* A job's operands are its nodes and then its fields. */
static inline uint32_t operand_of_field(const Plan *plan, uint32_t field) {
  return plan->node_count + field;
}

static inline size_t operand_count(const Plan *plan) {
  return plan->node_count + plan->field_count;
}

/* Fills in all the operands for a batch. */
void operands_evaluate(Lane *lane, const Rows *rows, Operand *operands);

/* The type that each of them gets. */
Type *operand_types(const Plan *plan);
