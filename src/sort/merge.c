/* A parallel merge in rounds. Each round takes from every source the items that nothing still
 * unread can precede. Sampled keys cut those into slices, which threads sort in the cache. */
#include "sort/merge.h"

#include "base/fatal.h"
#include "exec/device.h"

#include <stdlib.h>

enum {
  ROUND_SIZE = 16 << 20, /* bytes for each thread */
  LEAST_BLOCK = 1 << 10,
  LISTING_LEAD = 2 << 10,
  LEAST_SLICE = 4096, /* items */
  GREATEST_SLICE = 16384,
  SLICES_FOR_A_THREAD = 8,
  SMALL_ROUND_PART = 16, /* of what the cursors can hold */
  EXPANSION = 6          /* of items' bytes while they are listed, sorted and consumed */
};

size_t list_items(const uint8_t *bytes, size_t size, Buffer *list, Item **items) {
  size_t count = 1, room = 0;
  Item *listed = NULL;
  for (size_t at = 0;; at += item_size(bytes + at)) {
    if (UNLIKELY(count >= room)) {
      list->size = 0;
      listed = (Item *)buffer_reserve(list, (count + 1) * sizeof(Item));
      room = list->room / sizeof(Item);
    }
    if (at + ITEM_HEADER > size || item_size(bytes + at) > size - at)
      break;
    /* Each item is found from the one before, so the processor cannot run ahead by itself. */
    __builtin_prefetch(bytes + LESSER(at + LISTING_LEAD, size));
    listed[count++] = bytes + at;
  }
  *items = listed + 1;
  return count - 1;
}

/* A place in a source. */
typedef struct {
  MergeSource from;
  Buffer bytes, list;
  size_t taken; /* of the bytes */
  Item *items;  /* those not yet taken */
  size_t count;
  size_t due; /* how many of them this round takes */
  bool ended, has_read_ahead;
} Cursor;

typedef struct {
  Cursor *cursors, **hungry, **queue;
  size_t count, block;
  CutKeys cut;
  _Atomic bool one_by_one;
  /* Of one round. */
  Item *round, *splitters;
  size_t splitter_count;
} Merge;

/* Reads on to about `size` bytes, and at least one whole item. */
static void cursor_fill(Merge *merge, Cursor *cursor, Worker *worker, size_t size) {
  Buffer *bytes = &cursor->bytes;
  buffer_drop(bytes, cursor->taken);
  cursor->taken = 0;
  do {
    size_t wanted = GREATER(size - LESSER(size, bytes->size), bytes->size / 2);
    cursor->ended = !cursor->from.read(cursor->from.source, worker, bytes, wanted);
    cursor->count = list_items(bytes->bytes, bytes->size, &cursor->list, &cursor->items);
  } while (!cursor->count && !cursor->ended);
  for (size_t i = 1; cursor->from.may_be_disordered && i < cursor->count; i++)
    if (item_compare(cursor->items[i - 1], cursor->items[i]) > 0)
      merge->one_by_one = true;
  for (size_t i = 0; merge->cut.limit && !merge->one_by_one && i < cursor->count; i++)
    if (item_key(cursor->items[i]).size == merge->cut.limit)
      merge->one_by_one = true;
}

static size_t held_size(const Cursor *cursor) { return cursor->bytes.size - cursor->taken; }

static void cursor_pass(Cursor *cursor, size_t count, ItemList *round) {
  if (!count)
    return;
  Item last = cursor->items[count - 1];
  size_t size = (size_t)(last - cursor->items[0]) + item_size(last);
  round->count += count, round->size += size;
  cursor->items += count, cursor->count -= count, cursor->taken += size;
}

/* Frees the room of a cursor that has read ahead, once it has no need of it. */
static void cursor_shrink(Cursor *cursor) {
  Buffer rest = {0};
  buffer_set(&rest, (const uint8_t *)cursor->bytes.bytes + cursor->taken, held_size(cursor));
  buffer_free(&cursor->bytes), buffer_free(&cursor->list);
  cursor->bytes = rest, cursor->taken = 0, cursor->has_read_ahead = false;
  cursor->count = list_items(rest.bytes, rest.size, &cursor->list, &cursor->items);
}

