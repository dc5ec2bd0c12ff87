/* The operators and functions of expressions, a row for each way to call one. */
#pragma once

#include "record/operators.h"

#include <stddef.h>
#include <stdint.h>

/* What a column's values mean, however they are stored. */
typedef enum {
  VALUE_TEXT, /* also a field of text input, which a function may read as a number or a time */
  VALUE_DECIMAL,
  VALUE_DOUBLE,
  VALUE_TIME,
  VALUE_TRUTH,
  VALUE_DURATION /* always a constant */
} ValueType;

/* How the type of a result follows from those of the arguments. */
typedef enum {
  YIELDS_NUMBER,        /* a decimal, unless an argument is a double */
  YIELDS_SIGNED_NUMBER, /* the same, and it may be negative although no argument is */
  YIELDS_DECIMAL,       /* of decimals: a double counts as it is printed */
  YIELDS_INTEGER,
  YIELDS_DOUBLE,
  YIELDS_TRUTH,
  YIELDS_TEXT,
  YIELDS_TIME,
  YIELDS_WINNER /* the argument that wins the row's comparison, or the one that is not missing */
} TypeRule;

enum { MAX_ARITY = 3 };

/* `parameters` has a letter for each. These take whatever can be converted:
 *
 *   n  a number             b  a truth           s  text              a  anything, as it is
 *   v  a number, converted  t  a time            f  text, folded      p  a constant count of places
 *      ahead of the call    u  a time, but not from a number
 *
 * and these take only what is one already:
 *
 *   N  a number    T  a time    X  text    F  text that is no constant    Q  quoted text
 *   D  a duration */
typedef struct {
  const char *name; /* "<" stands for every comparison */
  const char *parameters;
  TypeRule rule;
  Operator step;
  const char *usage; /* for messages; in the first row of a name */
  const char
      *default_last; /* a number, or '' for empty text, if the last argument may be left out */
} Function;

/* Ends with a row that has no name. Of the rows of one name, the first that fits is used. */
extern const Function FUNCTIONS[];

/* The first row of a name, in either case, or NULL. */
const Function *function_named(const char *name, size_t size);
