/* Exact remainders of decimals, and the roundings to a multiple that follow from them. */
#pragma once

#include "record/numbers/arithmetic.h"

/* The kinds from OP_REMAINDER to OP_ROUND. The result's range covers those of the operands, with a
 * limb to spare. The sign of the divisor does not matter. */
typedef ExactOperation ExactDivision;

RECORD_HOT int64_t magnitude_at(const ExactColumn *column, size_t row, int place) {
  int64_t limb = limb_at(column, row, place);
  return limb < 0 ? -limb : limb;
}

/* Whether `factor` times the limbs, which fill the result's range, is at least the divisor. */
RECORD_HOT bool reaches_divisor(const ExactDivision *job, size_t row, const int64_t *limbs,
                                int64_t factor) {
  int64_t carry = 0;
  for (int k = 0; k < job->result.range.count; k++)
    carry_through(&carry,
                  factor * limbs[k] - magnitude_at(&job->right, row, job->result.range.low + k),
                  false);
  return carry >= 0;
}

/* Long division, a digit at a time, into limbs that start as zeros. */
RECORD_COLD void long_remainder(ExactDivision job, size_t row, int64_t *limbs) {
  LimbRange range = job.result.range;
  int top = range.count - 1;
  while (top > 0 && !limb_at(&job.left, row, range.low + top))
    top--;
  for (; top >= 0; top--) {
    int64_t digits = magnitude_at(&job.left, row, range.low + top);
    for (int64_t unit = DECIMAL_LIMB / 10; unit; unit /= 10) {
      for (int k = 0; k < range.count; k++)
        limbs[k] *= 10;
      limbs[0] += digits / unit % 10;
      for (limbs_normalise(limbs, range); reaches_divisor(&job, row, limbs, 1);
           limbs_normalise(limbs, range))
        for (int k = 0; k < range.count; k++)
          limbs[k] -= magnitude_at(&job.right, row, range.low + k);
    }
  }
}

/* The remainder of the magnitudes, for a divisor other than 0. */
RECORD_HOT void magnitude_remainder(const ExactDivision *job, size_t row, int64_t *limbs) {
  LimbRange range = job->result.range;
  int lowest = 0, highest = range.count - 1;
  while (!limb_at(&job->right, row, range.low + lowest))
    lowest++;
  while (!limb_at(&job->right, row, range.low + highest))
    highest--;
  if (UNLIKELY(highest > lowest + 1)) {
    long_remainder(*job, row, limbs);
    return;
  }
  uint64_t rest = 0, divisor = (uint64_t)(magnitude_at(&job->right, row, range.low + lowest) +
                                          magnitude_at(&job->right, row, range.low + lowest + 1) *
                                              DECIMAL_LIMB);
  for (int k = range.count - 2; k >= lowest; k--) {
    uint64_t limb = (uint64_t)magnitude_at(&job->left, row, range.low + k);
    rest = LIKELY(rest < DECIMAL_LIMB)
               ? (rest * DECIMAL_LIMB + limb) % divisor
               : (uint64_t)(((uint128)rest * DECIMAL_LIMB + limb) % divisor);
  }
  for (int k = 0; k < lowest; k++)
    limbs[k] = magnitude_at(&job->left, row, range.low + k);
  limbs[lowest] = (int64_t)(rest % DECIMAL_LIMB),
  limbs[lowest + 1] = (int64_t)(rest / DECIMAL_LIMB);
}

/* A remainder has the sign of the dividend. A multiple has the decimals of the divisor, and halves
 * round away from zero. */
RECORD_HOT void exact_divide(const ExactDivision *job, size_t row, StepThread *thread) {
  uint64_t a = *column_traits(&job->left, row), b = *column_traits(&job->right, row);
  LimbRange range = job->result.range;
  int64_t *limbs = column_limbs(&job->result, row), sign = column_sign(&job->left, row);
  for (int k = 0; k < range.count; k++)
    limbs[k] = 0;
  bool present = a & b & TRAIT_PRESENT, by_zero = !column_sign(&job->right, row);
  bool is_undefined = (job->kind == OP_REMAINDER ? a | b : b) & TRAIT_INFINITIES;
  if (UNLIKELY(!present || by_zero || (a | b) & TRAIT_INFINITIES)) {
    if (present && (by_zero || is_undefined))
      report(thread, row, by_zero ? FAULT_DIVISION_BY_ZERO : FAULT_UNDEFINED, job->column);
    *column_traits(&job->result, row) = present && !by_zero && !is_undefined ? a : 0;
    return;
  }
  magnitude_remainder(job, row, limbs);
  int64_t any = 0;
  for (int k = 0; k < range.count; k++)
    any |= limbs[k];
  bool goes_outward = job->kind == OP_ROUND ? reaches_divisor(job, row, limbs, 2)
                                            : any && (sign > 0) == (job->kind == OP_CEILING);
  for (int k = 0; k < range.count; k++)
    limbs[k] = sign * (job->kind == OP_REMAINDER
                           ? limbs[k]
                           : magnitude_at(&job->left, row, range.low + k) - limbs[k] +
                                 goes_outward * magnitude_at(&job->right, row, range.low + k));
  limbs_normalise(limbs, range);
  for (int k = 0; k < range.count; k++)
    if (limbs[k])
      tally_places(thread, (range.low + k) * DECIMAL_LIMB_DIGITS,
                   (range.low + k) * DECIMAL_LIMB_DIGITS);
  *column_traits(&job->result, row) = job->kind == OP_REMAINDER ? traits_join(a, b) : b;
}
