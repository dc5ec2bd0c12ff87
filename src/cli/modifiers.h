/* The letters that say how a key compares, as a set. */
#pragma once

#include "record/keys/ordering.h"

#define GNU_MODIFIER_LETTERS "bdfghiMnRrV"
#define MODIFIER_LETTERS GNU_MODIFIER_LETTERS "st"

typedef unsigned Modifiers; /* a bit for each of MODIFIER_LETTERS */

/* The set of the first `count` letters, or of all. Anything but a modifier is left out. */
Modifiers modifiers_of_some(const char *letters, size_t count);
Modifiers modifiers_of(const char *letters);

static inline bool has_any(Modifiers set, const char *letters) {
  return set & modifiers_of(letters);
}

/* The set without `i` if the stronger `d` is there. */
Modifiers modifiers_in_effect(Modifiers set);

/* The letters, in the order of MODIFIER_LETTERS. */
const char *modifiers_text(Modifiers set);

/* Whether the set asks for two ways of comparing at once. */
bool modifiers_conflict(Modifiers set);

/* A key with all that the set says, of kind `otherwise` if it names none. `n` gives KEY_NUMBER. */
Key key_of_modifiers(Modifiers set, KeyKind otherwise);
