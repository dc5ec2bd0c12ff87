/* The syntax of expressions, such as `price * qty > 100 and city like 'S%'`. */
#pragma once

#include "cli/columns.h"
#include "io/values.h"
#include "plan/functions.h"
#include "record/times/duration.h"

enum { MAX_NESTING = 64 };

typedef enum { TERM_CALL, TERM_NUMBER, TERM_TEXT, TERM_DURATION, TERM_COLUMN } TermKind;

/* A call, a constant, or a column that is not yet looked up. */
typedef struct {
  TermKind kind;
  const Function *function; /* its first row */
  Operator comparison;
  bool is_unguarded;                    /* an `and` or `or` whose left does not guard its right */
  uint32_t arity, arguments[MAX_ARITY]; /* earlier terms */
  const char *constant; /* text; or a valid number within the limits, its mark a point */
  Duration duration;
  ColumnRef column;
  const char *longer_name; /* with any % & | around the name, which a header may hold instead */
  bool may_be_text;        /* a name in double quotes, where text would do as well */
  const char *spelling;    /* ready to print */
} Term;

/* Arguments come before their call. */
typedef struct {
  Term *terms;
  uint32_t count, root;
  const char *text;
  const char *option;  /* that it was given to */
  const char *trouble; /* the message, if it could not be read */
} Expression;

/* Reads all of `text`. */
Expression expression_parse(const char *text, const char *option);

/* Whether `text` starts with a parenthesis, or with the name of a function and one. */
bool starts_expression(const char *text);

/* Reads from there to the closing parenthesis, and moves `*text` past that. */
Expression expression_parse_enclosed(const char **text, const char *option);

/* Reads it again once the header is known. A word such as R&D, 1y or null that the header holds is
 * that column. */
Expression expression_with_names(const Expression *expression, const Values *names);

/* Whether a finite number is within the limits on arithmetic. */
bool number_is_within_limits(Number number);
