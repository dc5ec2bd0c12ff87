/* Writing and reading spill partitions. Each worker's part of a partition is a chain of chunks,
 * each starting with the place of the one before, so that no index need be kept in memory. */
#include "spill/partitions.h"

#include "base/buffer.h"
#include "base/fatal.h"
#include "exec/device.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  LEAST_PARTITIONS = 8,
  USUAL_CHUNK = 16 << 10, /* so that a write costs little beside its bytes */
  LEAST_CHUNK = 256,
  GREATEST_CHUNK = 256 << 10
};

typedef struct {
  SpillPlace last;
  Buffer chunk; /* being filled */
} Chain;

struct SpillPartitions {
  SpillStore *store;
  unsigned count;
  size_t chunk_size;
  Chain chains[]; /* `count` for each worker */
};

SpillPartitions *partitions_open(size_t memory, size_t most) {
  unsigned workers = cpu_executor()->worker_count;
  size_t own = memory / workers;
  size_t chunk = GREATER(own / most, LESSER(own / LEAST_PARTITIONS, USUAL_CHUNK));
  chunk = (size_t)1 << (63 - leading_zeros(GREATER(LESSER(chunk, GREATEST_CHUNK), LEAST_CHUNK)));
  size_t count = GREATER(LESSER(own / chunk, most), 2);
  SpillPartitions *partitions = allocate(1, sizeof *partitions + count * workers * sizeof(Chain));
  *partitions = (SpillPartitions){spill_open(NULL), (unsigned)count, chunk};
  return partitions;
}

void partitions_close(SpillPartitions *partitions) {
  spill_close(partitions->store), free(partitions);
}

unsigned partitions_count(const SpillPartitions *partitions) { return partitions->count; }

/* Chunks fill their room, so they start on whole pages, which the kernel takes more quickly. */
static void write_chunk(SpillPartitions *partitions, Worker *worker, Chain *chain) {
  Buffer *chunk = &chain->chunk;
  if (!chunk->size)
    return;
  memset((uint8_t *)chunk->bytes + chunk->size, 0, chunk->room - chunk->size);
  chain->last =
      spill_put(partitions->store, worker, (Bytes){0}, (Bytes){chunk->bytes, chunk->room}, true);
  chain->last.size = chunk->size;
}

static void start_chunk(SpillPartitions *partitions, Worker *worker, Chain *chain, size_t size) {
  write_chunk(partitions, worker, chain);
  size_t room = (sizeof chain->last + size + partitions->chunk_size - 1) & -partitions->chunk_size;
  Buffer *chunk = &chain->chunk;
  if (room != chunk->room)
    chunk->bytes = reallocate(chunk->bytes, chunk->room = room, 1);
  memcpy(chunk->bytes, &chain->last, chunk->size = sizeof chain->last);
}

static void end_chunk(SpillPartitions *partitions, Worker *worker, Chain *chain) {
  write_chunk(partitions, worker, chain);
  buffer_free(&chain->chunk);
}

void partitions_add(SpillPartitions *partitions, Worker *worker, size_t partition, Span record) {
  Chain *chain = &partitions->chains[(size_t)worker->index * partitions->count + partition];
  if (UNLIKELY(chain->chunk.size + record.size > chain->chunk.room))
    start_chunk(partitions, worker, chain, record.size);
  uint8_t *place = (uint8_t *)chain->chunk.bytes + chain->chunk.size;
  chain->chunk.size += record.size;
  __builtin_prefetch(place + record.size + 64, 1);
  put_span(&(Sink){place, 0, record.size}, record);
  if (UNLIKELY(chain->chunk.room > partitions->chunk_size))
    end_chunk(partitions, worker, chain);
}

static void end_chunks(Worker *worker, void *context) {
  SpillPartitions *partitions = context;
  for (size_t partition = 0; partition < partitions->count; partition++)
    end_chunk(partitions, worker,
              &partitions->chains[(size_t)worker->index * partitions->count + partition]);
}

void partitions_seal(SpillPartitions *partitions) {
  executor_run(cpu_executor(), SIZE_MAX, end_chunks, partitions);
  malloc_trim(0);
}

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor) {
  while (!cursor->next.size && cursor->first_worker < cursor->end_worker)
    cursor->next =
        partitions->chains[(size_t)cursor->first_worker++ * partitions->count + cursor->partition]
            .last;
  return cursor->next.size;
}

Bytes partitions_read(const SpillPartitions *partitions, Worker *worker, PartitionCursor *cursor) {
  size_t size = cursor->next.size;
  const uint8_t *bytes = spill_view(partitions->store, worker, cursor->next);
  memcpy(&cursor->next, bytes, sizeof cursor->next);
  return (Bytes){bytes + sizeof cursor->next, size - sizeof cursor->next};
}
