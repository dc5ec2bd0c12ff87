/* What decides the order of records. An Ordering is one block with no pointers, so a plain copy
 * of `size` bytes serves on the GPU. */
#pragma once

#include "base/bytes.h"

enum { MONTHS = 12, MONTH_ROOM = 64 };

typedef enum {
  KEY_TEXT,
  KEY_UNTYPED,        /* numbers by value, then times by instant, then text */
  KEY_NUMBER,         /* `n` on a table: the whole value is a number */
  KEY_LEADING_NUMBER, /* `n` on lines: as much as reads as a number, else 0 */
  KEY_GENERAL,
  KEY_HUMAN,
  KEY_MONTH,
  KEY_VERSION,
  KEY_RANDOM,
  KEY_TIME,
  KEY_BINARY, /* a binary number */
  KEY_BYTES   /* a binary field of type bN */
} KeyKind;

/* The classes of a byte in the locale. */
enum { BYTE_BLANK = 1, BYTE_NOT_DICTIONARY = 2, BYTE_NOT_PRINTING = 4 };

#define LINE_END UINT32_MAX

/* One end of a key in a line. */
typedef struct {
  uint32_t field;  /* from 0; LINE_END for a key that runs to the end of the line */
  uint32_t offset; /* bytes into the field; 0 at a key's end means the end of the field */
  bool skips_blanks;
} KeyPosition;

typedef struct {
  KeyKind kind;
  uint32_t field;         /* tables and binary */
  KeyPosition start, end; /* lines */
  bool is_ours;           /* we spelt its values, so they are not subject to --na or --thousands */
  bool as_version_1;      /* encoded as that version of the state format has it */
  bool descending;
  bool folds;       /* lower case counts as upper */
  bool collates;    /* text follows the locale */
  bool by_spelling; /* KEY_UNTYPED: equal values that are spelt differently do not tie */
  uint8_t ignored;  /* bytes in these classes are left out */
  /* KEY_BINARY: only bits low_bit to high_bit - 1 of binary_order() count. They are all of the
   * type's bits unless --bits says otherwise. */
  uint8_t low_bit, high_bit;
} Key;

typedef struct Ordering {
  size_t size;
  bool needs_host;      /* only the CPU can encode the keys */
  bool then_record;     /* the engine appends the record's content to the key */
  uint32_t key_count;   /* 0, with then_record, for plain byte order */
  uint32_t group_count; /* the leading keys that come from -G */
  uint32_t key_limit;   /* if not 0, the key of a line is cut after so many bytes */

  int separator; /* of the fields in a line, or -1 where a blank follows a non-blank */
  /* The marks in KEY_LEADING_NUMBER and KEY_HUMAN; -1 if there is none. */
  int decimal, thousands;
  uint64_t random_seed[2];
  uint8_t classes[256], upper_case[256];
  uint8_t months[MONTHS][MONTH_ROOM]; /* in upper case, each ending at a NUL */
  /* How far into the Ordering its TimeFormat, Zone and CaseTable lie; 0 for one that it lacks.
   * Without the last, only `upper_case` folds. */
  uint32_t time_format_at, zone_at, cases_at;
  Key keys[];
} Ordering;

RECORD_HOT const void *ordering_block(const Ordering *ordering, uint32_t at) {
  return at ? (const uint8_t *)ordering + at : NULL;
}
