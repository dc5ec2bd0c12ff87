/* Growing a buffer by half at a time. */
#include "base/buffer.h"

#include "base/fatal.h"

#include <stdlib.h>

uint8_t *buffer_reserve(Buffer *buffer, size_t size) {
  if (!buffer->bytes || buffer->size + size > buffer->room) {
    buffer->room = GREATER(buffer->size + size, buffer->room + buffer->room / 2);
    buffer->bytes = reallocate(buffer->bytes, buffer->room, 1);
  }
  return (uint8_t *)buffer->bytes + buffer->size;
}

void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
  uint8_t *end = buffer_reserve(buffer, size);
  if (size)
    memcpy(end, bytes, size);
  buffer->size += size;
}

void buffer_set(Buffer *buffer, const void *bytes, size_t size) {
  buffer->size = 0;
  buffer_append(buffer, bytes, size);
}

void buffer_drop(Buffer *buffer, size_t size) {
  if (size)
    memmove(buffer->bytes, (uint8_t *)buffer->bytes + size, buffer->size -= size);
}

void buffer_free(Buffer *buffer) {
  free(buffer->bytes);
  *buffer = (Buffer){0};
}
