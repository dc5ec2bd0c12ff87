/* What a scan or a reduction keeps for each group: the accumulators that its aggregates need, each
 * once. A group's state is its key followed by them. */
#pragma once

#include "plan/plan.h"
#include "record/accumulators/lift.h"
#include "record/keys/ordering.h"

/* One result of -a. */
typedef struct {
  const Operation *operation;
  uint32_t column;  /* the operand, or NONE */
  uint32_t partner; /* the second operand, if the operation takes pairs */
  bool as_text;     /* the operand is marked `:s` */
  bool as_time;     /* or `:t` */
  bool omits_words; /* it may be any text, in which a word such as NA is missing */
  /* pNN: the quantile is parameter / 10^parameter_scale, 0 to 1, with a scale up to 18; median is
   * 5 and 1. ntileN: the parameter is N. */
  uint64_t parameter;
  int parameter_scale;
  uint32_t main, terms, squares; /* its accumulators, or NONE */
  uint32_t cubes, fourth_powers, partner_sum, partner_squares, cross_products; /* if it has them */
} Aggregate;

typedef struct {
  AccumulatorKind kind;
  uint32_t column;           /* or NONE */
  bool numeric;              /* its values must be numbers, or times */
  bool as_time, omits_words; /* as in its Aggregate */
  bool gives_mode, gives_list;
  bool is_paired; /* it takes only the records that also have a number in the column `partner` */
  uint32_t partner;
  uint32_t twin; /* an earlier accumulator of the same column, or NONE */
} Accumulator;

typedef struct {
  const Plan *plan;
  const Ordering *grouping; /* -G, as keys that are equal within a group; NULL without it */
  const uint32_t *keys;     /* the columns of -G */
  uint32_t key_count;
  bool adjacent;  /* --runs: only neighbours share a group */
  bool exclusive; /* gscan -x */

  /* From aggregation_finish. */
  Aggregate *aggregates;
  uint32_t aggregate_count;
  /* The accumulators that fold come first, and then the collections, which
   * keep every value. */
  Accumulator *accumulators;
  uint32_t count, folded;
  uint32_t first_only;  /* the leading accumulators, which only a group's first record changes */
  uint32_t first_row;   /* the accumulator of that record's index, or NONE */
  uint32_t row_count;   /* the accumulator that counts a group's records, or NONE */
  uint32_t *spellings;  /* the accumulator of each key as first spelt; NULL if key_is_spelling */
  bool key_is_spelling; /* the values of -G serve as the key: one as it is, or several joined */
  bool ordered;         /* some accumulator must absorb records one after another */
  bool needs_host;      /* for such an accumulator, or for the keys */
} Aggregation;

/* What a reduction needs besides its aggregates. */
typedef struct {
  bool writes_groups;     /* and so their keys, in the order of their first records */
  bool compares_first;    /* --top */
  bool counts_open_group; /* it writes groups as they end, and so must tell the last one's values */
  bool may_join_keys;     /* no state file is involved, in which several keys are encoded */
} GroupNeeds;

void aggregation_finish(Aggregation *aggregation, Aggregate *aggregates, uint32_t count,
                        GroupNeeds needs);

static inline uint32_t collection_count(const Aggregation *aggregation) {
  return aggregation->count - aggregation->folded;
}

/* Whether an accumulator of this kind takes a column of times as it takes one of numbers. */
static inline bool accumulator_takes_times(AccumulatorKind kind) {
  return kind == ACCUMULATOR_LEAST || kind == ACCUMULATOR_GREATEST || kind == ACCUMULATOR_PREVIOUS;
}

/* Whether two accumulators of one column read its values alike. */
static inline bool accumulators_read_alike(const Accumulator *a, const Accumulator *b) {
  return a->numeric == b->numeric && a->as_time == b->as_time && a->omits_words == b->omits_words;
}

/* The style of an accumulator's values if they are times; else NULL. Unless they are marked so,
 * that is known from the column's first value on. */
const TimeStyle *accumulator_time_style(const Aggregation *aggregation,
                                        const Accumulator *accumulator);

/* How the values of an accumulator are stored; text if it has none. */
static inline Type accumulator_type(const Aggregation *aggregation, uint32_t accumulator) {
  uint32_t column = aggregation->accumulators[accumulator].column;
  return column == NONE ? TEXT_TYPE : column_storage(&aggregation->plan->input.columns, column);
}

/* Whether an accumulator sums in binary limbs. Paired with a decimal, a float becomes one too. */
static inline bool accumulator_is_binary(const Aggregation *aggregation, uint32_t accumulator) {
  const Accumulator *sum = &aggregation->accumulators[accumulator];
  return type_is_float(accumulator_type(aggregation, accumulator)) &&
         (!sum->is_paired ||
          type_is_float(column_storage(&aggregation->plan->input.columns, sum->partner)));
}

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
      [ACCUMULATOR_CUBES] = {FOLD_TRAITS, 1, true},
      [ACCUMULATOR_FOURTH_POWERS] = {FOLD_TRAITS, 1, true},
      [ACCUMULATOR_CROSS_PRODUCTS] = {FOLD_TRAITS, 1, true},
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
