/* What gsort writes of sorted items: -u, --count, --limit, --debug. */
#pragma once

#include "sort/loader.h"

/* What one round of a merge leaves for the next. Zeros but for `loader` to start with. */
typedef struct {
  const Loader *loader;
  Buffer held; /* under -u, the item for a key that may go on */
  uint64_t held_count;
  Buffer previous;      /* under --limit, the last item */
  uint64_t group_count; /* and how many its group has had */
} SortOutput;

/* A Consumer for a SortOutput. */
void write_sorted(SortedItems *sorted, void *output);
