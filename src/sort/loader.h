/* Reading the input into a sorter, for gsort and grank. */
#pragma once

#include "exec/stream.h"
#include "sort/group_bounds.h"
#include "sort/row_items.h"
#include "sort/sorter.h"
#include "sort/top_k.h"
#include "spill/sequence.h"

typedef struct {
  RowItems made;
  Stream stream;
  Sorter *sorter;
  bool may_move;        /* to a GPU that joins */
  bool leaves_rows_out; /* of the payloads */
  PagedSequence *rows;  /* where they then go, or NULL */
  /* Under --limit, items that sort too far after `bound`, or that of their group, are dropped, and
   * the stream pauses at `pause_count` items. */
  TopK top;
  Item bound;
  GroupBounds *group_bounds;
  size_t pause_count;
} Loader;

/* The order of the first batch's items in the sorter. Others may be put before it. */
#define FIRST_BATCH_ORDER ((uint64_t)1 << 40)

/* The executor for making keys at `cost` seconds a byte of input. `*sorts_on` becomes the GPU if
 * that is to sort keys that only the CPU can make. */
Executor *choose_key_executor(const RowItems *made, double cost, Executor **sorts_on);

/* With a `cost` of 0 all the work is the CPU's. A limit in `top` needs loader_keep_top. */
void loader_open(Loader *loader, RowItems made, double cost, SorterOptions options, TopK top);

/* Loads until the input ends, and gives false; or until the sorter should be emptied. */
bool loader_run(Loader *loader);

/* Loads all the input, dropping items that can no longer be among the first, and spilling if the
 * rest do not fit. Gives whether the items have lost the order of the input by that. */
bool loader_keep_top(Loader *loader);

/* The work of the stream. */
void load_batch(Batch *batch, void *loader);
