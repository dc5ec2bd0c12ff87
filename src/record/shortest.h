/* Printing a float with the fewest digits that read back as it, by Giulietti's Schubfach method. */
#ifndef GFILTERS_RECORD_SHORTEST_H
#define GFILTERS_RECORD_SHORTEST_H

#include "record/decimal.h"
#include "record/powers.h"
#include "record/types.h"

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

RECORD_HOT void drop_zeros(uint64_t *digits, int *tens, uint32_t power, int count) {
  bool divides = *digits % power == 0;
  *digits = divides ? *digits / power : *digits;
  *tens += divides ? count : 0;
}

/* Prints digits * 10^tens, not 0: plainly from 1e-6 to below 1e21, else as 1.5e-7 or 1e+21. */
RECORD_HOT void put_float_digits(Sink *sink, uint64_t digits, int tens, uint8_t mark) {
  drop_zeros(&digits, &tens, 10, 1);
  if (digits % 10 == 0) {
    drop_zeros(&digits, &tens, 100000000, 8);
    drop_zeros(&digits, &tens, 10000, 4);
    drop_zeros(&digits, &tens, 100, 2);
    drop_zeros(&digits, &tens, 10, 1);
  }
  int exponent = tens + digit_count(digits) - 1;
  bool plain = exponent >= -6 && exponent < 21;
  put_scaled(sink, digits, plain ? GREATER(-tens, 0) : exponent - tens, mark);
  if (plain) {
    put_zeros(sink, tens);
  } else {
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

#endif
