/* Gathering items from many workers, and joining their lists. Each worker has arenas of its own, so
 * adding takes no lock. */
#include "sort/item_buffer.h"

#include "base/fatal.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  ITEMS_FOR_A_THREAD = 1 << 16,
  CHUNKS_PART = 16,    /* of a device's memory, for one chunk of each worker */
  BLOCK_OVERHEAD = 256 /* bytes of padding and bookkeeping */
};

typedef struct {
  Item *items;
  size_t count;
  uint64_t order;
} Block;

typedef struct {
  Arena bytes, lists;
  Buffer blocks;
} WorkerItems;

struct ItemBuffer {
  Executor *executor;
  Memory memory; /* the device's, in chunks whose unused ends are small beside its budget */
  _Atomic size_t count, size, block_count;
  Arena joined;
  ChunkPool *pool; /* of the workers' arenas, or NULL */
  WorkerItems of_worker[];
};

ItemBuffer *item_buffer_open(Executor *executor) {
  ItemBuffer *buffer = allocate(1, sizeof *buffer + executor->worker_count * sizeof(WorkerItems));
  Memory *memory = &buffer->memory;
  *memory = *executor->backend->memory;
  memory->greatest_chunk =
      LESSER(memory->greatest_chunk, executor->budget.size / CHUNKS_PART / executor->worker_count);
  buffer->executor = executor, buffer->joined.memory = memory;
  for (unsigned i = 0; i < executor->worker_count; i++)
    buffer->of_worker[i].bytes.memory = buffer->of_worker[i].lists.memory = memory;
  return buffer;
}

void item_buffer_clear(ItemBuffer *buffer, bool more_will_come) {
  Executor *executor = buffer->executor;
  const Memory *memory = executor->backend->memory;
  WorkerItems *end = buffer->of_worker + executor->worker_count;
  executor->backend->wait(&executor->coordinator);
  for (WorkerItems *own = buffer->of_worker; own < end; own++)
    arena_free(&own->bytes), arena_free(&own->lists), buffer_free(&own->blocks);
  arena_free(&buffer->joined);
  size_t before = pool_size(buffer->pool), used = buffer->size + sizeof(Item) * buffer->count;
  buffer->count = buffer->size = buffer->block_count = 0;
  buffer->pool =
      pool_renew(buffer->pool, memory, more_will_come && memory->is_slow_to_touch ? used : 0);
  for (WorkerItems *own = buffer->of_worker; own < end; own++)
    own->bytes.pool = own->lists.pool = buffer->pool;
  if (pool_size(buffer->pool) > before)
    malloc_trim(0);
}

void item_buffer_close(ItemBuffer *buffer) { item_buffer_clear(buffer, false), free(buffer); }

size_t item_buffer_count(const ItemBuffer *buffer) { return buffer->count; }

size_t item_buffer_memory(const ItemBuffer *buffer) {
  size_t list = sizeof(Item) * buffer->count;
  return GREATER(buffer->size + list + buffer->block_count * BLOCK_OVERHEAD,
                 pool_size(buffer->pool)) +
         list;
}

Arena *item_buffer_arena(ItemBuffer *buffer, const Worker *worker) {
  return &buffer->of_worker[worker->index].bytes;
}

Item *item_buffer_take_list(ItemBuffer *buffer, const Worker *worker, size_t count) {
  return arena_take(&buffer->of_worker[worker->index].lists, count * sizeof(Item));
}

void item_buffer_add(ItemBuffer *buffer, const Worker *worker, Item *items, size_t count,
                     size_t size, uint64_t order) {
  if (!count)
    return;
  buffer_append(&buffer->of_worker[worker->index].blocks, &(Block){items, count, order},
                sizeof(Block));
  buffer->count += count;
  buffer->size += size;
  buffer->block_count++;
}

void item_buffer_produce(ItemBuffer *buffer, Worker *worker, Producer producer, void *arguments,
                         Item **list, size_t count, uint64_t order) {
  if (!count || worker->has_refused)
    return;
  *list = item_buffer_take_list(buffer, worker, count);
  Bytes bytes =
      worker_produce(worker, producer, arguments, count, item_buffer_arena(buffer, worker), false);
  item_buffer_add(buffer, worker, *list, count, bytes.size, order);
}

const Item *item_buffer_add_copies(ItemBuffer *buffer, Worker *worker, const Item *items,
                                   size_t count, uint64_t order) {
  Gather job = {items, count, true, NULL};
  item_buffer_produce(buffer, worker, STEP_Gather, &job, &job.moved, count, order);
  return job.moved;
}

/* Copying through the worker's buffer is much quicker than from memory that is not pinned. */
static void upload_through_buffer(Worker *worker, void *to, const void *host, size_t size) {
  for (size_t at = 0, part; at < size; at += part) {
    part = LESSER(size - at, worker->buffer_size);
    memcpy(worker->buffer, (const uint8_t *)host + at, part);
    worker->backend->copy(worker, (uint8_t *)to + at, worker->buffer, part);
  }
}

void item_buffer_add_uploads(ItemBuffer *buffer, Worker *worker, Item *items, size_t count,
                             uint64_t order) {
  if (!count)
    return;
  Item first = items[0], last = items[count - 1];
  size_t size = (size_t)(last - first) + item_size(last);
  uint8_t *bytes = arena_take(item_buffer_arena(buffer, worker), size);
  upload_through_buffer(worker, bytes, first, size);
  for (size_t i = 0; i < count; i++)
    items[i] = bytes + (items[i] - first);
  Item *list = item_buffer_take_list(buffer, worker, count);
  upload_through_buffer(worker, (void *)list, (const void *)items, count * sizeof(Item));
  item_buffer_add(buffer, worker, list, count, size, order);
}

