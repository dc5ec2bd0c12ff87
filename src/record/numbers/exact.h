/* Rounding exact sums, and the statistics made of them, once: to a float or to fixed decimals.
 * Most are first bracketed in 128 bits; big numbers settle whatever that leaves open. */
#pragma once

#include "record/numbers/big.h"
#include "record/numbers/decimal.h"
#include "record/numbers/powers.h"
#include "record/printing/shortest.h"

typedef enum {
  EXACT_VALUE,               /* sum */
  EXACT_MEAN,                /* sum / count, for a count of 1 or more */
  EXACT_VARIANCE,            /* (count * squares - sum^2) / (count * (count - 1)), for 2 or more */
  EXACT_DEVIATION,           /* its square root */
  EXACT_POPULATION_VARIANCE, /* the same two over count^2, for 1 or more */
  EXACT_POPULATION_DEVIATION,
  EXACT_RATIO,     /* sum / squares, for any `squares` above 0 */
  EXACT_RATIO_ROOT /* the square root of its magnitude, with its sign */
} ExactForm;

/* The ranges have one radix. Fields that the form does not name are ignored. */
typedef struct {
  ExactForm form;
  const int64_t *sum;
  LimbRange sum_range;
  const int64_t *squares;
  LimbRange squares_range;
  uint64_t count;
} Exact;

enum { EXACT_BIGS = 3 }; /* how many big numbers share the scratch */

/* The words of scratch that any function here may need for these ranges, or narrower ones, and up
 * to this many fixed decimals (-1 for none). squares_range.count is 0 if there are no squares. */
RECORD_FN size_t exact_scratch_words(LimbRange sum_range, LimbRange squares_range, int decimals) {
  int low = sum_range.count ? LESSER(sum_range.low, 0) : 0;
  int high = sum_range.count ? GREATER(sum_range.low + sum_range.count, 0) : 0;
  int scale = (decimals + DECIMAL_LIMB_DIGITS) / DECIMAL_LIMB_DIGITS;
  int spare = 5; /* for carries, a count and the bits of a result */
  if (squares_range.count) {
    low = LESSER(2 * low, squares_range.low);
    high = GREATER(2 * high, squares_range.low + squares_range.count);
    scale *= 2;
    spare *= 2;
  }
  int places = high - low;
  places += places / 256; /* binary limbs hold a little more than the decimal ones printed */
  return (size_t)EXACT_BIGS * (size_t)(places + scale + spare);
}

/* ---- Any value, in big numbers ---- */

/* magnitude * base^low, and two more segments of scratch. */
typedef struct {
  Big magnitude;
  int low;
  bool negative;
  uint32_t *spare[EXACT_BIGS - 1];
  Big divisor; /* of a ratio, in the second spare */
} Numerator;

RECORD_FN bool exact_has_squares(const Exact *exact) { return exact->form >= EXACT_VARIANCE; }

RECORD_FN bool form_is_root(ExactForm form) {
  return form == EXACT_DEVIATION || form == EXACT_POPULATION_DEVIATION || form == EXACT_RATIO_ROOT;
}

RECORD_FN bool form_is_of_population(ExactForm form) {
  return form == EXACT_POPULATION_VARIANCE || form == EXACT_POPULATION_DEVIATION;
}

/* What a variance is divided by, besides the count. */
RECORD_FN uint64_t exact_freedom(const Exact *exact) {
  return exact->count - !form_is_of_population(exact->form);
}

/* Reads limbs into the magnitude's words, by way of the first spare. */
RECORD_COLD void numerator_read(Numerator *into, const int64_t *limbs, LimbRange range) {
  Carried value = limbs_carry(limbs, range, into->spare[0]);
  int lowest = 0;
  while (lowest < value.count && value.limbs[lowest] == 0)
    lowest++;
  into->magnitude.size = 0;
  for (int k = value.count; k-- > lowest;)
    big_multiply_add(&into->magnitude, limb_base(range.binary), value.limbs[k]);
  into->low = value.count ? value.low + lowest : 0;
  into->negative = value.negative;
}

