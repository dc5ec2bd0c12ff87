#include "engine/sorter.h"

#include "engine/device.h"
#include "engine/meter.h"

/* A back end sorts fewer than 2^31; the rest is for batches already under way. */
enum { MAX_ITEMS = 3 << 29 };

static void share_memory(Sorter *sorter) {
  size_t memory = cpu_team(sorter->runs.plan)->memory / sorter->share;
  sorter->runs.memory = sorter->piles.team->backend->is_gpu ? memory / 4 : memory;
  sorter->runs.memory_for_runs = memory - sorter->runs.memory;
}

void sorter_open(Sorter *sorter, Team *team, unsigned share) {
  *sorter = (Sorter){.runs.plan = team->plan, .share = share};
  piles_open(&sorter->piles, team);
  share_memory(sorter);
}

static bool fits(const Sorter *sorter, const Team *team) {
  size_t overhead = team->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  size_t lists = (sorter->keeps_order ? 4 : 1) * sizeof(Item), count = sorter->piles.count;
  return count < MAX_ITEMS &&
         sorter->piles.size + count * (lists + overhead) < team->memory / sorter->share;
}

bool sorter_is_full(const Sorter *sorter) {
  return !fits(sorter, sorter->piles.team) || (sorter->destined && !fits(sorter, sorter->destined));
}

/* Items that were made on the CPU may still be worth sorting on a GPU. */
static Team *team_to_sort(const Sorter *sorter) {
  const Piles *piles = &sorter->piles;
  if (sorter->destined || sorter->stays || piles->team->backend->is_gpu)
    return sorter->destined ? sorter->destined : piles->team;
  Team *team = team_for(piles->team->plan, sorting_seconds((double)piles->count), 3 * piles->size);
  return fits(sorter, team) ? team : piles->team;
}

Sorted sorter_sort(Sorter *sorter) {
  Piles *piles = &sorter->piles;
  Team *team = team_to_sort(sorter);
  meter_phase("sort", 0);
  Sorted sorted = {team, piles_join(piles), piles->count, piles->size, true};
  if (team != piles->team) {
    if (!sorter->uploaded.team)
      piles_open(&sorter->uploaded, team);
    sorted.items = piles_upload(piles, sorted.items, &sorter->uploaded);
    piles = &sorter->uploaded;
    meter_batch(true, 0, 0);
  }
  Lane *lane = &team->wide;
  lane_clear(lane);
  if (sorter->keeps_order)
    sorter->in_order =
        lane_upload_to(lane, &piles->joined, sorted.items, sorted.count * sizeof(Item));
  if (sorted.count)
    team->backend->sort(lane, sorted.items, sorted.count);
  return sorted;
}

void sorter_move(Sorter *sorter, Team *team) {
  if (!fits(sorter, team))
    return;
  Piles moved;
  piles_open(&moved, team);
  piles_put_back(&moved, piles_upload(&sorter->piles, piles_join(&sorter->piles), &moved));
  piles_close(&sorter->piles);
  sorter->piles = moved;
  share_memory(sorter);
}

void sorter_clear(Sorter *sorter) {
  piles_clear(&sorter->piles);
  if (sorter->uploaded.team)
    piles_clear(&sorter->uploaded);
}

void sorter_spill(Sorter *sorter, Sorted sorted) {
  NewRun run;
  meter_phase("spill", 0);
  run_begin(&sorter->runs, &run, sorted.size);
  run_write(&sorted, &run);
  sorter_clear(sorter);
  sorter->spilled += sorted.size;
  run_end(&sorter->runs, &run);
}

void sorter_finish(Sorter *sorter, Consumer *consume, void *context) {
  sorter->keeps_order &= !sorter->runs.count;
  Sorted sorted = sorter_sort(sorter);
  if (!sorter->runs.count) {
    meter_phase("write", sorted.size - sorted.count * ITEM_HEADER);
    consume(&sorted, context);
    return;
  }
  sorter_spill(sorter, sorted);
  meter_phase("merge", sorter->spilled);
  runs_merge(&sorter->runs, consume, context);
}
