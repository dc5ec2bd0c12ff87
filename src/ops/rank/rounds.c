/* Carrying ties and groups from one round of a merge to the next. Methods that need to know where
 * those end read the rounds twice. */
#include "ops/rank/rounds.h"

#include "exec/device.h"
#include "exec/stats.h"
#include "ops/rank/input_order.h"
#include "ops/rank/shards.h"

enum { FETCHED_SIZE = 64 << 20 /* bytes of ranks that leave a GPU at a time */ };

/* How a round of a merge begins and ends, for its ties or its groups. */
typedef struct {
  bool goes_on;  /* with the last segment of the round before */
  bool is_whole; /* it is one segment */
  uint64_t leading, after;
} Edges;

typedef struct {
  size_t count;
  Edges ties, groups;
} RoundNote;

typedef struct {
  Ranking *ranking;
  Buffer previous, first; /* the last item so far, and the first of the round */
  uint64_t tie_before, group_before, ties_before;
  PagedSequence *replay; /* if the rounds must be read a second time */
  Buffer notes;
  RankOrder order;
  Sorter *by_index; /* in its place, if the records are sparse */
  /* Of the round at hand. */
  AssignRanks job;
  size_t part_size;
  uint64_t *fetched; /* rows of ranks that a GPU has made */
  size_t fetched_count;
} Rounds;

AssignRanks plan_ranks(const Ranking *ranking, const ItemList *sorted) {
  Worker *worker = &sorted->executor->coordinator;
  uint32_t count = ranking->rank->method_count;
  AssignRanks job = {.items = sorted->items,
                     .count = sorted->count,
                     .slots = worker_upload(worker, ranking->slots, count * sizeof(RankSlot)),
                     .slot_count = count};
  worker_find_segments(worker, sorted->items, sorted->count, ranking->rank->ordering->group_count,
                       &job.ties, &job.groups);
  return job;
}

static uint32_t fetch_number(Worker *worker, const uint32_t *number) {
  uint32_t fetched;
  worker_download(worker, &fetched, number, sizeof fetched);
  return fetched;
}

static Edges edges_of(Worker *worker, const Segments *segments, bool goes_on) {
  return (Edges){goes_on, segments->count == 1, fetch_number(worker, segments->starts + 1), 0};
}

static RoundNote note_round(Rounds *rounds, const ItemList *sorted, const AssignRanks *job) {
  Worker *worker = &sorted->executor->coordinator;
  Item previous = rounds->previous.size ? rounds->previous.bytes : NULL;
  Item first = item_fetch(worker, sorted->items, 0, &rounds->first);
  bool grouped = rounds->ranking->loader.made.form.marks_group;
  RoundNote note = {
      sorted->count, edges_of(worker, &job->ties, previous && !item_compare(previous, first)),
      edges_of(worker, &job->groups, previous && in_one_group(previous, first, grouped))};
  item_fetch(worker, sorted->items, sorted->count - 1, &rounds->previous);
  return note;
}

/* Notes what the last tie and the last group of a round have had. */
static void note_ends(Rounds *rounds, Worker *worker, const AssignRanks *job) {
  uint32_t tie = fetch_number(worker, job->ties.starts + job->ties.count - 1);
  uint32_t group = fetch_number(worker, job->groups.starts + job->groups.count - 1);
  rounds->tie_before = job->count - tie + (tie ? 0 : job->ties.before);
  rounds->group_before = job->count - group + (group ? 0 : job->groups.before);
  rounds->ties_before = job->ties.count + 1 - fetch_number(worker, job->ties.numbers + group) +
                        (group ? 0 : job->ties_before);
}

/* Whether --limit has dropped records, so that an index does not tell a place. */
static bool is_sparse(const Rounds *rounds) { return !rounds->ranking->loader.leaves_rows_out; }

/* Rows of an index and ranks, in the worker's scratch. */
static const uint64_t *rank_rows(const Rounds *rounds, Worker *worker, size_t first, size_t count) {
  AssignRanks job = rounds->job;
  job.first = first, job.rows = TAKE(worker, uint64_t, count * job.stride);
  worker_each(worker, STEP_AssignRanks, &job, count);
  return job.rows;
}

static void place_rows(Rounds *rounds, Worker *worker, const uint64_t *rows, size_t count) {
  size_t stride = rounds->job.stride;
  for (size_t start = 0, end; start < count; start = end + 1) {
    for (end = start; end < count && rows[end * stride] != ELSEWHERE;)
      end++;
    rank_order_add(&rounds->order, worker, rows + start * stride, end - start);
  }
}

static void rank_part(Worker *worker, size_t part, void *context) {
  Rounds *rounds = context;
  size_t first = part * rounds->part_size,
         count = LESSER(rounds->part_size, rounds->job.count - first);
  place_rows(rounds, worker, rank_rows(rounds, worker, first, count), count);
}

static void place_part(Worker *worker, size_t part, void *context) {
  Rounds *rounds = context;
  size_t first = part * rounds->part_size;
  place_rows(rounds, worker, rounds->fetched + first * rounds->job.stride,
             LESSER(rounds->part_size, rounds->fetched_count - first));
}

