/* What a step has besides its arguments. A step is a function of one record, which a back end runs
 * for every record in any order; a producer is a step that also writes bytes to a sink. */
#pragma once

#include "record/fault.h"
#include "record/printing/sink.h"

/* What steps found. Threads' tallies combine by OR of the flags and the greatest of the rest, and
 * zero is the empty tally. */
typedef struct {
  uint64_t fault; /* the complement of the least fault code */
  uint32_t flags;
  uint32_t below, above; /* the reach of the digits seen, from PLACE_BIAS */
  uint32_t longest;      /* of the texts that results repeat */
} Tally;

enum {
  FOUND_SKIPPED = 1,   /* a record that is no row */
  FOUND_BARE = 2,      /* a row of bare separators */
  FOUND_LONG_TEXT = 4, /* a Text that points into the batch */
  FOUND_NEW_KEY = 8,
  FOUND_TIME_PAIR = 16,
  FOUND_NUMBER_PAIR = 32,
  FOUND_ODD_FLOAT = 64, /* NaN or -0, whose bits do not follow from their place in the order */
  FOUND_OPEN_SEARCH = 128
};

/* A value of SQL's logic. */
typedef uint8_t Truth;
enum { TRUTH_FALSE, TRUTH_TRUE, TRUTH_UNKNOWN };

/* What becomes of the faults of each row. Either may be NULL. */
typedef struct {
  const Truth *guard; /* only those of rows that it calls true count */
  Truth *failed;      /* is made true for rows that have one */
} FaultRules;

typedef struct {
  Tally tally;
  FaultRules rules;
  uint32_t *scratch;    /* as many words as the worker asked for */
  const uint8_t *place; /* where a producer's bytes for this record end up; NULL while measuring */
} StepThread;

#define NO_FAULT UINT64_MAX

enum { FAULT_SUBJECTS = 1 << 24 };

/* Codes order by row, then kind, then subject. */
RECORD_HOT uint64_t fault_code(size_t row, FaultKind kind, uint32_t subject) {
  return (uint64_t)row << 32 | (uint64_t)kind << 24 | subject;
}

RECORD_HOT size_t fault_row(uint64_t code) { return code >> 32; }
RECORD_HOT FaultKind fault_kind(uint64_t code) { return (FaultKind)(code >> 24 & 0xff); }
RECORD_HOT uint32_t fault_subject(uint64_t code) { return code % FAULT_SUBJECTS; }

/* A step that reports a fault still leaves a harmless result, since later steps read it. */
RECORD_HOT void report(StepThread *thread, size_t row, FaultKind kind, uint32_t subject) {
  if (thread->rules.guard && thread->rules.guard[row] != TRUTH_TRUE)
    return;
  if (thread->rules.failed)
    thread->rules.failed[row] = TRUTH_TRUE;
  thread->tally.fault = GREATER(thread->tally.fault, ~fault_code(row, kind, subject));
}

/* Makes a word that other threads may be raising too at least `value`. */
RECORD_HOT void raise_shared(uint32_t *word, uint32_t value) {
#ifdef __CUDACC__
  if (value > __ldcg(word))
    atomicMax(word, value);
#else
  uint32_t held = __atomic_load_n(word, __ATOMIC_RELAXED);
  while (UNLIKELY(value > held) &&
         !__atomic_compare_exchange_n(word, &held, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    continue;
#endif
}

/* Where the bytes just produced will stay, or NULL if the producer is going to be run again. */
RECORD_HOT const uint8_t *produced_at(const StepThread *thread, const Sink *sink) {
  return sink->size <= sink->room ? thread->place : NULL;
}

/* How many records ahead the CPU asks for memory. The GPU hides the wait with other threads. */
enum { LOOKAHEAD = 48 };
#ifdef __CUDACC__
#define PREFETCH_IF(condition, address) ((void)0)
#else
#define PREFETCH_IF(condition, address) ((condition) ? __builtin_prefetch(address) : (void)0)
#endif