static void refill(Worker *worker, size_t index, void *context) {
  Merge *merge = context;
  cursor_fill(merge, merge->hungry[index], worker, merge->block);
}

/* Refills the cursors that have less than half a block left. */
static void refill_all(Merge *merge, Executor *executor) {
  size_t count = 0;
  for (Cursor *cursor = merge->cursors; cursor < merge->cursors + merge->count; cursor++) {
    if (cursor->has_read_ahead && held_size(cursor) < cursor->bytes.size / 2)
      cursor_shrink(cursor);
    if (!cursor->ended && (!cursor->count || held_size(cursor) <= merge->block / 2))
      merge->hungry[count++] = cursor;
  }
  executor_for(executor, count, refill, merge);
}

static Item last_item(const Cursor *cursor) { return cursor->items[cursor->count - 1]; }

/* The cursor that limits the round, or NULL if all have ended. */
static Cursor *shortest_cursor(const Merge *merge) {
  Cursor *shortest = NULL;
  for (Cursor *cursor = merge->cursors; cursor < merge->cursors + merge->count; cursor++)
    if (!cursor->ended && (!shortest || item_compare(last_item(cursor), last_item(shortest)) < 0))
      shortest = cursor;
  return shortest;
}

/* With ties or sorted input one source at a time gives items, and rounds of a block are too small.
 */
static void read_ahead(Merge *merge, Worker *worker) {
  size_t held = 0, most = merge->count * merge->block / 4 * 5;
  for (size_t i = 0; i < merge->count; i++)
    held += held_size(&merge->cursors[i]);
  for (Cursor *cursor; (cursor = shortest_cursor(merge));) {
    size_t before = held_size(cursor);
    if (held + before > most)
      break;
    cursor_fill(merge, cursor, worker, 2 * before);
    cursor->has_read_ahead = true, held += held_size(cursor) - before;
  }
}

size_t count_before(const Item *items, size_t count, Item bound, bool or_equal) {
  size_t low = 0, high = count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (item_compare(items[middle], bound) < or_equal)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

static size_t slice_start(const Merge *merge, const Cursor *cursor, size_t slice) {
  if (slice == 0 || slice > merge->splitter_count)
    return slice ? cursor->due : 0;
  return count_before(cursor->items, cursor->due, merge->splitters[slice - 1], false);
}

static void merge_slice(Worker *worker, size_t slice, void *context) {
  const Merge *merge = context;
  size_t *starts = TAKE(worker, size_t, merge->count), count = 0, givers = 0;
  Item *items = merge->round;
  for (size_t i = 0; i < merge->count; i++)
    items += starts[i] = slice_start(merge, &merge->cursors[i], slice);
  for (size_t i = 0; i < merge->count; i++) {
    size_t given = slice_start(merge, &merge->cursors[i], slice + 1) - starts[i];
    memcpy(items + count, merge->cursors[i].items + starts[i], given * sizeof(Item));
    count += given, givers += given > 0;
  }
  if (givers > 1)
    worker->backend->sort(worker, items, count);
}

static void take_in_order(Merge *merge, ItemList *round, size_t held) {
  Cursor *cursors = merge->cursors, *end = cursors + merge->count;
  const Cursor *shortest = shortest_cursor(merge);
  Item bound = shortest ? last_item(shortest) : NULL;
  Worker *worker = &round->executor->coordinator;
  merge->round = round->items;
  size_t slice = held / worker->threads / SLICES_FOR_A_THREAD;
  slice = LESSER(GREATER(slice, LEAST_SLICE), GREATEST_SLICE);
  merge->splitters = TAKE(worker, Item, held / slice), merge->splitter_count = 0;
  size_t next = slice;
  for (Cursor *cursor = cursors; cursor < end; next -= cursor++->due) {
    cursor->due = bound ? count_before(cursor->items, cursor->count, bound, cursor <= shortest)
                        : cursor->count;
    for (; next < cursor->due; next += slice)
      merge->splitters[merge->splitter_count++] = cursor->items[next];
  }
  worker->backend->sort(worker, merge->splitters, merge->splitter_count);
  executor_for(round->executor, merge->splitter_count + 1, merge_slice, merge);
  for (Cursor *cursor = cursors; cursor < end; cursor++)
    cursor_pass(cursor, cursor->due, round);
}

static bool goes_first(const Merge *merge, Worker *worker, const Cursor *a, const Cursor *b) {
  int order = item_compare(*a->items, *b->items);
  if (!order && merge->cut.limit)
    worker_clear(worker),
        order = merge->cut.compare(merge->cut.context, worker, *a->items, *b->items);
  return order ? order < 0 : a < b;
}

/* The queue has the cursors that hold items, with the least item last. */
static void enqueue(Merge *merge, Worker *worker, Cursor *cursor, size_t *queued) {
  if (!cursor->count)
    return;
  size_t low = 0, high = *queued;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (goes_first(merge, worker, cursor, merge->queue[middle]))
      low = middle + 1;
    else
      high = middle;
  }
  for (size_t i = (*queued)++; i > low; i--)
    merge->queue[i] = merge->queue[i - 1];
  merge->queue[low] = cursor;
}

