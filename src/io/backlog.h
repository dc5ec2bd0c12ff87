/* The content of a compressed input, from when it is inflated until it has been cut into pieces.
 * Nothing here locks. */
#pragma once

#include "base/arena.h"
#include "io/codec/decoder.h"

typedef struct Link {
  struct Link *next;
  DecodedChunk chunk;
  bool is_finished;
  bool is_pooled;
} Link;

/* The memory of the chunks of several backlogs. */
typedef struct {
  Arena arena;
  Link *spare;
  size_t used; /* bytes in chunks that are not spare */
} LinkPool;

/* A place in a backlog. */
typedef struct {
  Link *link;
  size_t offset;
} Cursor;

typedef struct {
  Link opening;       /* what was inflated with the header */
  Link *first, *last; /* of all links */
  Link *last_ready;   /* it and all before it are finished */
  Cursor unclaimed;
  size_t ready;   /* bytes from there through `last_ready` */
  size_t pending; /* links after `last_ready` */
} Backlog;

void backlog_open(Backlog *backlog, const Source *source);

/* Gives a new last link, for the caller to fill. */
Link *backlog_extend(Backlog *backlog, LinkPool *pool);
void backlog_finish(Backlog *backlog, Link *link);

/* The last chunk that is ready. Nothing is ready after one that is the input's last. */
static inline const DecodedChunk *backlog_edge(const Backlog *backlog) {
  return &backlog->last_ready->chunk;
}

/* Gives the start of the next `size` bytes, which must be ready. */
Cursor backlog_claim(Backlog *backlog, size_t size);

/* Copies what was claimed, and gives the link in which it ends. Needs no lock. */
Link *backlog_copy(Cursor start, uint8_t *bytes, size_t size);

/* Makes the links before `kept` spare; with NULL, all. */
void backlog_release(Backlog *backlog, LinkPool *pool, const Link *kept);
