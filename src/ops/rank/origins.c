/* A page for each batch: a note, and unless its rows are one line after another, the line of each.
 */
#include "ops/rank/origins.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "spill/sequence.h"

enum { ORIGINS_PART = 16 /* of the memory */ };

struct Origins {
  Budget budget;
  PagedSequence *pages;
};

typedef struct {
  const Source *source;
  uint64_t first_line;
} OriginNote;

Origins *origins_open(void) {
  Origins *origins = allocate(1, sizeof *origins);
  origins->budget = budget_take(host_budget(), ORIGINS_PART);
  origins->pages = paged_open(spill_open(&origins->budget), false);
  return origins;
}

void origins_add(Origins *origins, const Batch *batch) {
  Worker *worker = batch->worker;
  size_t count = batch->rows.count;
  const uint32_t *lines = batch->selection;
  if (batch->lines != batch->row_count && batch->rows.dialect.form != FORM_BINARY) {
    CountLines job = {batch->rows.dialect, batch->bytes,
                      batch->located.spans ? batch->located : batch->rows.records,
                      TAKE(worker, uint32_t, count)};
    worker_each(worker, STEP_CountLines, &job, count);
    worker->backend->inclusive_sum(worker, job.lines, count);
    lines = job.lines;
  }
  OriginNote note = {batch->source, batch->first_line + (lines ? 0 : batch->offset)};
  paged_put(origins->pages, worker, batch_position(batch), count,
            (Bytes){(const uint8_t *)&note, sizeof note},
            (Bytes){(const uint8_t *)lines, lines ? count * sizeof *lines : 0}, false);
}

void origins_find(const Origins *origins, Worker *worker, uint64_t index, Diagnostic *diagnostic) {
  size_t page = paged_find(origins->pages, index), page_count;
  uint64_t row = index - paged_pages(origins->pages, &page_count)[page].first;
  Bytes bytes = paged_view(origins->pages, worker, page);
  OriginNote note;
  memcpy(&note, bytes.bytes, sizeof note);
  diagnostic->source = *note.source;
  diagnostic->line = note.first_line +
                     (bytes.size > sizeof note
                          ? (uint32_t)load_word(bytes.bytes + sizeof note + row * sizeof(uint32_t))
                          : row);
}
