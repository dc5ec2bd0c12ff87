#include "cli/keys.h"

#include "base/quote.h"
#include "cli/modifiers.h"
#include "cli/options.h"
#include "cli/ordering.h"
#include "record/host/case_table.h"
#include "record/host/key_collated.h"

#include <locale.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define TYPE_LETTERS "ghMnRstV"

/* Reads GNU's `3nr` or `3,3nr`. */
static bool gnu_spec_parse(const char *spelling, KeySpec *spec) {
  int number_size = (int)strspn(spelling, DIGITS);
  const char *letters = spelling + number_size;
  int letter_count = (int)strspn(letters, MODIFIER_LETTERS);
  const char *rest = letters + letter_count;
  if (number_size == 0 || (*rest && !strchr(",.", *rest)) ||
      rest[strspn(rest, DIGITS MODIFIER_LETTERS ",.")])
    return false;
  char *last_letters = NULL;
  if (*rest && (strchr(rest, '.') || strchr(rest + 1, ',') ||
                strtoull(rest + 1, &last_letters, 10) != strtoull(spelling, NULL, 10) ||
                strpbrk(last_letters, DIGITS)))
    fatal("key %s: in a table a key is one whole column; give -k once for each, or put such a name "
          "in double quotes",
          quoted_string(spelling));
  spec->column = formatted("%.*s", number_size, spelling);
  spec->modifiers = formatted("%.*s%s", letter_count, letters, last_letters ? last_letters : "");
  return true;
}

KeySpec key_spec_parse(const char *spelling) {
  KeySpec spec = {spelling, ""};
  const char *colon = strrchr(spelling, ':');
  if (colon && colon[1] && !colon[1 + strspn(colon + 1, MODIFIER_LETTERS)])
    return (KeySpec){formatted("%.*s", (int)(colon - spelling), spelling), colon + 1};
  gnu_spec_parse(spelling, &spec);
  return spec;
}

static Key column_key(const ColumnKey *column, Modifiers set, KeyKind otherwise) {
  if (modifiers_conflict(set))
    fatal("key %s: the modifiers \"%s\" are incompatible", quoted_string(column->spelling),
          modifiers_text(set & ~modifiers_of("bfr")));
  const Column *computed = column->computed;
  if (computed && column_is_number(computed))
    otherwise = KEY_NUMBER;
  else if (computed && computed->type == VALUE_TIME)
    otherwise = otherwise == KEY_NUMBER ? KEY_UNTYPED : otherwise, set &= ~modifiers_of("t");
  else if (column->type.kind == TYPE_BYTES)
    otherwise = KEY_TEXT;
  Key key = key_of_modifiers(set, otherwise);
  key.field = column->field, key.is_ours = computed && computed->is_ours;
  if (type_is_numeric(column->type)) {
    if (has_any(set, "dhiMRstV"))
      fatal("key %s: a binary number takes no modifier \"%s\"", quoted_string(column->spelling),
            modifiers_text(set & modifiers_of("dhiMRstV")));
    key.kind = KEY_BINARY;
    key.high_bit = (uint8_t)(8 * column->type.size);
  } else if (column->type.kind == TYPE_BYTES && key.kind == KEY_TEXT && !has_any(set, "dfi")) {
    key.kind = KEY_BYTES;
  }
  return key;
}

static void limit_to_bits(Key *key, const ColumnKey *column, const char *range) {
  size_t low_size = strspn(range, DIGITS);
  const char *high_text = range + low_size + (range[low_size] == ':');
  if (low_size == 0 || !*high_text || high_text[strspn(high_text, DIGITS)])
    fatal("invalid --bits argument %s: expected LO:HI, such as 0:8", quoted_string(range));
  if (!type_is_integer(column->type))
    fatal("--bits needs an integer key of binary input, and key %s is not one",
          quoted_string(column->spelling));
  unsigned long low = strtoul(range, NULL, 10), high = strtoul(high_text, NULL, 10);
  if (low >= high || high > key->high_bit)
    fatal("invalid --bits argument %s: LO must be below HI, and HI at most %u",
          quoted_string(range), key->high_bit);
  key->low_bit = (uint8_t)low;
  key->high_bit = (uint8_t)high;
}

