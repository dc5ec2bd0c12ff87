/* Records that the CPU's workers divide among partitions in temporary files. A partition keeps no
 * order. */
#pragma once

#include "spill/store.h"

typedef struct SpillPartitions SpillPartitions;

/* Makes as many as `memory` has room to fill, at least 2 and at most `most`. */
SpillPartitions *partitions_open(size_t memory, size_t most);
void partitions_close(SpillPartitions *partitions);

unsigned partitions_count(const SpillPartitions *partitions);

/* Workers may add at the same time. The record must be followed by PADDING readable bytes. */
void partitions_add(SpillPartitions *partitions, Worker *worker, size_t partition, Span record);

/* Ends the filling, and frees the memory that it took. */
void partitions_seal(SpillPartitions *partitions);

/* Reads what some workers put in one partition. */
typedef struct {
  size_t partition;
  unsigned first_worker, end_worker; /* whose records are not yet begun */
  SpillPlace next;
} PartitionCursor;

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor);

/* The next whole records, until the worker is cleared. There must be more. */
Bytes partitions_read(const SpillPartitions *partitions, Worker *worker, PartitionCursor *cursor);
