/* Whole numbers, as the arguments and results of functions. */
#pragma once

#include "record/numbers/arithmetic.h"

#define NO_INTEGER INT64_MIN /* a missing value */

/* One for each row, or with no `values` a constant. */
typedef struct {
  const int64_t *values;
  int64_t constant;
} Integers;

RECORD_HOT int64_t integer_at(const Integers *integers, size_t row) {
  return integers->values ? integers->values[row] : integers->constant;
}

/* Gives false if the value is missing, or reports it if it is no integer of 64 bits. */
RECORD_HOT bool integer_read(const ExactColumn *column, size_t row, uint32_t subject, int128 *value,
                             StepThread *thread) {
  uint64_t traits = *column_traits(column, row);
  Exact exact = exact_of(column, row);
  if (!(traits & TRAIT_PRESENT))
    return false;
  bool fits = !(traits & TRAIT_INFINITIES) && exact_integer(&exact, value, thread->scratch) &&
              *value >= INT64_MIN && *value <= UINT64_MAX;
  if (UNLIKELY(!fits))
    report(thread, row, FAULT_ARGUMENT_NOT_AN_INTEGER, subject);
  return fits;
}

/* The column's limbs are decimal, start at the units, and are enough. */
RECORD_HOT void integer_store(const ExactColumn *column, size_t row, bool present, int128 value) {
  uint64_t rest = present ? (uint64_t)(value < 0 ? -value : value) : 0;
  *column_traits(column, row) = present ? TRAIT_PRESENT : 0;
  for (int k = 0; k < column->range.count; k++, rest /= DECIMAL_LIMB)
    column_limbs(column, row)[k] = (int64_t)(rest % DECIMAL_LIMB) * (value < 0 ? -1 : 1);
}

/* Places and lengths in text. Any beyond the longest text are as good as that. */
typedef struct {
  ExactColumn numbers;
  uint32_t column;
  int64_t *counts;
} ReadCounts;

RECORD_HOT void read_count(const ReadCounts *job, size_t row, StepThread *thread) {
  int128 value = 0;
  job->counts[row] = integer_read(&job->numbers, row, job->column, &value, thread)
                         ? (int64_t)GREATER(LESSER(value, (int128)UINT32_MAX), -(int128)UINT32_MAX)
                         : NO_INTEGER;
}

/* In two's complement. */
typedef struct {
  ExactColumn left, right, result;
  uint32_t column;
} BitwiseAnd;

RECORD_HOT void bitwise_and(const BitwiseAnd *job, size_t row, StepThread *thread) {
  int128 a = 0, b = 0;
  bool present = *column_traits(&job->right, row) & TRAIT_PRESENT &&
                 integer_read(&job->left, row, job->column, &a, thread) &&
                 integer_read(&job->right, row, job->column, &b, thread);
  integer_store(&job->result, row, present, a & b);
}
