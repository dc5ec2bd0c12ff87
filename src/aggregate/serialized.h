/* Making entries (record/accumulators/serialized.h) on either device, and reading them on the CPU.
 */
#pragma once

#include "aggregate/table.h"

/* Reads what put_entry_count wrote, and moves `*at` past it. */
static inline uint32_t take_count(const uint8_t **at) {
  uint32_t count = *(*at)++;
  if (UNLIKELY(count == LONG_COUNT))
    count = (uint32_t)(swap_bytes(load_word(*at)) >> 32), *at += sizeof count;
  return count;
}

typedef struct {
  Span name;
  uint32_t tag;
  Span value_key;
} EntryKey;

static inline EntryKey entry_key(Item entry) {
  Span key = item_key(entry);
  const uint8_t *at = key.bytes;
  uint32_t size = take_count(&at);
  Span name = span_of(at, size);
  at += size;
  uint32_t tag = take_count(&at);
  return (EntryKey){name, tag, span_of(at, (size_t)(key.bytes + key.size - at))};
}

GroupNames table_names(const Table *table);

/* Writes the entries of some states in an arena of the lane's device, and gives their size. */
size_t make_entries(const Table *table, Lane *lane, size_t first, size_t count, Arena *arena,
                    Item *entries);

/* The reverse of NameValues, for a group of that number. */
Item value_of_entry(Item entry, uint32_t group, Arena *arena);

/* The group's key in an entry of a state. */
Span entry_group_key(const Plan *plan, Item entry);

/* Checks an entry from a file, whose shard had `rows` rows, and adds `shift` to the indexes of
 * records in it. Says whether it is fit to be read. */
bool entry_admit(const Cells *cells, Item entry, uint64_t rows, uint64_t shift);

/* Folds entries of states into a table, and gives their groups. If `sorted`, the entries of a group
 * are neighbours, and only the table's last group can be met again. */
const uint32_t *table_import(Table *table, Lane *lane, const Item *entries, size_t count,
                             bool sorted);
