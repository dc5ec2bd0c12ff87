/* A quicker loop for Locate, where fields lie between blanks. It lists where those of a record
 * start and end in one pass, however many are wanted. */
#include "backend/cpu/masks.h"
#include "backend/cpu/simd.h"
#include "base/fatal.h"

#include <stdlib.h>

/* Gives how many fields there are, or at least `wanted`. */
RECORD_HOT size_t list_edges(Span content, size_t wanted, uint32_t *edges, Matches *matches,
                             List *list) {
  uint32_t *end = edges;
  uint64_t in_field = 0;
  for (size_t at = 0; at < content.size && end < edges + 2 * wanted; at += BLOCK) {
    uint64_t fields = ~(matches(content.bytes + at, ' ') | matches(content.bytes + at, '\t'));
    fields &= content.size - at < BLOCK ? ((uint64_t)1 << (content.size - at)) - 1 : UINT64_MAX;
    end = list(end, fields ^ (fields << 1 | in_field), (uint32_t)at);
    in_field = fields >> 63;
  }
  *end = content.size;
  return (size_t)(end + 1 - edges) / 2;
}

/* As locate_any, to which it leaves a comment, and a record that lacks a field or is at fault. */
RECORD_HOT void locate_records(const Locate *job, size_t row, size_t end, size_t needed,
                               StepThread *thread, Matches *matches, List *list) {
  size_t width = job->dialect.width, wanted = width ? width + 1 : needed;
  uint32_t *edges = reallocate(NULL, 2 * (wanted + BLOCK) + 1, sizeof *edges);
  for (; row < end; row++) {
    const uint32_t *offsets = job->marks.offsets + (job->chosen ? job->chosen[row] : row);
    Span record = span_of(job->bytes + (uint32_t)(offsets[-1] + 1), offsets[0] - offsets[-1]);
    Span content = record_content(&job->dialect, record);
    size_t count = list_edges(content, wanted, edges, matches, list);
    if (UNLIKELY(count < needed || (width && count != width) || record.size > MAX_TABLE_RECORD ||
                 repeats_header(job->header, content) ||
                 (job->comments.size && is_comment(job->comments, record)))) {
      locate_any(job, row, thread);
      continue;
    }
    for (uint32_t field = 0; field < job->field_count; field++) {
      if (job->fields[field].column == COMPUTED)
        continue;
      const uint32_t *edge = edges + 2 * (size_t)job->fields[field].column;
      job->values[field * job->stride + row] = span_of(content.bytes + edge[0], edge[1] - edge[0]);
    }
    job->records[row] = record;
    job->kept[row] = true, job->bare[row] = false;
  }
  free(edges);
}

#ifdef __x86_64__
FOR_AVX2 static void locate_with_avx2(Locate job, size_t row, size_t end, size_t needed,
                                      StepThread *thread) {
  locate_records(&job, row, end, needed, thread, matches_avx2, list_avx2);
}
#endif

size_t blanks_loop(const void *arguments, size_t row, size_t end, StepThread *thread) {
  const Locate job = *(const Locate *)arguments;
  size_t needed = 1;
  for (const Field *field = job.fields; field < job.fields + job.field_count; field++)
    needed = field->column == COMPUTED ? needed : GREATER(needed, (size_t)field->column + 1);
  if (needed > MAX_COLUMNS || job.joined || job.unescaped)
    return row;
#ifdef __x86_64__
  if (cpu_simd() >= SIMD_AVX2) {
    locate_with_avx2(job, row, end, needed, thread);
    return end;
  }
#endif
  locate_records(&job, row, end, needed, thread, matches_portable, list_portable);
  return end;
}
