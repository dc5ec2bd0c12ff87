#include "ops/reduce/long_group.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/threads.h"
#include "spill/sequence.h"

#include <stdlib.h>

enum { SPOOL_SHARE = 32 /* of the memory, for each collection */ };

/* What is kept of the values of one collection. */
typedef struct Digest {
  uint64_t count;
  /* CELL_SORTED: the values of earlier windows, and the entries of the last. */
  Spool earlier;
  _Atomic size_t allowance;
  const Item *latest;
  Buffer listed; /* CELL_LISTED: the items */
  /* CELL_DISTINCT: the first entries of the last stretch of equal values, and of the longest. */
  Buffer last, best;
  uint64_t distinct, last_length, best_length;
} Digest;

static uint32_t digest_count(const Cells *cells) { return cells->count - cells->folded; }

void long_group_open(LongGroup *group, const Cells *cells, Lane *lane) {
  table_open(&group->table, cells, lane, !cells->plan->group_count);
  group->digests = allocate(digest_count(cells), sizeof(Digest));
}

void long_group_close(LongGroup *group) {
  Digest *end = group->digests + digest_count(group->table.cells);
  for (Digest *digest = group->digests; digest < end; digest++) {
    spool_close(&digest->earlier);
    free(digest->listed.bytes), free(digest->last.bytes), free(digest->best.bytes);
  }
  free(group->digests);
  table_close(&group->table);
}

void long_group_add_states(LongGroup *group, Lane *lane, const Item *entries, size_t count) {
  table_import(&group->table, lane, entries, count, true);
  table_tidy(&group->table, lane);
}

static void put_by(Digest *digest, Team *team, const Cells *cells, Item *entries, size_t count) {
  if (!spool_is_open(&digest->earlier)) {
    digest->allowance = team->memory / SPOOL_SHARE / digest_count(cells);
    spool_open(&digest->earlier, team->plan, &digest->allowance);
  }
  size_t usual_size = GREATER(item_size(entries[0]), item_size(entries[count - 1]));
  spool_add_payloads(&digest->earlier, &(Sorted){team, entries, count, count * usual_size, false},
                     0);
}

static Item sorted_value(const Digest *digest, Lane *lane, uint64_t place) {
  const Spool *earlier = &digest->earlier;
  return place < earlier->count ? *spool_read(earlier, lane, place, 1)
                                : digest->latest[place - earlier->count];
}

/* Equal values, by the first of their entries. */
typedef struct {
  Item first;
  uint64_t length;
} Stretch;

static uint64_t first_index(Item entry) { return load_word(entry + item_size(entry) - INDEX_SIZE); }

static bool is_better(Stretch a, Stretch b) {
  return a.length > b.length ||
         (a.length && a.length == b.length && first_index(a.first) < first_index(b.first));
}

static void hold(Buffer *buffer, Item entry) {
  buffer->size = 0;
  buffer_append(buffer, entry, item_size(entry));
}

static void offer(Digest *digest, Stretch stretch) {
  if (is_better(stretch, (Stretch){digest->best.bytes, digest->best_length}))
    hold(&digest->best, stretch.first), digest->best_length = stretch.length;
}

static void end_stretch(Digest *digest) {
  offer(digest, (Stretch){digest->last.bytes, digest->last_length});
  digest->last_length = 0;
}

static void add_stretch(Digest *digest, Stretch stretch) {
  if (!stretch.length)
    return;
  if (!digest->last_length || item_compare(digest->last.bytes, stretch.first)) {
    end_stretch(digest);
    hold(&digest->last, stretch.first);
    digest->distinct++;
  }
  digest->last_length += stretch.length;
}

/* What one thread found in its share of some entries. The outer stretches may go on beyond it. */
typedef struct {
  Stretch leading, best_inner, trailing;
  uint64_t inner;
} Survey;

typedef struct {
  const Item *entries;
  size_t count;
  unsigned parts;
  Survey *surveys;
} Surveying;

static void survey_share(void *context, unsigned part) {
  const Surveying *job = context;
  size_t start = share_start(job->count, job->parts, part);
  size_t end = share_start(job->count, job->parts, part + 1);
  Survey survey = {.trailing.first = job->entries[start]};
  for (size_t i = start; i < end; i++, survey.trailing.length++) {
    prefetch_item(job->entries, i, end);
    if (span_equal(item_key(survey.trailing.first), item_key(job->entries[i])))
      continue;
    if (!survey.leading.length)
      survey.leading = survey.trailing;
    else if (survey.inner++, is_better(survey.trailing, survey.best_inner))
      survey.best_inner = survey.trailing;
    survey.trailing = (Stretch){job->entries[i], 0};
  }
  job->surveys[part] = survey;
}

static void add_distinct(Digest *digest, Lane *lane, const Item *entries, size_t count) {
  Surveying job = {entries, count, .parts = cpu_threads_for(lane, count)};
  job.surveys = TAKE(lane, Survey, job.parts);
  run_threads(job.parts, survey_share, &job);
  for (const Survey *survey = job.surveys; survey < job.surveys + job.parts; survey++) {
    add_stretch(digest, survey->leading);
    offer(digest, survey->best_inner);
    digest->distinct += survey->inner;
    add_stretch(digest, survey->trailing);
  }
}

static void add_listed(Digest *digest, Lane *lane, const Item *entries, size_t count) {
  for (size_t i = 0; i < count; i++) {
    prefetch_item(entries, i, count);
    arena_clear(&lane->scratch);
    Item value = value_of_entry(entries[i], FIRST_GROUP, &lane->scratch);
    buffer_append(&digest->listed, value, item_size(value));
  }
}

