/* Finding room for spilled bytes, in slabs of memory or at the ends of files. */
#include "spill/store.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "base/pages.h"
#include "base/threads.h"
#include "exec/stats.h"
#include "io/file.h"

#include <pthread.h>
#include <stdlib.h>

enum {
  MAX_FILES = 16,
  SLAB_SIZE = 32 << 20,
  DESCRIPTORS_FOR_A_FILE = 64 /* many stores may be open together */
};

/* Places are released in about the order in which they came, so a slab is freed as a whole. */
typedef struct Slab {
  uint8_t *bytes;
  size_t size, used;
  _Atomic size_t references; /* its places, and the store while that is filling it */
} Slab;

/* The file and the slab that some of the workers fill. */
typedef struct {
  pthread_mutex_t lock;
  File file; /* made when first needed */
  uint64_t size;
  Slab *slab;
} SpillFile;

struct SpillStore {
  Budget *budget;
  unsigned owners, file_count;
  SpillFile files[MAX_FILES];
};

SpillStore *spill_open(Budget *budget) {
  SpillStore *store = allocate(1, sizeof *store);
  store->budget = budget, store->owners = 1;
  store->file_count =
      (unsigned)LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_FILE + 1, MAX_FILES);
  for (unsigned i = 0; i < store->file_count; i++)
    pthread_mutex_init(&store->files[i].lock, NULL);
  return store;
}

SpillStore *spill_retain(SpillStore *store) {
  store->owners++;
  return store;
}

static void slab_release(SpillStore *store, Slab *slab) {
  if (!slab || --slab->references)
    return;
  host_release(slab->bytes, slab->size);
  budget_release(store->budget, slab->size);
  free(slab);
}

static void close_file(void *files, unsigned index) { file_close(((File *)files)[index]); }

/* The kernel takes about half as long to drop a file's pages as it took to fill them. */
void spill_close(SpillStore *store) {
  if (--store->owners)
    return;
  File files[MAX_FILES];
  unsigned count = 0;
  for (SpillFile *own = store->files; own < store->files + store->file_count; own++) {
    slab_release(store, own->slab);
    if (own->file.name)
      files[count++] = own->file;
    pthread_mutex_destroy(&own->lock);
  }
  if (count)
    run_threads(count, close_file, files);
  free(store);
}

/* Gives NULL if the budget is spent. */
static Slab *new_slab(SpillStore *store, size_t room) {
  size_t usual = LESSER(SLAB_SIZE, host_memory.greatest_chunk);
  size_t size = GREATER(usual, room < LARGE_PAGE ? room : whole_pages(room));
  if (!store->budget || !budget_reserve(store->budget, size))
    return NULL;
  Slab *slab = allocate(1, sizeof *slab);
  *slab = (Slab){host_reserve(size), size, 0, 1};
  return slab;
}

SpillPlace spill_reserve(SpillStore *store, const Worker *worker, size_t size) {
  SpillPlace place = {.size = size, .file = worker->index % store->file_count};
  SpillFile *own = &store->files[place.file];
  pthread_mutex_lock(&own->lock);
  if (!own->slab || own->slab->used + size + PADDING > own->slab->size) {
    slab_release(store, own->slab);
    own->slab = new_slab(store, size + PADDING);
  }
  if (own->slab) {
    place.slab = own->slab, place.offset = own->slab->used;
    own->slab->references++;
    own->slab->used += size + PADDING;
  } else {
    if (!own->file.name)
      own->file = temporary_file();
    place.offset = own->size, own->size += size;
    stats_spill(size);
  }
  pthread_mutex_unlock(&own->lock);
  return place;
}

void spill_fill(const SpillStore *store, SpillPlace place, size_t at, Bytes bytes) {
  if (!place.slab)
    file_write_at(store->files[place.file].file, bytes.bytes, bytes.size, place.offset + at);
  else if (bytes.size)
    memcpy(place.slab->bytes + place.offset + at, bytes.bytes, bytes.size);
}

SpillPlace spill_put(SpillStore *store, Worker *worker, Bytes head, Bytes bytes, bool on_host) {
  SpillPlace place = spill_reserve(store, worker, head.size + bytes.size);
  spill_fill(store, place, 0, head);
  if (on_host)
    spill_fill(store, place, head.size, bytes);
  while (!on_host && bytes.size) {
    size_t at = place.size - bytes.size;
    spill_fill(store, place, at, worker_take_part(worker, &bytes));
  }
  return place;
}

void spill_read(const SpillStore *store, SpillPlace place, void *to) {
  if (place.slab)
    memcpy(to, place.slab->bytes + place.offset, place.size);
  else
    file_read_at(store->files[place.file].file, to, place.size, place.offset);
}

const uint8_t *spill_view(const SpillStore *store, Worker *worker, SpillPlace place) {
  if (place.slab)
    return place.slab->bytes + place.offset;
  uint8_t *bytes = TAKE_ON_HOST(worker, uint8_t, place.size);
  spill_read(store, place, bytes);
  return bytes;
}

void spill_release(SpillStore *store, SpillPlace place) { slab_release(store, place.slab); }

bool spill_place_extend(SpillPlace *place, SpillPlace next) {
  bool follows = !place->slab && !next.slab && place->file == next.file &&
                 place->offset + place->size == next.offset;
  place->size += follows ? next.size : 0;
  return follows;
}
