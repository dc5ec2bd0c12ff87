/* The syntax of operands in parentheses, such as `(price * qty)`. */
#pragma once

#include "cli/columns.h"
#include "plan/plan.h"

enum { MAX_NESTING = 64 };

/* A Node whose children are terms, and whose column is not yet looked up. */
typedef struct {
  Node node;
  ColumnRef column; /* NODE_FIELD */
} Term;

/* Children come before their parent, so the last term is the whole. */
typedef struct {
  Term *terms;
  uint32_t count;
} Expression;

/* Reads from the `(` at `*text` to its `)`, and moves `*text` past that. */
Expression expression_parse(const char **text);

/* Whether a finite number is within the limits on arithmetic. */
bool number_is_within_limits(Number number);
