/* What the files of a table share among themselves. */
#pragma once

#include "aggregate/table.h"

struct Table {
  const Aggregation *aggregation;
  bool has_one_group;
  const Backend *backend;
  Placing *placings;
  States states;
  size_t reserved; /* bytes for them */
  size_t rows;     /* FRESH_ROW too */
  Slots slots;     /* made when first needed */
  uint64_t terms;  /* added to any one limb since carries were last made, at most */

  /* Long texts. Those no longer used are dropped by copying the others to a new arena. The old one
   * stays a while, for results that are still being printed. */
  Arena texts, old_texts;
  size_t texts_in_use;
  unsigned batches_since_copying;
};

void table_make_room(Table *table, Worker *worker, size_t rows);

/* Waits for the worker, and releases the states in favour of these. */
void table_replace_states(Table *table, Worker *worker, States states, size_t reserved);

void table_drop_slots(Table *table);
void table_clear_slots(Table *table, Worker *worker);

/* Sets the offsets from the ranges, and gives the stride. */
uint32_t place_accumulators(const Aggregation *aggregation, Placing *placings);

LimbRange range_union(LimbRange a, LimbRange b);
