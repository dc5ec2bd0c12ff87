/* Exact numbers of any width, as limbs at fixed places. Adding two is adding limb to limb, with no
 * carry and no rescaling, so sums are the same in any order and on any device. */
#pragma once

#include "base/bytes.h"

enum { DECIMAL_LIMB_DIGITS = 9, DECIMAL_LIMB = 1000000000, BINARY_LIMB_BITS = 30 };

/* The places that a column of numbers covers: the value of limbs[] is the sum of
 * limbs[k] * base^(low + k), where the base is 10^9, or 2^30 if `binary`. A limb has its own sign,
 * and in a sum may be as large as 2^62 + 2^61. */
typedef struct {
  int32_t low, count;
  bool binary;
} LimbRange;

RECORD_HOT bool are_four_zeros(const int64_t *limbs) {
  return !(limbs[0] | limbs[1] | limbs[2] | limbs[3]);
}

/* Narrows a range to leave out the zeros at both its ends, and gives its new first limb. */
RECORD_HOT const int64_t *limbs_in_use(const int64_t *limbs, LimbRange *range) {
  int first = 0, end = range->count;
  while (end > 4 && are_four_zeros(limbs + end - 4))
    end -= 4;
  while (end > 0 && !limbs[end - 1])
    end--;
  while (first + 4 < end && are_four_zeros(limbs + first))
    first += 4;
  while (first < end && !limbs[first])
    first++;
  range->low += first, range->count = end - first;
  return limbs + first;
}
