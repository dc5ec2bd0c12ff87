/* Some values of a row in one string, so that they can go through a sort with it. The string has
 * the size of each, in four bytes, and then the values. */
#pragma once

#include "record/fields/rows.h"
#include "record/step.h"

RECORD_HOT void put_cells(Sink *sink, const Strings *cells, uint32_t cell_count, size_t row) {
  for (uint32_t k = 0; k < cell_count; k++)
    put_word(sink, string_at(&cells[k], row).size, sizeof(uint32_t));
  for (uint32_t k = 0; k < cell_count; k++)
    put_span(sink, string_at(&cells[k], row));
}

RECORD_HOT Span packed_cell(const uint8_t *packed, uint32_t cell_count, uint32_t cell) {
  Span span = span_of(packed + cell_count * sizeof(uint32_t), 0);
  for (uint32_t k = 0; k <= cell; k++)
    span = span_of(span.bytes + span.size, (uint32_t)load_word(packed + k * sizeof(uint32_t)));
  return span;
}

/* All the cells, to spans that lie `stride` apart. */
RECORD_HOT void list_cells(const uint8_t *packed, uint32_t cell_count, Span *spans, size_t stride) {
  const uint8_t *at = packed + cell_count * sizeof(uint32_t);
  for (uint32_t k = 0; k < cell_count; k++) {
    uint32_t size = (uint32_t)load_word(packed + k * sizeof size);
    spans[k * stride] = span_of(at, size);
    at += size;
  }
}

typedef struct {
  const Strings *cells;
  uint32_t cell_count;
  Span *packed;
} PackCells;

RECORD_HOT void pack_cells(const PackCells *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  put_cells(sink, job->cells, job->cell_count, row);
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
  list_cells(string_at(&job->packed, row).bytes, job->cell_count, job->cells + row, job->row_count);
}
