/* Groups that do not fit in memory, or that are bound for a state file or come from one. They wait
 * as entries in a sorter on the CPU. */
#ifndef GFILTERS_ENGINE_GROUP_STORE_H
#define GFILTERS_ENGINE_GROUP_STORE_H

#include "engine/entries.h"
#include "engine/sorter.h"

typedef struct {
  const Cells *cells;
  Team *team;
  Sorter sorter;
  uint64_t blocks; /* added so far */
} GroupStore;

enum { STORE_SHARE = 4 }; /* it takes one part in this of the memory */

void store_open(GroupStore *store, const Cells *cells);

/* Adds the states of the first `count` groups of a table on the CPU. */
void store_states(GroupStore *store, const Table *table, size_t count);

/* Adds values of such a table's groups, in the order of their records. They lie on the device of
 * `lane`. */
void store_values(GroupStore *store, const Table *table, uint32_t collection, Lane *lane,
                  const Item *items, size_t count);

/* Both, for a table of one batch and the items of each collection there. Several lanes may be at
 * it, and the caller is to see that the sorter spills, and then to add the batches' count to
 * `blocks`. */
void store_batch(GroupStore *store, Lane *lane, uint64_t sequence, const Table *table,
                 const Collect *collected, size_t count);

/* Adds the plan's state files, and gives the rows of their shards. */
uint64_t store_state_files(GroupStore *store);

/* Has the lanes do `count` parts that add to the sorter, which spills whenever it is full. */
void sorter_share(Sorter *sorter, size_t count,
                  void (*work)(Lane *lane, size_t part, void *context), void *context);

#endif
