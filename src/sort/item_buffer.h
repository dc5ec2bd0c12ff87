/* Items as an executor's workers make them, until they are wanted as one list. */
#pragma once

#include "base/buffer.h"
#include "exec/executor.h"

typedef struct ItemBuffer ItemBuffer;

ItemBuffer *item_buffer_open(Executor *executor);
void item_buffer_close(ItemBuffer *buffer);

/* Frees the items. Where as many again are likely to come, their memory may be kept for those. */
void item_buffer_clear(ItemBuffer *buffer, bool more_will_come);

/* Any worker may ask. The memory is that of the items, their lists and the one that joins those. */
size_t item_buffer_count(const ItemBuffer *buffer);
size_t item_buffer_memory(const ItemBuffer *buffer);

/* Workers add blocks of items at the same time, and `order` places each block in the joined list.
 * A block's bytes must lie in item_buffer_arena, and its list come from item_buffer_take_list. */
void item_buffer_add(ItemBuffer *buffer, const Worker *worker, Item *items, size_t count,
                     size_t size, uint64_t order);
Arena *item_buffer_arena(ItemBuffer *buffer, const Worker *worker);
Item *item_buffer_take_list(ItemBuffer *buffer, const Worker *worker, size_t count);

/* Adds a block by running a producer. `list` is the member of its arguments that gets the items. */
void item_buffer_produce(ItemBuffer *buffer, Worker *worker, Producer producer, void *arguments,
                         Item **list, size_t count, uint64_t order);

/* Adds copies of items that lie elsewhere on the device, and gives them. */
const Item *item_buffer_add_copies(ItemBuffer *buffer, Worker *worker, const Item *items,
                                   size_t count, uint64_t order);

/* Adds copies of items that lie side by side in host memory. It overwrites their list. */
void item_buffer_add_uploads(ItemBuffer *buffer, Worker *worker, Item *items, size_t count,
                             uint64_t order);

/* Calls `visit` for each block that worker number `index` has added. */
void item_buffer_visit(const ItemBuffer *buffer, unsigned index,
                       void (*visit)(const Item *items, size_t count, void *context),
                       void *context);

/* All the items as one list. */
ItemList item_buffer_join(ItemBuffer *buffer);

/* A second list of joined items, which lasts as they do. */
Item *item_buffer_copy_list(ItemBuffer *buffer, const ItemList *list);

/* Takes back joined items as one block that precedes all others. */
void item_buffer_put_back(ItemBuffer *buffer, const ItemList *list);

/* Copies joined items from the CPU to an empty buffer, and gives them as joined there. */
ItemList item_buffer_upload(ItemBuffer *buffer, const ItemList *list);

/* Replaces the buffer's contents with one of some items on the worker's device, and gives that. */
Item item_fetch(Worker *worker, const Item *items, size_t i, Buffer *copy);

/* Makes an item in host memory, whose key is the two parts. */
Item item_make(Arena *arena, Span key, Span key_end, Span payload);
