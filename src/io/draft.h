/* Filling the file behind -o. No other process can see it yet, so threads may write its parts in
 * any order, and it may be longer than its contents until it is finished. */
#pragma once

#include "io/file.h"

typedef struct {
  File file;
  bool will_be_synced;
  char *mapped;    /* the file from its start, or NULL */
  uint64_t length; /* that the file has been given for the mapping */
} Draft;

/* Maps the file if that is safe, so that threads need not queue for its lock. */
void draft_map(Draft *draft);

/* Secures room on the disk for a part of the mapping, and says whether it could. One thread at a
 * time calls it, for the parts in order. */
bool draft_reserve(Draft *draft, uint64_t offset, size_t size);

/* Writes a part that has been reserved. */
void draft_fill(const Draft *draft, uint64_t offset, const void *bytes, size_t size);

/* Starts the disk on the finished part, which has grown from `before` bytes to `size`, so that a
 * sync has little left to wait for. That sync reports any error. */
void draft_advance(const Draft *draft, uint64_t before, uint64_t size);

/* Makes the file `size` bytes long. No thread may be writing. */
void draft_finish(Draft *draft, uint64_t size);
