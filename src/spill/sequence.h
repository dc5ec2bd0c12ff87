/* Items that wait in order on a spill store, in pages that workers write and read side by side. */
#pragma once

#include "sort/merge.h"
#include "spill/store.h"

typedef struct {
  SpillPlace place;
  uint64_t first, count; /* of its items */
} Page;

typedef struct {
  SpillStore store;
  pthread_mutex_t lock;
  Page *pages; /* in order */
  size_t page_count, page_room;
  uint64_t count, size; /* of all its items */
} PagedSequence;

/* `allowance` is as for a spill store. All zeros is a paged sequence that is not open, and may be
 * closed. */
void paged_open(PagedSequence *paged, const Plan *plan, _Atomic size_t *allowance);
void paged_close(PagedSequence *paged);

static inline bool paged_is_open(const PagedSequence *paged) { return paged->store.file_count; }

/* Adds strings of the worker's device, as the payloads of items `first` and on. Several workers may
 * be at it, each about in its turn. */
void paged_put(PagedSequence *paged, Worker *worker, uint64_t first, Strings strings, size_t count);

/* These have an executor add items after those so far: whole, or their payloads from byte
 * `skipped`. */
void paged_add_items(PagedSequence *paged, const SortedItems *sorted);
void paged_add_payloads(PagedSequence *paged, const SortedItems *sorted, uint32_t skipped);

/* The number of the page that holds an item. */
size_t paged_page_of(const PagedSequence *paged, uint64_t item);

/* Some items, at least one, in the scratch of a CPU worker. Their pages are read whole. */
Item *paged_read(const PagedSequence *paged, Worker *worker, uint64_t first, size_t count);
