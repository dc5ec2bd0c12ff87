/* The frame of a record is the sorted records that its result is made of. Sums over a frame are
 * differences of prefix sums. What cannot be subtracted, such as a minimum, comes from a sparse
 * table of blocks. Neither costs more for a wider frame. */
#pragma once

#include "record/accumulators/fold.h"
#include "record/windows/items.h"

/* Of a frame or a group, among the items at hand. */
typedef struct {
  uint32_t start, end;
} Extent;

/* A frame reaches the first item at hand, or the last, and so may go on beyond it. */
enum { FOUND_FRAME_AT_START = 1 << 16, FOUND_FRAME_AT_END = 1 << 17 };

/* For --range: each item's value, and the greatest that is too far back for its frame. Both are
 * `words` signed words that compare from the first, and that rise in the order of the items. */
typedef struct {
  int64_t *values, *bounds;
  uint32_t words;
} Ordinals;

enum { INSTANT_WORDS = 2 };

typedef struct {
  const Item *items;
  bool descending, backward;
  Duration to_bound;
  const Zone *zone;
  Ordinals ordinals;
} ListInstants;

RECORD_HOT void list_instant(const ListInstants *job, size_t i, StepThread *thread) {
  (void)thread;
  int64_t *value = job->ordinals.values + i * INSTANT_WORDS;
  int64_t *bound = job->ordinals.bounds + i * INSTANT_WORDS;
  int64_t sign = job->descending != job->backward ? -1 : 1;
  Time time = instant_read(job->items[i], job->descending, job->backward);
  if (UNLIKELY(time.seconds == NO_SECONDS)) {
    value[0] = bound[0] = job->backward ? INT64_MIN : INT64_MAX;
    value[1] = 0, bound[1] = -1;
    return;
  }
  Time limit = time_add(job->zone, time, job->to_bound);
  value[0] = sign * time.seconds, value[1] = sign * time.nanos;
  bound[0] = sign * limit.seconds, bound[1] = sign * limit.nanos;
}

/* The first word says whether a number is missing or infinite. The rest are the limbs of `range`
 * from the highest, and there is at least one. */
typedef struct {
  ExactColumn values, bounds;
  LimbRange range;
  bool descending, backward;
  Ordinals ordinals;
} ListMagnitudes;

RECORD_HOT void list_magnitude(const ListMagnitudes *job, size_t i, StepThread *thread) {
  (void)thread;
  int64_t *value = job->ordinals.values + i * job->ordinals.words;
  int64_t *bound = job->ordinals.bounds + i * job->ordinals.words;
  int64_t sign = job->descending != job->backward ? -1 : 1;
  uint64_t traits = *column_traits(&job->values, i);
  int64_t kind = traits & TRAIT_PRESENT ? sign * infinity_sign(traits) : job->backward ? -2 : 2;
  value[0] = bound[0] = kind;
  for (int k = 1; k <= job->range.count; k++) {
    int place = job->range.low + job->range.count - k;
    value[k] = kind ? 0 : sign * limb_at(&job->values, i, place);
    bound[k] = kind ? -1 : sign * limb_at(&job->bounds, i, place);
  }
}

/* Finds the frames of `count` items from `first`, a tile to a step, so that each search starts from
 * the result of the one before. Without ordinals a frame is so many `rows`. */
enum { FRAME_TILE = 16 };

typedef struct {
  Segments groups;
  size_t first, count;
  uint64_t rows;
  Ordinals ordinals;
  bool exclusive;
  Extent *frames;
} FindFrames;

RECORD_HOT bool ordinal_is_above(const Ordinals *ordinals, size_t i, const int64_t *limit) {
  const int64_t *value = ordinals->values + i * ordinals->words;
  uint32_t k = 0;
  while (UNLIKELY(value[k] == limit[k]) && k + 1 < ordinals->words)
    k++;
  return value[k] > limit[k];
}

/* The first item from `low` whose value is above the limit, or `high`. It gallops, so a near one is
 * found at once. */
RECORD_HOT size_t first_above(const Ordinals *ordinals, size_t low, size_t high,
                              const int64_t *limit) {
  for (size_t leap = 1; low < high;) {
    size_t probe = LESSER(low + leap - 1, (low + high) / 2);
    if (ordinal_is_above(ordinals, probe, limit))
      high = probe;
    else
      low = probe + 1, leap *= 2;
  }
  return low;
}

/* `before` is a frame of the same group. Bounds can fall back, as a month before the 31st does. */
RECORD_HOT Extent frame_of_range(const FindFrames *job, size_t i, Extent group, Extent before) {
  const Ordinals *ordinals = &job->ordinals;
  const int64_t *bound = ordinals->bounds + i * ordinals->words;
  if (before.start > group.start && UNLIKELY(ordinal_is_above(ordinals, before.start - 1, bound)))
    before.start = group.start;
  Extent frame = {(uint32_t)first_above(ordinals, before.start, i, bound), (uint32_t)i};
  if (!job->exclusive)
    frame.end = (uint32_t)first_above(ordinals, GREATER(before.end, i + 1), group.end,
                                      ordinals->values + i * ordinals->words);
  return frame;
}

