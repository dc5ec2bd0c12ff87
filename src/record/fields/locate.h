/* From the places of separators and line ends to records and their values. */
#pragma once

#include "record/fields/rows.h"
#include "record/step.h"

/* Each array has UINT32_MAX at index -1. */
typedef struct {
  const uint32_t *offsets; /* of every separator and record end outside quotes */
  const uint32_t *ends;    /* each record's last index in `offsets`; NULL without separators */
  size_t records, lines;
  uint32_t damage; /* the offset of the first text after a closing quote, or UINT32_MAX */
  bool may_have_spaces;
  bool lacks_signs; /* no currency or percent sign is among the bytes; a back end need not look */
} Boundaries;

/* A record's first and last index in the offsets. */
RECORD_HOT ptrdiff_t opening_mark(const Boundaries *marks, ptrdiff_t record) {
  return marks->ends ? (uint32_t)(marks->ends[record - 1] + 1) : record;
}

RECORD_HOT ptrdiff_t closing_mark(const Boundaries *marks, ptrdiff_t record) {
  return marks->ends ? marks->ends[record] : record;
}

typedef struct {
  Dialect dialect;
  Boundaries marks;
  const uint8_t *bytes;
  uint8_t *unescaped;     /* as long as `bytes`; NULL if they hold no quote */
  uint8_t *joined;        /* likewise; NULL unless a field runs to the end */
  const uint32_t *chosen; /* the record of each row; NULL for all */
  const Field *fields;
  uint32_t field_count;
  /* Between blanks: for each of a line's first `reach` columns, 1 + its field, or 0. Fields that
   * run to the end are not listed. */
  const uint32_t *field_ids;
  uint32_t reach;
  Span comments;      /* see is_comment; empty if there is none in these bytes */
  Span header;        /* without its quotes */
  int header_opening; /* its first byte, or -1 */
  bool skips_bare;
  size_t stride;
  Span *records, *values;
  uint8_t *bare;
  uint32_t *kept; /* 1 for a record that is a row */
} Locate;

/* The value of a field that may be quoted. Doubled quotes are made single in `unescaped`. */
RECORD_HOT Span unquote(const Locate *job, Span raw) {
  const uint8_t *at = raw.bytes, *end = at + raw.size;
  while (at < end && csv_is_space(*at))
    at++;
  if (at == end || *at != '"')
    return trim_spaces(raw);
  for (at++; end > at && *--end != '"';)
    continue;
  bool escapes = false;
  for (const uint8_t *word = at; word < end; word += 8)
    escapes |= first_equal_byte(load_prefix(word, (size_t)(end - word)), '"') != 0;
  if (LIKELY(!escapes))
    return span_of(at, (size_t)(end - at));
  uint8_t *copy = job->unescaped + (at - job->bytes);
  size_t size = 0;
  for (; at < end; at += 1 + (*at == '"'))
    copy[size++] = *at;
  return span_of(copy, size);
}

/* `mark` is the index of the mark that ends the field. */
RECORD_HOT Span split_value(const Locate *job, Span content, ptrdiff_t mark) {
  const uint8_t *start = job->bytes + (uint32_t)(job->marks.offsets[mark - 1] + 1);
  const uint8_t *end = LESSER(job->bytes + job->marks.offsets[mark], content.bytes + content.size);
  Span raw = span_of(start, (size_t)(end - start));
  return job->unescaped ? unquote(job, raw) : trim_spaces(raw);
}

/* Takes the first field between blanks off `rest`. It is empty if there is none. */
RECORD_HOT Span take_blanks_value(Span *rest) {
  const uint8_t *at = rest->bytes, *end = at + rest->size, *start;
  while (at < end && is_blank(*at))
    at++;
  for (start = at; at < end && !is_blank(*at);)
    at++;
  *rest = span_of(at, (size_t)(end - at));
  return span_of(start, (size_t)(at - start));
}

/* What follows so many fields between blanks. */
RECORD_HOT Span after_blanks_values(Span content, uint32_t count) {
  while (count-- && content.size)
    take_blanks_value(&content);
  return content;
}

RECORD_HOT Span blanks_value(Span content, uint32_t column) {
  Span rest = after_blanks_values(content, column);
  return take_blanks_value(&rest);
}

