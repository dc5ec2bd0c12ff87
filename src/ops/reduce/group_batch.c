/* Lifting a batch for a reduction, and checking what will be written of it. */
#include "ops/reduce/group_batch.h"

#include "aggregate/collected.h"

/* A backward scan's totals count their records down from here. */
static const uint64_t LAST_INDEX = (uint64_t)1 << 61;

/* Keys that are written as numbers must be numbers. */
static void check_keys(const Aggregation *aggregation, Vector *columns) {
  for (uint32_t i = 0; aggregation->first_row != NONE && i < aggregation->key_count; i++) {
    Vector *key = &columns[aggregation->keys[i]];
    if (key->storage.kind == TYPE_TEXT &&
        type_is_numeric(aggregation->plan->output.columns[i].type))
      vector_numbers(key, USE_ARITHMETIC);
  }
}

bool group_batch_prepare(const ReducePlan *reduce, Batch *batch, GroupBatch *prepared) {
  const Aggregation *aggregation = &reduce->aggregation;
  RowNumbers rows = batch_row_numbers(batch);
  if (reduce->backward)
    rows.first = LAST_INDEX - rows.first, rows.step = UINT64_MAX;
  *prepared = (GroupBatch){lift_in_bands(aggregation, batch, rows),
                           TAKE_ON_HOST(batch->worker, Collect, collection_count(aggregation))};
  for (uint32_t i = 0; i < collection_count(aggregation); i++)
    prepared->collecting[i] =
        plan_collecting(prepared->bands.each, &aggregation->accumulators[aggregation->folded + i]);
  check_keys(aggregation, batch->columns);
  bool is_accepted = batch_accept(batch);
  if (prepared->bands.count == 1)
    prepared->bands.each->count = batch->rows.count;
  return is_accepted;
}
