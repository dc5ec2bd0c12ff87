/* Reading the input into a sorter, for gsort and grank. */
#pragma once

#include "exec/stream.h"
#include "sort/sorter.h"
#include "spill/sequence.h"

typedef struct {
  const Plan *plan;
  Stream stream;
  Sorter sorter;
  MakeItems form;        /* the flags and sizes that every item shares */
  uint32_t held_columns; /* the output's leading columns, which a payload holds ready to write */
  Dialect dialect;       /* of the records in payloads */
  bool leaves_rows_out;  /* of the payloads */
  PagedSequence *rows;   /* where they then go, or NULL */
  /* For leaders.h: items that cannot lead beside `bound` are dropped, and the stream pauses at
   * `pause_count` items. */
  TopKRule rule;
  Item bound;
  size_t pause_count;
} Loader;

/* The blocks before this are for items that precede all batches still to come. */
#define FIRST_BATCH_BLOCK ((uint64_t)1 << 40)

/* Chooses the device, unless `executor` is given. `cost` is a core's seconds for a byte of input.
 */
void loader_open(Loader *loader, const Plan *plan, Executor *executor, double cost, unsigned share);

/* Makes the items of some rows in an arena. Faults are left in the tally. */
Bytes make_items(const Loader *loader, Worker *worker, const Rows *rows, uint64_t first_row,
                 Arena *arena, Item *items, bool joined);

/* Loads until the input ends, and gives false; or until the sorter should be emptied. A long pipe
 * may move the sorter to the GPU on the way. */
bool loader_run(Loader *loader);

/* The work of the stream. */
void load_batch(Batch *batch, void *loader);

/* The dialect that says where a payload's line end starts, for RowParts. */
static inline const Dialect *payload_dialect(const Loader *loader) {
  return loader->plan->output.keeps_record ? &loader->dialect : NULL;
}