/* One walk along the line finds all the listed fields, in whatever order they are wanted. */
RECORD_HOT void locate_between_blanks(const Locate *job, size_t row, Span content) {
  for (uint32_t column = 0; column < job->reach; column++) {
    Span value = take_blanks_value(&content);
    if (job->field_ids[column])
      job->values[(job->field_ids[column] - 1) * job->stride + row] = value;
  }
}

/* A field with all that follows it. Between blanks, that is in a copy of the line with single
 * spaces, so that equal fields make equal values. */
RECORD_HOT Span run_to_end(const Locate *job, Span content, Span value, uint32_t column) {
  if (job->dialect.form == FORM_BLANKS) {
    uint8_t *copy = job->joined + (content.bytes - job->bytes);
    uint32_t size = 0;
    for (uint32_t at = 0; at < content.size; at++)
      if (!is_blank(content.bytes[at]) || (size && copy[size - 1] != ' '))
        copy[size++] = is_blank(content.bytes[at]) ? ' ' : content.bytes[at];
    content = span_of(copy, size), value = blanks_value(content, column);
  }
  return trim_spaces(span_of(value.bytes, (size_t)(content.bytes + content.size - value.bytes)));
}

RECORD_HOT Span last_blanks_value(Span content) {
  content = trim_blanks(content);
  uint32_t start = content.size;
  while (start && !is_blank(content.bytes[start - 1]))
    start--;
  return span_of(content.bytes + start, content.size - start);
}

RECORD_HOT bool repeats_header(Span header, Span content) {
  if (!header.size || content.size < header.size)
    return false;
  uint32_t same = 0;
  for (uint32_t at = load_prefix(content.bytes, 3) == 0xbfbbef ? 3 : 0; at < content.size; at++)
    if (content.bytes[at] != '"' &&
        (same == header.size || content.bytes[at] != header.bytes[same++]))
      return false;
  return same == header.size;
}

RECORD_HOT bool has_wrong_width(const Locate *job, Span content, uint32_t split_width) {
  uint32_t width = job->dialect.width;
  if (job->dialect.form == FORM_SPLIT)
    return width && (job->dialect.pads ? split_width > width : split_width != width);
  if (!width)
    return false;
  Span rest = after_blanks_values(content, width - 1), last = take_blanks_value(&rest);
  return (!last.size && !job->dialect.pads) || take_blanks_value(&rest).size;
}

