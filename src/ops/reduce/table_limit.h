/* Judging whether a worker's table still shrinks the data enough to be worth its memory. One that
 * does not is kept within the cache, and emptied into partitions whenever it is full. */
#pragma once

#include "aggregate/table.h"

enum { SKETCH_WORDS = 256 };

/* All zeros at first. Workers share it. */
typedef struct {
  uint32_t greatest[SKETCH_WORDS]; /* of the hashes that end in each byte */
} KeySketch;

/* About how many rows the job will have had in the end, judging by one batch. */
uint64_t expected_rows(const Batch *batch);

/* Whether a table should be emptied before it takes a batch. It may have `share` bytes at most. */
bool table_is_spent(KeySketch *sketch, const Table *table, const Batch *batch, const Lifted *lifted,
                    size_t share);
