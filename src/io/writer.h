/* Takes numbered pieces from many threads and writes them to one file in order. */
#ifndef GFILTERS_IO_WRITER_H
#define GFILTERS_IO_WRITER_H

#include "io/file.h"
#include "io/turn.h"

/* A good size for pieces that go to a pipe. */
enum { LENT_PIECE = (4 << 20) - (128 << 10) };

typedef struct {
  File file;
  Turn turn;
  uint64_t size; /* so far */
  bool is_pipe;
} Writer;

void writer_open(Writer *writer, File file);

/* The number of the next piece, when no thread is writing. */
static inline uint64_t writer_next(const Writer *writer) { return writer->turn.next; }

/* Waits for the turn of `number`, and writes. The turn passes on if this is the `last` write of
 * that number. */
void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last);

#endif
