/* The operators and functions of expressions, a row each. */
#pragma once

#include "record/numbers/operators.h"

#include <stdint.h>

/* What a column's values mean, however they are stored. */
typedef enum {
  VALUE_TEXT, /* also a field of text input, which a function may read as a number */
  VALUE_DECIMAL,
  VALUE_DOUBLE,
  VALUE_TIME,
  VALUE_TRUTH
} ValueType;

/* How the type of a result follows from those of the arguments. */
typedef enum {
  GIVES_NUMBER,        /* a decimal, unless an argument is a double */
  GIVES_SIGNED_NUMBER, /* the same, and it may be negative although no argument is */
  GIVES_INEXACT,
  GIVES_TRUTH
} TypeRule;

/* Where a function stands in an expression, from the loosest binding. */
typedef enum { AS_COMPARISON, AS_SUM, AS_PRODUCT, AS_PREFIX, AS_CALL } Notation;

enum { MAX_ARITY = 2 };

typedef struct {
  const char *name;
  Notation notation;
  uint32_t arity;
  TypeRule rule;
  Operator step;
} Function;

/* Ends with a row that has no name. A longer symbol comes before its own beginning. */
extern const Function FUNCTIONS[];
