/* Hands a series of inputs to many threads, in order, in pieces of whole records. The threads that
 * ask for pieces do all the work: they read a regular file side by side, and open and inflate the
 * files that are to come. */
#pragma once

#include "io/cutter.h"

typedef struct Reader Reader;

typedef struct {
  Inputs *inputs;
  size_t first, end; /* which of them */
  Span line_end;     /* see Cutter */
  bool eager;        /* when a pipe pauses, hand out what has come */
  unsigned threads;  /* that may come to ask */
  size_t memory;     /* for inputs that are inflated ahead of their turn */
} ReaderSetup;

Reader *reader_open(const ReaderSetup *setup);
void reader_close(Reader *reader);

/* Gives false at the end, and also at what must wait until all pieces so far have been dealt with:
 * trouble, or an input whose opening might block. A piece lasts until the next call with its
 * buffer. */
bool reader_next(Reader *reader, ReadBuffer *buffer, Piece *piece);

/* Goes on from there, while no thread is in reader_next: ends the process on the trouble, or opens
 * the input. Gives the source of the next bytes, or NULL at the end. */
const Source *reader_resume(Reader *reader);

/* The processor time that inflating has taken. */
double reader_decoding_seconds(const Reader *reader);
