/* Text as key bytes. A descending key is an ascending one with every bit flipped. */
#ifndef GFILTERS_RECORD_KEY_TEXT_H
#define GFILTERS_RECORD_KEY_TEXT_H

#include "record/ordering.h"
#include "record/sink.h"

#define EACH_BYTE(value) (0x0101010101010101U * (value))

/* What to XOR with the bytes of a key. */
RECORD_HOT uint64_t flip_if(bool descending) { return 0 - (uint64_t)descending; }

/* The lowest `size` bytes of a value, 1 to 8, highest first. */
RECORD_HOT void put_big_endian(Sink *sink, uint64_t value, unsigned size) {
  put_word(sink, swap_bytes(value << (64 - 8 * size)), size);
}

/* The first byte from `at` on that the key does not ignore, or `end`. */
RECORD_HOT const uint8_t *next_kept(const Ordering *ordering, const Key *key, const uint8_t *at,
                                    const uint8_t *end) {
  while (key->ignored && at < end && (ordering->classes[*at] & key->ignored))
    at++;
  return at;
}

RECORD_HOT uint8_t folded(const Ordering *ordering, const Key *key, uint8_t byte) {
  return key->folds ? ordering->upper_case[byte] : byte;
}

/* Text ends with a 0, so its own bytes 0 and 1 are written as 1 1 and 1 2. */
RECORD_COLD void filtered_text_put(Sink *sink, const Ordering *ordering, const Key *key,
                                   Span text) {
  Sink out = *sink;
  uint64_t flip = flip_if(key->descending);
  uint8_t ignored = key->ignored;
  for (uint32_t at = 0; at < text.size; at++) {
    unsigned byte = folded(ordering, key, text.bytes[at]);
    unsigned kept = !(ordering->classes[text.bytes[at]] & ignored);
    if (UNLIKELY(byte < 2))
      put_word(&out, (1 | (byte + 1) << 8) ^ flip, 2 * kept);
    else
      put_word(&out, byte ^ flip, kept);
  }
  put_byte(&out, (uint8_t)flip);
  sink->size = out.size;
}

/* Writes up to eight bytes of text, and its final 0 if that falls among them. The result is not 0
 * if one of them needs an escape. `left` counts the bytes to the end, and may be negative. */
RECORD_HOT uint64_t text_word_put(Sink *sink, const uint8_t *bytes, int64_t left, uint64_t flip) {
  unsigned half = (unsigned)LESSER(GREATER(left, 0), 8) * 4;
  uint64_t beyond = ~(uint64_t)0 << half << half, word = load_word(bytes) & ~beyond;
  put_word(sink, word ^ flip, (unsigned)LESSER(GREATER(left + 1, 0), 8));
  return (word - EACH_BYTE(2)) & ~word & ~beyond & EACH_BYTE(0x80);
}

/* As filtered_text_put for a key with no filter, by whole words. Gives false, with the sink's size
 * unchanged, if the text needs escapes. */
RECORD_HOT bool plain_text_put(Sink *sink, Span text, bool descending) {
  size_t start = sink->size;
  uint64_t escapes = 0, flip = flip_if(descending);
  for (int64_t at = 0; at <= text.size; at += 16) {
    escapes |= text_word_put(sink, text.bytes + at, text.size - at, flip);
    escapes |= text_word_put(sink, text.bytes + at + 8, text.size - at - 8, flip);
  }
  if (UNLIKELY(escapes))
    sink->size = start;
  return !escapes;
}

/* Text in byte order, after the key's filters. */
RECORD_HOT void text_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text) {
  if (key->folds || key->ignored || !plain_text_put(sink, text, key->descending))
    filtered_text_put(sink, ordering, key, text);
}

RECORD_HOT uint64_t scramble(uint64_t word) {
  word = (word ^ word >> 30) * 0xbf58476d1ce4e5b9U;
  word = (word ^ word >> 27) * 0x94d049bb133111ebU;
  return word ^ word >> 31;
}

/* A seeded hash, then the text, which keeps apart the rare texts that collide. */
RECORD_FN void random_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text) {
  uint64_t hash = ordering->random_seed[0], word = 0, count = 0;
  for (uint32_t at = 0; at < text.size; at++) {
    if (ordering->classes[text.bytes[at]] & key->ignored)
      continue;
    word = word << 8 | folded(ordering, key, text.bytes[at]);
    if (++count % 8 == 0)
      hash = scramble(hash ^ word) + ordering->random_seed[1];
  }
  hash = scramble(scramble(hash ^ word) + ordering->random_seed[1] + count);
  put_big_endian(sink, hash ^ flip_if(key->descending), 7);
  text_key_put(sink, ordering, key, text);
}

RECORD_HOT const uint8_t *skip_blanks(const Ordering *ordering, const uint8_t *at,
                                      const uint8_t *end) {
  while (at < end && (ordering->classes[*at] & BYTE_BLANK))
    at++;
  return at;
}

RECORD_HOT Span without_leading_blanks(const Ordering *ordering, Span text) {
  const uint8_t *end = text.bytes + text.size, *start = skip_blanks(ordering, text.bytes, end);
  return span_of(start, (size_t)(end - start));
}

typedef struct {
  uint32_t number; /* from 1; 0 if there is none */
  uint32_t size;
} Month;

/* The month with the longest name that begins the text. */
RECORD_FN Month month_read(const Ordering *ordering, Span text) {
  Month month = {0, 0};
  for (uint32_t i = 0; i < MONTHS; i++) {
    const uint8_t *name = ordering->months[i];
    uint32_t at = 0;
    while (name[at] && at < text.size && ordering->upper_case[text.bytes[at]] == name[at])
      at++;
    if (!name[at] && at > month.size)
      month.number = i + 1, month.size = at;
  }
  return month;
}

#endif
