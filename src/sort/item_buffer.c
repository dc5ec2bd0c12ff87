#include "sort/item_buffer.h"

#include "base/fatal.h"

#include <malloc.h>
#include <stdlib.h>

enum { ITEMS_FOR_A_THREAD = 1 << 16 };

void item_buffer_open(ItemBuffer *item_buffer, Executor *executor) {
  const Memory *memory = executor->backend->memory;
  *item_buffer = (ItemBuffer){executor, allocate(executor->worker_count, sizeof(WorkerItems)),
                              .joined.memory = memory};
  for (WorkerItems *own = item_buffer->item_buffer;
       own < item_buffer->item_buffer + executor->worker_count; own++)
    own->bytes.memory = own->lists.memory = memory;
}

static void empty(ItemBuffer *item_buffer, size_t kept) {
  item_buffer->executor->backend->wait(&item_buffer->executor->coordinator);
  for (WorkerItems *own = item_buffer->item_buffer;
       own < item_buffer->item_buffer + item_buffer->executor->worker_count; own++) {
    arena_free(&own->bytes), arena_free(&own->lists);
    own->block_count = 0;
  }
  arena_free(&item_buffer->joined);
  item_buffer->count = item_buffer->size = 0;
  size_t before = pool_size(item_buffer->pool);
  item_buffer->pool = pool_renew(item_buffer->pool, item_buffer->joined.memory, kept);
  for (WorkerItems *own = item_buffer->item_buffer;
       own < item_buffer->item_buffer + item_buffer->executor->worker_count; own++)
    own->bytes.pool = own->lists.pool = item_buffer->pool;
  if (pool_size(item_buffer->pool) > before)
    malloc_trim(0);
}

void item_buffer_clear(ItemBuffer *item_buffer) { empty(item_buffer, 0); }

void item_buffer_recycle(ItemBuffer *item_buffer) {
  empty(item_buffer, item_buffer->executor->backend->is_gpu
                         ? 0
                         : item_buffer->size + sizeof(Item) * item_buffer->count);
}

size_t item_buffer_memory(const ItemBuffer *item_buffer) {
  size_t list = sizeof(Item) * item_buffer->count;
  return GREATER(item_buffer->size + list, pool_size(item_buffer->pool)) + list;
}

void item_buffer_close(ItemBuffer *item_buffer) {
  item_buffer_clear(item_buffer);
  for (unsigned i = 0; i < item_buffer->executor->worker_count; i++)
    free(item_buffer->item_buffer[i].blocks);
  free(item_buffer->item_buffer);
}

Item *item_buffer_take_list(ItemBuffer *item_buffer, const Worker *worker, size_t count) {
  return arena_take(&item_buffer->item_buffer[worker->index].lists, count * sizeof(Item));
}

void item_buffer_add(ItemBuffer *item_buffer, const Worker *worker, Block block, size_t size) {
  WorkerItems *own = &item_buffer->item_buffer[worker->index];
  if (!block.count)
    return;
  if (own->block_count == own->block_room)
    own->blocks = reallocate(own->blocks, own->block_room = 2 * own->block_room + 16, sizeof block);
  own->blocks[own->block_count++] = block;
  item_buffer->count += block.count;
  item_buffer->size += size;
}

void item_buffer_add_copies(ItemBuffer *item_buffer, Worker *worker, const Item *items,
                            size_t count, uint64_t sequence) {
  if (!count)
    return;
  Item *copies = item_buffer_take_list(item_buffer, worker, count);
  Bytes bytes = PRODUCE(worker, Gather, count, item_buffer_arena(item_buffer, worker), items, count,
                        true, copies);
  item_buffer_add(item_buffer, worker, (Block){copies, count, sequence}, bytes.size);
}

static int compare_blocks(const void *a, const void *b) {
  uint64_t x = ((const Block *)a)->sequence, y = ((const Block *)b)->sequence;
  return (x > y) - (x < y);
}

typedef struct {
  Block *blocks; /* each with its place in the list for a sequence */
  size_t block_count, parts;
  Item *items;
} Joining;