void long_group_add_values(LongGroup *group, Lane *lane, Item *entries, size_t count,
                           bool goes_on) {
  const Cells *cells = group->table.cells;
  uint32_t collection = entry_key(*entries).tag - FIRST_VALUE_TAG;
  Digest *digest = &group->digests[collection];
  CellKind kind = cells->cells[cells->folded + collection].kind;
  digest->count += count;
  if (kind == CELL_DISTINCT)
    add_distinct(digest, lane, entries, count);
  else if (kind == CELL_LISTED)
    add_listed(digest, lane, entries, count);
  else if (goes_on)
    put_by(digest, lane->team, cells, entries, count);
  else
    digest->latest = entries;
}

static Collected collected_of(Lane *lane, const Item *items, size_t count) {
  if (count >= UINT32_MAX)
    fatal("a list would be longer than 4 GiB");
  uint32_t starts[] = {0, 0, (uint32_t)count};
  return (Collected){.values = {items, count, lane_upload(lane, starts, sizeof starts)}};
}

static Item item_of_payload(Lane *lane, Span payload) {
  uint8_t *item = TAKE(lane, uint8_t, ITEM_HEADER + payload.size);
  store_bytes(item, (uint64_t)payload.size << 32, ITEM_HEADER);
  memcpy(item + ITEM_HEADER, payload.bytes, payload.size);
  return item;
}

/* Gives the two values around the quantile, and makes the task one that finds it between them. */
static Collected bracket(const Digest *digest, Lane *lane, Task *task) {
  if (!digest->count)
    return collected_of(lane, NULL, 0);
  uint64_t whole = POWERS_OF_TEN[task->parameter_scale];
  uint128 place = (uint128)(digest->count - 1) * task->parameter;
  task->parameter = (uint64_t)(place % whole);
  Item *items = TAKE(lane, Item, 2);
  for (uint64_t k = 0; k < 2; k++)
    items[k] = item_of_payload(
        lane, item_payload(sorted_value(digest, lane,
                                        LESSER((uint64_t)(place / whole) + k, digest->count - 1))));
  return collected_of(lane, items, 2);
}

static Collected all_listed(const Digest *digest, Lane *lane) {
  Item *items = TAKE(lane, Item, digest->count);
  for (size_t i = 0, at = 0; i < digest->count; at += item_size(items[i++]))
    items[i] = digest->listed.bytes + at;
  return collected_of(lane, items, digest->count);
}

/* Puts the result in `words`, and makes the task one that reads it from there. */
static void settle_distinct(Digest *digest, Lane *lane, Task *task, uint64_t *words) {
  Operation *operation = lane_upload(lane, task->operation, sizeof *operation);
  task->operation = operation;
  end_stretch(digest);
  *(Pick *)words = (Pick){.order = digest->distinct};
  operation->finish = operation->finish == FINISH_MODE ? FINISH_PICK : FINISH_COUNT;
  if (digest->distinct) {
    Span payload = item_payload(digest->best.bytes);
    ((Pick *)words)->text = text_of(span_of(payload.bytes, payload.size - INDEX_SIZE));
  }
}

/* The job is restated so that each task that collects has a cell of its own, small enough to be
 * finished as any other. */
Finishing long_group_finish(LongGroup *group, Lane *lane) {
  const Table *table = &group->table;
  const Cells *cells = table->cells;
  uint32_t folded = cells->folded, count = cells->plan->task_count, stride = table->states.stride;
  Plan *plan = lane_upload(lane, cells->plan, sizeof *plan);
  Task *tasks = lane_upload(lane, plan->tasks, count * sizeof *tasks);
  Cells *own = lane_upload(lane, cells, sizeof *own);
  plan->tasks = tasks, own->plan = plan, own->count = folded + count;
  own->of_task = lane_upload(lane, cells->of_task, count * sizeof *cells->of_task);
  own->cells = memcpy(TAKE(lane, Cell, own->count), cells->cells, folded * sizeof(Cell));
  Placing *placings =
      memcpy(TAKE(lane, Placing, own->count), table->placings, folded * sizeof *placings);
  States state = {.stride = stride + count * PICK_WORDS};
  state.words =
      memcpy(TAKE(lane, uint64_t, state.stride), table->states.words + (size_t)FIRST_GROUP * stride,
             stride * sizeof(uint64_t));
  Collected *collected = TAKE(lane, Collected, count);
  for (uint32_t task = 0; task < count; task++) {
    uint32_t cell = cells->of_task[task].main, added = folded + task;
    if (cell < folded)
      continue;
    Digest *digest = &group->digests[cell - folded];
    own->cells[added] = cells->cells[cell], own->of_task[task].main = added;
    placings[added] = (Placing){.offset = stride + task * PICK_WORDS};
    if (cells->cells[cell].kind == CELL_SORTED)
      collected[task] = bracket(digest, lane, &tasks[task]);
    else if (cells->cells[cell].kind == CELL_LISTED)
      collected[task] = all_listed(digest, lane);
    else
      settle_distinct(digest, lane, &tasks[task], state.words + placings[added].offset);
  }
  return (Finishing){.lane = lane,
                     .cells = own,
                     .snapshot = {placings, state, 1},
                     .collected = collected,
                     .groups = lane_upload(lane, &(uint32_t){FIRST_GROUP}, sizeof(uint32_t))};
}
