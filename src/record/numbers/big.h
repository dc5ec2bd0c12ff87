/* Natural numbers of any size, in memory that the caller provides and has made large enough. */
#pragma once

#include <math.h>

#include "base/bytes.h"

/* Words in base 2^32, the lowest first. The highest is not 0, so zero has none. */
typedef struct {
  uint32_t *words;
  int size;
} Big;

enum { FIVES_IN_WORD = 13 }; /* the highest power of five below 2^32 */

/* Both need a value that is not 0. */
RECORD_HOT int bit_length(uint64_t value) { return 64 - leading_zeros(value); }

RECORD_HOT int wide_bit_length(uint128 value) {
  uint64_t high = (uint64_t)(value >> 64);
  return high ? 64 + bit_length(high) : bit_length((uint64_t)value);
}

/* For exponents from 0 to 19. */
RECORD_HOT uint64_t power_of_five(int exponent) { return POWERS_OF_TEN[exponent] >> exponent; }

RECORD_FN Big big_zero(uint32_t *words) {
  Big big = {words, 0};
  return big;
}

RECORD_FN uint32_t big_word(const Big *big, int at) {
  return at >= 0 && at < big->size ? big->words[at] : 0;
}

RECORD_FN void big_trim(Big *big) {
  while (big->size > 0 && big->words[big->size - 1] == 0)
    big->size--;
}

RECORD_FN int big_bit_length(const Big *big) {
  return big->size ? 32 * (big->size - 1) + bit_length(big->words[big->size - 1]) : 0;
}

RECORD_FN uint128 big_low_bits(const Big *big) {
  uint128 value = 0;
  for (int k = LESSER(big->size, 4); k-- > 0;)
    value = value << 32 | big->words[k];
  return value;
}

RECORD_FN bool big_less(const Big *a, const Big *b) {
  if (a->size != b->size)
    return a->size < b->size;
  int k = a->size - 1;
  while (k >= 0 && a->words[k] == b->words[k])
    k--;
  return k >= 0 && a->words[k] < b->words[k];
}

/* a -= b, which must not be the greater. */
RECORD_FN void big_subtract(Big *a, const Big *b) {
  uint64_t borrow = 0;
  for (int k = 0; k < a->size; k++) {
    uint64_t difference = (uint64_t)a->words[k] - big_word(b, k) - borrow;
    a->words[k] = (uint32_t)difference;
    borrow = difference >> 63;
  }
  big_trim(a);
}

/* big = big * factor + addend, where the factor is not 0. */
RECORD_FN void big_multiply_add(Big *big, uint64_t factor, uint64_t addend) {
  for (int k = 0; k < big->size; k++) {
    uint128 product = (uint128)big->words[k] * factor + addend;
    big->words[k] = (uint32_t)product;
    addend = (uint64_t)(product >> 32);
  }
  for (; addend; addend >>= 32)
    big->words[big->size++] = (uint32_t)addend;
}

RECORD_FN Big big_square(const Big *big, uint32_t *words) {
  Big square = {words, 2 * big->size};
  for (int i = 0; i < big->size; i++) {
    uint64_t carry = 0;
    for (int k = 0; k < big->size; k++) {
      carry += (uint64_t)big->words[i] * big->words[k] + (i ? words[i + k] : 0);
      words[i + k] = (uint32_t)carry;
      carry >>= 32;
    }
    words[i + big->size] = (uint32_t)carry;
  }
  big_trim(&square);
  return square;
}

/* Divides, rounding down, and gives the remainder. */
RECORD_FN uint64_t big_divide(Big *big, uint64_t divisor) {
  uint64_t remainder = 0;
  for (int k = big->size; k-- > 0;) {
    uint128 part = (uint128)remainder << 32 | big->words[k];
    big->words[k] = (uint32_t)(remainder >> 32 ? part / divisor : (uint64_t)part / divisor);
    remainder = (uint64_t)part - big->words[k] * divisor;
  }
  big_trim(big);
  return remainder;
}

RECORD_FN void big_shift_left(Big *big, int bits) {
  if (big->size == 0)
    return;
  int size = (big_bit_length(big) + bits + 31) / 32;
  for (int k = size; k-- > 0;) {
    int from = k - bits / 32;
    uint64_t pair = (uint64_t)big_word(big, from) << 32 | big_word(big, from - 1);
    big->words[k] = (uint32_t)(pair << bits % 32 >> 32);
  }
  big->size = size;
}

