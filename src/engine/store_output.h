/* What is written of stored groups: their rows, or with --partial their state. */
#ifndef GFILTERS_ENGINE_STORE_OUTPUT_H
#define GFILTERS_ENGINE_STORE_OUTPUT_H

#include "engine/group_store.h"

/* `rows` is how many records the groups came from. Leaves the store empty. */
void write_store(GroupStore *store, uint64_t rows);

#endif
