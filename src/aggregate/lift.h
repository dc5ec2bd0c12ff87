/* Lifting: turning a batch's columns into what each accumulator absorbs. */
#pragma once

#include "exec/batch.h"
#include "plan/aggregation.h"

/* The input of one accumulator: rows of words, or else the series `first`, `first + step`... */
typedef struct {
  ExactColumn column;
  uint64_t mask, first, step;
  bool has_long_texts;
} Feed;

enum { TEXT_WORDS = sizeof(Text) / sizeof(uint64_t) };

/* Records' keys, ready to be looked up. */
typedef struct {
  Text *texts;
  uint32_t *hashes;
  bool has_long_texts;
} Keys;

/* A batch, ready to be folded into a table. */
typedef struct {
  const Aggregation *aggregation;
  Worker *worker;
  Vector *columns;
  const uint8_t *bare;
  size_t count;
  RowNumbers rows;
  Feed *feeds; /* for each accumulator that folds */
  Keys keys;
  bool is_out_of_order; /* later records may have been folded already */
} Lifted;

/* The feeds and keys of a batch, whose records have these numbers. Those of spellings are left
 * empty. Faults are left in the tally. */
Lifted lift_batch(const Aggregation *aggregation, Batch *batch, RowNumbers rows);

/* Its keys alone. */
Keys lift_keys(const Aggregation *aggregation, Batch *batch);

/* Sets `feeds` from the other members. */
void lift_feeds(Lifted *lifted);

/* Adds the spellings of the keys, which only a batch that starts a group has use for. */
void lift_spellings(const Lifted *lifted);

/* The keys that are `values`, or else that start some states. */
Keys hash_keys(Worker *worker, Strings values, States states, size_t count);

HashSeed hash_seed(void);

/* The numbers of an accumulator's column where it compares them as such; else NULL. */
const Number *compared_numbers(const Lifted *lifted, const Accumulator *accumulator);

/* The device's copy of the style that an accumulator's values are spelt in. */
const NumberStyle *accumulator_style(Worker *worker, const Aggregation *aggregation,
                                     const Accumulator *accumulator);

/* A vector of an accumulator's column, as that reads it. */
Vector *accumulator_vector(const Aggregation *aggregation, const Accumulator *accumulator,
                           Vector *vector);
