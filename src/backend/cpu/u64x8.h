/* Eight records side by side in AVX-512: the vectors, and moving rows in and out of them. */
#pragma once

#include "backend/cpu/cpu.h"

#include <immintrin.h>

#define EIGHT_FN FOR_AVX512 static inline __attribute__((always_inline))

/* C's operators work on it, word by word. */
typedef uint64_t Eight __attribute__((vector_size(64)));
typedef int64_t SignedEight __attribute__((vector_size(64)));

EIGHT_FN Eight eight_of(uint64_t word) { return (Eight)_mm512_set1_epi64((long long)word); }
EIGHT_FN Eight eight_places(void) { return (Eight){0, 1, 2, 3, 4, 5, 6, 7}; }
EIGHT_FN bool any_set(Eight words) {
  return _mm512_test_epi64_mask((__m512i)words, (__m512i)words);
}

/* A comparison gives all ones or zero in each word. */
#define WHERE(comparison) ((Eight)(comparison))

EIGHT_FN Eight eight_least(Eight a, Eight b) {
  return (Eight)_mm512_min_epu64((__m512i)a, (__m512i)b);
}
EIGHT_FN Eight eight_greatest(Eight a, Eight b) {
  return (Eight)_mm512_max_epu64((__m512i)a, (__m512i)b);
}
EIGHT_FN Eight eight_leading_zeros(Eight words) {
  return (Eight)_mm512_lzcnt_epi64((__m512i)words);
}

/* The product of the words' lower halves, which is quicker than that of the whole. */
EIGHT_FN Eight halves_product(Eight a, Eight b) {
  return (Eight)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

/* As first_word_mask; a shift of 64 or more gives 0. */
EIGHT_FN Eight eight_masks(Eight sizes) {
  return ~(Eight)_mm512_sllv_epi64(_mm512_set1_epi64(-1), (__m512i)(sizes * 8));
}

/* For exponents below 16. */
EIGHT_FN Eight eight_powers_of_ten(Eight exponents) {
  return (Eight)_mm512_permutex2var_epi64(_mm512_loadu_si512(POWERS_OF_TEN), (__m512i)exponents,
                                          _mm512_loadu_si512(POWERS_OF_TEN + 8));
}

/* As digit_count, for values below 10^15. */
EIGHT_FN Eight eight_digit_counts(Eight values) {
  Eight estimate = halves_product(64 - eight_leading_zeros(values | 1), eight_of(1233)) >> 12;
  return estimate - WHERE((values | 1) >= eight_powers_of_ten(estimate));
}

EIGHT_FN Eight eight_pick(Eight a, Eight places, Eight b) {
  return (Eight)_mm512_permutex2var_epi64((__m512i)a, (__m512i)places, (__m512i)b);
}

EIGHT_FN __m512i with_word(__m512i words, unsigned place, uint64_t address) {
  return _mm512_mask_broadcastq_epi64(words, (__mmask8)(1U << place),
                                      _mm_loadl_epi64((const __m128i *)address));
}

/* On AMD's processors, eight loads are quicker than the instruction that gathers. */
EIGHT_FN bool gathers_quickly(void) { return __builtin_cpu_is("intel"); }

/* The word at each address. */
EIGHT_FN Eight eight_at(Eight addresses) {
  if (gathers_quickly())
    return (Eight)_mm512_i64gather_epi64((__m512i)addresses, NULL, 1);
  __asm__("" : "+m"(addresses)); /* taking them from the register would be slower */
  __m512i low = {0}, high = {0};
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++)
    low = with_word(low, k, addresses[k]), high = with_word(high, k + 4, addresses[k + 4]);
  return (Eight)(low | high);
}

EIGHT_FN Eight load_halves(const uint32_t *values) {
  return (Eight)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)values));
}

EIGHT_FN void store_halves(uint32_t *values, Eight words) {
  _mm256_storeu_si256((__m256i *)values, _mm512_cvtepi64_epi32((__m512i)words));
}

