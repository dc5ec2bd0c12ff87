/* A scan's groups, divided by their hashes among tables at which lanes take turns. Every batch
 * visits all the stripes in order, so as many lanes can fold at once as there are stripes. */
#pragma once

#include "aggregate/table.h"

enum { MAX_STRIPES = 16 };

/* The tables meet the same feeds, so their states are laid out alike. */
typedef struct {
  unsigned count;
  Table tables[MAX_STRIPES];
  Turn turns[MAX_STRIPES];
} Stripes;

/* A batch to be folded. */
typedef struct {
  uint64_t number; /* of its turn */
  size_t count;
  const Feed *feeds;
  Keys keys;
  const uint8_t *bare;
  const Number *flags; /* of --reset, or NULL */
} ScanBatch;

/* On the CPU, with --init and --resume taken in. */
void stripes_open(Stripes *stripes, const Cells *cells, Lane *lane);

/* Gives each record's state. */
Snapshot stripes_fold(Stripes *stripes, Lane *lane, const ScanBatch *batch);

/* From the CPU to a GPU, where they become one. */
void stripes_move(Stripes *stripes, Lane *from, Lane *to);
