/* Starting a scan from the totals of other shards. */
#pragma once

#include "aggregate/table.h"

/* Adds the state files of the plan to a table on the CPU that has seen no record. */
void table_resume(Table *table, Worker *worker);
