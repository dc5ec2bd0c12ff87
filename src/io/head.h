/* The start of an input, read no further than is asked for. Every answer depends on the bytes
 * alone, not on how reads divided them. */
#pragma once

#include "io/source.h"
#include "record/fault.h"

#define USUAL_SEPARATORS ",;\t|"

typedef struct {
  const Source *source;
  uint8_t *bytes; /* moves as it grows */
  size_t size, room;
  bool at_end;
  Span comments;       /* see is_comment */
  size_t stored_size;  /* of the compressed bytes that these came from */
  const char *trouble; /* that the decoder met after them */
} Head;

typedef struct {
  size_t offset;
  uint64_t line; /* from 1 */
} Place;

/* One record, which spans several lines if quotes hold line ends. */
typedef struct {
  Place start, next;
  size_t content_end;
  FaultKind fault; /* too long, text after a quote, or an unclosed quote */
} HeadRecord;

/* Reads until there are `size` bytes, and says whether the input has as many. */
bool head_reach(Head *head, size_t size);

/* Reads only while the bytes agree. */
bool head_has(Head *head, size_t offset, const char *text);

/* Valid until more is read. */
static inline Span head_span(const Head *head, size_t start, size_t end) {
  return span_of(head->bytes + start, end - start);
}

static inline Span head_content(const Head *head, const HeadRecord *record) {
  return head_span(head, record->start.offset, record->content_end);
}

/* A copy that lasts, followed by zeros. */
Span head_keep(const Head *head, size_t start, size_t end);

/* The record at `start`, which is empty at the end of the input. With `any_separator`, a quote may
 * open a field after each of USUAL_SEPARATORS. */
HeadRecord head_record(Head *head, Place start, const Dialect *dialect, bool any_separator);

/* Likewise, with quotes as data. */
HeadRecord head_line(Head *head, Place start, const Dialect *dialect);

static inline bool record_exists(const HeadRecord *record) {
  return record->next.offset > record->start.offset;
}

/* Whether the line at `offset` is a comment. Reads only while the bytes agree. */
bool head_has_comment(Head *head, size_t offset);

/* The first place from `start` on that is not a blank line. */
Place head_skip_blank(Head *head, Place start, const Dialect *dialect);

/* csv_next, for a record whose separator may be any of USUAL_SEPARATORS. */
CsvState csv_next_of_any(const Dialect *dialect, CsvState state, uint8_t byte);
