/* Room for work on one value: on the stack, unless the value is so long that allocating costs
 * little beside the work. */
#pragma once

#include "base/bytes.h"
#include "base/fatal.h"

#include <stdlib.h>

enum { SCRATCH_ON_STACK = 4096 };

typedef struct {
  void *allocated;
  uint32_t on_stack[(SCRATCH_ON_STACK + PADDING) / sizeof(uint32_t)];
} KeyScratch;

/* Call one of these two, once, and later key_scratch_end. */
static inline void *key_scratch_start(KeyScratch *scratch, size_t size) {
  scratch->allocated = size > SCRATCH_ON_STACK ? reallocate(NULL, size, 1) : NULL;
  return scratch->allocated ? scratch->allocated : scratch->on_stack;
}

/* A copy that ends with a NUL, for the C library. */
static inline char *key_scratch_string(KeyScratch *scratch, Span text) {
  char *copy = key_scratch_start(scratch, (size_t)text.size + 1);
  memcpy(copy, text.bytes, text.size);
  copy[text.size] = '\0';
  return copy;
}

static inline void key_scratch_end(KeyScratch *scratch) { free(scratch->allocated); }
