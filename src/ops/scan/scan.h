/* gscan, whichever way it runs. */
#pragma once

#include "exec/stream.h"
#include "ops/scan/hash_partitions.h"

typedef struct {
  const Plan *plan;
  const Cells *cells;
  Stripes stripes;
} Scan;

/* Folds a batch in the turn of `number` and gives its output. The first record in the direction of
 * the scan is the `index`th. If `complaint` gets a kind, the output stops before that record. */
Bytes scan_batch(Scan *scan, Batch *batch, uint64_t number, uint64_t index, Complaint *complaint);

/* Reads all the input, and scans and writes it. */
void scan_backward(Scan *scan, Team *team);
