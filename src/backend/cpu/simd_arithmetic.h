/* The vector loops that multiply, add, subtract and round exact numbers. */
#pragma once

#include "backend/cpu/simd_numbers.h"

/* Not 0 unless both are finite, with fewer than 256 decimals. */
SIMD_FN U64s odd_traits(U64s a, U64s b) {
  return ((a ^ TRAIT_PRESENT) | (b ^ TRAIT_PRESENT)) & ~(uint64_t)(255 << TRAIT_DECIMALS_SHIFT);
}

/* `used` is not 0 for the limbs of a range that some result needs. */
SIMD_FN void tally_limbs(StepThread *thread, const U64s *used, LimbRange range, int count) {
  for (int k = 0; k < count; k++) {
    int place = (range.low + k) * places_in_limb(range.binary);
    if (any_set(used[k]))
      tally_places(thread, place, place);
  }
}

enum {
  SHORT_FACTOR = 3, /* limbs that are loaded with the traits */
  /* In one limb of a product. More would not fit divide_wide, or in binary a word. */
  MOST_DECIMAL_PRODUCTS = 4,
  MOST_BINARY_PRODUCTS = 15,
  MOST_FACTOR_LIMBS = 16
};

typedef struct {
  U64s traits, negative, limbs[MOST_FACTOR_LIMBS]; /* the limbs without their sign */
} FactorVector;

SIMD_FN void load_factors(FactorVector *factors, const ExactColumn *column, size_t i, int count,
                          bool is_short) {
  U64s words[SIMD_RECORDS], all = {0};
  load_rows(column_traits(column, i), column->stride, words);
  factors->traits = words[0];
#pragma GCC unroll 3
  for (int k = 0; k < count; k++)
    all |= factors->limbs[k] = !is_short ? load_limbs(column, i, column->range.low + k)
                               : k < column->range.count ? words[1 + k]
                                                         : u64s_of(0);
  factors->negative = -(all >> 63);
#pragma GCC unroll 3
  for (int k = 0; k < count; k++)
    factors->limbs[k] = (factors->limbs[k] ^ factors->negative) - factors->negative;
}

/* Short factors have at most `short_count` limbs; if that is 0, they may have more. */
SIMD_FN size_t multiply_vectors(const ExactOperation *job, size_t i, size_t end, StepThread *thread,
                                int short_count) {
  const ExactColumn result = job->result;
  const int left = short_count ? short_count : job->left.range.count;
  const int right = short_count ? short_count : job->right.range.count;
  bool is_square = column_limbs(&job->left, 0) == column_limbs(&job->right, 0) &&
                   job->left.range.count == job->right.range.count;
  U64s used[2 * MOST_FACTOR_LIMBS];
  memset(used, 0, (size_t)(left + right) * sizeof *used);
  FOR_EACH_VECTOR(i, end) {
    FactorVector a, b;
    load_factors(&a, &job->left, i, left, short_count);
    if (is_square) {
      b.traits = a.traits, b.negative = a.negative;
      for (int k = 0; k < right; k++)
        b.limbs[k] = a.limbs[k];
    } else {
      load_factors(&b, &job->right, i, right, short_count);
    }
    U64s is_there = -(a.traits & b.traits & TRAIT_PRESENT);
    if (any_set(odd_traits(a.traits, b.traits) & is_there))
      break;
    store_spaced_words(column_traits(&result, i), result.stride,
                       (a.traits + b.traits - TRAIT_PRESENT) & is_there);
    U64s negative = a.negative ^ b.negative, carry = {0};
#pragma GCC unroll 6
    for (int k = 0; k < left + right; k++) {
      U64s limb = carry;
#pragma GCC unroll 3
      for (int j = GREATER(k - right + 1, 0); j <= LESSER(k, left - 1); j++)
        limb += halves_product(a.limbs[j], b.limbs[k - j]);
      if (result.range.binary)
        carry = limb >> BINARY_LIMB_BITS, limb &= (1 << BINARY_LIMB_BITS) - 1;
      else if (k < left + right - 1)
        carry = divide_wide(&limb, DECIMAL_LIMB);
      used[k] |= limb &= is_there;
      if (k < result.range.count)
        store_spaced_words(column_limbs(&result, i) + k, result.stride,
                           (limb ^ negative) - negative);
    }
  }
  tally_limbs(thread, used, result.range, left + right);
  return i;
}

static bool is_usual_factor(LimbRange range) {
  return range.count >= 1 && range.count <= MOST_FACTOR_LIMBS && range.low <= 1;
}

SIMD_FN size_t multiply_columns(const ExactOperation *job, size_t i, size_t end,
                                StepThread *thread) {
  LimbRange left = job->left.range, right = job->right.range;
  int count = GREATER(left.count, right.count);
  if (!is_usual_factor(left) || !is_usual_factor(right) ||
      LESSER(left.count, right.count) >
          (left.binary ? MOST_BINARY_PRODUCTS : MOST_DECIMAL_PRODUCTS))
    return i;
  if (count > SHORT_FACTOR || job->left.first_limb != 1 || job->right.first_limb != 1)
    return multiply_vectors(job, i, end, thread, 0);
  return count == 1   ? multiply_vectors(job, i, end, thread, 1)
         : count == 2 ? multiply_vectors(job, i, end, thread, 2)
                      : multiply_vectors(job, i, end, thread, SHORT_FACTOR);
}

enum { MOST_SUM_LIMBS = 4 };

