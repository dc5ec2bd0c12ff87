/* Computing the columns of a projection for some rows. */
#pragma once

#include "exec/call.h"

/* A vector for each column. The values of computed keys are also put among those of `rows`, where
 * an Ordering finds them. Faults are left in the tally. */
Vector *evaluate(Worker *worker, const InputPlan *input, const Projection *projection, Rows *rows);

/* Fills in the vectors of the constants and calls, given those of the fields. */
void evaluate_computed(const Evaluation *evaluation);

/* The values of a column that is a field. */
Strings field_strings(const Projection *projection, const Rows *rows, uint32_t column);

/* Rows that have the device's copy of what an Ordering needs, and as yet no records. */
Rows rows_for(Worker *worker, const InputPlan *input, const Projection *projection,
              Dialect dialect);
