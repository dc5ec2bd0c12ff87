/* Merging sequences of items on the CPU, in bounded memory. */
#pragma once

#include "exec/executor.h"

/* Some items in order, on a team's device: all there are, or one window of a merge. `items[-1]` is
 * free for the consumer's use. */
typedef struct {
  Team *team;
  Item *items;
  size_t count, size;
  bool last;
} Sorted;

/* About how large its items are; never 0. */
static inline size_t sorted_item_size(const Sorted *sorted) {
  return sorted->size / GREATER(sorted->count, 1) + 1;
}

typedef void Consumer(Sorted *sorted, void *context);

/* Bytes that grow at the end. */
typedef struct {
  uint8_t *bytes;
  size_t size, room;
} Buffer;

/* Room for `size` more bytes, which the caller then counts. */
uint8_t *buffer_reserve(Buffer *buffer, size_t size);
void buffer_append(Buffer *buffer, const void *bytes, size_t size);

/* The whole items at the start of some bytes. `list` has room for one in front, and is reused. */
size_t list_items(const uint8_t *bytes, size_t size, Buffer *list, Item **items);

/* One sequence. `read` appends about `size` bytes of it, or at its end gives false. */
typedef struct {
  bool (*read)(void *source, Lane *lane, Buffer *buffer, size_t size);
  void *source;
  bool may_be_disordered;
} Sequence;

/* A place in a sequence. All zeros but for `sequence` is its start. */
typedef struct {
  Sequence sequence;
  Buffer bytes, list;
  size_t taken; /* of the bytes */
  Item *items;  /* those not yet taken */
  size_t count;
  size_t due; /* how many of them a merge's round takes */
  bool ended;
} Cursor;

/* Reads on to about `block` bytes if less than half that is left, and says whether it did. Items
 * that were taken last until then. */
bool cursor_fill(Cursor *cursor, Lane *lane, size_t block);

/* Takes `count` items, and adds their count and size to the window's. */
void cursor_pass(Cursor *cursor, size_t count, Sorted *window);

/* Gives the consumer windows, at least one, of what a plain stable merge would give. */
void merge_sequences(Team *team, size_t memory, const Sequence *sequences, size_t count,
                     Consumer *consume, void *context);
