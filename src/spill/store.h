/* Where workers keep bytes for later: in the host's memory while a budget lasts, else in temporary
 * files. There are several files, since one takes a writer at a time. */
#pragma once

#include "backend/worker.h"
#include "base/budget.h"

typedef struct SpillStore SpillStore;

typedef struct {
  struct Slab *slab; /* NULL: a file */
  uint64_t offset, size;
  unsigned file;
} SpillPlace;

/* With no budget, everything goes to files. */
SpillStore *spill_open(Budget *budget);

/* Gives the store one more owner. It lasts until all have closed it, by when every place in memory
 * must have been released. */
SpillStore *spill_retain(SpillStore *store);
void spill_close(SpillStore *store);

/* Any worker may put and read. `head` is in host memory, and may be empty. It is followed by
 * `bytes`, which lie on the worker's device unless `on_host`. */
SpillPlace spill_put(SpillStore *store, Worker *worker, Bytes head, Bytes bytes, bool on_host);

/* The two halves of spill_put, for bytes in host memory that come later. */
SpillPlace spill_reserve(SpillStore *store, const Worker *worker, size_t size);
void spill_fill(const SpillStore *store, SpillPlace place, size_t at, Bytes bytes);

void spill_read(const SpillStore *store, SpillPlace place, void *to);

/* The bytes, padded: where they lie in memory, or else read into the worker's host scratch. */
const uint8_t *spill_view(const SpillStore *store, Worker *worker, SpillPlace place);

/* Gives back the memory of a place that is no longer needed. Files last until the store closes. */
void spill_release(SpillStore *store, SpillPlace place);

/* Makes one place of two, if `next` follows it in a file. */
bool spill_place_extend(SpillPlace *place, SpillPlace next);
