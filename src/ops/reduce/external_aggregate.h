/* Groups that do not fit in memory, or that are bound for a state file or come from one. They wait
 * as entries, which are sorted where they were made and merged on the CPU. */
#pragma once

#include "aggregate/serialized.h"
#include "sort/sorter.h"

typedef struct {
  const Cells *cells;
  Team *team;
  Sorter sorter;
  Sorter on_gpu;   /* opened for a GPU's entries, and adds to the other's runs */
  uint64_t blocks; /* added so far, but for those of batches */
} GroupStore;

enum { STORE_SHARE = 4 }; /* it takes one part in this of the memory */

void store_open(GroupStore *store, const Cells *cells);

/* Where the entries of a team's device go. The first call for a GPU needs its lanes at rest. */
Sorter *store_sorter(GroupStore *store, Team *team);

/* Has a team add the states of the first `count` groups of a table on its device. */
void store_states(GroupStore *store, Team *team, const Table *table, size_t count);

/* The same for all its groups, where their order does not matter. Several lanes may be at this and
 * the next, and the caller is to see that the sorters spill. */
void store_table(GroupStore *store, Lane *lane, const Table *table);

/* Adds one collection's values from a batch. They come after any that store_values has added. */
void store_batch_values(GroupStore *store, Lane *lane, uint64_t sequence, const Table *table,
                        uint32_t collection, const Item *items, size_t count);

/* Adds values of a table's groups, in the order of their records. */
void store_values(GroupStore *store, Team *team, const Table *table, uint32_t collection,
                  const Item *items, size_t count);

static inline bool store_is_empty(const GroupStore *store) {
  return !store->sorter.piles.count && !store->on_gpu.piles.count && !store->sorter.runs->count;
}

/* Gives the consumer all the entries in order, and empties the store. */
void store_finish(GroupStore *store, Consumer *consume, void *context);

/* Adds the plan's state files, and gives the rows of their shards. */
uint64_t store_state_files(GroupStore *store);
