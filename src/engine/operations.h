/* The operations of -a, a row each. */
#ifndef GFILTERS_ENGINE_OPERATIONS_H
#define GFILTERS_ENGINE_OPERATIONS_H

#include "record/types.h"

typedef enum { COMMAND_SCAN = 1, COMMAND_REDUCE = 2, COMMAND_RANK = 4, COMMAND_SORT = 8 } Command;

typedef enum {
  TAKES_NOTHING,
  TAKES_ANYTHING_OR_NOTHING,
  TAKES_ANYTHING,
  TAKES_NUMBER_OR_TEXT, /* a number, unless the operand is marked `:s` */
  TAKES_NUMBER
} Takes;

/* The type of a result in binary output, unless --out-type names another. */
typedef enum {
  GIVES_COUNT,   /* u64 */
  GIVES_DOUBLE,  /* f64 */
  GIVES_TOTAL,   /* u64 from unsigned integers, i64 from signed, else f64 */
  GIVES_CHANGE,  /* i64 from integers, else f64 */
  GIVES_BITS,    /* the operand's type; i64 from text */
  GIVES_OPERAND, /* the operand's type; f64 from text or an expression */
  GIVES_TEXT     /* none */
} Gives;

typedef struct {
  const char *name;  /* "p" and "ntile" are followed by their parameter */
  unsigned commands; /* a set of Command */
  Takes takes;
  Gives gives;
  int cell;   /* the CellKind that accumulates it */
  int finish; /* the Finish that makes a result of that */
} Operation;

/* Ends with a row that has no name. gsort's --count and --index are its "count" and "index". */
extern const Operation OPERATIONS[];

#endif
