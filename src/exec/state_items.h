/* Items to and from the state files of shards, on the CPU. */
#pragma once

#include "base/buffer.h"
#include "plan/operators.h"
#include "record/keys/items.h"

/* Starts the job's output as the state of so many rows. */
FrameWriter *state_begin_output(const Plan *plan, const Shards *shards, uint64_t rows);

typedef struct {
  const Plan *plan;
  StateFiles *files;
  StateHead expected;
  /* Whole items of one state, which may be changed in place. Only their sizes are checked. */
  Item *items;
  size_t count;
  uint64_t rows_before; /* in the states before theirs; at the end, in all */

  Buffer bytes, list;
  size_t whole; /* the bytes of the items */
  bool in_state;
} StateReader;

StateReader state_reader(const Plan *plan, const Shards *shards, StateFiles *files);

/* Reads some more items. At the end it gives false, and frees its memory. */
bool state_read(StateReader *reader);

_Noreturn void state_refuse(const StateReader *reader);
