/* The hash table of a job's groups on one device. One worker at a time may use it. */
#pragma once

#include "aggregate/lift.h"

typedef struct Table Table;

/* Where an accumulator lies in a state. A sum's range of limbs grows with the values met. */
typedef struct {
  uint32_t offset;
  LimbRange range;
  int32_t top; /* the end of the ranges of its values, above which lie only carries */
} Placing;

/* Some states, with their layout as it was when they were taken. */
typedef struct {
  const Placing *placings;
  States states;
  size_t count;
  bool has_long_texts;
} Snapshot;

/* A table that `has_one_group` has it from the start, and finds no others. NULL may be closed. */
Table *table_open(const Aggregation *aggregation, Worker *worker, bool has_one_group);
void table_close(Table *table);

/* Forgets all the groups of a table that finds them, and keeps memory for about as many. */
void table_clear(Table *table, Worker *worker);

/* Groups are numbered from FIRST_GROUP. Before them is FRESH_ROW, which a new group starts as. */
size_t table_groups(const Table *table);

/* The bytes that it holds, and may need for a moment while it grows; and those of long texts. */
size_t table_size(const Table *table);
size_t table_text_size(const Table *table);

/* Its size once it has so many more groups, and states of this size. */
size_t table_size_with(const Table *table, size_t coming, size_t state_size);

/* The bytes of a state, now or once `feeds` have been folded in; they may be NULL. */
size_t table_state_size(const Table *table, const Feed *feeds);

/* For dividing keys among tables. The hash is mixed again, as the tables use all its bits. */
static inline unsigned part_of_hash(uint32_t hash, unsigned parts) {
  return (unsigned)((uint64_t)(hash * 0x9e3779b1U) * parts >> 32);
}

/* Which keys share a group. */
typedef enum {
  MATCH_EQUAL,
  MATCH_ADJACENT, /* only equal neighbours; the first may go on with the table's last group */
  MATCH_NONE      /* each key starts a group; only on the CPU */
} KeyMatch;

/* Gives each key's group, adding those that are new; NULL if the table has its one group. */
uint32_t *table_find(Table *table, Worker *worker, Keys keys, size_t count, KeyMatch match);

/* Readies a table for table_look_up. */
void table_freeze(Table *table, Worker *worker);

/* The groups of keys that are all in a frozen table. Any number of workers may ask at once. */
uint32_t *table_look_up(const Table *table, Worker *worker, Keys keys, size_t count);

/* Makes room at once for so many new groups. */
void table_expect(Table *table, Worker *worker, size_t coming);

/* Marks where the key changes, for a table whose one group serves each key in turn. */
uint32_t *table_find_changes(Table *table, Worker *worker, Keys keys, const uint8_t *bare,
                             size_t count, bool backward);

/* Finds the groups of a batch, folds it into them, and gives them. Batches come in order, unless
 * they say otherwise. */
const uint32_t *table_add(Table *table, const Lifted *lifted, KeyMatch match);

/* The same for states, which may repeat a key. */
const uint32_t *table_add_states(Table *table, Worker *worker, const Snapshot *given,
                                 KeyMatch match);

/* Makes room in the states for the feeds, and describes folding them in. */
Fold table_plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count);

/* Runs such a fold, and keeps the texts that it picked. */
void table_fold(Table *table, Worker *worker, const Feed *feeds, const Fold *fold);

/* Feeds of one record that come to the same as a batch's. */
Feed *feeds_total(const Lifted *lifted);

/* Folds in what feeds_total gave, in place of the fold that was planned for its feeds. */
void table_fold_total(Table *table, Worker *worker, const Feed *total);

/* Absorbs another table of the same device and closes it; if only neighbours share a group, one of
 * later records. Gives where each of its groups went. */
uint32_t *table_absorb(Table *table, Worker *worker, Table *other);

/* The states of `count` groups from number `first`, in place. */
Snapshot table_snapshot(const Table *table, Worker *worker, size_t first, size_t count);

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
