/* The part of a line that GNU sort's -k selects. */
#pragma once

#include "record/keys/key_text.h"

/* A bit for each of the next SEARCH_STRIDE bytes that is the separator. */
#if defined(__SSE2__) && !defined(__CUDACC__)
#include <emmintrin.h>

enum { SEARCH_STRIDE = 32 };

RECORD_HOT uint64_t separators_at(uint8_t separator, const uint8_t *at) {
  __m128i wanted = _mm_set1_epi8((char)separator);
  int first = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), wanted));
  int second = _mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(at + 16)), wanted));
  return (uint64_t)first | (uint64_t)second << 16;
}
#else
enum { SEARCH_STRIDE = 8 };

RECORD_HOT uint64_t separators_at(uint8_t separator, const uint8_t *at) {
  uint64_t word = load_word(at) ^ EACH_BYTE(separator);
  return gather_high_bits(~(((word & EACH_BYTE(0x7f)) + EACH_BYTE(0x7f)) | word) & EACH_BYTE(0x80));
}
#endif

/* The place of the count-th separator from `at`, or `end`. The count is at least 1. */
RECORD_HOT const uint8_t *separator_find(uint8_t separator, const uint8_t *at, const uint8_t *end,
                                         uint32_t count) {
  for (; at < end; at += SEARCH_STRIDE) {
    uint64_t places = separators_at(separator, at);
    for (; places && count > 1; count--)
      places &= places - 1;
    if (places)
      return LESSER(at + trailing_zeros(places), end);
  }
  return end;
}

/* The end of the count-th field from the one that starts at `at`. The count is at least 1. */
RECORD_HOT const uint8_t *field_end(const Ordering *ordering, const uint8_t *at, const uint8_t *end,
                                    uint32_t count) {
  if (ordering->separator >= 0)
    return separator_find((uint8_t)ordering->separator, at, end, count);
  for (; count && at < end; count--) {
    at = skip_blanks(ordering, at, end);
    while (at < end && !(ordering->classes[*at] & BYTE_BLANK))
      at++;
  }
  return at;
}

/* The start of the field `count` after the one that starts at `at`. */
RECORD_HOT const uint8_t *fields_skip(const Ordering *ordering, const uint8_t *at,
                                      const uint8_t *end, uint32_t count) {
  if (count == 0)
    return at;
  at = field_end(ordering, at, end, count);
  return at + (ordering->separator >= 0 && at < end);
}

RECORD_HOT const uint8_t *position_in_field(const Ordering *ordering, const KeyPosition *position,
                                            const uint8_t *field, const uint8_t *end) {
  if (position->skips_blanks)
    field = skip_blanks(ordering, field, end);
  return field + LESSER((size_t)position->offset, (size_t)(end - field));
}

/* Empty, at its start, if the key would end before that. */
RECORD_HOT Span line_key_text(const Ordering *ordering, const Key *key, Span line) {
  const uint8_t *end = line.bytes + line.size;
  const uint8_t *field = fields_skip(ordering, line.bytes, end, key->start.field);
  const uint8_t *start = position_in_field(ordering, &key->start, field, end);
  if (key->end.field != LINE_END) {
    bool onward = key->end.field >= key->start.field;
    const uint8_t *from = onward ? field : line.bytes;
    uint32_t count = key->end.field - (onward ? key->start.field : 0);
    if (key->end.offset)
      end = position_in_field(ordering, &key->end, fields_skip(ordering, from, end, count), end);
    else
      end = field_end(ordering, from, end, count + 1);
  }
  return span_of(start, end > start ? (size_t)(end - start) : 0);
}
