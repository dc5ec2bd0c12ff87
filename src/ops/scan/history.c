/* Keeping the rings of a table's groups in one array of slots, and running the steps on them. */
#include "ops/scan/history.h"

#include "base/fatal.h"
#include "ops/scan/rows.h"

enum {
  BATCHES_OF_SLOTS = 8, /* that are kept, even in rings far larger than their windows */
  LEAST_GARBAGE = 4 << 20
};

/* Rows of words on a device. Those that have not been written are zeros. */
typedef struct {
  States rows;
  size_t count, reserved;
} Array;

struct History {
  const ScanPlan *scan;
  uint64_t reach, block; /* as in PlanRings */
  Array rings;           /* for each group; in place of FRESH_ROW's are the SlotCounts */
  Array slots;
  SlotCounts counts;    /* a copy of those */
  uint32_t state_words; /* in a slot */
  Placing *placings;    /* of those */
  /* Long texts. Batches in other hands may still be printing the old ones. */
  Arena texts, old_texts;
  size_t texts_in_use;
  uint64_t turn_of_copying;
  History **own; /* for each worker, for the middles of its batches */
};

History *history_open(const ScanPlan *scan) {
  if (!scan_needs_history(scan))
    return NULL;
  const Window *window = &scan->window;
  History *history = allocate(1, sizeof *history);
  *history = (History){scan, .reach = 1, .rings.rows.stride = RING_WORDS,
                       .slots.rows.stride = window->shift_count * TEXT_WORDS,
                       .placings = allocate(scan->aggregation.folded, sizeof(Placing))};
  if (window->frame == FRAME_ROWS) {
    history->reach = GREATER(window->rows - !scan->aggregation.exclusive, 1);
    history->block = window->rows > SHORT_WINDOW ? window->rows : 0;
  }
  for (uint32_t i = 0; i < window->shift_count; i++)
    history->reach = GREATER(history->reach, window->shifts[i].distance);
  return history;
}

bool history_has_long_texts(const History *history) { return history->texts.reserved; }

static void array_extend(Array *array, Worker *worker, size_t count) {
  size_t row_size = array->rows.stride * sizeof(uint64_t), used = array->count * row_size;
  size_t needed = count * row_size + PADDING;
  if (needed > array->reserved) {
    size_t size = GREATER(needed, 2 * array->reserved);
    array->rows.words = array->reserved
                            ? worker_enlarge(worker, array->rows.words, array->reserved, used, size)
                            : worker->backend->memory->reserve(size);
    array->reserved = size;
  }
  if (count > array->count)
    worker->backend->clear(worker, (uint8_t *)array->rows.words + used, count * row_size - used);
  array->count = GREATER(array->count, count);
}

static void copy_slot_words(const Array *from, uint32_t from_word, const Array *to,
                            uint32_t to_word, uint32_t words, Worker *worker) {
  EACH(worker, CopyWords, words ? from->count : 0,
       {from->rows.words + from_word, from->rows.stride},
       {to->rows.words + to_word, to->rows.stride}, words);
}

/* Lays the slots out as the table's states now are. */
static void follow_layout(History *history, Worker *worker, const Snapshot *table) {
  const Aggregation *aggregation = &history->scan->aggregation;
  uint32_t state_words = table->states.stride - KEY_WORDS;
  if (history->scan->window.frame != FRAME_ROWS || state_words == history->state_words)
    return;
  Array old = history->slots, *wider = &history->slots;
  uint32_t lag_words = old.rows.stride - history->state_words;
  *wider = (Array){.rows.stride = state_words + lag_words};
  array_extend(wider, worker, old.count);
  for (uint32_t i = 0; old.count && i < aggregation->folded; i++) {
    Placing from = history->placings[i], to = table->placings[i];
    uint32_t words = accumulator_shape(aggregation->accumulators[i].kind).words;
    uint32_t from_word = from.offset - KEY_WORDS, to_word = to.offset - KEY_WORDS;
    copy_slot_words(&old, from_word, wider, to_word, words, worker);
    if (from.range.count)
      copy_slot_words(&old, from_word + words, wider,
                      to_word + words + (uint32_t)(from.range.low - to.range.low),
                      (uint32_t)from.range.count, worker);
  }
  if (old.count)
    copy_slot_words(&old, history->state_words, wider, state_words, lag_words, worker);
  worker->backend->wait(worker);
  if (old.reserved)
    worker->backend->memory->release(old.rows.words, old.reserved);
  memcpy(history->placings, table->placings, aggregation->folded * sizeof(Placing));
  history->state_words = state_words;
}

