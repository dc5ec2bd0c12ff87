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
