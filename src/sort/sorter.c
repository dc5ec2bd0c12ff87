/* Deciding where items are sorted and when they spill, within the sorter's budgets. */
#include "sort/sorter.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"
#include "sort/runs.h"

#include <stdlib.h>

/* A back end sorts fewer than 2^31; the rest is for batches already under way. */
enum { MAX_ITEMS = 3 << 29 };

/* What each further thread of the CPU takes to sort a bucket in its cache. */
enum { THREAD_MEMORY = 1 << 20 };

struct Sorter {
  SorterOptions options;
  Executor *executor;
  ItemBuffer *items;
  ItemBuffer *uploaded; /* the same items, if they were made on the CPU and are sorted on a GPU */
  Item *first_order;
  size_t sorted_count; /* so many items were put back or kept, and so are in order */
  Runs *runs;
  Budget host, pages, gpu; /* the second is a part of the first */
};

static Budget *budget_on(Sorter *sorter, Executor *executor) {
  if (executor != cpu_executor() && !sorter->gpu.parent)
    sorter->gpu = budget_take(&executor->budget, sorter->options.parts);
  return executor == cpu_executor() ? &sorter->host : &sorter->gpu;
}

/* While a GPU holds the items, the host needs only a quarter of its part for merging. */
static void settle_on(Sorter *sorter, Executor *executor, ItemBuffer *items) {
  if (sorter->items)
    item_buffer_close(sorter->items);
  sorter->executor = executor, sorter->items = items;
  if (budget_on(sorter, executor) == &sorter->host) {
    budget_give_back(&sorter->pages, 1);
  } else if (!sorter->pages.parent) {
    sorter->pages = budget_take(&sorter->host, 1);
    budget_give_back(&sorter->pages, 4);
  }
}

Sorter *sorter_open(Executor *executor, SorterOptions options) {
  Sorter *sorter = allocate(1, sizeof *sorter);
  *sorter = (Sorter){.options = options, .host = budget_take(host_budget(), options.parts)};
  sorter->runs = runs_open(options.runs, &sorter->host, &sorter->pages);
  if (options.sorts_on)
    budget_on(sorter, options.sorts_on);
  settle_on(sorter, executor, item_buffer_open(executor));
  return sorter;
}

static void drop_uploaded(Sorter *sorter) {
  if (sorter->uploaded)
    item_buffer_close(sorter->uploaded);
  sorter->uploaded = NULL;
}

void sorter_close(Sorter *sorter) {
  drop_uploaded(sorter), item_buffer_close(sorter->items), runs_close(sorter->runs);
  budget_close(&sorter->host), budget_close(&sorter->gpu);
  free(sorter);
}

Executor *sorter_executor(const Sorter *sorter) { return sorter->executor; }
ItemBuffer *sorter_items(Sorter *sorter) { return sorter->items; }
bool sorter_has_spilled(const Sorter *sorter) { return runs_size(sorter->runs); }
Budget *sorter_budget(Sorter *sorter) { return budget_on(sorter, sorter->executor); }
Budget *sorter_page_budget(Sorter *sorter) { return &sorter->pages; }
Item *sorter_first_order(const Sorter *sorter) { return sorter->first_order; }

/* The bytes that the items take while they are sorted by an executor. */
static size_t memory_on(const Sorter *sorter, const Executor *executor) {
  size_t held = item_buffer_memory(sorter->items);
  size_t each =
      executor->backend->sort_overhead + (sorter->options.keeps_order ? 2 * sizeof(Item) : 0);
  size_t threads = executor->backend->is_gpu ? 0 : executor->coordinator.threads - 1;
  return held + (sorter->options.is_pruned ? held / 2 : 0) + LESSER(threads * THREAD_MEMORY, held) +
         item_buffer_count(sorter->items) * each;
}

/* The sorter has a budget there. One that is empty has room, however little that is. */
static bool fits(const Sorter *sorter, const Executor *executor) {
  size_t count = item_buffer_count(sorter->items);
  const Budget *budget = executor == cpu_executor() ? &sorter->host : &sorter->gpu;
  return !count || (count < MAX_ITEMS && memory_on(sorter, executor) < budget_left(budget));
}

bool sorter_is_full(const Sorter *sorter) {
  const Executor *gpu = sorter->options.sorts_on;
  return !fits(sorter, sorter->executor) || (gpu && !fits(sorter, gpu));
}

/* Items that were made on the CPU may still be worth sorting on a GPU. */
static Executor *executor_to_sort(Sorter *sorter, const ItemList *list) {
  if (sorter->options.sorts_on)
    return sorter->options.sorts_on;
  if (sorter->options.stays || sorter->executor != cpu_executor())
    return sorter->executor;
  Executor *executor = choose_executor(sorting_seconds((double)list->count), 3 * list->size);
  budget_on(sorter, executor);
  return fits(sorter, executor) ? executor : sorter->executor;
}

