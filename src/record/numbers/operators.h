/* The kinds of node in an expression. Comparisons come last. */
#pragma once

typedef enum {
  NODE_FIELD,
  NODE_CONSTANT,
  NODE_NEGATE,
  NODE_ABS,
  NODE_SQRT,
  NODE_ADD,
  NODE_SUBTRACT,
  NODE_MULTIPLY,
  NODE_DIVIDE,
  NODE_LESS,
  NODE_LESS_EQUAL,
  NODE_EQUAL,
  NODE_NOT_EQUAL,
  NODE_GREATER_EQUAL,
  NODE_GREATER
} NodeKind;
