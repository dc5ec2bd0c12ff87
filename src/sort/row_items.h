/* The items that gsort and grank make of rows: a key, and a payload that is ready to write. */
#pragma once

#include "exec/batch.h"

typedef struct {
  const Plan *plan;
  const Ordering *ordering;
  bool holds_index; /* the payload has the output's leading columns, and then the record's index */
  MakeItems form;   /* the flags and sizes that every item shares */
  Dialect dialect;  /* of the records in payloads */
} RowItems;

/* How many of the output's columns a payload holds. */
static inline uint32_t held_columns(const RowItems *made) {
  return made->plan->output.leading_count + made->holds_index;
}

/* The producer's arguments for a batch, except `items`. Faults are left in the tally. */
MakeItems row_items_plan(RowItems *made, Batch *batch);

/* The parts of the rows of some items: what their payloads hold after `skip` bytes, and then the
 * rest of the output's columns, as `results`. */
RowParts payload_parts(const RowItems *made, Worker *worker, const Item *items, uint32_t skip,
                       size_t count, const Result *results);
