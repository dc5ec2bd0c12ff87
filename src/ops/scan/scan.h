/* gscan, whichever way it runs. */
#pragma once

#include "exec/stream.h"
#include "ops/scan/hash_partitions.h"

typedef struct {
  const Plan *plan;
  const Accumulators *accumulators;
  HashPartitions partitions;
} Scan;

/* Folds a batch in the turn of `number` and gives its output. The first record in the direction of
 * the scan is the `index`th. If `diagnostic` gets a kind, the output stops before that record. */
Bytes scan_batch(Scan *scan, Batch *batch, uint64_t number, uint64_t index, Diagnostic *diagnostic);

/* Reads all the input, and scans and writes it. */
void scan_backward(Scan *scan, Executor *executor);
