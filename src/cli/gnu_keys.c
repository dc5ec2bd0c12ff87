#include "cli/gnu_keys.h"

#include "base/quote.h"
#include "cli/ordering.h"
#include "record/host/key_collated.h"

#include <stdlib.h>

/* No line has this many fields or bytes, so any larger count means the same. */
#define LARGEST_COUNT (LINE_END - 1)

static const LineKey WHOLE_LINE = {.end.field = LINE_END};

bool is_line_key(const char *spelling) { return strchr("0123456789+-,. ", *spelling); }

/* Gives what follows the count. If there is none, fails with `diagnostic`, or without one gives
 * NULL. */
static const char *count_parse(const char *text, uint32_t *count, const char *diagnostic) {
  char *end;
  unsigned long long value = strtoull(text, &end, 10);
  if (end == text || memchr(text, '-', (size_t)(end - text))) {
    if (diagnostic)
      fatal("invalid number %s: invalid count at start of %s", diagnostic, locale_quoted(text));
    return NULL;
  }
  *count = (uint32_t)LESSER(value, LARGEST_COUNT);
  return end;
}

static const char *modifiers_parse(const char *text, LineKey *key, KeyPosition *position) {
  size_t count = strspn(text, GNU_MODIFIER_LETTERS);
  Modifiers set = modifiers_of_some(text, count);
  position->skips_blanks = has_any(set, "b");
  key->modifiers |= set & ~modifiers_of("b");
  return text + count;
}

static void require(bool holds, const char *diagnostic, const char *spelling) {
  if (!holds)
    fatal("%s: invalid field specification %s", diagnostic, locale_quoted(spelling));
}

/* Reads what may follow the field number of a key's end, which must be all that is left. */
static void end_parse(const char *at, LineKey *key, const char *spelling) {
  if (*at == '.')
    at = count_parse(at + 1, &key->end.offset, "after '.'");
  require(!*modifiers_parse(at, key, &key->end), "stray character in field spec", spelling);
}

LineKey line_key_parse(const char *spelling) {
  LineKey key = WHOLE_LINE;
  const char *at = count_parse(spelling, &key.start.field, "at field start");
  require(key.start.field-- != 0, "field number is zero", spelling);
  if (*at == '.') {
    at = count_parse(at + 1, &key.start.offset, "after '.'");
    require(key.start.offset-- != 0, "character offset is zero", spelling);
  }
  at = modifiers_parse(at, &key, &key.start);
  if (*at == ',') {
    at = count_parse(at + 1, &key.end.field, "after ','");
    require(key.end.field-- != 0, "field number is zero", spelling);
    end_parse(at, &key, spelling);
  } else if (*at == ':') {
    fatal("key %s: a colon is for a column of a table; add -H, --no-header or -W",
          quoted_string(spelling));
  } else {
    require(!*at, "stray character in field spec", spelling);
  }
  return key;
}

bool line_key_parse_plus(const char *spelling, LineKey *key) {
  *key = WHOLE_LINE;
  key->is_obsolescent = true;
  const char *at = count_parse(spelling + 1, &key->start.field, NULL);
  if (at && *at == '.')
    at = count_parse(at + 1, &key->start.offset, NULL);
  return at && !*modifiers_parse(at, key, &key->start);
}

void line_key_parse_minus(const char *spelling, LineKey *key) {
  end_parse(count_parse(spelling + 1, &key->end.field, "after '-'"), key, spelling);
  if (key->end.offset == 0 && key->end.field > 0)
    key->end.field--;
}

void line_keys_add(LineKeys *keys, LineKey key) {
  keys->keys = reallocate(keys->keys, keys->count + 1, sizeof key);
  keys->keys[keys->count++] = key;
}

void line_keys_inherit(LineKeys *keys) {
  keys->global = modifiers_in_effect(keys->global);
  keys->is_whole_line = keys->count == 0 && (keys->global & ~modifiers_of("r"));
  if (keys->is_whole_line)
    line_keys_add(keys, WHOLE_LINE);
  for (uint32_t i = 0; i < keys->count; i++) {
    LineKey *key = &keys->keys[i];
    if (!key->modifiers && !key->start.skips_blanks && !key->end.skips_blanks) {
      key->modifiers = keys->global & ~modifiers_of("b");
      key->start.skips_blanks = key->end.skips_blanks = has_any(keys->global, "b");
    }
    key->modifiers = modifiers_in_effect(key->modifiers);
    if (modifiers_conflict(key->modifiers))
      fatal("options '-%s' are incompatible", modifiers_text(key->modifiers & ~modifiers_of("r")));
  }
}

static void key_append(Ordering *ordering, const LineKey *line_key, bool collates) {
  Key key = key_of_modifiers(line_key->modifiers, KEY_TEXT);
  key.kind = key.kind == KEY_NUMBER ? KEY_LEADING_NUMBER : key.kind;
  key.start = line_key->start;
  key.end = line_key->end;
  key.collates = collates && key.kind == KEY_TEXT;
  ordering->keys[ordering->key_count++] = key;
}

const Ordering *line_keys_ordering(const LineKeys *keys, const char *random_source) {
  bool collates = collated_keys_prepare();
  Ordering *ordering = ordering_start(keys->count + 1);
  ordering->separator = keys->separator;
  for (uint32_t i = 0; i < keys->count; i++)
    key_append(ordering, &keys->keys[i], collates);
  if (keys->breaks_ties || keys->count == 0) {
    LineKey last_resort = WHOLE_LINE;
    last_resort.modifiers = keys->global & modifiers_of("r");
    ordering->then_record = !last_resort.modifiers && !collates;
    if (!ordering->then_record)
      key_append(ordering, &last_resort, collates);
  }
  ordering_finish(ordering, random_source);
  return ordering;
}
