/* Items to and from state files, on the CPU. */
#pragma once

#include "io/state.h"
#include "sort/merge.h"

/* Starts the job's output as the state of so many rows. */
FrameWriter *shard_begin(const Plan *plan, uint64_t rows);

typedef struct {
  const Plan *plan;
  StateFiles *files;
  size_t batch_size;
  /* Whole items of one state, which may be changed in place. Only their sizes are checked. */
  Item *items;
  size_t count;
  uint64_t rows_before; /* in the states before theirs; at the end, in all */

  Buffer bytes, list;
  size_t whole;
  bool in_state;
} ShardReader;

ShardReader shard_reader(const Executor *executor, StateFiles *files);

/* Reads some more items. At the end it gives false, and frees its memory. */
bool shard_read(ShardReader *reader);

_Noreturn void shard_refuse(const ShardReader *reader);
