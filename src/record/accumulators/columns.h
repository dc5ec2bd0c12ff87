/* One step for many columns at once, so that a wide table does not take a launch for each. */
#pragma once

#include "record/accumulators/lift.h"
#include "record/fields/survey.h"
#include "record/numbers/arithmetic.h"

/* The steps that have such a form. Each is also a line of ACCUMULATOR_STEPS. */
#define COLUMN_STEPS(X)                                                                            \
  X(Survey, survey)                                                                                \
  X(ReadNumbers, read_number)                                                                      \
  X(Spread, spread)                                                                                \
  X(ExactOperation, exact_operate)                                                                 \
  X(LiftPresence, lift_presence)                                                                   \
  X(LiftPicks, lift_pick)

/* Record i is row i % rows of column i / rows. Each column has a tally of its own, but for faults.
 */
typedef struct {
  const void *arguments; /* for each column */
  size_t rows;
  Tally *tallies;
} OfColumns;

RECORD_HOT void tally_column(Tally *column, Tally own, StepThread *thread) {
  thread->tally.fault = GREATER(thread->tally.fault, own.fault);
  raise_shared(&column->below, own.below), raise_shared(&column->above, own.above);
  raise_shared(&column->flags, own.flags); /* these steps have one flag at most */
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define DEFINE_COLUMN_STEP(Arguments, function)                                                    \
  typedef OfColumns Arguments##OfColumns;                                                          \
  RECORD_HOT void function##_of_columns(const OfColumns *job, size_t i, StepThread *thread) {      \
    StepThread own = {{0, 0, 0, 0, 0}, thread->rules, NULL, NULL};                                 \
    function((const Arguments *)job->arguments + i / job->rows, i % job->rows, &own);              \
    tally_column(&job->tallies[i / job->rows], own.tally, thread);                                 \
  }
COLUMN_STEPS(DEFINE_COLUMN_STEP)
#undef DEFINE_COLUMN_STEP
/* NOLINTEND(bugprone-macro-parentheses) */