static void join_part(Worker *worker, size_t part, void *context) {
  const Joining *joining = context;
  size_t count = joining->block_count, parts = joining->parts;
  for (size_t i = count * part / parts; i < count * (part + 1) / parts; i++) {
    Block block = joining->blocks[i];
    worker->backend->copy(worker, joining->items + block.sequence, block.items,
                          block.count * sizeof(Item));
  }
}

Item *item_buffer_join(ItemBuffer *item_buffer) {
  Executor *executor = item_buffer->executor;
  size_t threads = executor->backend->is_gpu ? 1 : executor->worker_count;
  Joining joining = {.blocks = allocate(1, sizeof(Block)),
                     .parts = LESSER(item_buffer->count / ITEMS_FOR_A_THREAD + 1, threads)};
  joining.items =
      (Item *)arena_take(&item_buffer->joined, (1 + item_buffer->count) * sizeof(Item)) + 1;
  for (WorkerItems *own = item_buffer->item_buffer;
       own < item_buffer->item_buffer + executor->worker_count; own++) {
    joining.blocks =
        reallocate(joining.blocks, joining.block_count + own->block_count, sizeof(Block));
    for (size_t i = 0; i < own->block_count; i++)
      joining.blocks[joining.block_count++] = own->blocks[i];
    own->block_count = 0;
  }
  qsort(joining.blocks, joining.block_count, sizeof(Block), compare_blocks);
  for (size_t i = 0, place = 0; i < joining.block_count; place += joining.blocks[i++].count)
    joining.blocks[i].sequence = place;
  executor_for(executor, joining.parts, join_part, &joining);
  free(joining.blocks);
  for (WorkerItems *own = item_buffer->item_buffer;
       own < item_buffer->item_buffer + executor->worker_count; own++)
    arena_free(&own->lists);
  return joining.items;
}

void item_buffer_put_back(ItemBuffer *item_buffer, Item *items) {
  size_t count = item_buffer->count;
  item_buffer->count = 0;
  item_buffer_add(item_buffer, &item_buffer->executor->coordinator, (Block){items, count, 0}, 0);
  arena_adopt(&item_buffer->item_buffer->lists, &item_buffer->joined);
}

typedef struct {
  Item *items, *uploaded;
  size_t count, share;
  ItemBuffer *to;
} Upload;

/* Items go through the worker's buffer, as many at a time as it holds. */
static void upload_part(Worker *worker, size_t part, void *context) {
  const Upload *upload = context;
  const ReadBuffer *buffer = worker_buffer(worker);
  Item *items = upload->items;
  size_t start = part * upload->share, end = LESSER(start + upload->share, upload->count);
  for (size_t first = start, next; first < end; first = next) {
    size_t size = 0;
    for (next = first; next < end && size + item_size(items[next]) <= buffer->capacity; next++) {
      memcpy(buffer->bytes + size, items[next], item_size(items[next]));
      size += item_size(items[next]);
    }
    const uint8_t *bytes = buffer->bytes;
    if (next == first) {
      bytes = items[next++];
      size = item_size(bytes);
    }
    Item place = worker_upload_to(worker, item_buffer_arena(upload->to, worker), bytes, size);
    for (size_t i = first, at = 0; i < next; at += item_size(bytes + at))
      items[i++] = place + at;
    worker->backend->wait(worker);
  }
  worker->backend->copy(worker, upload->uploaded + start, items + start,
                        (end - start) * sizeof(Item));
}

Item *item_buffer_upload(ItemBuffer *item_buffer, Item *items, ItemBuffer *to) {
  size_t count = item_buffer->count;
  Upload upload = {.items = items,
                   .uploaded = (Item *)arena_take(&to->joined, (1 + count) * sizeof(Item)) + 1,
                   .count = count,
                   .share = GREATER(count / to->executor->worker_count / 4, ITEMS_FOR_A_THREAD),
                   .to = to};
  executor_for(to->executor, (count + upload.share - 1) / upload.share, upload_part, &upload);
  to->count = count;
  to->size = item_buffer->size;
  return upload.uploaded;
}
