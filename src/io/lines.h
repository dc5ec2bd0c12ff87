/* Finding comments and footers in text that the host holds. */
#pragma once

#include "io/cut.h"

/* Bytes that start with a record. */
typedef struct {
  const Dialect *dialect;
  Span comments; /* see is_comment */
  const uint8_t *bytes;
  size_t size;
} Lines;

typedef struct {
  size_t start, end; /* with its line end, if that has come */
} Line;

static inline Lines lines_up_to(Lines lines, size_t size) {
  lines.size = size;
  return lines;
}

Line line_from(const Lines *lines, size_t start);

/* Whether a line is no comment, and has more than blanks and separators. */
bool line_has_value(const Lines *lines, Line line);

/* Whether a comment could start in bytes from anywhere in an input. Quick, and errs towards yes. */
bool may_hold_comment(const Lines *lines);

/* Moves on to the next comment, from a line that is all zeros at first. A line in a quoted field is
 * no comment, and a quote in a comment opens no field. */
bool next_comment(const Lines *lines, Line *comment);

/* The end of the last whole record or comment, and the state after the last byte. */
Cut lines_cut(const Lines *lines);

/* The rest are for whole records. */

/* Copies the bytes with spaces for the quotes in comments, so that records and fields can be found
 * in the copy as if there were none. Gives false, and copies nothing, if there are no such quotes.
 */
bool copy_without_comment_quotes(const Lines *lines, uint8_t *copy);

/* Where the comments start that have no row beneath them; the size if there are none. */
size_t start_of_closing_comments(const Lines *lines);

/* Where the last `count` lines start. Comments and lines with no value are not counted. */
size_t start_of_footer(const Lines *lines, uint64_t count);

/* Where the last row starts if it looks like a total of the others; else the size. */
size_t start_of_total(const Lines *lines);

/* Whether a line has tabs, and also blanks within the values between them. */
bool has_blanks_between_tabs(const Lines *lines, Line line);
