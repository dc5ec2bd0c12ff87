/* --whole without a sort, while the states of the groups fit in memory. Each worker folds its
 * batches into a table of its own, and the tables are merged at the end. */
#pragma once

#include "ops/scan/window/results.h"

typedef struct Totals Totals;

/* Whether a scan's results need no more than the states of whole groups. */
bool totals_can_serve(const ScanPlan *scan);

Totals *totals_open(const ScanPlan *scan, Executor *executor);

/* Checks a batch, as any BatchWork does, and folds it in unless the groups have become too many. */
void totals_add(Totals *totals, Batch *batch);

/* Gives the results of the groups. If they were too many, or one of the results cannot be made, it
 * closes the totals instead and gives NULL. */
ResultStore *totals_finish(Totals *totals);

/* The row of those results for each record of a batch. */
const uint32_t *totals_find(const Totals *totals, Batch *batch);
