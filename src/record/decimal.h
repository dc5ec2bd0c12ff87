/* Carrying between limbs, and printing decimal limbs exactly. */
#ifndef GFILTERS_RECORD_DECIMAL_H
#define GFILTERS_RECORD_DECIMAL_H

#include "record/limbs.h"
#include "record/sink.h"

enum { CARRY_LIMBS = 2 }; /* how far above its window a value can reach */

RECORD_HOT uint32_t limb_base(bool binary) {
  return binary ? 1U << BINARY_LIMB_BITS : (uint32_t)DECIMAL_LIMB;
}

/* Adds a limb to the carry, and takes from that a digit from 0 to below the base. */
RECORD_HOT uint32_t limb_carry(int64_t *carry, int64_t limb, bool binary) {
  const int64_t bias = INT64_MAX / DECIMAL_LIMB; /* makes the division round down */
  uint64_t total = (uint64_t)(*carry + limb);
  *carry = binary ? (int64_t)total >> BINARY_LIMB_BITS
                  : (int64_t)((total + (uint64_t)bias * DECIMAL_LIMB) / DECIMAL_LIMB) - bias;
  return (uint32_t)(total - (uint64_t)*carry * limb_base(binary));
}

/* A sign and a magnitude, whose limbs are below the base. The highest is not 0. */
typedef struct {
  const uint32_t *limbs;
  int low, count;
  bool negative;
} Carried;

/* Needs window.count + CARRY_LIMBS words. */
RECORD_HOT Carried limbs_carry(const int64_t *limbs, Window window, uint32_t *words) {
  int64_t carry = 0;
  int count = 0;
  for (; count < window.count; count++)
    words[count] = limb_carry(&carry, limbs[count], window.binary);
  while (carry != 0 && carry != -1)
    words[count++] = limb_carry(&carry, 0, window.binary);
  bool negative = carry < 0;
  if (negative) {
    uint32_t borrow = 0;
    for (int k = 0; k < count; k++) {
      uint32_t taken = words[k] + borrow;
      borrow = taken != 0;
      words[k] = borrow ? limb_base(window.binary) - taken : 0;
    }
    if (!borrow)
      words[count++] = 1;
  }
  while (count > 0 && words[count - 1] == 0)
    count--;
  Carried carried = {words, window.low, count, negative};
  return carried;
}

RECORD_HOT uint32_t carried_limb(Carried value, int place) {
  return (unsigned)(place - value.low) < (unsigned)value.count ? value.limbs[place - value.low] : 0;
}

RECORD_HOT void put_zeros(Sink *sink, int count) {
  for (; count > 0; count -= 8)
    put_word(sink, 0x3030303030303030U, (unsigned)LESSER(count, 8));
}

RECORD_HOT void put_decimal_limb(Sink *sink, uint32_t limb) {
  put_byte(sink, (uint8_t)('0' + limb / 100000000));
  put_few_digits(sink, limb % 100000000, 8);
}

/* Prints a decimal value that has no more than `decimals` decimals. */
RECORD_HOT void put_carried(Sink *sink, Carried value, int decimals, uint8_t mark) {
  if (value.negative && value.count)
    put_byte(sink, '-');
  int place = value.count ? GREATER(value.low + value.count - 1, 0) : 0;
  put_unsigned(sink, carried_limb(value, place));
  while (place > 0)
    put_decimal_limb(sink, carried_limb(value, --place));
  if (decimals)
    put_byte(sink, mark);
  for (; decimals >= DECIMAL_LIMB_DIGITS; decimals -= DECIMAL_LIMB_DIGITS)
    put_decimal_limb(sink, carried_limb(value, --place));
  if (decimals) {
    uint64_t head = carried_limb(value, place - 1) * POWERS_OF_TEN[decimals] / DECIMAL_LIMB;
    put_few_digits(sink, (uint32_t)head, decimals);
  }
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

RECORD_COLD bool put_long_decimal(Sink *sink, const int64_t *limbs, Window window, int decimals,
                                  int max_digits, uint8_t mark, uint32_t *scratch) {
  window.binary = false; /* as it was, but now the compiler knows the base */
  Carried value = limbs_carry(limbs, window, scratch);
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

/* Prints a value whose whole part and fraction each fit a word, or else gives false. */
RECORD_HOT bool put_short_decimal(Sink *sink, const int64_t *limbs, Window window, int decimals,
                                  uint8_t mark) {
  const int64_t most = 2000000000; /* times the base, plus a limb, stays below 2^63 */
  int below = -window.low;
  if ((unsigned)below > (unsigned)LESSER(window.count, 2) || decimals > below * DECIMAL_LIMB_DIGITS)
    return false;
  int64_t whole = 0, carry = 0;
  for (int k = window.count; k-- > below;) {
    if (UNLIKELY(whole > most || whole < -most))
      return false;
    whole = whole * DECIMAL_LIMB + limbs[k];
  }
  uint64_t fraction = below > 0 ? limb_carry(&carry, limbs[0], false) : 0;
  if (below > 1)
    fraction += (uint64_t)limb_carry(&carry, limbs[1], false) * DECIMAL_LIMB;
  whole += carry;
  if (whole < 0) {
    put_byte(sink, '-');
    whole = -whole - (fraction != 0);
    fraction = fraction ? POWERS_OF_TEN[below * DECIMAL_LIMB_DIGITS] - fraction : 0;
  }
  put_unsigned(sink, (uint64_t)whole);
  if (decimals) {
    put_byte(sink, mark);
    put_digits(sink,
               below == 1 ? fraction * POWERS_OF_TEN[decimals] / DECIMAL_LIMB
                          : fraction / POWERS_OF_TEN[2 * DECIMAL_LIMB_DIGITS - decimals],
               decimals);
  }
  return true;
}

/* Prints a value in a decimal window, a multiple of 10^-decimals, with that many decimals. If it
 * has more than `max_digits` significant digits, prints nothing and gives false. */
RECORD_HOT bool exact_put_decimal(Sink *sink, const int64_t *limbs, Window window, int decimals,
                                  int max_digits, uint8_t mark, uint32_t *scratch) {
  if (LIKELY(decimals + 19 <= max_digits && put_short_decimal(sink, limbs, window, decimals, mark)))
    return true;
  Sink copy = *sink; /* so that the caller's need not have an address */
  bool fits = put_long_decimal(&copy, limbs, window, decimals, max_digits, mark, scratch);
  sink->size = copy.size;
  return fits;
}

#endif