/* Says whether a bit that was set is lost. */
RECORD_FN bool big_shift_right(Big *big, int bits) {
  int skipped = LESSER(bits / 32, big->size);
  uint32_t lost = big_word(big, skipped) & ((1U << bits % 32) - 1);
  for (int k = 0; k < skipped; k++)
    lost |= big->words[k];
  for (int k = skipped; k < big->size; k++) {
    uint64_t pair = (uint64_t)big_word(big, k + 1) << 32 | big->words[k];
    big->words[k - skipped] = (uint32_t)(pair >> bits % 32);
  }
  big->size -= skipped;
  big_trim(big);
  return lost != 0;
}

/* Multiplies by 2^twos * 5^fives, rounding down, and says whether that lost anything. */
RECORD_COLD bool big_scale(Big *big, int twos, int fives) {
  bool inexact = false;
  for (int left = fives; left > 0; left -= FIVES_IN_WORD)
    big_multiply_add(big, power_of_five(LESSER(left, (int)FIVES_IN_WORD)), 0);
  if (twos > 0)
    big_shift_left(big, twos);
  else if (twos < 0)
    inexact = big_shift_right(big, -twos);
  for (int left = -fives; left > 0; left -= FIVES_IN_WORD)
    inexact |= big_divide(big, power_of_five(LESSER(left, (int)FIVES_IN_WORD))) != 0;
  return inexact;
}

/* Gives the quotient, rounded down. Leaves the remainder in `big`, both it and the divisor scaled
 * by a power of two. Each word of the quotient is first guessed too low, by 3 at most. */
RECORD_COLD Big big_quotient(Big *big, Big *divisor, uint32_t *words) {
  int size = divisor->size, shift = 32 * size - big_bit_length(divisor);
  big_shift_left(big, shift), big_shift_left(divisor, shift);
  Big quotient = {words, GREATER(big->size - size + 1, 0)};
  for (int at = quotient.size; at-- > 0;) {
    uint64_t top = (uint64_t)big_word(big, at + size) << 32 | big_word(big, at + size - 1);
    uint64_t guess = top / ((uint64_t)divisor->words[size - 1] + 1), borrow = 0;
    Big upper = {big->words + at, GREATER(big->size - at, 0)};
    for (int k = 0; k < upper.size; k++) {
      uint32_t word = upper.words[k];
      borrow += guess * big_word(divisor, k);
      upper.words[k] = word - (uint32_t)borrow;
      borrow = (borrow >> 32) + (word < (uint32_t)borrow);
    }
    for (big_trim(&upper); !big_less(&upper, divisor); guess++)
      big_subtract(&upper, divisor);
    big_trim(big);
    words[at] = (uint32_t)guess;
  }
  big_trim(&quotient);
  return quotient;
}

RECORD_FN void big_flip_bit(Big *big, int bit) {
  while (big->size <= bit / 32)
    big->words[big->size++] = 0;
  big->words[bit / 32] ^= 1U << bit % 32;
  big_trim(big);
}

/* The square root, rounded down, of a value from 1 to 2^124. One step of Newton's method from the
 * double's root lands on it or just above. */
RECORD_FN uint64_t wide_root(uint128 value) {
  double rough = (double)(uint64_t)(value >> 64) * 18446744073709551616.0 + (double)(uint64_t)value;
  uint64_t root = (uint64_t)sqrt(rough);
  root = (root + (uint64_t)(value / root)) / 2;
  return root - ((uint128)root * root > value);
}

/* Gives the square root, rounded down, and leaves the remainder in `big`. */
RECORD_COLD Big big_root(Big *big, uint32_t *words) {
  Big root = big_zero(words);
  int length = big_bit_length(big);
  if (length > 0 && length <= 124) {
    uint128 value = big_low_bits(big);
    uint64_t small = wide_root(value);
    big_multiply_add(&root, 1, small);
    big->size = 0;
    big_multiply_add(big, 1, (uint64_t)value - small * small);
    return root;
  }
  for (int bit = (length - 1) & ~1; bit >= 0; bit -= 2) {
    big_flip_bit(&root, bit);
    bool fits = !big_less(big, &root);
    if (fits)
      big_subtract(big, &root);
    big_flip_bit(&root, bit);
    big_shift_right(&root, 1);
    if (fits)
      big_flip_bit(&root, bit);
  }
  return root;
}
