/* From the terms of an expression to the columns of a projection. */
#pragma once

#include "cli/expression.h"
#include "plan/typing.h"

/* Adds the column that a term names to the projection, and gives it. */
typedef uint32_t ColumnFinder(const Term *term, Typing *typing, void *context);

/* Gives the column of the whole, which has faults only under `guard`, a column of truths or NONE.
 * Ends the process if the expression has trouble. */
uint32_t bind_expression(const Expression *expression, Typing *typing, uint32_t guard,
                         ColumnFinder *find, void *context);
