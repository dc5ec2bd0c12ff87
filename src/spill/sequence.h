/* Items that wait in order on a shelf, in pages that lanes write and read side by side. */
#pragma once

#include "sort/merge.h"
#include "spill/store.h"

typedef struct {
  ShelfPlace place;
  uint64_t first, count; /* of its items */
} Page;

typedef struct {
  Shelf shelf;
  pthread_mutex_t lock;
  Page *pages; /* in order */
  size_t page_count, page_room;
  uint64_t count, size; /* of all its items */
} Spool;

/* `allowance` is as for a shelf. All zeros is a spool that is not open, and may be closed. */
void spool_open(Spool *spool, const Plan *plan, _Atomic size_t *allowance);
void spool_close(Spool *spool);

static inline bool spool_is_open(const Spool *spool) { return spool->shelf.bay_count; }

/* Adds strings of the lane's device, as the payloads of items `first` and on. Several lanes may be
 * at it, each about in its turn. */
void spool_put(Spool *spool, Lane *lane, uint64_t first, Strings strings, size_t count);

/* These have a team add items after those so far: whole, or their payloads from byte `skipped`. */
void spool_add_items(Spool *spool, const Sorted *sorted);
void spool_add_payloads(Spool *spool, const Sorted *sorted, uint32_t skipped);

/* The number of the page that holds an item. */
size_t spool_page_of(const Spool *spool, uint64_t item);

/* Some items, at least one, in the scratch of a CPU lane. Their pages are read whole. */
Item *spool_read(const Spool *spool, Lane *lane, uint64_t first, size_t count);
