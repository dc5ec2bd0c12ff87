/* The latest records of each group of one table, from which a forward scan makes the results of
 * --window and lag. See record/windows/rings.h. One worker at a time may use it. */
#pragma once

#include "aggregate/table.h"
#include "plan/operators.h"

typedef struct History History;

/* One lag of one batch. */
typedef struct {
  Strings values;
  Text *earlier; /* for each row, from history_fold */
} Lag;

/* A batch, as each table meets it. */
typedef struct {
  const Lifted *lifted;
  const Lag *lags;
  uint64_t number; /* of its turn */
  /* For each row. The tables share these, or each would pull an array of its own through the cache.
   */
  Ring *met;
  uint32_t *block_starts;
} Visit;

Visit history_visit(const ScanPlan *scan, const Lifted *lifted, const Lag *lags, uint64_t number);

/* Gives NULL for a scan that needs none. It lasts as long as the process, on the device of the
 * first worker that uses it. */
History *history_open(const ScanPlan *scan);

/* One for each of the scan's shifts. */
Lag *lags_of_batch(const ScanPlan *scan, Batch *batch);

/* Takes a fold's records in, and gives them their lags. Under --window it gives them their states
 * too, in place of table_fold. With one group and many workers, it leaves most to the next. */
void history_fold(History *history, Table *table, const Visit *visit, const Fold *fold);

/* Finishes that after the turn, beside other workers. */
void history_fold_middle(const History *history, const Visit *visit, Fold fold);

bool history_has_long_texts(const History *history);

/* Sets the results of the lags, once every table has met the batch. */
void lags_finish(const ScanPlan *scan, const Lifted *lifted, const Lag *lags, Result *results);
