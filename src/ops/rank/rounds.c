#include "ops/rank/rounds.h"

#include "exec/device.h"
#include "exec/stats.h"
#include "ops/rank/input_order.h"
#include "ops/rank/shards.h"

/* How a window of a merge begins and ends, for its ties or its groups. */
typedef struct {
  bool goes_on;  /* with the last stretch of the window before */
  bool is_whole; /* it is one stretch */
  uint64_t leading, after;
} Edges;

typedef struct {
  size_t count;
  Edges ties, groups;
} WindowNote;

typedef struct {
  Ranking *ranking;
  Buffer previous; /* the last item so far */
  uint64_t tie_before, group_before, ties_before;
  Spool replay; /* open if the windows must be read a second time */
  Buffer notes;
  RankOrder order;
  Sorter by_index; /* in its place, if the records are sparse */
  /* Of the window at hand. */
  AssignRanks job;
  size_t share;
} Windows;

AssignRanks plan_ranks(const Ranking *ranking, const Sorted *sorted) {
  Lane *lane = &sorted->team->wide;
  uint32_t count = ranking->loading.plan->task_count;
  AssignRanks job = {.items = sorted->items,
                     .count = sorted->count,
                     .slots = lane_upload(lane, ranking->slots, count * sizeof(RankSlot)),
                     .slot_count = count};
  lane_find_stretches(lane, sorted->items, sorted->count, &job.ties, &job.groups);
  return job;
}

static Edges edges_of(const Stretches *stretches, bool goes_on) {
  return (Edges){goes_on, stretches->count == 1, stretches->starts[1], 0};
}

static WindowNote note_window(Windows *windows, const Sorted *sorted, const AssignRanks *job) {
  Item previous = windows->previous.size ? windows->previous.bytes : NULL;
  Item first = sorted->items[0], last = sorted->items[sorted->count - 1];
  bool grouped = windows->ranking->loading.form.marks_group;
  WindowNote note = {sorted->count,
                     edges_of(&job->ties, previous && !item_compare(previous, first)),
                     edges_of(&job->groups, previous && in_one_group(previous, first, grouped))};
  windows->previous.size = 0;
  buffer_append(&windows->previous, last, item_size(last));
  return note;
}

/* Whether --limit has dropped records, so that an index does not tell a place. */
static bool is_sparse(const Windows *windows) { return !windows->ranking->loading.leaves_rows_out; }

static void rank_part(Lane *lane, size_t part, void *context) {
  Windows *windows = context;
  AssignRanks job = windows->job;
  job.first = part * windows->share;
  size_t count = LESSER(windows->share, job.count - job.first);
  job.stride = 1 + windows->ranking->rank_words;
  job.rows = TAKE(lane, uint64_t, count * job.stride);
  lane_each(lane, STEP_AssignRanks, &job, count);
  for (size_t start = 0, end; start < count; start = end + 1) {
    for (end = start; end < count && job.rows[end * job.stride] != ELSEWHERE;)
      end++;
    rank_order_add(&windows->order, lane, job.rows + start * job.stride, end - start);
  }
}

static void key_part(Lane *lane, size_t part, void *context) {
  Windows *windows = context;
  size_t start = part * windows->share, count = LESSER(windows->share, windows->job.count - start);
  Piles *piles = &windows->by_index.piles;
  /* No two keys are equal, so the order of the blocks does not matter. */
  Block block = {piles_take_list(piles, lane, count), count, 0};
  Bytes bytes = PRODUCE(lane, KeyByIndex, count, piles_arena(piles, lane),
                        windows->job.items + start, block.items);
  piles_add(piles, lane, block, bytes.size);
}

