/* Four records side by side in AVX2. u64x8.h has the same functions, and says what they do. */
#pragma once

#include "backend/cpu/simd.h"

#include <immintrin.h>

#define FOR_SIMD FOR_AVX2
#define SIMD_FN FOR_SIMD static inline __attribute__((always_inline))

enum { SIMD_RECORDS = 4 };

typedef uint64_t U64s __attribute__((vector_size(32)));
typedef int64_t I64s __attribute__((vector_size(32)));
typedef uint8_t U8s __attribute__((vector_size(32)));

SIMD_FN U64s u64s_of(uint64_t word) { return (U64s)_mm256_set1_epi64x((long long)word); }
SIMD_FN U64s u64s_places(void) { return (U64s){0, 1, 2, 3}; }
SIMD_FN bool any_set(U64s words) { return !_mm256_testz_si256((__m256i)words, (__m256i)words); }

SIMD_FN U64s u64s_least(U64s a, U64s b) { return (U64s)_mm256_min_epu32((__m256i)a, (__m256i)b); }
SIMD_FN U64s u64s_greatest(U64s a, U64s b) {
  return (U64s)_mm256_max_epu32((__m256i)a, (__m256i)b);
}

SIMD_FN U64s halves_product(U64s a, U64s b) {
  return (U64s)_mm256_mul_epu32((__m256i)a, (__m256i)b);
}

/* From 2^52 to 2^53 the doubles are the integers, so adding 2^52 converts either way. */
SIMD_FN __m256d u64s_as_doubles(U64s words) {
  __m256d bias = _mm256_set1_pd(0x1p52);
  return (__m256d)(words + (U64s)bias) - bias;
}

SIMD_FN U64s u64s_bit_counts(U64s words) {
  U64s exponents = (U64s)u64s_as_doubles(words) >> 52;
  return (U64s)_mm256_subs_epu16((__m256i)exponents, (__m256i)u64s_of(1022));
}

SIMD_FN U64s u64s_scaled(U64s words, double factor) {
  __m256d bias = _mm256_set1_pd(0x1p52);
  return (U64s)(_mm256_floor_pd(u64s_as_doubles(words >> 10) * (1024 * factor)) + bias) -
         (U64s)bias;
}

SIMD_FN U64s u64s_powers_of_ten(U64s exponents) {
  __m256i powers = _mm256_setr_epi32(1, 10, 100, 1000, 10000, 100000, 1000000, 10000000);
  return halves_product((U64s)_mm256_permutevar8x32_epi32(powers, (__m256i)exponents),
                        (EXCEEDS(exponents, u64s_of(7)) & (100000000 - 1)) + 1);
}

SIMD_FN U64s u64s_up(U64s words, U64s bits) {
  return (U64s)_mm256_sllv_epi64((__m256i)words, (__m256i)bits);
}
SIMD_FN U64s u64s_down(U64s words, U64s bits) {
  return (U64s)_mm256_srlv_epi64((__m256i)words, (__m256i)bits);
}

SIMD_FN U64s u64s_join_digits(U64s digits) {
  __m256i pairs = _mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(10 | 1 << 8));
  return (U64s)_mm256_madd_epi16(pairs, _mm256_set1_epi32(100 | 1 << 16));
}

SIMD_FN U64s u64s_byte_sums(U64s words) {
  return (U64s)_mm256_sad_epu8((__m256i)words, _mm256_setzero_si256());
}

SIMD_FN U64s u64s_after(U64s first, U64s words) {
  return (U64s)_mm256_blend_epi32(_mm256_permute4x64_epi64((__m256i)words, 0x90), (__m256i)first,
                                  3);
}

SIMD_FN __m256i word_everywhere(uint64_t address) {
  return _mm256_broadcastq_epi64(_mm_loadl_epi64((const __m128i *)address));
}

SIMD_FN U64s u64s_at_each(uint64_t a, uint64_t b, uint64_t c, uint64_t d) {
  return (U64s)_mm256_blend_epi32(_mm256_blend_epi32(word_everywhere(a), word_everywhere(b), 0x0c),
                                  _mm256_blend_epi32(word_everywhere(c), word_everywhere(d), 0xc0),
                                  0xf0);
}

/* On many processors with AVX2, four loads are quicker than the instruction that gathers. */
SIMD_FN U64s u64s_at(U64s addresses) {
  __asm__("" : "+m"(addresses)); /* taking them from the register would be slower */
  return u64s_at_each(addresses[0], addresses[1], addresses[2], addresses[3]);
}

