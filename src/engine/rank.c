/* grank. Records are sorted by their keys, ranks are written into their payloads, and the payloads
 * are printed in the order of the input. A payload is the record's index, a slot for each rank, and
 * the start of its row. The keys of other shards are sorted along, and have no row. */
#include "engine/device.h"
#include "engine/leaders.h"
#include "engine/output.h"
#include "engine/printing.h"
#include "engine/rows_apart.h"
#include "engine/shard_items.h"
#include "io/fatal.h"

#include <stdlib.h>

static const double RANK_COST = 6e-9; /* a core's seconds for a byte of input */

/* The size of item from which rows are better kept out of sorts that spill. */
enum { LARGE_ITEM = 56 };

/* In place of the index of a record that lies in another shard. */
static const uint64_t ELSEWHERE = UINT64_MAX;

/* How a window of a merge begins and ends, for its ties or its groups. */
typedef struct {
  bool goes_on;  /* with the last stretch of the window before */
  bool is_whole; /* it is one stretch */
  uint64_t leading, after;
} Edges;

typedef struct {
  size_t size;
  Edges ties, groups;
} WindowNote;

typedef struct {
  Loading loading;
  RankSlot *slots;
  bool looks_ahead; /* some method needs to know where ties or groups end */

  /* Where the items are more than one window. */
  Buffer previous; /* the last item so far */
  uint64_t tie_before, group_before, ties_before;
  NewRun replay;
  Buffer notes;
  Sorter by_index;
  RowsApart rows;
  uint64_t window_count;
} Ranking;

/* Items in the order of the input. */
typedef struct {
  const Ranking *ranking;
  const Item *items;
  const Item *rows; /* NULL if the items hold them */
} Ranked;

static void place_slots(Ranking *ranking, const Plan *plan) {
  uint32_t offset = sizeof(uint64_t);
  ranking->slots = allocate(plan->task_count, sizeof(RankSlot));
  for (uint32_t task = 0; task < plan->task_count; task++) {
    RankMethod method = (RankMethod)(plan->tasks[task].operation->finish - FINISH_RANK);
    ranking->slots[task] = (RankSlot){method, offset, plan->tasks[task].parameter};
    ranking->looks_ahead |= method >= RANK_MAX;
    offset += (method >= RANK_AVERAGE ? 2 : 1) * sizeof(uint64_t);
  }
  ranking->loading.form = (MakeItems){.marks_group = plan->ordering->group_count > 0,
                                      .drops_missing = true,
                                      .numbered = true,
                                      .reserved = offset};
}

static Result rank_result(Lane *lane, const Item *items, size_t count, RankSlot slot, Type type) {
  uint64_t *words = TAKE(lane, uint64_t, count * RANK_WORDS);
  EACH(lane, ReadRanks, count, items, slot, .words = words);
  Result result = result_of_counts((Words){words + 1, RANK_WORDS, 0}, type);
  result.optional = true;
  if (slot.method >= RANK_AVERAGE)
    result = (Result){.kind = RESULT_EXACT,
                      .type = type,
                      .counts = {words + 2, RANK_WORDS, 0},
                      .form = EXACT_MEAN,
                      .column = {words, RANK_WORDS, 1, {0, 1, false}},
                      .precision = lane->team->plan->output.precision};
  result.has_filler = type_is_integer(type);
  return result;
}

static Bytes print_ranked(Lane *lane, size_t start, size_t count, void *context) {
  const Ranked *ranked = context;
  const Loading *loading = &ranked->ranking->loading;
  const Plan *plan = loading->plan;
  const Item *items = ranked->items + start, *rows = ranked->rows ? ranked->rows + start : NULL;
  if (plan->limit != NO_LIMIT) {
    uint32_t *flags = TAKE(lane, uint32_t, count);
    EACH(lane, ReadRanks, count, items, ranked->ranking->slots[0], NULL, plan->limit, flags);
    const uint32_t *places = lane_list_flagged(lane, flags, count, &count);
    items = lane_select(lane, items, 1, places, count);
    rows = rows ? lane_select(lane, rows, 1, places, count) : NULL;
  }
  Result *results = TAKE_ON_HOST(lane, Result, plan->task_count);
  for (uint32_t task = 0; task < plan->task_count; task++) {
    uint32_t column = loading->held_columns + task;
    results[task] = rank_result(lane, items, count, ranked->ranking->slots[task],
                                plan->output.columns[column].type);
    results[task].subject = column;
  }
  Span *payloads = TAKE(lane, Span, count);
  EACH(lane, PayloadSpans, count, rows ? rows : items, rows ? 0 : loading->form.reserved, payloads);
  Strings prefixes = strings_of(payloads);
  bool has_prefix = plan->output.keeps_record || loading->held_columns;
  return print_rows(lane, count,
                    &(RowParts){has_prefix ? &prefixes : NULL, payload_dialect(loading), results,
                                plan->task_count, NULL});
}

