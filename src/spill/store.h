/* Where lanes put bytes by: in the host's memory while an allowance lasts, else in temporary files.
 * There are several files, since one takes a writer at a time. */
#pragma once

#include "exec/executor.h"
#include "io/file.h"

typedef struct {
  struct Slab *slab; /* NULL: a file */
  uint64_t offset, size;
  unsigned bay;
} ShelfPlace;

/* The file and the memory that some lanes fill. */
typedef struct {
  pthread_mutex_t lock;
  File file; /* made when first needed */
  uint64_t size;
  struct Slab *slab;
} Bay;

enum { MAX_BAYS = 16 };

typedef struct {
  const Plan *plan;
  _Atomic size_t *allowance;
  unsigned bay_count;
  Bay bays[MAX_BAYS];
} Shelf;

/* `allowance` counts the bytes of memory left to all shelves that share it, and may be NULL. */
void shelf_open(Shelf *shelf, const Plan *plan, _Atomic size_t *allowance);

/* Every place in memory must have been released. */
void shelf_close(Shelf *shelf);

/* Any lane may put and read. The bytes lie on the lane's device, or for the second on the host. */
ShelfPlace shelf_put(Shelf *shelf, Lane *lane, Bytes bytes);
ShelfPlace shelf_put_from_host(Shelf *shelf, const Lane *lane, Bytes bytes);

void shelf_read(const Shelf *shelf, ShelfPlace place, void *to);

/* The bytes, padded, if they are in memory; else NULL. */
const uint8_t *place_in_memory(ShelfPlace place);

/* Gives back the memory of a place that is no longer needed. Files last until the shelf closes. */
void shelf_release(Shelf *shelf, ShelfPlace place);

/* Makes one place of two, if `next` follows it in a file. */
bool place_extend(ShelfPlace *place, ShelfPlace next);
