/* Starting a scan from the totals of other shards. */
#ifndef GFILTERS_ENGINE_RESUME_H
#define GFILTERS_ENGINE_RESUME_H

#include "engine/table.h"

/* Adds the state files of the plan to a table on the CPU that has seen no record. */
void table_resume(Table *table, Lane *lane);

#endif
