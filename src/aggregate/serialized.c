/* Serializing a table's states, and reading them into another. */
#include "aggregate/serialized.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"
#include "sort/item_buffer.h"

enum { WORD = sizeof(uint64_t), HALF = sizeof(uint32_t) };

static Span take_sized(const uint8_t **at) {
  Span text = span_of(*at + HALF, (uint32_t)load_word(*at));
  *at = text.bytes + text.size;
  return text;
}

GroupNames table_names(const Table *table) {
  const Aggregation *aggregation = table->aggregation;
  return (GroupNames){table->states,
                      aggregation->adjacent ? table->placings[aggregation->first_row].offset : 0};
}

size_t serialize_states(const Table *table, Worker *worker, size_t first, size_t count,
                        Arena *arena, Item *serialized) {
  uint32_t folded = table->aggregation->folded;
  SerializedAccumulator *accumulators = TAKE_ON_HOST(worker, SerializedAccumulator, folded);
  size_t widest = 0;
  for (uint32_t i = 0; i < folded; i++) {
    AccumulatorKind kind = table->aggregation->accumulators[i].kind;
    Placing placing = table->placings[i];
    accumulators[i] = (SerializedAccumulator){
        placing.offset,
        accumulator_is_pick(kind) ? offsetof(Pick, text) / WORD : accumulator_shape(kind).words,
        accumulator_shape(kind).has_limbs, accumulator_is_pick(kind), placing.range};
    widest = GREATER(widest, (size_t)placing.range.count);
  }
  SerializeStates job = {table_names(table), first,
                         worker_upload(worker, accumulators, folded * sizeof *accumulators), folded,
                         serialized};
  worker->scratch_words = (widest + SPARE_LIMBS) * WORD / HALF;
  Bytes bytes = worker_produce(worker, STEP_SerializeStates, &job, count, arena, false);
  if (worker_tally(worker).fault)
    fatal("the state of one group is larger than 2 GiB");
  return bytes.size;
}

Item deserialize_value(Item item, uint32_t group, Arena *arena) {
  uint64_t number[1 + PADDING / WORD] = {group_number_bytes(group)};
  return item_make(arena, span_of((uint8_t *)number, GROUP_NUMBER_SIZE),
                   serialized_key(item).value_key, item_payload(item));
}

Span serialized_group_key(const Aggregation *aggregation, Item item) {
  const uint8_t *payload = item_payload(item).bytes;
  return aggregation->adjacent ? take_sized(&payload) : serialized_key(item).name;
}

/* Each of these reads one accumulator of many serialized states, and moves `at` past it in each. */

static Feed read_sums(Worker *worker, const uint8_t **at, size_t count, bool binary) {
  int low = MAX_PLACE, end = -MAX_PLACE;
  SumHead head;
  for (size_t i = 0; i < count; i++) {
    memcpy(&head, at[i], sizeof head);
    if (head.count)
      low = LESSER(low, head.low), end = GREATER(end, head.low + head.count);
  }
  LimbRange range = low < end ? (LimbRange){low, end - low, binary} : (LimbRange){0, 0, binary};
  ExactColumn column = take_exact(worker, count, range);
  if (worker->has_refused)
    return (Feed){0};
  memset(column.words, 0, count * column.stride * WORD);
  for (size_t i = 0; i < count; i++) {
    memcpy(&head, at[i], sizeof head);
    at[i] += sizeof head;
    *column_traits(&column, i) = head.traits;
    for (int k = 0; k < head.count; k++, at[i] += HALF)
      column_limbs(&column, i)[head.low - low + k] = (int32_t)load_word(at[i]);
  }
  return (Feed){.column = column, .mask = UINT64_MAX};
}

static Feed read_words(Worker *worker, const uint8_t **at, size_t count, AccumulatorKind kind) {
  uint32_t stride = accumulator_shape(kind).words;
  bool picks = accumulator_is_pick(kind);
  uint32_t plain = picks ? offsetof(Pick, text) / WORD : stride;
  Feed feed = {.column = {.words = TAKE(worker, uint64_t, count * stride), .stride = stride},
               .mask = UINT64_MAX};
  for (size_t i = 0; i < count; i++) {
    uint64_t *words = feed.column.words + i * stride;
    for (uint32_t word = 0; word < plain; word++, at[i] += WORD)
      words[word] = load_word(at[i]);
    if (picks) {
      ((Pick *)words)->text = text_of(take_sized(&at[i]));
      feed.has_long_texts |= text_is_long(((Pick *)words)->text);
    }
  }
  return feed;
}

const uint32_t *table_import(Table *table, Worker *worker, const Item *serialized, size_t count,
                             bool sorted) {
  const Aggregation *aggregation = table->aggregation;
  const uint8_t **at = TAKE(worker, const uint8_t *, count);
  Text *texts = TAKE(worker, Text, count);
  bool has_long_keys = false;
  for (size_t i = 0; i < count; i++) {
    prefetch_item(serialized, i, count);
    at[i] = item_payload(serialized[i]).bytes;
    texts[i] =
        text_of(aggregation->adjacent ? take_sized(&at[i]) : serialized_key(serialized[i]).name);
    has_long_keys |= text_is_long(texts[i]);
  }
  Feed *feeds = TAKE_ON_HOST(worker, Feed, aggregation->folded);
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    AccumulatorKind kind = aggregation->accumulators[i].kind;
    feeds[i] = accumulator_shape(kind).has_limbs
                   ? read_sums(worker, at, count, table->placings[i].range.binary)
                   : read_words(worker, at, count, kind);
    if (worker->has_refused)
      return NULL;
  }
  worker->may_refuse = false;
  Keys keys = sorted
                  ? (Keys){.texts = texts}
                  : hash_keys(worker, (Strings){0}, (States){(uint64_t *)texts, KEY_WORDS}, count);
  keys.has_long_texts = has_long_keys;
  const uint32_t *groups =
      table_find(table, worker, keys, count, sorted ? MATCH_ADJACENT : MATCH_EQUAL);
  Fold fold = table_plan_fold(table, worker, feeds, count);
  fold.groups = groups;
  table_fold(table, worker, feeds, &fold);
  return groups;
}