RECORD_HOT int limb_twos(bool binary) { return binary ? BINARY_LIMB_BITS : DECIMAL_LIMB_DIGITS; }
RECORD_HOT int limb_fives(bool binary) { return binary ? 0 : DECIMAL_LIMB_DIGITS; }

/* Turns the sum into count * squares - sum^2, which no real data makes negative. */
RECORD_FN void numerator_spread(Numerator *numerator, const Exact *exact) {
  bool binary = exact->sum_range.binary;
  Big *spread = &numerator->magnitude, square = big_square(spread, numerator->spare[1]);
  int square_low = 2 * numerator->low;
  numerator_read(numerator, exact->squares, exact->squares_range);
  big_multiply_add(spread, exact->count, 0);
  int gap = numerator->low - square_low, places = gap < 0 ? -gap : gap;
  big_scale(gap < 0 ? &square : spread, places * limb_twos(binary), places * limb_fives(binary));
  numerator->low = LESSER(numerator->low, square_low);
  if (big_less(spread, &square))
    spread->size = 0;
  else
    big_subtract(spread, &square);
  numerator->negative = false;
}

RECORD_FN void numerator_read_divisor(Numerator *numerator, const Exact *exact) {
  Numerator below = *numerator;
  below.magnitude = big_zero(numerator->spare[1]);
  numerator_read(&below, exact->squares, exact->squares_range);
  numerator->divisor = below.magnitude;
  numerator->low -= below.low;
}

/* Divides by the divisor, rounding down, and says whether that lost anything. */
RECORD_FN bool numerator_divide(Numerator *numerator) {
  Big rest = numerator->magnitude;
  numerator->magnitude = big_quotient(&rest, &numerator->divisor, numerator->spare[0]);
  numerator->spare[0] = rest.words;
  return rest.size != 0;
}

RECORD_COLD Numerator numerator_of(const Exact *exact, int decimals, uint32_t *scratch) {
  LimbRange squares_range = exact->sum_range;
  squares_range.count = 0;
  if (exact_has_squares(exact))
    squares_range = exact->squares_range;
  size_t each = exact_scratch_words(exact->sum_range, squares_range, decimals) / EXACT_BIGS;
  Numerator numerator = {
      big_zero(scratch), 0, false, {scratch + each, scratch + 2 * each}, big_zero(scratch)};
  if (exact_has_squares(exact) && squares_range.count == 0)
    return numerator;
  numerator_read(&numerator, exact->sum, exact->sum_range);
  if (exact->form >= EXACT_RATIO)
    numerator_read_divisor(&numerator, exact);
  else if (exact_has_squares(exact))
    numerator_spread(&numerator, exact);
  return numerator;
}

/* Makes the magnitude that of the exact value times 2^twos * 5^fives, rounded down, and says
 * whether that lost anything. Rounding down at each step is the same as doing so once. The first
 * spare stays free. */
RECORD_COLD bool numerator_finish(Numerator *numerator, const Exact *exact, int twos, int fives) {
  bool binary = exact->sum_range.binary;
  int degree = form_is_root(exact->form) ? 2 : 1;
  Big *big = &numerator->magnitude;
  bool inexact = big_scale(big, degree * twos + numerator->low * limb_twos(binary),
                           degree * fives + numerator->low * limb_fives(binary));
  if (exact->form >= EXACT_RATIO) {
    inexact |= numerator_divide(numerator);
  } else if (exact->form != EXACT_VALUE) {
    inexact |= big_divide(big, exact->count) != 0;
    if (exact_has_squares(exact))
      inexact |= big_divide(big, exact_freedom(exact)) != 0;
  }
  if (form_is_root(exact->form)) {
    Big root = big_root(big, numerator->spare[1]);
    inexact |= big->size != 0;
    *big = root;
  }
  return inexact;
}

/* ---- Sums and means, in 128 bits ---- */

/* magnitude * base^low, plus less than one more unit if `inexact`. */
typedef struct {
  uint128 magnitude;
  int low;
  bool negative, inexact;
} Leading;

