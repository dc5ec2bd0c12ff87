/* Takes numbered pieces from many threads and writes them to one file in order. Others may be
 * following or sharing that file, so unless it is a draft it only ever gets finished bytes. */
#pragma once

#include "base/sequencer.h"
#include "io/draft.h"
#include "io/lending.h"

/* Just within two huge pages. */
enum { LARGE_PIECE = (4 << 20) - (128 << 10) };

typedef struct {
  File file;
  Sequencer sequencer;
  uint64_t size; /* so far */
  bool is_pipe;
  Lender lender;
  Draft *draft;    /* if the file is one; else NULL */
  uint64_t writes; /* to the draft, begun so far */
  Sequencer filled;
} Writer;

/* `draft` is NULL unless the file is one. */
void writer_open(Writer *writer, File file, Draft *draft);

/* Whether pieces of LARGE_PIECE are written more quickly than small ones. */
static inline bool writer_likes_large_pieces(const Writer *writer) {
  return writer->is_pipe || (writer->draft && writer->draft->mapped);
}

/* The number of the next piece, when no thread is writing. */
static inline uint64_t writer_next(const Writer *writer) { return writer->sequencer.next; }

/* Waits for the turn of `number`, and writes. The turn passes on if this is the `last` write of
 * that number. */
void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last);
