/* gscan --init. */
#ifndef GFILTERS_ENGINE_INITIAL_H
#define GFILTERS_ENGINE_INITIAL_H

#include "engine/table.h"

/* Has every group of a new table start as if it had already met the value once. */
void table_start_from_initial(Table *table, Lane *lane);

#endif
