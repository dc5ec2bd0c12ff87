/* What a reduction holds in memory, and the two ways out of there: to the output, or to a store. */
#pragma once

#include "ops/reduce/state_partitions.h"

typedef struct {
  const Cells *cells;
  Team *team;
  bool shares_table;
  Table *tables;                      /* for each lane; those not yet opened are zeros */
  Piles *collections, *spare;         /* for each collecting cell */
  _Atomic size_t table_bytes, groups; /* in all tables; kept up by those who add to them */
  GroupStore store;
  Bins bins; /* on the way to the store, where the order of states does not matter */
  bool has_stored;
} Holding;

static inline uint32_t collection_count(const Cells *cells) { return cells->count - cells->folded; }

void holding_open(Holding *holding, const Cells *cells, Team *team, bool shares_table);

/* The table that a lane adds to. */
Table *holding_table(Holding *holding, Lane *lane);

/* Takes a batch's values, whose jobs lack only `groups` and `items`. `table` is that of the groups,
 * and is not read if it is shared. */
void holding_collect(Holding *holding, Lane *lane, uint64_t sequence, const Table *table,
                     const Collect *jobs, const uint32_t *groups, size_t count);

/* Any lane may ask. The functions below need all lanes at rest. */
bool holding_is_full(Holding *holding);

/* Only where there are no collections. */
void holding_move(Holding *holding, Team *team);

static inline bool holding_uses_bins(const Holding *holding) {
  return holding->cells->plan->group_count && !holding->shares_table &&
         !holding->team->backend->is_gpu;
}

/* Spills values that have gone straight to the store, and says whether that made room enough. */
bool holding_spill_values(Holding *holding);

/* Empties memory into the store, but for a group that the next record may go on with in order. */
void holding_store(Holding *holding);

/* Under --runs, writes all groups but the last, and says whether there were any. `rows` is how many
 * records have been added. */
bool holding_write_runs(Holding *holding, uint64_t rows);

/* Writes all groups, once the last of the `rows` has been added. */
void holding_write(Holding *holding, uint64_t rows);
