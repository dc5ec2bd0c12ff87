/* grank's state files, which hold a shard's keys in order. */
#pragma once

#include "ops/rank/output.h"

/* In place of the index of a record that lies in another shard. */
#define ELSEWHERE UINT64_MAX

/* Adds the keys of some shards as records that are ELSEWHERE, in blocks from `order` on. */
void load_shards(Ranking *ranking, StateFiles *files, uint64_t order);

/* Writes the loaded keys as the job's output. */
void write_partial(Ranking *ranking);
