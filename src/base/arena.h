/* Memory of one device that is taken piece by piece and given back all at once. */
#pragma once

#include "base/bytes.h"

/* `reserve` ends the process rather than fail. */
typedef struct {
  void *(*reserve)(size_t size);
  void (*release)(void *memory, size_t size);
  size_t least_chunk, greatest_chunk; /* between which an arena's chunks grow */
  /* Where a device can do so without copying; else NULL. */
  void *(*enlarge)(void *memory, size_t size, size_t new_size);
  bool is_slow_to_touch; /* new memory costs page faults, so keeping it pays */
} Memory;

/* Both devices give large pieces of memory in large pages. */
enum { SMALL_PAGE = 4 << 10, LARGE_PAGE = 2 << 20 };

static inline size_t whole_pages(size_t size) {
  return (size + LARGE_PAGE - 1) & -(size_t)LARGE_PAGE;
}

enum { ARENA_ALIGNMENT = 256, ARENA_SLACK = ARENA_ALIGNMENT + PADDING /* that a piece may add */ };

typedef struct Chunk Chunk;

/* One piece of memory from which the arenas of several threads take their chunks while it lasts. */
typedef struct ChunkPool ChunkPool;

/* All zeros but for `memory` and `pool` is an empty arena. */
typedef struct {
  const Memory *memory;
  ChunkPool *pool; /* may be NULL */
  Chunk *chunks;
  uint8_t *at, *end;
  size_t reserved;
} Arena;

#ifdef __cplusplus
extern "C" {
#endif

/* Aligned for any device and followed by PADDING bytes; not cleared. */
void *arena_take(Arena *arena, size_t size);

/* Makes `at` to `end` at least `size` bytes, in a new chunk if need be. The caller may move `at` on
 * over what it uses. */
void arena_make_room(Arena *arena, size_t size);

size_t arena_used(const Arena *arena);

/* Forgets what was taken, and keeps room for as much again. No work on it may be pending. */
void arena_clear(Arena *arena);

void arena_free(Arena *arena);

/* For an arena that another process fills. The first makes reserved memory its newest chunk, all
 * free. The second forgets its newest chunk without releasing it, and gives NULL if it has none. */
void arena_add_chunk(Arena *arena, uint8_t *bytes, size_t size);
uint8_t *arena_drop_chunk(Arena *arena, size_t *size);

/* Moves the chunks of `from`, with all that lies in them, to `arena`. */
void arena_adopt(Arena *arena, Arena *from);

/* For arenas that are filled and freed again and again: gives a pool of about `size` bytes, which
 * is `old` if that will do, or NULL for a size too small to gain by it. No arena may be using
 * `old`, which may be NULL. */
ChunkPool *pool_renew(ChunkPool *old, const Memory *memory, size_t size);

size_t pool_size(const ChunkPool *pool);

#ifdef __cplusplus
}
#endif