/* Counts the records of each group, which gives them their positions. */
static void count_records(History *history, const Visit *visit, const Fold *fold) {
  const Lifted *lifted = visit->lifted;
  Worker *worker = lifted->worker;
  array_extend(&history->rings, worker, fold->state_rows);
  FoldPart ones = {FOLD_ADD, .words = 1, .given = 1, .stride = 1, .mask = UINT64_MAX, .first = 1};
  if (lifted->bare) {
    LiftPresence presence = {.bare = lifted->bare, .ones = TAKE(worker, uint64_t, lifted->count)};
    worker_each(worker, STEP_LiftPresence, &presence, lifted->count);
    ones.values = presence.ones, ones.first = 0;
  }
  for (size_t i = 0; fold->groups && !worker->backend->is_gpu && i < fold->count; i++)
    __builtin_prefetch((Ring *)history->rings.rows.words + fold->groups[i], 1);
  Fold counting = *fold;
  counting.states = history->rings.rows.words, counting.stride = RING_WORDS;
  counting.parts = &ones, counting.part_count = 1;
  counting.results = (uint64_t *)visit->met;
  worker->backend->fold(worker, &counting);
}

static void move_rings(const History *history, Worker *worker, Visitors all, RingMove first) {
  for (RingMove move = first; move <= first + 1; move++)
    EACH(worker, MoveRings, all.count, all, move, history->reach, history->counts.kept);
}

/* Gives every record a slot. `*flags` gets what the plan found. */
static PlanRings find_slots(History *history, const Visit *visit, const Fold *fold,
                            uint32_t *flags) {
  const Lifted *lifted = visit->lifted;
  Worker *worker = lifted->worker;
  count_records(history, visit, fold);
  Ring *met = visit->met, *rings = (Ring *)history->rings.rows.words;
  bool has_few = history->counts.kept < BATCHES_OF_SLOTS * fold->count;
  PlanRings job = {
      .all = {fold->count, fold->rows, fold->groups, lifted->bare, met, .rings = rings},
      .reach = history->reach,
      .block = history->block,
      .most_kept = has_few ? UINT64_MAX : 2 * (history->reach + 1),
      .met = met,
      .counts = (SlotCounts *)&rings[FRESH_ROW]};
  if (job.block) {
    job.block_starts = visit->block_starts;
    job.block_ends = TAKE(worker, uint32_t, fold->count);
  }
  worker_each(worker, STEP_PlanRings, &job, fold->count);
  *flags = worker_tally(worker).flags;
  if (*flags & FOUND_SMALL_RING)
    worker_download(worker, &history->counts, job.counts, sizeof history->counts);
  array_extend(&history->slots, worker, LEAST_RING + history->counts.kept + history->counts.lent);
  job.all.slots = history->slots.rows;
  if (*flags & FOUND_SMALL_RING)
    move_rings(history, worker, job.all, RING_COPY);
  return job;
}

static void take_back_slots(History *history, Worker *worker, const PlanRings *plan) {
  if (!history->counts.lent)
    return;
  move_rings(history, worker, plan->all, RING_COPY_BACK);
  worker->backend->clear(worker, &plan->counts->lent, sizeof plan->counts->lent);
  history->slots.count -= history->counts.lent, history->counts.lent = 0;
}

/* Has each slot of the blocks that are now complete take in the later ones. */
static void finish_blocks(Worker *worker, const PlanRings *plan, const Fold *fold) {
  size_t count;
  MoveBlocks job = {plan->all, worker_list_flagged(worker, plan->block_ends, fold->count, &count),
                    .block = plan->block};
  count *= plan->block;
  job.rows = (States){TAKE(worker, uint64_t, count * fold->stride), fold->stride};
  job.starts = TAKE(worker, uint32_t, count);
  worker_each(worker, STEP_MoveBlocks, &job, count);

  FoldPart *parts = TAKE_ON_HOST(worker, FoldPart, fold->part_count);
  for (uint32_t i = 0; i < fold->part_count; i++) {
    FoldPart part = fold->parts[i];
    parts[i] = (FoldPart){part.op,
                          false,
                          part.of_limbs,
                          part.offset,
                          part.words,
                          0,
                          part.words,
                          fold->stride,
                          job.rows.words + part.offset,
                          UINT64_MAX,
                          .style = part.style};
  }
  Fold suffixes = {count,
                   NULL,
                   FIRST_GROUP + 1,
                   job.starts,
                   .states = TAKE(worker, uint64_t, (size_t)(FIRST_GROUP + 1) * fold->stride),
                   .results = TAKE(worker, uint64_t, count * fold->stride),
                   .stride = fold->stride,
                   .parts = parts,
                   .part_count = fold->part_count};
  worker->backend->clear(worker, suffixes.states,
                         (FIRST_GROUP + 1) * sizeof(uint64_t) * fold->stride);
  worker->backend->fold(worker, &suffixes);
  job.rows.words = suffixes.results, job.starts = NULL;
  worker_each(worker, STEP_MoveBlocks, &job, count);
}

