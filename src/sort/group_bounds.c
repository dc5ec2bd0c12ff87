/* A hash table of items by their groups. A group that finds no slot merely has no bound, so no
 * choice of keys makes a search long. */
#include "sort/group_bounds.h"

#include "base/fatal.h"
#include "base/pages.h"
#include "record/accumulators/text.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { MAX_PROBES = 8, BUDGET_PART = 8, PART_SIZE = 1 << 14 /* items */ };

static const HashSeed SEED = {{0xbf58476d1ce4e5b9, 0x94d049bb133111eb}};

typedef struct {
  _Atomic(Item) bound;
  uint32_t hash;
} Slot;

struct GroupBounds {
  const TopK *top;
  ItemList kept;
  Budget *budget;
  Slot *slots;
  size_t homes, size; /* the slots where a search may begin, and the bytes of all */
};

static uint32_t group_hash(Item item) { return text_hash(text_of(item_group(item)), SEED); }

static Slot *home_of(const GroupBounds *bounds, uint32_t hash) {
  return bounds->slots + ((uint64_t)hash * bounds->homes >> 32);
}

static void add_bound(GroupBounds *bounds, Item item) {
  uint32_t hash = group_hash(item);
  for (Slot *slot = home_of(bounds, hash), *end = slot + MAX_PROBES; slot < end; slot++) {
    Item none = NULL;
    if (atomic_compare_exchange_strong(&slot->bound, &none, item)) {
      slot->hash = hash;
      return;
    }
  }
}

static void add_part(Worker *worker, size_t part, void *context) {
  (void)worker;
  GroupBounds *bounds = context;
  const Item *items = bounds->kept.items;
  size_t count = bounds->kept.count, limit = bounds->top->limit;
  for (size_t i = GREATER(part * PART_SIZE, limit - 1); i < LESSER((part + 1) * PART_SIZE, count);
       i++)
    if (in_one_group(items[i + 1 - limit], items[i], true) &&
        (i + 1 == count || !in_one_group(items[i], items[i + 1], true)))
      add_bound(bounds, items[i]);
}

GroupBounds *group_bounds_open(const TopK *top, const ItemList *kept, Budget *budget) {
  if (kept->executor->backend->is_gpu || top->rule == TOP_K_KEYS || !top->limit)
    return NULL;
  size_t homes = 2 * (kept->count / top->limit), size = (homes + MAX_PROBES) * sizeof(Slot);
  if (size > budget_left(budget) / BUDGET_PART || !budget_reserve(budget, size))
    return NULL;
  GroupBounds *bounds = allocate(1, sizeof *bounds);
  *bounds = (GroupBounds){top, *kept, budget, memset(host_reserve(size), 0, size), homes, size};
  executor_for(kept->executor, part_count(kept->count, PART_SIZE), add_part, bounds);
  return bounds;
}

void group_bounds_close(GroupBounds *bounds) {
  if (!bounds)
    return;
  host_release(bounds->slots, bounds->size), budget_release(bounds->budget, bounds->size);
  free(bounds);
}

/* It may be of another group with the same hash. */
static Item likely_bound(const GroupBounds *bounds, uint32_t hash) {
  for (Slot *slot = home_of(bounds, hash), *end = slot + MAX_PROBES; slot < end; slot++)
    if (slot->hash == hash || !slot->bound)
      return slot->bound;
  return NULL;
}

size_t group_bounds_filter(const GroupBounds *bounds, Worker *worker, Item *items, size_t count) {
  uint32_t *hashes = TAKE(worker, uint32_t, count);
  Item *found = TAKE(worker, Item, count);
  for (size_t i = 0; i < count; i++)
    hashes[i] = group_hash(items[i]);
  for (size_t i = 0; i < count; i++) {
    PREFETCH_IF(i + LOOKAHEAD < count, home_of(bounds, hashes[i + LOOKAHEAD]));
    found[i] = likely_bound(bounds, hashes[i]);
  }
  size_t left = 0;
  for (size_t i = 0; i < count; i++) {
    PREFETCH_IF(i + LOOKAHEAD < count && found[i + LOOKAHEAD], found[i + LOOKAHEAD]);
    PREFETCH_IF(i + LOOKAHEAD < count && found[i + LOOKAHEAD], found[i + LOOKAHEAD] + 31);
    if (!found[i] || !in_one_group(items[i], found[i], true) ||
        is_within_bound(bounds->top->rule, items[i], found[i]))
      items[left++] = items[i];
  }
  return left;
}
