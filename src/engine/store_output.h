/* What is written of stored groups: their rows, or with --partial their state. */
#ifndef GFILTERS_ENGINE_STORE_OUTPUT_H
#define GFILTERS_ENGINE_STORE_OUTPUT_H

#include "engine/state_bins.h"

/* `rows` is how many records the groups came from. Leaves the store empty. */
void write_store(GroupStore *store, Bins *bins, uint64_t rows);

#endif
