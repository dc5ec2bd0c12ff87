#include "sort/top_k.h"

/* How many items to load between prunings, besides GROWTH times those kept. Without groups most are
 * dropped at once, against a bound. A pause costs a GPU more, and its memory less. */
enum { BETWEEN = 1 << 16, BETWEEN_IN_GROUPS = 2 << 20, GPU_FACTOR = 16, GROWTH = 4 };

static void set_pause(Loading *loading, size_t kept) {
  size_t between = loading->plan->ordering->group_count ? BETWEEN_IN_GROUPS : BETWEEN;
  if (loading->sorter.piles.team->backend->is_gpu)
    between *= GPU_FACTOR;
  loading->pause_count = GROWTH * kept + between;
}

/* Leaves only the leaders in the sorter. Gives false, and changes nothing, if they are most of the
 * items. */
static bool prune(Loading *loading, Sorted sorted) {
  Lane *lane = &sorted.team->wide;
  FlagLeaders job = {.rule = loading->rule,
                     .limit = loading->plan->limit,
                     .items = sorted.items,
                     .drops_keyless = loading->form.drops_missing,
                     .flags = TAKE(lane, uint32_t, sorted.count)};
  lane_find_stretches(lane, sorted.items, sorted.count, &job.ties, &job.groups);
  lane_each(lane, STEP_FlagLeaders, &job, sorted.count);
  size_t count;
  const uint32_t *places = lane_list_flagged(lane, job.flags, sorted.count, &count);
  if (count > sorted.count / 2)
    return false;

  /* Once an item with a key has been dropped, so will be any after the last that was kept. */
  uint32_t last = 0;
  if (count)
    lane_download(lane, &last, places + count - 1, sizeof last);
  bool is_bounded = count && last + 1 < sorted.count && !loading->plan->ordering->group_count;
  Piles kept;
  piles_open(&kept, sorted.team);
  piles_add_copies(&kept, lane, lane_select(lane, sorted.items, 1, places, count), count, 0);
  piles_close(&loading->sorter.piles);
  loading->sorter.piles = kept;
  loading->bound = NULL;
  if (is_bounded)
    lane_download(lane, (void *)&loading->bound, kept.piles->blocks->items + count - 1,
                  sizeof(Item));
  set_pause(loading, count);
  return true;
}

static void prune_or_make_room(Loading *loading) {
  Sorter *sorter = &loading->sorter;
  sorter->keeps_order = false;
  Sorted sorted = sorter_sort(sorter);
  if (prune(loading, sorted))
    return;
  if (sorter_is_full(sorter)) {
    loading->bound = NULL;
    sorter_spill(sorter, sorted);
  } else {
    piles_put_back(&sorter->piles, sorted.items);
    set_pause(loading, sorted.count);
  }
}

bool load_leaders(Loading *loading, LeaderRule rule) {
  Sorter *sorter = &loading->sorter;
  bool disturbed = false;
  loading->rule = rule;
  sorter->stays = true, sorter->destined = NULL;
  set_pause(loading, LESSER(loading->plan->limit, UINT32_MAX));
  for (; loading_run(loading); disturbed = true)
    prune_or_make_room(loading);
  /* What is left may have to go to the CPU, and on a GPU it is up to millions of items. */
  if (disturbed && sorter->piles.count)
    prune_or_make_room(loading);
  return disturbed;
}
