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
  PagedSequence replay; /* open if the rounds must be read a second time */
  Buffer notes;
  RankOrder order;
  Sorter by_index; /* in its place, if the records are sparse */
  /* Of the round at hand. */
  AssignRanks job;
  size_t share;
} Rounds;

AssignRanks plan_ranks(const Ranking *ranking, const SortedItems *sorted) {
  Worker *worker = &sorted->executor->coordinator;
  uint32_t count = ranking->loader.plan->aggregate_count;
  AssignRanks job = {.items = sorted->items,
                     .count = sorted->count,
                     .slots = worker_upload(worker, ranking->slots, count * sizeof(RankSlot)),
                     .slot_count = count};
  worker_find_segments(worker, sorted->items, sorted->count, &job.ties, &job.groups);
  return job;
}

static Edges edges_of(const Segments *segments, bool goes_on) {
  return (Edges){goes_on, segments->count == 1, segments->starts[1], 0};
}

static RoundNote note_round(Rounds *rounds, const SortedItems *sorted, const AssignRanks *job) {
  Item previous = rounds->previous.size ? rounds->previous.bytes : NULL;
  Item first = sorted->items[0], last = sorted->items[sorted->count - 1];
  bool grouped = rounds->ranking->loader.form.marks_group;
  RoundNote note = {sorted->count, edges_of(&job->ties, previous && !item_compare(previous, first)),
                    edges_of(&job->groups, previous && in_one_group(previous, first, grouped))};
  rounds->previous.size = 0;
  buffer_append(&rounds->previous, last, item_size(last));
  return note;
}

/* Whether --limit has dropped records, so that an index does not tell a place. */
static bool is_sparse(const Rounds *rounds) { return !rounds->ranking->loader.leaves_rows_out; }

static void rank_part(Worker *worker, size_t part, void *context) {
  Rounds *rounds = context;
  AssignRanks job = rounds->job;
  job.first = part * rounds->share;
  size_t count = LESSER(rounds->share, job.count - job.first);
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
  size_t start = part * rounds->share, count = LESSER(rounds->share, rounds->job.count - start);
  ItemBuffer *item_buffer = &rounds->by_index.item_buffer;
  /* No two keys are equal, so the order of the blocks does not matter. */
  Block block = {item_buffer_take_list(item_buffer, worker, count), count, 0};
  Bytes bytes = PRODUCE(worker, KeyByIndex, count, item_buffer_arena(item_buffer, worker),
                        rounds->job.items + start, block.items);
  item_buffer_add(item_buffer, worker, block, bytes.size);
}

static void rank_round(Rounds *rounds, const SortedItems *sorted, const RoundNote *ahead) {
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
  rounds->share = sorted->executor->batch_size / (sorted->size / count) + 1;
  size_t parts = (count + rounds->share - 1) / rounds->share;
  if (!is_sparse(rounds)) {
    executor_for(sorted->executor, parts, rank_part, rounds);
    return;
  }
  worker_each(&sorted->executor->coordinator, STEP_AssignRanks, &job, count);
  executor_for(sorted->executor, parts, key_part, rounds);
  sorter_make_room(&rounds->by_index);
}

static void take_round(SortedItems *sorted, void *context) {
  Rounds *rounds = context;
  if (!sorted->count)
    return;
  if (!paged_is_open(&rounds->replay)) {
    rank_round(rounds, sorted, &(RoundNote){0});
    return;
  }
  AssignRanks job = plan_ranks(rounds->ranking, sorted);
  RoundNote note = note_round(rounds, sorted, &job);
  buffer_append(&rounds->notes, &note, sizeof note);
  paged_add_items(&rounds->replay, sorted);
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
  PagedSequence *replay = &rounds->replay;
  for (uint64_t i = 0, first = 0; i < count; first += notes[i++].count) {
    worker_clear(&executor->coordinator);
    SortedItems sorted = {executor,
                          paged_read(replay, &executor->coordinator, first, notes[i].count),
                          notes[i].count, replay->size / replay->count * notes[i].count, false};
    rank_round(rounds, &sorted, &notes[i]);
  }
  paged_close(replay);
}

/* Whether some method needs to know where ties or groups end. */
static bool looks_ahead(const Ranking *ranking) {
  bool looks = false;
  for (uint32_t aggregate = 0; aggregate < ranking->loader.plan->aggregate_count; aggregate++)
    looks |= ranking->slots[aggregate].method >= RANK_MAX;
  return looks;
}

void rank_in_rounds(Ranking *ranking) {
  const Plan *plan = ranking->loader.plan;
  Sorter *sorter = &ranking->loader.sorter;
  Executor *executor = cpu_executor(plan);
  /* The rounds are ranked on the CPU, so what a GPU holds comes to it as a run. */
  bool from_gpu = sorter->item_buffer.executor != executor;
  if (from_gpu && !sorter->runs->count)
    sorter_spill(sorter, sorter_sort(sorter));
  sorter->stays = true;
  /* Memory may also hold a GPU's runs, or all the items. */
  unsigned share = from_gpu || !sorter->runs->count ? 6 : 3;
  sorter->runs->memory = executor->memory / share * 3 / 2;
  static Rounds rounds;
  rounds.ranking = ranking;
  if (is_sparse(&rounds)) {
    sorter_open(&rounds.by_index, executor, share);
    rounds.by_index.stays = true;
  } else {
    rank_order_open(&rounds.order, ranking, executor->memory / share, 0,
                    ranking->loader.stream.rows);
  }
  if (sorter->runs->count && looks_ahead(ranking))
    paged_open(&rounds.replay, plan, NULL);
  sorter_finish(sorter, take_round, &rounds);
  if (paged_is_open(&rounds.replay))
    replay_rounds(&rounds, executor);
  if (is_sparse(&rounds)) {
    sorter_finish(&rounds.by_index, write_ranked_items, ranking);
    return;
  }
  stats_phase("write", 0);
  rank_order_write(&rounds.order);
  paged_close(&ranking->rows);
}
