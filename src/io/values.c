#include "io/values.h"

#include "base/fatal.h"

#include <csv.h>
#include <stdlib.h>

typedef struct {
  Values values;
  uint8_t *free_text;
} Collector;

static void collect(Collector *collector, Span value) {
  Values *values = &collector->values;
  if (values->width++ > MAX_COLUMNS)
    return;
  values->at[values->count++] = span_of(collector->free_text, value.size);
  if (value.size)
    memcpy(collector->free_text, value.bytes, value.size);
  collector->free_text += value.size + 1;
}

static void collect_parsed(void *bytes, size_t size, void *collector) {
  collect(collector, span_of(bytes, size));
}

static int is_space(unsigned char byte) { return byte == ' '; }
static int is_nothing(unsigned char byte) { return (void)byte, false; }

static void split_quoted(Collector *collector, uint8_t separator, Span content) {
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, separator);
  csv_set_space_func(&parser, separator == ' ' ? is_nothing : is_space);
  csv_set_term_func(&parser, is_nothing);
  csv_set_blk_size(&parser, content.size + 1);
  if (csv_parse(&parser, content.bytes, content.size, collect_parsed, NULL, collector) <
      content.size)
    fatal("memory exhausted");
  csv_fini(&parser, collect_parsed, NULL, collector);
  csv_free(&parser);
  if (collector->values.width == 0)
    collect(collector, span_of(content.bytes, 0));
}

static void split_plain(Collector *collector, const Dialect *dialect, Span content) {
  bool on_blanks = dialect->form == FORM_BLANKS;
  for (uint32_t start = 0, at = 0; at <= content.size; at++) {
    if (at < content.size && (on_blanks ? content.bytes[at] != ' ' && content.bytes[at] != '\t'
                                        : content.bytes[at] != dialect->separator))
      continue;
    if (at > start || !on_blanks)
      collect(collector, trim_spaces(span_of(content.bytes + start, at - start)));
    start = at + 1;
  }
}

Values values_split(const Dialect *dialect, Span content) {
  Collector collector = {
      .values = {.at = allocate(LESSER(content.size, MAX_COLUMNS) + 2, sizeof(Span)),
                 .text = allocate(content.size + 1, 1)}};
  collector.free_text = collector.values.text;
  if (dialect->quoting)
    split_quoted(&collector, dialect->separator, content);
  else
    split_plain(&collector, dialect, content);
  return collector.values;
}

void values_prepend_empty(Values *values) {
  values->at = reallocate(values->at, values->count + 1, sizeof *values->at);
  memmove(values->at + 1, values->at, values->count * sizeof *values->at);
  values->at[0] = span_of((const uint8_t *)"", 0);
  values->count++, values->width++;
}

void values_free(Values *values) {
  free(values->at);
  free(values->text);
}

uint32_t values_filled(const Values *values) {
  uint32_t filled = 0;
  for (uint32_t k = 0; k < values->count; k++)
    filled += values->at[k].size > 0;
  return filled;
}

uint32_t damaged_field(const Dialect *dialect, Span content) {
  uint32_t field = 0;
  CsvState state = CSV_START;
  for (uint32_t at = 0; at < content.size; at++) {
    CsvState before = state;
    state = csv_next(dialect, state, content.bytes[at]);
    if (csv_is_damage(before, state))
      break;
    field += state == CSV_START && content.bytes[at] == dialect->separator;
  }
  return field;
}

const char *advice_on_backslash(const Dialect *dialect, Span content) {
  return dialect->quoting && memmem(content.bytes, content.size, "\\\"", 2)
             ? "quotes are escaped with a backslash, where CSV writes them twice; convert it with "
               "sed 's/\\\\\"/\"\"/g'"
             : NULL;
}

const char *quoting_trouble(FaultKind kind, const Dialect *dialect, Span content) {
  const char *advice = advice_on_backslash(dialect, content);
  if (advice)
    return advice;
  return kind == FAULT_UNCLOSED_QUOTE
             ? "the quote is never closed"
             : "text follows the closing quote; a quote in a quoted field is written twice";
}

const char *length_trouble(const Dialect *dialect, Span content) {
  if (dialect->form == FORM_LINES)
    return "the line is longer than 1 GiB";
  return span_holds(content, dialect->terminator)
             ? "the record is longer than 256 MiB; perhaps a quote is never closed"
             : "the record is longer than 256 MiB";
}
