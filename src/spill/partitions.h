/* Records that workers divide among partitions, in temporary files or in the host's memory. A
 * partition keeps no order. */
#pragma once

#include "exec/executor.h"
#include "spill/store.h"

typedef struct SpillPartitions SpillPartitions;

/* Makes as many as `memory` has room for the CPU's workers to fill: at least 2, at most `most`. */
SpillPartitions *partitions_open(size_t memory, size_t most);
void partitions_close(SpillPartitions *partitions);

/* Keeps records in memory for as long as a budget lasts. */
void partitions_keep(SpillPartitions *partitions, Budget *budget);

/* Lets another executor's workers add too. None may be adding. */
void partitions_admit(SpillPartitions *partitions, const Executor *executor);

unsigned partitions_count(const SpillPartitions *partitions);

/* Workers may add at the same time. The record is in host memory, and followed by PADDING. */
void partitions_add(SpillPartitions *partitions, Worker *worker, size_t partition, Span record);

/* Ends the filling, and frees the memory that it took. */
void partitions_seal(SpillPartitions *partitions);

/* The bytes in a partition, once sealed. */
uint64_t partitions_size(const SpillPartitions *partitions, size_t partition);

/* Reads what some workers put in one partition. */
typedef struct {
  size_t partition;
  unsigned first_worker, end_worker; /* whose records are not yet begun */
  struct ChunkPlace {
    SpillPlace place;
    const uint8_t *kept; /* in memory; else NULL */
  } next;
} PartitionCursor;

/* Reads what all of them put there. */
PartitionCursor partitions_cursor(const SpillPartitions *partitions, size_t partition);

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor);

/* The next whole records, in host memory until the worker is cleared. There must be more. */
Bytes partitions_read(const SpillPartitions *partitions, Worker *worker, PartitionCursor *cursor);

/* Says that a partition will not be read again. Memory is freed once its neighbours are done too.
 */
void partitions_release(SpillPartitions *partitions, size_t partition);
