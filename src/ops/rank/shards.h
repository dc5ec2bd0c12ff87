/* grank's state files, which hold a shard's keys in order. */
#pragma once

#include "io/state.h"
#include "sort/loader.h"

/* In place of the index of a record that lies in another shard. */
#define ELSEWHERE UINT64_MAX

/* Adds the keys of some shards as records that are ELSEWHERE, in blocks from `sequence` on. */
void load_shards(Loader *loader, StateFiles *files, uint64_t sequence);

/* Writes the loaded keys as the job's output. */
void write_partial(Loader *loader);
