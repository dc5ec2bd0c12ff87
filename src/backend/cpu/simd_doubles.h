/* The vector loops that round exact numbers to doubles, and that spell doubles. */
#pragma once

#include "backend/cpu/simd_numbers.h"

typedef double F64s __attribute__((vector_size(sizeof(U64s))));
typedef uint32_t U32s __attribute__((vector_size(sizeof(U64s))));
typedef uint16_t U16s __attribute__((vector_size(sizeof(U64s))));

SIMD_FN U64s u64s_choose(U64s mask, U64s a, U64s b) { return b ^ ((a ^ b) & mask); }

/* For magnitudes below 2^51, by way of the doubles that are the integers. */
SIMD_FN F64s f64s_of_signed(U64s words) {
  F64s bias = (F64s){0} + 0x1.8p52;
  return (F64s)(words + (U64s)bias) - bias;
}

/* ---- Rounding ---- */

/* As exact_nearest, where a sum and its divisor are both exact doubles. */
SIMD_FN size_t round_quotients(ExactColumn column, Words counts, double *doubles, size_t i,
                               size_t end) {
  LimbRange range = column.range;
  if (range.binary || column.first_limb != 1 || range.count < 1 || range.count > 2 ||
      range.low < -1 || range.low > 0)
    return i;
  FOR_EACH_VECTOR(i, end) {
    U64s words[8];
    load_rows(column_traits(&column, i), column.stride, words);
    U64s low = words[1], high = range.count > 1 ? words[2] : u64s_of(0);
    U64s count = counts.words ? load_spaced_words(counts.words + i * counts.stride, counts.stride)
                              : u64s_of(counts.constant);
    F64s sum = f64s_of_signed(high) * (double)DECIMAL_LIMB + f64s_of_signed(low);
    if (any_set(((words[0] & TRAIT_FLAGS) ^ TRAIT_PRESENT) | (low + ((uint64_t)1 << 50)) >> 51 |
                (high + ((uint64_t)1 << 31)) >> 32 | (count - 1) >> 31 | WHERE(sum >= 0x1p53) |
                WHERE(sum <= -0x1p53)))
      break;
    F64s nearest = sum / (f64s_of_signed(count) * (range.low ? (double)DECIMAL_LIMB : 1)) + 0.0;
    memcpy(doubles + i, &nearest, sizeof nearest);
  }
  return i;
}

FOR_SIMD static size_t round_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  (void)thread;
  const RoundToDoubles *job = arguments;
  return round_quotients(job->column, (Words){.constant = 1}, job->doubles, i, end);
}

FOR_SIMD static size_t round_results_loop(const void *arguments, size_t i, size_t end,
                                          StepThread *thread) {
  (void)thread;
  const RoundResults *job = arguments;
  const Result *result = &job->result;
  if (result->form > EXACT_MEAN)
    return i;
  return round_quotients(result->column,
                         result->form == EXACT_MEAN ? result->counts : (Words){.constant = 1},
                         job->doubles, i, end);
}

/* ---- Spelling ---- */

/* The doubles spelt here are a significand times 2^-twos, for so many twos: from about 1e-10 to
 * 1e15. They are scaled by a power of ten whose fives fit a word, so all that follows is exact. */
enum { FEWEST_TWOS = 3, MOST_TWOS = 85 };

static const uint64_t POWERS_OF_FIVE[32] = {1,
                                            5,
                                            25,
                                            125,
                                            625,
                                            3125,
                                            15625,
                                            78125,
                                            390625,
                                            1953125,
                                            9765625,
                                            48828125,
                                            244140625,
                                            1220703125,
                                            6103515625,
                                            30517578125,
                                            152587890625,
                                            762939453125,
                                            3814697265625,
                                            19073486328125,
                                            95367431640625,
                                            476837158203125,
                                            2384185791015625,
                                            11920928955078125,
                                            59604644775390625,
                                            298023223876953125,
                                            1490116119384765625};

/* Numbers of 16 or 17 digits, of which so many are decimals. */
typedef struct {
  U64s upper, lower; /* the second has eight digits */
  U64s decimals;
} ShortestDigits;

/* As shortest_digits, for significands that are no power of two. The interval that rounds to one is
 * as wide as the power of five, which is odd, so no decimal lies on its edge. */
SIMD_FN ShortestDigits shortest_of(U64s significand, U64s twos) {
  U64s decimals = (halves_product(twos, u64s_of(1262611)) + ((1 << 22) - 1)) >> 22 & 31;
  U64s fives = u64s_at(decimals * sizeof(uint64_t) + (uintptr_t)POWERS_OF_FIVE);
  U64s bottom = halves_product(significand, fives);
  U64s middle = halves_product(significand >> 32, fives) +
                halves_product(significand, fives >> 32) + (bottom >> 32);
  U64s high = halves_product(significand >> 32, fives >> 32) + (middle >> 32);
  U64s low = middle << 32 | (bottom & UINT32_MAX);
  U64s shift = twos - decimals, unit = u64s_up(u64s_of(1), shift), fraction = low & (unit - 1);
  U64s below = u64s_up(high, 64 - shift) | u64s_down(low, shift);

  U64s upper = u64s_scaled(below, 0.999999999999e-8); /* right, or one less */
  U64s lower = below - halves_product(upper, u64s_of(100000000));
  U64s last = lower - halves_product(halves_product(lower, u64s_of(0xcccccccd)) >> 35, u64s_of(10));
  U64s past_ten = u64s_up(last, shift) + fraction, reach = (fives >> 1) + 1;
  U64s ten_below_fits = EXCEEDS(reach, past_ten);
  U64s ten_above_fits = EXCEEDS(reach, (unit << 3) + (unit << 1) - past_ten);
  U64s above_is_nearer = EXCEEDS(fraction + (below & 1), unit >> 1);
  lower += u64s_choose(ten_below_fits | ten_above_fits, (ten_above_fits & 10) - last,
                       above_is_nearer & 1);
  U64s carries = EXCEEDS(lower, u64s_of(100000000 - 1));
  return (ShortestDigits){upper - carries, lower - (carries & 100000000), decimals};
}

