#include "spill/store.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
  SLAB_SIZE = 4 << 20,
  DESCRIPTORS_FOR_A_BAY = 64 /* many shelves may be open together */
};

/* Places leave a slab about as they came, so it is freed as a whole. */
typedef struct Slab {
  uint8_t *bytes;
  size_t size, used;
  _Atomic size_t holders; /* its places, and the bay while that is filling it */
} Slab;

void shelf_open(Shelf *shelf, const Plan *plan, _Atomic size_t *allowance) {
  size_t bays = LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_BAY + 1, MAX_BAYS);
  *shelf = (Shelf){.plan = plan, .allowance = allowance, .bay_count = (unsigned)bays};
  for (Bay *bay = shelf->bays; bay < shelf->bays + bays; bay++)
    pthread_mutex_init(&bay->lock, NULL);
}

static void let_go(Shelf *shelf, Slab *slab) {
  if (!slab || --slab->holders)
    return;
  cpu_release(slab->bytes, slab->size);
  *shelf->allowance += slab->size;
  free(slab);
}

static void close_file(void *files, unsigned index) { file_close(((File *)files)[index]); }

/* The kernel takes about half as long to drop a file's pages as it took to fill them. */
void shelf_close(Shelf *shelf) {
  File files[MAX_BAYS];
  unsigned count = 0;
  for (Bay *bay = shelf->bays; bay < shelf->bays + shelf->bay_count; bay++) {
    let_go(shelf, bay->slab);
    if (bay->file.name)
      files[count++] = bay->file;
    pthread_mutex_destroy(&bay->lock);
  }
  if (count)
    run_threads(count, close_file, files);
  shelf->bay_count = 0;
}

/* Gives NULL if the allowance is spent. */
static Slab *new_slab(Shelf *shelf, size_t room) {
  size_t usual = LESSER(SLAB_SIZE, cpu_backend()->memory.greatest_chunk);
  size_t size = GREATER(usual, room < LARGE_PAGE ? room : whole_pages(room));
  size_t left = shelf->allowance ? *shelf->allowance : 0;
  do
    if (left < size)
      return NULL;
  while (!atomic_compare_exchange_weak(shelf->allowance, &left, left - size));
  Slab *slab = allocate(1, sizeof *slab);
  *slab = (Slab){cpu_reserve(size), size, 0, 1};
  return slab;
}

static ShelfPlace find_place(Shelf *shelf, const Lane *lane, size_t size) {
  ShelfPlace place = {.size = size, .bay = lane->index % shelf->bay_count};
  Bay *bay = &shelf->bays[place.bay];
  pthread_mutex_lock(&bay->lock);
  if (!bay->slab || bay->slab->used + size + PADDING > bay->slab->size) {
    let_go(shelf, bay->slab);
    bay->slab = new_slab(shelf, size + PADDING);
  }
  if (bay->slab) {
    place.slab = bay->slab, place.offset = bay->slab->used;
    bay->slab->holders++;
    bay->slab->used += size + PADDING;
  } else {
    const Resources *resources = &shelf->plan->resources;
    if (!bay->file.name)
      bay->file = temporary_file(resources->temp_dirs, resources->temp_dir_count);
    place.offset = bay->size, bay->size += size;
  }
  pthread_mutex_unlock(&bay->lock);
  return place;
}

static void fill(const Shelf *shelf, ShelfPlace place, size_t at, const void *bytes, size_t size) {
  if (place.slab)
    memcpy(place.slab->bytes + place.offset + at, bytes, size);
  else
    file_write_at(shelf->bays[place.bay].file, bytes, size, place.offset + at);
}

ShelfPlace shelf_put_from_host(Shelf *shelf, const Lane *lane, Bytes bytes) {
  ShelfPlace place = find_place(shelf, lane, bytes.size);
  if (bytes.size)
    fill(shelf, place, 0, bytes.bytes, bytes.size);
  return place;
}

ShelfPlace shelf_put(Shelf *shelf, Lane *lane, Bytes bytes) {
  if (!lane->backend->is_gpu)
    return shelf_put_from_host(shelf, lane, bytes);
  ShelfPlace place = find_place(shelf, lane, bytes.size);
  ReadBuffer *buffer = lane_buffer(lane);
  for (size_t done = 0, size; done < bytes.size; done += size) {
    size = LESSER(bytes.size - done, buffer->capacity);
    lane_download(lane, buffer->bytes, bytes.bytes + done, size);
    fill(shelf, place, done, buffer->bytes, size);
  }
  return place;
}

const uint8_t *place_in_memory(ShelfPlace place) {
  return place.slab ? place.slab->bytes + place.offset : NULL;
}

void shelf_read(const Shelf *shelf, ShelfPlace place, void *to) {
  if (place.slab)
    memcpy(to, place_in_memory(place), place.size);
  else
    file_read_at(shelf->bays[place.bay].file, to, place.size, place.offset);
}

void shelf_release(Shelf *shelf, ShelfPlace place) { let_go(shelf, place.slab); }

bool place_extend(ShelfPlace *place, ShelfPlace next) {
  bool follows = !place->slab && !next.slab && place->bay == next.bay &&
                 place->offset + place->size == next.offset;
  place->size += follows ? next.size : 0;
  return follows;
}
