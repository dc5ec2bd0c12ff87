/* Some values of a row in one string, so that they can go through a sort with it. The string has
 * the size of each, in four bytes, and then the values. */
#pragma once

#include "record/fields/rows.h"
#include "record/step.h"

typedef struct {
  const Strings *cells;
  uint32_t cell_count;
  Span *packed;
} PackCells;

RECORD_HOT void pack_cells(const PackCells *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  for (uint32_t k = 0; k < job->cell_count; k++)
    put_word(sink, string_at(&job->cells[k], row).size, sizeof(uint32_t));
  for (uint32_t k = 0; k < job->cell_count; k++)
    put_span(sink, string_at(&job->cells[k], row));
  job->packed[row] = span_of(thread->place, sink->size - start);
}

typedef struct {
  Strings packed;
  uint32_t cell_count;
  size_t row_count;
  Span *cells; /* `row_count` for each */
} UnpackCells;

RECORD_HOT void unpack_cells(const UnpackCells *job, size_t row, StepThread *thread) {
  (void)thread;
  const uint8_t *sizes = string_at(&job->packed, row).bytes;
  const uint8_t *at = sizes + job->cell_count * sizeof(uint32_t);
  for (uint32_t k = 0; k < job->cell_count; k++) {
    uint32_t size = (uint32_t)load_word(sizes + k * sizeof size);
    job->cells[k * job->row_count + row] = span_of(at, size);
    at += size;
  }
}
