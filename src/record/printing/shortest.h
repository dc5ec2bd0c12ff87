/* Printing a float with the fewest digits that read back as it, by Giulietti's Schubfach method. */
#pragma once

#include "record/fields/types.h"
#include "record/numbers/decimal.h"
#include "record/numbers/powers.h"

/* The least float above 0 is 2 to this power. */
RECORD_HOT int float_least_exponent(FloatFormat format) {
  return 2 - (1 << (format.exponent_bits - 1)) - format.fraction_bits;
}

/* value * power / 2^128, rounded down and made odd if it is not whole, so that it compares with
 * even numbers as the true product does. The power is a little too great, which the test of the
 * fraction allows for. */
RECORD_HOT uint64_t product_to_odd(uint64_t value, uint128 power) {
  uint128 product = (power >> 64) * value + ((uint128)(uint64_t)power * value >> 64);
  return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

/* The shortest decimal, times 10^*tens, that rounds to significand * 2^twos. The unit 10^*tens is
 * chosen so that between one and ten of them span the numbers that do. `lopsided` says that the
 * float below is half as far away as the one above. */
RECORD_HOT uint64_t shortest_digits(uint64_t significand, int twos, bool lopsided, int *tens) {
  const int log10_of_2 = 1262611, log10_of_4_thirds = 524031; /* times 2^22 */
  *tens = (twos * log10_of_2 - (lopsided ? log10_of_4_thirds : 0)) >> 22;
  uint128 power = power_bits(-*tens) + 1;
  int shift = twos + power_log2(-*tens) + 1;
  /* These count quarters of the unit. An odd significand loses the ties at both ends. */
  uint64_t value = product_to_odd(4 * significand << shift, power);
  uint64_t least = product_to_odd((4 * significand - 2 + lopsided) << shift, power);
  uint64_t greatest = product_to_odd((4 * significand + 2) << shift, power);
  least += significand & 1;
  greatest -= significand & 1;

  uint64_t below = value / 4, round_below = below / 10 * 10;
  bool round_below_fits = least <= 4 * round_below;
  bool round_above_fits = 4 * (round_below + 10) <= greatest;
  bool above_is_nearer = value % 4 + below % 2 > 2;
  bool up = (4 * below < least) | (above_is_nearer & (4 * (below + 1) <= greatest));
  bool shorter = (below >= 10) & (round_below_fits | round_above_fits);
  return shorter ? round_below + 10 * round_above_fits : below + up;
}

/* The lowest `size` bytes, at most 16, lowest first. */
RECORD_HOT void put_wide_digits(Sink *sink, uint128 words, int size) {
  put_word(sink, (uint64_t)words, (unsigned)LESSER(size, 8));
  put_word(sink, (uint64_t)(words >> 64), (unsigned)GREATER(size - 8, 0));
}

/* Prints digits * 10^tens, of 1 to 17 digits: plainly from 1e-6 to below 1e21, else as 1.5e-7 or
 * 1e+21. The digits are padded to 17 so that their number takes no branch. */
RECORD_HOT void put_float_digits(Sink *sink, uint64_t digits, int tens, uint8_t mark) {
  int count = digit_count(digits), exponent = tens + count - 1;
  digits *= POWERS_OF_TEN[17 - count];
  uint32_t upper = (uint32_t)(digits / 100000000);
  uint8_t first = (uint8_t)('0' + upper / 100000000);
  uint64_t middle = eight_digits(upper % 100000000);
  uint64_t last = eight_digits((uint32_t)(digits % 100000000));
  uint128 rest = (uint128)last << 64 | middle;
  int rest_size = last != EIGHT_ZEROS     ? 16 - leading_zeros(last ^ EIGHT_ZEROS) / 8
                  : middle != EIGHT_ZEROS ? 8 - leading_zeros(middle ^ EIGHT_ZEROS) / 8
                                          : 0;
  bool plain = exponent >= -6 && exponent < 21;
  if (plain && exponent < 0) {
    put_word(sink, EIGHT_ZEROS ^ (uint64_t)(mark ^ '0') << 8, (unsigned)(1 - exponent));
    put_byte(sink, first);
    put_wide_digits(sink, rest, rest_size);
    return;
  }
  int before_mark = plain ? exponent : 0;
  put_byte(sink, first);
  put_wide_digits(sink, rest, LESSER(before_mark, 16));
  put_zeros(sink, before_mark - 16);
  if (rest_size > before_mark) {
    put_byte(sink, mark);
    put_wide_digits(sink, rest >> 8 * before_mark, rest_size - before_mark);
  }
  if (!plain) {
    put_byte(sink, 'e');
    put_byte(sink, exponent < 0 ? '-' : '+');
    put_unsigned(sink, (uint64_t)(exponent < 0 ? -exponent : exponent));
  }
}

/* Of the shortest decimals that read back as this float, which is not NaN, prints the nearest. */
RECORD_FN void float_put_shortest(Sink *sink, uint64_t bits, FloatFormat format, uint8_t mark) {
  uint64_t magnitude = bits & ~float_sign(format), one = (uint64_t)1 << format.fraction_bits;
  Sink local = *sink; /* stays in registers, since the bytes stored cannot alias it */
  if (magnitude != bits && magnitude != 0)
    put_byte(&local, '-');
  if (magnitude == 0) {
    put_byte(&local, '0');
  } else if (magnitude == float_infinity(format)) {
    put_word(&local, 'i' | 'n' << 8 | 'f' << 16, 3);
  } else {
    int step = GREATER((int)(magnitude >> format.fraction_bits), 1) - 1, tens;
    uint64_t significand = magnitude - (uint64_t)step * one;
    uint64_t digits = shortest_digits(significand, float_least_exponent(format) + step,
                                      significand == one && step > 0, &tens);
    put_float_digits(&local, digits, tens, mark);
  }
  sink->size = local.size;
}
