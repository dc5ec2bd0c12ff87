/* gscan --init. */
#pragma once

#include "aggregate/table.h"

/* Has every group of a new table start as if it had already met the value once. */
void table_start_from_initial(Table *table, Worker *worker);
