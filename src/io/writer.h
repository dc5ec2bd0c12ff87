/* Takes numbered pieces from many threads and writes them to one file in order. */
#ifndef GFILTERS_IO_WRITER_H
#define GFILTERS_IO_WRITER_H

#include "io/file.h"
#include "io/turn.h"

#include <sys/types.h>

/* Just within two huge pages. */
enum { LARGE_PIECE = (4 << 20) - (128 << 10) };

typedef struct {
  File file;
  Turn turn;
  uint64_t size; /* so far */
  bool is_pipe;
  char *mapped; /* the file from its start, or NULL */
  size_t mapped_size;
  off_t reserved, growth;  /* the size of the mapped file, and how much is added at a time */
  uint64_t places_claimed; /* by pieces that are mapped */
  Turn filled;
} Writer;

void writer_open(Writer *writer, File file);

/* Lets several threads at once write large pieces of a regular file, where that is safe. Until the
 * mapping ends the file has zeros at its end, so it is not for output that is followed live. */
void writer_begin_mapping(Writer *writer, uint64_t estimate);

/* Cuts the file to what has been written. No other thread may be writing. */
void writer_end_mapping(Writer *writer);

/* Whether pieces of LARGE_PIECE are written more quickly than small ones. */
static inline bool writer_likes_large_pieces(const Writer *writer) {
  return writer->is_pipe || writer->mapped;
}

/* The number of the next piece, when no thread is writing. */
static inline uint64_t writer_next(const Writer *writer) { return writer->turn.next; }

/* Waits for the turn of `number`, and writes. The turn passes on if this is the `last` write of
 * that number. */
void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last);

#endif
