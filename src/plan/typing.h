/* Adding the parts of an expression to a projection. This is the one place where they get their
 * types, and where arguments are converted. What cannot be typed ends the process. */
#pragma once

#include "plan/plan.h"

typedef struct {
  Projection *projection;
  const InputPlan *input;
  const char *option; /* that the expression was given to, for messages */
  bool reads_times;   /* is set once a field is read as a time, for which --time-format serves */
} Typing;

/* A column, and the guard under which it is converted: a column of truths, or NONE. */
typedef struct {
  uint32_t column, guard;
} Argument;

/* `number` is a valid number within the limits, with a point for its mark. Beside binary input, one
 * that is all digits is an integer. */
uint32_t typing_number(Typing *typing, const char *number);
uint32_t typing_text(Typing *typing, const char *text, const char *name);
uint32_t typing_duration(Typing *typing, Duration duration, const char *name);

/* What is called, and how it was written. */
typedef struct {
  const Function *function; /* its first row */
  Operator comparison;      /* which one, for "<" */
  uint32_t guard;
  const char *spelling;
} Callee;

uint32_t typing_call(Typing *typing, Callee callee, const Argument *arguments, uint32_t count);

/* The argument as a truth: a number is true unless it is 0. */
uint32_t typing_truth(Typing *typing, Argument argument);

/* A guard for the rows of the guard `outer` where a column of truths is true, or passes one of the
 * tests OP_IS_NOT_FALSE and OP_IS_NOT_TRUE. */
uint32_t typing_guard(Typing *typing, uint32_t outer, uint32_t truths);
uint32_t typing_test(Typing *typing, Operator test, uint32_t truths);
