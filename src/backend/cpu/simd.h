/* Quicker loops for the busiest steps, written once for vectors of any width. Each takes a vector
 * of records at a time while all are of the plainest kind, and leaves anything else to the step's
 * own loop, which alone says what a record means. */
#pragma once

#include "backend/cpu/cpu.h"

enum { MOST_SIMD_RECORDS = 8 };

/* A comparison of vectors gives all ones or zero in each word. EXCEEDS compares with sign, which
 * alone is one instruction in AVX2. */
#define WHERE(comparison) ((U64s)(comparison))
#define EXCEEDS(a, b) WHERE((I64s)(a) > (I64s)(b))

/* Does records from `begin` on, and gives the first that it has not. */
typedef size_t SimdLoop(const void *arguments, size_t begin, size_t end, StepThread *thread);

/* The last is for any processor with AVX2, and the others for any at all. */
SimdLoop blanks_loop, probe_loop, window_sums_loop;

SimdLoop *avx2_loop(Step step);
SimdLoop *avx512_loop(Step step);
size_t avx2_produce(Producer producer, const void *arguments, size_t begin, size_t end, Sink *sink);
size_t avx512_produce(Producer producer, const void *arguments, size_t begin, size_t end,
                      Sink *sink);

/* The plain loop takes over where a vector loop stops, for longer the more often it does. Gives its
 * next stint, after the vector loop has done so many records. */
static inline size_t next_stint(size_t stint, size_t done) {
  return done > 4 * stint ? MOST_SIMD_RECORDS : done ? stint : 2 * stint;
}

/* NULL if the step has none for this processor. */
static inline SimdLoop *simd_loop(Step step, const void *arguments) {
  if (step == STEP_Locate && ((const Locate *)arguments)->dialect.form == FORM_BLANKS)
    return blanks_loop;
  if (step == STEP_Probe)
    return probe_loop;
#ifdef __x86_64__
  if (cpu_simd() >= SIMD_AVX2)
    return cpu_simd() == SIMD_AVX512 ? avx512_loop(step) : avx2_loop(step);
#endif
  return NULL;
}

/* Runs such a loop for a producer, while the sink has room. */
static inline size_t simd_produce(Producer producer, const void *arguments, size_t begin,
                                  size_t end, Sink *sink) {
#ifdef __x86_64__
  if (cpu_simd() >= SIMD_AVX2)
    return (cpu_simd() == SIMD_AVX512 ? avx512_produce : avx2_produce)(producer, arguments, begin,
                                                                       end, sink);
#endif
  (void)producer, (void)arguments, (void)end, (void)sink;
  return begin;
}
