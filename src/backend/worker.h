/* The calls by which the engine has a worker run steps and move bytes, on whichever device. */
#pragma once

#include "backend/backend.h"

/* `count` values in the worker's scratch, not cleared. */
#define TAKE(worker, Type, count) ((Type *)arena_take(&(worker)->scratch, (count) * sizeof(Type)))

/* The same in host memory, whatever the worker's device. */
#define TAKE_ON_HOST(worker, Type, count)                                                          \
  ((Type *)arena_take(&(worker)->host_scratch, (count) * sizeof(Type)))

/* Runs a step; what follows `count` initialises its arguments. */
#define EACH(worker, Arguments, count, ...)                                                        \
  worker_each(worker, STEP_##Arguments, &(Arguments){__VA_ARGS__}, count)

/* Runs a producer into an arena. */
#define PRODUCE(worker, Arguments, count, arena, ...)                                              \
  worker_produce(worker, STEP_##Arguments, &(Arguments){__VA_ARGS__}, count, arena, false)

void worker_each(Worker *worker, Step step, const void *arguments, size_t count);
Bytes worker_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                     Arena *arena, bool joined);

/* Waits for the tally of the steps since the last one, and notes its fault in the worker. */
Tally worker_tally(Worker *worker);

/* Waits, and forgets the scratch and the fault. */
void worker_clear(Worker *worker);

/* Lets work that repeats within a batch clear its own scratch. The first gives the worker an empty
 * one, and the second frees that and brings back what the first gave. */
typedef struct {
  Arena device, host;
} Scratch;
Scratch worker_set_scratch_aside(Worker *worker);
void worker_restore_scratch(Worker *worker, Scratch outer);

/* Counts scratch whose size depends on the values, before it is taken, and says whether to take it.
 * If that passes the limit while `may_refuse` is set, the worker sets `has_refused` and runs no
 * step until it is cleared. The caller then tries again with fewer rows. */
bool worker_charge(Worker *worker, size_t size);

/* The device's copy, made on first use, of host memory that never changes. NULL for NULL. */
const void *worker_constant(Worker *worker, const void *host, size_t size);

/* Eight bytes of zeros on the device. */
const uint8_t *worker_zeros(Worker *worker);

/* Host memory as steps can read it: itself, or a copy in the scratch. */
const uint8_t *worker_view(Worker *worker, const uint8_t *host, size_t size);

/* The reverse: takes bytes off the front of `rest`, as many as can be had in host memory at once.
 * They last until the worker's buffer is used again. */
Bytes worker_take_part(Worker *worker, Bytes *rest);

/* Whether there are so many CPU workers that extra work pays if it shortens their turns. */
static inline bool worker_has_many_peers(const Worker *worker) {
  return !worker->backend->is_gpu && worker->peers > 2;
}

/* A copy of host memory in the worker's scratch, or in an arena of its device. */
void *worker_upload(Worker *worker, const void *host, size_t size);
void *worker_upload_to(Worker *worker, Arena *arena, const void *host, size_t size);

/* Replaces `size` bytes that the device reserved with `new_size`, which keep the first `used`. */
void *worker_enlarge(Worker *worker, void *memory, size_t size, size_t used, size_t new_size);

/* Waits until the bytes are in host memory. */
void worker_download(Worker *worker, void *host, const void *from, size_t size);

/* One of some strings, where it lies on the device. */
Span worker_string_at(Worker *worker, const Strings *strings, size_t i);

/* A padded copy in host memory, for the caller to free. */
Span worker_fetch(Worker *worker, Span span);

/* The places of the flags that are set, and then `count`; `flags` become their running count. */
uint32_t *worker_list_flagged(Worker *worker, uint32_t *flags, size_t count, size_t *flagged);

/* The rows of `stride` words that `places` names, in the worker's scratch. */
void *worker_select(Worker *worker, const void *rows, uint32_t stride, const uint32_t *places,
                    size_t count);

/* Items whole, or their payloads, side by side in the worker's scratch. */
Bytes worker_gather(Worker *worker, const Item *items, size_t count, bool whole);

/* Finds the segments of equal keys, of equal groups, or both, in sorted items. Without `grouped`,
 * their keys have no group's part. */
void worker_find_segments(Worker *worker, const Item *items, size_t count, bool grouped,
                          Segments *ties, Segments *groups);

static inline Strings strings_of(const Span *spans) { return (Strings){.spans = spans}; }

/* The same strings, without those before `first`. */
static inline Strings strings_from(Strings strings, size_t first) {
  if (strings.spans)
    strings.spans += first;
  else
    strings.first += first * strings.stride;
  return strings;
}
