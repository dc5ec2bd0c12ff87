/* What record/numbers/exact.h should give, worked out the slow way in GMP's rationals. */
#ifndef GFILTERS_TESTS_RATIONAL_H
#define GFILTERS_TESTS_RATIONAL_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <gmp.h>

#include "record/numbers/exact.h"
#include "seeded.h"

static void scale(mpq_t value, unsigned long base, int exponent) {
  mpz_t power;
  mpz_init(power);
  mpz_ui_pow_ui(power, base, (unsigned long)abs(exponent));
  mpz_ptr side = exponent < 0 ? mpq_denref(value) : mpq_numref(value);
  mpz_mul(side, side, power);
  mpq_canonicalize(value);
  mpz_clear(power);
}

static void limbs_value(mpq_t value, const int64_t *limbs, LimbRange range) {
  mpz_ptr whole = mpq_numref(value);
  mpq_set_ui(value, 0, 1);
  for (int k = range.count; k-- > 0;) {
    mpz_mul_ui(whole, whole, limb_base(range.binary));
    (limbs[k] < 0 ? mpz_sub_ui : mpz_add_ui)(whole, whole, (unsigned long)labs(limbs[k]));
  }
  scale(value, limb_base(range.binary), range.low);
}

/* For a deviation this is the variance. */
static void reference_value(mpq_t value, const Exact *exact) {
  limbs_value(value, exact->sum, exact->sum_range);
  if (exact->form >= EXACT_RATIO) {
    mpq_t divisor;
    mpq_init(divisor);
    limbs_value(divisor, exact->squares, exact->squares_range);
    mpq_div(value, value, divisor);
    mpq_clear(divisor);
    return;
  }
  if (exact->form >= EXACT_VARIANCE) {
    mpq_t squares;
    mpq_init(squares);
    limbs_value(squares, exact->squares, exact->squares_range);
    scale(squares, exact->count, 1);
    mpq_mul(value, value, value);
    mpq_sub(value, squares, value);
    scale(value, exact->count - 1, -1);
    mpq_clear(squares);
  }
  if (exact->form != EXACT_VALUE)
    scale(value, exact->count, -1);
}

/* Rounds |value|, or its root, times base^exponent to a whole number; says whether it was one. */
static bool reference_round(mpz_t rounded, const mpq_t value, bool root, unsigned base,
                            int exponent) {
  mpq_t scaled, point;
  mpq_inits(scaled, point, NULL);
  mpq_abs(scaled, value);
  scale(scaled, base, root ? 2 * exponent : exponent);
  mpz_fdiv_q(rounded, mpq_numref(scaled), mpq_denref(scaled));
  if (root)
    mpz_sqrt(rounded, rounded);
  int side[2]; /* of the whole number below, and of halfway to the next */
  for (unsigned half = 0; half < 2; half++) {
    mpq_set_ui(point, half, 1 + half);
    mpz_addmul_ui(mpq_numref(point), rounded, 1 + half);
    if (root)
      mpq_mul(point, point, point);
    side[half] = mpq_cmp(scaled, point);
  }
  mpz_add_ui(rounded, rounded, side[1] > 0 || (side[1] == 0 && mpz_odd_p(rounded)));
  mpq_clears(scaled, point, NULL);
  return side[0] == 0;
}

static uint64_t reference_nearest(const mpq_t value, bool root, FloatFormat format) {
  int bias = (1 << (format.exponent_bits - 1)) - 1;
  int length =
      (int)mpz_sizeinbase(mpq_numref(value), 2) - (int)mpz_sizeinbase(mpq_denref(value), 2);
  int exponent = GREATER((root ? length / 2 : length) - 2, 1 - bias);
  mpz_t rounded;
  mpz_init(rounded);
  for (;; exponent++) {
    reference_round(rounded, value, root, 2, format.fraction_bits - exponent);
    if ((int)mpz_sizeinbase(rounded, 2) <= format.fraction_bits + 1)
      break;
  }
  uint64_t one = (uint64_t)1 << format.fraction_bits, bits = mpz_get_ui(rounded);
  mpz_clear(rounded);
  if (bits >= one)
    bits =
        exponent > bias ? float_infinity(format) : bits - one + one * (uint64_t)(exponent + bias);
  return bits && mpq_sgn(value) < 0 ? bits | float_sign(format) : bits;
}

/* Gives the number of significant digits too. */
static const char *reference_fixed(const mpq_t value, bool root, int decimals, int *digits) {
  static char text[TEXT_ROOM];
  mpz_t units;
  mpz_init(units);
  reference_round(units, value, root, 10, decimals);
  *digits = mpz_sgn(units) ? gmp_sprintf(text, "%Zd", units) : 0;
  int size =
      gmp_sprintf(text, "%s%0*Zd", *digits && mpq_sgn(value) < 0 ? "-" : "", decimals + 1, units);
  if (decimals) {
    memmove(text + size - decimals + 1, text + size - decimals, (size_t)decimals + 1);
    text[size - decimals] = ',';
  }
  mpz_clear(units);
  return text;
}

/* Finds the multiple of 10^tens nearest to a float that reads back as it, or gives 0. */
static uint64_t reference_multiple(const mpq_t value, uint64_t bits, FloatFormat format, int tens) {
  mpq_t candidate;
  mpq_init(candidate);
  reference_round(mpq_numref(candidate), value, false, 10, -tens);
  uint64_t nearest = mpz_get_ui(mpq_numref(candidate)), found = 0;
  const uint64_t tries[] = {nearest, nearest + 1, nearest - 1};
  for (int k = 0; k < 3 && !found; k++) {
    mpq_set_ui(candidate, tries[k], 1);
    scale(candidate, 10, tens);
    found = reference_nearest(candidate, false, format) == bits ? tries[k] : 0;
  }
  mpq_clear(candidate);
  return found;
}

static void reference_layout(char *text, uint64_t multiple, int tens) {
  static const char zeros[] = "00000000000000000000";
  char digits[24];
  int count = sprintf(digits, "%lu", multiple), point = count + tens;
  while (digits[count - 1] == '0')
    digits[--count] = 0;
  if (point > 21 || point < -5)
    sprintf(text, "%c%s%se%+d", digits[0], count > 1 ? "," : "", digits + 1, point - 1);
  else if (point <= 0)
    sprintf(text, "0,%.*s%s", -point, zeros, digits);
  else if (point < count)
    sprintf(text, "%.*s,%s", point, digits, digits + point);
  else
    sprintf(text, "%s%.*s", digits, point - count, zeros);
}

#endif
