/* The operators on numbers. Comparisons come last. */
#pragma once

typedef enum {
  OP_NEGATE,
  OP_ABS,
  OP_SQRT,
  OP_ADD,
  OP_SUBTRACT,
  OP_MULTIPLY,
  OP_DIVIDE,
  OP_LESS,
  OP_LESS_EQUAL,
  OP_EQUAL,
  OP_NOT_EQUAL,
  OP_GREATER_EQUAL,
  OP_GREATER
} Operator;
