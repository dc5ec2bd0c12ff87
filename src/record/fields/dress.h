/* Records as they are written again, where that is more than was located: under the comments above
 * them, and with separators for the cells that --pad supplies. */
#pragma once

#include "record/fields/locate.h"

typedef struct {
  Dialect dialect;
  Boundaries marks;
  const uint8_t *bytes;
  const uint32_t *chosen; /* the record of each row; NULL for all */
  Span comments;          /* empty unless they stay in place */
  uint32_t width;         /* that rows are filled out to; 0 to leave them */
  Span *records;
} DressRecords;

RECORD_HOT Span record_at(const DressRecords *job, ptrdiff_t record) {
  const Boundaries *marks = &job->marks;
  uint32_t start = marks->offsets[opening_mark(marks, record) - 1] + 1;
  return span_of(job->bytes + start, marks->offsets[closing_mark(marks, record)] + 1 - start);
}

RECORD_HOT uint32_t width_at(const DressRecords *job, ptrdiff_t record) {
  return (uint32_t)(closing_mark(&job->marks, record) - opening_mark(&job->marks, record) + 1);
}

/* Where the comments above a record start. Blank lines among them come along. */
RECORD_HOT const uint8_t *start_with_comments(const DressRecords *job, ptrdiff_t record) {
  const uint8_t *start = record_at(job, record).bytes;
  while (job->comments.size && record--) {
    Span above = record_at(job, record);
    if (is_comment(job->comments, above))
      start = above.bytes;
    else if (job->dialect.keeps_blank || width_at(job, record) > 1 ||
             trim_blanks(record_content(&job->dialect, above)).size)
      break;
  }
  return start;
}

RECORD_HOT void dress_record(const DressRecords *job, size_t row, Sink *sink, StepThread *thread) {
  ptrdiff_t index = job->chosen ? job->chosen[row] : (ptrdiff_t)row;
  Span record = record_at(job, index);
  const uint8_t *start = start_with_comments(job, index);
  Span all = job->records[row] = span_of(start, (size_t)(record.bytes + record.size - start));
  uint32_t width = width_at(job, index);
  if (width >= job->width)
    return;
  size_t before = sink->size;
  uint32_t line_end_size = record.size - record_content(&job->dialect, record).size;
  put_span(sink, span_of(start, all.size - line_end_size));
  for (; width < job->width; width++)
    put_byte(sink, job->dialect.separator);
  put_span(sink, span_of(start + all.size - line_end_size, line_end_size));
  job->records[row] = span_of(thread->place, sink->size - before);
}
