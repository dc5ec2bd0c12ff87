#include "spill/sequence.h"

#include "base/fatal.h"
#include "base/threads.h"
#include "exec/output.h"
#include "exec/stats.h"

#include <stdlib.h>

void paged_open(PagedSequence *paged, const Plan *plan, _Atomic size_t *allowance) {
  *paged = (PagedSequence){.lock = PTHREAD_MUTEX_INITIALIZER};
  spill_open(&paged->store, plan, allowance);
}

void paged_close(PagedSequence *paged) {
  for (size_t i = 0; i < paged->page_count; i++)
    spill_release(&paged->store, paged->pages[i].place);
  spill_close(&paged->store);
  free(paged->pages);
  *paged = (PagedSequence){0};
}

static void put_page(PagedSequence *paged, Worker *worker, uint64_t first, Bytes items,
                     size_t count) {
  if (!count)
    return;
  Page page = {spill_put(&paged->store, worker, items), first, count};
  stats_spill(place_in_memory(page.place) ? 0 : items.size);
  pthread_mutex_lock(&paged->lock);
  if (paged->page_count == paged->page_room)
    paged->pages =
        reallocate(paged->pages, paged->page_room = 2 * paged->page_room + 16, sizeof page);
  size_t at = paged->page_count++;
  for (; at && paged->pages[at - 1].first > first; at--)
    paged->pages[at] = paged->pages[at - 1];
  paged->pages[at] = page;
  paged->count += count, paged->size += items.size;
  pthread_mutex_unlock(&paged->lock);
}

void paged_put(PagedSequence *paged, Worker *worker, uint64_t first, Strings strings,
               size_t count) {
  Bytes items = worker_produce(worker, STEP_WrapStrings, &(WrapStrings){strings}, count,
                               &worker->scratch, true);
  put_page(paged, worker, first, items, count);
}

typedef struct {
  PagedSequence *paged;
  const SortedItems *sorted;
  bool whole;
  uint32_t skipped;
  uint64_t first;
  size_t share;
} Adding;

static void add_page(Worker *worker, size_t page, void *context) {
  const Adding *job = context;
  size_t start = page * job->share, count = LESSER(job->share, job->sorted->count - start);
  const Item *items = job->sorted->items + start;
  if (job->whole) {
    put_page(job->paged, worker, job->first + start, worker_gather(worker, items, count, true),
             count);
    return;
  }
  Span *payloads = TAKE(worker, Span, count);
  EACH(worker, PayloadSpans, count, items, job->skipped, payloads);
  paged_put(job->paged, worker, job->first + start, strings_of(payloads), count);
}

static void add(Adding job) {
  Executor *executor = job.sorted->executor;
  job.first = job.paged->count;
  job.share = rows_in_a_piece(executor, sorted_item_size(job.sorted));
  executor_for(executor, (job.sorted->count + job.share - 1) / job.share, add_page, &job);
}

void paged_add_items(PagedSequence *paged, const SortedItems *sorted) {
  add((Adding){paged, sorted, .whole = true});
}

void paged_add_payloads(PagedSequence *paged, const SortedItems *sorted, uint32_t skipped) {
  add((Adding){paged, sorted, .skipped = skipped});
}

size_t paged_page_of(const PagedSequence *paged, uint64_t item) {
  size_t low = 0, high = paged->page_count - 1;
  while (low < high) {
    size_t middle = (low + high + 1) / 2;
    if (paged->pages[middle].first <= item)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

typedef struct {
  const SpillStore *store;
  const Page *pages;
  size_t count;
  uint8_t **rooms; /* for each page that is not in memory */
  Item *items;
  atomic_size_t next;
} Reading;

static void read_pages(void *context, unsigned thread) {
  (void)thread;
  Reading *job = context;
  for (size_t i; (i = job->next++) < job->count;) {
    Page page = job->pages[i];
    Item item = place_in_memory(page.place);
    if (!item) {
      spill_read(job->store, page.place, job->rooms[i]);
      item = job->rooms[i];
    }
    Item *listed = job->items + (page.first - job->pages->first);
    for (size_t k = 0; k < page.count; k++, item += item_size(item))
      listed[k] = item;
  }
}

Item *paged_read(const PagedSequence *paged, Worker *worker, uint64_t first, size_t count) {
  const Page *pages = paged->pages + paged_page_of(paged, first);
  const Page *last = paged->pages + paged_page_of(paged, first + count - 1);
  Reading job = {&paged->store, pages, (size_t)(last - pages) + 1,
                 .items = TAKE(worker, Item, last->first + last->count - pages->first)};
  job.rooms = TAKE(worker, uint8_t *, job.count);
  for (size_t i = 0; i < job.count; i++)
    job.rooms[i] = TAKE(worker, uint8_t, place_in_memory(pages[i].place) ? 0 : pages[i].place.size);
  run_threads((unsigned)LESSER(worker->threads, job.count), read_pages, &job);
  return job.items + (first - pages->first);
}
