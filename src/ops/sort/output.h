/* What gsort writes of sorted items: -u, --count, --limit, --debug. */
#pragma once

#include "sort/loader.h"

/* What one round of a merge leaves for the next. */
typedef struct {
  const SortPlan *sort;
  const RowItems *made;
  TopK top;
  Buffer held; /* under -u, the item for a key that may go on */
  uint64_t held_count;
} SortOutput;

/* A Consumer for a SortOutput. */
void write_sorted(ItemList *sorted, void *output);
