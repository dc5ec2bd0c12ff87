/* What greduce-by-key writes of a table: a row for each group, in the order asked for. */
#ifndef GFILTERS_ENGINE_GROUPS_OUTPUT_H
#define GFILTERS_ENGINE_GROUPS_OUTPUT_H

#include "engine/complaint.h"
#include "engine/merge.h"
#include "engine/results.h"

/* A table that has had all its records. */
typedef struct {
  const Table *table;
  const Collected *collected;
} Groups;

/* Prepares one collecting cell's items, which are sorted, for the results that read them. */
Collected collected_prepare(Lane *lane, const Table *table, uint32_t cell, const Item *items,
                            size_t count);

/* The rows of some states. If `complaint` gets a kind, only those before the one it tells of. */
Bytes print_groups(const Finishing *finishing, Complaint *complaint);

void write_groups(Team *team, const Groups *groups);

#endif
