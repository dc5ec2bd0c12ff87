#include "backend/worker.h"

#include "base/fatal.h"
#include "exec/executor.h"

void worker_each(Worker *worker, Step step, const void *arguments, size_t count) {
  if (count)
    worker->backend->each(worker, step, arguments, count);
  worker->scratch_words = 0;
}

Bytes worker_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                     Arena *arena, bool joined) {
  Bytes bytes = {0};
  if (count)
    bytes = worker->backend->produce(worker, producer, arguments, count, arena, joined);
  worker->scratch_words = 0;
  return bytes;
}

Tally worker_tally(Worker *worker) {
  Tally tally = worker->backend->take_tally(worker);
  worker->fault = LESSER(worker->fault, ~tally.fault);
  return tally;
}

void worker_clear(Worker *worker) {
  worker_tally(worker);
  arena_clear(&worker->scratch);
  arena_clear(&worker->notes);
  worker->fault = NO_FAULT;
}

void *worker_upload_to(Worker *worker, Arena *arena, const void *host, size_t size) {
  void *copy = arena_take(arena, size);
  worker->backend->copy(worker, copy, host, size);
  return copy;
}

void *worker_upload(Worker *worker, const void *host, size_t size) {
  return worker_upload_to(worker, &worker->scratch, host, size);
}

void *worker_enlarge(Worker *worker, void *memory, size_t size, size_t used, size_t new_size) {
  const Backend *backend = worker->backend;
  if (backend->memory->enlarge)
    return backend->memory->enlarge(memory, size, new_size);
  void *larger = backend->memory->reserve(new_size);
  backend->copy(worker, larger, memory, used);
  backend->wait(worker);
  backend->memory->release(memory, size);
  return larger;
}

void worker_download(Worker *worker, void *host, const void *from, size_t size) {
  worker->backend->copy(worker, host, from, size);
  worker->backend->wait(worker);
}

Span worker_fetch(Worker *worker, Span span) {
  uint8_t *copy = allocate(span.size, 1);
  worker_download(worker, copy, span.bytes, span.size);
  return span_of(copy, span.size);
}

uint32_t *worker_list_flagged(Worker *worker, uint32_t *flags, size_t count, size_t *flagged) {
  *flagged = worker->backend->inclusive_sum(worker, flags, count);
  uint32_t *places = TAKE(worker, uint32_t, *flagged + 1);
  EACH(worker, ListFlagged, count, flags, places, count);
  return places;
}

void *worker_select(Worker *worker, const void *rows, uint32_t stride, const uint32_t *places,
                    size_t count) {
  uint64_t *selected = TAKE(worker, uint64_t, count * stride);
  EACH(worker, SelectRows, count, rows, places, count, stride, selected);
  return selected;
}

Bytes worker_gather(Worker *worker, const Item *items, size_t count, bool whole) {
  return worker_produce(worker, STEP_Gather, &(Gather){items, count, whole, NULL}, count,
                        &worker->scratch, true);
}

static void number_segments(Worker *worker, uint32_t *heads, size_t count, Segments *segments) {
  if (!segments)
    return;
  *segments = (Segments){.numbers = heads, .items = count};
  segments->starts = worker_list_flagged(worker, heads, count, &segments->count);
}

void worker_find_segments(Worker *worker, const Item *items, size_t count, Segments *ties,
                          Segments *groups) {
  uint32_t *new_keys = ties ? TAKE(worker, uint32_t, count) : NULL;
  uint32_t *new_groups = groups ? TAKE(worker, uint32_t, count) : NULL;
  EACH(worker, FindHeads, count, items, count,
       groups && worker->executor->plan->ordering->group_count, new_keys, new_groups);
  number_segments(worker, new_keys, count, ties);
  number_segments(worker, new_groups, count, groups);
}
