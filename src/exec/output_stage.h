/* What follows an operator's own work: computed columns, --having and --select. */
#pragma once

#include "exec/spelling.h"

/* From the first `count` rows that an operator gave, the parts of those that are written. Faults
 * are left in the worker, and any `failed` marks the rows that have one. Parts that have been
 * through the stage, or need none, stay as they are. */
RowParts output_stage_run(Worker *worker, size_t count, RowParts parts, Truth *failed);

/* An expression sees a result as it would be printed without -p. */
Result result_as_argument(Result result);

/* Whether one of the stage's columns is a double, or is only ever computed with as one. */
bool stage_takes_double(const Projection *projection, uint32_t id);
