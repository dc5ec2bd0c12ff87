/* Records that CPU workers deal into partitions on a spill store. A partition keeps no order. */
#pragma once

#include "sort/merge.h"
#include "spill/store.h"

/* One worker's part of a partition: a chain of chunks, each starting with the place of the one
 * before. */
typedef struct {
  SpillPlace last;
  Buffer chunk; /* being filled */
} Chain;

typedef struct {
  Executor *executor;
  unsigned count; /* 0 while it is not open */
  size_t chunk_size;
  Chain *chains; /* `count` for each worker */
  SpillStore store;
} SpillPartitions;

/* Makes as many partitions as `memory` has room to fill, at least 2 and at most `most`. */
void partitions_open(SpillPartitions *partitions, Executor *executor, size_t memory, size_t most);
void partitions_close(SpillPartitions *partitions);

void chain_make_room(SpillPartitions *partitions, const Worker *worker, Chain *chain, size_t size);

/* Where the worker is to write a record of `size` bytes, which PADDING follows. */
static inline uint8_t *partitions_claim(SpillPartitions *partitions, const Worker *worker,
                                        size_t partition, size_t size) {
  Chain *chain = &partitions->chains[(size_t)worker->index * partitions->count + partition];
  if (UNLIKELY(chain->chunk.size + size > chain->chunk.room))
    chain_make_room(partitions, worker, chain, size);
  uint8_t *record = chain->chunk.bytes + chain->chunk.size;
  chain->chunk.size += size;
  __builtin_prefetch(record + size + 64, 1);
  return record;
}

/* Frees the worker's memory for one partition, as it should after a record that is long beside a
 * chunk. */
void partitions_shed(SpillPartitions *partitions, const Worker *worker, size_t partition);

/* Ends the filling, and frees the memory that it took. */
void partitions_seal(SpillPartitions *partitions);

/* Reads what some workers put in one partition. */
typedef struct {
  size_t partition;
  unsigned first_worker, end_worker; /* whose chains are not yet begun */
  SpillPlace next;
} PartitionCursor;

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor);

/* The next whole records, in `buffer`. There must be more. */
Bytes partitions_read(const SpillPartitions *partitions, PartitionCursor *cursor, Buffer *buffer);