/* A Consumer of items in the order of the input. */
static void write_ranked(Sorted *sorted, void *context) {
  Ranking *ranking = context;
  for (size_t done = 0; done < sorted->count;) {
    Sorted rows = *sorted;
    Ranked ranked = {ranking, sorted->items + done, NULL};
    if (ranking->rows.is_open) {
      rows = rows_apart_take(&ranking->rows, sorted->team, sorted->count - done);
      ranked.rows = rows.items;
    }
    write_ranges(
        output_writer(), sorted->team,
        &(Ranges){rows.count, rows.size / rows.count, print_ranked, complain_of_result, &ranked});
    done += rows.count;
  }
}

static AssignRanks find_stretches(const Ranking *ranking, const Sorted *sorted) {
  Lane *lane = &sorted->team->wide;
  uint32_t count = ranking->loading.plan->task_count;
  AssignRanks job = {.items = sorted->items,
                     .count = sorted->count,
                     .slots = lane_upload(lane, ranking->slots, count * sizeof(RankSlot)),
                     .slot_count = count};
  lane_find_stretches(lane, sorted->items, sorted->count, &job.ties, &job.groups);
  return job;
}

static void rank_whole(Sorted *sorted, void *context) {
  Ranking *ranking = context;
  AssignRanks job = find_stretches(ranking, sorted);
  lane_each(&sorted->team->wide, STEP_AssignRanks, &job, sorted->count);
  sorted->items = ranking->loading.sorter.in_order;
  write_ranked(sorted, ranking);
}

static Edges edges_of(const Stretches *stretches, bool goes_on) {
  return (Edges){goes_on, stretches->count == 1, stretches->starts[1], 0};
}

static WindowNote note_window(Ranking *ranking, const Sorted *sorted, const AssignRanks *job) {
  Item previous = ranking->previous.size ? ranking->previous.bytes : NULL;
  Item first = sorted->items[0], last = sorted->items[sorted->count - 1];
  bool grouped = ranking->loading.form.marks_group;
  WindowNote note = {sorted->size, edges_of(&job->ties, previous && !item_compare(previous, first)),
                     edges_of(&job->groups, previous && in_one_group(previous, first, grouped))};
  ranking->previous.size = 0;
  buffer_append(&ranking->previous, last, item_size(last));
  return note;
}

static size_t drop_other_shards(Item *items, size_t count) {
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    prefetch_item(items, i, count);
    items[kept] = items[i];
    kept += load_word(item_payload(items[i]).bytes) != ELSEWHERE;
  }
  return kept;
}

