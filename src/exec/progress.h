/* The line that --progress keeps on standard error. */
#pragma once

#include "plan/plan.h"

/* On a clock that never goes back. */
double seconds_now(void);

/* `done` counts the bytes of the current phase. */
void progress_start(ProgressChoice choice, const _Atomic uint64_t *done);

/* `total` is 0 if unknown; the phase has already run for `seconds`. */
void progress_phase(const char *name, uint64_t total, double seconds);

/* Call before writing output: the line is never mixed into it. */
void progress_before_output(void);

/* Wipes the line for good. */
void progress_stop(void);
