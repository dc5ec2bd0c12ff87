/* Writing and counting UTF-8 characters. */
#pragma once

#include "base/character.h"
#include "record/printing/sink.h"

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
