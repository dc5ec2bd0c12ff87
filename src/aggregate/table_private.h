/* What the files of a table share among themselves. */
#pragma once

#include "aggregate/table.h"

struct Table {
  const Aggregation *aggregation;
  bool has_one_group;
  const Backend *backend;
  Placing *placings;
  States states;
  size_t rows, capacity; /* rows counts FRESH_ROW too */
  Slots slots;           /* made when first needed */
  uint64_t terms;        /* added to any one limb since carries were last made, at most */

  /* Long texts. Those no longer used are dropped by copying the others to a new arena. The old one
   * stays a while, for results that are still being printed. */
  Arena texts, old_texts;
  size_t texts_in_use;
  unsigned batches_since_copying;
};

void table_make_room(Table *table, Worker *worker, size_t rows);

States table_reserve_states(const Backend *backend, size_t capacity, uint32_t stride);

/* Waits for the worker, and releases the states in favour of these. */
void table_replace_states(Table *table, Worker *worker, States states, size_t capacity);

void table_drop_slots(Table *table);
