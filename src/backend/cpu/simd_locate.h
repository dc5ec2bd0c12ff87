/* The vector loop that locates the fields between separators. */
#pragma once

#include "backend/cpu/simd_numbers.h"

/* Not 0 for records that may be bare, or may be the header in quotes. */
SIMD_FN U64s odd_quoted_openings(const Locate *job, U64s start, U64s content_end) {
  U64s words = u64s_at(start), is_quoted = WHERE((words & 0xff) == '"');
  U64s opening = u64s_down(words, is_quoted & 8) & 0xff, odd = WHERE(opening == '"');
  U64s suspect = WHERE(opening == (uint64_t)job->header_opening);
  for (unsigned k = any_set(suspect) ? 0 : SIMD_RECORDS; k < SIMD_RECORDS; k++)
    odd[k] |=
        repeats_header(job->header, span_of((const uint8_t *)start[k], content_end[k] - start[k]));
  return odd;
}

/* The offsets of some records' marks: in a row from `first`, or else from each of `addresses`. */
typedef struct {
  const uint32_t *first;
  U64s addresses;
  uint32_t width;
  uint64_t origin;
} MarkVector;

/* The address of each record's mark `nth`. */
SIMD_FN U64s marks_at(const MarkVector *marks, ptrdiff_t nth) {
  return marks->origin +
         (marks->first ? load_spaced_halves(marks->first + nth, marks->width)
                       : u64s_at(marks->addresses + (uint64_t)nth * sizeof(uint32_t)) & UINT32_MAX);
}

/* Gives false, perhaps after some harmless work, unless all the records are plain but for quotes.
 */
SIMD_FN bool locate_vector(const Locate *job, size_t i, bool are_chosen, bool has_quotes) {
  uint32_t width = job->dialect.width;
  const uint32_t *ends = job->marks.ends + i;
  MarkVector marks = {.width = width, .origin = (uintptr_t)job->bytes};
  U64s widths;
  if (are_chosen) {
    U64s pairs =
        u64s_at(load_halves(job->chosen + i) * sizeof *ends + (uintptr_t)(job->marks.ends - 1));
    widths = (pairs >> 32) - (pairs & UINT32_MAX);
    marks.addresses = (pairs & UINT32_MAX) * sizeof *ends + (uintptr_t)(job->marks.offsets + 1);
  } else {
    widths = load_halves(ends) - load_halves(ends - 1);
    marks.first = job->marks.offsets + ends[-1] + 1;
    ASSUME(marks.first);
  }
  if (any_set(widths - width))
    return false;
  U64s last = marks_at(&marks, (ptrdiff_t)width - 1);
  U64s start = 1 + (are_chosen ? marks_at(&marks, -1)
                               : u64s_after(u64s_of(marks.origin + marks.first[-1]), last));
  /* Each record's last two bytes, and the first of the next. */
  U64s seam = u64s_at(last - 1);
  U64s opening =
      0xff & (are_chosen ? u64s_at(start)
                         : u64s_after(u64s_of(job->bytes[marks.first[-1] + 1]), seam >> 16));
  U64s size = last + 1 - start, content_end = last + WHERE((seam & 0xffff) == ('\r' | '\n' << 8));
  U64s odd = EXCEEDS(u64s_of(' ' + 1), opening) | WHERE(opening == job->dialect.separator) |
             WHERE(opening == 0xef) | EXCEEDS(size, u64s_of(MAX_TABLE_RECORD)) |
             (WHERE(opening == (uint64_t)job->header_opening) &
              WHERE(content_end - start == job->header.size));
  if (has_quotes)
    odd |= odd_quoted_openings(job, start, content_end);
  if (job->dialect.ends_empty)
    odd |= marks_at(&marks, (ptrdiff_t)width - 2) + 1 - content_end;
  for (uint32_t field = 0; field < job->field_count; field++) {
    uint32_t column = job->fields[field].column;
    if (column == COMPUTED)
      continue;
    U64s first = column ? marks_at(&marks, column - 1) + 1 : start;
    U64s after = column + 1 < width ? marks_at(&marks, column) : content_end;
    Span *values = job->values + field * job->stride + i;
    store_spans(values, first, after - first);
    if (!has_quotes && !job->marks.may_have_spaces)
      continue;
    U64s front = u64s_at(first) & 0xff, back = u64s_at(after - 1) & 0xff;
    if (!has_quotes)
      odd |= WHERE(front == ' ') | WHERE(back == ' ');
    else if (any_set(EXCEEDS(u64s_of('"' + 1), front) | EXCEEDS(u64s_of('"' + 1), back)))
      for (unsigned k = 0; k < SIMD_RECORDS; k++)
        values[k] = unquote(job, values[k]);
  }
  if (any_set(odd))
    return false;
  store_spans(job->records + i, start, size);
  store_halves(job->kept + i, u64s_of(1));
  memset(job->bare + i, 0, SIMD_RECORDS);
  return true;
}

FOR_SIMD static size_t locate_loop(const void *arguments, size_t i, size_t end,
                                   StepThread *thread) {
  (void)thread;
  const Locate job = *(const Locate *)arguments;
  uint32_t width = job.dialect.width;
  bool is_plain = job.marks.ends && !job.joined && !job.comments.size &&
                  job.marks.damage == UINT32_MAX && job.dialect.terminator == '\n';
  for (uint32_t field = 0; field < job.field_count; field++)
    is_plain &= job.fields[field].column < width || job.fields[field].column == COMPUTED;
  /* The first record has no bytes before it to look at. */
  if (!is_plain || !width || !i)
    return i;
  FOR_EACH_VECTOR(i, end) {
    if (job.chosen      ? !locate_vector(&job, i, true, job.unescaped)
        : job.unescaped ? !locate_vector(&job, i, false, true)
                        : !locate_vector(&job, i, false, false))
      break;
  }
  return i;
}
