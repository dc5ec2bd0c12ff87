/* SortedItems runs of items that have left a device's memory. */
#pragma once

#include "io/compressed.h"
#include "io/writer.h"
#include "sort/merge.h"
#include "spill/store.h"

/* A run lies on the spill store of its level, or under --compress-program in a file of its own. */
typedef struct {
  unsigned level; /* how often its items have been merged */
  struct Level *shared;
  Buffer places;
  size_t places_read, bytes_read; /* the second are of the next place */
  Compressed file;
} Run;

typedef struct {
  const Plan *plan;
  size_t memory;            /* for merging */
  _Atomic size_t allowance; /* what is left of the host's, for runs that need not go to disk */
  Run *runs;                /* in the order of their items in the input */
  size_t count;
  uint64_t size; /* of all their items */
  bool cannot_compress;
} Runs;

/* A run while it is written. */
typedef struct {
  Run run;
  Writer writer; /* of its own file */
  uint64_t size;
} NewRun;

void run_begin(Runs *runs, NewRun *run);

/* A Consumer that writes to a NewRun. */
void run_write(SortedItems *sorted, void *run);

void run_end(Runs *runs, NewRun *run);

/* Whether some runs must be merged before another is begun; and doing so. */
bool runs_are_crowded(const Runs *runs);
void runs_thin_out(Runs *runs);

/* How many sources to merge at a time. */
size_t runs_merge_width(const Runs *runs);

/* Merges the runs, and is then rid of them. */
void runs_merge(Runs *runs, Consumer *consume, void *context);
