/* Turning states and collected values into items and back. record/accumulators/serialized.h has the
 * form. */
#pragma once

#include "aggregate/table.h"

typedef struct {
  Span name;
  uint32_t tag;
  Span value_key;
} SerializedKey;

static inline SerializedKey serialized_key(Item item) {
  Span key = item_key(item);
  const uint8_t *at = key.bytes;
  Span name = take_counted(&at);
  uint32_t tag = take_count(&at);
  return (SerializedKey){name, tag, span_of(at, (size_t)(key.bytes + key.size - at))};
}

GroupNames table_names(const Table *table);

/* Writes `count` states from group `first` in an arena of the worker's device. They lie side by
 * side unless their `items` are wanted. */
Bytes serialize_states(const Table *table, Worker *worker, size_t first, size_t count, Arena *arena,
                       Item *items);

/* The reverse of SerializeValues, for a group of that number. */
Item deserialize_value(Item item, uint32_t group, Arena *arena);

/* The group's key in a serialized state. */
Span serialized_group_key(const Aggregation *aggregation, Item item);

/* Checks an item from a file, whose shard had `rows` rows, and adds `shift` to the indexes of
 * records in it. Says whether it is fit to be read. */
bool serialized_admit(const Aggregation *aggregation, Item item, uint64_t rows, uint64_t shift);

/* Folds serialized states into a table, and gives their groups. If `sorted`, the states of a group
 * are neighbours, and only the table's last group can be met again. The worker is charged for their
 * width, and nothing is done if it refuses. */
const uint32_t *table_import(Table *table, Worker *worker, const Item *items, size_t count,
                             bool sorted);

/* The same, as many at a time as the worker takes. Gives false, and leaves the rest, where the
 * table would come to more than `limit` bytes and to more than one group. */
bool table_import_within(Table *table, Worker *worker, const Item *items, size_t count, bool sorted,
                         size_t limit);