/* The limbs below so many change the digit of the highest by 1 at most. */
enum { DECIDING_LIMBS = 3 };

/* What the first `count` limbs carry out, and whether they then leave a rest. */
RECORD_HOT int64_t carry_from_tail(const int64_t *limbs, int count, bool binary, bool *has_rest) {
  int64_t carry = 0;
  uint32_t digit = 0;
  int first = 0, end = count;
  if (UNLIKELY(count > DECIDING_LIMBS)) {
    for (int k = count - DECIDING_LIMBS; k < count; k++)
      digit = carry_through(&carry, limbs[k], binary);
    *has_rest = digit > 1 && digit < limb_base(binary) - 1;
    if (*has_rest)
      return carry;
    LimbRange used = {0, count, binary};
    limbs_in_use(limbs, &used);
    first = used.low, end = LESSER(used.low + used.count + DECIDING_LIMBS, count),
    carry = digit = 0;
  }
  for (int k = first; k < end; k++)
    digit |= carry_through_sparse(&carry, limbs[k], binary);
  *has_rest = digit;
  return carry;
}

/* Reads down to the place `lowest`, or to where the magnitude passes 2^95 if that is sooner. Of the
 * limbs below, only `tail` count. */
RECORD_HOT Leading leading_within(const int64_t *limbs, LimbRange range, int lowest, int tail) {
  int at = range.count, stop = GREATER(lowest - range.low, 0);
  while (UNLIKELY(at > stop + 4) && are_four_zeros(limbs + at - 4))
    at -= 4;
  while (UNLIKELY(stop + 4 < at) && range.low + stop + 4 < 0 && are_four_zeros(limbs + stop))
    stop += 4;
  while (stop < at && range.low + stop < 0 && limbs[stop] == 0)
    stop++;
  int128 value = at > stop ? limbs[--at] : 0;
  while (at > stop && (uint64_t)(value >> 64) + ((uint64_t)1 << 32) < (uint64_t)1 << 33)
    value = (int128)((uint128)value * limb_base(range.binary)) + limbs[--at];
  bool has_rest;
  tail = LESSER(tail, at);
  value += carry_from_tail(limbs + at - tail, tail, range.binary, &has_rest);
  Leading leading = {(uint128)(value < 0 ? -value - has_rest : value), range.low + at, value < 0,
                     has_rest};
  return leading;
}

RECORD_HOT Leading leading_of(const int64_t *limbs, LimbRange range, int lowest) {
  return leading_within(limbs, range, lowest, range.count);
}

/* Its magnitude may be off by a unit, but only if that has passed 2^95. */
RECORD_HOT Leading rough_leading(const int64_t *limbs, LimbRange range) {
  return leading_within(limbs, range, range.low, DECIDING_LIMBS);
}

RECORD_HOT Leading exact_leading(const Exact *exact) {
  return leading_of(exact->sum, exact->sum_range, exact->sum_range.low);
}

RECORD_HOT uint64_t exact_divisor(const Exact *exact) {
  return exact->form == EXACT_MEAN ? exact->count : 1;
}

/* A magnitude from least * 2^exponent to greatest * 2^exponent. An odd bound stands for anything
 * between its even neighbours, which rounds alike once two bits or more are dropped. */
typedef struct {
  uint64_t least, greatest;
  int exponent;
} Bracket;

/* The upper half of a product, or up to 2 less. */
RECORD_HOT uint128 wide_product(uint128 a, uint128 b) {
  return (a >> 64) * (b >> 64) + ((a >> 64) * (uint64_t)b >> 64) + ((b >> 64) * (uint64_t)a >> 64);
}

/* Brackets a sum or mean, not 0, times 10^decimals, in 62 bits or more. Gives false if the power
 * of ten is beyond the table, or the upper bound wraps. */
