/* The whole input, kept piece by piece so that its batches can be had again in any order. */
#pragma once

#include "exec/batch.h"
#include "spill/sequence.h"

typedef struct {
  const Plan *plan;
  PagedSequence *pieces; /* those that have rows, a page each */
  size_t count;
  Budget *card;            /* for keeping pieces on a GPU, or NULL */
  FirstDiagnostic failure; /* of the rows that were cut off, by the pieces' own sequence */
} StoredInput;

/* It becomes an owner of the store. With a `card`, only that GPU's workers may add and load. */
void input_open(StoredInput *input, const Plan *plan, SpillStore *store, Budget *card);

/* Keeps a batch as a raw stream gives it. Workers may add at the same time. */
void input_add(StoredInput *input, const Batch *batch);

/* Counts the pages, once all have been added. */
void input_end(StoredInput *input);

/* All three, for all the input. */
void input_store(StoredInput *input, const Plan *plan, Executor *executor, SpillStore *store);

/* Reads the batch of one page. */
Batch input_load(const StoredInput *input, Worker *worker, size_t page);
