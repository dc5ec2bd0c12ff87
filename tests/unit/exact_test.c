/* Checks record/numbers/exact.h against GMP's rationals and the C library's conversions. An
 * argument multiplies the number of random cases. */
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "rational.h"
#include "record/numbers/exact.h"
#include "record/numbers/number.h"
#include "seeded.h"

enum { MOST_LIMBS = 5200 };

static const TypeKind FLOAT_KINDS[] = {TYPE_F16, TYPE_BF16, TYPE_F32, TYPE_F64};
static int64_t sum_limbs[MOST_LIMBS], square_limbs[MOST_LIMBS];

/* ---- Checks of one exact value ---- */

static void print_limbs(const char *name, const int64_t *limbs, LimbRange range) {
  printf("%s, in base %u from place %d:", name, limb_base(range.binary), range.low);
  for (int k = 0; k < range.count; k++)
    printf(" %ld", limbs[k]);
  printf("\n");
}

static _Noreturn void fail(const Exact *exact, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  gmp_vprintf(format, arguments);
  va_end(arguments);
  printf("\n");
  if (exact) {
    printf("form %d, count %lu\n", exact->form, exact->count);
    print_limbs("sum", exact->sum, exact->sum_range);
    print_limbs("squares", exact->squares, exact->squares_range);
  }
  exit(1);
}

/* No more than was asked for, so that a sanitizer sees any overrun. */
static uint32_t *scratch_for(const Exact *exact, int decimals) {
  size_t size = 4 * exact_scratch_words(exact->sum_range, exact->squares_range, decimals);
  return memset(malloc(size), 0xa5, size);
}

static void check_nearest(const Exact *exact, const mpq_t value, uint32_t *scratch) {
  for (int k = 0; k < 4; k++) {
    FloatFormat format = float_format(FLOAT_KINDS[k]);
    uint64_t expected = reference_nearest(value, form_is_root(exact->form), format);
    uint64_t got = exact_nearest(exact, format, scratch);
    if (got != expected)
      fail(exact, "nearest with %d bits: %lx, not %lx", format.fraction_bits, got, expected);
  }
}

static void check_integer(const Exact *exact, const mpq_t value, uint32_t *scratch) {
  mpz_t expected;
  mpz_init(expected);
  bool whole = reference_round(expected, value, form_is_root(exact->form), 2, 0) &&
               mpz_sizeinbase(expected, 2) <= 126;
  int128 magnitude = (int128)((uint128)mpz_getlimbn(expected, 1) << 64 | mpz_getlimbn(expected, 0));
  int128 got = 0;
  if (exact_integer(exact, &got, scratch) != whole || (whole && got != magnitude * mpq_sgn(value)))
    fail(exact, "integer: expected %s %Zd", whole ? "magnitude" : "a refusal of", expected);
  mpz_clear(expected);
}

static void check_decimal(const Exact *exact, const mpq_t value, uint32_t *scratch) {
  mpz_t rest, prime;
  mpz_init(rest);
  mpz_init_set_ui(prime, 5);
  int twos = (int)mpz_scan1(mpq_denref(value), 0);
  int fives = (int)mpz_remove(rest, mpq_denref(value), prime);
  mpz_clears(rest, prime, NULL);
  int decimals = GREATER(twos, fives) + (one_in(2) ? 0 : random_between(0, 20)), digits;
  const char *expected = reference_fixed(value, false, decimals, &digits);
  const int limits[] = {38, INT_MAX, digits, GREATER(digits - 1, 0)};
  for (int k = 0; k < 4; k++) {
    Sink sink = text_sink();
    bool fits =
        exact_put_decimal(&sink, exact->sum, exact->sum_range, decimals, limits[k], ',', scratch);
    if (fits != (digits <= limits[k]) || strcmp(sink_text(sink), fits ? expected : ""))
      fail(exact, "decimal within %d digits: %s, not %s", limits[k], sink_text(sink), expected);
  }
}

static void check_fixed(const Exact *exact, const mpq_t value, int decimals) {
  uint32_t *scratch = scratch_for(exact, decimals);
  int digits;
  const char *expected = reference_fixed(value, form_is_root(exact->form), decimals, &digits);
  Sink sink = text_sink(), measure = {0};
  exact_put_fixed(&sink, exact, decimals, ',', scratch);
  exact_put_fixed(&measure, exact, decimals, ',', scratch);
  if (strcmp(sink_text(sink), expected) || measure.size != sink.size)
    fail(exact, "%d decimals: %s, not %s", decimals, sink_text(sink), expected);
  free(scratch);
}

