#include "cli/gnu_warnings.h"

#include "base/quote.h"
#include "cli/ordering.h"

#include <ctype.h>
#include <err.h>
#include <langinfo.h>
#include <locale.h>

static void warn_of_locale(bool has_locale) {
  const char *name = setlocale(LC_COLLATE, NULL);
  if (!has_locale)
    warnx("failed to set locale");
  if (strcmp(name, "C") == 0 || strcmp(name, "POSIX") == 0)
    warnx("text ordering performed using simple byte comparison");
  else
    warnx("text ordering performed using %s sorting rules", locale_quoted(name));
}

static bool spans_fields(const LineKeys *keys, const LineKey *key) {
  return !keys->is_whole_line && key->start.field < key->end.field;
}

static bool blanks_matter(const LineKey *key) {
  if (key->end.field == 0 && key->end.offset)
    return false; /* a fixed range of the line */
  return (!key->start.skips_blanks && (key->start.offset || !has_any(key->modifiers, "ghMn"))) ||
         (!key->end.skips_blanks && key->end.offset);
}

static void warn_of_key(const LineKeys *keys, const LineKey *key, uint32_t number) {
  if (key->is_obsolescent) {
    const char *old = formatted("+%u", key->start.field);
    const char *modern = formatted("-k %u", key->start.field + 1);
    if (key->end.field != LINE_END) {
      old = formatted("%s -%u", old, key->end.field + 1);
      modern = formatted("%s,%u", modern, key->end.field + 1);
    }
    warnx("obsolescent key %s used; consider %s instead", locale_quoted(old),
          locale_quoted(modern));
  }
  if (key->end.field < key->start.field)
    warnx("key %u has zero width and will be ignored", number);
  else if (!keys->is_whole_line && keys->separator < 0 && blanks_matter(key))
    warnx("leading blanks are significant in key %u; consider also specifying 'b'", number);
  if (has_any(key->modifiers, "ghn") && spans_fields(keys, key))
    warnx("key %u is numeric and spans multiple fields", number);
}

static const char *quoted_byte(int byte) { return locale_quoted(formatted("%c", byte)); }

static void warn_of_separator(int separator, const char *role) {
  warnx("field separator %s is treated as a %s in numbers", quoted_byte(separator), role);
}

/* `used` holds the modifiers of all keys, and `spanning` of those that span fields. */
static void warn_of_numbers(int separator, Modifiers used, Modifiers spanning) {
  const Ordering *marks = ordering_start(0);
  bool mark_was_named = false;
  if (has_any(spanning, "hn") && marks->thousands >= 0 &&
      (separator < 0 ? isblank(marks->thousands) : separator == marks->thousands)) {
    warn_of_separator(marks->thousands, "group separator");
    mark_was_named = true;
  }
  if (has_any(spanning, "ghn")) {
    mark_was_named |= separator == marks->decimal;
    if (separator == marks->decimal)
      warn_of_separator(separator, "decimal point");
    else if (separator == '-')
      warn_of_separator(separator, "minus sign");
    else if (separator == '+' && has_any(spanning, "g"))
      warn_of_separator(separator, "plus sign");
  }
  if (has_any(used, "ghn") && !mark_was_named)
    warnx("numbers use %s as a decimal point in this locale", quoted_byte(marks->decimal));
  if (has_any(used, "hn") && strlen(nl_langinfo(THOUSEP)) > 1)
    warnx("the multi-byte number group separator in this locale is not supported");
}

static void warn_of_unused(const LineKeys *keys, Modifiers unused) {
  Modifiers ignored = keys->breaks_ties || !keys->count ? unused & ~modifiers_of("r") : unused;
  const char *letters = modifiers_text(ignored);
  if (ignored)
    warnx(letters[1] ? "options '-%s' are ignored" : "option '-%s' is ignored", letters);
  if (ignored != unused && keys->count)
    warnx("option '-r' only applies to last-resort comparison");
}

void gnu_warnings_print(const LineKeys *keys, bool has_locale) {
  warn_of_locale(has_locale);
  Modifiers used = 0, spanning = 0;
  bool skips_at_start = false, skips_at_end = false;
  for (uint32_t i = 0; i < keys->count; i++) {
    const LineKey *key = &keys->keys[i];
    warn_of_key(keys, key, i + 1);
    used |= key->modifiers;
    spanning |= spans_fields(keys, key) ? key->modifiers : 0;
    skips_at_start |= key->start.skips_blanks;
    skips_at_end |= key->end.skips_blanks;
  }
  warn_of_numbers(keys->separator, used, spanning);
  if (skips_at_start && skips_at_end)
    used |= modifiers_of("b");
  warn_of_unused(keys, keys->global & ~used);
}
