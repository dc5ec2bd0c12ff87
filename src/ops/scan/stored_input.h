/* The whole input, kept piece by piece so that its batches can be had again in any order. */
#pragma once

#include "exec/batch.h"
#include "spill/sequence.h"

typedef struct {
  const Plan *plan;
  PagedSequence *pieces; /* those that have rows, a page each */
  size_t count;
  _Atomic bool has_cr_ends; /* some input's lines end with CR alone */
  FirstDiagnostic failure;  /* of the rows that were cut off, by the pieces' own sequence */
} StoredInput;

/* Reads it into a spill store, of which it becomes an owner. */
void input_store(StoredInput *input, const Plan *plan, Executor *executor, SpillStore *store);

/* Reads the batch of one page. */
Batch input_load(const StoredInput *input, Worker *worker, size_t page);
