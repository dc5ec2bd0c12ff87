/* Items as a team's lanes make them, until they are wanted as one list. */
#pragma once

#include "exec/executor.h"

typedef struct {
  Item *items;
  size_t count;
  uint64_t sequence;
} Block;

/* One lane's. */
typedef struct {
  Arena bytes, lists;
  Block *blocks;
  size_t block_count, block_room;
} Pile;

typedef struct {
  Team *team;
  Pile *piles;
  _Atomic size_t count, size;
  Arena joined;
  Stock *stock; /* of the lanes' arenas, or NULL */
} Piles;

void piles_open(Piles *piles, Team *team);

/* Frees the items; more may then be added. */
void piles_clear(Piles *piles);

/* The same where as many again are likely to come. On the CPU their memory is kept for those, in
 * large pages. */
void piles_recycle(Piles *piles);

/* The bytes that it holds, with the lanes' lists and the one that joins them. */
size_t piles_memory(const Piles *piles);

void piles_close(Piles *piles);

/* Where a lane puts the bytes of its items, and their list. */
static inline Arena *piles_arena(Piles *piles, const Lane *lane) {
  return &piles->piles[lane->index].bytes;
}
Item *piles_take_list(Piles *piles, const Lane *lane, size_t count);

/* Adds such a list, of items that come to `size` bytes. */
void piles_add(Piles *piles, const Lane *lane, Block block, size_t size);

/* Copies in items that lie elsewhere on the device. */
void piles_add_copies(Piles *piles, Lane *lane, const Item *items, size_t count, uint64_t sequence);

/* All the items, in the order of their blocks' sequence. There is room for one more in front. */
Item *piles_join(Piles *piles);

/* Takes back joined items as one block that precedes all others. */
void piles_put_back(Piles *piles, Item *items);

/* Moves joined items from the CPU to `to`, which is empty, and gives their list there. */
Item *piles_upload(Piles *piles, Item *items, Piles *to);
