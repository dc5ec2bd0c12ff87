/* The system calls that fill an intake. Trouble is left in the intake, to be told in its turn. */
#include "io/plain.h"

#include "base/quote.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SLICE = 512 << 10 };

typedef struct {
  Intake *intake;
  size_t size;
  uint64_t offset;
} Request;

static void read_exactly(const Source *source, uint8_t *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(source->fd, bytes + done, size - done, (off_t)(offset + done));
    if (got == 0)
      fatal("%s: the file shrank while it was read", printable_name(source->name));
    if (got < 0 && errno != EINTR)
      source_fail(source);
    done += (size_t)GREATER(got, 0);
  }
}

/* Each slice is searched for quotes while it is still in the cache. */
static void read_slices(void *context) {
  const Request *request = context;
  Intake *intake = request->intake;
  const Source *source = intake->source;
  for (size_t size; (size = LESSER(request->size - intake->size, SLICE)); intake->size += size) {
    uint8_t *slice = intake->bytes + intake->size;
    read_exactly(source, slice, size, source->offset + request->offset + intake->size);
    intake->quoted = intake->quoted || has_quote(source, slice, size);
  }
}

/* Gathers the rows that the bytes lie in from an array that is stored column after column. */
static void read_columns(void *context) {
  const Request *request = context;
  const Source *source = request->intake->source;
  size_t width = source->dialect.width, size = source->column_major_item;
  uint64_t first = request->offset / width, all_rows = source->exact_bytes / width;
  size_t count = (request->offset + request->size + width - 1) / width - first;
  uint8_t *rows = reallocate(NULL, count, width + size), *column = rows + count * width;
  for (size_t at = 0; at < width; at += size) {
    read_exactly(source, column, count * size, source->offset + all_rows * at + first * size);
    for (size_t row = 0; row < count; row++)
      memcpy(rows + row * width + at, column + row * size, size);
  }
  memcpy(request->intake->bytes, rows + request->offset % width, request->size);
  request->intake->size = request->size;
  free(rows);
}

void plain_read_at(Intake *intake, size_t size, uint64_t offset) {
  intake->trouble = catch_fatal(intake->source->column_major_item ? read_columns : read_slices,
                                &(Request){.intake = intake, .size = size, .offset = offset});
}

void plain_update_size(Source *source) {
  struct stat status;
  if (!source->column_major_item && !fstat(source->fd, &status) &&
      (uint64_t)status.st_size > source->offset + source->size)
    source->size = (uint64_t)status.st_size - source->offset;
}
