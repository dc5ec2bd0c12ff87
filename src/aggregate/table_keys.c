/* Finding the groups of a table by their keys. */
#include "aggregate/table_private.h"
#include "exec/stream.h"

#include <sys/auxv.h>

/* States that are fewer than this stay in a CPU's cache without help. */
enum { CACHED_GROUPS = 8192 };

static HashSeed hash_seed(void) {
  HashSeed seed;
  memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
  return seed;
}

static Keys hash_keys(Lane *lane, Strings values, States given, size_t count) {
  Keys keys = {TAKE(lane, Text, count), TAKE(lane, uint32_t, count), false};
  EACH(lane, HashKeys, count, values, given, hash_seed(), keys.texts, keys.hashes);
  return keys;
}

Keys keys_of_states(Lane *lane, States states, size_t count) {
  return hash_keys(lane, (Strings){0}, states, count);
}

Keys keys_of_rows(Lane *lane, const Rows *rows) {
  const Team *team = lane->team;
  Strings values = field_values(team->plan, rows, team->plan->group_fields[0]);
  if (!key_is_spelling(team->plan)) {
    Span *encoded = TAKE(lane, Span, rows->count);
    PRODUCE(lane, MakeKeys, rows->count, &lane->scratch, team->grouping, *rows, encoded);
    values = strings_of(encoded);
  }
  Keys keys = hash_keys(lane, values, (States){0}, rows->count);
  keys.has_long_texts = lane_tally(lane).flags & FOUND_LONG_TEXT;
  return keys;
}

static size_t slots_size(const Slots *slots) {
  return ((size_t)slots->mask + 1) * sizeof(uint32_t);
}

void table_drop_slots(Table *table) {
  if (table->slots.slots)
    table->backend->memory.release(table->slots.slots, slots_size(&table->slots));
  table->slots = (Slots){0};
}

/* At most half the slots are taken, even if every key to come is new. */
static void make_slots(Table *table, Lane *lane, size_t coming) {
  size_t wanted = LESSER(2 * (table->rows + coming), UINT32_MAX);
  table->slots.shared = lane->threads > 1;
  if (table->slots.mask >= wanted)
    return;
  lane->backend->wait(lane);
  table_drop_slots(table);
  Slots *slots = &table->slots;
  slots->mask = (uint32_t)(UINT64_MAX >> leading_zeros(wanted + wanted / 4));
  slots->mask |= wanted > UINT32_MAX / 2 ? UINT32_MAX : 0;
  slots->seed = hash_seed(), slots->shared = lane->threads > 1;
  slots->slots = table->backend->memory.reserve(slots_size(slots));
  table->backend->clear(lane, slots->slots, slots_size(slots));
  EACH(lane, Rehash, table_groups(table), *slots, table->states, table_groups(table));
}

void table_expect(Table *table, Lane *lane, size_t coming) {
  table_make_room(table, lane, table->rows + coming);
  make_slots(table, lane, coming);
}

static void keep_keys(Table *table, Lane *lane, size_t first, size_t count) {
  States states = {table->states.words + first * table->states.stride, table->states.stride};
  PRODUCE(lane, KeepTexts, count, &table->texts, .states = states);
}

/* Gives a state to the group of each record that `founders` marks. */
static void found_groups(Table *table, Lane *lane, Keys keys, size_t count, uint32_t *founders,
                         Slots slots, uint32_t *groups) {
  size_t old = table->rows, founded = lane->backend->count_up(lane, founders, count);
  table_make_room(table, lane, old + founded);
  EACH(lane, Settle, count, slots, table->states, keys.texts, keys.hashes, founders,
       (uint32_t)old - 1, groups, slots.slots && founded > CACHED_GROUPS ? count - LOOKAHEAD : 0);
  table->rows += founded;
  if (keys.has_long_texts)
    keep_keys(table, lane, old, founded);
}

uint32_t *table_find(Table *table, Lane *lane, Keys keys, size_t count) {
  uint32_t *groups = TAKE(lane, uint32_t, count), *founders = TAKE(lane, uint32_t, count);
  make_slots(table, lane, count);
  size_t lookahead_end = table->rows < CACHED_GROUPS ? 0 : count - LESSER(count, 2 * LOOKAHEAD);
  EACH(lane, Probe, count, table->slots, table->states, keys.texts, keys.hashes, lookahead_end,
       groups, founders);
  if (lane_tally(lane).flags & FOUND_NEW_KEY)
    found_groups(table, lane, keys, count, founders, table->slots, groups);
  return groups;
}

uint32_t *table_find_runs(Table *table, Lane *lane, Keys keys, size_t count) {
  uint32_t *groups = TAKE(lane, uint32_t, count), *heads = TAKE(lane, uint32_t, count);
  const Text *last = table_groups(table) ? state_text(table->states, table->rows - 1, 0) : NULL;
  EACH(lane, FindKeyChanges, count, keys.texts, NULL, last, false, count, heads,
       TAKE(lane, Text, 1));
  found_groups(table, lane, keys, count, heads, (Slots){0}, groups);
  return groups;
}

uint32_t *table_find_changes(Table *table, Lane *lane, Keys keys, const uint8_t *bare, size_t count,
                             bool backward) {
  uint32_t *heads = TAKE(lane, uint32_t, count);
  Text *held = state_text(table->states, FIRST_GROUP, 0), *last = TAKE(lane, Text, 1);
  EACH(lane, FindKeyChanges, count, keys.texts, bare, held, backward, count, heads, last);
  lane->backend->copy(lane, held, last, count ? sizeof *held : 0);
  if (keys.has_long_texts)
    keep_keys(table, lane, FIRST_GROUP, 1);
  return heads;
}