/* As carry_through, for a total of at most twice the base either way. */
SIMD_FN U64s carry_limbs(U64s *carry, U64s limbs) {
  U64s total = limbs + *carry, over = EXCEEDS(total, u64s_of(DECIMAL_LIMB - 1));
  U64s under = EXCEEDS(u64s_of(0), total);
  U64s far_under = EXCEEDS(u64s_of(-(uint64_t)DECIMAL_LIMB), total);
  *carry = under + far_under - over;
  return total - (over & DECIMAL_LIMB) + (under & DECIMAL_LIMB) + (far_under & DECIMAL_LIMB);
}

/* The result has `count` limbs. Carrying once shows its sign, and again gives its magnitude. */
SIMD_FN size_t add_vectors(const ExactOperation *job, size_t i, size_t end, StepThread *thread,
                           int count) {
  const ExactColumn result = job->result;
  const uint64_t subtracts = flip_if(job->kind == OP_SUBTRACT), most = 2 * (DECIMAL_LIMB - 1);
  U64s used[MOST_SUM_LIMBS] = {0};
  FOR_EACH_VECTOR(i, end) {
    U64s a = load_spaced_words(column_traits(&job->left, i), job->left.stride);
    U64s b = load_spaced_words(column_traits(&job->right, i), job->right.stride);
    U64s limbs[MOST_SUM_LIMBS], carry = {0}, odd = odd_traits(a, b);
#pragma GCC unroll 4
    for (int k = 0; k < count; k++) {
      int place = result.range.low + k;
      limbs[k] = load_limbs(&job->left, i, place) +
                 ((load_limbs(&job->right, i, place) ^ subtracts) - subtracts);
      odd |= WHERE(limbs[k] + most > 2 * most); /* as a top limb may be */
      carry_limbs(&carry, limbs[k]);
    }
    if (any_set(odd))
      break;
    store_spaced_words(column_traits(&result, i), result.stride, u64s_greatest(a, b));
    U64s negative = carry;
    carry = u64s_of(0);
#pragma GCC unroll 4
    for (int k = 0; k < count; k++) {
      U64s limb = carry_limbs(&carry, (limbs[k] ^ negative) - negative);
      used[k] |= limb;
      store_spaced_words(column_limbs(&result, i) + k, result.stride, (limb ^ negative) - negative);
    }
  }
  tally_limbs(thread, used, result.range, count);
  return i;
}

FOR_SIMD static size_t arithmetic_loop(const void *arguments, size_t i, size_t end,
                                       StepThread *thread) {
  const ExactOperation job = *(const ExactOperation *)arguments;
  LimbRange range = job.result.range;
  if ((job.kind == OP_ADD || job.kind == OP_SUBTRACT) && !range.binary && range.low <= 1)
    return range.count == 2                ? add_vectors(&job, i, end, thread, 2)
           : range.count == 3              ? add_vectors(&job, i, end, thread, 3)
           : range.count == MOST_SUM_LIMBS ? add_vectors(&job, i, end, thread, MOST_SUM_LIMBS)
                                           : i;
  return job.kind == OP_MULTIPLY ? multiply_columns(&job, i, end, thread) : i;
}

/* The magnitudes of numbers below the base, in units of 10^-9. */
typedef struct {
  U64s traits, magnitude, negative, odd;
} ShortVector;

SIMD_FN ShortVector load_shorts(const ExactColumn *column, size_t i) {
  U64s whole = load_limbs(column, i, 0), value = whole * DECIMAL_LIMB + load_limbs(column, i, -1);
  U64s negative = EXCEEDS(u64s_of(0), value);
  return (ShortVector){load_spaced_words(column_traits(column, i), column->stride),
                       (value ^ negative) - negative, negative,
                       WHERE(whole + (DECIMAL_LIMB - 1) > 2 * (DECIMAL_LIMB - 1))};
}

/* As exact_divide, for operands of a limb each side of the point at most. */
FOR_SIMD static size_t division_loop(const void *arguments, size_t i, size_t end,
                                     StepThread *thread) {
  const ExactDivision job = *(const ExactDivision *)arguments;
  LimbRange range = job.result.range;
  if (range.binary || range.low < -1 || range.low > 0 || range.low + range.count > 2)
    return i;
  U64s used[3] = {0};
  FOR_EACH_VECTOR(i, end) {
    ShortVector a = load_shorts(&job.left, i), b = load_shorts(&job.right, i);
    if (any_set(odd_traits(a.traits, b.traits) | a.odd | b.odd | WHERE(b.magnitude == 0)))
      break;
    U64s rest = a.magnitude % b.magnitude;
    U64s goes_outward = job.kind == OP_ROUND
                            ? ~EXCEEDS(b.magnitude, 2 * rest)
                            : ~WHERE(rest == 0) & (a.negative ^ flip_if(job.kind == OP_CEILING));
    U64s limbs[3] = {job.kind == OP_REMAINDER ? rest
                                              : a.magnitude - rest + (goes_outward & b.magnitude)};
    limbs[1] = divide_wide(&limbs[0], DECIMAL_LIMB);
    limbs[2] = EXCEEDS(limbs[1], u64s_of(DECIMAL_LIMB - 1)) & 1,
    limbs[1] -= -limbs[2] & DECIMAL_LIMB;
    store_spaced_words(column_traits(&job.result, i), job.result.stride,
                       job.kind == OP_REMAINDER ? u64s_greatest(a.traits, b.traits) : b.traits);
    for (int k = 0; k < range.count; k++) {
      U64s limb = limbs[range.low + 1 + k];
      used[k] |= limb;
      store_spaced_words(column_limbs(&job.result, i) + k, job.result.stride,
                         (limb ^ a.negative) - a.negative);
    }
  }
  tally_limbs(thread, used, range, range.count);
  return i;
}