static void rank_window(Windows *windows, const Sorted *sorted, const WindowNote *ahead) {
  size_t count = sorted->count;
  AssignRanks job = plan_ranks(windows->ranking, sorted);
  WindowNote note = note_window(windows, sorted, &job);
  job.ties.before = note.ties.goes_on ? windows->tie_before : 0;
  job.groups.before = note.groups.goes_on ? windows->group_before : 0;
  job.ties_before = note.groups.goes_on ? windows->ties_before - note.ties.goes_on : 0;
  job.ties.after = ahead->ties.after, job.groups.after = ahead->groups.after;

  size_t last_group = job.groups.count - 1;
  windows->tie_before = (uint64_t)((int64_t)count - stretch_start(&job.ties, job.ties.count - 1));
  windows->group_before = (uint64_t)((int64_t)count - stretch_start(&job.groups, last_group));
  windows->ties_before = last_group
                             ? job.ties.count - stretch_of(&job.ties, job.groups.starts[last_group])
                             : job.ties.count + job.ties_before;

  windows->job = job;
  windows->share = sorted->team->batch_size / (sorted->size / count) + 1;
  size_t parts = (count + windows->share - 1) / windows->share;
  if (!is_sparse(windows)) {
    team_share(sorted->team, parts, rank_part, windows);
    return;
  }
  lane_each(&sorted->team->wide, STEP_AssignRanks, &job, count);
  team_share(sorted->team, parts, key_part, windows);
  sorter_make_room(&windows->by_index);
}

static void take_window(Sorted *sorted, void *context) {
  Windows *windows = context;
  if (!sorted->count)
    return;
  if (!spool_is_open(&windows->replay)) {
    rank_window(windows, sorted, &(WindowNote){0});
    return;
  }
  AssignRanks job = plan_ranks(windows->ranking, sorted);
  WindowNote note = note_window(windows, sorted, &job);
  buffer_append(&windows->notes, &note, sizeof note);
  spool_add_items(&windows->replay, sorted);
}

static uint64_t items_to_come(const Edges *next) {
  return next->goes_on ? next->leading + (next->is_whole ? next->after : 0) : 0;
}

static void replay_windows(Windows *windows, Team *team) {
  WindowNote *notes = (WindowNote *)windows->notes.bytes;
  size_t count = windows->notes.size / sizeof *notes;
  for (size_t i = count; i-- > 1;) {
    notes[i - 1].ties.after = items_to_come(&notes[i].ties);
    notes[i - 1].groups.after = items_to_come(&notes[i].groups);
  }
  windows->previous.size = 0;
  Spool *replay = &windows->replay;
  for (uint64_t i = 0, first = 0; i < count; first += notes[i++].count) {
    lane_clear(&team->wide);
    Sorted sorted = {team, spool_read(replay, &team->wide, first, notes[i].count), notes[i].count,
                     replay->size / replay->count * notes[i].count, false};
    rank_window(windows, &sorted, &notes[i]);
  }
  spool_close(replay);
}

/* Whether some method needs to know where ties or groups end. */
static bool looks_ahead(const Ranking *ranking) {
  bool looks = false;
  for (uint32_t task = 0; task < ranking->loading.plan->task_count; task++)
    looks |= ranking->slots[task].method >= RANK_MAX;
  return looks;
}

void rank_in_windows(Ranking *ranking) {
  const Plan *plan = ranking->loading.plan;
  Sorter *sorter = &ranking->loading.sorter;
  Team *team = cpu_team(plan);
  /* The windows are ranked on the CPU, so what a GPU holds comes to it as a run. */
  bool from_gpu = sorter->piles.team != team;
  if (from_gpu && !sorter->runs->count)
    sorter_spill(sorter, sorter_sort(sorter));
  sorter->stays = true;
  /* Memory may also hold a GPU's runs, or all the items. */
  unsigned share = from_gpu || !sorter->runs->count ? 6 : 3;
  sorter->runs->memory = team->memory / share * 3 / 2;
  static Windows windows;
  windows.ranking = ranking;
  if (is_sparse(&windows)) {
    sorter_open(&windows.by_index, team, share);
    windows.by_index.stays = true;
  } else {
    rank_order_open(&windows.order, ranking, team->memory / share, 0, ranking->loading.stream.rows);
  }
  if (sorter->runs->count && looks_ahead(ranking))
    spool_open(&windows.replay, plan, NULL);
  sorter_finish(sorter, take_window, &windows);
  if (spool_is_open(&windows.replay))
    replay_windows(&windows, team);
  if (is_sparse(&windows)) {
    sorter_finish(&windows.by_index, write_ranked_items, ranking);
    return;
  }
  meter_phase("write", 0);
  rank_order_write(&windows.order);
  spool_close(&ranking->rows);
}
