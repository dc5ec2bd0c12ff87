/* All the values of one record: for headers, lists in options, and messages. */
#pragma once

#include "record/fault.h"
#include "record/fields/csv.h"

typedef struct {
  Span *at;       /* trimmed, unquoted and followed by a NUL; no more than MAX_COLUMNS + 1 */
  uint32_t count; /* of those */
  uint32_t width; /* how many the record has */
  uint8_t *text;  /* where they lie */
} Values;

/* `content` is a record without its line end. Damaged quoting is not reported. */
Values values_split(const Dialect *dialect, Span content);

/* Puts an empty value before the others. */
void values_prepend_empty(Values *values);

void values_free(Values *values);

/* How many are not empty. */
uint32_t values_filled(const Values *values);

/* The field, from 0, in which `content` first has text after a closing quote; else its last. */
uint32_t damaged_field(const Dialect *dialect, Span content);

/* The words for FAULT_RECORD_TOO_LONG, given the start of the record. */
const char *length_trouble(const Dialect *dialect, Span content);

/* Advice for a bad record that has a backslash before a quote; else NULL. */
const char *advice_on_backslash(const Dialect *dialect, Span content);

/* The words for FAULT_UNCLOSED_QUOTE or FAULT_TEXT_AFTER_QUOTE. */
const char *quoting_trouble(FaultKind kind, const Dialect *dialect, Span content);

static inline bool span_holds(Span text, uint8_t byte) {
  return memchr(text.bytes, byte, text.size);
}
