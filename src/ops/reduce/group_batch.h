/* All that a reduction reads of a batch, before any of it is added to a table. */
#pragma once

#include "aggregate/bands.h"
#include "aggregate/table.h"
#include "plan/operators.h"

typedef struct {
  Bands bands;         /* only one under --runs, or with collections or products */
  Collect *collecting; /* for each collection, the producer's arguments but for groups and items */
} GroupBatch;

/* Accepts the batch, or gives false. */
bool group_batch_prepare(const ReducePlan *reduce, Batch *batch, GroupBatch *prepared);