RECORD_HOT bool bracket_of(const Exact *exact, Leading leading, int decimals, Bracket *bracket) {
  int twos = decimals + leading.low * limb_twos(exact->sum_range.binary);
  int fives = decimals + leading.low * limb_fives(exact->sum_range.binary);
  uint128 dividend = leading.magnitude;
  uint64_t divisor = exact_divisor(exact);
  int length = wide_bit_length(dividend);
  bool rough = false;
  /* A power of five has at most 7/3 bits for each factor, and one more. */
  if (fives <= 0 && 3 * bit_length(divisor) - 7 * fives <= 3 * 64) {
    divisor *= power_of_five(-fives / 2) * power_of_five((1 - fives) / 2);
  } else if (fives > 0 && fives <= 19 && 3 * length + 7 * fives <= 3 * 127 && !leading.inexact) {
    dividend *= power_of_five(fives);
    length = wide_bit_length(dividend);
  } else if (fives >= LEAST_POWER && fives <= GREATEST_POWER) {
    dividend = wide_product(dividend << (128 - length), power_bits(fives));
    twos += length + power_log2(fives) - fives - 127;
    length = wide_bit_length(dividend);
    rough = true;
  } else {
    return false;
  }
  int excess = length - bit_length(divisor) - 63;
  bool inexact = leading.inexact;
  if (excess > 0) {
    inexact |= (uint64_t)dividend << (64 - excess) != 0;
    dividend >>= excess;
  } else {
    rough |= inexact;
    dividend <<= -excess;
  }
  uint64_t quotient = divisor == 1 ? (uint64_t)dividend : (uint64_t)(dividend / divisor);
  inexact |= quotient * divisor != (uint64_t)dividend;
  bracket->least = rough ? (quotient - 1) | 1 : quotient | inexact;
  bracket->greatest = rough ? (quotient + 1) | 1 : bracket->least;
  bracket->exponent = twos + excess;
  return bracket->least <= bracket->greatest;
}

/* ---- Variances, in 128 bits ---- */

/* About bits * 2^exponent. The highest bit is set. */
typedef struct {
  uint128 bits;
  int exponent;
} Rough;

RECORD_HOT Rough rough_of(uint128 bits, int exponent) {
  int shift = 128 - wide_bit_length(bits);
  Rough rough = {bits << shift, exponent - shift};
  return rough;
}

RECORD_HOT Rough rough_product(Rough a, Rough b) {
  return rough_of(wide_product(a.bits, b.bits), a.exponent + b.exponent + 128);
}

/* A magnitude, not 0, times 10^tens, to 94 bits or more. */
RECORD_FN Rough rough_of_leading(Leading leading, bool binary, int tens) {
  Rough rough = rough_of(leading.magnitude, binary ? leading.low * BINARY_LIMB_BITS : 0);
  for (tens += leading.low * limb_fives(binary); tens;) {
    int step = LESSER(GREATER(tens, (int)LEAST_POWER), (int)GREATEST_POWER);
    Rough power = {power_bits(step), power_log2(step) - 127};
    rough = rough_product(rough, power), tens -= step;
  }
  return rough;
}

enum { ROUGH_COUNT_BITS = 30, LEAST_SPREAD_BITS = 102 };

/* Brackets a variance or its root, times 10^decimals, in 61 bits or more, however wide its sums
 * are. Gives zeros for a ratio, or where too many bits cancel. */
