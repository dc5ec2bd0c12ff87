#include "spill/sequence.h"

#include "base/fatal.h"
#include "base/threads.h"
#include "exec/output.h"
#include "exec/stats.h"

#include <stdlib.h>

void spool_open(Spool *spool, const Plan *plan, _Atomic size_t *allowance) {
  *spool = (Spool){.lock = PTHREAD_MUTEX_INITIALIZER};
  shelf_open(&spool->shelf, plan, allowance);
}

void spool_close(Spool *spool) {
  for (size_t i = 0; i < spool->page_count; i++)
    shelf_release(&spool->shelf, spool->pages[i].place);
  shelf_close(&spool->shelf);
  free(spool->pages);
  *spool = (Spool){0};
}

static void put_page(Spool *spool, Lane *lane, uint64_t first, Bytes items, size_t count) {
  if (!count)
    return;
  Page page = {shelf_put(&spool->shelf, lane, items), first, count};
  meter_spill(place_in_memory(page.place) ? 0 : items.size);
  pthread_mutex_lock(&spool->lock);
  if (spool->page_count == spool->page_room)
    spool->pages =
        reallocate(spool->pages, spool->page_room = 2 * spool->page_room + 16, sizeof page);
  size_t at = spool->page_count++;
  for (; at && spool->pages[at - 1].first > first; at--)
    spool->pages[at] = spool->pages[at - 1];
  spool->pages[at] = page;
  spool->count += count, spool->size += items.size;
  pthread_mutex_unlock(&spool->lock);
}

void spool_put(Spool *spool, Lane *lane, uint64_t first, Strings strings, size_t count) {
  Bytes items =
      lane_produce(lane, STEP_WrapStrings, &(WrapStrings){strings}, count, &lane->scratch, true);
  put_page(spool, lane, first, items, count);
}

typedef struct {
  Spool *spool;
  const Sorted *sorted;
  bool whole;
  uint32_t skipped;
  uint64_t first;
  size_t share;
} Adding;

static void add_page(Lane *lane, size_t page, void *context) {
  const Adding *job = context;
  size_t start = page * job->share, count = LESSER(job->share, job->sorted->count - start);
  const Item *items = job->sorted->items + start;
  if (job->whole) {
    put_page(job->spool, lane, job->first + start, lane_gather(lane, items, count, true), count);
    return;
  }
  Span *payloads = TAKE(lane, Span, count);
  EACH(lane, PayloadSpans, count, items, job->skipped, payloads);
  spool_put(job->spool, lane, job->first + start, strings_of(payloads), count);
}

static void add(Adding job) {
  Team *team = job.sorted->team;
  job.first = job.spool->count;
  job.share = rows_in_a_piece(team, sorted_item_size(job.sorted));
  team_share(team, (job.sorted->count + job.share - 1) / job.share, add_page, &job);
}

void spool_add_items(Spool *spool, const Sorted *sorted) {
  add((Adding){spool, sorted, .whole = true});
}

void spool_add_payloads(Spool *spool, const Sorted *sorted, uint32_t skipped) {
  add((Adding){spool, sorted, .skipped = skipped});
}

size_t spool_page_of(const Spool *spool, uint64_t item) {
  size_t low = 0, high = spool->page_count - 1;
  while (low < high) {
    size_t middle = (low + high + 1) / 2;
    if (spool->pages[middle].first <= item)
      low = middle;
    else
      high = middle - 1;
  }
  return low;
}

typedef struct {
  const Shelf *shelf;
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
      shelf_read(job->shelf, page.place, job->rooms[i]);
      item = job->rooms[i];
    }
    Item *listed = job->items + (page.first - job->pages->first);
    for (size_t k = 0; k < page.count; k++, item += item_size(item))
      listed[k] = item;
  }
}

Item *spool_read(const Spool *spool, Lane *lane, uint64_t first, size_t count) {
  const Page *pages = spool->pages + spool_page_of(spool, first);
  const Page *last = spool->pages + spool_page_of(spool, first + count - 1);
  Reading job = {&spool->shelf, pages, (size_t)(last - pages) + 1,
                 .items = TAKE(lane, Item, last->first + last->count - pages->first)};
  job.rooms = TAKE(lane, uint8_t *, job.count);
  for (size_t i = 0; i < job.count; i++)
    job.rooms[i] = TAKE(lane, uint8_t, place_in_memory(pages[i].place) ? 0 : pages[i].place.size);
  run_threads((unsigned)LESSER(lane->threads, job.count), read_pages, &job);
  return job.items + (first - pages->first);
}