/* The ranks' places are in the host's memory, so the CPU's workers put them there. */
static void rank_on_gpu(Rounds *rounds, Worker *worker) {
  size_t count = rounds->job.count, row_size = rounds->job.stride * sizeof(uint64_t);
  size_t most = LESSER(LESSER(FETCHED_SIZE, rounds->order.memory / 4) / row_size + 1, count);
  rounds->part_size = cpu_executor()->batch_size / row_size + 1;
  rounds->fetched = TAKE_ON_HOST(worker, uint64_t, most * rounds->job.stride);
  for (size_t first = 0; first < count; first += most) {
    size_t some = rounds->fetched_count = LESSER(most, count - first);
    Scratch outer = worker_set_scratch_aside(worker);
    worker_download(worker, rounds->fetched, rank_rows(rounds, worker, first, some),
                    some * row_size);
    worker_restore_scratch(worker, outer);
    executor_for(cpu_executor(), part_count(some, rounds->part_size), place_part, rounds);
  }
}

static void key_part(Worker *worker, size_t part, void *context) {
  Rounds *rounds = context;
  size_t start = part * rounds->part_size,
         count = LESSER(rounds->part_size, rounds->job.count - start);
  KeyByIndex job = {rounds->job.items + start, NULL};
  /* No two keys are equal, so the order of the blocks does not matter. */
  item_buffer_produce(sorter_items(rounds->by_index), worker, STEP_KeyByIndex, &job, &job.items,
                      count, 0);
}

static void rank_round(Rounds *rounds, const ItemList *sorted, const RoundNote *ahead) {
  size_t count = sorted->count;
  AssignRanks job = plan_ranks(rounds->ranking, sorted);
  RoundNote note = note_round(rounds, sorted, &job);
  job.ties.before = note.ties.goes_on ? rounds->tie_before : 0;
  job.groups.before = note.groups.goes_on ? rounds->group_before : 0;
  job.ties_before = note.groups.goes_on ? rounds->ties_before - note.ties.goes_on : 0;
  job.ties.after = ahead->ties.after, job.groups.after = ahead->groups.after;

  job.stride = 1 + rounds->ranking->rank_words;
  note_ends(rounds, &sorted->executor->coordinator, &job);

  rounds->job = job;
  if (sorted->executor != cpu_executor()) {
    rank_on_gpu(rounds, &sorted->executor->coordinator);
    return;
  }
  rounds->part_size = sorted->executor->batch_size / (sorted->size / count) + 1;
  size_t parts = part_count(count, rounds->part_size);
  if (!is_sparse(rounds)) {
    executor_for(sorted->executor, parts, rank_part, rounds);
    return;
  }
  worker_each(&sorted->executor->coordinator, STEP_AssignRanks, &job, count);
  executor_for(sorted->executor, parts, key_part, rounds);
  sorter_make_room(rounds->by_index);
}

static void take_round(ItemList *sorted, void *context) {
  Rounds *rounds = context;
  if (!sorted->count)
    return;
  if (!rounds->replay) {
    rank_round(rounds, sorted, &(RoundNote){0});
    return;
  }
  AssignRanks job = plan_ranks(rounds->ranking, sorted);
  RoundNote note = note_round(rounds, sorted, &job);
  buffer_append(&rounds->notes, &note, sizeof note);
  paged_add_items(rounds->replay, sorted);
}

static uint64_t items_to_come(const Edges *next) {
  return next->goes_on ? next->leading + (next->is_whole ? next->after : 0) : 0;
}

static void replay_rounds(Rounds *rounds, Executor *executor) {
  RoundNote *notes = (RoundNote *)rounds->notes.bytes;
  size_t count = rounds->notes.size / sizeof *notes;
  for (size_t i = count; i-- > 1;) {
    notes[i - 1].ties.after = items_to_come(&notes[i].ties);
    notes[i - 1].groups.after = items_to_come(&notes[i].groups);
  }
  rounds->previous.size = 0;
  PagedSequence *replay = rounds->replay;
  for (uint64_t i = 0, first = 0; i < count; first += notes[i++].count) {
    worker_clear(&executor->coordinator);
    ItemList sorted = {
        executor, paged_read_items(replay, &executor->coordinator, first, notes[i].count),
        notes[i].count, paged_size(replay) / paged_count(replay) * notes[i].count, false};
    rank_round(rounds, &sorted, &notes[i]);
  }
  paged_close(replay);
}

bool looks_ahead(const Ranking *ranking) {
  bool looks = false;
  for (uint32_t i = 0; i < ranking->rank->method_count; i++)
    looks |= ranking->slots[i].method >= RANK_MAX;
  return looks;
}

void rank_in_rounds(Ranking *ranking) {
  Sorter *sorter = ranking->loader.sorter;
  static Rounds rounds;
  rounds.ranking = ranking;
  sorter_make_way(sorter);
  Budget budget = {0};
  if (is_sparse(&rounds)) {
    rounds.by_index = sorter_open(cpu_executor(), (SorterOptions){.parts = 1, .stays = true});
  } else {
    budget = budget_take(host_budget(), 1);
    rank_order_open(&rounds.order, ranking, budget_left(&budget) / 4 * 3, 0,
                    ranking->loader.stream.kept_rows);
  }
  if (sorter_has_spilled(sorter) && looks_ahead(ranking))
    rounds.replay = paged_open(spill_open(NULL), false);
  sorter_finish(sorter, take_round, &rounds);
  if (rounds.replay)
    replay_rounds(&rounds, cpu_executor());
  if (is_sparse(&rounds)) {
    sorter_finish(rounds.by_index, write_ranked_items, ranking);
    return;
  }
  stats_phase("write", 0);
  rank_order_write(&rounds.order);
  paged_close(ranking->loader.rows);
}
