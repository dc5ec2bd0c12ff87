/* States that have left memory, dealt into bins by their hashes so that each group's meet again in
 * a small table. All on the CPU. */
#pragma once

#include "ops/reduce/external_aggregate.h"
#include "ops/reduce/output.h"
#include "spill/partitions.h"

/* Until they are drained, the bins take as much memory as the store's sorter. */
void state_bins_open(Bins *bins, Team *team);

/* Takes the states of a table, and closes it. Several lanes may be at it. */
void state_bins_add(Bins *bins, Lane *lane, Table *table);

/* Combines the states as far as memory allows, and closes the bins. Where all of a bin's meet in
 * one table they become `rows`, unless that is NULL. The others go to the store. */
void state_bins_drain(Bins *bins, GroupStore *store, GroupRows *rows);
