/* Running one function of an expression over whole columns. */
#pragma once

#include "exec/vector.h"

/* The columns of a projection for some rows, as far as they have been computed. */
typedef struct {
  Worker *worker;
  const InputPlan *input;
  const Projection *projection;
  size_t count;
  const uint8_t *bare; /* as in Rows */
  Vector *vectors;
} Evaluation;

/* The values of a column that is a call. Faults are left in the tally. */
Vector run_call(const Evaluation *evaluation, uint32_t column);
