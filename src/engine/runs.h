/* Sorted runs of items in temporary files. */
#ifndef GFILTERS_ENGINE_RUNS_H
#define GFILTERS_ENGINE_RUNS_H

#include "engine/merge.h"
#include "io/spill.h"
#include "io/writer.h"

typedef struct {
  Spill spill;
  unsigned level; /* how often its items have been merged */
} Run;

typedef struct {
  const Plan *plan;
  size_t memory;          /* for merging */
  size_t memory_for_runs; /* what is left of the host's, for runs that need not go to disk */
  Run *runs;              /* in the order of their items in the input */
  size_t count;
} Runs;

/* A run while it is written. */
typedef struct {
  Spill spill;
  Writer writer;
} NewRun;

/* `size` is about how large it will be. */
void run_begin(Runs *runs, NewRun *run, uint64_t size);

/* A Consumer that writes to a NewRun. */
void run_write(Sorted *sorted, void *run);

/* The `read` of a Sequence whose source is a Spill that has been written. */
bool run_read(void *source, Lane *lane, Buffer *buffer, size_t size);

/* Adds the run, and merges runs if there are now too many. */
void run_end(Runs *runs, NewRun *run);

/* How many sequences to merge at a time. */
size_t runs_merge_width(const Runs *runs);

/* Merges the runs, and is then rid of them. */
void runs_merge(Runs *runs, Consumer *consume, void *context);

#endif