/* Ranks one of several windows, and hands its items on to be put back in the input's order. */
static void rank_window(Ranking *ranking, const Sorted *sorted, const WindowNote *ahead) {
  Lane *lane = &sorted->team->wide;
  size_t count = sorted->count;
  AssignRanks job = find_stretches(ranking, sorted);
  WindowNote note = note_window(ranking, sorted, &job);
  job.ties.before = note.ties.goes_on ? ranking->tie_before : 0;
  job.groups.before = note.groups.goes_on ? ranking->group_before : 0;
  job.ties_before = note.groups.goes_on ? ranking->ties_before - note.ties.goes_on : 0;
  job.ties.after = ahead->ties.after, job.groups.after = ahead->groups.after;
  lane_each(lane, STEP_AssignRanks, &job, count);

  size_t last_group = job.groups.count - 1;
  ranking->tie_before = (uint64_t)((int64_t)count - stretch_start(&job.ties, job.ties.count - 1));
  ranking->group_before = (uint64_t)((int64_t)count - stretch_start(&job.groups, last_group));
  ranking->ties_before = last_group
                             ? job.ties.count - stretch_of(&job.ties, job.groups.starts[last_group])
                             : job.ties.count + job.ties_before;

  if (ranking->loading.plan->earlier || ranking->loading.plan->later)
    count = drop_other_shards(sorted->items, count);
  Piles *piles = &ranking->by_index.piles;
  Block block = {piles_take_list(piles, lane, count), count, ranking->window_count++};
  Bytes bytes =
      PRODUCE(lane, KeyByIndex, count, piles_arena(piles, lane), sorted->items, block.items);
  piles_add(piles, lane, block, bytes.size);
  if (sorter_is_full(&ranking->by_index))
    sorter_spill(&ranking->by_index, sorter_sort(&ranking->by_index));
}

/* Methods that look ahead must wait for a second reading of the windows. */
static void take_window(Sorted *sorted, void *context) {
  Ranking *ranking = context;
  if (!sorted->count)
    return;
  if (!ranking->looks_ahead) {
    rank_window(ranking, sorted, &(WindowNote){0});
    return;
  }
  AssignRanks job = find_stretches(ranking, sorted);
  WindowNote note = note_window(ranking, sorted, &job);
  buffer_append(&ranking->notes, &note, sizeof note);
  run_write(sorted, &ranking->replay);
}

static uint64_t items_to_come(const Edges *next) {
  return next->goes_on ? next->leading + (next->is_whole ? next->after : 0) : 0;
}

static void replay_windows(Ranking *ranking, Team *team) {
  WindowNote *notes = (WindowNote *)ranking->notes.bytes;
  size_t count = ranking->notes.size / sizeof *notes;
  for (size_t i = count; i-- > 1;) {
    notes[i - 1].ties.after = items_to_come(&notes[i].ties);
    notes[i - 1].groups.after = items_to_come(&notes[i].groups);
  }
  spill_end_writing(&ranking->replay.spill);
  ranking->previous.size = 0;
  Buffer bytes = {0}, list = {0};
  for (size_t i = 0; i < count; i++) {
    Sorted sorted = {.team = team, .size = notes[i].size};
    size_t size =
        spill_read(&ranking->replay.spill, buffer_reserve(&bytes, sorted.size), sorted.size);
    sorted.count = list_items(bytes.bytes, size, &list, &sorted.items);
    lane_clear(&team->wide);
    rank_window(ranking, &sorted, &notes[i]);
  }
  spill_close(&ranking->replay.spill);
  free(bytes.bytes), free(list.bytes);
}

static void rank_in_windows(Ranking *ranking) {
  Sorter *sorter = &ranking->loading.sorter;
  Team *team = cpu_team(ranking->loading.plan);
  /* The windows are ranked on the CPU, so what a GPU holds comes to it as a run. */
  if (sorter->piles.team != team && !sorter->runs.count)
    sorter_spill(sorter, sorter_sort(sorter));
  sorter->stays = true;
  sorter_open(&ranking->by_index, team, 3);
  ranking->by_index.stays = true;
  sorter->runs.memory = team->memory / 2;
  ranking->looks_ahead &= sorter->runs.count > 0;
  if (ranking->looks_ahead)
    run_begin(&sorter->runs, &ranking->replay, UINT64_MAX);
  sorter_finish(sorter, take_window, ranking);
  if (ranking->looks_ahead)
    replay_windows(ranking, team);
  sorter_finish(&ranking->by_index, write_ranked, ranking);
}

static bool is_sound_key(const Loading *loading, Item item) {
  Span key = item_key(item);
  if (!key.size || item_payload(item).size)
    return false;
  return !loading->form.marks_group ||
         ((key.bytes[key.size - 1] < UINT8_MAX || key.size > sizeof(uint32_t)) &&
          item_group(item).size < key.size);
}

