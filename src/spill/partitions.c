/* Writing and reading spill partitions. Each worker's part of a partition is a chain of chunks,
 * each starting with the place of the one before, so that no index need be kept in memory. */
#include "spill/partitions.h"

#include "base/buffer.h"
#include "base/fatal.h"
#include "base/pages.h"
#include "exec/device.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  LEAST_PARTITIONS = 8,
  SMALL_CHUNK = 1 << 10, /* below which more writes cost more than dividing a partition again */
  LEAST_CHUNK = 256,
  GREATEST_CHUNK = 256 << 10,
  BUNDLE_CHUNKS = 32,
  GREATEST_BUNDLE = 64 << 10,
  BANDS = 16
};

typedef struct ChunkPlace ChunkPlace;

typedef struct {
  Buffer chunk; /* being filled */
  bool is_kept; /* in memory */
  uint64_t size;
  ChunkPlace last;
} Chain;

/* A worker's last few chunks, which are written together: small writes are slow. */
typedef struct {
  Buffer chunks;
  SpillPlace place;
} Bundle;

struct SpillPartitions {
  SpillStore *store;
  Budget *budget; /* or NULL */
  unsigned count, workers;
  size_t chunk_size;
  Chain *chains;   /* `count` for each worker */
  Bundle *bundles; /* one for each worker */
  /* The chunks in memory, by bands of neighbouring partitions. Each worker has its own for each
   * band, since threads that touch a new huge page together each clear one. */
  Arena *kept;
  _Atomic unsigned unreleased[BANDS];
};

static size_t band_of(const SpillPartitions *partitions, size_t partition) {
  return partition * BANDS / partitions->count;
}

static Chain *chain_of(const SpillPartitions *partitions, size_t worker, size_t partition) {
  return &partitions->chains[worker * partitions->count + partition];
}

SpillPartitions *partitions_open(size_t memory, size_t most) {
  size_t own = memory / cpu_executor()->worker_count;
  size_t chunk = GREATER(own / most / 8 * 7, LESSER(own / LEAST_PARTITIONS, SMALL_CHUNK));
  chunk = (size_t)1 << (63 - leading_zeros(GREATER(LESSER(chunk, GREATEST_CHUNK), LEAST_CHUNK)));
  /* A few small chunks may overdraw, since it takes some partitions to make any headway. */
  size_t count = LESSER(GREATER(own / (chunk + sizeof(Chain) + PADDING), LEAST_PARTITIONS), most);
  SpillPartitions *partitions = allocate(1, sizeof *partitions);
  *partitions = (SpillPartitions){spill_open(NULL), .chunk_size = chunk,
                                  .count = (unsigned)GREATER(count, 2)};
  for (size_t partition = 0; partition < partitions->count; partition++)
    partitions->unreleased[band_of(partitions, partition)]++;
  partitions_admit(partitions, cpu_executor());
  return partitions;
}

void partitions_close(SpillPartitions *partitions) {
  for (size_t i = 0; i < (size_t)partitions->workers * BANDS; i++)
    arena_free(&partitions->kept[i]);
  spill_close(partitions->store), free(partitions->chains), free(partitions->kept);
  free(partitions->bundles), free(partitions);
}

void partitions_keep(SpillPartitions *partitions, Budget *budget) { partitions->budget = budget; }

void partitions_admit(SpillPartitions *partitions, const Executor *executor) {
  size_t old = partitions->workers, count = partitions->count;
  size_t workers = partitions->workers = GREATER(partitions->workers, executor->worker_count);
  partitions->chains = reallocate(partitions->chains, workers * count, sizeof(Chain));
  memset(partitions->chains + old * count, 0, (workers - old) * count * sizeof(Chain));
  partitions->bundles = reallocate(partitions->bundles, workers, sizeof(Bundle));
  memset(partitions->bundles + old, 0, (workers - old) * sizeof(Bundle));
  partitions->kept = reallocate(partitions->kept, workers * BANDS, sizeof(Arena));
  for (size_t i = old * BANDS; i < workers * BANDS; i++)
    partitions->kept[i] = (Arena){.memory = &host_memory};
}

unsigned partitions_count(const SpillPartitions *partitions) { return partitions->count; }

static void write_bundle(const SpillPartitions *partitions, Bundle *bundle) {
  if (bundle->chunks.size)
    spill_fill(partitions->store, bundle->place, 0,
               (Bytes){bundle->chunks.bytes, bundle->chunks.size});
  bundle->chunks.size = 0;
}

static SpillPlace put_chunk(SpillPartitions *partitions, Worker *worker, Bytes chunk) {
  size_t room = LESSER(BUNDLE_CHUNKS * partitions->chunk_size, GREATEST_BUNDLE);
  if (chunk.size > partitions->chunk_size || chunk.size >= room)
    return spill_put(partitions->store, worker, (Bytes){0}, chunk, true);
  Bundle *bundle = &partitions->bundles[worker->index];
  if (!bundle->chunks.size)
    bundle->place = spill_reserve(partitions->store, worker, room);
  SpillPlace place = bundle->place;
  place.offset += bundle->chunks.size;
  buffer_append(&bundle->chunks, chunk.bytes, chunk.size);
  if (bundle->chunks.size == room)
    write_bundle(partitions, bundle);
  return place;
}

