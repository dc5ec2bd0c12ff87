#include "ops/scan/resume.h"

#include "aggregate/serialized.h"
#include "exec/state_items.h"

/* Makes every pick as old as --init, and so older than any record of this shard. */
static void age_picks(Table *table) {
  for (uint32_t accumulator = 0; accumulator < table->accumulators->folded; accumulator++) {
    if (!accumulator_is_pick(table->accumulators->accumulators[accumulator].kind))
      continue;
    uint64_t *words = table->states.words + table->placings[accumulator].offset;
    for (size_t row = FIRST_GROUP; row < table->rows; row++) {
      Pick *pick = (Pick *)(words + row * table->states.stride);
      if (pick->serial)
        pick->serial = (uint64_t)(PICK_FIRST_RECORD - 1) * 2 + (pick->serial & 1);
    }
  }
}

void table_resume(Table *table, Worker *worker) {
  const Plan *plan = table->accumulators->plan;
  ShardReader reader = shard_reader(worker->executor, plan->backward ? plan->later : plan->earlier);
  while (shard_read(&reader)) {
    uint64_t shift = plan->backward ? -reader.rows_before : reader.rows_before;
    for (size_t i = 0; i < reader.count; i++)
      if (!serialized_admit(table->accumulators, reader.items[i], reader.files->head.rows, shift))
        shard_refuse(&reader);
    worker_clear(worker);
    table_import(table, worker, reader.items, reader.count, false);
  }
  age_picks(table);
}
