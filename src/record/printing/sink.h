/* Where a record's output goes. A sink counts every byte and stores those that fit, so the same
 * code measures (no room) and writes, and its caller can retry with more room. */
#pragma once

#include "base/bytes.h"

typedef struct {
  uint8_t *bytes;
  size_t size; /* above `room` once something did not fit */
  size_t room;
} Sink;

/* Counts `size` bytes and gives their place, or NULL if they are not to be stored. On the CPU the
 * PADDING bytes after them may be overwritten; on the GPU they are another thread's. */
RECORD_HOT uint8_t *sink_claim(Sink *sink, size_t size) {
  size_t at = sink->size;
  sink->size = at + size;
  return LIKELY(sink->size <= sink->room) ? sink->bytes + at : NULL;
}

RECORD_HOT void put_byte(Sink *sink, uint8_t byte) {
  uint8_t *place = sink_claim(sink, 1);
  if (place)
    *place = byte;
}

/* The span must be followed by PADDING readable bytes. */
RECORD_HOT void put_span(Sink *sink, Span span) {
  uint8_t *place = sink_claim(sink, span.size);
  if (!place)
    return;
#ifdef __CUDACC__
  for (uint32_t at = 0; at < span.size; at += 8) {
    uint64_t word = load_word(span.bytes + at);
#pragma unroll
    for (uint32_t k = 0; k < 8; k++)
      if (at + k < span.size)
        place[at + k] = (uint8_t)(word >> 8 * k);
  }
#else
  if (LIKELY(span.size <= PADDING))
    memcpy(place, span.bytes, PADDING);
  else
    memcpy(place, span.bytes, span.size);
#endif
}

/* The lowest `size` bytes of a word, at most 8, lowest first. */
RECORD_HOT void store_bytes(uint8_t *place, uint64_t word, unsigned size) {
#ifdef __CUDACC__
  for (unsigned k = 0; k < size; k++)
    place[k] = (uint8_t)(word >> 8 * k);
#else
  memcpy(place, &word, size);
#endif
}

RECORD_HOT void put_word(Sink *sink, uint64_t word, unsigned size) {
  uint8_t *place = sink_claim(sink, size);
  if (!place)
    return;
#ifdef __CUDACC__
  store_bytes(place, word, size);
#else
  store_bytes(place, word, sizeof word);
#endif
}

/* The eight digits of four values below 100, each in 16 bits from the lowest. */
RECORD_HOT uint64_t digits_of_pairs(uint64_t pairs) {
  uint64_t tens = pairs * 103 >> 10 & 0x000f000f000f000fU;
  return ((pairs - tens * 10) << 8 | tens) + 0x3030303030303030U;
}

/* The eight digits of a value below 10^8, the first in the lowest byte. Halves, quarters and single
 * digits are split side by side in one word. */
RECORD_HOT uint64_t eight_digits(uint32_t value) {
  uint64_t halves = value / 10000 | (uint64_t)(value % 10000) << 32;
  uint64_t hundreds = halves * 10486 >> 20 & 0x0000007f0000007fU;
  return digits_of_pairs((halves - hundreds * 100) << 16 | hundreds);
}

/* A value below 10^8 as exactly `count` digits, 1 to 8. */
RECORD_HOT void put_few_digits(Sink *sink, uint32_t value, int count) {
  put_word(sink, eight_digits(value) >> 8 * (8 - count), (unsigned)count);
}

/* A value as exactly `count` digits, 1 to 24, with zeros in front. It must fit. */
RECORD_HOT void put_digits(Sink *sink, uint64_t value, int count) {
  if (count > 16) {
    put_few_digits(sink, (uint32_t)(value / 10000000000000000U), count - 16);
    value %= 10000000000000000U;
    count = 16;
  }
  if (count > 8) {
    put_few_digits(sink, (uint32_t)(value / 100000000), count - 8);
    value %= 100000000;
    count = 8;
  }
  put_few_digits(sink, (uint32_t)value, count);
}

RECORD_HOT void put_unsigned(Sink *sink, uint64_t value) {
  put_digits(sink, value, digit_count(value));
}
