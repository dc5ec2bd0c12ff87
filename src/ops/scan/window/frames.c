/* Running the steps of record/windows/frames.h. */
#include "ops/scan/window/frames.h"

static Ordinals take_ordinals(const View *view, uint32_t words) {
  return (Ordinals){TAKE(view->worker, int64_t, view->count * words),
                    TAKE(view->worker, int64_t, view->count * words), words};
}

static Ordinals ordinals_of_times(const ScanPlan *scan, const View *view, bool descending) {
  ListInstants job = {view->items,
                      descending,
                      scan->backward,
                      scan->window.width->duration,
                      time_zone_on(view->worker, &scan->plan->input),
                      take_ordinals(view, INSTANT_WORDS)};
  job.to_bound.count *= descending != scan->backward ? 1 : -1;
  worker_each(view->worker, STEP_ListInstants, &job, view->count);
  return job.ordinals;
}

static Ordinals ordinals_of_numbers(const ScanPlan *scan, const View *view, Vector *columns,
                                    bool descending) {
  Worker *worker = view->worker;
  ExactColumn values = range_numbers(scan, columns), width = scan->window.width->exact;
  width.words = (uint64_t *)worker_constant(worker, width.words,
                                            (1 + (size_t)width.range.count) * sizeof *width.words);
  ExactColumn bounds =
      operate_exactly(worker, view->count, descending != scan->backward ? OP_ADD : OP_SUBTRACT,
                      values, width, NONE);
  LimbRange range = ranges_covered(ranges_covered(values.range, bounds.range), width.range);
  ListMagnitudes job = {values,     bounds,         range,
                        descending, scan->backward, take_ordinals(view, 1 + (uint32_t)range.count)};
  worker_each(worker, STEP_ListMagnitudes, &job, view->count);
  return job.ordinals;
}

Frames frames_find(const ScanPlan *scan, const View *view, Vector *columns) {
  const Window *window = &scan->window;
  size_t count = view->end - view->start;
  FindFrames job = {view->groups,
                    view->start,
                    count,
                    window->rows,
                    .exclusive = scan->aggregation.exclusive,
                    .frames = TAKE(view->worker, Extent, count)};
  if (window->frame == FRAME_RANGE) {
    bool descending = window->order->keys->descending;
    job.ordinals = window->is_of_times ? ordinals_of_times(scan, view, descending)
                                       : ordinals_of_numbers(scan, view, columns, descending);
  }
  worker_each(view->worker, STEP_FindFrames, &job, part_count(count, FRAME_TILE));
  Tally tally = worker_tally(view->worker);
  return (Frames){job.frames, tally.longest, tally.flags & FOUND_FRAME_AT_START,
                  tally.flags & FOUND_FRAME_AT_END};
}

Fold plan_lone_fold(const Lifted *lifted, Snapshot *layout) {
  Worker *worker = lifted->worker;
  Table *table = table_open(lifted->aggregation, worker, true);
  Fold fold = table_plan_fold(table, worker, lifted->feeds, lifted->count);
  *layout = table_snapshot(table, worker, FRESH_ROW, 0);
  worker->backend->wait(worker);
  table_close(table);
  fold.states = layout->states.words = NULL;
  return fold;
}

static bool can_be_undone(FoldOp op) { return op == FOLD_ADD || op == FOLD_XOR; }

static void fold_sums(Worker *worker, Fold fold, const Frames *frames, const Snapshot *into) {
  FoldPart *parts = TAKE_ON_HOST(worker, FoldPart, fold.part_count), *end = parts;
  for (const FoldPart *part = fold.parts; part < fold.parts + fold.part_count; part++)
    if (can_be_undone(part->op))
      *end = *part, end->exclusive = end->of_limbs = false, end++;
  if (end == parts)
    return;
  /* The fold's two states, a row of zeros, and then the sums through each item. */
  const size_t zeros = FIRST_GROUP + 2;
  fold.states = TAKE(worker, uint64_t, (zeros + fold.count) * fold.stride);
  worker->backend->clear(worker, fold.states, zeros * fold.stride * sizeof(uint64_t));
  fold.results = fold.states + zeros * fold.stride;
  fold.parts = parts, fold.part_count = (uint32_t)(end - parts);
  worker->backend->fold(worker, &fold);
  for (const FoldPart *part = parts; part < end; part++)
    EACH(worker, SubtractPrefixes, into->count, frames->frames,
         fold.results - fold.stride + part->offset, into->states.words + part->offset, fold.stride,
         part->words, part->op == FOLD_XOR);
}

/* Only as many levels are made as the longest frame can use. */
static void fold_choices(Worker *worker, Choices values, size_t value_count, const Frames *frames,
                         States into, size_t count) {
  uint32_t words = choice_words(values.op), most_blocks = frames->longest / CHOICE_BLOCK;
  size_t blocks = most_blocks > 1 ? value_count / CHOICE_BLOCK : 0;
  size_t levels = blocks ? (size_t)(64 - leading_zeros(most_blocks)) : 0;
  uint64_t *table = TAKE(worker, uint64_t, levels * blocks * words);
  Choices from = values;
  for (size_t level = 0, gap = 0; level < levels; gap = (size_t)1 << level++) {
    uint64_t *made = table + level * blocks * words;
    EACH(worker, ChooseInBlocks, blocks + 1 - ((size_t)1 << level), from, gap, made);
    from.values = made, from.stride = words;
  }
  EACH(worker, ChooseInFrames, count, frames->frames, values,
       {values.op, values.style, table, words}, blocks, into.words, into.stride);
}

Snapshot frames_fold(const Lifted *lifted, const Frames *frames, size_t count) {
  Worker *worker = lifted->worker;
  Snapshot states;
  Fold fold = plan_lone_fold(lifted, &states);
  if (!worker_charge(worker, 2 * lifted->count * fold.stride * sizeof(uint64_t)))
    return states;
  states.states.words = TAKE(worker, uint64_t, count * fold.stride), states.count = count;
  fold_sums(worker, fold, frames, &states);
  for (const FoldPart *part = fold.parts; part < fold.parts + fold.part_count; part++)
    for (uint32_t word = 0; !can_be_undone(part->op) && word < part->words;
         word += choice_words(part->op))
      fold_choices(worker, (Choices){part->op, part->style, part->values + word, part->stride},
                   lifted->count, frames,
                   (States){states.states.words + part->offset + word, fold.stride}, count);
  return states;
}
