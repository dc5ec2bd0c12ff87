#include "cli/modifiers.h"

#include "base/fatal.h"

static const char LETTERS[] = MODIFIER_LETTERS;

/* The first that applies wins. */
static const struct {
  const char *letter;
  KeyKind kind;
} KINDS[] = {{"n", KEY_NUMBER}, {"g", KEY_GENERAL}, {"h", KEY_HUMAN},   {"M", KEY_MONTH},
             {"t", KEY_TIME},   {"R", KEY_RANDOM},  {"V", KEY_VERSION}, {"s", KEY_TEXT}};

Modifiers modifiers_of_some(const char *letters, size_t count) {
  Modifiers set = 0;
  for (unsigned bit = 0; LETTERS[bit]; bit++)
    if (memchr(letters, LETTERS[bit], count))
      set |= 1U << bit;
  return set;
}

Modifiers modifiers_of(const char *letters) { return modifiers_of_some(letters, strlen(letters)); }

Modifiers modifiers_in_effect(Modifiers set) {
  return has_any(set, "d") ? set & ~modifiers_of("i") : set;
}

const char *modifiers_text(Modifiers set) {
  char *text = allocate(sizeof LETTERS, 1), *end = text;
  for (unsigned bit = 0; LETTERS[bit]; bit++)
    if (set >> bit & 1)
      *end++ = LETTERS[bit];
  return text;
}

bool modifiers_conflict(Modifiers set) {
  return __builtin_popcount(set & modifiers_of("ghMnt")) + has_any(set, "diRsV") > 1;
}

Key key_of_modifiers(Modifiers set, KeyKind otherwise) {
  Key key = {.kind = otherwise, .descending = has_any(set, "r"), .folds = has_any(set, "f")};
  key.ignored = has_any(set, "d") ? BYTE_NOT_DICTIONARY : has_any(set, "i") ? BYTE_NOT_PRINTING : 0;
  for (size_t i = sizeof KINDS / sizeof *KINDS; i--;)
    if (has_any(set, KINDS[i].letter))
      key.kind = KINDS[i].kind;
  return key;
}
