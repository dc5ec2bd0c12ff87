/* Decoding UTF-8. A byte that is no part of a character counts as one of its own. */
#pragma once

#include "base/bytes.h"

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
