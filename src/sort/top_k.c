#include "sort/top_k.h"

/* How many items to load between prunings, besides GROWTH times those kept. Without groups most are
 * dropped at once, against a bound. A pause costs a GPU more, and its memory less. */
enum { BETWEEN = 1 << 16, BETWEEN_IN_GROUPS = 2 << 20, GPU_FACTOR = 16, GROWTH = 4 };

static void set_pause(Loader *loader, size_t kept) {
  size_t between = loader->plan->ordering->group_count ? BETWEEN_IN_GROUPS : BETWEEN;
  if (loader->sorter.item_buffer.executor->backend->is_gpu)
    between *= GPU_FACTOR;
  loader->pause_count = GROWTH * kept + between;
}

/* Leaves only the top k in the sorter. Gives false, and changes nothing, if they are most of the
 * items. */
static bool prune(Loader *loader, SortedItems sorted) {
  Worker *worker = &sorted.executor->coordinator;
  FlagTopK job = {.rule = loader->rule,
                  .limit = loader->plan->limit,
                  .items = sorted.items,
                  .drops_keyless = loader->form.drops_missing,
                  .flags = TAKE(worker, uint32_t, sorted.count)};
  worker_find_segments(worker, sorted.items, sorted.count, &job.ties, &job.groups);
  worker_each(worker, STEP_FlagTopK, &job, sorted.count);
  size_t count;
  const uint32_t *places = worker_list_flagged(worker, job.flags, sorted.count, &count);
  if (count > sorted.count / 2)
    return false;

  /* Once an item with a key has been dropped, so will be any after the last that was kept. */
  uint32_t last = 0;
  if (count)
    worker_download(worker, &last, places + count - 1, sizeof last);
  bool is_bounded = count && last + 1 < sorted.count && !loader->plan->ordering->group_count;
  ItemBuffer kept;
  item_buffer_open(&kept, sorted.executor);
  item_buffer_add_copies(&kept, worker, worker_select(worker, sorted.items, 1, places, count),
                         count, 0);
  item_buffer_close(&loader->sorter.item_buffer);
  loader->sorter.item_buffer = kept;
  loader->bound = NULL;
  if (is_bounded)
    worker_download(worker, (void *)&loader->bound, kept.item_buffer->blocks->items + count - 1,
                    sizeof(Item));
  set_pause(loader, count);
  return true;
}

static void prune_or_make_room(Loader *loader) {
  Sorter *sorter = &loader->sorter;
  sorter->keeps_order = false;
  SortedItems sorted = sorter_sort(sorter);
  if (prune(loader, sorted))
    return;
  if (sorter_is_full(sorter)) {
    loader->bound = NULL;
    sorter_spill(sorter, sorted);
  } else {
    item_buffer_put_back(&sorter->item_buffer, sorted.items);
    set_pause(loader, sorted.count);
  }
}

bool load_top_k(Loader *loader, TopKRule rule) {
  Sorter *sorter = &loader->sorter;
  bool disturbed = false;
  loader->rule = rule;
  sorter->stays = true, sorter->destined = NULL;
  set_pause(loader, LESSER(loader->plan->limit, UINT32_MAX));
  for (; loader_run(loader); disturbed = true)
    prune_or_make_room(loader);
  /* What is left may have to go to the CPU, and on a GPU it is up to millions of items. */
  if (disturbed && sorter->item_buffer.count)
    prune_or_make_room(loader);
  return disturbed;
}
