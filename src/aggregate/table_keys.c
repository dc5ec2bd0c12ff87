/* Finding the groups of a table by their keys. */
#include "aggregate/table_private.h"

/* States that are fewer than this stay in a CPU's cache without help. */
enum { CACHED_GROUPS = 8192 };

static size_t slots_size(const Slots *slots) {
  return ((size_t)slots->mask + 1) * sizeof(uint32_t);
}

void table_drop_slots(Table *table) {
  if (table->slots.slots)
    table->backend->memory->release(table->slots.slots, slots_size(&table->slots));
  table->slots = (Slots){0};
}

void table_clear_slots(Table *table, Worker *worker) {
  if (table->slots.slots)
    table->backend->clear(worker, table->slots.slots, slots_size(&table->slots));
}

/* At most half the slots are taken, even if every key to come is new. */
static void make_slots(Table *table, Worker *worker, size_t coming) {
  size_t wanted = LESSER(2 * (table->rows + coming), UINT32_MAX);
  table->slots.shared = worker->threads > 1;
  if (table->slots.mask >= wanted)
    return;
  worker->backend->wait(worker);
  table_drop_slots(table);
  Slots *slots = &table->slots;
  slots->mask = (uint32_t)(UINT64_MAX >> leading_zeros(wanted + wanted / 4));
  slots->mask |= wanted > UINT32_MAX / 2 ? UINT32_MAX : 0;
  slots->seed = hash_seed(), slots->shared = worker->threads > 1;
  slots->slots = table->backend->memory->reserve(slots_size(slots));
  table->backend->clear(worker, slots->slots, slots_size(slots));
  EACH(worker, Rehash, table_groups(table), *slots, table->states, table_groups(table));
}

void table_expect(Table *table, Worker *worker, size_t coming) {
  table_make_room(table, worker, table->rows + coming);
  make_slots(table, worker, coming);
}

static void keep_keys(Table *table, Worker *worker, size_t first, size_t count) {
  States states = {table->states.words + first * table->states.stride, table->states.stride};
  PRODUCE(worker, KeepTexts, count, &table->texts, .states = states);
}

/* Gives a state to the group of each record that `is_new` marks. */
static void add_groups(Table *table, Worker *worker, Keys keys, size_t count, uint32_t *is_new,
                       Slots slots, uint32_t *groups) {
  size_t old = table->rows, added = worker->backend->inclusive_sum(worker, is_new, count);
  table_make_room(table, worker, old + added);
  EACH(worker, Settle, count, slots, table->states, keys.texts, keys.hashes, is_new,
       (uint32_t)old - 1, groups, slots.slots && added > CACHED_GROUPS ? count - LOOKAHEAD : 0);
  table->rows += added;
  if (keys.has_long_texts)
    keep_keys(table, worker, old, added);
}

static uint32_t *probe_keys(const Table *table, Worker *worker, Keys keys, size_t count,
                            uint32_t *is_new) {
  uint32_t *groups = TAKE(worker, uint32_t, count);
  size_t lookahead_end = table->rows < CACHED_GROUPS ? 0 : count - LESSER(count, 2 * LOOKAHEAD);
  EACH(worker, Probe, count, table->slots, table->states, keys.texts, keys.hashes, lookahead_end,
       groups, is_new);
  return groups;
}

void table_freeze(Table *table, Worker *worker) {
  make_slots(table, worker, 0);
  table->slots.shared = false; /* as none will be claimed */
  table->slots.frozen = true;
}

uint32_t *table_look_up(const Table *table, Worker *worker, Keys keys, size_t count) {
  return probe_keys(table, worker, keys, count, TAKE(worker, uint32_t, count));
}

static uint32_t *find_equal(Table *table, Worker *worker, Keys keys, size_t count) {
  make_slots(table, worker, count);
  uint32_t *is_new = TAKE(worker, uint32_t, count);
  uint32_t *groups = probe_keys(table, worker, keys, count, is_new);
  if (worker_tally(worker).flags & FOUND_NEW_KEY)
    add_groups(table, worker, keys, count, is_new, table->slots, groups);
  return groups;
}

static uint32_t *find_adjacent(Table *table, Worker *worker, Keys keys, size_t count) {
  uint32_t *groups = TAKE(worker, uint32_t, count), *heads = TAKE(worker, uint32_t, count);
  const Text *last = table_groups(table) ? state_text(table->states, table->rows - 1, 0) : NULL;
  EACH(worker, FindKeyChanges, count, keys.texts, NULL, last, false, count, heads,
       TAKE(worker, Text, 1));
  add_groups(table, worker, keys, count, heads, (Slots){0}, groups);
  return groups;
}

static uint32_t *find_none(Table *table, Worker *worker, Keys keys, size_t count) {
  uint32_t *groups = TAKE(worker, uint32_t, count), *is_new = TAKE(worker, uint32_t, count);
  for (size_t i = 0; i < count; i++)
    is_new[i] = 1;
  add_groups(table, worker, keys, count, is_new, (Slots){0}, groups);
  return groups;
}

uint32_t *table_find(Table *table, Worker *worker, Keys keys, size_t count, KeyMatch match) {
  if (table->has_one_group)
    return NULL;
  return (match == MATCH_EQUAL      ? find_equal
          : match == MATCH_ADJACENT ? find_adjacent
                                    : find_none)(table, worker, keys, count);
}

uint32_t *table_find_changes(Table *table, Worker *worker, Keys keys, const uint8_t *bare,
                             size_t count, bool backward) {
  uint32_t *heads = TAKE(worker, uint32_t, count);
  Text *held = state_text(table->states, FIRST_GROUP, 0), *last = TAKE(worker, Text, 1);
  EACH(worker, FindKeyChanges, count, keys.texts, bare, held, backward, count, heads, last);
  worker->backend->copy(worker, held, last, count ? sizeof *held : 0);
  if (keys.has_long_texts)
    keep_keys(table, worker, FIRST_GROUP, 1);
  return heads;
}
