/* The groups of a reduction. Each worker folds its batches into a table of its own, and the tables
 * are merged at the end; where the order of batches matters, the workers take turns at one table.
 * Tables that grow too large are emptied into partitions. Where that would lose an order that the
 * job needs, all that memory holds goes to an external aggregate instead whenever it is full. */
#pragma once

#include "exec/executor.h"
#include "ops/reduce/group_batch.h"

typedef struct HashAggregate HashAggregate;

HashAggregate *hash_aggregate_open(const ReducePlan *plan, Executor *executor);

/* Any worker may add, and is told whether memory is now full. Nothing is added after a bad record
 * where the order of batches matters. */
bool hash_aggregate_add(HashAggregate *hash, const Batch *batch, GroupBatch *prepared);

/* In all the tables and partitions, so a group may count several times. */
size_t hash_aggregate_groups(const HashAggregate *hash);

/* The functions below need all workers at rest. */

/* Spills, if hash_aggregate_add has said that memory is full. */
void hash_aggregate_make_room(HashAggregate *hash);

/* Goes on with the GPU. Only where there are no collections. */
void hash_aggregate_move(HashAggregate *hash, Executor *executor);

/* Adds the state files of the plan, and gives the rows of their shards. */
uint64_t hash_aggregate_read_states(HashAggregate *hash);

/* Under --runs, writes all groups but the last, and says whether there were any. */
bool hash_aggregate_write_ended(HashAggregate *hash);

/* Writes all groups, which came from an input of so many rows. */
void hash_aggregate_write(HashAggregate *hash, uint64_t rows);
