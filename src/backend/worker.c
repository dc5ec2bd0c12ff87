/* Running steps, and moving bytes between the host and a worker's device. */
#include "backend/worker.h"

#include "base/fatal.h"

#include <pthread.h>

void worker_each(Worker *worker, Step step, const void *arguments, size_t count) {
  if (count && !worker->has_refused)
    worker->backend->each(worker, step, arguments, count);
  worker->scratch_words = 0;
}

Bytes worker_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                     Arena *arena, bool joined) {
  Bytes bytes = {0};
  if (count && !worker->has_refused)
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
  arena_clear(&worker->host_scratch);
  worker->fault = NO_FAULT;
  worker->scratch_charged = 0, worker->may_refuse = worker->has_refused = false;
}

Scratch worker_set_scratch_aside(Worker *worker) {
  Scratch outer = {worker->scratch, worker->host_scratch};
  worker->scratch = (Arena){.memory = outer.device.memory};
  worker->host_scratch = (Arena){.memory = outer.host.memory};
  return outer;
}

void worker_restore_scratch(Worker *worker, Scratch outer) {
  worker->backend->wait(worker);
  arena_free(&worker->scratch), arena_free(&worker->host_scratch);
  worker->scratch = outer.device, worker->host_scratch = outer.host;
}

bool worker_charge(Worker *worker, size_t size) {
  worker->scratch_charged += size;
  worker->has_refused |= worker->may_refuse && worker->scratch_charged > worker->scratch_limit;
  return !worker->has_refused;
}

typedef struct Constant {
  const struct Constant *next;
  const void *host, *copy;
} Constant;

/* A process uses one GPU, so one list serves. It is short, and read without the lock. */
const void *worker_constant(Worker *worker, const void *host, size_t size) {
  static const Constant *_Atomic constants;
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static Arena copies;
  if (!host || !worker->backend->is_gpu)
    return host;
  const Constant *known = constants;
  for (const Constant *constant = known; constant; constant = constant->next)
    if (constant->host == host)
      return constant->copy;
  pthread_mutex_lock(&lock);
  if (constants == known) {
    Constant *added = allocate(1, sizeof *added);
    copies.memory = worker->backend->memory;
    *added = (Constant){known, host, worker_upload_to(worker, &copies, host, size)};
    worker->backend->wait(worker);
    constants = added;
  }
  pthread_mutex_unlock(&lock);
  return worker_constant(worker, host, size);
}

const uint8_t *worker_zeros(Worker *worker) {
  static const uint64_t ZEROS[1 + PADDING / sizeof(uint64_t)];
  return worker_constant(worker, ZEROS, sizeof *ZEROS);
}

const uint8_t *worker_view(Worker *worker, const uint8_t *host, size_t size) {
  return worker->backend->is_gpu ? worker_upload(worker, host, size) : host;
}

Bytes worker_take_part(Worker *worker, Bytes *rest) {
  Bytes part = *rest;
  if (worker->backend->is_gpu) {
    part = (Bytes){worker->buffer, LESSER(rest->size, worker->buffer_size)};
    worker_download(worker, worker->buffer, rest->bytes, part.size);
  }
  *rest = (Bytes){rest->bytes + part.size, rest->size - part.size};
  return part;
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

Span worker_string_at(Worker *worker, const Strings *strings, size_t i) {
  Span span;
  if (!strings->spans)
    return string_at(strings, i);
  worker_download(worker, &span, &strings->spans[i], sizeof span);
  return span;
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

void worker_find_segments(Worker *worker, const Item *items, size_t count, bool grouped,
                          Segments *ties, Segments *groups) {
  uint32_t *new_keys = ties ? TAKE(worker, uint32_t, count) : NULL;
  uint32_t *new_groups = groups ? TAKE(worker, uint32_t, count) : NULL;
  EACH(worker, FindHeads, count, items, count, grouped, new_keys, new_groups);
  number_segments(worker, new_keys, count, ties);
  number_segments(worker, new_groups, count, groups);
}
