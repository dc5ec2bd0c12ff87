/* A sequence of items or rows that waits in a spill store, in pages that workers write and read
 * side by side. Its index takes some fifty bytes of memory for each page. */
#pragma once

#include "base/buffer.h"
#include "exec/executor.h"
#include "spill/store.h"

typedef struct PagedSequence PagedSequence;

typedef struct {
  SpillPlace place;
  uint64_t first, count; /* of its items or rows */
} Page;

/* It becomes an owner of the store. One that `is_drained` is read from start to end, and so makes
 * one page of the CPU's small ones that are neighbours in a file. */
PagedSequence *paged_open(SpillStore *store, bool is_drained);

/* NULL may be closed too. */
void paged_close(PagedSequence *paged);

/* Adds a page of elements `first` to `first + count`, as spill_put takes it. Workers may add at the
 * same time, roughly in order. An empty page is left out. */
void paged_put(PagedSequence *paged, Worker *worker, uint64_t first, size_t count, Bytes head,
               Bytes bytes, bool on_host);

/* Likewise for strings of the worker's device, which become the payloads of items. */
void paged_put_strings(PagedSequence *paged, Worker *worker, uint64_t first, Strings strings,
                       size_t count);

/* These have the list's executor append its items: whole, or their payloads from byte `skipped`. */
void paged_add_items(PagedSequence *paged, const ItemList *list);
void paged_add_payloads(PagedSequence *paged, const ItemList *list, uint32_t skipped);

/* The pages in order, how many elements they hold, and their bytes. */
const Page *paged_pages(const PagedSequence *paged, size_t *page_count);
uint64_t paged_count(const PagedSequence *paged);
uint64_t paged_size(const PagedSequence *paged);

/* The number of the page that holds an element. */
size_t paged_find(const PagedSequence *paged, uint64_t element);

/* A page's bytes in host memory, until the worker is cleared or the page is released. */
Bytes paged_view(const PagedSequence *paged, Worker *worker, size_t page);

/* Copies elements that are all of one size to host memory. */
void paged_read(const PagedSequence *paged, uint64_t first, size_t count, void *to);

/* Replaces the buffer's contents with the first item of a page, as far as the end of its key. */
void paged_first_key(const PagedSequence *paged, size_t page, Buffer *item);

/* Gives back the memory of a page that will not be read again. */
void paged_release(PagedSequence *paged, size_t page);

/* Some items, at least one, in the scratch of a CPU worker. Their pages are read whole. */
Item *paged_read_items(const PagedSequence *paged, Worker *worker, uint64_t first, size_t count);

/* Takes the next bytes of the pages in order. Fills `room` unless they end first. */
size_t paged_drain(PagedSequence *paged, uint8_t *bytes, size_t room);