SIMD_FN U64s load_halves(const uint32_t *values) {
  return (U64s)_mm256_cvtepu32_epi64(_mm_loadu_si128((const __m128i *)values));
}

SIMD_FN U64s load_spaced_halves(const uint32_t *first, size_t width) {
  uint64_t at = (uintptr_t)first, step = width * sizeof *first;
  return u64s_at_each(at, at + step, at + 2 * step, at + 3 * step) & UINT32_MAX;
}

#define HALVES(words, ...)                                                                         \
  _mm256_permutevar8x32_epi32((__m256i)(words), _mm256_setr_epi32(__VA_ARGS__))

SIMD_FN void store_halves(uint32_t *values, U64s words) {
  _mm_storeu_si128((__m128i *)values,
                   _mm256_castsi256_si128(HALVES(words, 0, 2, 4, 6, 0, 0, 0, 0)));
}

SIMD_FN void store_low_bytes(uint8_t *bytes, U64s words) {
  __m128i halves = _mm256_castsi256_si128(HALVES(words, 0, 2, 4, 6, 0, 0, 0, 0));
  uint32_t four = (uint32_t)_mm_cvtsi128_si32(_mm_shuffle_epi8(halves, _mm_set1_epi32(0x0c080400)));
  memcpy(bytes, &four, sizeof four);
}

SIMD_FN void store_spaced_words(void *first, size_t stride, U64s words) {
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++)
    ((uint64_t *)first)[k * stride] = words[k];
}

/* The two words at each of four addresses. */
SIMD_FN void load_pairs_at(const void *a, const void *b, const void *c, const void *d,
                           U64s words[2]) {
  __m256i even = _mm256_loadu2_m128i(c, a), odd = _mm256_loadu2_m128i(d, b);
  words[0] = (U64s)_mm256_unpacklo_epi64(even, odd);
  words[1] = (U64s)_mm256_unpackhi_epi64(even, odd);
}

SIMD_FN void load_pairs(const uint64_t *first, size_t stride, U64s words[2]) {
  load_pairs_at(first, first + stride, first + 2 * stride, first + 3 * stride, words);
}

SIMD_FN void store_pairs(uint64_t *first, size_t stride, const U64s words[2]) {
  _mm256_storeu2_m128i((__m128i *)(first + 2 * stride), (__m128i *)first,
                       _mm256_unpacklo_epi64((__m256i)words[0], (__m256i)words[1]));
  _mm256_storeu2_m128i((__m128i *)(first + 3 * stride), (__m128i *)(first + stride),
                       _mm256_unpackhi_epi64((__m256i)words[0], (__m256i)words[1]));
}

SIMD_FN void load_rows(const uint64_t *first, size_t stride, U64s words[4]) {
  load_pairs(first, stride, words), load_pairs(first + 2, stride, words + 2);
}

SIMD_FN U64s load_of_pairs(const void *rows, unsigned word) {
  U64s words[2];
  load_pairs(rows, 2, words);
  return words[word];
}

SIMD_FN void store_rows(void *rows, const U64s words[4], unsigned width) {
  store_pairs(rows, width, words);
  if (width > 2)
    store_pairs((uint64_t *)rows + width - 2, width, words + width - 2);
}

SIMD_FN U64s load_sizes(const Span *spans) {
  __m256i first = _mm256_loadu_si256((const __m256i *)((const char *)spans + 8));
  __m256i rest = _mm256_loadu_si256((const __m256i *)((const char *)spans + 16));
  return (U64s)HALVES(_mm256_blend_epi32(first, rest, 0xf0), 0, 0, 3, 3, 4, 4, 7, 7) >> 32;
}

SIMD_FN void load_span_words(const Span *spans, size_t skipped, U64s words[2]) {
  load_pairs_at(spans[0].bytes + skipped, spans[1].bytes + skipped, spans[2].bytes + skipped,
                spans[3].bytes + skipped, words);
}

SIMD_FN void store_spans(Span *spans, U64s bytes, U64s sizes) {
  __m256i first = _mm256_blend_epi32(HALVES(bytes, 0, 1, 0, 2, 3, 0, 4, 5),
                                     HALVES(sizes, 0, 0, 0, 0, 0, 2, 0, 0), 0x24);
  __m256i rest = _mm256_blend_epi32(HALVES(bytes, 0, 6, 7, 0, 0, 0, 0, 0),
                                    HALVES(sizes, 4, 0, 0, 6, 0, 0, 0, 0), 0x09);
  _mm256_storeu_si256((__m256i *)spans, first);
  _mm_storeu_si128((__m128i *)((char *)spans + 32), _mm256_castsi256_si128(rest));
}
