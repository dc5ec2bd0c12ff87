/* Spans and words of bytes, and the macros that let one header serve both devices. The C compiler
 * builds this and src/record/ for the CPU and nvcc for the GPU, so they keep to what C11 and C++
 * share, and neither allocate nor do I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __CUDACC__
#define RECORD_FN static __device__ inline
#define RECORD_HOT static __device__ __forceinline__
#define RECORD_COLD static __device__ __noinline__ __attribute__((unused))
#define RECORD_TABLE static __device__ const __attribute__((unused))
#else
#define RECORD_FN static inline
#define RECORD_HOT static inline __attribute__((always_inline))
#define RECORD_COLD static __attribute__((noinline, unused))
#define RECORD_TABLE static const __attribute__((unused))
#endif

#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define ASSUME(condition) ((condition) ? (void)0 : __builtin_unreachable())
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define GREATER(a, b) ((a) > (b) ? (a) : (b))

__extension__ typedef unsigned __int128 uint128;
__extension__ typedef __int128 int128;

/* Every buffer that these functions read or write is followed by this many bytes that may be
 * read, and in a Sink overwritten, so that short strings move as whole words. */
enum { PADDING = 64 };

/* Packed, since a sort holds two for each record. */
typedef struct __attribute__((packed, aligned(4))) {
  const uint8_t *bytes;
  uint32_t size;
} Span;

RECORD_HOT Span span_of(const uint8_t *bytes, size_t size) {
  Span span = {bytes, (uint32_t)size};
  return span;
}

RECORD_HOT bool is_digit(uint8_t c) { return (uint8_t)(c - '0') < 10; }
RECORD_HOT bool is_letter(uint8_t byte) { return (uint8_t)((byte | 32) - 'a') < 26; }
RECORD_HOT uint8_t ascii_upper(uint8_t c) { return (uint8_t)(c - 'a') < 26 ? c - 32 : c; }

RECORD_HOT Span trim_spaces(Span text) {
  while (text.size && UNLIKELY(text.bytes[0] == ' '))
    text.bytes++, text.size--;
  while (text.size && UNLIKELY(text.bytes[text.size - 1] == ' '))
    text.size--;
  return text;
}

/* Both need a word that is not 0. */
RECORD_HOT int leading_zeros(uint64_t word) {
#ifdef __CUDACC__
  return __clzll((long long)word);
#else
  return __builtin_clzll(word);
#endif
}

RECORD_HOT int trailing_zeros(uint64_t word) {
#ifdef __CUDACC__
  return __ffsll((long long)word) - 1;
#else
  return __builtin_ctzll(word);
#endif
}

RECORD_HOT uint64_t swap_bytes(uint64_t word) {
#ifdef __CUDACC__
  return (uint64_t)__byte_perm((uint32_t)word, 0, 0x0123) << 32 |
         __byte_perm((uint32_t)(word >> 32), 0, 0x0123);
#else
  return __builtin_bswap64(word);
#endif
}

/* The eight bytes at any address, the first in the lowest place. */
RECORD_HOT uint64_t load_word(const uint8_t *bytes) {
#ifdef __CUDACC__
  const uint64_t *aligned = (const uint64_t *)((uintptr_t)bytes & ~(uintptr_t)7);
  unsigned shift = (unsigned)((uintptr_t)bytes & 7) * 8;
  return aligned[0] >> shift | aligned[1] << 1 << (63 - shift);
#else
  uint64_t word;
  memcpy(&word, bytes, sizeof word);
  return word;
#endif
}

#define EACH_BYTE(byte) (0x0101010101010101U * (uint8_t)(byte))

/* Which bytes of its first and second word a string of `size` covers. They have no branch, as sizes
 * follow no pattern. The second needs a size of at most 16. */
RECORD_HOT uint64_t first_word_mask(size_t size) {
  return ~(UINT64_MAX << (8 * size & 63)) | -(uint64_t)(size >= 8);
}

RECORD_HOT uint64_t second_word_mask(size_t size) {
  return first_word_mask(size - 8) & -(uint64_t)(size >= 8);
}

/* As load_word, with zeros in place of the bytes from `size` on. */
RECORD_HOT uint64_t load_prefix(const uint8_t *bytes, size_t size) {
  return load_word(bytes) & first_word_mask(size);
}

/* The high bit of the first byte that is `byte`, and perhaps of some after it. */
RECORD_HOT uint64_t first_equal_byte(uint64_t word, uint8_t byte) {
  word ^= EACH_BYTE(byte);
  return (word - EACH_BYTE(1)) & ~word & EACH_BYTE(0x80);
}

/* How many leading bytes agree, up to `limit`. */
RECORD_HOT size_t common_prefix(const uint8_t *a, const uint8_t *b, size_t limit) {
  for (size_t at = 0; at < limit; at += 8) {
    uint64_t difference = load_word(a + at) ^ load_word(b + at);
    if (difference)
      return LESSER(at + (size_t)trailing_zeros(difference) / 8, limit);
  }
  return limit;
}

RECORD_HOT bool span_equal(Span a, Span b) {
  return a.size == b.size && common_prefix(a.bytes, b.bytes, a.size) == a.size;
}

/* Byte order; a prefix comes before what it begins. */
RECORD_HOT int span_compare(Span a, Span b) {
  size_t limit = LESSER(a.size, b.size), same = common_prefix(a.bytes, b.bytes, limit);
  if (same < limit)
    return a.bytes[same] - b.bytes[same];
  return (a.size > b.size) - (a.size < b.size);
}

RECORD_TABLE uint64_t POWERS_OF_TEN[20] = {1U,
                                           10U,
                                           100U,
                                           1000U,
                                           10000U,
                                           100000U,
                                           1000000U,
                                           10000000U,
                                           100000000U,
                                           1000000000U,
                                           10000000000U,
                                           100000000000U,
                                           1000000000000U,
                                           10000000000000U,
                                           100000000000000U,
                                           1000000000000000U,
                                           10000000000000000U,
                                           100000000000000000U,
                                           1000000000000000000U,
                                           10000000000000000000U};

/* The number of decimal digits; 0 has one. */
RECORD_HOT int digit_count(uint64_t value) {
  int estimate = (64 - leading_zeros(value | 1)) * 1233 >> 12;
  return estimate + ((value | 1) >= POWERS_OF_TEN[estimate]);
}
