/* A string as the state of a group holds it: a short one in place, a long one by address. */
#pragma once

#include "base/bytes.h"

enum { SHORT_TEXT = 15, LONG_TEXT_TAG = 0xff };

/* Short: the bytes, zeros, and the size in the last byte. Long: the address; then the size, and
 * LONG_TEXT_TAG in the last byte. */
typedef struct {
  uint64_t head, tail;
} Text;

RECORD_HOT Text text_of(Span span) {
  Text text = {(uintptr_t)span.bytes, (uint64_t)LONG_TEXT_TAG << 56 | span.size};
  if (LIKELY(span.size <= SHORT_TEXT)) {
    text.head = load_prefix(span.bytes, span.size);
    text.tail = (load_word(span.bytes + 8) & second_word_mask(span.size)) | (uint64_t)span.size
                                                                                << 56;
  }
  return text;
}

RECORD_HOT bool text_is_long(Text text) { return text.tail >> 56 == LONG_TEXT_TAG; }

RECORD_HOT Span long_text_span(Text text) {
  return span_of((const uint8_t *)(uintptr_t)text.head, (uint32_t)text.tail);
}

/* A short text's span points into `text`, which must then lie in a padded buffer. */
RECORD_HOT Span text_span(const Text *text) {
  return text_is_long(*text) ? long_text_span(*text)
                             : span_of((const uint8_t *)text, text->tail >> 56);
}

RECORD_HOT bool text_equal(Text a, Text b) {
  return a.tail == b.tail &&
         (a.head == b.head ||
          (text_is_long(a) && span_equal(long_text_span(a), long_text_span(b))));
}

RECORD_HOT uint64_t multiply_fold(uint64_t a, uint64_t b) {
  uint128 product = (uint128)a * b;
  return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* Drawn anew by each process, so that no file can hold keys chosen to collide. */
typedef struct {
  uint64_t words[2];
} HashSeed;

/* Sets `hash` to 32 bits. A macro, to serve vectors of words too. */
#define HASH_WORDS(hash, head, tail, seed)                                                         \
  do {                                                                                             \
    (hash) = (head) * ((seed).words[0] | 1);                                                       \
    (hash) = (((hash) ^ (hash) >> 32) + (tail)) * ((seed).words[1] | 1);                           \
    (hash) = ((hash) ^ (hash) >> 32) * 0x9e3779b97f4a7c15U >> 32;                                  \
  } while (0)

RECORD_HOT uint32_t text_hash(Text text, HashSeed seed) {
  uint64_t hash = seed.words[1];
  if (UNLIKELY(text_is_long(text))) {
    Span rest = long_text_span(text);
    for (hash += rest.size; rest.size > 16; rest.bytes += 16, rest.size -= 16)
      hash = multiply_fold(load_word(rest.bytes) ^ seed.words[0], load_word(rest.bytes + 8) ^ hash);
    text.head = load_word(rest.bytes + rest.size - 16);
    text.tail = load_word(rest.bytes + rest.size - 8) ^ hash;
  }
  HASH_WORDS(hash, text.head, text.tail, seed);
  return (uint32_t)hash;
}