/* Eight binary numbers, with anything above them in their words. */
EIGHT_FN Eight load_fields(const Strings *strings, size_t i) {
  const uint8_t *first = strings->first + i * strings->stride;
  if (strings->stride == sizeof(uint64_t))
    return (Eight)_mm512_loadu_si512(first);
  if (strings->stride == sizeof(uint32_t))
    return load_halves((const uint32_t *)first);
  return eight_at((uintptr_t)first + eight_places() * strings->stride);
}

/* Turns eight rows, `stride` words apart, into a vector for each of their first eight words. This
 * is quicker than gathering two of them. */
EIGHT_FN void load_rows(const uint64_t *first, size_t stride, Eight words[8]) {
  Eight at = eight_places();
#pragma GCC unroll 8
  for (unsigned row = 0; row < 8; row++)
    words[row] = (Eight)_mm512_loadu_si512(first + row * stride);
#pragma GCC unroll 3
  for (unsigned bit = 4; bit; bit /= 2) {
    Eight swapped = WHERE((at & bit) != 0) & (8 - bit);
#pragma GCC unroll 8
    for (unsigned k = 0; k < 8; k++) {
      if (k & bit)
        continue;
      Eight low = words[k], high = words[k + bit];
      words[k] = eight_pick(low, at + swapped, high);
      words[k + bit] = eight_pick(low, at + swapped + bit, high);
    }
  }
}

/* Rows of one or two limbs that follow their traits. */
typedef struct {
  Eight traits, low, high;
} EightShortRows;

static inline bool has_short_rows(const Column *column) {
  return column->first_limb == 1 && column->window.count >= 1 && column->window.count <= 2;
}

EIGHT_FN EightShortRows load_short_rows(const Column *column, size_t i) {
  Eight words[8];
  load_rows(column_traits(column, i), column->stride, words);
  return (EightShortRows){words[0], words[1], column->window.count > 1 ? words[2] : eight_of(0)};
}

typedef struct {
  Eight bytes, sizes;
} EightSpans;

EIGHT_FN EightSpans load_spans(const Span *spans) {
  __m512i first = _mm512_loadu_si512(spans), rest = _mm512_loadu_si512((const char *)spans + 64);
  Eight place = eight_places() * 3;
  Eight bytes = (Eight)_mm512_permutex2var_epi32(first, (__m512i)(place | (place + 1) << 32), rest);
  Eight sizes = (Eight)_mm512_maskz_permutex2var_epi32(0x5555, first, (__m512i)(place + 2), rest);
  return (EightSpans){bytes, sizes};
}

EIGHT_FN void store_spans(Span *spans, Eight bytes, Eight sizes) {
  __m512i first = _mm512_setr_epi32(0, 1, 16, 2, 3, 18, 4, 5, 20, 6, 7, 22, 8, 9, 24, 10);
  __m512i rest = _mm512_setr_epi32(11, 26, 12, 13, 28, 14, 15, 30, 0, 0, 0, 0, 0, 0, 0, 0);
  _mm512_storeu_si512(spans, _mm512_permutex2var_epi32((__m512i)bytes, first, (__m512i)sizes));
  rest = _mm512_permutex2var_epi32((__m512i)bytes, rest, (__m512i)sizes);
  _mm256_storeu_si256((__m256i *)((char *)spans + 64), _mm512_castsi512_si256(rest));
}

/* Word `word` of eight rows of two. */
EIGHT_FN Eight load_of_pairs(const void *rows, unsigned word) {
  return eight_pick((Eight)_mm512_loadu_si512(rows), eight_places() * 2 + word,
                    (Eight)_mm512_loadu_si512((const char *)rows + 64));
}

/* Writes eight rows of `width` words, 2 to 4, given as one vector for each word. */
EIGHT_FN void store_rows(void *rows, const Eight words[4], unsigned width) {
#pragma GCC unroll 4
  for (unsigned part = 0; part < width; part++) {
    Eight at = eight_places() + 8 * (uint64_t)part, word = at % width,
          places = at / width + word % 2 * 8;
    Eight row = eight_pick(words[0], places, words[1]);
    if (width > 2)
      row ^= (row ^ eight_pick(words[2], places, words[3])) & WHERE(word >= 2);
    _mm512_storeu_si512((Eight *)rows + part, (__m512i)row);
  }
}
