/* Cutting the bytes of an input into pieces. */
#include "io/cutter.h"

enum {
  LONG_TAIL = 1 << 20, /* is walked again only once it has doubled */
  CHECKED_LINES = 20   /* at the top of an input, for tabs beneath a title */
};

static Lines lines_of(const Cutter *cutter, const uint8_t *bytes, size_t size) {
  return (Lines){&cutter->source->dialect, cutter->options->comments, bytes, size};
}

void cutter_survey(const InputOptions *options, Intake *intake) {
  Lines lines = {&intake->source->dialect, options->comments, intake->bytes, intake->size};
  intake->commented = may_hold_comment(&lines);
  intake->is_cut = intake->quoted && !intake->commented &&
                   cut_by_context(lines.dialect, lines.bytes, lines.size, &intake->cut);
}

/* Comments that closed the input before go with the first row of this one. */
static void carry_comments(Cutter *cutter) {
  Buffer *comments = &cutter->aside->comments;
  const Dialect *dialect = &cutter->source->dialect;
  if (buffer_span(comments).bytes[comments->size - 1] != dialect->terminator)
    buffer_append(comments, &dialect->terminator, !dialect->ends_at_cr);
  Lines lines = lines_of(cutter, comments->bytes, comments->size);
  for (size_t at = 0; at < lines.size; at = line_from(&lines, at).end)
    cutter->first_line--;
  buffer_append(&cutter->tail, lines.bytes, lines.size);
  cutter->tail_commented = true, cutter->tail_quoted = dialect->quoting;
  comments->size = 0;
}

static void begin_source(Cutter *cutter, const Source *source) {
  *cutter = (Cutter){.options = cutter->options,
                     .aside = cutter->aside,
                     .line_end = cutter->line_end,
                     .source = source,
                     .first_line = source->dialect.form == FORM_BINARY ? 0 : source->first_line,
                     .tail = cutter->tail};
  if (cutter->aside->place == COMMENTS_IN_PLACE && cutter->aside->comments.size)
    carry_comments(cutter);
}

/* Gives the tail with the intake after it, and leaves the tail empty. */
static uint8_t *join_tail(Cutter *cutter, ReadBuffer *buffer, const Intake *intake) {
  Buffer *tail = &cutter->tail;
  uint8_t *start;
  if (tail->size <= buffer->headroom) {
    start = intake->bytes - tail->size;
    if (tail->size)
      memcpy(start, tail->bytes, tail->size);
  } else {
    buffer_append(tail, intake->bytes, intake->size);
    start = buffer->large = tail->bytes;
    *tail = (Buffer){0};
  }
  tail->size = 0;
  return start;
}

/* The size of the whole records in the tail and the intake, from the intake alone. */
static size_t cut_intake(Cutter *cutter, Intake *intake) {
  const Dialect *dialect = &cutter->source->dialect;
  size_t before = cutter->tail.size;
  if (dialect->form == FORM_BINARY)
    return (before + intake->size) / dialect->width * dialect->width;
  bool tail_is_whole = dialect->ends_at_cr && before && cutter->state != CSV_QUOTED &&
                       intake->size && buffer_span(&cutter->tail).bytes[before - 1] == '\r';
  if (!intake->is_cut)
    intake->cut = (intake->quoted ? cut_from : cut_plain)(dialect, intake->bytes, intake->size,
                                                          cutter->state);
  cutter->state = intake->cut.state;
  return intake->cut.end || tail_is_whole ? before + intake->cut.end : 0;
}

/* Gives the size of an input's last bytes, once they have a line end. */
static size_t end_last_line(const Cutter *cutter, uint8_t *bytes, size_t size) {
  const Dialect *dialect = &cutter->source->dialect;
  if (!size || dialect->form == FORM_BINARY || bytes[size - 1] == dialect->terminator)
    return size;
  Span end = cutter->line_end;
  if (dialect->form != FORM_LINES && bytes[size - 1] == '\r')
    end = span_of(&dialect->terminator, !dialect->ends_at_cr);
  else if (dialect->form == FORM_LINES || !end.size ||
           (end.bytes[end.size - 1] == '\r' && !dialect->ends_at_cr))
    end = span_of(&dialect->terminator, 1);
  memcpy(bytes + size, end.bytes, end.size);
  return size + end.size;
}

/* The size of the whole records, where comments or a footer hide the state of quotes from an intake
 * on its own. A footer is taken off `lines`. */
static size_t cut_lines(Cutter *cutter, Lines *lines, bool last) {
  uint64_t count = cutter->options->skip_last;
  Lines body = lines_up_to(*lines, count ? start_of_footer(lines, count) : lines->size);
  if (last && count) {
    if (cutter->source->is_last && cutter->aside->keeps_footer)
      buffer_set(&cutter->aside->footer, lines->bytes + body.size, lines->size - body.size);
    *lines = body;
  }
  Cut cut = lines_cut(&body);
  cutter->state = cut.state;
  return cut.end;
}

