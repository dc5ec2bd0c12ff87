/* Eight records side by side in AVX-512: the vectors, and moving rows in and out of them. */
#pragma once

#include "backend/cpu/cpu.h"

#include <immintrin.h>

#define U64X8_FN FOR_AVX512 static inline __attribute__((always_inline))

/* C's operators work on it, word by word. */
typedef uint64_t U64x8 __attribute__((vector_size(64)));
typedef int64_t I64x8 __attribute__((vector_size(64)));

U64X8_FN U64x8 u64x8_of(uint64_t word) { return (U64x8)_mm512_set1_epi64((long long)word); }
U64X8_FN U64x8 u64x8_places(void) { return (U64x8){0, 1, 2, 3, 4, 5, 6, 7}; }
U64X8_FN bool any_set(U64x8 words) {
  return _mm512_test_epi64_mask((__m512i)words, (__m512i)words);
}

/* A comparison gives all ones or zero in each word. */
#define WHERE(comparison) ((U64x8)(comparison))

U64X8_FN U64x8 u64x8_least(U64x8 a, U64x8 b) {
  return (U64x8)_mm512_min_epu64((__m512i)a, (__m512i)b);
}
U64X8_FN U64x8 u64x8_greatest(U64x8 a, U64x8 b) {
  return (U64x8)_mm512_max_epu64((__m512i)a, (__m512i)b);
}
U64X8_FN U64x8 u64x8_leading_zeros(U64x8 words) {
  return (U64x8)_mm512_lzcnt_epi64((__m512i)words);
}

/* The product of the words' lower halves, which is quicker than that of the whole. */
U64X8_FN U64x8 halves_product(U64x8 a, U64x8 b) {
  return (U64x8)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

/* As first_word_mask; a shift of 64 or more gives 0. */
U64X8_FN U64x8 u64x8_masks(U64x8 sizes) {
  return ~(U64x8)_mm512_sllv_epi64(_mm512_set1_epi64(-1), (__m512i)(sizes * 8));
}

/* For exponents below 16. */
U64X8_FN U64x8 u64x8_powers_of_ten(U64x8 exponents) {
  return (U64x8)_mm512_permutex2var_epi64(_mm512_loadu_si512(POWERS_OF_TEN), (__m512i)exponents,
                                          _mm512_loadu_si512(POWERS_OF_TEN + 8));
}

/* As digit_count, for values below 10^15. */
U64X8_FN U64x8 u64x8_digit_counts(U64x8 values) {
  U64x8 estimate = halves_product(64 - u64x8_leading_zeros(values | 1), u64x8_of(1233)) >> 12;
  return estimate - WHERE((values | 1) >= u64x8_powers_of_ten(estimate));
}

U64X8_FN U64x8 u64x8_pick(U64x8 a, U64x8 places, U64x8 b) {
  return (U64x8)_mm512_permutex2var_epi64((__m512i)a, (__m512i)places, (__m512i)b);
}

U64X8_FN __m512i with_word(__m512i words, unsigned place, uint64_t address) {
  return _mm512_mask_broadcastq_epi64(words, (__mmask8)(1U << place),
                                      _mm_loadl_epi64((const __m128i *)address));
}

/* On AMD's processors, eight loads are quicker than the instruction that gathers. */
U64X8_FN bool gathers_quickly(void) { return __builtin_cpu_is("intel"); }

/* The word at each address. */
U64X8_FN U64x8 u64x8_at(U64x8 addresses) {
  if (gathers_quickly())
    return (U64x8)_mm512_i64gather_epi64((__m512i)addresses, NULL, 1);
  __asm__("" : "+m"(addresses)); /* taking them from the register would be slower */
  __m512i low = {0}, high = {0};
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++)
    low = with_word(low, k, addresses[k]), high = with_word(high, k + 4, addresses[k + 4]);
  return (U64x8)(low | high);
}

U64X8_FN U64x8 load_halves(const uint32_t *values) {
  return (U64x8)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)values));
}

U64X8_FN void store_halves(uint32_t *values, U64x8 words) {
  _mm256_storeu_si256((__m256i *)values, _mm512_cvtepi64_epi32((__m512i)words));
}