/* As eight_digits, but each byte is the digit's value. */
SIMD_FN U64s u64s_split_digits(U64s values) {
  U64s firsts = halves_product(values, u64s_of(109951163)) >> 40;
  U32s halves = (U32s)(firsts | (values - halves_product(firsts, u64s_of(10000))) << 32);
  U32s hundreds = halves * 10486 >> 20;
  U16s pairs = (U16s)((U32s)((U16s)halves - (U16s)hundreds * 100) << 16 | hundreds);
  U16s tens = pairs * 103 >> 10;
  return (U64s)((pairs - tens * 10) << 8 | tens);
}

/* How many of such digits come before the zeros at their end. */
SIMD_FN U64s digits_before_zeros(U64s digits) {
  return ((u64s_bit_counts(digits >> 8) + 15) >> 3) & ~WHERE(digits == 0);
}

/* Bytes that start at `place` in a room, as they lie in its word `k`. */
SIMD_FN U64s bytes_in_word(U64s bytes, U64s place, unsigned k) {
  return u64s_up(bytes, place * 8 - 64 * (uint64_t)k) |
         u64s_down(bytes, 64 * (uint64_t)k - place * 8);
}

/* As put_float_digits. The digits end at one place in every room, after zeros, and those before the
 * mark move down to make way for it. Until the end a byte is its character XOR '0'. */
SIMD_FN void lay_out(const SpellDoubles *job, size_t i, ShortestDigits digits, U64s negative) {
  const uint64_t first_place = 11, end_place = 28;
  U64s first = halves_product(digits.upper, u64s_of(1441151881)) >> 57;
  U64s middle = u64s_split_digits(digits.upper - halves_product(first, u64s_of(100000000)));
  U64s last = u64s_split_digits(digits.lower);
  U64s words[5] = {{0}, first << 24 | middle << 32, middle >> 32 | last << 32, last >> 32, {0}};

  U64s leading = first_place - WHERE(first == 0), fraction = end_place - digits.decimals;
  U64s in_last = digits_before_zeros(last);
  U64s end =
      first_place + 1 + u64s_choose(WHERE(in_last == 0), digits_before_zeros(middle), in_last + 8);
  U64s exponent = leading + 1 - fraction, has_exponent = EXCEEDS(exponent, u64s_of(6));
  fraction = u64s_choose(has_exponent, leading + 1, fraction);
  U64s has_mark = EXCEEDS(end, fraction), mark_place = fraction - 1;
  U64s start = u64s_least(leading, mark_place) - 1 + negative;
  end = u64s_choose(has_mark, end, mark_place);

  U64s is_ten = WHERE(exponent == 10), mark = has_mark & (uint8_t)(job->decimal ^ '0');
  U64s suffix = (('e' ^ '0') | ('-' ^ '0') << 8 | u64s_choose(is_ten, u64s_of(1), exponent) << 16) &
                has_exponent;
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++) {
    U64s before =
        u64s_least(u64s_greatest(fraction, u64s_of(8 * (uint64_t)k)) - 8 * (uint64_t)k, u64s_of(9));
    U64s moved =
        (words[k] >> 8 | words[k + 1] << 56) & u64s_down(u64s_of(UINT64_MAX), 72 - before * 8);
    words[k] = (moved | (words[k] & ~u64s_masks(before)) | bytes_in_word(mark, mark_place, k) |
                u64s_up(negative & ('-' ^ '0'), start * 8 - 64 * (uint64_t)k) |
                (k ? bytes_in_word(suffix, end, k) : u64s_of(0))) ^
               EIGHT_ZEROS;
  }
  uint8_t *rooms = job->rooms + i * DOUBLE_ROOM;
  store_rows(rooms, words, 4);
  store_spans(job->spans + i, u64s_places() * DOUBLE_ROOM + (uintptr_t)rooms + start,
              end + (has_exponent & (3 - is_ten)) - start);
}

FOR_SIMD static size_t spell_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  const SpellDoubles job = *(const SpellDoubles *)arguments;
  const uint64_t one = (uint64_t)1 << 52;
  FOR_EACH_VECTOR(i, end) {
    U64s bits;
    memcpy(&bits, job.doubles + i * sizeof(double), sizeof bits);
    U64s twos = 1075 - (bits >> 52 & 0x7ff), fraction = bits & (one - 1);
    U64s others = EXCEEDS(u64s_of(FEWEST_TWOS), twos) | EXCEEDS(twos, u64s_of(MOST_TWOS)) |
                  WHERE(fraction == 0);
    lay_out(&job, i, shortest_of(fraction | one, twos), EXCEEDS(u64s_of(0), bits));
    for (unsigned k = 0; UNLIKELY(any_set(others)) && k < SIMD_RECORDS; k++)
      if (others[k])
        spell_double(&job, i + k, thread);
  }
  return i;
}