static void check(const Exact *exact, int decimals) {
  mpq_t value;
  mpq_init(value);
  reference_value(value, exact);
  uint32_t *scratch = scratch_for(exact, -1);
  check_nearest(exact, value, scratch);
  check_integer(exact, value, scratch);
  if (exact->form == EXACT_VALUE && !exact->sum_range.binary)
    check_decimal(exact, value, scratch);
  free(scratch);
  check_fixed(exact, value, decimals);
  mpq_clear(value);
}

/* ---- Cases ---- */

static int random_decimals(void) {
  return random_between(0, one_in(100) ? 1000 : one_in(4) ? 40 : 9);
}

static uint64_t random_count(uint64_t least) {
  uint64_t count = one_in(2)   ? (uint64_t)random_between(1, 10)
                   : one_in(8) ? UINT64_MAX >> random_between(0, 40)
                               : random_magnitude();
  return GREATER(count, least);
}

static int64_t random_limb(bool binary) {
  const int64_t most = INT64_C(3) << 61;
  uint64_t base = limb_base(binary);
  const uint64_t choices[] = {
      0, 0, 1, base - 1, base, base / 2, random_word() % base, most, random_magnitude() % most};
  int64_t limb = (int64_t)choices[random_between(0, 8)];
  return one_in(3) ? -limb : limb;
}

/* Writes a value as limbs, rounded up at the range's lowest place, then sometimes moves
 * amounts between neighbours so that they cancel. */
static LimbRange limbs_from(int64_t *limbs, const mpq_t value, int low, bool binary) {
  LimbRange range = {low, 0, binary};
  mpq_t scaled;
  mpq_init(scaled);
  mpq_set(scaled, value);
  scale(scaled, limb_base(binary), -low);
  mpz_ptr rest = mpq_numref(scaled);
  mpz_cdiv_q(rest, rest, mpq_denref(scaled));
  for (; mpz_sgn(rest); range.count++)
    limbs[range.count] = mpq_sgn(value) * (int64_t)mpz_tdiv_q_ui(rest, rest, limb_base(binary));
  mpq_clear(scaled);
  for (int spare = random_between(0, 2); spare > 0; spare--)
    limbs[range.count++] = 0;
  for (int k = one_in(2) ? range.count : 1; k < range.count; k++) {
    int64_t moved = (int64_t)(random_magnitude() >> 32) * (one_in(2) ? -1 : 1);
    limbs[k] -= moved;
    limbs[k - 1] += moved * limb_base(binary);
  }
  return range;
}

/* Gives a sum the squares that make the variance `wanted`, or the least above it that can be. */
static void add_squares(Exact *exact, const mpq_t wanted, int low) {
  mpq_t squares, spread;
  mpq_inits(squares, spread, NULL);
  limbs_value(squares, exact->sum, exact->sum_range);
  mpq_mul(squares, squares, squares);
  scale(squares, exact->count, -1);
  mpq_set(spread, wanted);
  scale(spread, exact->count - 1, 1);
  mpq_add(squares, squares, spread);
  exact->squares_range = limbs_from(square_limbs, squares, low, exact->sum_range.binary);
  mpq_clears(squares, spread, NULL);
}

static Exact random_exact(ExactForm form, bool binary, int reach, int most_limbs) {
  LimbRange range = {random_between(-reach, reach / 2), random_between(0, most_limbs), binary};
  for (int k = 0; k < range.count; k++)
    sum_limbs[k] = random_limb(binary);
  /* One tiny term leaves a long gap. */
  for (int k = random_between(0, range.count), end = one_in(3) ? random_between(k, range.count) : 0;
       k < end; k++)
    sum_limbs[k] = 0;
  return (Exact){form,         sum_limbs,      range,
                 square_limbs, {0, 0, binary}, random_count(form >= EXACT_VARIANCE ? 2 : 1)};
}

static void check_random_limbs(int reach, int most_limbs) {
  Exact exact = random_exact((ExactForm)random_between(0, 3), one_in(2), reach, most_limbs);
  if (exact.form >= EXACT_VARIANCE) {
    mpq_t variance;
    mpq_init(variance);
    mpq_set_ui(variance, one_in(8) ? 0 : random_magnitude(), 1);
    scale(variance, limb_base(exact.sum_range.binary), random_between(-reach, reach));
    add_squares(&exact, variance, 2 * exact.sum_range.low - random_between(-2, 2));
    mpq_clear(variance);
  }
  check(&exact, random_decimals());
}

