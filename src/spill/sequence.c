/* The index of a paged sequence, and moving items in and out of its pages. */
#include "spill/sequence.h"

#include "base/fatal.h"
#include "exec/output.h"
#include "exec/stats.h"

#include <pthread.h>
#include <stdlib.h>

enum { PARTS_FOR_A_WORKER = 4, GREATEST_JOINED_PAGE = 1 << 20 };

struct PagedSequence {
  SpillStore *store;
  bool is_drained;
  pthread_mutex_t lock;
  Buffer pages;
  uint64_t count, size;
  size_t pages_drained, bytes_drained; /* the bytes are those of the next page */
};

PagedSequence *paged_open(SpillStore *store, bool is_drained) {
  PagedSequence *paged = allocate(1, sizeof *paged);
  *paged = (PagedSequence){store, is_drained, .lock = PTHREAD_MUTEX_INITIALIZER};
  return paged;
}

void paged_close(PagedSequence *paged) {
  if (!paged)
    return;
  for (size_t page = 0; page < BUFFER_COUNT(paged->pages, Page); page++)
    paged_release(paged, page);
  spill_close(paged->store);
  buffer_free(&paged->pages), free(paged);
}

const Page *paged_pages(const PagedSequence *paged, size_t *page_count) {
  *page_count = BUFFER_COUNT(paged->pages, Page);
  return paged->pages.bytes;
}

uint64_t paged_count(const PagedSequence *paged) { return paged->count; }
uint64_t paged_size(const PagedSequence *paged) { return paged->size; }