RECORD_COLD Bracket spread_bracket(Exact exact, int decimals) {
  Bracket bracket = {0, 0, 0};
  if (exact.form >= EXACT_RATIO || exact.count >> ROUGH_COUNT_BITS)
    return bracket;
  bool binary = exact.sum_range.binary, is_root = form_is_root(exact.form);
  Leading sum = rough_leading(exact.sum, exact.sum_range);
  Leading squares = rough_leading(exact.squares, exact.squares_range);
  if (!squares.magnitude || squares.negative)
    return bracket;
  int tens = is_root ? 2 * decimals : decimals;
  Rough spread = rough_product(rough_of_leading(squares, binary, tens), rough_of(exact.count, 0));
  if (sum.magnitude) {
    Rough square =
        rough_product(rough_of_leading(sum, binary, tens), rough_of_leading(sum, binary, 0));
    int gap = spread.exponent - square.exponent;
    uint128 taken = gap < 0 ? spread.bits : gap < 128 ? square.bits >> gap : 0;
    if (taken > spread.bits || !((spread.bits - taken) >> LEAST_SPREAD_BITS))
      return bracket;
    spread = rough_of(spread.bits - taken, spread.exponent);
  }
  spread = rough_of(spread.bits / ((uint128)exact.count * exact_freedom(&exact)), spread.exponent);
  int dropped = is_root ? 4 + (spread.exponent & 1) : 66;
  uint64_t bits = is_root ? wide_root(spread.bits >> dropped) : (uint64_t)(spread.bits >> dropped);
  bracket.least = bits - 1, bracket.greatest = bits + 2;
  bracket.exponent = (spread.exponent + dropped) / (is_root ? 2 : 1);
  return bracket;
}

/* ---- Results ---- */

/* bits / 2^dropped, to the nearest and ties to even, where 2 bits or more are dropped. */
RECORD_HOT uint64_t round_off(uint64_t bits, int dropped) {
  if (dropped > 64)
    return 0;
  uint64_t halves = bits >> (dropped - 1), kept = halves >> 1;
  return kept + (halves & (kept | (bits << (65 - dropped) != 0)) & 1);
}

/* The float nearest to bits * 2^exponent, which has 55 bits or more. */
RECORD_HOT uint64_t float_nearest(uint64_t bits, int exponent, bool negative, FloatFormat format) {
  int least = float_least_exponent(format);
  int unit = GREATER(exponent + bit_length(bits) - 1 - format.fraction_bits, least);
  uint64_t step = (uint64_t)LESSER(unit - least, 1 << format.exponent_bits);
  uint64_t magnitude = (step << format.fraction_bits) + round_off(bits, unit - exponent);
  return LESSER(magnitude, float_infinity(format)) |
         (negative && magnitude ? float_sign(format) : 0);
}

RECORD_COLD uint64_t nearest_by_bigs(Exact exact, FloatFormat format, uint32_t *scratch) {
  Numerator numerator = numerator_of(&exact, -1, scratch);
  if (numerator.magnitude.size == 0)
    return 0;
  int length = big_bit_length(&numerator.magnitude); /* of the result, to within 3 */
  length += exact.sum_range.binary ? numerator.low * BINARY_LIMB_BITS
                                   : power_log2(numerator.low * DECIMAL_LIMB_DIGITS);
  if (exact.form >= EXACT_RATIO)
    length -= big_bit_length(&numerator.divisor);
  else if (exact_has_squares(&exact))
    length -= bit_length(exact.count) + bit_length(exact_freedom(&exact));
  else if (exact.form == EXACT_MEAN)
    length -= bit_length(exact.count);
  int twos = 58 - (form_is_root(exact.form) ? length / 2 : length);
  bool inexact = numerator_finish(&numerator, &exact, twos, 0);
  return float_nearest((uint64_t)big_low_bits(&numerator.magnitude) | inexact, -twos,
                       numerator.negative, format);
}

/* The bits of the nearest float, with ties to even: infinity on overflow, and never -0. */
RECORD_HOT uint64_t exact_nearest(const Exact *exact, FloatFormat format, uint32_t *scratch) {
  Bracket bracket;
  bool is_bracketed, negative = false;
  if (LIKELY(!exact_has_squares(exact))) {
    Leading leading = exact_leading(exact);
    if (leading.magnitude == 0)
      return 0;
    /* Both sides of this division are exact doubles: 10^9 has 21 significant bits. */
    if (format.fraction_bits == 52 && leading.magnitude >> 53 == 0 &&
        exact_divisor(exact) >> 32 == 0 && (leading.low == 0 || leading.low == -1)) {
      double unit = leading.low ? limb_base(exact->sum_range.binary) : 1;
      double quotient =
          (double)(int64_t)leading.magnitude / ((uint32_t)exact_divisor(exact) * unit);
      uint64_t bits;
      memcpy(&bits, &quotient, sizeof bits);
      return bits | (uint64_t)leading.negative << 63;
    }
    is_bracketed = bracket_of(exact, leading, 0, &bracket), negative = leading.negative;
  } else {
    bracket = spread_bracket(*exact, 0), is_bracketed = bracket.greatest;
  }
  if (LIKELY(is_bracketed)) {
    uint64_t bits = float_nearest(bracket.least, bracket.exponent, negative, format);
    if (LIKELY(bracket.least == bracket.greatest ||
               bits == float_nearest(bracket.greatest, bracket.exponent, negative, format)))
      return bits;
  }
  return nearest_by_bigs(*exact, format, scratch);
}

