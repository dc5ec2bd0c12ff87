/* Walking text by its lines, forwards past quoted fields and backwards from its end. */
#include "io/lines.h"

#include "record/numbers/number.h"

static bool ends_line(const Lines *lines, size_t at) {
  return csv_ends_record(lines->dialect, lines->bytes[at],
                         at + 1 < lines->size ? lines->bytes[at + 1] : 0);
}

static Span text_of(const Lines *lines, Line line) {
  return span_of(lines->bytes + line.start, line.end - line.start);
}

Line line_from(const Lines *lines, size_t start) {
  size_t at = start;
  if (!lines->dialect->ends_at_cr) {
    const uint8_t *end = memchr(lines->bytes + at, lines->dialect->terminator, lines->size - at);
    at = end ? (size_t)(end - lines->bytes) : lines->size;
  }
  while (at < lines->size && !ends_line(lines, at))
    at++;
  return (Line){start, LESSER(at + 1, lines->size)};
}

static Line line_until(const Lines *lines, size_t end) {
  size_t start = end - 1;
  if (!lines->dialect->ends_at_cr) {
    const uint8_t *before = memrchr(lines->bytes, lines->dialect->terminator, start);
    start = before ? (size_t)(before - lines->bytes) + 1 : 0;
  }
  while (start && !ends_line(lines, start - 1))
    start--;
  return (Line){start, end};
}

bool may_hold_comment(const Lines *lines) {
  const uint8_t *bytes = lines->bytes, *end = bytes + lines->size;
  for (uint32_t k = 0; k < lines->comments.size; k++) {
    if (k && lines->comments.bytes[k - 1])
      continue;
    for (const uint8_t *at = bytes; (at = memchr(at, lines->comments.bytes[k], (size_t)(end - at)));
         at++)
      if (at == bytes || ends_line(lines, (size_t)(at - bytes) - 1))
        return true;
  }
  return false;
}

/* Of bytes that start in `state`. */
static Cut cut_between(const Lines *lines, size_t start, size_t end, CsvState state) {
  const uint8_t *bytes = lines->bytes + start;
  Cut cut;
  if (!lines->dialect->quoting || !memchr(bytes, '"', end - start))
    cut = cut_plain(lines->dialect, bytes, end - start, state);
  else if (!cut_by_context(lines->dialect, bytes, end - start, &cut))
    cut = cut_from(lines->dialect, bytes, end - start, state);
  cut.end += start;
  return cut;
}

bool next_comment(const Lines *lines, Line *comment) {
  size_t walked = comment->end;
  CsvState state = CSV_START;
  for (Line line = *comment; lines->comments.size && line.end < lines->size;) {
    line = line_from(lines, line.end);
    if (!is_comment(lines->comments, text_of(lines, line)))
      continue;
    state = cut_between(lines, walked, line.start, state).state, walked = line.start;
    if (state != CSV_QUOTED) {
      *comment = line;
      return true;
    }
  }
  return false;
}

Cut lines_cut(const Lines *lines) {
  Line comment = {0, 0};
  while (next_comment(lines, &comment))
    continue;
  /* A CR in the last byte may yet have LF after it. */
  if (comment.end && comment.end == lines->size &&
      lines->bytes[comment.end - 1] != lines->dialect->terminator)
    return (Cut){comment.start, CSV_PLAIN};
  return cut_between(lines, comment.end, lines->size, CSV_START);
}

bool copy_without_comment_quotes(const Lines *lines, uint8_t *copy) {
  bool has_copied = false;
  for (Line line = {0, 0}; next_comment(lines, &line);)
    for (size_t at = line.start; at < line.end; at++) {
      if (lines->bytes[at] != '"')
        continue;
      if (!has_copied)
        memcpy(copy, lines->bytes, lines->size);
      has_copied = true, copy[at] = ' ';
    }
  return has_copied;
}

/* The offset of the first byte that is no blank or line end, nor with `or_marks` a separator or a
 * quote. */
