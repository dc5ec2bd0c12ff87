/* Version order, as the GNU Coreutils manual defines it, as key bytes. */
#pragma once

#include "record/keys/key_text.h"
#include "record/numbers/number.h"

/* A version alternates text and numbers. Every byte that is not a digit has a code, and so has the
 * start of a number, which also ends the text before it. */
enum {
  VERSION_TILDE,
  VERSION_ZERO, /* also the end; plus 1 to 8 for a number of that many bytes */
  VERSION_LONG_NUMBER = VERSION_ZERO + 9,
  VERSION_LETTERS,
  VERSION_OTHERS = VERSION_LETTERS + 52
};

RECORD_HOT uint8_t version_code(uint8_t byte) {
  if (is_letter(byte))
    return (uint8_t)(VERSION_LETTERS + (byte < 'a' ? byte - 'A' : byte - 'a' + 26));
  int coded_before = (byte > '9') * 10 + (byte > 'Z') * 26 + (byte > 'z') * 26 + (byte > '~');
  return (uint8_t)(byte == '~' ? VERSION_TILDE : VERSION_OTHERS + byte - coded_before);
}

/* Writes the run of digits at `at`, which may be empty, and gives what follows it. */
RECORD_HOT const uint8_t *version_number_put(Sink *sink, const Ordering *ordering, const Key *key,
                                             const uint8_t *at, const uint8_t *end) {
  uint64_t flip = flip_if(key->descending), value = 0;
  while (at < end && *at == '0')
    at = next_kept(ordering, key, at + 1, end);
  const uint8_t *start = at;
  uint32_t count = 0;
  for (; at < end && is_digit(*at); at = next_kept(ordering, key, at + 1, end), count++)
    value = value * 10 + (uint64_t)(*at - '0');
  if (UNLIKELY(count > NUMBER_HELD_DIGITS)) {
    put_big_endian(sink, ((uint64_t)VERSION_LONG_NUMBER << 32 | count) ^ flip, 5);
    for (; start < at; start = next_kept(ordering, key, start + 1, end))
      put_byte(sink, (uint8_t)(*start ^ flip));
    return at;
  }
  unsigned size = value ? 8 - (unsigned)leading_zeros(value) / 8 : 0;
  put_byte(sink, (uint8_t)((VERSION_ZERO + size) ^ flip));
  if (size)
    put_big_endian(sink, value ^ flip, size);
  return at;
}

RECORD_FN void version_part_put(Sink *sink, const Ordering *ordering, const Key *key,
                                const uint8_t *at, const uint8_t *end) {
  Sink out = *sink;
  uint8_t flip = (uint8_t)flip_if(key->descending);
  do {
    while (at < end && !is_digit(*at)) {
      FoldedBytes bytes = {at, end, 0};
      do
        put_byte(&out, version_code(folded_bytes_next(&bytes, ordering, key)) ^ flip);
      while (bytes.waiting);
      at = next_kept(ordering, key, bytes.at, end);
    }
    at = version_number_put(&out, ordering, key, at, end);
  } while (at < end);
  put_byte(&out, VERSION_ZERO ^ flip);
  sink->size = out.size;
}

typedef struct {
  const uint8_t *start; /* the end of the text if there is no suffix */
  bool follows_digit;
} Suffix;

/* The longest ending, short of the whole text, that matches (\.[A-Za-z~][A-Za-z0-9~]*)*. */
RECORD_FN Suffix suffix_find(const Ordering *ordering, const Key *key, const uint8_t *start,
                             const uint8_t *end) {
  Suffix suffix = {end, false};
  uint8_t following = 0;
  for (const uint8_t *at = end; at > start;) {
    if (ordering->classes[*--at] & key->ignored)
      continue;
    uint8_t byte = folded(ordering, key, *at);
    if (following == '.')
      suffix.follows_digit = is_digit(byte);
    if (byte == '.' && at > start && (is_letter(following) || following == '~'))
      suffix.start = at, suffix.follows_digit = false;
    else if (!is_letter(byte) && !is_digit(byte) && byte != '~')
      break;
    following = byte;
  }
  return suffix;
}

RECORD_FN void version_key_put(Sink *sink, const Ordering *ordering, const Key *key, Span text) {
  enum { HIDDEN = 3, ORDINARY }; /* after "", "." and ".." */
  uint8_t flip = (uint8_t)flip_if(key->descending), dots = 0;
  const uint8_t *end = text.bytes + text.size, *start = next_kept(ordering, key, text.bytes, end);
  const uint8_t *at = start;
  for (; at < end && *at == '.' && dots < 2; at = next_kept(ordering, key, at + 1, end))
    dots++;
  put_byte(sink, (uint8_t)((at == end ? dots : dots ? (int)HIDDEN : (int)ORDINARY) ^ flip));
  if (at == end)
    return;
  Suffix suffix = suffix_find(ordering, key, start, end);
  version_part_put(sink, ordering, key, start, suffix.start);
  /* Where the stems tie, the whole names decide. Stems can then differ only as "a0" and "a" do. */
  put_byte(sink, (uint8_t)((suffix.start == end ? 0 : suffix.follows_digit ? 1 : 2) ^ flip));
  if (suffix.start < end)
    version_part_put(sink, ordering, key, suffix.start, end);
}
