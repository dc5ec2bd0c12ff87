/* Groups whose states and values wait in a sorter, as items named by group: those that are bound
 * for a state file or come from one, and those that do not fit in memory and cannot be partitioned.
 */
#pragma once

#include "aggregate/serialized.h"
#include "sort/sorter.h"

typedef struct {
  const ReducePlan *plan;
  Sorter *sorter;
  uint64_t blocks; /* added to the sorter so far, but for those of batches */
} ExternalAggregate;

/* It takes half of what is left of each budget. The executor's workers will add to it. */
ExternalAggregate *external_open(const ReducePlan *plan, Executor *executor);
void external_move(ExternalAggregate *external, Executor *executor);

/* Any worker may call these three. */
static inline bool external_is_full(const ExternalAggregate *external) {
  return sorter_is_full(external->sorter);
}

/* Adds all a table's states, in no order. */
void external_add_table(ExternalAggregate *external, Worker *worker, const Table *table);

/* Adds a batch's values, as CollectAll lists them. They come after any that external_add_values
 * adds. */
void external_add_batch_values(ExternalAggregate *external, const Batch *batch, const Table *table,
                               const Item *items, size_t count);

/* The functions below need all workers at rest. */

static inline void external_make_room(ExternalAggregate *external) {
  sorter_make_room(external->sorter);
}

/* Adds the states of a table's first `count` groups. */
void external_add_states(ExternalAggregate *external, const Table *table, size_t count);

/* Adds such values of a table's groups, in the order of their records. */
void external_add_values(ExternalAggregate *external, const Table *table, const Item *items,
                         size_t count);

/* Adds the plan's state files, and gives the rows of their shards. */
uint64_t external_read_states(ExternalAggregate *external);
