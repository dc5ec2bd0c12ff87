/* Records that CPU lanes deal into bins on a shelf. A bin keeps no order. */
#pragma once

#include "sort/merge.h"
#include "spill/store.h"

/* One lane's part of a bin: a chain of chunks, each starting with the place of the one before. */
typedef struct {
  ShelfPlace last;
  Buffer chunk; /* being filled */
} Chain;

typedef struct {
  Team *team;
  unsigned count; /* 0 while it is not open */
  size_t chunk_size;
  Chain *chains; /* `count` for each lane */
  Shelf shelf;
} Bins;

/* Makes as many bins as `memory` has room to fill, at least 2 and at most `most`. */
void bins_open(Bins *bins, Team *team, size_t memory, size_t most);
void bins_close(Bins *bins);

void chain_make_room(Bins *bins, const Lane *lane, Chain *chain, size_t size);

/* Where the lane is to write a record of `size` bytes, which PADDING follows. */
static inline uint8_t *bins_claim(Bins *bins, const Lane *lane, size_t bin, size_t size) {
  Chain *chain = &bins->chains[(size_t)lane->index * bins->count + bin];
  if (UNLIKELY(chain->chunk.size + size > chain->chunk.room))
    chain_make_room(bins, lane, chain, size);
  uint8_t *record = chain->chunk.bytes + chain->chunk.size;
  chain->chunk.size += size;
  __builtin_prefetch(record + size + 64, 1);
  return record;
}

/* Frees the lane's memory for one bin, as it should after a record that is long beside a chunk. */
void bins_shed(Bins *bins, const Lane *lane, size_t bin);

/* Ends the filling, and frees the memory that it took. */
void bins_seal(Bins *bins);

/* Reads what some lanes put in one bin. */
typedef struct {
  size_t bin;
  unsigned first_lane, end_lane; /* whose chains are not yet begun */
  ShelfPlace next;
} BinCursor;

bool bins_have_more(const Bins *bins, BinCursor *cursor);

/* The next whole records, in `buffer`. There must be more. */
Bytes bins_read(const Bins *bins, BinCursor *cursor, Buffer *buffer);
