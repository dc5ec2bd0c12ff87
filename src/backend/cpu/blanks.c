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

/* A record's first `count` fields. */
typedef struct {
  Span content;
  const uint32_t *edges;
  size_t count;
} Fields;

RECORD_HOT Span field_value(const Locate *job, const Fields *fields, Field field) {
  if (UNLIKELY(field.column >= fields->count))
    return field.column == WHOLE_RECORD ? trim_blanks(fields->content)
           : field.column == LAST_FIELD ? last_blanks_value(fields->content)
                                        : span_of(fields->content.bytes, 0);
  const uint32_t *edge = fields->edges + 2 * (size_t)field.column;
  Span value = span_of(fields->content.bytes + edge[0], edge[1] - edge[0]);
  return UNLIKELY(field.runs_to_end) ? run_to_end(job, fields->content, value, field.column)
                                     : value;
}

/* The fewest and the most fields that a sound record has, and how many must be listed. */
typedef struct {
  size_t least, most, wanted;
} FieldCounts;

static FieldCounts count_fields(const Locate *job) {
  size_t width = job->dialect.width;
  FieldCounts counts = {width, width ? width : SIZE_MAX, width + 1};
  for (const Field *field = job->fields; field < job->fields + job->field_count; field++) {
    size_t needed = field->column < LAST_FIELD ? (size_t)field->column + 1 : 0;
    counts.wanted = GREATER(counts.wanted, needed);
    counts.least = GREATER(counts.least, field->is_optional ? 0 : needed);
  }
  counts.least = job->dialect.pads ? 1 : GREATER(counts.least, 1);
  return counts;
}

/* As locate_any, to which it leaves a record that is blank, a comment or at fault. */
RECORD_HOT void locate_records(const Locate *job, size_t row, size_t end, StepThread *thread,
                               Matches *matches, List *list) {
  FieldCounts counts = count_fields(job);
  uint32_t *edges = reallocate(NULL, 2 * (counts.wanted + BLOCK) + 1, sizeof *edges);
  for (; row < end; row++) {
    const uint32_t *offsets = job->marks.offsets + (job->chosen ? job->chosen[row] : row);
    Span record = span_of(job->bytes + (uint32_t)(offsets[-1] + 1), offsets[0] - offsets[-1]);
    Fields fields = {record_content(&job->dialect, record), edges, 0};
    fields.count = list_edges(fields.content, counts.wanted, edges, matches, list);
    if (UNLIKELY(fields.count < counts.least || fields.count > counts.most ||
                 record.size > MAX_TABLE_RECORD || repeats_header(job->header, fields.content) ||
                 (job->comments.size && is_comment(job->comments, record)))) {
      locate_any(job, row, thread);
      continue;
    }
    for (uint32_t k = 0; k < job->field_count; k++)
      if (job->fields[k].column != COMPUTED)
        job->values[k * job->stride + row] = field_value(job, &fields, job->fields[k]);
    job->records[row] = record;
    job->kept[row] = true, job->bare[row] = false;
  }
  free(edges);
}

#ifdef __x86_64__
FOR_AVX2 static void locate_with_avx2(Locate job, size_t row, size_t end, StepThread *thread) {
  locate_records(&job, row, end, thread, matches_avx2, list_avx2);
}
#endif

size_t blanks_loop(const void *arguments, size_t row, size_t end, StepThread *thread) {
  const Locate job = *(const Locate *)arguments;
  if (job.unescaped)
    return row;
#ifdef __x86_64__
  if (cpu_simd() >= SIMD_AVX2) {
    locate_with_avx2(job, row, end, thread);
    return end;
  }
#endif
  locate_records(&job, row, end, thread, matches_portable, list_portable);
  return end;
}
