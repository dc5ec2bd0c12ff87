/* Finished results, which wait until their records are written. Each is a cell: a double, or the
 * bytes that it is printed as. If expressions see a result otherwise, it has a second. */
#pragma once

#include "ops/scan/window/operands.h"

typedef struct ResultStore ResultStore;

/* About how much memory the results of so many records take. */
size_t results_size(const ScanPlan *scan, uint64_t count);

/* Keeps `count` rows of results in the executor's memory. Picks stay where they are. */
ResultStore *results_open_in_memory(const ScanPlan *scan, Executor *executor, size_t count);

/* Keeps any number, sorting them by the indexes of their records. */
ResultStore *results_open_sorted(const ScanPlan *scan, Sorter *sorter);

/* Workers may add at the same time. `results` are those of the output's columns, and have `count`
 * rows. These go to the records of some items, or in memory to the rows from `first` on. Faults are
 * left in the tally. */
void results_add(ResultStore *store, Worker *worker, const Result *results, size_t count,
                 Recipients to);
void results_add_at(ResultStore *store, Worker *worker, const Result *results, size_t count,
                    size_t first);

/* After the last. What has been sorted goes to pages of the spill store. */
void results_end(ResultStore *store, SpillStore *spill);

/* Fills in the results of `count` rows: those from `first` on, or in memory those that `places`
 * names. Gives the arguments for RowParts. */
const Result *results_fetch(const ResultStore *store, Worker *worker, uint64_t first,
                            const uint32_t *places, size_t count, Result *results);
