/* gsort -m, which merges inputs that are already sorted. */
#pragma once

#include "exec/executor.h"
#include "plan/operators.h"
#include "sort/row_items.h"

/* Gives the consumer the items of all the inputs, merged on the CPU. */
void merge_inputs(const SortPlan *sort, RowItems *made, Consumer *consume, void *context);