static void end_input(const Cutter *cutter, const Lines *lines, Piece *piece) {
  if (lines->dialect->form == FORM_BINARY)
    piece->fault = piece->size < lines->size ? FAULT_PARTIAL_RECORD : FAULT_NONE;
  else if (cutter->state == CSV_QUOTED)
    piece->fault = FAULT_UNCLOSED_QUOTE;
  else
    piece->size = lines->size;
}

/* Gives where the first line starts whose tabs belie the splitting at blanks; else the size. */
static size_t start_of_tabs(Cutter *cutter, const Lines *lines) {
  for (size_t at = 0; at < lines->size && cutter->lines_checked < CHECKED_LINES;) {
    Line line = line_from(lines, at);
    if (line_has_value(lines, line) && has_blanks_between_tabs(lines, line))
      return at;
    cutter->lines_checked += line_has_value(lines, line);
    at = line.end;
  }
  return lines->size;
}

/* Ends the piece before a line that shows the layout to be in doubt. A total is held back, since it
 * is one only if no row follows. */
static void check_layout(Cutter *cutter, Lines lines, bool last, Piece *piece) {
  const InputOptions *options = cutter->options;
  Form form = lines.dialect->form;
  if (form == FORM_BINARY || form == FORM_LINES || options->is_sorted ||
      (options->one_value && !input_is_table(options)))
    return;
  lines.size = piece->size;
  if (!options->has_skip_last && !piece->fault) {
    piece->size = start_of_total(&lines);
    if (last && piece->size < lines.size)
      piece->fault = FAULT_TOTAL_ROW;
  }
  lines.size = piece->size;
  if (form == FORM_BLANKS && !options->on_blanks) {
    piece->size = start_of_tabs(cutter, &lines);
    if (piece->size < lines.size)
      piece->fault = FAULT_TABS_BELOW;
  }
}

static void place_comments(Cutter *cutter, Lines lines, bool last, Piece *piece) {
  Buffer *comments = &cutter->aside->comments;
  lines.size = piece->size;
  if (cutter->aside->place >= COMMENTS_ON_TOP) {
    for (Line line = {0, 0}; next_comment(&lines, &line);)
      buffer_append(comments, lines.bytes + line.start, line.end - line.start);
  } else if (cutter->aside->place == COMMENTS_IN_PLACE && !piece->fault) {
    piece->size = start_of_closing_comments(&lines);
    for (Line line = {0, piece->size}; last && next_comment(&lines, &line);)
      buffer_append(comments, lines.bytes + line.start, line.end - line.start);
  }
}

static void hold_back(Cutter *cutter, const Piece *piece) {
  Lines rest = lines_of(cutter, piece->rest.bytes, piece->rest.size);
  buffer_append(&cutter->tail, rest.bytes, rest.size);
  cutter->tail_quoted = piece->quoted && memchr(rest.bytes, '"', rest.size);
  cutter->tail_commented = piece->commented && may_hold_comment(&rest);
  cutter->tail_size_walked = piece->size ? 0 : rest.size;
}

bool cutter_cut(Cutter *cutter, ReadBuffer *buffer, Intake *intake, Piece *piece) {
  if (intake->source != cutter->source)
    begin_source(cutter, intake->source);
  size_t size = cutter->tail.size + intake->size;
  size_t limit = cutter->source->dialect.form == FORM_LINES ? MAX_LINE : MAX_TABLE_RECORD;
  *piece = (Piece){.source = cutter->source,
                   .is_first = !cutter->has_begun,
                   .first_line = cutter->first_line,
                   .quoted = cutter->tail_quoted || intake->quoted,
                   .commented = cutter->tail_commented || intake->commented};
  bool by_lines = piece->commented || cutter->options->skip_last;
  piece->size = by_lines ? 0 : cut_intake(cutter, intake);
  bool is_futile =
      (!by_lines && !piece->size) || (size > LONG_TAIL && size < 2 * cutter->tail_size_walked);
  if (is_futile && !intake->last && !intake->trouble && size <= limit) {
    buffer_append(&cutter->tail, intake->bytes, intake->size);
    cutter->tail_quoted = piece->quoted, cutter->tail_commented = piece->commented;
    return false;
  }

  uint8_t *bytes = join_tail(cutter, buffer, intake);
  Lines lines = lines_of(cutter, bytes, intake->last ? end_last_line(cutter, bytes, size) : size);
  if (by_lines)
    piece->size = cut_lines(cutter, &lines, intake->last);
  if (intake->last)
    end_input(cutter, &lines, piece);
  check_layout(cutter, lines, intake->last, piece);
  if (piece->commented)
    place_comments(cutter, lines, intake->last, piece);
  if (lines.size > piece->size + limit && piece->fault != FAULT_TABS_BELOW)
    piece->fault = FAULT_RECORD_TOO_LONG;

  piece->bytes = bytes, piece->rest = span_of(bytes + piece->size, lines.size - piece->size);
  if (!piece->fault && intake->last)
    bytes[piece->size] = 0;
  else if (!piece->fault)
    hold_back(cutter, piece);
  cutter->has_begun |= piece->size > 0;
  return piece->size || piece->fault;
}
