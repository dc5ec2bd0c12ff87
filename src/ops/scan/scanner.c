/* Folding a scan's batches into their tables in turn, and printing the results. */
#include "ops/scan/scanner.h"

#include "exec/device.h"
#include "ops/scan/start.h"

/* About half of a scan's work is done in turns at the tables, and most of that of a window. */
static unsigned tables_wanted(const ScanPlan *scan, const Worker *worker) {
  return LESSER(scan_needs_history(scan) ? worker->peers : (worker->peers + 1) / 2, MAX_TABLES);
}

void scanner_open(Scanner *scanner, const ScanPlan *scan) {
  Worker *worker = &cpu_executor()->coordinator;
  StateFiles *states = scan->backward ? scan->shards.later : scan->shards.earlier;
  bool keyed = scan->aggregation.key_count && !scan->aggregation.adjacent;
  /* Joining tables would count --init twice. */
  bool may_divide = keyed && !scan->initial && !states;
  *scanner = (Scanner){scan, .table_count = may_divide ? tables_wanted(scan, worker) : 1};
  for (unsigned i = 0; i < scanner->table_count; i++) {
    scanner->tables[i] = table_open(&scan->aggregation, worker, !keyed);
    scanner->histories[i] = history_open(scan);
  }
  if (scan->initial)
    start_from_initial(scan, scanner->tables[0], worker);
  if (states)
    start_from_states(scan, states, scanner->tables[0], worker);
}

void scanner_close(Scanner *scanner) {
  while (scanner->table_count)
    table_close(scanner->tables[--scanner->table_count]);
}

void scanner_move(Scanner *scanner, Worker *to) {
  Worker *from = &cpu_executor()->coordinator;
  for (; scanner->table_count > 1; worker_clear(from))
    table_absorb(scanner->tables[0], from, scanner->tables[--scanner->table_count]);
  table_move(scanner->tables[0], from, to);
}

/* All that the scan needs of a batch. */
typedef struct {
  Lifted lifted;
  const Number *resets; /* the values of --reset, or NULL */
  Result *results;
  Lag *lags;
} ScanBatch;

/* Accepts the batch, or gives false. */
static bool scanner_prepare(const Scanner *scanner, Batch *batch, uint64_t index,
                            ScanBatch *prepared) {
  const ScanPlan *scan = scanner->scan;
  RowNumbers rows = {index, 1, NULL};
  if (scan->backward)
    rows = (RowNumbers){index + batch->rows.count - 1, UINT64_MAX, NULL};
  *prepared =
      (ScanBatch){lift_batch(&scan->aggregation, batch, rows),
                  .results = TAKE_ON_HOST(batch->worker, Result, scan->plan->output.column_count)};
  if (scan->reset != NONE)
    prepared->resets = vector_numbers(&batch->columns[scan->reset], USE_COMPARING);
  check_shifted(scan, batch->columns);
  prepared->lags = lags_of_batch(scan, batch);
  batch_leading_results(batch, prepared->results);
  bool is_accepted = batch_accept(batch);
  prepared->lifted.count = batch->rows.count;
  return is_accepted;
}

/* Some of a batch's records, with their keys side by side. */
typedef struct {
  const uint32_t *rows; /* NULL: all of them */
  size_t count;
  Keys keys;
} Partition;

static void divide(Worker *worker, const Lifted *batch, unsigned partition_count,
                   Partition *partitions) {
  Keys all = batch->keys;
  size_t count = batch->count, places[MAX_TABLES] = {0};
  uint32_t *rows = TAKE(worker, uint32_t, count), *hashes = TAKE(worker, uint32_t, count);
  Text *texts = TAKE(worker, Text, count);
  for (size_t row = 0; row < count; row++)
    places[part_of_hash(all.hashes[row], partition_count)]++;
  for (size_t i = 0, start = 0; i < partition_count; start += partitions[i++].count) {
    partitions[i] =
        (Partition){rows + start, places[i], {texts + start, hashes + start, all.has_long_texts}};
    places[i] = start;
  }
  for (size_t row = 0; row < count; row++) {
    size_t place = places[part_of_hash(all.hashes[row], partition_count)]++;
    rows[place] = (uint32_t)row, hashes[place] = all.hashes[row], texts[place] = all.texts[row];
  }
}

/* With one group, the turn need only take in the batch's total. Its records are then folded again,
 * beside other workers, from a copy of the state before. */
static bool folds_twice(const ScanPlan *scan, const Worker *worker) {
  return worker_has_many_peers(worker) && !scan->aggregation.key_count && scan->reset == NONE &&
         !scan->aggregation.ordered && scan->window.frame == FRAME_RUNNING;
}

/* Adds the records that --reset marks to `resets`, if there are any of either. */
static uint32_t *add_resets(const ScanBatch *batch, uint32_t *resets) {
  Worker *worker = batch->lifted.worker;
  size_t count = batch->lifted.count;
  if (batch->resets && !resets)
    worker->backend->clear(worker, resets = TAKE(worker, uint32_t, count), count * sizeof *resets);
  if (batch->resets)
    EACH(worker, LiftResets, count, batch->resets, resets);
  return resets;
}

