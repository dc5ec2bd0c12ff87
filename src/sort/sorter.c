#include "sort/sorter.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"

/* A back end sorts fewer than 2^31; the rest is for batches already under way. */
enum { MAX_ITEMS = 3 << 29 };

static void share_memory(Sorter *sorter) {
  size_t memory = cpu_team(sorter->runs->plan)->memory / sorter->share;
  sorter->runs->memory = sorter->piles.team->backend->is_gpu ? memory / 4 : memory;
  sorter->runs->allowance = memory - sorter->runs->memory;
}

void sorter_open(Sorter *sorter, Team *team, unsigned share) {
  *sorter = (Sorter){.runs = allocate(1, sizeof(Runs)), .share = share};
  sorter->runs->plan = team->plan;
  piles_open(&sorter->piles, team);
  share_memory(sorter);
}

static size_t memory_on(const Sorter *sorter, const Team *team) {
  size_t overhead = team->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  size_t lists = (sorter->keeps_order ? 2 : 0) * sizeof(Item);
  return piles_memory(&sorter->piles) + sorter->piles.count * (lists + overhead);
}

size_t sorter_memory(const Sorter *sorter) { return memory_on(sorter, sorter->piles.team); }

static bool fits(const Sorter *sorter, const Team *team) {
  return sorter->piles.count < MAX_ITEMS && memory_on(sorter, team) < team->memory / sorter->share;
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
  meter_phase("spill", 0);
  if (sorted.count) {
    NewRun run;
    run_begin(sorter->runs, &run);
    run_write(&sorted, &run);
    run_end(sorter->runs, &run);
  }
  if (sorter->uploaded.team)
    piles_clear(&sorter->uploaded);
  if (!runs_are_crowded(sorter->runs)) {
    piles_recycle(&sorter->piles);
    return;
  }
  piles_clear(&sorter->piles);
  runs_thin_out(sorter->runs);
}

void sorter_make_room(Sorter *sorter) {
  if (!sorter_is_full(sorter))
    return;
  Phase interrupted = meter_present_phase();
  sorter_spill(sorter, sorter_sort(sorter));
  meter_phase(interrupted.name, interrupted.total);
}

typedef struct {
  Sorter *sorter;
  void (*work)(Lane *lane, size_t part, void *context);
  void *context;
  size_t count;
  atomic_size_t next;
} Filling;

static void fill(Lane *lane, void *context) {
  Filling *job = context;
  for (size_t part; !sorter_is_full(job->sorter) && (part = job->next++) < job->count;) {
    lane_clear(lane);
    job->work(lane, part, job->context);
  }
}

void sorter_share(Sorter *sorter, size_t count,
                  void (*work)(Lane *lane, size_t part, void *context), void *context) {
  Filling job = {.sorter = sorter, .work = work, .context = context, .count = count};
  while (job.next < count) {
    sorter_make_room(sorter);
    team_run(sorter->piles.team, count - job.next, fill, &job);
  }
}

void sorter_finish(Sorter *sorter, Consumer *consume, void *context) {
  sorter->keeps_order &= !sorter->runs->count;
  Sorted sorted = sorter_sort(sorter);
  if (!sorter->runs->count) {
    meter_phase("write", sorted.size - sorted.count * ITEM_HEADER);
    consume(&sorted, context);
    return;
  }
  sorter_spill(sorter, sorted);
  sorter_clear(sorter);
  meter_phase("merge", sorter->runs->size);
  runs_merge(sorter->runs, consume, context);
}
