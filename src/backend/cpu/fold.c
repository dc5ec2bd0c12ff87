/* Folds a batch on one thread, a word or a sum of the state at a time. */
#include "backend/cpu/cpu.h"

/* Records whose values, states and results stay in the first cache from one word to the next. */
enum { TILE = 192 };

enum {
  CACHED_WORDS = 128 << 10, /* of states that need no prefetching */
  PREFETCHED_PARTS = 12
};

typedef struct {
  size_t begin, end;
} Tile;

/* The loops below are each built for constant flags, so that only the work remains in them. */
typedef struct {
  bool grouped, results;
  bool general; /* perhaps with resets, backward, or of some rows only */
} Shape;

RECORD_HOT size_t place_at(const Fold *fold, Shape shape, size_t nth) {
  return shape.general && fold->backward ? fold->count - 1 - nth : nth;
}

RECORD_HOT size_t row_at(const Fold *fold, Shape shape, size_t place) {
  return shape.general && shape.grouped && fold->rows ? fold->rows[place] : place;
}

/* Where one word's values come from, in a form that needs no branch. */
typedef struct {
  const uint64_t *values;
  size_t stride;
  uint64_t mask, first, step;
} Supply;

RECORD_HOT Supply supply_of(const FoldPart *part, uint32_t word) {
  bool is_given = word - part->skipped < part->given;
  if (is_given && part->values)
    return (Supply){part->values + word - part->skipped, part->stride, part->mask, 0, 0};
  return (Supply){&part->mask, 0, 0, is_given ? part->first : 0, is_given ? part->step : 0};
}

RECORD_HOT void fold_words(const Fold *shared, const FoldPart *part, uint32_t word, FoldOp op,
                           Shape shape, Tile tile) {
  const Fold fold = *shared;
  const Supply supply = supply_of(part, word);
  uint64_t *states = fold.states + part->offset + word, fresh = states[FRESH_ROW];
  uint64_t *results = shape.results ? fold.results + part->offset + word : NULL;
  uint64_t only = states[fold.stride], exclusive = -(uint64_t)part->exclusive;
  for (size_t nth = tile.begin; nth < tile.end; nth++) {
    size_t place = place_at(&fold, shape, nth), row = row_at(&fold, shape, place);
    uint64_t *state = shape.grouped ? states + (size_t)fold.groups[place] * fold.stride : &only;
    uint64_t before = shape.general && fold.resets && fold.resets[row] ? fresh : *state;
    uint64_t value =
        (supply.values[row * supply.stride] & supply.mask) + supply.first + row * supply.step;
    uint64_t after = fold_word(op, before, value);
    *state = after;
    if (shape.results)
      results[row * fold.stride] = after ^ ((after ^ before) & exclusive);
  }
  if (!shape.grouped)
    states[fold.stride] = only;
}

enum { MAX_FUSED_LIMBS = 4, MAX_COPIED_LIMBS = 8 /* that go to the results one at a time */ };

/* Whether a part is the traits of a sum whose limbs come next, and few of them take values. */
RECORD_HOT bool is_narrow_sum(const Fold *fold, const FoldPart *part) {
  return part + 1 < fold->parts + fold->part_count && part[1].of_limbs &&
         part[1].given - 1 < MAX_FUSED_LIMBS &&
         (!fold->results || part[1].words <= MAX_COPIED_LIMBS);
}

