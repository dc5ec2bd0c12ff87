/* Eight records side by side in AVX-512: what simd_loops.h needs beyond C's operators. */
#pragma once

#include "backend/cpu/simd.h"

#include <immintrin.h>

#define FOR_SIMD FOR_AVX512
#define SIMD_FN FOR_SIMD static inline __attribute__((always_inline))

enum { SIMD_RECORDS = 8 };

/* C's operators work on it, word by word. */
typedef uint64_t U64s __attribute__((vector_size(64)));
typedef int64_t I64s __attribute__((vector_size(64)));
typedef uint8_t U8s __attribute__((vector_size(64)));

SIMD_FN U64s u64s_of(uint64_t word) { return (U64s)_mm512_set1_epi64((long long)word); }
SIMD_FN U64s u64s_places(void) { return (U64s){0, 1, 2, 3, 4, 5, 6, 7}; }
SIMD_FN bool any_set(U64s words) { return _mm512_test_epi64_mask((__m512i)words, (__m512i)words); }

/* Both are for values below 2^32. */
SIMD_FN U64s u64s_least(U64s a, U64s b) { return (U64s)_mm512_min_epu64((__m512i)a, (__m512i)b); }
SIMD_FN U64s u64s_greatest(U64s a, U64s b) {
  return (U64s)_mm512_max_epu64((__m512i)a, (__m512i)b);
}
SIMD_FN U64s u64s_leading_zeros(U64s words) { return (U64s)_mm512_lzcnt_epi64((__m512i)words); }

/* For values up to 2^52. */
SIMD_FN U64s u64s_bit_counts(U64s words) { return 64 - u64s_leading_zeros(words); }

/* The product of the words' lower halves, which is quicker than that of the whole. */
SIMD_FN U64s halves_product(U64s a, U64s b) {
  return (U64s)_mm512_mul_epu32((__m512i)a, (__m512i)b);
}

/* For exponents below 16. */
SIMD_FN U64s u64s_powers_of_ten(U64s exponents) {
  return (U64s)_mm512_permutex2var_epi64(_mm512_loadu_si512(POWERS_OF_TEN), (__m512i)exponents,
                                         _mm512_loadu_si512(POWERS_OF_TEN + 8));
}

/* A shift by 64 or more, or by what is really a negative count, gives 0. */
SIMD_FN U64s u64s_up(U64s words, U64s bits) {
  return (U64s)_mm512_sllv_epi64((__m512i)words, (__m512i)bits);
}
SIMD_FN U64s u64s_down(U64s words, U64s bits) {
  return (U64s)_mm512_srlv_epi64((__m512i)words, (__m512i)bits);
}

/* The values of four digits in each half, from a digit in each byte. */
SIMD_FN U64s u64s_join_digits(U64s digits) {
  __m512i pairs = _mm512_maddubs_epi16((__m512i)digits, _mm512_set1_epi16(10 | 1 << 8));
  return (U64s)_mm512_madd_epi16(pairs, _mm512_set1_epi32(100 | 1 << 16));
}

SIMD_FN U64s u64s_byte_sums(U64s words) {
  return (U64s)_mm512_sad_epu8((__m512i)words, _mm512_setzero_si512());
}

/* Values below 2^62 times a factor, by way of doubles, and rounded down. */
SIMD_FN U64s u64s_scaled(U64s words, double factor) {
  return (U64s)_mm512_cvttpd_epu64(_mm512_cvtepu64_pd((__m512i)words) * factor);
}

SIMD_FN U64s u64s_pick(U64s a, U64s places, U64s b) {
  return (U64s)_mm512_permutex2var_epi64((__m512i)a, (__m512i)places, (__m512i)b);
}

/* The words moved up a place, after any word of `first`. */
SIMD_FN U64s u64s_after(U64s first, U64s words) {
  return u64s_pick(words, u64s_places() + 15, first);
}

SIMD_FN __m512i with_word(__m512i words, unsigned place, uint64_t address) {
  return _mm512_mask_broadcastq_epi64(words, (__mmask8)(1U << place),
                                      _mm_loadl_epi64((const __m128i *)address));
}

/* On AMD's processors, eight loads are quicker than the instruction that gathers. */
SIMD_FN bool gathers_quickly(void) { return __builtin_cpu_is("intel"); }

/* The word at each address. */
SIMD_FN U64s u64s_at(U64s addresses) {
  if (gathers_quickly())
    return (U64s)_mm512_i64gather_epi64((__m512i)addresses, NULL, 1);
  __asm__("" : "+m"(addresses)); /* taking them from the register would be slower */
  __m512i low = {0}, high = {0};
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++)
    low = with_word(low, k, addresses[k]), high = with_word(high, k + 4, addresses[k + 4]);
  return (U64s)(low | high);
}

SIMD_FN U64s load_halves(const uint32_t *values) {
  return (U64s)_mm512_cvtepu32_epi64(_mm256_loadu_si256((const __m256i *)values));
}

SIMD_FN void store_low_bytes(uint8_t *bytes, U64s words) {
  _mm_storel_epi64((__m128i *)bytes, _mm512_cvtepi64_epi8((__m512i)words));
}

