#include "engine/arena.h"

#include <stdlib.h>

struct Chunk {
  Chunk *next;
  uint8_t *bytes;
  size_t size;
};

void arena_make_room(Arena *arena, size_t size) {
  if (arena->at && size <= (size_t)(arena->end - arena->at))
    return;
  const Memory *memory = arena->memory;
  size_t usual = LESSER(GREATER(arena->reserved, memory->least_chunk), memory->greatest_chunk);
  Chunk *chunk = malloc(sizeof *chunk);
  if (!chunk)
    abort();
  chunk->size = GREATER(size + PADDING, usual);
  if (chunk->size > LARGE_PAGE)
    chunk->size = GREATER(usual, size + PADDING + LARGE_PAGE - 1) / LARGE_PAGE * LARGE_PAGE;
  chunk->bytes = memory->reserve(chunk->size);
  chunk->next = arena->chunks;
  arena->chunks = chunk;
  arena->reserved += chunk->size;
  arena->at = chunk->bytes;
  arena->end = chunk->bytes + chunk->size - PADDING;
}

void *arena_take(Arena *arena, size_t size) {
  arena_make_room(arena, size + ARENA_SLACK);
  uint8_t *piece = arena->at + (-(uintptr_t)arena->at & (ARENA_ALIGNMENT - 1));
  arena->at = piece + size + PADDING;
  return piece;
}

size_t arena_used(const Arena *arena) { return arena->reserved - (size_t)(arena->end - arena->at); }

void arena_free(Arena *arena) {
  for (Chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
    next = chunk->next;
    arena->memory->release(chunk->bytes, chunk->size);
    free(chunk);
  }
  *arena = (Arena){.memory = arena->memory};
}

void arena_clear(Arena *arena) {
  if (arena->chunks && !arena->chunks->next) {
    arena->at = arena->chunks->bytes;
    return;
  }
  size_t reserved = arena->reserved;
  arena_free(arena);
  if (reserved)
    arena_make_room(arena, reserved - PADDING);
}

void arena_adopt(Arena *arena, Arena *from) {
  if (!arena->chunks) {
    *arena = *from;
  } else {
    Chunk **last = &arena->chunks;
    while (*last)
      last = &(*last)->next;
    *last = from->chunks;
    arena->reserved += from->reserved;
  }
  *from = (Arena){.memory = from->memory};
}