/* The traits and the `given` limbs in one pass. */
RECORD_HOT void fold_sum(const Fold *shared, const FoldPart *part, uint32_t given, Shape shape,
                         Tile tile) {
  const Fold fold = *shared;
  const size_t stride = part->stride, lead = 1 + part[1].skipped;
  const uint64_t *traits = part->values, *limbs = part[1].values;
  const bool exclusive = part->exclusive;
  uint64_t *states = fold.states + part->offset, only[1 + MAX_FUSED_LIMBS];
  uint64_t *results = shape.results ? fold.results + part->offset : NULL;
#define FOR_FUSED_WORDS                                                                            \
  _Pragma("GCC unroll 5") for (size_t k = 0, at = 0; k <= given; at = lead + k++)
  FOR_FUSED_WORDS only[k] = states[fold.stride + at];
  for (size_t nth = tile.begin; nth < tile.end; nth++) {
    size_t place = place_at(&fold, shape, nth), row = row_at(&fold, shape, place);
    uint64_t *state = shape.grouped ? states + (size_t)fold.groups[place] * fold.stride : NULL;
    bool resets = shape.general && fold.resets && fold.resets[row];
    FOR_FUSED_WORDS {
      uint64_t *word = shape.grouped ? &state[at] : &only[k], before = resets ? states[at] : *word;
      uint64_t value = k ? limbs[row * stride + k - 1] : traits[row * stride];
      /* The traits of one long sum seldom change, and a branch spares waiting for them. */
      bool stays = !shape.grouped && !shape.general &&
                   LIKELY(value <= before && !(value & ~before & TRAIT_FLAGS));
      uint64_t after = *word = k ? before + value : stays ? before : traits_join(before, value);
      if (shape.results)
        results[row * fold.stride + at] = exclusive ? before : after;
    }
  }
  if (!shape.grouped)
    FOR_FUSED_WORDS states[fold.stride + at] = only[k];
#undef FOR_FUSED_WORDS
}

RECORD_HOT void fold_narrow_sum(const Fold *fold, const FoldPart *part, Shape shape, Tile tile) {
  const FoldPart *limbs = part + 1;
  if (limbs->given == 1)
    fold_sum(fold, part, 1, shape, tile);
  else if (limbs->given == 2)
    fold_sum(fold, part, 2, shape, tile);
  else if (limbs->given == 3)
    fold_sum(fold, part, 3, shape, tile);
  else
    fold_sum(fold, part, MAX_FUSED_LIMBS, shape, tile);
  for (uint32_t word = 0; shape.results && word < limbs->words; word++)
    if (word - limbs->skipped >= limbs->given)
      fold_words(fold, limbs, word, FOLD_ADD, shape, tile);
}

/* Limbs that are too many to be taken one at a time. */
RECORD_HOT void fold_wide_limbs(const Fold *fold, const FoldPart *part, Shape shape, Tile tile) {
  typedef uint64_t Two __attribute__((vector_size(2 * sizeof(uint64_t)), aligned(8), may_alias));
  size_t given = part->given, size = part->words * sizeof(uint64_t);
  uint64_t *states = fold->states + part->offset;
  for (size_t nth = tile.begin; nth < tile.end; nth++) {
    size_t place = place_at(fold, shape, nth), row = row_at(fold, shape, place), k = 0;
    uint64_t *state =
        states + (size_t)(shape.grouped ? fold->groups[place] : FIRST_GROUP) * fold->stride;
    uint64_t *result = shape.results ? fold->results + row * fold->stride + part->offset : NULL;
    uint64_t *sums = state + part->skipped;
    const uint64_t *limbs = part->values + row * part->stride;
    if (shape.general && fold->resets && fold->resets[row])
      memcpy(state, states, size);
    /* Copying first spares a wait for the limbs that have just been written. */
    if (shape.results)
      memcpy(result, state, size);
#pragma GCC unroll 4
    for (; k + 2 <= given; k += 2)
      *(Two *)(sums + k) += *(const Two *)(limbs + k);
    for (; k < given; k++)
      sums[k] += limbs[k];
    for (k = 0; shape.results && !part->exclusive && k < given; k++)
      result[part->skipped + k] += limbs[k];
  }
}

