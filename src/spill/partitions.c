#include "spill/partitions.h"

#include "base/fatal.h"
#include "exec/stats.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  LEAST_PARTITIONS = 8,
  USUAL_CHUNK = 16 << 10, /* so that a write costs little beside its bytes */
  LEAST_CHUNK = 256,
  GREATEST_CHUNK = 256 << 10
};

void partitions_open(SpillPartitions *partitions, Executor *executor, size_t memory, size_t most) {
  size_t share = memory / executor->worker_count;
  size_t chunk = GREATER(share / most, LESSER(share / LEAST_PARTITIONS, USUAL_CHUNK));
  chunk = (size_t)1 << (63 - leading_zeros(GREATER(LESSER(chunk, GREATEST_CHUNK), LEAST_CHUNK)));
  size_t count = GREATER(LESSER(share / chunk, most), 2);
  *partitions =
      (SpillPartitions){executor, (unsigned)count, chunk,
                        .chains = allocate(count * executor->worker_count, sizeof(Chain))};
  spill_open(&partitions->store, executor->plan, NULL);
}

void partitions_close(SpillPartitions *partitions) {
  spill_close(&partitions->store);
  free(partitions->chains);
  *partitions = (SpillPartitions){0};
}

/* Chunks fill their room, so they start on whole pages, which the kernel takes more quickly. */
static void write_chunk(SpillPartitions *partitions, const Worker *worker, Chain *chain) {
  Buffer *chunk = &chain->chunk;
  if (!chunk->size)
    return;
  memset(chunk->bytes + chunk->size, 0, chunk->room - chunk->size);
  chain->last = spill_put_from_host(&partitions->store, worker, (Bytes){chunk->bytes, chunk->room});
  chain->last.size = chunk->size;
  stats_spill(chunk->size);
}

void chain_make_room(SpillPartitions *partitions, const Worker *worker, Chain *chain, size_t size) {
  write_chunk(partitions, worker, chain);
  size_t room = (sizeof chain->last + size + partitions->chunk_size - 1) & -partitions->chunk_size;
  Buffer *chunk = &chain->chunk;
  if (room != chunk->room)
    chunk->bytes = reallocate(chunk->bytes, chunk->room = room, 1);
  memcpy(chunk->bytes, &chain->last, chunk->size = sizeof chain->last);
}

void partitions_shed(SpillPartitions *partitions, const Worker *worker, size_t partition) {
  Chain *chain = &partitions->chains[(size_t)worker->index * partitions->count + partition];
  write_chunk(partitions, worker, chain);
  free(chain->chunk.bytes);
  chain->chunk = (Buffer){0};
}

static void shed_all(Worker *worker, void *context) {
  SpillPartitions *partitions = context;
  for (size_t partition = 0; partition < partitions->count; partition++)
    partitions_shed(partitions, worker, partition);
}

void partitions_seal(SpillPartitions *partitions) {
  executor_run(partitions->executor, partitions->executor->worker_count, shed_all, partitions);
  malloc_trim(0);
}

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor) {
  while (!cursor->next.size && cursor->first_worker < cursor->end_worker)
    cursor->next =
        partitions->chains[(size_t)cursor->first_worker++ * partitions->count + cursor->partition]
            .last;
  return cursor->next.size;
}

Bytes partitions_read(const SpillPartitions *partitions, PartitionCursor *cursor, Buffer *buffer) {
  size_t size = cursor->next.size;
  uint8_t *bytes = buffer_reserve(buffer, size);
  spill_read(&partitions->store, cursor->next, bytes);
  memcpy(&cursor->next, bytes, sizeof cursor->next);
  return (Bytes){bytes + sizeof cursor->next, size - sizeof cursor->next};
}
