/* One group whose entries come a stretch at a time, and may be more than fit in memory. Its values
 * are sorted, so mode and nunique need only count, and a quantile needs only two of them. */
#pragma once

#include "aggregate/results.h"
#include "aggregate/serialized.h"
#include "sort/merge.h"

typedef struct {
  Table table; /* of this one group; zeros while there is none */
  struct Digest *digests;
} LongGroup;

void long_group_open(LongGroup *group, const Cells *cells, Lane *lane);

/* Adds entries of states. */
void long_group_add_states(LongGroup *group, Lane *lane, const Item *entries, size_t count);

/* Adds the entries of one collection's values that a window has, at least one. Unless the group
 * `goes_on` in another window, they must last until it is finished. If it does, `lane` must be
 * the wide one, as the others may be set to work. */
void long_group_add_values(LongGroup *group, Lane *lane, Item *entries, size_t count, bool goes_on);

/* Gives the results that the whole group would, until it is closed or the lane is cleared. */
Finishing long_group_finish(LongGroup *group, Lane *lane);

void long_group_close(LongGroup *group);
