/* What goes through the sort with a record's key: the values of the columns that its results are
 * made of, as they were spelt. See record/windows/items.h. */
#pragma once

#include "aggregate/lift.h"
#include "sort/sorter.h"
#include "spill/sequence.h"

typedef struct {
  const ScanPlan *scan;
  uint32_t *cell_of; /* for each of the batch's columns, or NONE */
  uint32_t cell_count;
  bool has_row_numbers; /* in the last cell, for argmin and its like */
} Operands;

Operands operands_plan(const ScanPlan *scan);

/* Checks a batch's operands, and gives the arguments that make its items, except `items`. Faults
 * are left in the tally. */
MakeWindowItems operands_pack(const Operands *operands, Batch *batch);

/* The vectors of some items, by the places of the batch's columns, and then that of their row
 * numbers. Only those that have cells are set. */
Vector *operands_unpack(const Operands *operands, Worker *worker, const Item *items, size_t count);

/* The values of --range's key, as it measures them if they are numbers. */
ExactColumn range_numbers(const ScanPlan *scan, Vector *columns);

/* Items in order: all in the memory of the workers' device, or else in pages. */
typedef struct {
  const Item *items;
  PagedSequence *pages;
  uint64_t count;
} Items;

/* Puts all the items of a sorter in pages, and closes it. */
Items items_in_pages(Sorter *sorter, SpillStore *store);

/* Some of them on the worker's device, until it is cleared. */
const Item *items_view(const Items *all, Worker *worker, uint64_t first, size_t count);

/* The cells of their payloads after `skipped` bytes: `count` spans for each. */
Span *items_cells(Worker *worker, const Item *items, size_t count, uint32_t skipped,
                  uint32_t cell_count);
