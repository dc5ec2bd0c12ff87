/* A column of values in a batch, in whichever forms are asked of it. Each is made once. */
#pragma once

#include "exec/executor.h"

/* Made from values, from an exact column (then it is text), or from doubles (then it is f64). */
typedef struct {
  Worker *worker;
  size_t count;
  Type type;
  const NumberStyle *style;
  uint32_t field; /* to blame for a value that is no number */
  bool checked;   /* the values are known to be within the limits */

  bool has_values;
  Strings values;
  const Number *numbers;
  bool has_range;
  ExactColumn column;
  const double *doubles;
} Vector;

Vector vector_of_values(Worker *worker, size_t count, Strings values, Type type,
                        const NumberStyle *style);

Strings vector_values(Vector *vector);
const Number *vector_numbers(Vector *vector, NumberUse use);
ExactColumn vector_column(Vector *vector);
const double *vector_doubles(Vector *vector);

/* Numbers as a column over a range that holds them all. */
ExactColumn spread_numbers(Worker *worker, size_t count, const Number *numbers, Strings values,
                           LimbRange range);

/* Exact arithmetic on columns of one radix. A fault blames `node`; with NONE there are none. */
ExactColumn operate_exactly(Worker *worker, size_t count, NodeKind kind, ExactColumn left,
                            ExactColumn right, uint32_t node);

/* A job's operands are its nodes and then its fields. */
static inline uint32_t vector_of_field(const Plan *plan, uint32_t field) {
  return plan->node_count + field;
}

static inline size_t vector_count(const Plan *plan) { return plan->node_count + plan->field_count; }

/* Fills in all the operands for a batch. */
void vectors_evaluate(Worker *worker, const Rows *rows, Vector *vectors);

/* The type that each of them gets. */
Type *vector_types(const Plan *plan);