/* The work of one turn. `results` is made by the first. */
static Fold fold_partition(Scanner *scanner, unsigned index, const Visit *visit,
                           const ScanBatch *batch, Partition partition, const Feed *totals,
                           Snapshot *results) {
  const Lifted *lifted = &batch->lifted;
  Worker *worker = lifted->worker;
  Table *table = scanner->tables[index];
  size_t size = table_size(table);
  const uint32_t *groups = table_find(table, worker, partition.keys, partition.count, MATCH_EQUAL);
  const uint32_t *resets =
      add_resets(batch, scanner->scan->aggregation.adjacent
                            ? table_find_changes(table, worker, lifted->keys, lifted->bare,
                                                 lifted->count, scanner->scan->backward)
                            : NULL);
  Fold fold = table_plan_fold(table, worker, lifted->feeds, lifted->count);
  if (!results->placings) {
    *results = table_snapshot(table, worker, FRESH_ROW, lifted->count);
    results->states.words = TAKE(worker, uint64_t, lifted->count * fold.stride);
  }
  fold.rows = partition.rows, fold.count = partition.count, fold.results = results->states.words;
  fold.groups = groups, fold.resets = resets, fold.backward = scanner->scan->backward;
  if (totals) {
    fold.states =
        worker_upload(worker, fold.states, fold.state_rows * fold.stride * sizeof(uint64_t));
    table_fold_total(table, worker, totals);
  } else if (scanner->scan->window.frame == FRAME_RUNNING) {
    table_fold(table, worker, lifted->feeds, &fold);
  }
  if (scanner->histories[index]) {
    history_fold(scanner->histories[index], table, visit, &fold);
    results->has_long_texts |= history_has_long_texts(scanner->histories[index]);
  }
  table_tidy(table, worker);
  worker->backend->wait(worker);
  results->has_long_texts |= table_text_size(table) > 0;
  if (table_size(table) != size)
    scanner->size += table_size(table) - size;
  return fold;
}

/* Gives each record's state, unless the batch is refused for their width. */
static Snapshot fold_batch(Scanner *scanner, Batch *batch, const ScanBatch *prepared,
                           uint64_t number) {
  const Lifted *lifted = &prepared->lifted;
  Worker *worker = batch->worker;
  Partition partitions[MAX_TABLES] = {{NULL, lifted->count, lifted->keys}};
  if (scanner->table_count > 1)
    divide(worker, lifted, scanner->table_count, partitions);
  const Feed *totals = folds_twice(scanner->scan, worker) ? feeds_total(lifted) : NULL;
  Snapshot results = {0};
  Visit visit = history_visit(scanner->scan, lifted, prepared->lags, number);
  for (unsigned i = 0; i < scanner->table_count; i++) {
    sequencer_wait(&scanner->sequencers[i], number);
    if (i == 0 && batch_refuse_if_over(
                      batch, lifted->count * table_state_size(scanner->tables[0], lifted->feeds)))
      break;
    Fold fold = fold_partition(scanner, i, &visit, prepared, partitions[i], totals, &results);
    if (batch->is_last_slice)
      sequencer_pass(&scanner->sequencers[i]);
    if (totals)
      worker->backend->fold(worker, &fold);
    if (scanner->histories[i])
      history_fold_middle(scanner->histories[i], &visit, fold);
  }
  for (uint32_t i = 0; i < lifted->aggregation->folded; i++)
    results.has_long_texts |= lifted->feeds[i].has_long_texts;
  return results;
}

void scanner_run(Scanner *scanner, Batch *batch, uint64_t number, uint64_t index, RowTaker *take,
                 void *context) {
  Worker *worker = batch->worker;
  ScanBatch prepared;
  if (!scanner_prepare(scanner, batch, index, &prepared))
    return;
  FinalStates states = {worker, &scanner->scan->aggregation,
                        fold_batch(scanner, batch, &prepared, number), .columns = batch->columns};
  if (worker->has_refused)
    return;
  scan_results(scanner->scan, &states, prepared.results);
  lags_finish(scanner->scan, &prepared.lifted, prepared.lags, prepared.results);
  RowParts parts = batch_row_parts(batch, prepared.results);
  bool has_passed = batch->is_last_slice;
  print_batch(batch, &parts, take, context);
  for (unsigned i = 0; batch->is_last_slice && !has_passed && i < scanner->table_count; i++)
    sequencer_pass(&scanner->sequencers[i]);
}

Bytes scanner_print_total(Worker *worker, size_t start, size_t count, void *context) {
  const Scanner *scanner = context;
  const Plan *plan = scanner->scan->plan;
  FinalStates states = {worker, &scanner->scan->aggregation,
                        .snapshot =
                            table_snapshot(scanner->tables[0], worker, FIRST_GROUP + start, count)};
  Result *results = TAKE_ON_HOST(worker, Result, plan->output.column_count);
  aggregate_results(&states, results);
  return print_rows(
      worker, 0, count,
      &(RowParts){plan, .results = results, .result_count = plan->output.column_count});
}
