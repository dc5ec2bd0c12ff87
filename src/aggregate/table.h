/* The states of a job's groups on one device. One worker at a time may use a table. */
#pragma once

#include "aggregate/accumulators.h"

/* Where an accumulator lies in a state. A sum's range grows with the values met. */
typedef struct {
  uint32_t offset;
  LimbRange range;
  int32_t top; /* the end of the ranges of its values, above which lie only carries */
} Placing;

typedef struct {
  const Accumulators *accumulators;
  const Backend *backend;
  Placing *placings;
  States states;
  size_t rows, capacity; /* rows counts FRESH_ROW too */
  Slots slots;           /* made when first needed */
  uint64_t terms;        /* added to any one limb since carries were last made, at most */

  /* Long texts. Those no longer used are dropped by copying the others to a new arena. The old one
   * stays a while, for results that are still being printed. */
  Arena texts, old_texts;
  size_t texts_in_use;
  unsigned batches_since_copying;
} Table;

/* States that have left their table, or that are its results. */
typedef struct {
  const Placing *placings;
  States states;
  size_t count;
} Snapshot;

/* Without -G the table has its one group from the start. */
void table_open(Table *table, const Accumulators *accumulators, Worker *worker, bool has_one_group);
void table_close(Table *table);

static inline size_t table_groups(const Table *table) { return table->rows - FIRST_GROUP; }

/* The bytes that it holds, and may need for a moment while it grows. */
size_t table_size(const Table *table);

/* Records' keys, ready to be looked up. */
typedef struct {
  Text *texts;
  uint32_t *hashes;
  bool has_long_texts;
} Keys;

Keys keys_of_rows(Worker *worker, const Rows *rows);

/* For dividing keys among tables. The hash is mixed again, as those use all its bits. */
static inline unsigned part_of_hash(uint32_t hash, unsigned parts) {
  return (unsigned)((uint64_t)(hash * 0x9e3779b1U) * parts >> 32);
}

/* Gives each key's group, adding those that are new. */
uint32_t *table_find(Table *table, Worker *worker, Keys keys, size_t count);

/* Makes room at once for so many new groups. */
void table_expect(Table *table, Worker *worker, size_t coming);

/* As table_find, where only neighbours share a group: the first may go on with the table's last. */
uint32_t *table_find_runs(Table *table, Worker *worker, Keys keys, size_t count);

/* Marks where the key changes, for a table whose one group serves each run in turn. */
uint32_t *table_find_changes(Table *table, Worker *worker, Keys keys, const uint8_t *bare,
                             size_t count, bool backward);

/* Makes room in the states for the feeds, and describes folding them in. */
Fold table_plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count);

/* Feeds of one record that come to the same as these. */
Feed *feeds_total(const Accumulators *accumulators, Worker *worker, const Feed *feeds,
                  size_t count);

/* Runs such a fold, and keeps the texts that it picked. */
void table_fold(Table *table, Worker *worker, const Feed *feeds, const Fold *fold);

/* Folds in what feeds_total gave, in place of the fold that was planned for its feeds. */
void table_fold_total(Table *table, Worker *worker, const Feed *total);

/* Absorbs another table of the same device and closes it; under --runs, one of later records. Gives
 * where each of its groups went. */
uint32_t *table_absorb(Table *table, Worker *worker, Table *other);

/* The states as they are now; `words` are laid out as they are. */
Snapshot table_snapshot(const Table *table, Worker *worker, uint64_t *words, size_t count);

/* Gives all groups but the last, which becomes the only one. */
Snapshot table_take_finished(Table *table, Worker *worker);

/* Call after each batch of a stream, to keep the texts from growing without end. */
void table_tidy(Table *table, Worker *worker);

/* Moves the table from the device of one worker to that of another. */
void table_move(Table *table, Worker *from, Worker *to);

static inline uint32_t pick_text_offset(Placing placing) {
  return placing.offset + offsetof(Pick, text) / sizeof(uint64_t);
}

/* One accumulator of some states, as a column. */
ExactColumn snapshot_column(const Snapshot *snapshot, uint32_t accumulator);
