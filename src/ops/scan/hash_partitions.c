#include "ops/scan/hash_partitions.h"

#include "ops/scan/initial.h"
#include "ops/scan/resume.h"

void hash_partitions_open(HashPartitions *partitions, const Accumulators *accumulators,
                          Worker *worker) {
  const Plan *plan = accumulators->plan;
  bool keyed = plan->group_count && !plan->runs;
  /* Joining partitions would count --init twice. */
  bool divides = keyed && worker_has_many_peers(worker) && !plan->initial && !plan->resume_count;
  partitions->count =
      divides ? LESSER((worker->executor->worker_count + 1) / 2, MAX_PARTITIONS) : 1;
  for (unsigned i = 0; i < partitions->count; i++)
    table_open(&partitions->tables[i], accumulators, worker, !keyed);
  if (plan->initial)
    table_start_from_initial(partitions->tables, worker);
  if (plan->resume_count)
    table_resume(partitions->tables, worker);
}

void hash_partitions_move(HashPartitions *partitions, Worker *from, Worker *to) {
  for (; partitions->count > 1; worker_clear(from))
    table_absorb(partitions->tables, from, &partitions->tables[--partitions->count]);
  table_move(partitions->tables, from, to);
}

/* Some of a batch's records, with their keys side by side. */
typedef struct {
  const uint32_t *rows; /* NULL: all of them */
  size_t count;
  Keys keys;
} Share;

static void divide(Worker *worker, const ScanBatch *batch, unsigned partition_count,
                   Share *shares) {
  Keys all = batch->keys;
  size_t count = batch->count, places[MAX_PARTITIONS] = {0};
  uint32_t *rows = TAKE(worker, uint32_t, count), *hashes = TAKE(worker, uint32_t, count);
  Text *texts = TAKE(worker, Text, count);
  for (size_t row = 0; row < count; row++)
    places[part_of_hash(all.hashes[row], partition_count)]++;
  for (size_t i = 0, start = 0; i < partition_count; start += shares[i++].count) {
    shares[i] =
        (Share){rows + start, places[i], {texts + start, hashes + start, all.has_long_texts}};
    places[i] = start;
  }
  for (size_t row = 0; row < count; row++) {
    size_t place = places[part_of_hash(all.hashes[row], partition_count)]++;
    rows[place] = (uint32_t)row, hashes[place] = all.hashes[row], texts[place] = all.texts[row];
  }
}

/* With one group, the turn need only take in the batch's total. Its records are then folded again,
 * beside other workers, from a copy of the state before. */
static bool folds_twice(const Accumulators *accumulators, const Worker *worker) {
  return worker_has_many_peers(worker) && !accumulators->plan->group_count &&
         accumulators->plan->reset_field == NONE && !accumulators->ordered;
}

/* Adds the records that --reset marks to `resets`, if there are any of either. */
static uint32_t *add_flags(Worker *worker, const ScanBatch *batch, uint32_t *resets) {
  size_t count = batch->count;
  if (batch->flags && !resets)
    worker->backend->clear(worker, resets = TAKE(worker, uint32_t, count), count * sizeof *resets);
  if (batch->flags)
    EACH(worker, LiftResets, count, batch->flags, resets);
  return resets;
}

Snapshot hash_partitions_fold(HashPartitions *partitions, Worker *worker, const ScanBatch *batch) {
  const Accumulators *accumulators = partitions->tables->accumulators;
  const Plan *plan = accumulators->plan;
  size_t count = batch->count;
  Share shares[MAX_PARTITIONS] = {{NULL, count, batch->keys}};
  if (partitions->count > 1)
    divide(worker, batch, partitions->count, shares);
  const Feed *totals = folds_twice(accumulators, worker)
                           ? feeds_total(accumulators, worker, batch->feeds, count)
                           : NULL;
  const uint32_t *resets = plan->runs ? NULL : add_flags(worker, batch, NULL);
  Snapshot results = {0};
  for (unsigned i = 0; i < partitions->count; i++) {
    Table *table = &partitions->tables[i];
    const uint32_t *groups = NULL;
    sequencer_wait(&partitions->sequencers[i], batch->number);
    if (plan->runs)
      resets = add_flags(
          worker, batch,
          table_find_changes(table, worker, batch->keys, batch->bare, count, plan->backward));
    else if (plan->group_count)
      groups = table_find(table, worker, shares[i].keys, shares[i].count);
    Fold fold = table_plan_fold(table, worker, batch->feeds, count);
    if (i == 0)
      results = table_snapshot(table, worker, TAKE(worker, uint64_t, count * fold.stride), count);
    fold.rows = shares[i].rows, fold.count = shares[i].count, fold.results = results.states.words;
    fold.groups = groups, fold.resets = resets, fold.backward = plan->backward;
    if (totals) {
      fold.states =
          worker_upload(worker, fold.states, table->rows * fold.stride * sizeof(uint64_t));
      table_fold_total(table, worker, totals);
    } else {
      table_fold(table, worker, batch->feeds, &fold);
    }
    table_tidy(table, worker);
    worker->backend->wait(worker);
    sequencer_pass(&partitions->sequencers[i]);
    if (totals)
      worker->backend->fold(worker, &fold);
  }
  return results;
}
