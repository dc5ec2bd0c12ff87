/* What a reduction holds in memory, and the two ways out of there: to the output, or to an external
 * aggregate. */
#pragma once

#include "ops/reduce/state_partitions.h"

typedef struct {
  const Accumulators *accumulators;
  Executor *executor;
  bool shares_table;
  Table *tables;                      /* for each worker; those not yet opened are zeros */
  ItemBuffer *collections, *spare;    /* for each collecting accumulator */
  _Atomic size_t table_bytes, groups; /* in all tables; kept up by those who add to them */
  ExternalAggregate external;
  SpillPartitions partitions; /* on the way to the external aggregate, where the order of states
                                 does not matter */
  bool has_spilled;
} HashAggregate;

static inline uint32_t collection_count(const Accumulators *accumulators) {
  return accumulators->count - accumulators->folded;
}

void hash_aggregate_open(HashAggregate *hash, const Accumulators *accumulators, Executor *executor,
                         bool shares_table);

/* The table that a worker adds to. */
Table *hash_aggregate_table(HashAggregate *hash, Worker *worker);

/* Takes a batch's values, whose jobs lack only `groups` and `items`. `table` is that of the groups,
 * and is not read if it is shared. */
void hash_aggregate_collect(HashAggregate *hash, Worker *worker, uint64_t sequence,
                            const Table *table, const Collect *jobs, const uint32_t *groups,
                            size_t count);

/* Any worker may ask. The functions below need all workers at rest. */
bool hash_aggregate_is_full(HashAggregate *hash);

/* Only where there are no collections. */
void hash_aggregate_move(HashAggregate *hash, Executor *executor);

static inline bool hash_aggregate_uses_partitions(const HashAggregate *hash) {
  return hash->accumulators->plan->group_count && !hash->shares_table &&
         !hash->executor->backend->is_gpu;
}

/* Spills values that have gone straight to the external aggregate, and says whether that made room
 * enough. */
bool hash_aggregate_spill_values(HashAggregate *hash);

/* Empties memory into the external aggregate, but for a group that the next record may go on with
 * in order. */
void hash_aggregate_spill(HashAggregate *hash);

/* Under --runs, writes all groups but the last, and says whether there were any. `rows` is how many
 * records have been added. */
bool hash_aggregate_write_runs(HashAggregate *hash, uint64_t rows);

/* Writes all groups, once the last of the `rows` has been added. */
void hash_aggregate_write(HashAggregate *hash, uint64_t rows);
