/* Room for one record at a time, which each thread keeps and grows. */
#ifndef GFILTERS_CPU_KEY_SCRATCH_H
#define GFILTERS_CPU_KEY_SCRATCH_H

#include "io/fatal.h"
#include "record/base.h"

typedef struct {
  void *bytes;
  size_t room;
} KeyScratch;

static inline void *key_scratch_reserve(KeyScratch *scratch, size_t size) {
  if (UNLIKELY(size >= scratch->room)) {
    scratch->room = size + size / 2 + 256;
    scratch->bytes = reallocate(scratch->bytes, scratch->room, 1);
  }
  return scratch->bytes;
}

/* A copy that ends with a NUL, for the C library. */
static inline char *key_scratch_string(KeyScratch *scratch, Span text) {
  char *copy = key_scratch_reserve(scratch, (size_t)text.size + 1);
  memcpy(copy, text.bytes, text.size);
  copy[text.size] = '\0';
  return copy;
}

#endif