/* Limbs of all ones or all zeros make the guesses of long division fall short. */
static void check_random_ratio(int reach, int most_limbs) {
  bool binary = one_in(2);
  Exact exact = random_exact(one_in(2) ? EXACT_RATIO : EXACT_RATIO_ROOT, binary, reach, most_limbs);
  LimbRange range = {random_between(-reach, reach / 2), random_between(1, most_limbs), binary};
  for (int k = 0; k < range.count; k++)
    square_limbs[k] = one_in(2) ? (limb_base(binary) - 1) * one_in(2)
                                : (int64_t)(random_magnitude() % limb_base(binary));
  square_limbs[0] += 1;
  exact.squares_range = range;
  check(&exact, random_decimals());
}

/* Checks an exact value equal to `target`, or very near it. That must end by the place `low`. */
static void check_near(mpq_t target, bool binary, int low, int decimals) {
  Exact exact = random_exact((ExactForm)random_between(0, 3), binary, 2, 2);
  if (exact.form == EXACT_DEVIATION) {
    mpq_mul(target, target, target);
    low *= 2;
  }
  low -= one_in(2) ? 0 : random_between(0, 6);
  int nudge = random_between(-1, 1);
  if (exact.form >= EXACT_VARIANCE) {
    for (int k = 0; k < exact.sum_range.count; k++) /* so that the count divides the sum */
      sum_limbs[k] = exact.count >> 40 ? 0 : sum_limbs[k] % 1000 * (int64_t)exact.count;
    add_squares(&exact, target, LESSER(low, 2 * exact.sum_range.low));
    square_limbs[0] += mpq_sgn(target) ? nudge : 0;
  } else {
    scale(target, exact.count, exact.form == EXACT_MEAN);
    if (one_in(2))
      mpq_neg(target, target);
    exact.sum_range = limbs_from(sum_limbs, target, low, binary);
    sum_limbs[0] += nudge;
  }
  check(&exact, decimals);
}

/* A float or the point halfway to the next, often subnormal or at the edge of overflow. */
static void check_float_tie(mpq_t target) {
  FloatFormat format = float_format(FLOAT_KINDS[random_between(0, 3)]);
  int top = (1 << format.exponent_bits) - 2;
  const int steps[] = {0, 1, top, random_between(0, top), top / 2 + random_between(-14, 15)};
  int step = steps[one_in(3) ? 4 : random_between(0, 4)];
  uint64_t one = (uint64_t)1 << format.fraction_bits;
  uint64_t fraction = one_in(4) ? one - 1 : one_in(4) ? 0 : random_magnitude() % one;
  int twos = GREATER(step, 1) - top / 2 - format.fraction_bits - 1;
  mpq_set_ui(target, 2 * (fraction + (step ? one : 0)) + !one_in(4), 1);
  scale(target, 2, twos);
  bool binary = one_in(2);
  check_near(target, binary, binary ? twos / 30 - 1 : LESSER(twos - 8, 0) / 9, random_decimals());
}

static void check_decimal_tie(mpq_t target) {
  bool binary = one_in(2);
  int decimals = random_decimals();
  mpq_set_ui(target, random_magnitude() | 1, 2);
  scale(target, binary ? 2 : 10, -decimals);
  check_near(target, binary, -1 - decimals / (binary ? 30 : 9), decimals);
}

static void check_power_of_two(mpq_t target) {
  mpq_set_ui(target, 1, 1);
  scale(target, 2, random_between(0, 130));
  check_near(target, one_in(2), 0, random_decimals());
}

/* Decimal text read as strtod and strtof read it. */
static void check_text(mpq_t value) {
  uint64_t digits = random_magnitude();
  int tens = one_in(2) ? random_between(-345, 310) : random_between(-30, 10);
  char text[40];
  sprintf(text, "%lue%d", digits, tens);
  mpq_set_ui(value, digits, 1);
  scale(value, 10, tens);
  Exact exact = {.sum = sum_limbs, .sum_range = limbs_from(sum_limbs, value, tens / 9 - 1, false)};
  uint32_t *scratch = scratch_for(&exact, -1);
  uint64_t wide = exact_nearest(&exact, float_format(TYPE_F64), scratch);
  uint32_t narrow = (uint32_t)exact_nearest(&exact, float_format(TYPE_F32), scratch);
  if (memcmp(&wide, &(double){strtod(text, NULL)}, 8) ||
      memcmp(&narrow, &(float){strtof(text, NULL)}, 4))
    fail(&exact, "%s: %lx and %x", text, wide, narrow);
  free(scratch);
}

