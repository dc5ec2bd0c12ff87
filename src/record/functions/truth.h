/* Logic with three values, and choosing between two values by it. */
#pragma once

#include "record/numbers/arithmetic.h"

/* A function of two truths, as its nine results: for a left of false, true and unknown in turn,
 * those for a right of false, true and unknown. */
typedef struct {
  const Truth *left, *right;
  Truth table[3][3];
  Truth *result;
} CombineTruths;

RECORD_HOT void combine_truths(const CombineTruths *job, size_t row, StepThread *thread) {
  (void)thread;
  job->result[row] = job->table[job->left[row]][job->right[row]];
}

typedef struct {
  const Truth *truths;
  ExactColumn numbers;
} TruthsToNumbers;

RECORD_HOT void truth_to_number(const TruthsToNumbers *job, size_t row, StepThread *thread) {
  (void)thread;
  *column_traits(&job->numbers, row) = job->truths[row] == TRUTH_UNKNOWN ? 0 : TRAIT_PRESENT;
  *column_limbs(&job->numbers, row) = job->truths[row] == TRUTH_TRUE;
}

/* Marks the rows whose value is missing. Either `words` or `style` is given. */
typedef struct {
  const uint64_t *words;    /* one in each `stride` is `missing_word` for such a row */
  const NumberStyle *style; /* of `strings` */
  uint32_t stride;
  uint64_t missing_word;
  Strings strings;
  Type type;
  Truth *result;
} FindMissing;

RECORD_HOT void find_missing(const FindMissing *job, size_t row, StepThread *thread) {
  (void)thread;
  if (!job->style) {
    job->result[row] = job->words[row * job->stride] == job->missing_word;
    return;
  }
  Span value = without_padding(job->type, string_at(&job->strings, row));
  job->result[row] =
      type_is_numeric(job->type)
          ? !value.size || binary_is_missing(job->type, load_prefix(value.bytes, value.size))
          : text_is_missing(job->style, value) || is_missing_word(value);
}

/* Values of so many `words`: the first where the condition is true, and else the second. */
typedef struct {
  const Truth *conditions;
  const uint32_t *first, *second;
  uint32_t words;
  uint32_t *result;
} ChooseWords;

RECORD_HOT void choose_words(const ChooseWords *job, size_t row, StepThread *thread) {
  (void)thread;
  const uint32_t *chosen = job->conditions[row] == TRUTH_TRUE ? job->first : job->second;
  for (size_t at = row * job->words; at < (row + 1) * job->words; at++)
    job->result[at] = chosen[at];
}

/* The same for exact numbers. The result's range covers those of both. */
typedef struct {
  const Truth *conditions;
  ExactColumn first, second, result;
} ChooseExact;

RECORD_HOT void choose_exact(const ChooseExact *job, size_t row, StepThread *thread) {
  (void)thread;
  const ExactColumn *chosen = job->conditions[row] == TRUTH_TRUE ? &job->first : &job->second;
  *column_traits(&job->result, row) = *column_traits(chosen, row);
  for (int k = 0; k < job->result.range.count; k++)
    column_limbs(&job->result, row)[k] = limb_at(chosen, row, job->result.range.low + k);
}
