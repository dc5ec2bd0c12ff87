#include "ops/scan/resume.h"

#include "aggregate/serialized.h"
#include "exec/state_items.h"

/* Makes every pick as old as --init, and so older than any record of this shard. */
static void age_picks(Table *table) {
  for (uint32_t cell = 0; cell < table->cells->folded; cell++) {
    if (!cell_is_pick(table->cells->cells[cell].kind))
      continue;
    uint64_t *words = table->states.words + table->placings[cell].offset;
    for (size_t row = FIRST_GROUP; row < table->rows; row++) {
      Pick *pick = (Pick *)(words + row * table->states.stride);
      if (pick->serial)
        pick->serial = (uint64_t)(PICK_FIRST_RECORD - 1) * 2 + (pick->serial & 1);
    }
  }
}

void table_resume(Table *table, Lane *lane) {
  const Plan *plan = table->cells->plan;
  ShardReader reader = shard_reader(lane->team, plan->backward ? plan->later : plan->earlier);
  while (shard_read(&reader)) {
    uint64_t shift = plan->backward ? -reader.rows_before : reader.rows_before;
    for (size_t i = 0; i < reader.count; i++)
      if (!entry_admit(table->cells, reader.items[i], reader.files->head.rows, shift))
        shard_refuse(&reader);
    lane_clear(lane);
    table_import(table, lane, reader.items, reader.count, false);
  }
  age_picks(table);
}
