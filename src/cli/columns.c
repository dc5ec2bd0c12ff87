#include "cli/columns.h"

#include "base/quote.h"
#include "io/values.h"

#include <stdlib.h>

const char *quotes_end(const char *text, const char *option) {
  const char *at = text;
  do {
    at = strchr(at + 1, '"');
    if (!at)
      fatal("%s: the quote is never closed in %s", option, printable(text, strlen(text)));
  } while (*++at == '"');
  return at;
}

const char *unquoted(const char *text, size_t size) {
  /* No argument holds a NUL, so there is one value. */
  Dialect dialect = {.form = FORM_SPLIT, .separator = '\0', .quoting = true};
  return (const char *)values_split(&dialect, span_of((const uint8_t *)text, size)).at[0].bytes;
}

const char *column_item_end(const char *text, const char *stops, const char *option) {
  text += strspn(text, " ");
  if (*text == '"')
    text = quotes_end(text, option);
  return text + strcspn(text, stops);
}

/* Reads `N`, `N-M`, `N-` or `$NF`. What could be no column, such as 20240131 or 2023-24, is a name.
 */
static bool parse_range(const char *text, ColumnRef *column, const char *option) {
  if (strcmp(text, "$NF") == 0)
    return column->first = column->last = LAST_FIELD, true;
  if (!is_digit((uint8_t)*text))
    return false;
  char *end;
  unsigned long first = strtoul(text, &end, 10), last = first;
  bool is_open = strcmp(end, "-") == 0;
  if (*end == '-' && is_digit((uint8_t)end[1]))
    last = strtoul(end + 1, &end, 10);
  if ((*end && !is_open) || first > last || last > MAX_COLUMNS)
    return false;
  if (first == 0)
    fatal("%s: columns count from 1; for a column named %s, write '\"%s\"'", option,
          printable(text, strlen(text)), printable(text, strlen(text)));
  column->first = (uint32_t)first - 1;
  column->last = is_open ? LAST_COLUMN : (uint32_t)last - 1;
  return true;
}

ColumnRef column_ref_parse(const char *text, size_t size, const char *letters, const char *option) {
  Span item = trim_spaces(span_of((const uint8_t *)text, size));
  ColumnRef column = {.modifiers = "", .spelling = formatted("%.*s", (int)item.size, item.bytes)};
  char *body = formatted("%s", column.spelling), *colon = strrchr(body, ':');
  if (colon && colon > body && colon[1] && colon[1 + strspn(colon + 1, letters)] == '\0') {
    column.modifiers = colon + 1;
    *colon = '\0';
  }
  if (!*body)
    fatal("%s: a column is missing", option);
  if (*body == '"' && *quotes_end(body, option))
    fatal("%s: text follows the closing quote in %s", option, printable(item.bytes, item.size));
  if (!parse_range(body, &column, option))
    column.name = unquoted(body, strlen(body));
  return column;
}
