/* Upper and lower case, by Unicode's one-to-one pairs. */
#pragma once

#include "record/text/utf8.h"

/* No character from CASED_CODES on has a case. */
enum { CASED_CODES = 0x20000, CASE_PAGE = 128 };

typedef enum { CASE_UPPER, CASE_LOWER, CASE_FOLDED, CASE_KINDS } Case;

/* What to add to each code of a page. */
typedef struct {
  int32_t shifts[CASE_PAGE][CASE_KINDS];
} CasePage;

/* One block with no pointers, so a plain copy of `size` bytes serves on the GPU. */
typedef struct {
  size_t size;
  uint8_t page_of[CASED_CODES / CASE_PAGE]; /* page 0 changes nothing */
  CasePage pages[];
} CaseTable;

/* CASE_FOLDED is the same for all that differ only in case, and is mostly the upper. */
RECORD_HOT uint32_t character_in_case(const CaseTable *table, uint32_t code, Case wanted) {
  if (code >= CASED_CODES)
    return code;
  return code +
         (uint32_t)table->pages[table->page_of[code / CASE_PAGE]].shifts[code % CASE_PAGE][wanted];
}

/* Eight ASCII bytes at once. */
RECORD_HOT uint64_t ascii_word_in_case(uint64_t word, Case wanted) {
  uint8_t first = wanted == CASE_LOWER ? 'A' : 'a';
  uint64_t changing = (word + EACH_BYTE(0x80 - first)) & ~(word + EACH_BYTE(0x80 - first - 26));
  return word ^ (changing & EACH_BYTE(0x80)) >> 2;
}

/* The result may have more or fewer bytes than the text. */
RECORD_HOT void put_in_case(Sink *sink, const CaseTable *table, Span text, Case wanted) {
  for (const uint8_t *at = text.bytes, *end = at + text.size; at < end;) {
    unsigned size = (unsigned)LESSER(end - at, 8);
    uint64_t word = load_prefix(at, size);
    if (LIKELY(!(word & EACH_BYTE(0x80)))) {
      put_word(sink, ascii_word_in_case(word, wanted), size);
      at += size;
    } else {
      Character character = character_at(at, end);
      put_character(sink, character_in_case(table, character.code, wanted));
      at += character.size;
    }
  }
}
