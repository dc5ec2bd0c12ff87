/* Quicker loops for the busiest steps, where the processor has AVX-512. Each takes eight records at
 * a time while all are of the plainest kind, and leaves anything else to the step's own loop, which
 * alone says what a record means. */
#pragma once

#include "backend/cpu/cpu.h"

enum { AVX512_RECORDS = 8 };

/* Does records from `begin` on, and gives the first that it has not. */
typedef size_t Avx512Loop(const void *arguments, size_t begin, size_t end, StepThread *thread);

/* NULL if the step has none, or the processor cannot run it. */
Avx512Loop *avx512_loop(Step step);

/* The same for a producer, while the sink has room. */
size_t avx512_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                      Sink *sink);