/* Gives whether text now collates other than by bytes. Numbers never follow the locale. */
static bool table_locale_enter(const char *name) {
  locale_enter(name);
  setlocale(LC_NUMERIC, "C");
  setlocale(LC_MESSAGES, "C");
  return collated_keys_prepare();
}

/* Gives the ordering the tables that its keys need, and finishes it. */
static const Ordering *with_tables(Ordering *ordering, const KeyOptions *options) {
  bool any_time = false, any_untyped = false, any_folds = false;
  for (Key *key = ordering->keys; key < ordering->keys + ordering->key_count; key++) {
    key->as_version_1 = options->as_version_1;
    any_time |= key->kind == KEY_TIME;
    any_untyped |= key->kind == KEY_UNTYPED;
    any_folds |= key->folds && !key->as_version_1;
  }
  const TimeOptions *times = options->times;
  uint32_t format_at = 0, zone_at = 0, cases_at = 0;
  if (any_time && times->format)
    format_at = ordering_append(&ordering, option_time_format(times->format), sizeof(TimeFormat));
  if ((any_time || any_untyped) && times->zone)
    zone_at = ordering_append(&ordering, times->zone, times->zone->size);
  if (any_folds)
    cases_at = ordering_append(&ordering, case_table(), case_table()->size);
  ordering->time_format_at = format_at, ordering->zone_at = zone_at, ordering->cases_at = cases_at;
  ordering_finish(ordering, options->random_source);
  return ordering;
}

const Ordering *ordering_of_keys(const ColumnKey *keys, uint32_t count, uint32_t group_count,
                                 const KeyOptions *options) {
  bool collates = options->locale && table_locale_enter(options->locale);
  Modifiers shared = modifiers_of(options->modifiers ? options->modifiers : "");
  Ordering *ordering = ordering_start(count);
  ordering->key_count = count;
  ordering->group_count = group_count;
  /* The options are about the keys of -k, or without any about those of -G. */
  uint32_t first_ordered = group_count < count && !options->shuffles_rows ? group_count : 0;
  for (uint32_t i = 0; i < count; i++) {
    Modifiers set = modifiers_of(keys[i].modifiers);
    if (!has_any(set, TYPE_LETTERS))
      set |= i >= first_ordered ? shared : shared & modifiers_of("f");
    KeyKind otherwise = KEY_UNTYPED;
    if (options->numeric && i < group_count)
      otherwise = KEY_TEXT; /* the order of grank's groups is never seen */
    else if (options->numeric && !has_any(set, "dfi"))
      otherwise = KEY_NUMBER;
    Key key = column_key(&keys[i], set, otherwise);
    key.descending |= options->reverse && i >= first_ordered;
    key.collates = collates && (key.kind == KEY_TEXT || key.kind == KEY_UNTYPED);
    key.by_spelling =
        (options->unique || i < group_count) && (key.kind == KEY_UNTYPED || key.collates);
    if (options->bits && i >= first_ordered)
      limit_to_bits(&key, &keys[i], options->bits);
    ordering->keys[i] = key;
  }
  return with_tables(ordering, options);
}

const Ordering *ordering_of_groups(const ColumnKey *keys, uint32_t count,
                                   const KeyOptions *options) {
  Ordering *ordering = ordering_start(count);
  ordering->key_count = ordering->group_count = count;
  for (uint32_t i = 0; i < count; i++) {
    Modifiers set = modifiers_of(keys[i].modifiers) |
                    modifiers_of(options->modifiers ? options->modifiers : "");
    if (keys[i].computed && keys[i].computed->is_integer && !set)
      set = modifiers_of("s"); /* equal integers are spelt alike, which is quicker to tell */
    ordering->keys[i] = column_key(&keys[i], set & ~modifiers_of("r"), KEY_TEXT);
  }
  return with_tables(ordering, options);
}