ItemList sorter_sort(Sorter *sorter) {
  stats_phase("sort", 0);
  ItemList list = item_buffer_join(sorter->items);
  Executor *executor = executor_to_sort(sorter, &list);
  stats_phase("sort", 0);
  if (executor != sorter->executor) {
    list = item_buffer_upload(sorter->uploaded = item_buffer_open(executor), &list);
    stats_batch(true, 0, 0);
  }
  worker_clear(&executor->coordinator);
  if (sorter->options.keeps_order)
    sorter->first_order =
        item_buffer_copy_list(sorter->uploaded ? sorter->uploaded : sorter->items, &list);
  if (list.count > sorter->sorted_count)
    executor->backend->sort(&executor->coordinator, list.items, list.count);
  return list;
}

static void spill(Sorter *sorter, ItemList sorted, bool more_will_come) {
  stats_phase("spill", 0);
  if (sorted.count)
    run_begin(sorter->runs), run_write(&sorted, sorter->runs), run_end(sorter->runs);
  sorter->options.keeps_order = false;
  drop_uploaded(sorter);
  sorter->sorted_count = 0;
  item_buffer_clear(sorter->items, more_will_come && !runs_are_crowded(sorter->runs));
  runs_thin_out(sorter->runs);
}

void sorter_spill(Sorter *sorter, ItemList sorted) { spill(sorter, sorted, true); }

void sorter_put_back(Sorter *sorter, ItemList sorted) {
  sorter->options.keeps_order = false, sorter->sorted_count = sorted.count;
  item_buffer_put_back(sorter->items, &sorted);
}

const Item *sorter_keep(Sorter *sorter, const Item *items, size_t count) {
  ItemBuffer *kept = item_buffer_open(sorter->executor);
  const Item *copies =
      item_buffer_add_copies(kept, &sorter->executor->coordinator, items, count, 0);
  sorter->options.keeps_order = false, sorter->sorted_count = count;
  settle_on(sorter, sorter->executor, kept);
  return copies;
}

void sorter_make_room(Sorter *sorter) {
  if (!sorter_is_full(sorter))
    return;
  Phase interrupted = stats_present_phase();
  sorter_spill(sorter, sorter_sort(sorter));
  stats_phase(interrupted.name, interrupted.total);
}

static bool is_full(const void *sorter) { return sorter_is_full(sorter); }

void sorter_fill(Sorter *sorter, size_t count, PartWork *work, void *context) {
  for (size_t next = 0; next < count;) {
    sorter_make_room(sorter);
    next = executor_for_until(sorter->executor, next, count, work, context, is_full, sorter);
  }
}

void sorter_move_if_fits(Sorter *sorter, Executor *gpu) {
  budget_on(sorter, gpu);
  if (!fits(sorter, gpu))
    return;
  ItemBuffer *moved = item_buffer_open(gpu);
  ItemList list = item_buffer_join(sorter->items);
  list = item_buffer_upload(moved, &list);
  item_buffer_put_back(moved, &list);
  settle_on(sorter, gpu, moved);
}

bool sorter_stay_on_cpu(Sorter *sorter) {
  sorter->options.stays = true;
  return !sorter->options.sorts_on;
}

void sorter_switch(Sorter *sorter, Executor *executor) {
  if (executor == sorter->executor)
    return;
  if (item_buffer_count(sorter->items))
    spill(sorter, sorter_sort(sorter), false);
  settle_on(sorter, executor, item_buffer_open(executor));
}

void sorter_make_way(Sorter *sorter) {
  sorter->options.keeps_order = false;
  if (!sorter->options.merges_on_gpu || !sorter_has_spilled(sorter))
    sorter_switch(sorter, cpu_executor());
  if (sorter_has_spilled(sorter) ||
      memory_on(sorter, sorter->executor) > budget_left(&sorter->host) / 2)
    spill(sorter, sorter_sort(sorter), false);
  budget_give_back(&sorter->pages, 1);
  sorter->options.stays = true, sorter->options.sorts_on = NULL;
  budget_give_back(&sorter->host, 2);
}

static bool merge_on_gpu(Sorter *sorter, Executor *gpu, Consumer *consume, void *context) {
  if (!sorter->options.merges_on_gpu || gpu == cpu_executor())
    return false;
  size_t memory = LESSER(budget_left(&sorter->gpu), MAX_ITEMS * gpu->backend->sort_overhead);
  return runs_merge_on_gpu(sorter->runs, gpu, memory, consume, context);
}

void sorter_finish(Sorter *sorter, Consumer *consume, void *context) {
  ItemList sorted = sorter_sort(sorter);
  if (!sorter_has_spilled(sorter)) {
    stats_phase("write", sorted.size - sorted.count * ITEM_HEADER);
    consume(&sorted, context);
    return;
  }
  spill(sorter, sorted, false);
  stats_phase("merge", runs_size(sorter->runs));
  if (merge_on_gpu(sorter, sorted.executor, consume, context))
    return;
  Budget extra = budget_take(host_budget(), 2);
  runs_merge(sorter->runs, budget_left(&extra), consume, context);
  budget_close(&extra);
}
