/* Text as UTF-8 characters. A byte that is no part of one counts as a character of its own. */
#pragma once

#include "record/printing/sink.h"

/* The code of such a byte is this plus the byte. It is above Unicode, has no case, and is written
 * back as it was. */
enum { STRAY_BYTE = 0x110000 };

typedef struct {
  uint32_t code, size;
} Character;

/* The character at `at`, which is before `end`. */
RECORD_HOT Character character_at(const uint8_t *at, const uint8_t *end) {
  Character ascii = {*at, 1}, stray = {(uint32_t)STRAY_BYTE + *at, 1};
  if (LIKELY(*at < 0x80))
    return ascii;
  uint32_t size = *at < 0xe0 ? 2 : *at < 0xf0 ? 3 : 4, code = *at & 0x7fU >> size;
  if (*at < 0xc2 || *at > 0xf4 || end - at < size)
    return stray;
  for (uint32_t k = 1; k < size; k++) {
    if ((at[k] & 0xc0) != 0x80)
      return stray;
    code = code << 6 | (at[k] & 0x3fU);
  }
  Character found = {code, size};
  bool is_overlong = code >> (5 * size - 4) == 0, is_surrogate = code >> 11 == 0xd800 >> 11;
  return is_overlong || is_surrogate || code >= STRAY_BYTE ? stray : found;
}

/* A character's bytes, the first in the lowest place, and how many they are. */
RECORD_HOT Character character_bytes(uint32_t code) {
  Character bytes = {code & 0xff, 1};
  if (LIKELY(code < 0x80) || code >= STRAY_BYTE)
    return bytes;
  bytes.size = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  bytes.code = 0;
  for (uint32_t k = 1; k < bytes.size; k++, code >>= 6)
    bytes.code = (bytes.code | 0x80 | (code & 0x3f)) << 8;
  bytes.code |= (0xf00 >> bytes.size & 0xf0) | code;
  return bytes;
}

RECORD_HOT void put_character(Sink *sink, uint32_t code) {
  Character bytes = character_bytes(code);
  put_word(sink, bytes.code, bytes.size);
}

/* The text must be followed by PADDING readable bytes, here and below. */
RECORD_HOT bool text_is_ascii(Span text) {
  uint64_t seen = 0;
  for (uint32_t at = 0; at < text.size; at += 8)
    seen |= load_prefix(text.bytes + at, text.size - at);
  return !(seen & EACH_BYTE(0x80));
}

RECORD_HOT uint32_t character_count(Span text) {
  if (LIKELY(text_is_ascii(text)))
    return text.size;
  uint32_t count = 0;
  for (const uint8_t *at = text.bytes, *end = at + text.size; at < end; count++)
    at += character_at(at, end).size;
  return count;
}

/* How many bytes the first `count` characters take; all of them if there are fewer. */
RECORD_HOT uint32_t characters_size(Span text, uint64_t count) {
  Span first = span_of(text.bytes, LESSER(count, text.size));
  if (LIKELY(text_is_ascii(first)))
    return first.size;
  const uint8_t *at = text.bytes, *end = at + text.size;
  for (; count && at < end; count--)
    at += character_at(at, end).size;
  return (uint32_t)(at - text.bytes);
}
