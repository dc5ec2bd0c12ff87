/* Carrying ties and groups from one round of a merge to the next. Methods that need to know where
 * those end read the rounds twice. */
#include "ops/rank/rounds.h"

#include "exec/device.h"
#include "exec/stats.h"
#include "ops/rank/input_order.h"
#include "ops/rank/shards.h"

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
  Buffer previous; /* the last item so far */
  uint64_t tie_before, group_before, ties_before;
  PagedSequence *replay; /* if the rounds must be read a second time */
  Buffer notes;
  RankOrder order;
  Sorter *by_index; /* in its place, if the records are sparse */
  /* Of the round at hand. */
  AssignRanks job;
  size_t part_size;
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

static Edges edges_of(const Segments *segments, bool goes_on) {
  return (Edges){goes_on, segments->count == 1, segments->starts[1], 0};
}

static RoundNote note_round(Rounds *rounds, const ItemList *sorted, const AssignRanks *job) {
  Item previous = rounds->previous.size ? rounds->previous.bytes : NULL;
  Item first = sorted->items[0], last = sorted->items[sorted->count - 1];
  bool grouped = rounds->ranking->loader.made.form.marks_group;
  RoundNote note = {sorted->count, edges_of(&job->ties, previous && !item_compare(previous, first)),
                    edges_of(&job->groups, previous && in_one_group(previous, first, grouped))};
  buffer_set(&rounds->previous, last, item_size(last));
  return note;
}

/* Whether --limit has dropped records, so that an index does not tell a place. */
static bool is_sparse(const Rounds *rounds) { return !rounds->ranking->loader.leaves_rows_out; }

static void rank_part(Worker *worker, size_t part, void *context) {
  Rounds *rounds = context;
  AssignRanks job = rounds->job;
  job.first = part * rounds->part_size;
  size_t count = LESSER(rounds->part_size, job.count - job.first);
  job.stride = 1 + rounds->ranking->rank_words;
  job.rows = TAKE(worker, uint64_t, count * job.stride);
  worker_each(worker, STEP_AssignRanks, &job, count);
  for (size_t start = 0, end; start < count; start = end + 1) {
    for (end = start; end < count && job.rows[end * job.stride] != ELSEWHERE;)
      end++;
    rank_order_add(&rounds->order, worker, job.rows + start * job.stride, end - start);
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

  size_t last_group = job.groups.count - 1;
  rounds->tie_before = (uint64_t)((int64_t)count - segment_start(&job.ties, job.ties.count - 1));
  rounds->group_before = (uint64_t)((int64_t)count - segment_start(&job.groups, last_group));
  rounds->ties_before = last_group
                            ? job.ties.count - segment_of(&job.ties, job.groups.starts[last_group])
                            : job.ties.count + job.ties_before;

  rounds->job = job;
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

/* Whether some method needs to know where ties or groups end. */
static bool looks_ahead(const Ranking *ranking) {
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
