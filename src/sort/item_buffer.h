/* Items as an executor's workers make them, until they are wanted as one list. */
#pragma once

#include "exec/executor.h"

typedef struct {
  Item *items;
  size_t count;
  uint64_t sequence;
} Block;

/* One worker's. */
typedef struct {
  Arena bytes, lists;
  Block *blocks;
  size_t block_count, block_room;
} WorkerItems;

typedef struct {
  Executor *executor;
  WorkerItems *item_buffer;
  _Atomic size_t count, size;
  Arena joined;
  ChunkPool *pool; /* of the workers' arenas, or NULL */
} ItemBuffer;

void item_buffer_open(ItemBuffer *item_buffer, Executor *executor);

/* Frees the items; more may then be added. */
void item_buffer_clear(ItemBuffer *item_buffer);

/* The same where as many again are likely to come. On the CPU their memory is kept for those, in
 * large pages. */
void item_buffer_recycle(ItemBuffer *item_buffer);

/* The bytes that it holds, with the workers' lists and the one that joins them. */
size_t item_buffer_memory(const ItemBuffer *item_buffer);

void item_buffer_close(ItemBuffer *item_buffer);

/* Where a worker puts the bytes of its items, and their list. */
static inline Arena *item_buffer_arena(ItemBuffer *item_buffer, const Worker *worker) {
  return &item_buffer->item_buffer[worker->index].bytes;
}
Item *item_buffer_take_list(ItemBuffer *item_buffer, const Worker *worker, size_t count);

/* Adds such a list, of items that come to `size` bytes. */
void item_buffer_add(ItemBuffer *item_buffer, const Worker *worker, Block block, size_t size);

/* Copies in items that lie elsewhere on the device. */
void item_buffer_add_copies(ItemBuffer *item_buffer, Worker *worker, const Item *items,
                            size_t count, uint64_t sequence);

/* All the items, in the order of their blocks' sequence. There is room for one more in front. */
Item *item_buffer_join(ItemBuffer *item_buffer);

/* Takes back joined items as one block that precedes all others. */
void item_buffer_put_back(ItemBuffer *item_buffer, Item *items);

/* Moves joined items from the CPU to `to`, which is empty, and gives their list there. */
Item *item_buffer_upload(ItemBuffer *item_buffer, Item *items, ItemBuffer *to);
