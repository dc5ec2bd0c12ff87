/* What is written of spilled groups: their rows, or with --partial their state. */
#pragma once

#include "ops/reduce/state_partitions.h"

/* `rows` is how many records the groups came from. Leaves the external aggregate empty. */
void external_write(ExternalAggregate *external, SpillPartitions *partitions, uint64_t rows);
