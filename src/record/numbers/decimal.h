/* Carrying between limbs, and printing decimal limbs exactly. */
#pragma once

#include "record/numbers/limbs.h"
#include "record/printing/sink.h"

enum { CARRY_LIMBS = 2 }; /* how far above its range a value can reach */

#define EIGHT_ZEROS UINT64_C(0x3030303030303030) /* as text */

RECORD_HOT uint32_t limb_base(bool binary) {
  return binary ? 1U << BINARY_LIMB_BITS : (uint32_t)DECIMAL_LIMB;
}

/* Adds a limb to the carry, and takes from that a digit from 0 to below the base. */
RECORD_HOT uint32_t carry_through(int64_t *carry, int64_t limb, bool binary) {
  const int64_t bias = INT64_MAX / DECIMAL_LIMB; /* makes the division round down */
  uint64_t total = (uint64_t)(*carry + limb);
  *carry = binary ? (int64_t)total >> BINARY_LIMB_BITS
                  : (int64_t)((total + (uint64_t)bias * DECIMAL_LIMB) / DECIMAL_LIMB) - bias;
  return (uint32_t)(total - (uint64_t)*carry * limb_base(binary));
}

/* The same for limbs of which most may be 0, as after one tiny term. It spares their divisions. */
RECORD_HOT uint32_t carry_through_sparse(int64_t *carry, int64_t limb, bool binary) {
  if (!limb && (uint64_t)(*carry + 1) <= 1)
    return (uint32_t)*carry & (limb_base(binary) - 1);
  return carry_through(carry, limb, binary);
}

/* One step, from the lowest up, of taking carried limbs from zero. */
RECORD_HOT uint32_t limb_negate(uint32_t limb, bool *borrow, bool binary) {
  limb += *borrow;
  *borrow = limb != 0;
  return limb ? limb_base(binary) - limb : 0;
}

/* A sign and a magnitude, whose limbs are below the base. The highest is not 0. */
typedef struct {
  const uint32_t *limbs;
  int low, count;
  bool negative;
} Carried;

/* Needs window.count + CARRY_LIMBS words. */
RECORD_HOT Carried limbs_carry(const int64_t *limbs, LimbRange range, uint32_t *words) {
  int64_t carry = 0;
  int count = 0;
  for (; count < range.count; count++)
    words[count] = carry_through_sparse(&carry, limbs[count], range.binary);
  while (carry != 0 && carry != -1)
    words[count++] = carry_through(&carry, 0, range.binary);
  bool negative = carry < 0;
  if (negative) {
    bool borrow = false;
    for (int k = 0; k < count; k++)
      words[k] = limb_negate(words[k], &borrow, range.binary);
    if (!borrow)
      words[count++] = 1;
  }
  while (count > 0 && words[count - 1] == 0)
    count--;
  Carried carried = {words, range.low, count, negative};
  return carried;
}

RECORD_HOT uint32_t carried_limb(Carried value, int place) {
  return (unsigned)(place - value.low) < (unsigned)value.count ? value.limbs[place - value.low] : 0;
}

RECORD_HOT void put_zeros(Sink *sink, int count) {
  for (; count > 0; count -= 8)
    put_word(sink, EIGHT_ZEROS, (unsigned)LESSER(count, 8));
}

/* Prints the first `count` of a limb's nine digits: at least one, and all if it is more. */
RECORD_HOT void put_limb(Sink *sink, uint32_t limb, int count) {
  put_byte(sink, (uint8_t)('0' + limb / 100000000));
  if (count == 2)
    put_byte(sink, (uint8_t)('0' + limb / 10000000 % 10));
  else if (count > 2)
    put_word(sink, eight_digits(limb % 100000000), (unsigned)LESSER(count - 1, 8));
}

/* Prints a decimal value that has no more than `decimals` decimals. */
RECORD_HOT void put_carried(Sink *sink, Carried value, int decimals, uint8_t mark) {
  if (value.negative && value.count)
    put_byte(sink, '-');
  int place = value.count ? GREATER(value.low + value.count - 1, 0) : 0;
  put_unsigned(sink, carried_limb(value, place));
  while (place > 0)
    put_limb(sink, carried_limb(value, --place), DECIMAL_LIMB_DIGITS);
  if (decimals)
    put_byte(sink, mark);
  for (; decimals > 0; decimals -= DECIMAL_LIMB_DIGITS)
    put_limb(sink, carried_limb(value, --place), decimals);
}

