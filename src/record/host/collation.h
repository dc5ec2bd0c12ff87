/* The weights that strcoll compares, read in place from the GNU C Library's tables for the current
 * locale. strxfrm will not do: it is slow, its keys are long, and its order is not strcoll's. */
#pragma once

#include "base/bytes.h"

enum { MAX_LEVELS = 16, MAX_RULE_SETS = 128, RULE_SET_SHIFT = 24 };

/* A character, or several that collate as one: its rule set above the place of its weights. */
typedef uint32_t Element;

typedef struct {
  uint32_t level_count; /* 0 if the locale collates by bytes */
  const uint8_t *rules, *weights, *sequences;
  const int32_t *by_first_byte, *ranges;
} Collation;

Collation collation_load(void);

/* Takes one element from text that ends with a NUL. */
Element element_read(const Collation *collation, const uint8_t **text);

/* Whether a byte is an element by itself whenever ASCII follows it. */
bool stands_alone(const Collation *collation, uint8_t byte);

/* A string of units that are coded as in UTF-8, with no byte below 2. Empty if the element is
 * ignored at that level. */
static inline Span element_weights(const Collation *collation, Element element, uint32_t level) {
  const uint8_t *at = collation->weights + (element & ((1U << RULE_SET_SHIFT) - 1));
  while (level--)
    at += 1 + *at;
  return span_of(at + 1, *at);
}

enum { RULE_BACKWARD = 2, RULE_POSITION = 4 };

static inline uint8_t element_rule(const Collation *collation, Element element, uint32_t level) {
  return collation
      ->rules[(element >> RULE_SET_SHIFT) % MAX_RULE_SETS * collation->level_count + level];
}
