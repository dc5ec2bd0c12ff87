/* gsort -c and -C, which check that the input is already in order. */
#pragma once

#include "sort/loader.h"

/* Ends the process, with EXIT_DISORDER unless the input is in order. `cost` is as for a loader. */
_Noreturn void check_sorted(const SortPlan *sort, RowItems *made, double cost);