RECORD_HOT void locate_any(const Locate *job, size_t row, StepThread *thread) {
  const Boundaries *marks = &job->marks;
  ptrdiff_t record = job->chosen ? job->chosen[row] : (ptrdiff_t)row;
  ptrdiff_t first = opening_mark(marks, record), last = closing_mark(marks, record);
  uint32_t start = marks->offsets[first - 1] + 1, end = marks->offsets[last] + 1;
  job->records[row] = span_of(job->bytes + start, end - start);
  if (UNLIKELY(job->comments.size)) {
    job->kept[row] = !is_comment(job->comments, job->records[row]);
    thread->tally.flags |= job->kept[row] ? 0 : FOUND_SKIPPED;
  }
  if (job->dialect.form == FORM_LINES || UNLIKELY(job->comments.size && !job->kept[row]))
    return;

  Span content = record_content(&job->dialect, span_of(job->bytes + start, end - start));
  bool is_split = job->dialect.form == FORM_SPLIT, blank = false, bare = false;
  uint32_t width = (uint32_t)(last - first + 1);
  uint8_t opening = content.bytes[0];
  if (UNLIKELY(opening <= '"' || opening == job->dialect.separator)) {
    blank = width == 1 && !trim_blanks(content).size;
    bare = width > 1;
    for (ptrdiff_t mark = first; bare && mark <= last; mark++)
      bare = !split_value(job, content, mark).size;
  }

  FaultKind fault = FAULT_NONE;
  if (UNLIKELY(end - start > MAX_TABLE_RECORD))
    fault = FAULT_RECORD_TOO_LONG;
  else if (UNLIKELY(marks->damage >= start && marks->damage < end))
    fault = FAULT_TEXT_AFTER_QUOTE;
  else if (UNLIKELY(!blank && (has_wrong_width(job, content, width) ||
                               (job->dialect.ends_empty && width == job->dialect.width &&
                                split_value(job, content, last).size))))
    fault = FAULT_WRONG_WIDTH;
  else if (UNLIKELY(repeats_header(job->header, content)))
    fault = FAULT_REPEATED_HEADER;
  if (UNLIKELY(fault))
    report(thread, row, fault, 0);

  bool skipped = !fault && ((blank && !job->dialect.keeps_blank) || (bare && job->skips_bare));
  job->kept[row] = !skipped;
  job->bare[row] = bare;
  thread->tally.flags |= (skipped ? FOUND_SKIPPED : 0) | (bare ? FOUND_BARE : 0);

  if (!is_split)
    locate_between_blanks(job, row, content);
  for (uint32_t field = 0; field < job->field_count; field++) {
    uint32_t column = job->fields[field].column;
    if (column == COMPUTED)
      continue;
    Span value = span_of(content.bytes, 0);
    bool absent = false;
    if (LIKELY(is_split && column < width)) {
      value = split_value(job, content, first + column);
    } else if (column == WHOLE_RECORD) {
      value = is_split && width == 1 ? split_value(job, content, first) : trim_blanks(content);
    } else if (column == LAST_FIELD) {
      value = is_split ? split_value(job, content, last) : last_blanks_value(content);
    } else {
      if (!is_split)
        value = job->fields[field].runs_to_end ? blanks_value(content, column)
                                               : job->values[field * job->stride + row];
      absent = !value.size && !blank && !bare && !job->dialect.pads;
    }
    if (UNLIKELY(job->joined && job->fields[field].runs_to_end) &&
        (is_split ? column < width : value.size > 0))
      value = run_to_end(job, content, value, column);
    if (UNLIKELY(absent) && !job->fields[field].is_optional)
      report(thread, row, FAULT_NO_SUCH_FIELD, field);
    job->values[field * job->stride + row] = value;
  }
}

/* Most rows of a table need none of the care above: they have the right width, start with a value,
 * and hold no quote. Gives false, perhaps after some harmless work, for the others. */
RECORD_HOT bool locate_plain(const Locate *job, size_t row) {
  const uint32_t *ends = job->marks.ends + (job->chosen ? job->chosen[row] : row);
  const uint32_t *offsets = job->marks.offsets + (uint32_t)(ends[-1] + 1);
  uint32_t width = ends[0] - ends[-1], start = offsets[-1] + 1, end = offsets[width - 1];
  Span record = span_of(job->bytes + start, end + 1 - start);
  uint32_t content_end = start + record_content(&job->dialect, record).size;
  uint8_t opening = record.bytes[0];
  if (UNLIKELY((width != job->dialect.width) | (opening <= ' ') |
               (opening == job->dialect.separator) | (opening == 0xef) |
               (record.size > MAX_TABLE_RECORD)) ||
      UNLIKELY(job->dialect.ends_empty && offsets[(ptrdiff_t)width - 2] + 1 != content_end) ||
      UNLIKELY(opening == job->header_opening &&
               repeats_header(job->header, span_of(record.bytes, content_end - start))))
    return false;
  for (uint32_t field = 0; field < job->field_count; field++) {
    ptrdiff_t column = job->fields[field].column;
    if (UNLIKELY(column >= width)) {
      if (column == COMPUTED)
        continue;
      return false;
    }
    uint32_t first = offsets[column - 1] + 1;
    job->values[field * job->stride + row] =
        trim_spaces(span_of(job->bytes + first, LESSER(offsets[column], content_end) - first));
  }
  job->records[row] = record;
  job->kept[row] = true, job->bare[row] = false;
  return true;
}

RECORD_HOT bool rows_may_be_plain(const Locate *job) {
  return job->marks.ends && !job->unescaped && !job->joined && !job->comments.size;
}

RECORD_HOT void locate(const Locate *job, size_t row, StepThread *thread) {
  if (!rows_may_be_plain(job) || UNLIKELY(!locate_plain(job, row)))
    locate_any(job, row, thread);
}
