/* Groups that do not fit in memory, or that are bound for a state file or come from one. Their
 * states and values wait as items named by group, in a sorter. On the CPU, states may wait in
 * hash partitions first, and each partition's are then combined in a small table. */
#pragma once

#include "aggregate/serialized.h"
#include "sort/sorter.h"
#include "spill/partitions.h"

typedef struct {
  const ReducePlan *plan;
  Sorter *sorter;
  SpillPartitions *partitions; /* or NULL */
  Budget partitions_budget;
  uint64_t blocks; /* added to the sorter so far, but for those of batches */
} ExternalAggregate;

/* It takes half of what is left of each budget. The executor's workers will add to it. */
ExternalAggregate *external_open(const ReducePlan *plan, Executor *executor);
void external_move(ExternalAggregate *external, Executor *executor);

/* Any worker may call these three. */
static inline bool external_is_full(const ExternalAggregate *external) {
  return sorter_is_full(external->sorter);
}

/* Takes all a table's states, in no order, and closes it. The partitions must be open if used. */
void external_add_table(ExternalAggregate *external, Worker *worker, Table *table, bool partitions);

/* Adds one collection's values from a batch. They come after any that external_add_values adds. */
void external_add_batch_values(ExternalAggregate *external, const Batch *batch, const Table *table,
                               uint32_t collection, const Item *items, size_t count);

/* The functions below need all workers at rest. */

static inline void external_make_room(ExternalAggregate *external) {
  sorter_make_room(external->sorter);
}

/* Opens the partitions, with the rest of the host's budget. */
void external_use_partitions(ExternalAggregate *external);

/* Adds the states of a table's first `count` groups. */
void external_add_states(ExternalAggregate *external, const Table *table, size_t count);

/* Adds values of a table's groups, in the order of their records. */
void external_add_values(ExternalAggregate *external, const Table *table, uint32_t collection,
                         const Item *items, size_t count);

/* Adds the plan's state files, and gives the rows of their shards. */
uint64_t external_read_states(ExternalAggregate *external);
