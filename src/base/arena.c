/* The chunks of an arena, and pools that keep chunks mapped between uses. */
#include "base/arena.h"

#include <malloc.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { SMALL_ALIGNMENT = 16, MUCH_TO_KEEP = 2 * LARGE_PAGE };

struct Chunk {
  Chunk *next;
  uint8_t *bytes;
  size_t size;
  bool is_from_pool;
};

struct ChunkPool {
  uint8_t *bytes;
  size_t size;
  atomic_size_t taken;
};

static void *allocate_or_abort(size_t size) {
  void *memory = malloc(size);
  if (!memory)
    abort();
  return memory;
}

ChunkPool *pool_renew(ChunkPool *old, const Memory *memory, size_t size) {
  size = size / LARGE_PAGE * LARGE_PAGE;
  if (old && size >= old->size - old->size / 8 && size <= old->size + old->size / 8) {
    old->taken = 0;
    return old;
  }
  if (old)
    memory->release(old->bytes, old->size);
  free(old);
  if (!size)
    return NULL;
  ChunkPool *pool = allocate_or_abort(sizeof *pool);
  *pool = (ChunkPool){memory->reserve(size), size, 0};
  return pool;
}

size_t pool_size(const ChunkPool *pool) { return pool ? pool->size : 0; }

static uint8_t *take_from_pool(ChunkPool *pool, size_t size) {
  size_t start = atomic_fetch_add(&pool->taken, size + (-size & (ARENA_ALIGNMENT - 1)));
  return start + size <= pool->size ? pool->bytes + start : NULL;
}

void arena_add_chunk(Arena *arena, uint8_t *bytes, size_t size) {
  Chunk *chunk = allocate_or_abort(sizeof *chunk);
  *chunk = (Chunk){arena->chunks, bytes, size, false};
  arena->chunks = chunk;
  arena->reserved += size;
  arena->at = bytes;
  arena->end = bytes + size - PADDING;
}

uint8_t *arena_drop_chunk(Arena *arena, size_t *size) {
  if (!arena->chunks)
    return NULL;
  Chunk chunk = *arena->chunks;
  free(arena->chunks);
  arena->chunks = chunk.next, arena->reserved -= chunk.size, arena->at = arena->end = NULL;
  *size = chunk.size;
  return chunk.bytes;
}

void arena_make_room(Arena *arena, size_t size) {
  if (arena->at && size <= (size_t)(arena->end - arena->at))
    return;
  const Memory *memory = arena->memory;
  size_t usual = LESSER(GREATER(arena->reserved, memory->least_chunk), memory->greatest_chunk);
  size_t whole = GREATER(size + PADDING, usual);
  if (whole > LARGE_PAGE)
    whole = GREATER(usual, size + PADDING + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
  uint8_t *pooled = arena->pool ? take_from_pool(arena->pool, whole) : NULL;
  arena_add_chunk(arena, pooled ? pooled : memory->reserve(whole), whole);
  arena->chunks->is_from_pool = pooled;
}

void *arena_take(Arena *arena, size_t size) {
  arena_make_room(arena, size + ARENA_SLACK);
  size_t alignment = size < ARENA_ALIGNMENT ? SMALL_ALIGNMENT : ARENA_ALIGNMENT;
  uint8_t *piece = arena->at + (-(uintptr_t)arena->at & (alignment - 1));
  arena->at = piece + size + PADDING;
  return piece;
}

size_t arena_used(const Arena *arena) { return arena->reserved - (size_t)(arena->end - arena->at); }

void arena_free(Arena *arena) {
  for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    if (!chunk->is_from_pool)
      arena->memory->release(chunk->bytes, chunk->size);
    free(chunk);
  }
  *arena = (Arena){.memory = arena->memory, .pool = arena->pool};
}

void arena_clear(Arena *arena) {
  if (arena->chunks && !arena->chunks->next) {
    arena->at = arena->chunks->bytes;
    return;
  }
  size_t reserved = arena->reserved;
  arena_free(arena);
  /* The one large chunk is mapped afresh, and malloc would keep the small ones beside it. */
  if (reserved > MUCH_TO_KEEP)
    malloc_trim(0);
  if (reserved)
    arena_make_room(arena, reserved - PADDING);
}

void arena_adopt(Arena *arena, Arena *from) {
  if (!arena->chunks) {
    arena->chunks = from->chunks, arena->at = from->at, arena->end = from->end;
  } else {
    Chunk **last = &arena->chunks;
    while (*last)
      last = &(*last)->next;
    *last = from->chunks;
  }
  arena->reserved += from->reserved;
  *from = (Arena){.memory = from->memory, .pool = from->pool};
}
