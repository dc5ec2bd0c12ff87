/* Folding --init, or the states of other shards, into a new table. */
#include "ops/scan/start.h"

#include "aggregate/serialized.h"
#include "base/quote.h"
#include "exec/state_items.h"
#include "io/type_names.h"

/* The value as a column of one row. */
static Vector initial_as(const ScanPlan *scan, Worker *worker, Type type) {
  const InputPlan *input = &scan->plan->input;
  Strings strings = {NULL, (const uint8_t *)scan->initial, 0, (uint32_t)strlen(scan->initial)};
  Vector text = vector_of_strings(worker, 1, input, strings, TEXT_TYPE, false);
  if (type.kind == TYPE_TEXT)
    return text;
  Result converted = vector_result(&text, type, -1);
  strings = spell_result(worker, 1, &converted, input->style.decimal);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    fatal("--init: %s does not fit %s", quoted_string(scan->initial), type_name(type));
  return vector_of_strings(worker, 1, input, strings, type, false);
}

static Vector *initial_columns(const ScanPlan *scan, Worker *worker) {
  const Aggregation *aggregation = &scan->aggregation;
  const Accumulator *all = aggregation->accumulators;
  Vector *columns = TAKE_ON_HOST(worker, Vector, scan->plan->input.columns.count);
  for (uint32_t i = 0; i < aggregation->folded; i++)
    if (all[i].column != NONE)
      columns[all[i].column] = initial_as(scan, worker, TEXT_TYPE);
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    Type type = accumulator_type(aggregation, i);
    if (all[i].kind != ACCUMULATOR_PRESENT &&
        (type_is_float(type) || accumulator_is_pick(all[i].kind)))
      columns[all[i].column] = initial_as(scan, worker, type);
  }
  return columns;
}

void start_from_initial(const ScanPlan *scan, Table *table, Worker *worker) {
  const Aggregation *aggregation = &scan->aggregation;
  Lifted lifted = {aggregation, worker, initial_columns(scan, worker), .count = 1,
                   .rows.first = UINT64_MAX};
  lift_feeds(&lifted);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    fatal("--init: %s is not a value that every operation takes", quoted_string(scan->initial));
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    AccumulatorKind kind = aggregation->accumulators[i].kind;
    if (kind == ACCUMULATOR_ROWS || kind == ACCUMULATOR_PRESENT) {
      Vector count = initial_as(scan, worker, U64_TYPE);
      lifted.feeds[i] = (Feed){.first = load_word(string_at(&count.strings, 0).bytes)};
    }
  }
  for (uint32_t row = FRESH_ROW; row < FIRST_GROUP + table_groups(table); row++) {
    Fold fold = table_plan_fold(table, worker, lifted.feeds, 1);
    fold.groups = &row;
    table_fold(table, worker, lifted.feeds, &fold);
  }
}

/* Makes every pick as old as --init, and so older than any record of this shard. */
static void age_picks(const Aggregation *aggregation, Snapshot all) {
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    ExactColumn picks = snapshot_column(&all, i);
    for (size_t row = 0; accumulator_is_pick(aggregation->accumulators[i].kind) && row < all.count;
         row++) {
      Pick *pick = (Pick *)(picks.words + row * picks.stride);
      if (pick->serial)
        pick->serial = (uint64_t)(PICK_FIRST_RECORD - 1) * 2 + (pick->serial & 1);
    }
  }
}

void start_from_states(const ScanPlan *scan, StateFiles *files, Table *table, Worker *worker) {
  for (StateReader reader = state_reader(scan->plan, &scan->shards, files); state_read(&reader);) {
    uint64_t shift = scan->backward ? -reader.rows_before : reader.rows_before;
    for (size_t i = 0; i < reader.count; i++)
      if (!serialized_admit(&scan->aggregation, reader.items[i], files->head.rows, shift))
        state_refuse(&reader);
    worker_clear(worker);
    table_import(table, worker, reader.items, reader.count, false);
  }
  age_picks(&scan->aggregation, table_snapshot(table, worker, FIRST_GROUP, table_groups(table)));
}
