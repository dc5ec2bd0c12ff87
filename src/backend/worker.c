#include "backend/worker.h"

#include "base/fatal.h"
#include "exec/executor.h"

void lane_each(Lane *lane, Step step, const void *arguments, size_t count) {
  if (count)
    lane->backend->each(lane, step, arguments, count);
  lane->scratch_words = 0;
}

Bytes lane_produce(Lane *lane, Producer producer, const void *arguments, size_t count, Arena *arena,
                   bool joined) {
  Bytes bytes = {0};
  if (count)
    bytes = lane->backend->produce(lane, producer, arguments, count, arena, joined);
  lane->scratch_words = 0;
  return bytes;
}

Tally lane_tally(Lane *lane) {
  Tally tally = lane->backend->take_tally(lane);
  lane->fault = LESSER(lane->fault, ~tally.fault);
  return tally;
}

void lane_clear(Lane *lane) {
  lane_tally(lane);
  arena_clear(&lane->scratch);
  arena_clear(&lane->notes);
  lane->fault = NO_FAULT;
}

void *lane_upload_to(Lane *lane, Arena *arena, const void *host, size_t size) {
  void *copy = arena_take(arena, size);
  lane->backend->copy(lane, copy, host, size);
  return copy;
}

void *lane_upload(Lane *lane, const void *host, size_t size) {
  return lane_upload_to(lane, &lane->scratch, host, size);
}

void *lane_enlarge(Lane *lane, void *memory, size_t size, size_t used, size_t new_size) {
  const Backend *backend = lane->backend;
  if (backend->memory.enlarge)
    return backend->memory.enlarge(memory, size, new_size);
  void *larger = backend->memory.reserve(new_size);
  backend->copy(lane, larger, memory, used);
  backend->wait(lane);
  backend->memory.release(memory, size);
  return larger;
}

void lane_download(Lane *lane, void *host, const void *from, size_t size) {
  lane->backend->copy(lane, host, from, size);
  lane->backend->wait(lane);
}

Span lane_fetch(Lane *lane, Span span) {
  uint8_t *copy = allocate(span.size, 1);
  lane_download(lane, copy, span.bytes, span.size);
  return span_of(copy, span.size);
}

uint32_t *lane_list_flagged(Lane *lane, uint32_t *flags, size_t count, size_t *flagged) {
  *flagged = lane->backend->count_up(lane, flags, count);
  uint32_t *places = TAKE(lane, uint32_t, *flagged + 1);
  EACH(lane, ListFlagged, count, flags, places, count);
  return places;
}

void *lane_select(Lane *lane, const void *rows, uint32_t stride, const uint32_t *places,
                  size_t count) {
  uint64_t *selected = TAKE(lane, uint64_t, count * stride);
  EACH(lane, SelectRows, count, rows, places, count, stride, selected);
  return selected;
}

Bytes lane_gather(Lane *lane, const Item *items, size_t count, bool whole) {
  return lane_produce(lane, STEP_Gather, &(Gather){items, count, whole, NULL}, count,
                      &lane->scratch, true);
}

static void number_stretches(Lane *lane, uint32_t *heads, size_t count, Stretches *stretches) {
  if (!stretches)
    return;
  *stretches = (Stretches){.numbers = heads, .items = count};
  stretches->starts = lane_list_flagged(lane, heads, count, &stretches->count);
}

void lane_find_stretches(Lane *lane, const Item *items, size_t count, Stretches *ties,
                         Stretches *groups) {
  uint32_t *new_keys = ties ? TAKE(lane, uint32_t, count) : NULL;
  uint32_t *new_groups = groups ? TAKE(lane, uint32_t, count) : NULL;
  EACH(lane, FindHeads, count, items, count, groups && lane->team->plan->ordering->group_count,
       new_keys, new_groups);
  number_stretches(lane, new_keys, count, ties);
  number_stretches(lane, new_groups, count, groups);
}
