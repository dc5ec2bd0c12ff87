/* The syntax of expressions, such as `price * qty`. */
#pragma once

#include "cli/columns.h"
#include "plan/functions.h"

enum { MAX_NESTING = 64 };

/* A call, a constant, or a column that is not yet looked up. */
typedef struct {
  const Function *function;
  uint32_t arguments[MAX_ARITY]; /* earlier terms */
  const char *constant;          /* a valid number within the limits, its mark a point */
  ColumnRef column;
  const char *spelling; /* ready to print */
} Term;

/* Arguments come before their call, so the last term is the whole. */
typedef struct {
  Term *terms;
  uint32_t count;
  const char *option;  /* that it was given to */
  const char *trouble; /* the message, if it could not be read */
} Expression;

/* Reads all of `text`. Ends the process on trouble. */
Expression expression_parse(const char *text, const char *option);

/* Whether `text` starts with a parenthesis, or with the name of a function and one. */
bool starts_expression(const char *text);

/* Reads from there to the closing parenthesis, and moves `*text` past that. */
Expression expression_parse_enclosed(const char **text, const char *option);

static inline bool term_is_column(const Term *term) { return !term->function && !term->constant; }

/* Whether a finite number is within the limits on arithmetic. */
bool number_is_within_limits(Number number);
