/* Choosing the items that --limit lets through, from sorted lists or against a bound. */
#pragma once

#include "backend/worker.h"
#include "base/buffer.h"

/* The caller sets the first four members, and leaves the rest zero. */
typedef struct {
  TopKRule rule;
  uint64_t limit;
  bool grouped;         /* the limit holds in each group */
  bool drops_keyless;   /* items with an empty key are never chosen */
  Buffer previous;      /* the last item of the lists so far */
  uint64_t group_count; /* and how many its group has had */
} TopK;

/* The places of the chosen among some sorted items; `*count` becomes how many they are. Under
 * TOP_K_ITEMS they may come in several lists, with `go_on` set for all but the last. */
const uint32_t *top_k_choose(TopK *top, Worker *worker, const Item *items, size_t *count,
                             bool go_on);

/* The same among items in any order, given the last of those that were chosen earlier. */
const uint32_t *top_k_choose_by_bound(const TopK *top, Worker *worker, const Item *items,
                                      size_t *count, Item bound);