/* Picks and products. */
RECORD_HOT void fold_wholes(const Fold *shared, const FoldPart *part, FoldOp op, Shape shape,
                            Tile tile) {
  const Fold fold = *shared;
  const FoldPart source = *part;
  size_t size = op == FOLD_PRODUCT ? sizeof(Product) : sizeof(Pick);
  uint64_t *states = fold.states + part->offset;
  for (size_t nth = tile.begin; nth < tile.end; nth++) {
    size_t place = place_at(&fold, shape, nth), row = row_at(&fold, shape, place);
    uint64_t *state =
        states + (size_t)(shape.grouped ? fold.groups[place] : FIRST_GROUP) * fold.stride;
    uint64_t *result = shape.results ? fold.results + row * fold.stride + source.offset : NULL;
    const Pick *value = part_pick(&source, row);
    if (shape.general && fold.resets && fold.resets[row])
      memcpy(state, states, size);
    if (shape.results && source.exclusive)
      memcpy(result, state, size);
    if (op == FOLD_PRODUCT)
      product_absorb((Product *)state, (const Product *)value);
    else if (pick_wins(op, source.style, (const Pick *)state, value))
      memcpy(state, value, size);
    if (shape.results && !source.exclusive)
      memcpy(result, state, size);
  }
}

RECORD_HOT void fold_part(const Fold *fold, const FoldPart *part, FoldOp op, Shape shape,
                          Tile tile) {
  if (!folds_words(op))
    fold_wholes(fold, part, op, shape, tile);
  else if (op == FOLD_ADD && part->of_limbs && (!shape.results || part->words > MAX_COPIED_LIMBS))
    fold_wide_limbs(fold, part, shape, tile);
  else
    for (uint32_t word = 0; word < part->words; word++)
      if (shape.results || word - part->skipped < part->given)
        fold_words(fold, part, word, op, shape, tile);
}

RECORD_HOT void fold_tile(const Fold *fold, Shape shape, Tile tile) {
  for (const FoldPart *part = fold->parts; part < fold->parts + fold->part_count; part++) {
    if (is_narrow_sum(fold, part)) {
      fold_narrow_sum(fold, part++, shape, tile);
      continue;
    }
    switch (part->op) {
#define CASE(op)                                                                                   \
  case op:                                                                                         \
    fold_part(fold, part, op, shape, tile);                                                        \
    break;
      CASE(FOLD_ADD)
      CASE(FOLD_OR)
      CASE(FOLD_XOR)
      CASE(FOLD_MAX)
      CASE(FOLD_TRAITS)
      CASE(FOLD_LEAST)
      CASE(FOLD_GREATEST)
      CASE(FOLD_FIRST)
      CASE(FOLD_LAST)
      CASE(FOLD_PRODUCT)
#undef CASE
    }
  }
}

/* Finding a batch's groups has fetched their states, but a batch outgrows the nearest caches. Of
 * a few wide sums, only the limbs that take values are wanted. */
RECORD_HOT void prefetch_states(const Fold *fold, Tile tile) {
  for (size_t place = tile.begin; place < tile.end; place++) {
    const uint64_t *state = fold->states + (size_t)fold->groups[place] * fold->stride;
    if (fold->stride <= PREFETCHED_STATE || fold->part_count > PREFETCHED_PARTS) {
      prefetch_state(state, fold->stride);
      continue;
    }
    for (const FoldPart *part = fold->parts; part < fold->parts + fold->part_count; part++)
      __builtin_prefetch(state + part->offset + part->skipped, 1);
  }
}

RECORD_HOT void fold_parts(const Fold *fold, Shape shape) {
  for (size_t begin = 0; begin < fold->count; begin += TILE) {
    Tile tile = {begin, LESSER(begin + TILE, fold->count)};
    if (shape.grouped && !fold->backward && fold->state_rows * fold->stride > CACHED_WORDS)
      prefetch_states(fold, tile);
    fold_tile(fold, shape, tile);
  }
}

void cpu_fold(Worker *worker, const Fold *fold) {
  (void)worker;
  bool general = fold->resets || fold->backward;
  if (fold->groups && fold->results)
    fold_parts(fold, (Shape){true, true, true});
  else if (fold->groups)
    fold_parts(fold, (Shape){true, false, false});
  else if (fold->results && general)
    fold_parts(fold, (Shape){false, true, true});
  else if (fold->results)
    fold_parts(fold, (Shape){false, true, false});
  else
    fold_parts(fold, (Shape){false, false, false});
}