/* In a file, chunks fill their room, so they start on whole pages, which the kernel takes more
 * quickly. */
static void finish_chunk(SpillPartitions *partitions, Worker *worker, Chain *chain) {
  Buffer *chunk = &chain->chunk;
  size_t size = chunk->size;
  if (!size)
    return;
  chain->last.kept = chain->is_kept ? chunk->bytes : NULL;
  if (chain->is_kept) {
    *chunk = (Buffer){0};
  } else {
    memset((uint8_t *)chunk->bytes + size, 0, chunk->room - size);
    chain->last.place = put_chunk(partitions, worker, (Bytes){chunk->bytes, chunk->room});
  }
  chain->last.place.size = size, chain->size += size - sizeof(ChunkPlace);
}

static void start_chunk(SpillPartitions *partitions, Chain *chain, Arena *kept, size_t size) {
  size_t room = (sizeof chain->last + size + partitions->chunk_size - 1) & -partitions->chunk_size;
  Buffer *chunk = &chain->chunk;
  chain->is_kept =
      !chunk->bytes && partitions->budget && budget_reserve(partitions->budget, room + ARENA_SLACK);
  if (chain->is_kept)
    chunk->bytes = arena_take(kept, room);
  else if (room != chunk->room)
    chunk->bytes = reallocate(chunk->bytes, room, 1);
  chunk->room = room;
  memcpy(chunk->bytes, &chain->last, chunk->size = sizeof chain->last);
}

static void end_chain(SpillPartitions *partitions, Worker *worker, Chain *chain) {
  finish_chunk(partitions, worker, chain);
  buffer_free(&chain->chunk);
}

void partitions_add(SpillPartitions *partitions, Worker *worker, size_t partition, Span record) {
  Chain *chain = chain_of(partitions, worker->index, partition);
  if (UNLIKELY(chain->chunk.size + record.size > chain->chunk.room)) {
    finish_chunk(partitions, worker, chain);
    start_chunk(partitions, chain,
                &partitions->kept[(size_t)worker->index * BANDS + band_of(partitions, partition)],
                record.size);
  }
  uint8_t *place = (uint8_t *)chain->chunk.bytes + chain->chunk.size;
  chain->chunk.size += record.size;
  __builtin_prefetch(place + record.size + 64, 1);
  __builtin_prefetch(place + record.size + 128, 1);
  put_span(&(Sink){place, 0, record.size}, record);
  if (UNLIKELY(chain->chunk.room > partitions->chunk_size))
    end_chain(partitions, worker, chain);
}

static void end_chains(Worker *worker, size_t filler, void *partitions) {
  for (size_t partition = 0; partition < partitions_count(partitions); partition++)
    end_chain(partitions, worker, chain_of(partitions, filler, partition));
}

void partitions_seal(SpillPartitions *partitions) {
  executor_for(cpu_executor(), partitions->workers, end_chains, partitions);
  for (Bundle *bundle = partitions->bundles; bundle < partitions->bundles + partitions->workers;
       bundle++)
    write_bundle(partitions, bundle), buffer_free(&bundle->chunks);
  malloc_trim(0);
}

uint64_t partitions_size(const SpillPartitions *partitions, size_t partition) {
  uint64_t size = 0;
  for (unsigned worker = 0; worker < partitions->workers; worker++)
    size += chain_of(partitions, worker, partition)->size;
  return size;
}

PartitionCursor partitions_cursor(const SpillPartitions *partitions, size_t partition) {
  return (PartitionCursor){partition, .end_worker = partitions->workers};
}

bool partitions_have_more(const SpillPartitions *partitions, PartitionCursor *cursor) {
  while (!cursor->next.place.size && cursor->first_worker < cursor->end_worker)
    cursor->next = chain_of(partitions, cursor->first_worker++, cursor->partition)->last;
  return cursor->next.place.size;
}

Bytes partitions_read(const SpillPartitions *partitions, Worker *worker, PartitionCursor *cursor) {
  ChunkPlace chunk = cursor->next;
  const uint8_t *bytes =
      chunk.kept ? chunk.kept : spill_view(partitions->store, worker, chunk.place);
  memcpy(&cursor->next, bytes, sizeof chunk);
  return (Bytes){bytes + sizeof chunk, chunk.place.size - sizeof chunk};
}

void partitions_release(SpillPartitions *partitions, size_t partition) {
  size_t band = band_of(partitions, partition);
  if (!--partitions->unreleased[band])
    for (size_t worker = 0; worker < partitions->workers; worker++)
      arena_free(&partitions->kept[worker * BANDS + band]);
}
