#include "ops/scan/hash_partitions.h"

#include "ops/scan/initial.h"
#include "ops/scan/resume.h"

void stripes_open(Stripes *stripes, const Cells *cells, Lane *lane) {
  const Plan *plan = cells->plan;
  bool keyed = plan->group_count && !plan->runs;
  /* Joining stripes would count --init twice. */
  bool divides = keyed && lane_has_many_peers(lane) && !plan->initial && !plan->resume_count;
  stripes->count = divides ? LESSER((lane->team->lane_count + 1) / 2, MAX_STRIPES) : 1;
  for (unsigned i = 0; i < stripes->count; i++)
    table_open(&stripes->tables[i], cells, lane, !keyed);
  if (plan->initial)
    table_start_from_initial(stripes->tables, lane);
  if (plan->resume_count)
    table_resume(stripes->tables, lane);
}

void stripes_move(Stripes *stripes, Lane *from, Lane *to) {
  for (; stripes->count > 1; lane_clear(from))
    table_absorb(stripes->tables, from, &stripes->tables[--stripes->count]);
  table_move(stripes->tables, from, to);
}

/* Some of a batch's records, with their keys side by side. */
typedef struct {
  const uint32_t *rows; /* NULL: all of them */
  size_t count;
  Keys keys;
} Share;

static void divide(Lane *lane, const ScanBatch *batch, unsigned stripe_count, Share *shares) {
  Keys all = batch->keys;
  size_t count = batch->count, places[MAX_STRIPES] = {0};
  uint32_t *rows = TAKE(lane, uint32_t, count), *hashes = TAKE(lane, uint32_t, count);
  Text *texts = TAKE(lane, Text, count);
  for (size_t row = 0; row < count; row++)
    places[part_of_hash(all.hashes[row], stripe_count)]++;
  for (size_t i = 0, start = 0; i < stripe_count; start += shares[i++].count) {
    shares[i] =
        (Share){rows + start, places[i], {texts + start, hashes + start, all.has_long_texts}};
    places[i] = start;
  }
  for (size_t row = 0; row < count; row++) {
    size_t place = places[part_of_hash(all.hashes[row], stripe_count)]++;
    rows[place] = (uint32_t)row, hashes[place] = all.hashes[row], texts[place] = all.texts[row];
  }
}

/* With one group, the turn need only take in the batch's total. Its records are then folded again,
 * beside other lanes, from a copy of the state before. */
static bool folds_twice(const Cells *cells, const Lane *lane) {
  return lane_has_many_peers(lane) && !cells->plan->group_count &&
         cells->plan->reset_field == NONE && !cells->ordered;
}

/* Adds the records that --reset marks to `resets`, if there are any of either. */
static uint32_t *add_flags(Lane *lane, const ScanBatch *batch, uint32_t *resets) {
  size_t count = batch->count;
  if (batch->flags && !resets)
    lane->backend->clear(lane, resets = TAKE(lane, uint32_t, count), count * sizeof *resets);
  if (batch->flags)
    EACH(lane, LiftResets, count, batch->flags, resets);
  return resets;
}

Snapshot stripes_fold(Stripes *stripes, Lane *lane, const ScanBatch *batch) {
  const Cells *cells = stripes->tables->cells;
  const Plan *plan = cells->plan;
  size_t count = batch->count;
  Share shares[MAX_STRIPES] = {{NULL, count, batch->keys}};
  if (stripes->count > 1)
    divide(lane, batch, stripes->count, shares);
  const Feed *totals =
      folds_twice(cells, lane) ? feeds_total(cells, lane, batch->feeds, count) : NULL;
  const uint32_t *resets = plan->runs ? NULL : add_flags(lane, batch, NULL);
  Snapshot results = {0};
  for (unsigned i = 0; i < stripes->count; i++) {
    Table *table = &stripes->tables[i];
    const uint32_t *groups = NULL;
    turn_wait(&stripes->turns[i], batch->number);
    if (plan->runs)
      resets = add_flags(
          lane, batch,
          table_find_changes(table, lane, batch->keys, batch->bare, count, plan->backward));
    else if (plan->group_count)
      groups = table_find(table, lane, shares[i].keys, shares[i].count);
    Fold fold = table_plan_fold(table, lane, batch->feeds, count);
    if (i == 0)
      results = table_snapshot(table, lane, TAKE(lane, uint64_t, count * fold.stride), count);
    fold.rows = shares[i].rows, fold.count = shares[i].count, fold.results = results.states.words;
    fold.groups = groups, fold.resets = resets, fold.backward = plan->backward;
    if (totals) {
      fold.states = lane_upload(lane, fold.states, table->rows * fold.stride * sizeof(uint64_t));
      table_fold_total(table, lane, totals);
    } else {
      table_fold(table, lane, batch->feeds, &fold);
    }
    table_tidy(table, lane);
    lane->backend->wait(lane);
    turn_pass(&stripes->turns[i]);
    if (totals)
      lane->backend->fold(lane, &fold);
  }
  return results;
}
