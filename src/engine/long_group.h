/* One group whose entries come a stretch at a time, and may be more than fit in memory. Its values
 * are sorted, so mode and nunique need only count, and a quantile needs only two of them. */
#ifndef GFILTERS_ENGINE_LONG_GROUP_H
#define GFILTERS_ENGINE_LONG_GROUP_H

#include "engine/entries.h"
#include "engine/merge.h"
#include "engine/results.h"

typedef struct {
  Table table; /* of this one group; zeros while there is none */
  struct Digest *digests;
} LongGroup;

void long_group_open(LongGroup *group, const Cells *cells, Lane *lane);

/* Adds entries that are all states, or all values. */
void long_group_add_states(LongGroup *group, Lane *lane, const Item *entries, size_t count);
void long_group_add_values(LongGroup *group, Lane *lane, const Item *entries, size_t count);

/* Gives the results that the whole group would, until it is closed or the lane is cleared. */
Finishing long_group_finish(LongGroup *group, Lane *lane);

void long_group_close(LongGroup *group);

#endif
