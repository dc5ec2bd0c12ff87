/* Merging sources of items on the CPU, in bounded memory. */
#pragma once

#include "base/buffer.h"
#include "exec/executor.h"

/* Some items in order, on an executor's device: all there are, or one round of a merge. `items[-1]`
 * is free for the consumer's use. */
typedef struct {
  Executor *executor;
  Item *items;
  size_t count, size;
  bool last;
} SortedItems;

/* About how large its items are; never 0. */
static inline size_t sorted_item_size(const SortedItems *sorted) {
  return sorted->size / GREATER(sorted->count, 1) + 1;
}

typedef void Consumer(SortedItems *sorted, void *context);

/* The whole items at the start of some bytes. `list` has room for one in front, and is reused. */
size_t list_items(const uint8_t *bytes, size_t size, Buffer *list, Item **items);

/* One sequence. `read` appends about `size` bytes of it, or at its end gives false. */
typedef struct {
  bool (*read)(void *source, Worker *worker, Buffer *buffer, size_t size);
  void *source;
  bool may_be_disordered;
} MergeSource;

/* A place in a sequence. All zeros but for `sequence` is its start. */
typedef struct {
  MergeSource sequence;
  Buffer bytes, list;
  size_t taken; /* of the bytes */
  Item *items;  /* those not yet taken */
  size_t count;
  size_t due; /* how many of them a merge's round takes */
  bool ended;
} Cursor;

/* Reads on to about `block` bytes if less than half that is left, and says whether it did. Items
 * that were taken last until then. */
bool cursor_fill(Cursor *cursor, Worker *worker, size_t block);

/* Takes `count` items, and adds their count and size to the round's. */
void cursor_pass(Cursor *cursor, size_t count, SortedItems *round);

/* Gives the consumer rounds, at least one, of what a plain stable merge would give. */
void merge_sources(Executor *executor, size_t memory, const MergeSource *sources, size_t count,
                   Consumer *consume, void *context);
