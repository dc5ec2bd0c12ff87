/* A scan's groups, divided by their hashes among tables at which workers take turns. Every batch
 * visits all the partitions in order, so as many workers can fold at once as there are partitions.
 */
#pragma once

#include "aggregate/table.h"

enum { MAX_PARTITIONS = 16 };

/* The tables meet the same feeds, so their states are laid out alike. */
typedef struct {
  unsigned count;
  Table tables[MAX_PARTITIONS];
  Sequencer sequencers[MAX_PARTITIONS];
} HashPartitions;

/* A batch to be folded. */
typedef struct {
  uint64_t number; /* of its turn */
  size_t count;
  const Feed *feeds;
  Keys keys;
  const uint8_t *bare;
  const Number *flags; /* of --reset, or NULL */
} ScanBatch;

/* On the CPU, with --init and --resume taken in. */
void hash_partitions_open(HashPartitions *partitions, const Accumulators *accumulators,
                          Worker *worker);

/* Gives each record's state. */
Snapshot hash_partitions_fold(HashPartitions *partitions, Worker *worker, const ScanBatch *batch);

/* From the CPU to a GPU, where they become one. */
void hash_partitions_move(HashPartitions *partitions, Worker *from, Worker *to);
