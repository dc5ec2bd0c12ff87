/* Groups that do not fit in memory, or that are bound for a state file or come from one. They wait
 * as serialized items, which are sorted where they were made and merged on the CPU. */
#pragma once

#include "aggregate/serialized.h"
#include "sort/sorter.h"

typedef struct {
  const Accumulators *accumulators;
  Executor *executor;
  Sorter sorter;
  Sorter on_gpu;   /* opened for a GPU's serialized items, and adds to the other's runs */
  uint64_t blocks; /* added so far, but for those of batches */
} ExternalAggregate;

enum { EXTERNAL_SHARE = 4 }; /* it takes one part in this of the memory */

void external_open(ExternalAggregate *external, const Accumulators *accumulators);

/* Where the serialized items of an executor's device go. The first call for a GPU needs its workers
 * at rest. */
Sorter *external_sorter(ExternalAggregate *external, Executor *executor);

/* Has an executor add the states of the first `count` groups of a table on its device. */
void external_states(ExternalAggregate *external, Executor *executor, const Table *table,
                     size_t count);

/* The same for all its groups, where their order does not matter. Several workers may be at this
 * and the next, and the caller is to see that the sorters spill. */
void external_table(ExternalAggregate *external, Worker *worker, const Table *table);

/* Adds one collection's values from a batch. They come after any that external_values has added. */
void external_batch_values(ExternalAggregate *external, Worker *worker, uint64_t sequence,
                           const Table *table, uint32_t collection, const Item *items,
                           size_t count);

/* Adds values of a table's groups, in the order of their records. */
void external_values(ExternalAggregate *external, Executor *executor, const Table *table,
                     uint32_t collection, const Item *items, size_t count);

static inline bool external_is_empty(const ExternalAggregate *external) {
  return !external->sorter.item_buffer.count && !external->on_gpu.item_buffer.count &&
         !external->sorter.runs->count;
}

/* Gives the consumer all the serialized items in order, and empties the external aggregate. */
void external_finish(ExternalAggregate *external, Consumer *consume, void *context);

/* Adds the plan's state files, and gives the rows of their shards. */
uint64_t external_state_files(ExternalAggregate *external);
