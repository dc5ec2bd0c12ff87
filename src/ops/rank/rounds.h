/* Ranking items that come a round at a time, or whose order of input is lost. */
#pragma once

#include "ops/rank/output.h"

/* Finds the segments of sorted items, for assigning the ranks. */
AssignRanks plan_ranks(const Ranking *ranking, const ItemList *sorted);

/* Ranks and writes all that has been loaded. */
void rank_in_rounds(Ranking *ranking);

/* Whether some method needs to know where ties or groups end. */
bool looks_ahead(const Ranking *ranking);
