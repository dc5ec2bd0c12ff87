#include "record/host/debug_marks.h"

#include "record/host/key_scratch.h"
#include "record/keys/keys.h"

#include <stdlib.h>
#include <wchar.h>
#include <wctype.h>

/* The columns that text takes on a terminal, where a tab is shown as one character. */
static size_t text_width(const uint8_t *at, const uint8_t *end) {
  size_t width = 0;
  while (at < end) {
    wchar_t character;
    size_t left = (size_t)(end - at);
    size_t size = mbrtowc(&character, (const char *)at, left, &(mbstate_t){0});
    if (size > left) {
      width += MB_CUR_MAX > 1 || *at >= 0x80;
      at += size == (size_t)-2 ? left : 1;
      continue;
    }
    int columns = wcwidth(character);
    width += columns >= 0 ? (size_t)columns : character == '\t' || !iswcntrl((wint_t)character);
    at += GREATER(size, 1);
  }
  return width;
}

static void put_repeated(Sink *sink, uint8_t byte, size_t count) {
  while (count--)
    put_byte(sink, byte);
}

static void put_marks(Sink *sink, Span line, Span part) {
  size_t width = text_width(part.bytes, part.bytes + part.size);
  put_repeated(sink, ' ', text_width(line.bytes, part.bytes));
  put_repeated(sink, '_', width);
  for (const char *at = width ? "\n" : "^ no match for key\n"; *at; at++)
    put_byte(sink, (uint8_t)*at);
}

static size_t float_size(Span text) {
  KeyScratch scratch;
  char *copy = key_scratch_string(&scratch, text), *end;
  (void)strtold(copy, &end);
  size_t size = (size_t)(end - copy);
  key_scratch_end(&scratch);
  return size;
}

static size_t quantity_size(const Ordering *ordering, const Key *key, Span text) {
  Quantity quantity = quantity_read(marks_of_lines(ordering), text);
  bool has_unit =
      key->kind == KEY_HUMAN && quantity.size < text.size && unit_rank(text.bytes[quantity.size]);
  return quantity.any_digit ? quantity.size + has_unit : 0;
}

/* Of a number or a month, only as much as was understood. */
static Span compared_part(const Ordering *ordering, const Key *key, Span line) {
  /* At the start of a line, the marks skip no blanks beyond the key's end. */
  Key place = *key;
  bool skips_within = key->start.skips_blanks && key->start.field == 0 && key->start.offset == 0;
  place.start.skips_blanks &= !skips_within;
  Span text = line_key_text(ordering, &place, line), rest = without_leading_blanks(ordering, text);
  switch (key->kind) {
  case KEY_MONTH:
    return span_of(rest.bytes, month_read(ordering, rest).size);
  case KEY_GENERAL:
    return span_of(rest.bytes, float_size(rest));
  case KEY_LEADING_NUMBER:
  case KEY_HUMAN:
    return span_of(rest.bytes, quantity_size(ordering, key, rest));
  default:
    return skips_within ? rest : text;
  }
}

void debug_put_line(Sink *sink, const Ordering *ordering, Span content) {
  for (uint32_t at = 0; at < content.size; at++)
    put_byte(sink, content.bytes[at] == '\t' ? '>' : content.bytes[at]);
  put_byte(sink, '\n');
  for (uint32_t i = 0; i < ordering->key_count; i++)
    put_marks(sink, content, compared_part(ordering, &ordering->keys[i], content));
  if (ordering->then_record)
    put_marks(sink, content, content);
}
