/* Folding batches into a table for each worker, and finishing the results of the merged one. */
#include "ops/scan/window/totals.h"

#include "aggregate/bands.h"
#include "base/fatal.h"
#include "ops/scan/rows.h"

#include <stdlib.h>

enum { TABLES_PART = 2 /* of the memory; the rest is for merging them, and for results */ };

struct Totals {
  const ScanPlan *scan;
  Executor *executor;
  Table **tables; /* for each worker; at the end the first has all the groups */
  Budget budget;
  _Atomic bool has_failed;
  ResultStore *results;
  size_t part_size;
};

/* A bare row would count as a group's first. */
bool totals_can_serve(const ScanPlan *scan) {
  const Aggregation *aggregation = &scan->aggregation;
  for (uint32_t i = 0; i < aggregation->folded; i++)
    if (aggregation->accumulators[i].kind == ACCUMULATOR_FIRST_ROW)
      return false;
  return scan->window.frame == FRAME_WHOLE && !scan->window.order &&
         !collection_count(aggregation) && !aggregation->ordered;
}

Totals *totals_open(const ScanPlan *scan, Executor *executor) {
  const Aggregation *aggregation = &scan->aggregation;
  Totals *totals = allocate(1, sizeof *totals);
  *totals = (Totals){scan, executor, allocate(executor->worker_count, sizeof(Table *)),
                     .budget = budget_take(&executor->budget, TABLES_PART)};
  totals->tables[0] = table_open(aggregation, &executor->coordinator, !aggregation->key_count);
  return totals;
}

static void add_band(Totals *totals, const Lifted *band) {
  Table **table = &totals->tables[band->worker->index];
  size_t size = *table ? table_size(*table) : 0;
  if (!*table)
    *table = table_open(band->aggregation, band->worker, !band->aggregation->key_count);
  size_t widening = 2 * table_groups(*table) *
                    (table_state_size(*table, band->feeds) - table_state_size(*table, NULL));
  if (widening <= budget_left(&totals->budget))
    table_add(*table, band, MATCH_EQUAL);
  else
    totals->has_failed = true;
  if (!budget_reserve(&totals->budget, GREATER(table_size(*table), size) - size))
    totals->has_failed = true;
}

void totals_add(Totals *totals, Batch *batch) {
  Bands bands = lift_in_bands(&totals->scan->aggregation, batch, batch_row_numbers(batch));
  if (!batch_accept(batch) || batch->diagnostic.kind)
    return;
  for (size_t i = 0; i < bands.count && !totals->has_failed; i++)
    add_band(totals, &bands.each[i]);
}

/* Results go by the numbers of their groups, but a lone group's are in row 0. */
static size_t first_row(const Totals *totals) {
  return totals->scan->aggregation.key_count ? FIRST_GROUP : 0;
}

static void finish_part(Worker *worker, size_t part, void *context) {
  Totals *totals = context;
  size_t start = part * totals->part_size;
  size_t count = LESSER(totals->part_size, table_groups(totals->tables[0]) - start);
  FinalStates states = {worker, &totals->scan->aggregation,
                        .snapshot =
                            table_snapshot(totals->tables[0], worker, FIRST_GROUP + start, count)};
  Result *results = TAKE_ON_HOST(worker, Result, totals->scan->plan->output.column_count);
  scan_results(totals->scan, &states, results);
  results_add_at(totals->results, worker, results, count, first_row(totals) + start);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    totals->has_failed = true;
}

static void make_results(Totals *totals) {
  Executor *executor = totals->executor;
  Worker *worker = &executor->coordinator;
  Table *all = totals->tables[0];
  for (unsigned i = 1; i < executor->worker_count; totals->tables[i++] = NULL, worker_clear(worker))
    if (totals->tables[i])
      table_absorb(all, worker, totals->tables[i]);
  table_freeze(all, worker);
  size_t count = table_groups(all);
  totals->results = results_open_in_memory(totals->scan, executor, FIRST_GROUP + count);
  totals->part_size = executor->batch_size / table_state_size(all, NULL) + 1;
  executor_for(executor, part_count(count, totals->part_size), finish_part, totals);
}

ResultStore *totals_finish(Totals *totals) {
  if (!totals->has_failed)
    make_results(totals);
  if (!totals->has_failed)
    return totals->results;
  for (unsigned i = 0; i < totals->executor->worker_count; i++)
    table_close(totals->tables[i]);
  budget_close(&totals->budget);
  free(totals->tables), free(totals);
  return NULL;
}

const uint32_t *totals_find(const Totals *totals, Batch *batch) {
  Worker *worker = batch->worker;
  size_t count = batch->rows.count;
  const Aggregation *aggregation = &totals->scan->aggregation;
  if (aggregation->key_count)
    return table_look_up(totals->tables[0], worker, lift_keys(aggregation, batch), count);
  uint32_t *groups = TAKE(worker, uint32_t, count);
  worker->backend->clear(worker, groups, count * sizeof *groups);
  return groups;
}