static uint32_t pick_offset(const History *history, uint32_t accumulator) {
  return pick_text_offset(history->placings[accumulator]) - KEY_WORDS;
}

/* Without a table the fold has states of its own, and texts stay in the batch. */
static void fold_windows(History *history, Table *table, const Lifted *lifted, Fold fold,
                         const PlanRings *plan, bool ends_blocks) {
  Worker *worker = lifted->worker;
  const Aggregation *aggregation = lifted->aggregation;
  FoldParts parts = {(const FoldPart *)worker_view(worker, (const uint8_t *)fold.parts,
                                                   fold.part_count * sizeof *fold.parts),
                     fold.part_count};
  EACH(worker, FillSlots, fold.count, plan->all, parts);
  for (uint32_t i = 0; i < aggregation->folded; i++)
    PRODUCE(worker, KeepSlotTexts, table && lifted->feeds[i].has_long_texts ? fold.count : 0,
            &history->texts, plan->all, pick_offset(history, i));
  if (ends_blocks)
    finish_blocks(worker, plan, &fold);
  fold.resets = plan->block_starts;
  if (history->block && table)
    table_fold(table, worker, lifted->feeds, &fold);
  else if (history->block)
    worker->backend->fold(worker, &fold);
  EACH(worker, FoldSlots, fold.count, plan->all, parts, history->scan->window.rows,
       aggregation->exclusive, history->block != 0, {fold.results, fold.stride});
}

static uint32_t lag_offset(const History *history, uint32_t lag) {
  return history->state_words + lag * TEXT_WORDS;
}

static void pass_lags(History *history, const Visit *visit, Visitors all, bool keeps_texts) {
  Worker *worker = visit->lifted->worker;
  const Window *window = &history->scan->window;
  for (uint32_t i = 0; i < window->shift_count; i++) {
    uint32_t offset = lag_offset(history, i);
    EACH(worker, KeepLags, all.count, all, offset, visit->lags[i].values);
    if (worker_tally(worker).flags & FOUND_LONG_TEXT && keeps_texts)
      PRODUCE(worker, KeepSlotTexts, all.count, &history->texts, all, offset);
    EACH(worker, TakeLags, all.count, all, offset, window->shifts[i].distance,
         visit->lags[i].earlier);
  }
}

/* Copies the texts of the slots to a new arena, once the rest are many. */
static void drop_old_texts(History *history, Worker *worker, uint64_t turn) {
  const Array *slots = &history->slots;
  const Aggregation *aggregation = &history->scan->aggregation;
  size_t threshold = 2 * history->texts_in_use + slots->count * sizeof(Text) + LEAST_GARBAGE;
  if (turn <= history->turn_of_copying + worker->peers || arena_used(&history->texts) <= threshold)
    return;
  worker->backend->wait(worker);
  arena_free(&history->old_texts);
  arena_adopt(&history->old_texts, &history->texts);
  for (uint32_t i = 0; history->state_words && i < aggregation->folded; i++)
    if (accumulator_is_pick(aggregation->accumulators[i].kind))
      PRODUCE(worker, KeepTexts, slots->count, &history->texts, slots->rows,
              .offset = pick_offset(history, i));
  for (uint32_t i = 0; i < history->scan->window.shift_count; i++)
    PRODUCE(worker, KeepTexts, slots->count, &history->texts, slots->rows,
            .offset = lag_offset(history, i));
  history->texts_in_use = arena_used(&history->texts), history->turn_of_copying = turn;
}

static void take_records(History *history, Table *table, const Visit *visit, const Fold *fold) {
  uint32_t flags;
  PlanRings plan = find_slots(history, visit, fold, &flags);
  if (history->scan->window.frame == FRAME_ROWS)
    fold_windows(history, table, visit->lifted, *fold, &plan, flags & FOUND_WHOLE_BLOCK);
  pass_lags(history, visit, plan.all, table);
  take_back_slots(history, visit->lifted->worker, &plan);
}

