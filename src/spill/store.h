/* Where workers put bytes by: in the host's memory while an allowance lasts, else in temporary
 * files. There are several files, since one takes a writer at a time. */
#pragma once

#include "exec/executor.h"
#include "io/file.h"

typedef struct {
  struct Slab *slab; /* NULL: a file */
  uint64_t offset, size;
  unsigned spill_file;
} SpillPlace;

/* The file and the memory that some workers fill. */
typedef struct {
  pthread_mutex_t lock;
  File file; /* made when first needed */
  uint64_t size;
  struct Slab *slab;
} SpillFile;

enum { MAX_FILES = 16 };

typedef struct {
  const Plan *plan;
  _Atomic size_t *allowance;
  unsigned file_count;
  SpillFile spill_files[MAX_FILES];
} SpillStore;

/* `allowance` counts the bytes of memory left to all spill stores that share it, and may be NULL.
 */
void spill_open(SpillStore *store, const Plan *plan, _Atomic size_t *allowance);

/* Every place in memory must have been released. */
void spill_close(SpillStore *store);

/* Any worker may put and read. The bytes lie on the worker's device, or for the second on the host.
 */
SpillPlace spill_put(SpillStore *store, Worker *worker, Bytes bytes);
SpillPlace spill_put_from_host(SpillStore *store, const Worker *worker, Bytes bytes);

void spill_read(const SpillStore *store, SpillPlace place, void *to);

/* The bytes, padded, if they are in memory; else NULL. */
const uint8_t *place_in_memory(SpillPlace place);

/* Gives back the memory of a place that is no longer needed. Files last until the spill store
 * closes. */
void spill_release(SpillStore *store, SpillPlace place);

/* Makes one place of two, if `next` follows it in a file. */
bool place_extend(SpillPlace *place, SpillPlace next);
