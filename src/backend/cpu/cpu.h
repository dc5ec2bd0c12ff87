/* The back end on the CPU. */
#pragma once

#include "backend/backend.h"
#include "base/pages.h"

const Backend *cpu_backend(void);

/* Its parts, as Backend describes them. */
void cpu_each(Worker *worker, Step step, const void *arguments, size_t count);
Bytes cpu_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                  Arena *arena, bool joined);
Boundaries cpu_find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *bytes,
                               size_t size, bool quoted);
void cpu_fold(Worker *worker, const Fold *fold);
uint32_t cpu_inclusive_sum(Worker *worker, uint32_t *values, size_t count);
void cpu_sort(Worker *worker, Item *items, size_t count);
void *cpu_sort_words(Worker *worker, void *words, void *spare, size_t count, unsigned size);

/* How many records ahead a loop that does little else asks for memory. */
enum { FAR_LOOKAHEAD = 64 };

/* All of a state of up to so many words. */
enum { PREFETCHED_STATE = 17 };

RECORD_HOT void prefetch_state(const uint64_t *state, size_t words) {
  __builtin_prefetch(state, 1), __builtin_prefetch(state + words - 1, 1);
  PREFETCH_IF(words > 9, state + words / 2);
}

/* What a worker's `device` points to. */
typedef struct {
  Tally tally;
  Arena
      call; /* for the call under way; a wide table makes too many to keep theirs in the scratch */
} CpuWorker;

/* Begins a call with so many threads, and ends it by adding what they found to the tally. */
StepThread *cpu_step_threads(Worker *worker, unsigned count);
void cpu_tally(Worker *worker, const StepThread *step_threads, unsigned count);

/* The instructions that may be used: what the processor has, or less if $GFILTERS_SIMD says so. */
typedef enum { SIMD_PORTABLE, SIMD_AVX2, SIMD_AVX512 } Simd;
Simd cpu_simd(void);

#ifdef __x86_64__
#define FOR_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,pclmul,movbe")))
#define FOR_AVX512                                                                                 \
  __attribute__((target("avx512f,avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi2,"                 \
                        "bmi,bmi2,lzcnt,popcnt,pclmul")))
#else
#define FOR_AVX2
#endif

/* A loop for any processor and one for AVX2, by the DEFINE_LOOP of the file that uses these. */
#define DEFINE_LOOPS(Arguments, function)                                                          \
  DEFINE_LOOP(function##_portable, , Arguments, function)                                          \
  DEFINE_LOOP(function##_avx2, FOR_AVX2, Arguments, function)
#define NAME_LOOPS(Arguments, function) {function##_portable, function##_avx2},

/* How many of a worker's threads are worth starting for so many records. */
static inline unsigned cpu_threads_for(const Worker *worker, size_t count) {
  return (unsigned)LESSER(worker->threads, count / 8192 + 1);
}