SIMD_FN void store_halves(uint32_t *values, U64s words) {
  _mm256_storeu_si256((__m256i *)values, _mm512_cvtepi64_epi32((__m512i)words));
}

/* The first of eight rows of `width` 32-bit values each. */
SIMD_FN U64s load_spaced_halves(const uint32_t *first, size_t width) {
  __m512i places = (__m512i)halves_product(u64s_places(), u64s_of(width));
  if (width <= 4)
    return (U64s)_mm512_maskz_permutex2var_epi32(0x5555, _mm512_loadu_si512(first), places,
                                                 _mm512_loadu_si512(first + 16));
  if (gathers_quickly())
    return (U64s)_mm512_cvtepu32_epi64(_mm512_i64gather_epi32(places, first, sizeof *first));
  __m512i halves = {0};
#pragma GCC unroll 8
  for (unsigned k = 0; k < 8; k++)
    halves = with_word(halves, k, (uintptr_t)(first + k * width));
  return (U64s)halves & UINT32_MAX;
}

SIMD_FN void store_spaced_words(void *first, size_t stride, U64s words) {
  _mm512_i64scatter_epi64(first, (__m512i)(u64s_places() * stride), (__m512i)words,
                          sizeof(uint64_t));
}

/* Turns eight rows, `stride` words apart, into a vector for each of their first eight words. This
 * is quicker than gathering two of them. */
SIMD_FN void load_rows(const uint64_t *first, size_t stride, U64s words[8]) {
  U64s at = u64s_places();
#pragma GCC unroll 8
  for (unsigned row = 0; row < 8; row++)
    words[row] = (U64s)_mm512_loadu_si512(first + row * stride);
#pragma GCC unroll 3
  for (unsigned bit = 4; bit; bit /= 2) {
    U64s swapped = WHERE((at & bit) != 0) & (8 - bit);
#pragma GCC unroll 8
    for (unsigned k = 0; k < 8; k++) {
      if (k & bit)
        continue;
      U64s low = words[k], high = words[k + bit];
      words[k] = u64s_pick(low, at + swapped, high);
      words[k + bit] = u64s_pick(low, at + swapped + bit, high);
    }
  }
}

SIMD_FN U64s load_sizes(const Span *spans) {
  return load_spaced_halves((const uint32_t *)spans + 2, sizeof *spans / sizeof(uint32_t));
}

/* The first 16 bytes of every other span, after `skipped`. */
SIMD_FN __m512i load_four_pairs(const Span *spans, size_t skipped) {
#define PAIR(k) _mm_loadu_si128((const __m128i *)(spans[k].bytes + skipped))
  __m512i pairs = _mm512_inserti32x4(_mm512_castsi128_si512(PAIR(0)), PAIR(2), 1);
  return _mm512_inserti32x4(_mm512_inserti32x4(pairs, PAIR(4), 2), PAIR(6), 3);
#undef PAIR
}

/* The two words of each span that follow its first `skipped` bytes, whatever its size. */
SIMD_FN void load_span_words(const Span *spans, size_t skipped, U64s words[2]) {
  __m512i even = load_four_pairs(spans, skipped), odd = load_four_pairs(spans + 1, skipped);
  words[0] = (U64s)_mm512_unpacklo_epi64(even, odd);
  words[1] = (U64s)_mm512_unpackhi_epi64(even, odd);
}

SIMD_FN void store_spans(Span *spans, U64s bytes, U64s sizes) {
  __m512i first = _mm512_setr_epi32(0, 1, 16, 2, 3, 18, 4, 5, 20, 6, 7, 22, 8, 9, 24, 10);
  __m512i rest = _mm512_setr_epi32(11, 26, 12, 13, 28, 14, 15, 30, 0, 0, 0, 0, 0, 0, 0, 0);
  _mm512_storeu_si512(spans, _mm512_permutex2var_epi32((__m512i)bytes, first, (__m512i)sizes));
  rest = _mm512_permutex2var_epi32((__m512i)bytes, rest, (__m512i)sizes);
  _mm256_storeu_si256((__m256i *)((char *)spans + 64), _mm512_castsi512_si256(rest));
}

/* Word `word` of eight rows of two. */
SIMD_FN U64s load_of_pairs(const void *rows, unsigned word) {
  return u64s_pick((U64s)_mm512_loadu_si512(rows), u64s_places() * 2 + word,
                   (U64s)_mm512_loadu_si512((const char *)rows + 64));
}

/* Writes eight rows of `width` words, 2 to 4, given as one vector for each word. */
SIMD_FN void store_rows(void *rows, const U64s words[4], unsigned width) {
#pragma GCC unroll 4
  for (unsigned part = 0; part < width; part++) {
    U64s at = u64s_places() + 8 * (uint64_t)part, word = at % width,
         places = at / width + word % 2 * 8;
    U64s row = u64s_pick(words[0], places, words[1]);
    if (width > 2)
      row ^= (row ^ u64s_pick(words[2], places, words[3])) & WHERE(word >= 2);
    _mm512_storeu_si512((U64s *)rows + part, (__m512i)row);
  }
}
