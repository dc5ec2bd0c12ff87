/* One group whose serialized items come a segment at a time, and may be more than fit in memory.
 * Its values are sorted, so mode and nunique need only count, and a quantile needs only two of
 * them. */
#pragma once

#include "aggregate/results.h"
#include "aggregate/serialized.h"
#include "sort/merge.h"

typedef struct {
  Table table; /* of this one group; zeros while there is none */
  struct Digest *digests;
} LongGroup;

void long_group_open(LongGroup *group, const Accumulators *accumulators, Worker *worker);

/* Adds serialized items of states. */
void long_group_add_states(LongGroup *group, Worker *worker, const Item *serialized, size_t count);

/* Adds the serialized items of one collection's values that a round has, at least one. Unless the
 * group `goes_on` in another round, they must last until it is finished. If it does, `worker` must
 * be the wide one, as the others may be set to work. */
void long_group_add_values(LongGroup *group, Worker *worker, Item *serialized, size_t count,
                           bool goes_on);

/* Gives the results that the whole group would, until it is closed or the worker is cleared. */
Finishing long_group_finish(LongGroup *group, Worker *worker);

void long_group_close(LongGroup *group);
