#include "io/names.h"

#include "base/quote.h"
#include "record/host/case_table.h"

enum { COMPARED_BYTES = 64 }; /* of a name, in the search for the nearest */

static uint32_t upper_case(uint32_t character) {
  return character < 0x80 ? ascii_upper((uint8_t)character)
                          : character_in_case(case_table(), character, CASE_UPPER);
}

static bool equal_exactly(Span a, Span b) {
  return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

static bool equal_loosely(Span a, Span b) {
  a = trim_spaces(a);
  b = trim_spaces(b);
  while (a.size && b.size)
    if (upper_case(take_character(&a)) != upper_case(take_character(&b)))
      return false;
  return a.size == b.size;
}

static NameMatch match_by(bool (*equal)(Span, Span), const Values *names, Span name) {
  NameMatch match = {0};
  for (uint32_t k = 0; k < names->count; k++)
    if (equal(names->at[k], name) && match.count++ < 2)
      *(match.count == 1 ? &match.column : &match.rival) = k;
  return match;
}

NameMatch name_match(const Values *names, const char *name) {
  NameMatch exact = match_by(equal_exactly, names, span_of_string(name));
  return exact.count ? exact : match_by(equal_loosely, names, span_of_string(name));
}

/* The insertions, deletions, replacements and swaps of neighbours that turn one into the other. */
static unsigned edit_distance(Span a, Span b) {
  uint32_t rows = LESSER(a.size, COMPARED_BYTES), columns = LESSER(b.size, COMPARED_BYTES);
  uint8_t cost[COMPARED_BYTES + 1][COMPARED_BYTES + 1];
  for (uint32_t i = 0; i <= rows; i++)
    for (uint32_t j = 0; j <= columns; j++) {
      unsigned best = i + j;
      if (i && j) {
        best = cost[i - 1][j - 1] + (ascii_upper(a.bytes[i - 1]) != ascii_upper(b.bytes[j - 1]));
        best = LESSER(best, LESSER(cost[i - 1][j], cost[i][j - 1]) + 1U);
      }
      if (i > 1 && j > 1 && a.bytes[i - 1] == b.bytes[j - 2] && a.bytes[i - 2] == b.bytes[j - 1])
        best = LESSER(best, cost[i - 2][j - 2] + 1U);
      cost[i][j] = (uint8_t)best;
    }
  return cost[rows][columns];
}

const Span *name_nearest(const Values *names, const char *name) {
  Span wanted = span_of_string(name);
  const Span *nearest = NULL;
  unsigned least = UINT32_MAX;
  for (const Span *each = names->at; each < names->at + names->count; each++) {
    unsigned distance = edit_distance(wanted, *each);
    bool is_near = 2 * distance <= LESSER(GREATER(wanted.size, each->size), COMPARED_BYTES) ||
                   (wanted.size > 2 && strcasestr((const char *)each->bytes, name));
    if (is_near && distance < least)
      nearest = each, least = distance;
  }
  return nearest;
}
