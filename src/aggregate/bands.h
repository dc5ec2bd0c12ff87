/* Numbers far apart would make every row of their batch as wide as all of them together. A
 * reduction takes records in any order, so the CPU lifts such a batch in bands of magnitude. */
#pragma once

#include "aggregate/lift.h"

typedef struct {
  Lifted *each;
  size_t count;
} Bands;

/* As lift_batch. Most batches are one band, and so is any that has a fault. */
Bands lift_in_bands(const Aggregation *aggregation, Batch *batch, RowNumbers rows);