RECORD_HOT void find_frames(const FindFrames *job, size_t tile, StepThread *thread) {
  Extent frame = {0, 0};
  for (size_t row = tile * FRAME_TILE; row < LESSER((tile + 1) * FRAME_TILE, job->count); row++) {
    size_t i = job->first + row;
    const uint32_t *starts = job->groups.starts + segment_of(&job->groups, i);
    Extent group = {starts[0], starts[1]};
    if (job->ordinals.words) {
      frame.start = GREATER(frame.start, group.start);
      frame = frame_of_range(job, i, group, frame);
      thread->tally.flags |= frame.end == job->groups.items ? FOUND_FRAME_AT_END : 0;
    } else {
      frame.end = (uint32_t)i + !job->exclusive;
      frame.start = frame.end - (uint32_t)LESSER(frame.end - group.start, job->rows);
    }
    thread->tally.flags |= frame.start ? 0 : FOUND_FRAME_AT_START;
    thread->tally.longest = GREATER(thread->tally.longest, frame.end - frame.start);
    job->frames[row] = frame;
  }
}

/* Row i of the prefixes holds the sums of the items before item i. */
typedef struct {
  const Extent *frames;
  const uint64_t *prefixes;
  uint64_t *states;
  uint32_t stride, words;
  bool by_xor;
} SubtractPrefixes;

RECORD_HOT void subtract_prefixes(const SubtractPrefixes *job, size_t row, StepThread *thread) {
  (void)thread;
  Extent frame = job->frames[row];
  const uint64_t *start = job->prefixes + (size_t)frame.start * job->stride;
  const uint64_t *end = job->prefixes + (size_t)frame.end * job->stride;
  for (uint32_t k = 0; k < job->words; k++)
    job->states[row * job->stride + k] = job->by_xor ? end[k] ^ start[k] : end[k] - start[k];
}

/* What a fold comes to that may absorb a value twice, and in any order: a Pick, or else one word,
 * which is held as a Pick's order. */
typedef struct {
  FoldOp op;
  const NumberStyle *style;
  const uint64_t *values;
  uint32_t stride;
} Choices;

RECORD_HOT uint32_t choice_words(FoldOp op) { return folds_words(op) ? 1 : PICK_WORDS; }

RECORD_HOT void choose_among(const Choices *choices, size_t start, size_t end, Pick *best) {
  const uint64_t *value = choices->values + start * choices->stride;
  if (choices->op == FOLD_TRAITS) {
    for (; start < end; start++, value += choices->stride)
      best->order = traits_join(best->order, *value);
    return;
  }
  for (; start < end; start++, value += choices->stride)
    if (folds_words(choices->op))
      best->order = fold_word(choices->op, best->order, *value);
    else if (pick_wins(choices->op, choices->style, best, (const Pick *)value))
      *best = *(const Pick *)value;
}

RECORD_HOT void choice_store(FoldOp op, const Pick *best, uint64_t *to) {
  if (folds_words(op))
    *to = best->order;
  else
    *(Pick *)to = *best;
}

/* Level k of the table has the choice among 2^k blocks from each block on. */
enum { CHOICE_BLOCK = 8 };

/* Makes level 0 from the values, or with a `gap` of 2^k blocks level k + 1 from level k. */
typedef struct {
  Choices from;
  size_t gap;
  uint64_t *level;
} ChooseInBlocks;

RECORD_HOT void choose_in_block(const ChooseInBlocks *job, size_t block, StepThread *thread) {
  (void)thread;
  Pick best = {0, 0, {0, 0}};
  if (job->gap) {
    choose_among(&job->from, block, block + 1, &best);
    choose_among(&job->from, block + job->gap, block + job->gap + 1, &best);
  } else {
    choose_among(&job->from, block * CHOICE_BLOCK, (block + 1) * CHOICE_BLOCK, &best);
  }
  choice_store(job->from.op, &best, job->level + block * choice_words(job->from.op));
}

typedef struct {
  const Extent *frames;
  Choices values, table;
  size_t blocks; /* in a level; 0 if no frame needs the table */
  uint64_t *states;
  uint32_t stride;
} ChooseInFrames;

RECORD_HOT void choose_in_frame(const ChooseInFrames *job, size_t row, StepThread *thread) {
  (void)thread;
  Extent frame = job->frames[row];
  size_t first = (frame.start + CHOICE_BLOCK - 1) / CHOICE_BLOCK, end = frame.end / CHOICE_BLOCK;
  Pick best = {0, 0, {0, 0}};
  if (job->blocks && first < end) {
    size_t level = (size_t)(63 - leading_zeros(end - first));
    size_t left = level * job->blocks + first, right = left + end - first - ((size_t)1 << level);
    choose_among(&job->table, left, left + 1, &best);
    choose_among(&job->table, right, right + 1, &best);
    choose_among(&job->values, end * CHOICE_BLOCK, frame.end, &best);
    frame.end = (uint32_t)(first * CHOICE_BLOCK);
  }
  choose_among(&job->values, frame.start, frame.end, &best);
  choice_store(job->values.op, &best, job->states + row * job->stride);
}