void item_buffer_visit(const ItemBuffer *buffer, unsigned index,
                       void (*visit)(const Item *items, size_t count, void *context),
                       void *context) {
  const Block *blocks = buffer->of_worker[index].blocks.bytes;
  for (size_t i = 0; i < BUFFER_COUNT(buffer->of_worker[index].blocks, Block); i++)
    visit(blocks[i].items, blocks[i].count, context);
}

static ItemList take_joined(ItemBuffer *buffer) {
  Item *items = arena_take(&buffer->joined, (1 + buffer->count) * sizeof(Item));
  return (ItemList){buffer->executor, items + 1, buffer->count, buffer->size, true};
}

static int compare_blocks(const void *a, const void *b) {
  uint64_t x = ((const Block *)a)->order, y = ((const Block *)b)->order;
  return (x > y) - (x < y);
}

typedef struct {
  Block *blocks; /* each with its place in the list for an order */
  size_t block_count, parts;
  Item *items;
} Joining;

static void join_part(Worker *worker, size_t part, void *context) {
  const Joining *job = context;
  size_t count = job->block_count, parts = job->parts;
  for (size_t i = count * part / parts; i < count * (part + 1) / parts; i++) {
    Block block = job->blocks[i];
    worker->backend->copy(worker, job->items + block.order, block.items,
                          block.count * sizeof(Item));
  }
}

ItemList item_buffer_join(ItemBuffer *buffer) {
  Executor *executor = buffer->executor;
  WorkerItems *end = buffer->of_worker + executor->worker_count;
  ItemList list = take_joined(buffer);
  Buffer blocks = {0};
  for (WorkerItems *own = buffer->of_worker; own < end; own++)
    buffer_append(&blocks, own->blocks.bytes, own->blocks.size), buffer_free(&own->blocks);
  Joining job = {blocks.bytes, BUFFER_COUNT(blocks, Block),
                 LESSER(list.count / ITEMS_FOR_A_THREAD + 1, executor->worker_count), list.items};
  if (job.block_count)
    qsort(job.blocks, job.block_count, sizeof(Block), compare_blocks);
  for (size_t i = 0, place = 0; i < job.block_count; place += job.blocks[i++].count)
    job.blocks[i].order = place;
  executor_for(executor, job.parts, join_part, &job);
  buffer_free(&blocks);
  for (WorkerItems *own = buffer->of_worker; own < end; own++)
    arena_free(&own->lists);
  return list;
}

Item *item_buffer_copy_list(ItemBuffer *buffer, const ItemList *list) {
  return worker_upload_to(&buffer->executor->coordinator, &buffer->joined, list->items,
                          list->count * sizeof(Item));
}

void item_buffer_put_back(ItemBuffer *buffer, const ItemList *list) {
  buffer->count = buffer->block_count = 0;
  item_buffer_add(buffer, &buffer->executor->coordinator, list->items, list->count, 0, 0);
  arena_adopt(&buffer->of_worker->lists, &buffer->joined);
}

typedef struct {
  Item *items, *uploaded;
  size_t count, part_size;
  ItemBuffer *to;
} Upload;

/* Items go through the worker's buffer, as many at a time as it holds. */
static void upload_part(Worker *worker, size_t part, void *context) {
  const Upload *upload = context;
  Item *items = upload->items;
  size_t start = part * upload->part_size, end = LESSER(start + upload->part_size, upload->count);
  for (size_t first = start, next; first < end; first = next) {
    size_t size = 0;
    for (next = first; next < end && size + item_size(items[next]) <= worker->buffer_size; next++) {
      memcpy(worker->buffer + size, items[next], item_size(items[next]));
      size += item_size(items[next]);
    }
    const uint8_t *bytes = worker->buffer;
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

ItemList item_buffer_upload(ItemBuffer *buffer, const ItemList *list) {
  Executor *executor = buffer->executor;
  buffer->count = list->count;
  buffer->size = list->size;
  ItemList uploaded = take_joined(buffer);
  Upload upload = {list->items, uploaded.items, list->count,
                   GREATER(list->count / executor->worker_count / 4, ITEMS_FOR_A_THREAD), buffer};
  executor_for(executor, part_count(upload.count, upload.part_size), upload_part, &upload);
  return uploaded;
}

Item item_fetch(Worker *worker, const Item *items, size_t i, Buffer *copy) {
  Bytes bytes = worker_gather(worker, items + i, 1, true);
  copy->size = 0;
  worker_download(worker, buffer_reserve(copy, bytes.size), bytes.bytes, bytes.size);
  copy->size = bytes.size;
  return copy->bytes;
}

Item item_make(Arena *arena, Span key, Span key_end, Span payload) {
  size_t size = (size_t)ITEM_HEADER + key.size + key_end.size + payload.size;
  if (UNLIKELY(size > (size_t)(arena->end - arena->at)))
    arena_make_room(arena, size);
  Sink sink = {arena->at, 0, size};
  put_word(&sink, (key.size + key_end.size) | (uint64_t)payload.size << 32, ITEM_HEADER);
  put_span(&sink, key), put_span(&sink, key_end), put_span(&sink, payload);
  arena->at += size;
  return sink.bytes;
}