/* Adds the keys of some shards, in blocks from `sequence` on. */
static void load_shards(Loading *loading, StateFiles *files, uint64_t sequence) {
  Sorter *sorter = &loading->sorter;
  Piles *piles = &sorter->piles;
  Lane *lane = &piles->team->wide;
  uint32_t reserved = loading->form.reserved;
  for (ShardReader reader = shard_reader(piles->team, files); shard_read(&reader);) {
    Block block = {piles_take_list(piles, lane, reader.count), reader.count, sequence++};
    size_t size = reader.whole + reader.count * reserved;
    Sink sink = {arena_take(piles_arena(piles, lane), size), 0, size};
    for (size_t i = 0; i < reader.count; i++) {
      Span key = item_key(reader.items[i]);
      if (!is_sound_key(loading, reader.items[i]))
        shard_refuse(&reader);
      block.items[i] = sink.bytes + sink.size;
      put_word(&sink, key.size | (uint64_t)reserved << 32, ITEM_HEADER);
      put_span(&sink, key);
      for (uint32_t at = 0; at < reserved; at += sizeof ELSEWHERE)
        put_word(&sink, ELSEWHERE, sizeof ELSEWHERE);
    }
    piles_add(piles, lane, block, size);
    if (sorter_is_full(sorter))
      sorter_spill(sorter, sorter_sort(sorter));
  }
}

/* A Consumer that writes the keys of the records that have a rank. */
static void write_keys(Sorted *sorted, void *frames) {
  for (size_t i = 0; i < sorted->count; i++) {
    prefetch_item(sorted->items, i, sorted->count);
    Span key = item_key(sorted->items[i]);
    if (key.size) {
      frames_put(frames, &(uint64_t){key.size}, ITEM_HEADER);
      frames_put(frames, key.bytes, key.size);
    }
  }
}

static void write_partial(Loading *loading) {
  FrameWriter *frames = shard_begin(loading->plan, loading->stream.rows);
  sorter_finish(&loading->sorter, write_keys, frames);
  frames_end(frames);
}

static bool needs_every_record(const Ranking *ranking) {
  bool needs = false;
  for (uint32_t task = 0; task < ranking->loading.plan->task_count; task++) {
    RankMethod method = ranking->slots[task].method;
    needs |= method == RANK_NTILE || method == RANK_PERCENT || method == RANK_CUME;
  }
  return needs;
}

static void load_all(Ranking *ranking) {
  Loading *loading = &ranking->loading;
  Sorter *sorter = &loading->sorter;
  while (loading_run(loading)) {
    if (!sorter->runs.count)
      sorter->keeps_order &=
          !gpu_if_ready() && sorter->piles.size >= LARGE_ITEM * sorter->piles.count;
    sorter->share = 2;
    if (sorter->keeps_order)
      rows_apart_spill(&ranking->rows, sorter, loading->form.reserved);
    else
      sorter_spill(sorter, sorter_sort(sorter));
  }
  if (ranking->rows.is_open)
    rows_apart_spill(&ranking->rows, sorter, loading->form.reserved);
}

void run_rank(const Plan *plan) {
  output_open(plan);
  static Ranking ranking;
  Loading *loading = &ranking.loading;
  Sorter *sorter = &loading->sorter;
  bool has_others = plan->earlier || plan->later, is_shard = has_others || plan->partial;
  if (is_shard)
    team_for(plan, 0, 0);
  loading_open(loading, plan, is_shard ? cpu_team(plan) : NULL, RANK_COST, has_others ? 2 : 1);
  place_slots(&ranking, plan);
  sorter->keeps_order = !is_shard;
  if (plan->earlier)
    load_shards(loading, plan->earlier, 0);
  bool prunes = plan->limit != NO_LIMIT && !is_shard && !needs_every_record(&ranking);
  bool pruned =
      prunes && load_leaders(loading, ranking.slots->method == RANK_DENSE ? LEAD_BY_DISTINCT
                                                                          : LEAD_WITH_TIES);
  if (!prunes)
    load_all(&ranking);
  if (plan->later)
    load_shards(loading, plan->later, 2 * FIRST_BATCH_BLOCK);
  if (plan->partial)
    write_partial(loading);
  else if (sorter->runs.count || has_others || pruned)
    rank_in_windows(&ranking);
  else
    sorter_finish(sorter, rank_whole, &ranking);
  output_finish();
}
