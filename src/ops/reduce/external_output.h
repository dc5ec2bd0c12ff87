/* What is written of stored groups: their rows, or with --partial their state. */
#pragma once

#include "ops/reduce/state_partitions.h"

/* `rows` is how many records the groups came from. Leaves the store empty. */
void write_store(GroupStore *store, Bins *bins, uint64_t rows);
