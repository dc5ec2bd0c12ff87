/* The operations of -a, a row each. */
#pragma once

#include "record/fields/types.h"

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

/* What accumulates an operation's values. */
typedef enum {
  ACCUMULATOR_ROWS,
  ACCUMULATOR_PRESENT, /* values that are not missing */
  ACCUMULATOR_TERMS,   /* numbers that are not missing */
  ACCUMULATOR_FIRST_ROW,
  ACCUMULATOR_SUM,
  ACCUMULATOR_SQUARES,
  ACCUMULATOR_CUBES,
  ACCUMULATOR_FOURTH_POWERS,
  ACCUMULATOR_CROSS_PRODUCTS, /* of the two numbers of a pair */
  ACCUMULATOR_AND,
  ACCUMULATOR_OR,
  ACCUMULATOR_XOR,
  ACCUMULATOR_LEAST,
  ACCUMULATOR_GREATEST,
  ACCUMULATOR_FIRST,
  ACCUMULATOR_LAST,
  ACCUMULATOR_PREVIOUS, /* the last value before the record at hand */
  ACCUMULATOR_SPELLING, /* the first value, even a missing one */
  ACCUMULATOR_PRODUCT,
  /* These keep every value, in the orders of CollectOrder. */
  ACCUMULATOR_SORTED,
  ACCUMULATOR_DISTINCT,
  ACCUMULATOR_LISTED
} AccumulatorKind;

/* How a result is made of that. */
typedef enum {
  FINISH_COUNT,
  FINISH_OFFSET,
  FINISH_SUM,
  FINISH_MEAN,
  FINISH_VARIANCE,
  FINISH_DEVIATION,
  FINISH_POPULATION_VARIANCE,
  FINISH_POPULATION_DEVIATION,
  FINISH_SKEWNESS,
  FINISH_KURTOSIS,
  FINISH_COVARIANCE,
  FINISH_CORRELATION,
  FINISH_BITS,
  FINISH_PICK,
  FINISH_PICK_INDEX,
  FINISH_DELTA,
  FINISH_LAG,
  FINISH_LEAD,
  FINISH_PRODUCT,
  FINISH_QUANTILE,
  FINISH_QUARTILE_RANGE,
  FINISH_MEDIAN_DEVIATION,
  FINISH_DISTINCT,
  FINISH_MODE,
  FINISH_LIST,
  FINISH_DISTINCT_LIST,
  FINISH_INDEX,
  FINISH_RANK /* plus the RankMethod */
} Finish;

typedef struct {
  const char *name;  /* "p" and "ntile" are followed by a parameter; "lag" and "lead" may be */
  unsigned commands; /* a set of Command */
  Takes takes;
  Gives gives;
  AccumulatorKind accumulator;
  Finish finish;
} Operation;

static inline bool operation_takes_pairs(const Operation *operation) {
  return operation->finish == FINISH_COVARIANCE || operation->finish == FINISH_CORRELATION;
}

/* Whether its result is the index of a record. */
static inline bool operation_gives_index(const Operation *operation) {
  return operation->finish == FINISH_PICK_INDEX || operation->finish == FINISH_OFFSET;
}

static inline bool operation_shifts(const Operation *operation) {
  return operation->finish == FINISH_LAG || operation->finish == FINISH_LEAD;
}

/* Ends with a row that has no name. gsort's --count and --index are its "count" and "index". */
extern const Operation OPERATIONS[];