static size_t first_content(const Lines *lines, Line range, bool or_marks) {
  const Dialect *dialect = lines->dialect;
  for (size_t at = range.start; at < range.end; at++) {
    uint8_t byte = lines->bytes[at];
    bool is_mark = dialect->form == FORM_SPLIT && (byte == dialect->separator || byte == '"');
    bool is_paired_cr = byte == '\r' && dialect->terminator == '\n' && at + 1 < range.end &&
                        lines->bytes[at + 1] == '\n';
    if (is_mark ? !or_marks : !is_blank(byte) && !is_paired_cr && !ends_line(lines, at))
      return at;
  }
  return range.end;
}

static bool holds_row(const Lines *lines, Line range) {
  return range.start < range.end &&
         (lines->dialect->keeps_blank || first_content(lines, range, false) < range.end);
}

size_t start_of_closing_comments(const Lines *lines) {
  size_t start = lines->size, end = 0;
  for (Line comment = {0, 0}; next_comment(lines, &comment); end = comment.end)
    if (start == lines->size || holds_row(lines, (Line){end, comment.start}))
      start = comment.start;
  return start == lines->size || holds_row(lines, (Line){end, lines->size}) ? lines->size : start;
}

bool line_has_value(const Lines *lines, Line line) {
  return first_content(lines, line, true) < line.end &&
         !is_comment(lines->comments, text_of(lines, line));
}

/* The last line before `end` that has a value; empty, at 0, if there is none. */
static Line last_filled_line(const Lines *lines, size_t end) {
  for (Line line = {end, end}; line.start;) {
    line = line_until(lines, line.start);
    if (line_has_value(lines, line))
      return line;
  }
  return (Line){0, 0};
}

size_t start_of_footer(const Lines *lines, uint64_t count) {
  size_t start = lines->size;
  if (start && !ends_line(lines, start - 1))
    start = line_until(lines, start).start;
  for (; count && start; count--)
    start = last_filled_line(lines, start).start;
  while (start && first_content(lines, line_until(lines, start), false) == start)
    start = line_until(lines, start).start;
  return start;
}

static bool take_word(Span *text, const char *upper) {
  size_t size = strlen(upper);
  if (text->size < size || !spells_word(span_of(text->bytes, size), upper))
    return false;
  *text = span_of(text->bytes + size, text->size - size);
  return true;
}

/* Total, Totals or Grand Total, with a capital, as a word of its own that something follows. */
static bool says_total(const Dialect *dialect, Span text) {
  if (text.bytes[0] != 'T' && text.bytes[0] != 'G')
    return false;
  take_word(&text, "GRAND ");
  if (!take_word(&text, "TOTAL"))
    return false;
  take_word(&text, "S");
  uint8_t next = text.size ? text.bytes[0] : '\n';
  return is_blank(next) || next == dialect->separator || next == '"' || next == ':';
}

size_t start_of_total(const Lines *lines) {
  Line line = last_filled_line(lines, lines->size);
  Line text = {first_content(lines, line, true), line.end};
  if (!line.end || lines->dialect->width == 1 || !says_total(lines->dialect, text_of(lines, text)))
    return lines->size;
  Lines above = lines_up_to(*lines, line.start);
  return lines_cut(&above).state == CSV_QUOTED ? lines->size : line.start;
}

bool has_blanks_between_tabs(const Lines *lines, Line line) {
  Span text = trim_blanks(record_content(lines->dialect, text_of(lines, line)));
  if (!memchr(text.bytes, '\t', text.size))
    return false;
  for (uint32_t start = 0, at = 0; at <= text.size; at++) {
    if (at < text.size && text.bytes[at] != '\t')
      continue;
    Span value = trim_spaces(span_of(text.bytes + start, at - start));
    if (memchr(value.bytes, ' ', value.size))
      return true;
    start = at + 1;
  }
  return false;
}