/* How many pages start at or before an element. */
static size_t pages_through(const PagedSequence *paged, uint64_t element) {
  size_t low = 0, high;
  const Page *pages = paged_pages(paged, &high);
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (pages[middle].first <= element)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

size_t paged_find(const PagedSequence *paged, uint64_t element) {
  return pages_through(paged, element) - 1;
}

void paged_put(PagedSequence *paged, Worker *worker, uint64_t first, size_t count, Bytes head,
               Bytes bytes, bool on_host) {
  if (!count)
    return;
  Page page = {spill_put(paged->store, worker, head, bytes, on_host), first, count};
  pthread_mutex_lock(&paged->lock);
  Page *end = (Page *)buffer_reserve(&paged->pages, sizeof page);
  Page *at = (Page *)paged->pages.bytes + pages_through(paged, first);
  bool joins = paged->is_drained && !worker->backend->is_gpu;
  if (joins && at != paged->pages.bytes && at[-1].first + at[-1].count == first &&
      at[-1].place.size + page.place.size <= GREATEST_JOINED_PAGE &&
      spill_place_extend(&at[-1].place, page.place)) {
    at[-1].count += count;
  } else {
    memmove(at + 1, at, (size_t)(end - at) * sizeof page);
    *at = page, paged->pages.size += sizeof page;
  }
  paged->count += count, paged->size += page.place.size;
  pthread_mutex_unlock(&paged->lock);
}

void paged_put_strings(PagedSequence *paged, Worker *worker, uint64_t first, Strings strings,
                       size_t count) {
  Bytes items = worker_produce(worker, STEP_WrapStrings, &(WrapStrings){strings}, count,
                               &worker->scratch, true);
  paged_put(paged, worker, first, count, (Bytes){0}, items, false);
}

/* A part is several pages that one worker writes, so that they are neighbours in its file. */
typedef struct {
  PagedSequence *paged;
  const ItemList *list;
  bool whole;
  uint32_t skipped;
  uint64_t first;
  size_t page_size, part_size; /* in items */
} Adding;

static void add_part(Worker *worker, size_t part, void *context) {
  const Adding *job = context;
  size_t end = LESSER((part + 1) * job->part_size, job->list->count);
  for (size_t start = part * job->part_size; start < end; start += job->page_size) {
    size_t count = LESSER(job->page_size, end - start);
    const Item *items = job->list->items + start;
    worker_clear(worker);
    if (job->whole) {
      Bytes bytes = worker_gather(worker, items, count, true);
      paged_put(job->paged, worker, job->first + start, count, (Bytes){0}, bytes, false);
      stats_advance(job->paged->is_drained ? bytes.size : 0);
    } else {
      Span *payloads = TAKE(worker, Span, count);
      EACH(worker, PayloadSpans, count, items, job->skipped, payloads);
      paged_put_strings(job->paged, worker, job->first + start, strings_of(payloads), count);
    }
  }
}

static void add(Adding job) {
  Executor *executor = job.list->executor;
  job.first = job.paged->count;
  job.page_size = rows_in_a_piece(executor, usual_item_size(job.list));
  job.part_size =
      GREATER(job.list->count / executor->worker_count / PARTS_FOR_A_WORKER + 1, job.page_size);
  executor_for(executor, part_count(job.list->count, job.part_size), add_part, &job);
}

void paged_add_items(PagedSequence *paged, const ItemList *list) {
  add((Adding){paged, list, .whole = true});
}

void paged_add_payloads(PagedSequence *paged, const ItemList *list, uint32_t skipped) {
  add((Adding){paged, list, .skipped = skipped});
}

Bytes paged_view(const PagedSequence *paged, Worker *worker, size_t page) {
  SpillPlace place = ((Page *)paged->pages.bytes)[page].place;
  return (Bytes){spill_view(paged->store, worker, place), place.size};
}

void paged_read(const PagedSequence *paged, uint64_t first, size_t count, void *to) {
  for (const Page *page = (Page *)paged->pages.bytes + paged_find(paged, first); count; page++) {
    size_t size = page->place.size / page->count, skipped = first - page->first;
    size_t taken = LESSER(count, page->count - skipped);
    SpillPlace part = page->place;
    part.offset += skipped * size, part.size = taken * size;
    spill_read(paged->store, part, to);
    to = (uint8_t *)to + part.size, first += taken, count -= taken;
  }
}

void paged_first_key(const PagedSequence *paged, size_t page, Buffer *item) {
  SpillPlace start = ((Page *)paged->pages.bytes)[page].place;
  item->size = 0, start.size = ITEM_HEADER;
  spill_read(paged->store, start, buffer_reserve(item, start.size));
  start.size += item_key(item->bytes).size;
  spill_read(paged->store, start, buffer_reserve(item, start.size));
  item->size = start.size;
}

void paged_release(PagedSequence *paged, size_t page) {
  SpillPlace *place = &((Page *)paged->pages.bytes)[page].place;
  spill_release(paged->store, *place);
  place->slab = NULL;
}

typedef struct {
  const SpillStore *store;
  const Page *pages;
  uint8_t **rooms; /* for each page */
  Item *items;
} Reading;

static bool read_page(void *context, size_t index, unsigned thread) {
  (void)thread;
  const Reading *job = context;
  Page page = job->pages[index];
  Item item = job->rooms[index], *listed = job->items + (page.first - job->pages->first);
  spill_read(job->store, page.place, job->rooms[index]);
  for (size_t k = 0; k < page.count; k++, item += item_size(item))
    listed[k] = item;
  return true;
}

Item *paged_read_items(const PagedSequence *paged, Worker *worker, uint64_t first, size_t count) {
  const Page *pages = (Page *)paged->pages.bytes + paged_find(paged, first);
  const Page *last = (Page *)paged->pages.bytes + paged_find(paged, first + count - 1);
  size_t page_count = (size_t)(last - pages) + 1;
  Reading job = {paged->store, pages, TAKE(worker, uint8_t *, page_count), NULL};
  job.items = TAKE(worker, Item, last->first + last->count - pages->first);
  for (size_t i = 0; i < page_count; i++)
    job.rooms[i] = TAKE(worker, uint8_t, pages[i].place.size);
  parallel_for(worker->threads, page_count, read_page, &job);
  return job.items + (first - pages->first);
}

size_t paged_drain(PagedSequence *paged, uint8_t *bytes, size_t room) {
  size_t size = 0, page_count;
  const Page *pages = paged_pages(paged, &page_count);
  while (size < room && paged->pages_drained < page_count) {
    SpillPlace whole = pages[paged->pages_drained].place, part = whole;
    part.offset += paged->bytes_drained;
    part.size = LESSER(whole.size - paged->bytes_drained, room - size);
    spill_read(paged->store, part, bytes + size);
    size += part.size, paged->bytes_drained += part.size;
    if (paged->bytes_drained == whole.size)
      paged_release(paged, paged->pages_drained++), paged->bytes_drained = 0;
  }
  return size;
}