/* Prints units / 10^decimals. */
RECORD_HOT void put_scaled(Sink *sink, uint64_t units, int decimals, uint8_t mark) {
  int held = LESSER(decimals, 20);
  uint64_t whole = 0;
  if (held < 20) {
    whole = units / POWERS_OF_TEN[held];
    units %= POWERS_OF_TEN[held];
  }
  put_unsigned(sink, whole);
  if (decimals) {
    put_byte(sink, mark);
    put_zeros(sink, decimals - held);
    put_digits(sink, units, held);
  }
}

/* Whether the three highest limbs show that a value has more than so many digits, as most do after
 * one tiny term. All the others add less than 2^33 to them. */
RECORD_HOT bool plainly_exceeds(const int64_t *limbs, LimbRange range, int decimals, int digits) {
  int first = range.count - 3;
  if (first < 0 || (range.low + first) * DECIMAL_LIMB_DIGITS + decimals < digits)
    return false;
  int128 top =
      ((int128)limbs[first + 2] * DECIMAL_LIMB + limbs[first + 1]) * DECIMAL_LIMB + limbs[first];
  return (top < 0 ? -top : top) >> 34;
}

RECORD_COLD bool put_long_decimal(Sink *sink, const int64_t *limbs, LimbRange range, int decimals,
                                  int max_digits, uint8_t mark, uint32_t *scratch) {
  range.binary = false; /* as it was, but now the compiler knows the base */
  limbs = limbs_in_use(limbs, &range);
  if (plainly_exceeds(limbs, range, decimals, max_digits))
    return false;
  Carried value = limbs_carry(limbs, range, scratch);
  int top = value.count - 1;
  if (top >= 0 &&
      (value.low + top) * DECIMAL_LIMB_DIGITS + digit_count(value.limbs[top]) + decimals >
          max_digits)
    return false;
  Sink local = *sink; /* stays in registers, since the bytes stored cannot alias it */
  put_carried(&local, value, decimals, mark);
  sink->size = local.size;
  return true;
}

/* Prints a value whose whole part fits a word and whose fraction two limbs, or else gives false. */
RECORD_HOT bool put_short_decimal(Sink *sink, const int64_t *limbs, LimbRange range, int decimals,
                                  uint8_t mark) {
  const int64_t most = 2000000000; /* times the base, plus a limb, stays below 2^63 */
  int below = -range.low;
  if ((unsigned)below > (unsigned)LESSER(range.count, 2) || decimals > below * DECIMAL_LIMB_DIGITS)
    return false;
  int64_t whole = 0, carry = 0;
  for (int k = range.count; k-- > below;) {
    if (UNLIKELY(whole > most || whole < -most))
      return false;
    whole = whole * DECIMAL_LIMB + limbs[k];
  }
  uint32_t second = below > 1 ? carry_through(&carry, limbs[0], false) : 0;
  uint32_t first = below > 0 ? carry_through(&carry, limbs[below - 1], false) : 0;
  whole += carry;
  if (whole < 0) {
    put_byte(sink, '-');
    bool borrow = false;
    second = limb_negate(second, &borrow, false);
    first = limb_negate(first, &borrow, false);
    whole = -whole - borrow;
  }
  put_unsigned(sink, (uint64_t)whole);
  if (decimals) {
    put_byte(sink, mark);
    put_limb(sink, first, decimals);
    if (decimals > DECIMAL_LIMB_DIGITS)
      put_limb(sink, second, decimals - DECIMAL_LIMB_DIGITS);
  }
  return true;
}

/* Prints a value in a decimal range, a multiple of 10^-decimals, with that many decimals. If it
 * has more than `max_digits` significant digits, prints nothing and gives false. */
RECORD_HOT bool exact_put_decimal(Sink *sink, const int64_t *limbs, LimbRange range, int decimals,
                                  int max_digits, uint8_t mark, uint32_t *scratch) {
  if (LIKELY(decimals + 19 <= max_digits && put_short_decimal(sink, limbs, range, decimals, mark)))
    return true;
  Sink copy = *sink; /* so that the caller's need not have an address */
  bool fits = put_long_decimal(&copy, limbs, range, decimals, max_digits, mark, scratch);
  sink->size = copy.size;
  return fits;
}