/* Eight binary numbers, with anything above them in their words. */
U64X8_FN U64x8 load_fields(const Strings *strings, size_t i) {
  const uint8_t *first = strings->first + i * strings->stride;
  if (strings->stride == sizeof(uint64_t))
    return (U64x8)_mm512_loadu_si512(first);
  if (strings->stride == sizeof(uint32_t))
    return load_halves((const uint32_t *)first);
  return u64x8_at((uintptr_t)first + u64x8_places() * strings->stride);
}

/* Turns eight rows, `stride` words apart, into a vector for each of their first eight words. This
 * is quicker than gathering two of them. */
U64X8_FN void load_rows(const uint64_t *first, size_t stride, U64x8 words[8]) {
  U64x8 at = u64x8_places();
#pragma GCC unroll 8
  for (unsigned row = 0; row < 8; row++)
    words[row] = (U64x8)_mm512_loadu_si512(first + row * stride);
#pragma GCC unroll 3
  for (unsigned bit = 4; bit; bit /= 2) {
    U64x8 swapped = WHERE((at & bit) != 0) & (8 - bit);
#pragma GCC unroll 8
    for (unsigned k = 0; k < 8; k++) {
      if (k & bit)
        continue;
      U64x8 low = words[k], high = words[k + bit];
      words[k] = u64x8_pick(low, at + swapped, high);
      words[k + bit] = u64x8_pick(low, at + swapped + bit, high);
    }
  }
}

/* Rows of one or two limbs that follow their traits. */
typedef struct {
  U64x8 traits, low, high;
} ShortRowsX8;

static inline bool has_short_rows(const ExactColumn *column) {
  return column->first_limb == 1 && column->range.count >= 1 && column->range.count <= 2;
}

U64X8_FN ShortRowsX8 load_short_rows(const ExactColumn *column, size_t i) {
  U64x8 words[8];
  load_rows(column_traits(column, i), column->stride, words);
  return (ShortRowsX8){words[0], words[1], column->range.count > 1 ? words[2] : u64x8_of(0)};
}

typedef struct {
  U64x8 bytes, sizes;
} SpansX8;

U64X8_FN SpansX8 load_spans(const Span *spans) {
  __m512i first = _mm512_loadu_si512(spans), rest = _mm512_loadu_si512((const char *)spans + 64);
  U64x8 place = u64x8_places() * 3;
  U64x8 bytes = (U64x8)_mm512_permutex2var_epi32(first, (__m512i)(place | (place + 1) << 32), rest);
  U64x8 sizes = (U64x8)_mm512_maskz_permutex2var_epi32(0x5555, first, (__m512i)(place + 2), rest);
  return (SpansX8){bytes, sizes};
}

U64X8_FN void store_spans(Span *spans, U64x8 bytes, U64x8 sizes) {
  __m512i first = _mm512_setr_epi32(0, 1, 16, 2, 3, 18, 4, 5, 20, 6, 7, 22, 8, 9, 24, 10);
  __m512i rest = _mm512_setr_epi32(11, 26, 12, 13, 28, 14, 15, 30, 0, 0, 0, 0, 0, 0, 0, 0);
  _mm512_storeu_si512(spans, _mm512_permutex2var_epi32((__m512i)bytes, first, (__m512i)sizes));
  rest = _mm512_permutex2var_epi32((__m512i)bytes, rest, (__m512i)sizes);
  _mm256_storeu_si256((__m256i *)((char *)spans + 64), _mm512_castsi512_si256(rest));
}

/* Word `word` of eight rows of two. */
U64X8_FN U64x8 load_of_pairs(const void *rows, unsigned word) {
  return u64x8_pick((U64x8)_mm512_loadu_si512(rows), u64x8_places() * 2 + word,
                    (U64x8)_mm512_loadu_si512((const char *)rows + 64));
}

/* Writes eight rows of `width` words, 2 to 4, given as one vector for each word. */
U64X8_FN void store_rows(void *rows, const U64x8 words[4], unsigned width) {
#pragma GCC unroll 4
  for (unsigned part = 0; part < width; part++) {
    U64x8 at = u64x8_places() + 8 * (uint64_t)part, word = at % width,
          places = at / width + word % 2 * 8;
    U64x8 row = u64x8_pick(words[0], places, words[1]);
    if (width > 2)
      row ^= (row ^ u64x8_pick(words[2], places, words[3])) & WHERE(word >= 2);
    _mm512_storeu_si512((U64x8 *)rows + part, (__m512i)row);
  }
}