/* Once a source is out of order or has a key that is cut, only taking the least item each time
 * gives a merge's result. */
static void take_one_by_one(Merge *merge, ItemList *round) {
  Worker *worker = &round->executor->coordinator;
  size_t queued = 0;
  for (size_t i = 0; i < merge->count; i++)
    enqueue(merge, worker, &merge->cursors[i], &queued);
  while (queued) {
    Cursor *least = merge->queue[--queued];
    round->items[round->count] = *least->items;
    cursor_pass(least, 1, round);
    if (!least->count && !least->ended)
      return;
    enqueue(merge, worker, least, &queued);
  }
}

void merge_sources(size_t memory, const MergeSource *sources, size_t count, CutKeys cut,
                   Consumer *consume, void *context) {
  Executor *executor = cpu_executor();
  size_t total = LESSER(memory / EXPANSION, (size_t)ROUND_SIZE * executor->coordinator.threads);
  Merge merge = {.cursors = allocate(count, sizeof(Cursor)),
                 .hungry = (Cursor **)allocate(count, sizeof(Cursor *)),
                 .queue = (Cursor **)allocate(count, sizeof(Cursor *)),
                 .count = count,
                 .cut = cut,
                 .block = GREATER(total / count, LEAST_BLOCK)};
  for (size_t i = 0; i < count; i++)
    merge.cursors[i].from = sources[i];
  Buffer list = {0};
  for (ItemList round = {0}; !round.last; consume(&round, context)) {
    refill_all(&merge, executor);
    if (round.count && round.size < total / SMALL_ROUND_PART)
      worker_clear(&executor->coordinator), read_ahead(&merge, &executor->coordinator);
    size_t held = 0;
    for (size_t i = 0; i < count; i++)
      held += merge.cursors[i].count;
    worker_clear(&executor->coordinator);
    round = (ItemList){executor, (Item *)buffer_reserve(&list, (1 + held) * sizeof(Item)) + 1, 0, 0,
                       true};
    if (merge.one_by_one)
      take_one_by_one(&merge, &round);
    else
      take_in_order(&merge, &round, held);
    for (size_t i = 0; i < count; i++)
      round.last &= merge.cursors[i].ended && !merge.cursors[i].count;
  }
  for (size_t i = 0; i < count; i++)
    buffer_free(&merge.cursors[i].bytes), buffer_free(&merge.cursors[i].list);
  free(merge.cursors), free((void *)merge.hungry), free((void *)merge.queue), buffer_free(&list);
}
