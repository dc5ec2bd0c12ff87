/* Calls on a worker, as the engine makes them. */
#pragma once

#include "backend/backend.h"

/* `count` values in the worker's scratch, not cleared. */
#define TAKE(worker, Type, count) ((Type *)arena_take(&(worker)->scratch, (count) * sizeof(Type)))

/* The same in host memory, whatever the worker's device. */
#define TAKE_ON_HOST(worker, Type, count)                                                          \
  ((Type *)arena_take(&(worker)->notes, (count) * sizeof(Type)))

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

/* A copy of host memory in the worker's scratch, or in an arena of its device. */
void *worker_upload(Worker *worker, const void *host, size_t size);
void *worker_upload_to(Worker *worker, Arena *arena, const void *host, size_t size);

/* Replaces `size` bytes that the device reserved with `new_size`, which keep the first `used`. */
void *worker_enlarge(Worker *worker, void *memory, size_t size, size_t used, size_t new_size);

/* Waits until the bytes are in host memory. */
void worker_download(Worker *worker, void *host, const void *from, size_t size);

/* A padded copy in host memory, for the caller to free. */
Span worker_fetch(Worker *worker, Span span);

/* The places of the flags that are set, and then `count`; `flags` become their running count. */
uint32_t *worker_list_flagged(Worker *worker, uint32_t *flags, size_t count, size_t *flagged);

/* The rows of `stride` words that `places` names, in the worker's scratch. */
void *worker_select(Worker *worker, const void *rows, uint32_t stride, const uint32_t *places,
                    size_t count);

/* Items whole, or their payloads, side by side in the worker's scratch. */
Bytes worker_gather(Worker *worker, const Item *items, size_t count, bool whole);

/* Finds the segments of equal keys, of equal groups, or both, in sorted items. */
void worker_find_segments(Worker *worker, const Item *items, size_t count, Segments *ties,
                          Segments *groups);

static inline Strings strings_of(const Span *spans) { return (Strings){.spans = spans}; }
