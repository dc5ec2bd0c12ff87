/* greduce-by-key --runs, where each group is written as soon as the next begins. */
#pragma once

#include "exec/executor.h"
#include "plan/operators.h"

/* Reads and writes everything. `cost` is as for a stream. */
void reduce_adjacent(const ReducePlan *plan, Executor *executor, double cost);
