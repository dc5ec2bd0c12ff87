/* Masks with a bit for each of 64 bytes, on each kind of processor. */
#pragma once

#include "backend/cpu/cpu.h"

#ifdef __x86_64__
#include <immintrin.h>
#endif

enum { BLOCK = 64 };

typedef uint64_t Matches(const uint8_t *block, uint8_t byte);
typedef uint64_t Parity(uint64_t mask);
typedef uint32_t *List(uint32_t *list, uint64_t mask, uint32_t base);

/* Every 64-bit processor that matters has vectors of this size. */
typedef uint8_t Sixteen __attribute__((vector_size(16), aligned(1), may_alias));

/* A bit for each byte, which is all ones or zero. */
RECORD_HOT uint64_t mask_of(Sixteen bytes) {
#ifdef __x86_64__
  return (uint32_t)_mm_movemask_epi8((__m128i)bytes);
#else
  uint64_t halves[2], gathering = 0x0002040810204081U;
  memcpy(halves, &bytes, sizeof halves);
  return (halves[0] & EACH_BYTE(0x80)) * gathering >> 56 |
         (halves[1] & EACH_BYTE(0x80)) * gathering >> 56 << 8;
#endif
}

RECORD_HOT uint64_t matches_portable(const uint8_t *block, uint8_t byte) {
  uint64_t mask = 0;
#pragma GCC unroll 4
  for (int at = 0; at < BLOCK; at += 16)
    mask |= mask_of((Sixteen)(*(const Sixteen *)(block + at) == byte)) << at;
  return mask;
}

/* Appends `base` plus the place of each bit, and may write up to BLOCK entries more. */
RECORD_HOT uint32_t *list_portable(uint32_t *list, uint64_t mask, uint32_t base) {
  uint32_t *end = list + __builtin_popcountll(mask);
  do {
#pragma GCC unroll 4
    for (int k = 0; k < 4; k++, mask &= mask - 1)
      *list++ = base + (uint32_t)trailing_zeros(mask | (uint64_t)1 << 63);
  } while (mask);
  return end;
}

/* Each bit becomes the parity of itself and those below it. */
RECORD_HOT uint64_t parity_portable(uint64_t mask) {
#pragma GCC unroll 6
  for (int shift = 1; shift < BLOCK; shift *= 2)
    mask ^= mask << shift;
  return mask;
}

#ifdef __x86_64__
__attribute__((target("pclmul"))) static inline uint64_t parity_by_product(uint64_t mask) {
  return (uint64_t)_mm_cvtsi128_si64(
      _mm_clmulepi64_si128(_mm_cvtsi64_si128((long long)mask), _mm_set1_epi8(-1), 0));
}

FOR_AVX2 static inline uint64_t matches_avx2(const uint8_t *block, uint8_t byte) {
  __m256i wanted = _mm256_set1_epi8((char)byte);
  __m256i low = _mm256_loadu_si256((const __m256i *)block);
  __m256i high = _mm256_loadu_si256((const __m256i *)block + 1);
  return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(low, wanted)) |
         (uint64_t)(uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(high, wanted)) << 32;
}

/* For each byte of a mask and each value that it may have, the places of its bits. */
extern uint8_t bit_places[BLOCK / 8][256][8];

/* It has no branch, as the number of marks in a block follows no pattern. */
FOR_AVX2 static inline uint32_t *list_avx2(uint32_t *list, uint64_t mask, uint32_t base) {
  __m256i first = _mm256_set1_epi32((int)base);
#pragma GCC unroll 8
  for (int k = 0; k < BLOCK / 8; k++, mask >>= 8) {
    uint64_t byte = mask & 0xff;
    __m256i places = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)bit_places[k][byte]));
    _mm256_storeu_si256((__m256i *)list, places | first);
    list += __builtin_popcountll(byte);
  }
  return list;
}

FOR_AVX512 static inline uint64_t matches_avx512(const uint8_t *block, uint8_t byte) {
  return _mm512_cmpeq_epi8_mask(_mm512_loadu_si512(block), _mm512_set1_epi8((char)byte));
}

FOR_AVX512 static inline uint32_t *list_avx512(uint32_t *list, uint64_t mask, uint32_t base) {
  uint32_t *end = list + __builtin_popcountll(mask);
  __m512i places = _mm512_set_epi64(0x3f3e3d3c3b3a3938, 0x3736353433323130, 0x2f2e2d2c2b2a2928,
                                    0x2726252423222120, 0x1f1e1d1c1b1a1918, 0x1716151413121110,
                                    0x0f0e0d0c0b0a0908, 0x0706050403020100);
  places = _mm512_maskz_compress_epi8(mask, places);
  do {
    __m512i wide = _mm512_cvtepu8_epi32(_mm512_castsi512_si128(places));
    _mm512_storeu_si512(list, _mm512_add_epi32(wide, _mm512_set1_epi32((int)base)));
    places = _mm512_alignr_epi32(places, places, 4);
  } while ((list += 16) < end);
  return end;
}
#endif
