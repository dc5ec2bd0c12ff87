/* Merging sorted sources of items on the CPU, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "exec/executor.h"

/* The whole items at the start of some bytes. `list` has room for one in front, and is reused. */
size_t list_items(const uint8_t *bytes, size_t size, Buffer *list, Item **items);

/* How many of some sorted items are less than `bound`, or if `or_equal` no greater. */
size_t count_before(const Item *items, size_t count, Item bound, bool or_equal);

/* `read` appends about `size` bytes of the source's items, or at their end gives false. */
typedef struct {
  bool (*read)(void *source, Worker *worker, Buffer *buffer, size_t size);
  void *source;
  bool may_be_disordered;
} MergeSource;

/* Unless `limit` is 0, keys are cut at so many bytes, and `compare` orders the items that tie. */
typedef struct {
  size_t limit;
  int (*compare)(const void *context, Worker *worker, Item a, Item b);
  const void *context;
} CutKeys;

/* Gives the consumer what a plain stable merge would give, in rounds, of which there is at least
 * one. */
void merge_sources(size_t memory, const MergeSource *sources, size_t count, CutKeys cut,
                   Consumer *consume, void *context);
