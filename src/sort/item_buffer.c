#include "sort/item_buffer.h"

#include "base/fatal.h"

#include <malloc.h>
#include <stdlib.h>

enum { ITEMS_FOR_A_THREAD = 1 << 16 };

void piles_open(Piles *piles, Team *team) {
  const Memory *memory = &team->backend->memory;
  *piles = (Piles){team, allocate(team->lane_count, sizeof(Pile)), .joined.memory = memory};
  for (Pile *pile = piles->piles; pile < piles->piles + team->lane_count; pile++)
    pile->bytes.memory = pile->lists.memory = memory;
}

static void empty(Piles *piles, size_t kept) {
  piles->team->backend->wait(&piles->team->wide);
  for (Pile *pile = piles->piles; pile < piles->piles + piles->team->lane_count; pile++) {
    arena_free(&pile->bytes), arena_free(&pile->lists);
    pile->block_count = 0;
  }
  arena_free(&piles->joined);
  piles->count = piles->size = 0;
  size_t before = stock_size(piles->stock);
  piles->stock = stock_renew(piles->stock, piles->joined.memory, kept);
  for (Pile *pile = piles->piles; pile < piles->piles + piles->team->lane_count; pile++)
    pile->bytes.stock = pile->lists.stock = piles->stock;
  if (stock_size(piles->stock) > before)
    malloc_trim(0);
}

void piles_clear(Piles *piles) { empty(piles, 0); }

void piles_recycle(Piles *piles) {
  empty(piles, piles->team->backend->is_gpu ? 0 : piles->size + sizeof(Item) * piles->count);
}

size_t piles_memory(const Piles *piles) {
  size_t list = sizeof(Item) * piles->count;
  return GREATER(piles->size + list, stock_size(piles->stock)) + list;
}

void piles_close(Piles *piles) {
  piles_clear(piles);
  for (unsigned i = 0; i < piles->team->lane_count; i++)
    free(piles->piles[i].blocks);
  free(piles->piles);
}

Item *piles_take_list(Piles *piles, const Lane *lane, size_t count) {
  return arena_take(&piles->piles[lane->index].lists, count * sizeof(Item));
}

void piles_add(Piles *piles, const Lane *lane, Block block, size_t size) {
  Pile *pile = &piles->piles[lane->index];
  if (!block.count)
    return;
  if (pile->block_count == pile->block_room)
    pile->blocks =
        reallocate(pile->blocks, pile->block_room = 2 * pile->block_room + 16, sizeof block);
  pile->blocks[pile->block_count++] = block;
  piles->count += block.count;
  piles->size += size;
}

void piles_add_copies(Piles *piles, Lane *lane, const Item *items, size_t count,
                      uint64_t sequence) {
  if (!count)
    return;
  Item *copies = piles_take_list(piles, lane, count);
  Bytes bytes = PRODUCE(lane, Gather, count, piles_arena(piles, lane), items, count, true, copies);
  piles_add(piles, lane, (Block){copies, count, sequence}, bytes.size);
}

static int compare_blocks(const void *a, const void *b) {
  uint64_t x = ((const Block *)a)->sequence, y = ((const Block *)b)->sequence;
  return (x > y) - (x < y);
}

typedef struct {
  Block *blocks; /* each with its place in the list for a sequence */
  size_t block_count, parts;
  Item *items;
} Joining;

static void join_part(Lane *lane, size_t part, void *context) {
  const Joining *joining = context;
  size_t count = joining->block_count, parts = joining->parts;
  for (size_t i = count * part / parts; i < count * (part + 1) / parts; i++) {
    Block block = joining->blocks[i];
    lane->backend->copy(lane, joining->items + block.sequence, block.items,
                        block.count * sizeof(Item));
  }
}

Item *piles_join(Piles *piles) {
  Team *team = piles->team;
  size_t threads = team->backend->is_gpu ? 1 : team->lane_count;
  Joining joining = {.blocks = allocate(1, sizeof(Block)),
                     .parts = LESSER(piles->count / ITEMS_FOR_A_THREAD + 1, threads)};
  joining.items = (Item *)arena_take(&piles->joined, (1 + piles->count) * sizeof(Item)) + 1;
  for (Pile *pile = piles->piles; pile < piles->piles + team->lane_count; pile++) {
    joining.blocks =
        reallocate(joining.blocks, joining.block_count + pile->block_count, sizeof(Block));
    for (size_t i = 0; i < pile->block_count; i++)
      joining.blocks[joining.block_count++] = pile->blocks[i];
    pile->block_count = 0;
  }
  qsort(joining.blocks, joining.block_count, sizeof(Block), compare_blocks);
  for (size_t i = 0, place = 0; i < joining.block_count; place += joining.blocks[i++].count)
    joining.blocks[i].sequence = place;
  team_share(team, joining.parts, join_part, &joining);
  free(joining.blocks);
  for (Pile *pile = piles->piles; pile < piles->piles + team->lane_count; pile++)
    arena_free(&pile->lists);
  return joining.items;
}

void piles_put_back(Piles *piles, Item *items) {
  size_t count = piles->count;
  piles->count = 0;
  piles_add(piles, &piles->team->wide, (Block){items, count, 0}, 0);
  arena_adopt(&piles->piles->lists, &piles->joined);
}

typedef struct {
  Item *items, *uploaded;
  size_t count, share;
  Piles *to;
} Upload;

/* Items go through the lane's buffer, as many at a time as it holds. */
static void upload_part(Lane *lane, size_t part, void *context) {
  const Upload *upload = context;
  const ReadBuffer *buffer = lane_buffer(lane);
  Item *items = upload->items;
  size_t start = part * upload->share, end = LESSER(start + upload->share, upload->count);
  for (size_t first = start, next; first < end; first = next) {
    size_t size = 0;
    for (next = first; next < end && size + item_size(items[next]) <= buffer->capacity; next++) {
      memcpy(buffer->bytes + size, items[next], item_size(items[next]));
      size += item_size(items[next]);
    }
    const uint8_t *bytes = buffer->bytes;
    if (next == first) {
      bytes = items[next++];
      size = item_size(bytes);
    }
    Item place = lane_upload_to(lane, piles_arena(upload->to, lane), bytes, size);
    for (size_t i = first, at = 0; i < next; at += item_size(bytes + at))
      items[i++] = place + at;
    lane->backend->wait(lane);
  }
  lane->backend->copy(lane, upload->uploaded + start, items + start, (end - start) * sizeof(Item));
}

Item *piles_upload(Piles *piles, Item *items, Piles *to) {
  size_t count = piles->count;
  Upload upload = {.items = items,
                   .uploaded = (Item *)arena_take(&to->joined, (1 + count) * sizeof(Item)) + 1,
                   .count = count,
                   .share = GREATER(count / to->team->lane_count / 4, ITEMS_FOR_A_THREAD),
                   .to = to};
  team_share(to->team, (count + upload.share - 1) / upload.share, upload_part, &upload);
  to->count = count;
  to->size = piles->size;
  return upload.uploaded;
}