/* Gives the sink's new size. */
RECORD_COLD size_t put_fixed_by_bigs(Sink sink, Exact exact, int decimals, uint8_t mark,
                                     uint32_t *scratch) {
  Numerator numerator = numerator_of(&exact, decimals, scratch);
  Big *units = &numerator.magnitude;
  bool inexact = numerator_finish(&numerator, &exact, decimals + 1, decimals);
  bool half = big_shift_right(units, 1);
  big_multiply_add(units, 1, half && (inexact || big_word(units, 0) & 1));
  int below = (decimals + DECIMAL_LIMB_DIGITS - 1) / DECIMAL_LIMB_DIGITS;
  big_multiply_add(units, POWERS_OF_TEN[below * DECIMAL_LIMB_DIGITS - decimals], 0);
  Carried value = {numerator.spare[0], -below, 0, numerator.negative};
  while (units->size)
    numerator.spare[0][value.count++] = (uint32_t)big_divide(units, DECIMAL_LIMB);
  put_carried(&sink, value, decimals, mark);
  return sink.size;
}

/* Prints the value rounded to `decimals` decimals, with ties to even, and never as -0. */
RECORD_FN void exact_put_fixed(Sink *sink, const Exact *exact, int decimals, uint8_t mark,
                               uint32_t *scratch) {
  Bracket bracket = {0, 0, -2};
  bool is_bracketed, negative = false;
  if (LIKELY(!exact_has_squares(exact))) {
    Leading leading = exact_leading(exact);
    is_bracketed = leading.magnitude == 0 || bracket_of(exact, leading, decimals, &bracket);
    negative = leading.negative;
  } else {
    bracket = spread_bracket(*exact, decimals), is_bracketed = bracket.greatest;
  }
  if (is_bracketed && bracket.exponent <= -2) {
    uint64_t units = round_off(bracket.least, -bracket.exponent);
    if (LIKELY(units == round_off(bracket.greatest, -bracket.exponent))) {
      if (negative && units)
        put_byte(sink, '-');
      put_scaled(sink, units, decimals, mark);
      return;
    }
  }
  sink->size = put_fixed_by_bigs(*sink, *exact, decimals, mark, scratch);
}

/* The whole part, marked inexact also if it does not fit. */
RECORD_COLD Leading whole_by_bigs(Exact exact, uint32_t *scratch) {
  Numerator numerator = numerator_of(&exact, -1, scratch);
  bool inexact = numerator_finish(&numerator, &exact, 0, 0);
  Leading whole = {big_low_bits(&numerator.magnitude), 0, numerator.negative,
                   inexact || numerator.magnitude.size > 4};
  return whole;
}

/* Gives false unless the value is a whole number of magnitude below 2^126. */
RECORD_HOT bool exact_integer(const Exact *exact, int128 *value, uint32_t *scratch) {
  Leading whole = leading_of(exact->sum, exact->sum_range, 0);
  if (UNLIKELY(exact->form != EXACT_VALUE || whole.low != 0))
    whole = whole_by_bigs(*exact, scratch);
  if (whole.inexact || whole.magnitude >> 126)
    return false;
  *value = whole.negative ? -(int128)whole.magnitude : (int128)whole.magnitude;
  return true;
}
