/* The syntax of -a: OP[,OP...][:OPERAND[,OPERAND...]][=NAME]. */
#pragma once

#include "cli/operands.h"
#include "plan/aggregation.h"

typedef struct {
  Aggregate aggregate;  /* with no operand yet */
  const char *spelling; /* such as "p99.9" */
} Method;

/* One -a. Each method applies to each operand. */
typedef struct {
  Method *methods;
  Operand *operands;
  uint32_t method_count, operand_count;
  const char *names; /* what follows the `=`, or NULL */
} Request;

Request request_parse(Command command, const char *text);
