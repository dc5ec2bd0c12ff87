/* Bytes, or an array of anything, that grows at its end. All zeros is an empty buffer. */
#pragma once

#include "base/bytes.h"

typedef struct {
  void *bytes; /* moves as it grows, and is followed by PADDING */
  size_t size, room;
} Buffer;

/* Room for `size` more bytes, which the caller then counts. */
uint8_t *buffer_reserve(Buffer *buffer, size_t size);

void buffer_append(Buffer *buffer, const void *bytes, size_t size);

/* Replaces the contents. The buffer then has memory, even if `size` is 0. */
void buffer_set(Buffer *buffer, const void *bytes, size_t size);

/* Takes bytes off the front. */
void buffer_drop(Buffer *buffer, size_t size);

void buffer_free(Buffer *buffer);

static inline Span buffer_span(const Buffer *buffer) {
  return span_of(buffer->bytes, buffer->size);
}

#define BUFFER_COUNT(buffer, Type) ((buffer).size / sizeof(Type))
