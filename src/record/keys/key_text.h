/* Text as key bytes. A descending key is an ascending one with every bit flipped. */
#pragma once

#include "record/keys/ordering.h"
#include "record/text/letter_case.h"

/* The high bits of eight bytes, whose other bits are 0, as one byte. */
RECORD_HOT uint64_t gather_high_bits(uint64_t word) { return word * 0x0002040810204081U >> 56; }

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

/* A text's bytes one at a time, in the case that a key compares. */
typedef struct {
  const uint8_t *at, *end;
  uint32_t waiting; /* the rest of a folded character's bytes, the next in the lowest place */
} FoldedBytes;

RECORD_HOT FoldedBytes folded_bytes(Span text) {
  FoldedBytes bytes = {text.bytes, text.bytes + text.size, 0};
  return bytes;
}

RECORD_HOT bool folded_bytes_remain(const FoldedBytes *bytes) {
  return bytes->at < bytes->end || bytes->waiting;
}

RECORD_HOT uint8_t folded_bytes_next(FoldedBytes *bytes, const Ordering *ordering, const Key *key) {
  if (LIKELY(!bytes->waiting)) {
    Character character = {0, 1};
    if (UNLIKELY(*bytes->at >= 0x80) && key->folds && ordering->cases_at)
      character = character_at(bytes->at, bytes->end);
    bytes->at += character.size;
    if (LIKELY(character.size == 1))
      return folded(ordering, key, bytes->at[-1]);
    const CaseTable *cases = (const CaseTable *)ordering_block(ordering, ordering->cases_at);
    bytes->waiting = character_bytes(character_in_case(cases, character.code, CASE_FOLDED)).code;
  }
  uint8_t byte = (uint8_t)bytes->waiting;
  bytes->waiting >>= 8;
  return byte;
}

/* Text ends with a 0, so its own bytes 0 and 1 are written as 1 1 and 1 2. */
RECORD_HOT void filtered_byte_put(Sink *sink, unsigned byte, unsigned kept, uint64_t flip) {
  if (UNLIKELY(byte < 2))
    put_word(sink, (1 | (byte + 1) << 8) ^ flip, 2 * kept);
  else
    put_word(sink, byte ^ flip, kept);
}

/* The high bit of each byte that is 0 or 1, and perhaps of some after it. */
RECORD_HOT uint64_t low_bytes(uint64_t word) {
  return (word - EACH_BYTE(2)) & ~word & EACH_BYTE(0x80);
}

/* Writes words in upper case while they are ASCII that needs no escape, and gives the rest. */
RECORD_HOT Span upper_words_put(Sink *sink, Span text, uint64_t flip) {
  while (text.size) {
    unsigned size = LESSER(text.size, 8);
    uint64_t word = load_word(text.bytes);
    if (((word & EACH_BYTE(0x80)) | low_bytes(word)) & first_word_mask(size))
      break;
    put_word(sink, ascii_word_in_case(word, CASE_UPPER) ^ flip, size);
    text = span_of(text.bytes + size, text.size - size);
  }
  return text;
}

RECORD_COLD void filtered_text_put(Sink *sink, const Ordering *ordering, const Key *key,
                                   Span text) {
  Sink out = *sink;
  uint64_t flip = flip_if(key->descending);
  uint8_t ignored = key->ignored;
  if (key->folds && ordering->cases_at) {
    text = ignored ? text : upper_words_put(&out, text, flip);
    for (FoldedBytes bytes = folded_bytes(text); folded_bytes_remain(&bytes);) {
      uint8_t byte = folded_bytes_next(&bytes, ordering, key);
      filtered_byte_put(&out, byte, !(ordering->classes[byte] & ignored), flip);
    }
  } else {
    for (const uint8_t *at = text.bytes; at < text.bytes + text.size; at++)
      filtered_byte_put(&out, folded(ordering, key, *at), !(ordering->classes[*at] & ignored),
                        flip);
  }
  put_byte(&out, (uint8_t)flip);
  sink->size = out.size;
}

/* The lowest `size` bytes of two words, lowest first. */
RECORD_HOT void put_two_words(Sink *sink, uint64_t first, uint64_t second, unsigned size) {
#ifdef __CUDACC__
  put_word(sink, first, LESSER(size, 8));
  put_word(sink, second, size - LESSER(size, 8));
#else
  uint8_t *place = sink_claim(sink, size);
  if (place) {
    memcpy(place, &first, sizeof first);
    memcpy(place + sizeof first, &second, sizeof second);
  }
#endif
}

/* As filtered_text_put for a key with no filter, by whole words. Gives false, with the sink's size
 * unchanged, if the text needs escapes. */
RECORD_HOT bool plain_text_put(Sink *sink, Span text, bool descending) {
  size_t start = sink->size;
  uint64_t escapes = 0, flip = flip_if(descending);
  for (; text.size >= 16; text.bytes += 16, text.size -= 16) {
    uint64_t first = load_word(text.bytes), second = load_word(text.bytes + 8);
    escapes |= low_bytes(first) | low_bytes(second);
    put_two_words(sink, first ^ flip, second ^ flip, 16);
  }
  uint64_t first_mask = first_word_mask(text.size), second_mask = second_word_mask(text.size);
  uint64_t first = load_word(text.bytes), second = load_word(text.bytes + 8);
  escapes |= (low_bytes(first) & first_mask) | (low_bytes(second) & second_mask);
  put_two_words(sink, (first & first_mask) ^ flip, (second & second_mask) ^ flip, text.size + 1);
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
  for (FoldedBytes bytes = folded_bytes(text); folded_bytes_remain(&bytes);) {
    uint8_t byte = folded_bytes_next(&bytes, ordering, key);
    if (ordering->classes[byte] & key->ignored)
      continue;
    word = word << 8 | byte;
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