/* Only the first records of a batch need earlier ones, and later batches need only its last. */
static bool leaves_middle(const History *history, const Lifted *lifted) {
  return worker_has_many_peers(lifted->worker) && !lifted->aggregation->key_count &&
         !lifted->bare && 2 * history->reach < lifted->count;
}

static Fold fold_of_ends(Worker *worker, Fold fold, size_t reach) {
  uint32_t *rows = TAKE(worker, uint32_t, 2 * reach), *groups = TAKE(worker, uint32_t, 2 * reach);
  for (size_t i = 0; i < 2 * reach; i++)
    rows[i] = (uint32_t)(i < reach ? i : fold.count - 2 * reach + i), groups[i] = FIRST_GROUP;
  fold.rows = rows, fold.groups = groups, fold.count = 2 * reach;
  return fold;
}

static History *own_history(History *history, const Worker *worker) {
  if (!history->own)
    history->own = allocate(worker->peers, sizeof(History *));
  History **own = &history->own[worker->index];
  return *own ? *own : (*own = history_open(history->scan));
}

Visit history_visit(const ScanPlan *scan, const Lifted *lifted, const Lag *lags, uint64_t number) {
  size_t count = scan_needs_history(scan) ? lifted->count : 0;
  return (Visit){lifted, lags, number, TAKE(lifted->worker, Ring, count),
                 TAKE(lifted->worker, uint32_t, count)};
}

void history_fold(History *history, Table *table, const Visit *visit, const Fold *all) {
  Worker *worker = visit->lifted->worker;
  if (!all->count)
    return;
  bool leaves = leaves_middle(history, visit->lifted);
  Snapshot layout = table_snapshot(table, worker, FRESH_ROW, 0);
  history->texts.memory = history->old_texts.memory = worker->backend->memory;
  follow_layout(history, worker, &layout);
  if (leaves)
    follow_layout(own_history(history, worker), worker, &layout);
  Fold fold = leaves ? fold_of_ends(worker, *all, history->reach) : *all;
  take_records(history, table, visit, &fold);
  drop_old_texts(history, worker, visit->number);
}

/* The whole batch is taken as if nothing came before it, and the first results are put back. */
void history_fold_middle(const History *history, const Visit *visit, Fold fold) {
  Worker *worker = visit->lifted->worker;
  const Window *window = &history->scan->window;
  if (!leaves_middle(history, visit->lifted))
    return;
  History *own = history->own[worker->index];
  size_t state_size = fold.stride * sizeof(uint64_t), texts_size = history->reach * sizeof(Text);
  const void *states = worker_upload(worker, fold.results, history->reach * state_size);
  const void **texts = TAKE_ON_HOST(worker, const void *, window->shift_count);
  for (uint32_t i = 0; i < window->shift_count; i++)
    texts[i] = worker_upload(worker, visit->lags[i].earlier, texts_size);

  size_t size = fold.state_rows * state_size;
  fold.states = memset(arena_take(&worker->scratch, size), 0, size);
  array_extend(&own->rings, worker, fold.state_rows);
  Ring *ring = (Ring *)own->rings.rows.words + FIRST_GROUP;
  ring->count = ring->settled = 0;
  take_records(own, NULL, visit, &fold);

  memcpy(fold.results, states, history->reach * state_size);
  for (uint32_t i = 0; i < window->shift_count; i++)
    memcpy(visit->lags[i].earlier, texts[i], texts_size);
}

Lag *lags_of_batch(const ScanPlan *scan, Batch *batch) {
  const Window *window = &scan->window;
  Lag *lags = TAKE_ON_HOST(batch->worker, Lag, window->shift_count);
  for (uint32_t i = 0; i < window->shift_count; i++)
    lags[i] = (Lag){vector_strings(&batch->columns[window->shifts[i].column]),
                    TAKE(batch->worker, Text, batch->rows.count)};
  return lags;
}

void lags_finish(const ScanPlan *scan, const Lifted *lifted, const Lag *lags, Result *results) {
  Worker *worker = lifted->worker;
  for (uint32_t i = 0; i < scan->window.shift_count; i++) {
    Span *values = TAKE(worker, Span, lifted->count);
    EACH(worker, TextSpans, lifted->count, {(uint64_t *)lags[i].earlier, TEXT_WORDS},
         .spans = values);
    set_shifted(scan, worker, &scan->window.shifts[i], values, lifted->count, results);
  }
}
