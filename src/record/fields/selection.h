/* Choosing some of a batch's rows. */
#pragma once

#include "record/fields/rows.h"
#include "record/step.h"

typedef struct {
  const Truth *truths;
  uint32_t *flags;
} FlagTrue;

RECORD_HOT void flag_true(const FlagTrue *job, size_t row, StepThread *thread) {
  (void)thread;
  job->flags[row] = job->truths[row] == TRUTH_TRUE;
}

/* Inverts a running count of flags: the place of each flag, in order, and then `count`. */
typedef struct {
  const uint32_t *running;
  uint32_t *places;
  size_t count;
} ListFlagged;

RECORD_HOT void list_flagged(const ListFlagged *job, size_t i, StepThread *thread) {
  (void)thread;
  uint32_t before = i ? job->running[i - 1] : 0;
#ifdef __CUDACC__
  if (job->running[i] != before)
    job->places[before] = (uint32_t)i;
#else /* where a filter's branch would be mispredicted */
  uint32_t unused, *places[2] = {&unused, job->places + before};
  *places[job->running[i] != before] = (uint32_t)i;
#endif
  if (i + 1 == job->count)
    job->places[job->running[i]] = (uint32_t)job->count;
}

/* A selection of a selection, as one. */
typedef struct {
  const uint32_t *earlier, *later;
  uint32_t *places;
} ComposeSelections;

RECORD_HOT void compose_selection(const ComposeSelections *job, size_t i, StepThread *thread) {
  (void)thread;
  job->places[i] = job->earlier[job->later[i]];
}

/* The strings that `places` names, side by side. */
typedef struct {
  Strings strings;
  const uint32_t *places;
} SelectStrings;

RECORD_HOT void select_string(const SelectStrings *job, size_t i, Sink *sink, StepThread *thread) {
  (void)thread;
  put_span(sink, string_at(&job->strings, job->places[i]));
}

/* A span for each string. Those of rows that `absent` marks are empty. */
typedef struct {
  Strings strings;
  const uint8_t *absent; /* may be NULL */
  Span *spans;
} ListStrings;

RECORD_HOT void list_string(const ListStrings *job, size_t row, StepThread *thread) {
  (void)thread;
  Span string = string_at(&job->strings, row);
  job->spans[row] = span_of(string.bytes, job->absent && job->absent[row] ? 0 : string.size);
}

typedef struct {
  RowNumbers numbers;
  uint64_t *words;
} ListRowNumbers;

RECORD_HOT void list_row_number(const ListRowNumbers *job, size_t row, StepThread *thread) {
  (void)thread;
  job->words[row] = row_number(&job->numbers, row);
}
