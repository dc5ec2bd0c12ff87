/* Under -G and --limit, the last leading item of each group that has all its leaders. The CPU drops
 * what sorts after those as it reads, which is cheaper than sorting it. */
#pragma once

#include "sort/item_buffer.h"
#include "sort/top_k.h"

typedef struct GroupBounds GroupBounds;

/* `kept` are the leading items, in order, and must outlive the bounds. Gives NULL if they lie on a
 * GPU, if the limit counts keys, or if the budget cannot spare the room. */
GroupBounds *group_bounds_open(const TopK *top, const ItemList *kept, Budget *budget);
void group_bounds_close(GroupBounds *bounds);

/* Moves the items that may yet lead their groups to the front, in order, and gives their count. */
size_t group_bounds_filter(const GroupBounds *bounds, Worker *worker, Item *items, size_t count);
