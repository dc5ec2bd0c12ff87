#include "spill/partitions.h"

#include "base/fatal.h"
#include "exec/stats.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  LEAST_BINS = 8,
  USUAL_CHUNK = 16 << 10, /* so that a write costs little beside its bytes */
  LEAST_CHUNK = 256,
  GREATEST_CHUNK = 256 << 10
};

void bins_open(Bins *bins, Team *team, size_t memory, size_t most) {
  size_t share = memory / team->lane_count;
  size_t chunk = GREATER(share / most, LESSER(share / LEAST_BINS, USUAL_CHUNK));
  chunk = (size_t)1 << (63 - leading_zeros(GREATER(LESSER(chunk, GREATEST_CHUNK), LEAST_CHUNK)));
  size_t count = GREATER(LESSER(share / chunk, most), 2);
  *bins = (Bins){team, (unsigned)count, chunk,
                 .chains = allocate(count * team->lane_count, sizeof(Chain))};
  shelf_open(&bins->shelf, team->plan, NULL);
}

void bins_close(Bins *bins) {
  shelf_close(&bins->shelf);
  free(bins->chains);
  *bins = (Bins){0};
}

/* Chunks fill their room, so they start on whole pages, which the kernel takes more quickly. */
static void write_chunk(Bins *bins, const Lane *lane, Chain *chain) {
  Buffer *chunk = &chain->chunk;
  if (!chunk->size)
    return;
  memset(chunk->bytes + chunk->size, 0, chunk->room - chunk->size);
  chain->last = shelf_put_from_host(&bins->shelf, lane, (Bytes){chunk->bytes, chunk->room});
  chain->last.size = chunk->size;
  meter_spill(chunk->size);
}

void chain_make_room(Bins *bins, const Lane *lane, Chain *chain, size_t size) {
  write_chunk(bins, lane, chain);
  size_t room = (sizeof chain->last + size + bins->chunk_size - 1) & -bins->chunk_size;
  Buffer *chunk = &chain->chunk;
  if (room != chunk->room)
    chunk->bytes = reallocate(chunk->bytes, chunk->room = room, 1);
  memcpy(chunk->bytes, &chain->last, chunk->size = sizeof chain->last);
}

void bins_shed(Bins *bins, const Lane *lane, size_t bin) {
  Chain *chain = &bins->chains[(size_t)lane->index * bins->count + bin];
  write_chunk(bins, lane, chain);
  free(chain->chunk.bytes);
  chain->chunk = (Buffer){0};
}

static void shed_all(Lane *lane, void *context) {
  Bins *bins = context;
  for (size_t bin = 0; bin < bins->count; bin++)
    bins_shed(bins, lane, bin);
}

void bins_seal(Bins *bins) {
  team_run(bins->team, bins->team->lane_count, shed_all, bins);
  malloc_trim(0);
}

bool bins_have_more(const Bins *bins, BinCursor *cursor) {
  while (!cursor->next.size && cursor->first_lane < cursor->end_lane)
    cursor->next = bins->chains[(size_t)cursor->first_lane++ * bins->count + cursor->bin].last;
  return cursor->next.size;
}

Bytes bins_read(const Bins *bins, BinCursor *cursor, Buffer *buffer) {
  size_t size = cursor->next.size;
  uint8_t *bytes = buffer_reserve(buffer, size);
  shelf_read(&bins->shelf, cursor->next, bytes);
  memcpy(&cursor->next, bytes, sizeof cursor->next);
  return (Bytes){bytes + sizeof cursor->next, size - sizeof cursor->next};
}
