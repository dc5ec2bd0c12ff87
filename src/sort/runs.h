/* Sorted runs of items that have left a device's memory, and merging them. */
#pragma once

#include "plan/operators.h"
#include "sort/merge.h"

typedef struct Runs Runs;

/* Merges use what is left of `merging`. Runs stay in memory while `pages`, if given, lasts. */
Runs *runs_open(RunOptions options, Budget *merging, Budget *pages);
void runs_close(Runs *runs);

/* The bytes of all their items; 0 if there are none. */
uint64_t runs_size(const Runs *runs);

/* A run is written by run_begin, run_write for its items in order, and run_end. The second is a
 * Consumer. Runs must come in the order of their items in the input. */
void run_begin(Runs *runs);
void run_write(ItemList *list, void *runs);
void run_end(Runs *runs);

/* Whether some runs must be merged before another is begun; and doing so. */
bool runs_are_crowded(const Runs *runs);
void runs_thin_out(Runs *runs);

/* How many sources to merge at a time. */
size_t runs_merge_width(const Runs *runs);

/* Merges the runs, with `extra` bytes of memory besides, and frees them. */
void runs_merge(Runs *runs, size_t extra, Consumer *consume, void *context);

/* The same in `memory` bytes of a GPU. Gives false, and does nothing, if that is too little or the
 * runs are compressed. */
bool runs_merge_on_gpu(Runs *runs, Executor *gpu, size_t memory, Consumer *consume, void *context);
