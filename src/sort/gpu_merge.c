/* The first key of each page is a sample of its run. A round chooses pages in the order of those
 * keys until the GPU is full, and the first key that it leaves out is its bound. The items before
 * the bound are sorted as one list. Equal keys go by run and page, so even a single key divides. */
#include "sort/gpu_merge.h"

#include "base/fatal.h"
#include "exec/stats.h"
#include "sort/merge.h"

#include <stdlib.h>

/* A place in a run. Pages from `open` to before `next` are chosen. */
typedef struct {
  PagedSequence *paged;
  const Page *pages;
  size_t page_count, open, next;
  size_t taken;     /* bytes of the open page that earlier rounds had */
  Buffer next_item; /* the first of the next page, without its payload */
} Cursor;

/* What a round takes of a page. */
typedef struct {
  Cursor *cursor;
  size_t page, start, end; /* the last two in bytes */
} Part;

typedef struct {
  Executor *gpu;
  Cursor *cursors, *end;
  ItemBuffer *items;
  /* Of one round. */
  const Cursor *bound; /* at its next item; NULL in the last round */
  Buffer parts;
} Merge;

static size_t page_memory(const Executor *gpu, const Page *page) {
  return page->place.size + page->count * (2 * sizeof(Item) + gpu->backend->sort_overhead);
}

bool gpu_merge_fits(const Executor *gpu, size_t memory, PagedSequence *const *runs, size_t count) {
  size_t open = 0;
  for (size_t run = 0, page_count; run < count; run++) {
    const Page *pages = paged_pages(runs[run], &page_count);
    size_t greatest = 0;
    for (size_t i = 0; i < page_count; i++)
      greatest = GREATER(greatest, page_memory(gpu, &pages[i]));
    open += greatest;
  }
  return open < memory / 2;
}

static void look_ahead(Cursor *cursor) {
  if (cursor->next < cursor->page_count)
    paged_first_key(cursor->paged, cursor->next, &cursor->next_item);
}

/* The earliest of the cursors whose next item is least, or NULL if all are at their ends. */
static Cursor *least_cursor(const Merge *merge) {
  Cursor *least = NULL;
  for (Cursor *cursor = merge->cursors; cursor < merge->end; cursor++)
    if (cursor->next < cursor->page_count &&
        (!least || item_compare(cursor->next_item.bytes, least->next_item.bytes) < 0))
      least = cursor;
  return least;
}

static void choose_pages(Merge *merge, size_t memory) {
  size_t used = 0;
  for (const Cursor *cursor = merge->cursors; cursor < merge->end; cursor++)
    if (cursor->open < cursor->next)
      used += page_memory(merge->gpu, &cursor->pages[cursor->open]);
  Cursor *least;
  while ((least = least_cursor(merge)) &&
         (used += page_memory(merge->gpu, &least->pages[least->next])) <= memory)
    least->next++, look_ahead(least);
  merge->bound = least;
  merge->parts.size = 0;
  for (Cursor *cursor = merge->cursors; cursor < merge->end; cursor++)
    for (size_t page = cursor->open; page < cursor->next; page++)
      buffer_append(&merge->parts,
                    &(Part){cursor, page, page == cursor->open ? cursor->taken : 0, 0},
                    sizeof(Part));
}

static void upload_part(Worker *worker, size_t index, void *context) {
  const Merge *merge = context;
  Part *part = (Part *)merge->parts.bytes + index;
  Bytes page = paged_view(part->cursor->paged, worker, part->page);
  Buffer list = {0};
  Item *items;
  size_t count = list_items(page.bytes + part->start, page.size - part->start, &list, &items);
  size_t due = merge->bound ? count_before(items, count, merge->bound->next_item.bytes,
                                           part->cursor <= merge->bound)
                            : count;
  part->end = due < count ? (size_t)(items[due] - page.bytes) : page.size;
  item_buffer_add_uploads(merge->items, worker, items, due, index);
  if (due == count)
    paged_release(part->cursor->paged, part->page);
  buffer_free(&list);
}

/* Only the last of a run's chosen pages can reach beyond the bound. */
static void pass_parts(const Merge *merge) {
  const Part *parts = merge->parts.bytes;
  for (const Part *part = parts; part < parts + BUFFER_COUNT(merge->parts, Part); part++) {
    Cursor *cursor = part->cursor;
    bool is_done = part->end == cursor->pages[part->page].place.size;
    cursor->open = part->page + is_done, cursor->taken = is_done ? 0 : part->end;
  }
}

void gpu_merge(Executor *gpu, size_t memory, PagedSequence *const *runs, size_t count,
               Consumer *consume, void *context) {
  Merge merge = {gpu, allocate(count, sizeof(Cursor)), .items = item_buffer_open(gpu)};
  merge.end = merge.cursors + count;
  for (Cursor *cursor = merge.cursors; cursor < merge.end; cursor++) {
    cursor->paged = runs[cursor - merge.cursors];
    cursor->pages = paged_pages(cursor->paged, &cursor->page_count);
    look_ahead(cursor);
  }
  Phase merging = stats_present_phase();
  do {
    stats_phase("upload", 0);
    choose_pages(&merge, memory);
    executor_for(gpu, BUFFER_COUNT(merge.parts, Part), upload_part, &merge);
    pass_parts(&merge);
    ItemList round = item_buffer_join(merge.items);
    round.last = !merge.bound;
    stats_phase("sort", 0);
    gpu->backend->sort(&gpu->coordinator, round.items, round.count);
    stats_phase(merging.name, merging.total);
    consume(&round, context);
    worker_clear(&gpu->coordinator), arena_free(&gpu->coordinator.scratch);
    item_buffer_clear(merge.items, false);
  } while (merge.bound);
  for (Cursor *cursor = merge.cursors; cursor < merge.end; cursor++)
    buffer_free(&cursor->next_item);
  item_buffer_close(merge.items), buffer_free(&merge.parts), free(merge.cursors);
}
