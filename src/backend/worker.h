/* Calls on a lane, as the engine makes them. */
#pragma once

#include "backend/backend.h"

/* `count` values in the lane's scratch, not cleared. */
#define TAKE(lane, Type, count) ((Type *)arena_take(&(lane)->scratch, (count) * sizeof(Type)))

/* The same in host memory, whatever the lane's device. */
#define TAKE_ON_HOST(lane, Type, count) ((Type *)arena_take(&(lane)->notes, (count) * sizeof(Type)))

/* Runs a step; what follows `count` initialises its arguments. */
#define EACH(lane, Arguments, count, ...)                                                          \
  lane_each(lane, STEP_##Arguments, &(Arguments){__VA_ARGS__}, count)

/* Runs a producer into an arena. */
#define PRODUCE(lane, Arguments, count, arena, ...)                                                \
  lane_produce(lane, STEP_##Arguments, &(Arguments){__VA_ARGS__}, count, arena, false)

void lane_each(Lane *lane, Step step, const void *arguments, size_t count);
Bytes lane_produce(Lane *lane, Producer producer, const void *arguments, size_t count, Arena *arena,
                   bool joined);

/* Waits for the tally of the steps since the last one, and notes its fault in the lane. */
Tally lane_tally(Lane *lane);

/* Waits, and forgets the scratch and the fault. */
void lane_clear(Lane *lane);

/* A copy of host memory in the lane's scratch, or in an arena of its device. */
void *lane_upload(Lane *lane, const void *host, size_t size);
void *lane_upload_to(Lane *lane, Arena *arena, const void *host, size_t size);

/* Replaces `size` bytes that the device reserved with `new_size`, which keep the first `used`. */
void *lane_enlarge(Lane *lane, void *memory, size_t size, size_t used, size_t new_size);

/* Waits until the bytes are in host memory. */
void lane_download(Lane *lane, void *host, const void *from, size_t size);

/* A padded copy in host memory, for the caller to free. */
Span lane_fetch(Lane *lane, Span span);

/* The places of the flags that are set, and then `count`; `flags` become their running count. */
uint32_t *lane_list_flagged(Lane *lane, uint32_t *flags, size_t count, size_t *flagged);

/* The rows of `stride` words that `places` names, in the lane's scratch. */
void *lane_select(Lane *lane, const void *rows, uint32_t stride, const uint32_t *places,
                  size_t count);

/* Items whole, or their payloads, side by side in the lane's scratch. */
Bytes lane_gather(Lane *lane, const Item *items, size_t count, bool whole);

/* Finds the stretches of equal keys, of equal groups, or both, in sorted items. */
void lane_find_stretches(Lane *lane, const Item *items, size_t count, Stretches *ties,
                         Stretches *groups);

static inline Strings strings_of(const Span *spans) { return (Strings){.spans = spans}; }
