/* What the functions of expressions do. Comparisons come last. */
#pragma once

typedef enum {
  /* Numbers. */
  OP_NEGATE,
  OP_ABS,
  OP_SQRT,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_LN,
  OP_LOG10,
  OP_EXP,
  OP_REMAINDER,
  OP_FLOOR, /* these three give a multiple of their second argument */
  OP_CEILING,
  OP_ROUND,
  OP_BITWISE_AND,
  /* Conversions. */
  OP_TO_NUMBER,
  OP_TO_TIME,
  /* Logic. */
  OP_AND,
  OP_OR,
  OP_NOT,
  OP_IS_NOT_FALSE,
  OP_IS_NOT_TRUE,
  OP_IS_NULL,
  OP_CHOOSE,
  /* Text. */
  OP_LENGTH,
  OP_LOWER,
  OP_UPPER,
  OP_FOLD,
  OP_SUBSTRING,
  OP_SPLIT,
  OP_CONCAT,
  OP_LIKE,
  /* Times. */
  OP_BIN_TIME,
  OP_ADD_DURATION,
  OP_SUBTRACT_DURATION,
  OP_SUBTRACT_TIMES,
  OP_SUBTRACT_FIELDS, /* numbers or times, as each row has it */
  OP_EPOCH,
  OP_YEAR,
  OP_MONTH,
  OP_DAY,
  OP_HOUR,
  OP_MINUTE,
  OP_WEEKDAY,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OP_GREATER_EQUAL,
  OP_GREATER
} Operator;
