#include "spill/store.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
  SLAB_SIZE = 4 << 20,
  DESCRIPTORS_FOR_A_FILE = 64 /* many spill stores may be open together */
};

/* Places leave a slab about as they came, so it is freed as a whole. */
typedef struct Slab {
  uint8_t *bytes;
  size_t size, used;
  _Atomic size_t holders; /* its places, and the spill file while that is filling it */
} Slab;

void spill_open(SpillStore *store, const Plan *plan, _Atomic size_t *allowance) {
  size_t spill_files = LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_FILE + 1, MAX_FILES);
  *store = (SpillStore){.plan = plan, .allowance = allowance, .file_count = (unsigned)spill_files};
  for (SpillFile *spill_file = store->spill_files; spill_file < store->spill_files + spill_files;
       spill_file++)
    pthread_mutex_init(&spill_file->lock, NULL);
}

static void let_go(SpillStore *store, Slab *slab) {
  if (!slab || --slab->holders)
    return;
  host_release(slab->bytes, slab->size);
  *store->allowance += slab->size;
  free(slab);
}

static void close_file(void *files, unsigned index) { file_close(((File *)files)[index]); }

/* The kernel takes about half as long to drop a file's pages as it took to fill them. */
void spill_close(SpillStore *store) {
  File files[MAX_FILES];
  unsigned count = 0;
  for (SpillFile *spill_file = store->spill_files;
       spill_file < store->spill_files + store->file_count; spill_file++) {
    let_go(store, spill_file->slab);
    if (spill_file->file.name)
      files[count++] = spill_file->file;
    pthread_mutex_destroy(&spill_file->lock);
  }
  if (count)
    run_threads(count, close_file, files);
  store->file_count = 0;
}

/* Gives NULL if the allowance is spent. */
static Slab *new_slab(SpillStore *store, size_t room) {
  size_t usual = LESSER(SLAB_SIZE, cpu_backend()->memory->greatest_chunk);
  size_t size = GREATER(usual, room < LARGE_PAGE ? room : whole_pages(room));
  size_t left = store->allowance ? *store->allowance : 0;
  do
    if (left < size)
      return NULL;
  while (!atomic_compare_exchange_weak(store->allowance, &left, left - size));
  Slab *slab = allocate(1, sizeof *slab);
  *slab = (Slab){host_reserve(size), size, 0, 1};
  return slab;
}

static SpillPlace find_place(SpillStore *store, const Worker *worker, size_t size) {
  SpillPlace place = {.size = size, .spill_file = worker->index % store->file_count};
  SpillFile *spill_file = &store->spill_files[place.spill_file];
  pthread_mutex_lock(&spill_file->lock);
  if (!spill_file->slab || spill_file->slab->used + size + PADDING > spill_file->slab->size) {
    let_go(store, spill_file->slab);
    spill_file->slab = new_slab(store, size + PADDING);
  }
  if (spill_file->slab) {
    place.slab = spill_file->slab, place.offset = spill_file->slab->used;
    spill_file->slab->holders++;
    spill_file->slab->used += size + PADDING;
  } else {
    if (!spill_file->file.name)
      spill_file->file = temporary_file();
    place.offset = spill_file->size, spill_file->size += size;
  }
  pthread_mutex_unlock(&spill_file->lock);
  return place;
}

static void fill(const SpillStore *store, SpillPlace place, size_t at, const void *bytes,
                 size_t size) {
  if (place.slab)
    memcpy(place.slab->bytes + place.offset + at, bytes, size);
  else
    file_write_at(store->spill_files[place.spill_file].file, bytes, size, place.offset + at);
}

SpillPlace spill_put_from_host(SpillStore *store, const Worker *worker, Bytes bytes) {
  SpillPlace place = find_place(store, worker, bytes.size);
  if (bytes.size)
    fill(store, place, 0, bytes.bytes, bytes.size);
  return place;
}

SpillPlace spill_put(SpillStore *store, Worker *worker, Bytes bytes) {
  if (!worker->backend->is_gpu)
    return spill_put_from_host(store, worker, bytes);
  SpillPlace place = find_place(store, worker, bytes.size);
  ReadBuffer *buffer = worker_buffer(worker);
  for (size_t done = 0, size; done < bytes.size; done += size) {
    size = LESSER(bytes.size - done, buffer->capacity);
    worker_download(worker, buffer->bytes, bytes.bytes + done, size);
    fill(store, place, done, buffer->bytes, size);
  }
  return place;
}

const uint8_t *place_in_memory(SpillPlace place) {
  return place.slab ? place.slab->bytes + place.offset : NULL;
}

void spill_read(const SpillStore *store, SpillPlace place, void *to) {
  if (place.slab)
    memcpy(to, place_in_memory(place), place.size);
  else
    file_read_at(store->spill_files[place.spill_file].file, to, place.size, place.offset);
}

void spill_release(SpillStore *store, SpillPlace place) { let_go(store, place.slab); }

bool place_extend(SpillPlace *place, SpillPlace next) {
  bool follows = !place->slab && !next.slab && place->spill_file == next.spill_file &&
                 place->offset + place->size == next.offset;
  place->size += follows ? next.size : 0;
  return follows;
}
