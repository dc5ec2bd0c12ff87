/* States that have left memory, divided by their hashes so that each group's meet again in a small
 * table. A group then costs the sorter one entry, however often it was spilled. All on the CPU. */
#ifndef GFILTERS_ENGINE_BINS_H
#define GFILTERS_ENGINE_BINS_H

#include "engine/group_store.h"

typedef struct {
  GroupStore *store;
  unsigned count; /* 0 until it is opened */
  size_t chunk_size;
  struct Bin *bins; /* `count` for each lane */
  Shelf shelf;
} Bins;

/* Until they are drained, the bins have the share of memory that the store's sorter would. */
void bins_open(Bins *bins, GroupStore *store);

/* Takes the states of a table, and closes it. Several lanes may be at it. */
void bins_add(Bins *bins, Lane *lane, Table *table);

/* Combines the states, as far as memory allows, and leaves them in the store. */
void bins_drain(Bins *bins);

#endif