/* ---- Shortest digits ---- */

static void check_powers(void) {
  mpq_t power;
  mpq_init(power);
  for (int tens = LEAST_POWER; tens <= GREATEST_POWER; tens++) {
    mpq_set_ui(power, 1, 1);
    scale(power, 10, tens);
    scale(power, 2, 127 - power_log2(tens));
    mpz_ptr expected = mpq_numref(power);
    mpz_fdiv_q(expected, expected, mpq_denref(power));
    if (mpz_sizeinbase(expected, 2) != 128 ||
        power_bits(tens) != ((uint128)mpz_getlimbn(expected, 1) << 64 | mpz_getlimbn(expected, 0)))
      fail(NULL, "the bits of 1e%d are not %Zx", tens, expected);
  }
  mpq_clear(power);
}

/* Checks a magnitude with both signs. */
static void check_shortest(uint64_t bits, TypeKind kind) {
  FloatFormat format = float_format(kind);
  char expected[64] = "-inf";
  if (bits == 0) {
    strcpy(expected, "-0");
  } else if (bits < float_infinity(format)) {
    Number number = number_from_bits((Type){kind, 0}, bits);
    mpq_t value;
    mpq_init(value);
    mpq_set_ui(value, number.digits, 1);
    scale(value, 2, number.exponent);
    /* Neighbours are less than 10^(tens + 1) apart, so a shorter form is found there or nowhere. */
    int tens = (int)floor(number.exponent * log10(2)) + 1;
    int first = (int)floor(number.exponent * log10(2) + log10((double)number.digits) + 1e-9);
    uint64_t multiple;
    for (tens = LESSER(tens, first); !(multiple = reference_multiple(value, bits, format, tens));)
      tens--;
    reference_layout(expected + 1, multiple, tens);
    mpq_clear(value);
  }
  for (int negative = 0; negative < 2; negative++) {
    Sink sink = text_sink();
    float_put_shortest(&sink, negative ? bits | float_sign(format) : bits, format, ',');
    const char *text = expected + !(negative && bits);
    if (strcmp(sink_text(sink), text))
      fail(NULL, "%lx with %d bits: %s, not %s", bits, format.fraction_bits, sink_text(sink), text);
  }
}

static void check_floats(int rounds) {
  for (int k = 0; k < 4; k++) {
    TypeKind kind = FLOAT_KINDS[k];
    FloatFormat format = float_format(kind);
    uint64_t end = float_infinity(format), one = (uint64_t)1 << format.fraction_bits;
    for (uint64_t bits = 0; bits <= (kind <= TYPE_BF16 ? end : 1000); bits++)
      check_shortest(bits, kind);
    for (uint64_t bits = one; bits <= end; bits += one)
      for (uint64_t near = bits - 1; near <= LESSER(bits + 1, end); near++)
        check_shortest(near, kind);
  }
  for (int round = 0; round < rounds; round++) {
    char text[40];
    uint64_t digits = random_magnitude();
    sprintf(text, "%lue%d", digits, random_between(-25, 25));
    uint64_t wide, narrow = 0;
    memcpy(&wide, &(double){strtod(text, NULL)}, 8);
    memcpy(&narrow, &(float){strtof(text, NULL)}, 4);
    check_shortest(wide, TYPE_F64);
    check_shortest(narrow, TYPE_F32);
    check_shortest(random_word() % float_infinity(float_format(TYPE_F64)), TYPE_F64);
    check_shortest(random_word() % float_infinity(float_format(TYPE_F32)), TYPE_F32);
  }
}

int main(int argc, char **argv) {
  int rounds = 10000 * (argc > 1 ? atoi(argv[1]) : 1);
  mpq_t value;
  mpq_init(value);
  check_powers();
  check_floats(rounds);
  for (int round = 0; round < rounds; round++) {
    check_random_limbs(2, 3);
    check_random_limbs(5, 8);
    check_random_ratio(round % 100 ? 3 : 80, round % 10 ? 3 : 20);
    check_float_tie(value);
    check_decimal_tie(value);
    check_power_of_two(value);
    check_text(value);
    if (round % 10 == 0)
      check_random_limbs(80, 20);
    if (round % 1000 == 0)
      check_random_limbs(1300, 2500);
  }
  mpq_clear(value);
  return 0;
}
