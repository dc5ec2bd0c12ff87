/* How bytes divide into records and fields. */
#pragma once

#include "base/bytes.h"

enum { MAX_LINE = 1 << 30, MAX_TABLE_RECORD = 256 << 20, MAX_COLUMNS = 65536 };

typedef enum {
  FORM_LINES,  /* as GNU sort reads them: no fields, and CR is data */
  FORM_BLANKS, /* fields between runs of blanks */
  FORM_SPLIT,  /* fields between separators */
  FORM_BINARY
} Form;

typedef struct {
  Form form;
  uint8_t separator;  /* FORM_SPLIT */
  uint8_t terminator; /* LF, or NUL under -z */
  bool ends_at_cr;    /* a CR ends a record too, unless LF follows */
  bool quoting;       /* FORM_SPLIT */
  bool ends_empty;    /* the header lacks the rows' last field, which must then be empty */
  bool keeps_blank;   /* a blank line is a record with a missing value, and is not skipped */
  bool pads;          /* a short record's missing fields are empty */
  /* Binary: bytes in a record. Else fields in every record, or 0 if a record needs only those that
   * are used. */
  uint32_t width;
} Dialect;

typedef enum {
  CSV_START,  /* of a field, where spaces may precede a quote */
  CSV_PLAIN,  /* in a field that no quote opened */
  CSV_QUOTED, /* separators and line ends are data */
  CSV_CLOSED, /* just after a quote in a quoted field */
  CSV_AFTER,  /* in spaces after the closing quote */
  CSV_STATES
} CsvState;

/* Whether a record ends with `byte`, if it lies outside quotes. */
RECORD_HOT bool csv_ends_record(const Dialect *dialect, uint8_t byte, uint8_t following) {
  return byte == dialect->terminator || (dialect->ends_at_cr && byte == '\r' && following != '\n');
}

RECORD_HOT bool csv_ends_field(const Dialect *dialect, uint8_t byte) {
  return byte == dialect->separator || byte == dialect->terminator ||
         (dialect->ends_at_cr && byte == '\r');
}

RECORD_HOT bool csv_is_space(uint8_t byte) { return byte == ' ' || byte == '\r'; }

/* The state after one more byte, in a dialect with quoting. */
RECORD_HOT CsvState csv_next(const Dialect *dialect, CsvState state, uint8_t byte) {
  if (state == CSV_QUOTED)
    return byte == '"' ? CSV_CLOSED : CSV_QUOTED;
  if (csv_ends_field(dialect, byte))
    return CSV_START;
  if (byte == '"')
    return state == CSV_START || state == CSV_CLOSED ? CSV_QUOTED : CSV_PLAIN;
  if (csv_is_space(byte))
    return state == CSV_CLOSED ? CSV_AFTER : state;
  return CSV_PLAIN;
}

/* Whether a step of csv_next met text after a closing quote. */
RECORD_HOT bool csv_is_damage(CsvState before, CsvState after) {
  return before >= CSV_CLOSED && after == CSV_PLAIN;
}

/* A record without its line end. */
RECORD_HOT Span record_content(const Dialect *dialect, Span record) {
  if (dialect->form == FORM_BINARY)
    return record;
  record.size--;
  if (dialect->form != FORM_LINES && record.size && record.bytes[record.size] == '\n' &&
      record.bytes[record.size - 1] == '\r')
    record.size--;
  return record;
}

RECORD_HOT bool is_blank(uint8_t byte) { return byte == ' ' || byte == '\t'; }

RECORD_HOT Span trim_blanks(Span text) {
  while (text.size && is_blank(text.bytes[0]))
    text.bytes++, text.size--;
  while (text.size && is_blank(text.bytes[text.size - 1]))
    text.size--;
  return text;
}

/* Whether a line starts with one of the prefixes in `comments`, each of which ends with a NUL. */
RECORD_HOT bool is_comment(Span comments, Span line) {
  bool agrees = true;
  for (uint32_t k = 0, at = 0; k < comments.size; k++) {
    if (comments.bytes[k])
      agrees = agrees && at < line.size && line.bytes[at++] == comments.bytes[k];
    else if (agrees)
      return true;
    else
      agrees = true, at = 0;
  }
  return false;
}
