/* What a scan's groups start from, other than nothing. The table is new, and on the CPU. */
#pragma once

#include "aggregate/table.h"
#include "plan/operators.h"

/* Has every group start as if it had already met the value of --init once. */
void start_from_initial(const ScanPlan *scan, Table *table, Worker *worker);

/* Adds the totals of the shards that the scan passes before this one. */
void start_from_states(const ScanPlan *scan, StateFiles *files, Table *table, Worker *worker);
