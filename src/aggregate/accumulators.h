/* The accumulators that a job's operations need, each once, and what each takes from a batch. */
#pragma once

#include "exec/vector.h"

typedef struct {
  AccumulatorKind kind;
  uint32_t vector; /* or NONE */
  bool numeric;    /* its operand must be numbers */
} Accumulator;

typedef struct {
  const Plan *plan;
  Type *types;               /* of the operands */
  Accumulator *accumulators; /* those that fold, then the collections */
  uint32_t count, folded;
  uint32_t
      first_only; /* so many come first that a group's first record decides, of one part each */
  /* For each aggregate, its operation's accumulator and those that go with it, or NONE. */
  struct AggregateAccumulators {
    uint32_t main, terms, squares;
  } * of_aggregate;
  uint32_t first_row;  /* or NONE */
  uint32_t *spellings; /* of each -G column; NULL if a group's key is its spelling */
  bool ordered;        /* some accumulator must absorb records one after another */
  bool needs_host;     /* for such an accumulator, or for the keys */
} Accumulators;

/* For a reduction, also what is needed to write keys and to order groups. */
Accumulators *accumulators_plan(const Plan *plan, bool reduces);

/* Whether the value of the one -G column serves as the key, unencoded. */
bool key_is_spelling(const Plan *plan);

/* How an accumulator's words are folded. */
typedef struct {
  FoldOp op;
  uint32_t words; /* for a sum, besides its limbs */
  bool has_limbs;
} AccumulatorShape;
static inline AccumulatorShape accumulator_shape(AccumulatorKind kind) {
  static const AccumulatorShape SHAPES[ACCUMULATOR_SORTED] = {
      [ACCUMULATOR_ROWS] = {FOLD_ADD, 1, false},
      [ACCUMULATOR_PRESENT] = {FOLD_ADD, 1, false},
      [ACCUMULATOR_TERMS] = {FOLD_ADD, 1, false},
      [ACCUMULATOR_FIRST_ROW] = {FOLD_MAX, 1, false},
      [ACCUMULATOR_SUM] = {FOLD_TRAITS, 1, true},
      [ACCUMULATOR_SQUARES] = {FOLD_TRAITS, 1, true},
      [ACCUMULATOR_AND] = {FOLD_OR, BITS_WORDS, false},
      [ACCUMULATOR_OR] = {FOLD_OR, BITS_WORDS, false},
      [ACCUMULATOR_XOR] = {FOLD_XOR, BITS_WORDS, false},
      [ACCUMULATOR_LEAST] = {FOLD_LEAST, PICK_WORDS, false},
      [ACCUMULATOR_GREATEST] = {FOLD_GREATEST, PICK_WORDS, false},
      [ACCUMULATOR_FIRST] = {FOLD_FIRST, PICK_WORDS, false},
      [ACCUMULATOR_LAST] = {FOLD_LAST, PICK_WORDS, false},
      [ACCUMULATOR_PREVIOUS] = {FOLD_LAST, PICK_WORDS, false},
      [ACCUMULATOR_SPELLING] = {FOLD_FIRST, PICK_WORDS, false},
      [ACCUMULATOR_PRODUCT] = {FOLD_PRODUCT, PRODUCT_WORDS, false},
  };
  return SHAPES[kind];
}

static inline bool accumulator_is_pick(AccumulatorKind kind) {
  return !folds_words(accumulator_shape(kind).op) && kind != ACCUMULATOR_PRODUCT;
}

/* What one accumulator absorbs: rows of words, or without any the words `first`, `first + step`...
 */
typedef struct {
  ExactColumn column;
  uint64_t mask, first, step;
  bool has_long_texts;
} Feed;

/* Turning a batch's operands into feeds. */
typedef struct {
  const Accumulators *accumulators;
  Worker *worker;
  Vector *vectors;
  const uint8_t *bare;
  size_t count;
  uint64_t first, step; /* the records' indexes are `first`, `first + step`... */
  Feed *feeds;          /* the result */
} Lifting;

/* Gives the feeds, those of spellings empty. Faults are left in the worker. */
Feed *accumulators_lift(Lifting *lifting);

/* Adds the spellings of the keys, which only a batch that founds a group has use for. */
void accumulators_lift_spellings(const Lifting *lifting);

/* A value that will be rounded, converted or interpolated must be fit for arithmetic. */
NumberUse pick_use(const Plan *plan, const Accumulator *accumulator);

/* The style that an operand's numbers are spelt in. */
const NumberStyle *vector_style(const Executor *executor, uint32_t vector);
