/* Running a step on each of a batch's columns. On a GPU, those of a wide table wait to be run
 * together; anywhere else each runs at once. */
#pragma once

#include "backend/worker.h"
#include "base/buffer.h"

#define COLUMN_STEP_NAME(Arguments, function) COLUMN_STEP_##Arguments,
typedef enum { COLUMN_STEPS(COLUMN_STEP_NAME) COLUMN_STEP_COUNT } ColumnStep;
#undef COLUMN_STEP_NAME

enum { LEAST_WIDE_TABLE = 8 /* columns */ };

/* The caller sets the first three members, and leaves the rest zero. */
typedef struct {
  Worker *worker;
  size_t rows, columns;
  struct {
    Buffer arguments, receivers;
  } waiting[COLUMN_STEP_COUNT];
} ColumnSteps;

static inline bool column_steps_wait(const ColumnSteps *steps) {
  return steps->columns >= LEAST_WIDE_TABLE && steps->worker->backend->is_gpu;
}

/* What is told a step's tally once it has run. All zeros is nothing. */
typedef struct {
  void (*take)(void *target, Tally tally);
  void *target;
} TallyReceiver;

/* A step must not need what another gives that has been added since column_steps_finish. */
void column_step(ColumnSteps *steps, ColumnStep step, const void *arguments,
                 TallyReceiver receiver);

/* Runs those that wait. More may be added afterwards. */
void column_steps_finish(ColumnSteps *steps);
