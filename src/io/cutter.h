/* Makes pieces of whole records from bytes that arrive in order, and holds back what only the bytes
 * to come can decide: a part of a record, a footer, or comments that await their row. */
#pragma once

#include "io/inputs.h"
#include "io/lines.h"

/* One thread's place for pieces: `size` bytes and PADDING. A piece is read in after `headroom`
 * bytes, where the start of its first record then goes; if that is longer, all moves to `large`. */
typedef struct {
  uint8_t *bytes;
  size_t size, headroom;
  uint8_t *large;
} ReadBuffer;

typedef struct {
  uint64_t sequence;    /* counts on from one input to the next */
  const Source *source; /* lasts as long as the process */
  bool is_first;        /* of its source */
  uint64_t first_line;  /* if so, the line that it starts on; for binary, 0 */
  const uint8_t *bytes; /* whole records, the last with a line end even if the input had none */
  size_t size;
  bool quoted;    /* quotes may matter in them */
  bool commented; /* some may be comments */
  /* What is wrong with `rest`, the bytes after them, which end the reading. */
  FaultKind fault;
  Span rest;
} Piece;

/* The next bytes of a source, which lie in a ReadBuffer after its headroom. */
typedef struct {
  const Source *source;
  uint8_t *bytes;
  size_t size;
  bool last;           /* of the source */
  const char *trouble; /* why nothing follows, though the source has not ended */
  bool quoted, commented, is_cut;
  Cut cut;
} Intake;

typedef struct {
  const InputOptions *options;
  SetAside *aside;
  Span line_end; /* of the output, for a last record that has none; may be empty */

  const Source *source;
  bool has_begun; /* a piece of it has been made */
  uint64_t first_line;
  unsigned lines_checked;
  Buffer tail; /* what is held back */
  bool tail_quoted, tail_commented;
  size_t tail_size_walked; /* when the tail last failed to give a piece */
  CsvState state;          /* after the tail */
} Cutter;

static inline bool has_quote(const Source *source, const uint8_t *bytes, size_t size) {
  return source->dialect.quoting && memchr(bytes, '"', size);
}

/* Learns what can be known of an intake without those before it, so any thread may call it at any
 * time. The intake's `quoted` must be set. */
void cutter_survey(const InputOptions *options, Intake *intake);

/* Takes the next intake. Gives false if it made no piece. The piece's sequence is not set. */
bool cutter_cut(Cutter *cutter, ReadBuffer *buffer, Intake *intake, Piece *piece);
