/* Hands one input to many threads, in pieces of whole records. A regular file is read by all of
 * them at once. */
#pragma once

#include "base/buffer.h"
#include "base/sequencer.h"
#include "io/source.h"
#include "record/fault.h"

#include <pthread.h>

enum { MAX_LINE = 1 << 30 };

/* One thread's place for pieces: `size` bytes and PADDING. A piece is read in after `headroom`
 * bytes, where the start of its first record then goes; if that is longer, all moves to `large`. */
typedef struct {
  uint8_t *bytes;
  size_t size, headroom;
  uint8_t *large;
} ReadBuffer;

typedef struct {
  uint64_t sequence;    /* counts on from one input to the next */
  const uint8_t *bytes; /* whole records, the last with a line end even if the input had none */
  size_t size;
  bool quoted; /* quotes may matter in them */
  /* What is wrong with `rest`, the bytes after them, which end the reading. */
  FaultKind fault;
  Span rest;
} Piece;

typedef struct {
  Source *source;
  Span last_line_end; /* for a last record that has none */
  bool eager;         /* when a pipe pauses, hand out what has come */

  pthread_mutex_t claiming;
  uint64_t claims, claimed_bytes;
  bool drained;
  bool may_relay;
  int relay[2]; /* zeros until it is made */

  Sequencer cutting;
  _Atomic bool ended;
  uint64_t sequence;
  _Atomic uint64_t bytes_read;
  Buffer tail; /* the start of a record that no piece has completed yet */
  bool tail_quoted;
  CsvState state;
} Reader;

void reader_open(Reader *reader, Source *source, uint64_t first_sequence, Span last_line_end,
                 bool eager);

/* Gives false once there is no more. A piece lasts until the next call with its buffer. */
bool reader_next(Reader *reader, ReadBuffer *buffer, Piece *piece);

/* Whether a pipe has more ready than is being taken from it. */
bool reader_lags(const Reader *reader);

/* Closes the source too. */
void reader_close(Reader *reader);
