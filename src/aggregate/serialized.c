#include "aggregate/serialized.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"

enum {
  WORD = sizeof(uint64_t),
  HALF = sizeof(uint32_t),
  MAX_COUNT_SIZE = 1 + HALF,
  MAX_PLACE = 1 << 11, /* of a limb: beyond the square of any number within the limits */
  MAX_DECIMALS = MAX_PLACE * DECIMAL_LIMB_DIGITS
};

static Span take_sized(const uint8_t **at) {
  Span text = span_of(*at + HALF, (uint32_t)load_word(*at));
  *at = text.bytes + text.size;
  return text;
}

GroupNames table_names(const Table *table) {
  const Accumulators *accumulators = table->accumulators;
  return (GroupNames){table->states, accumulators->plan->runs
                                         ? table->placings[accumulators->first_row].offset
                                         : 0};
}

size_t serialize_states(const Table *table, Worker *worker, size_t first, size_t count,
                        Arena *arena, Item *serialized) {
  uint32_t folded = table->accumulators->folded;
  SerializedAccumulator *accumulators = TAKE_ON_HOST(worker, SerializedAccumulator, folded);
  size_t widest = 0;
  for (uint32_t i = 0; i < folded; i++) {
    AccumulatorKind kind = table->accumulators->accumulators[i].kind;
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
  Span key = serialized_key(item).value_key, payload = item_payload(item);
  size_t size = (size_t)ITEM_HEADER + GROUP_NUMBER_SIZE + key.size + payload.size;
  if (UNLIKELY(size > (size_t)(arena->end - arena->at)))
    arena_make_room(arena, size);
  Sink sink = {arena->at, 0, size};
  put_word(&sink, (GROUP_NUMBER_SIZE + key.size) | (uint64_t)payload.size << 32, ITEM_HEADER);
  put_word(&sink, group_number_bytes(group), GROUP_NUMBER_SIZE);
  put_span(&sink, span_of(key.bytes, (size_t)key.size + payload.size));
  arena->at += size;
  return sink.bytes;
}

Span serialized_group_key(const Plan *plan, Item item) {
  const uint8_t *payload = item_payload(item).bytes;
  return plan->runs ? take_sized(&payload) : serialized_key(item).name;
}

/* The unread part of a serialized item that is being checked. */
typedef struct {
  const uint8_t *at, *end;
  uint64_t rows, shift;
} Checking;

static bool has(const Checking *rest, uint64_t size) {
  return size <= (size_t)(rest->end - rest->at);
}

static bool skip(Checking *rest, uint64_t size) {
  bool enough = has(rest, size);
  rest->at += enough ? size : 0;
  return enough;
}

static bool admit_count(Checking *rest, uint32_t *count) {
  if (!has(rest, 1) || (*rest->at == LONG_COUNT && !has(rest, MAX_COUNT_SIZE)))
    return false;
  bool is_long = *rest->at == LONG_COUNT;
  *count = take_count(&rest->at);
  return is_long == (*count >= LONG_COUNT);
}

static bool admit_text(Checking *rest, uint32_t *size) {
  *size = (uint32_t)load_word(rest->at);
  return skip(rest, HALF + (uint64_t)*size);
}

static bool fits(Type type, uint32_t size) { return type.kind == TYPE_TEXT || size == type.size; }

static void store_word(const uint8_t *at, uint64_t word) { memcpy((uint8_t *)at, &word, WORD); }

static bool admit_sum(Checking *rest, bool binary) {
  SumHead head;
  memcpy(&head, rest->at, sizeof head);
  const uint8_t *limbs = rest->at + sizeof head;
  bool sound = skip(rest, sizeof head + (size_t)head.count * HALF) && head.low > -MAX_PLACE &&
               head.low + head.count < MAX_PLACE - SPARE_LIMBS &&
               traits_decimals(head.traits) < MAX_DECIMALS;
  int32_t base = binary ? 1 << BINARY_LIMB_BITS : DECIMAL_LIMB;
  for (; sound && limbs < rest->at; limbs += HALF)
    sound = (int32_t)load_word(limbs) < base && (int32_t)load_word(limbs) > -base;
  return sound;
}

static bool admit_accumulator(Checking *rest, const Accumulators *accumulators,
                              const Accumulator *accumulator) {
  const uint8_t *words = rest->at;
  AccumulatorShape shape = accumulator_shape(accumulator->kind);
  if (shape.has_limbs)
    return admit_sum(rest, type_is_float(accumulators->types[accumulator->vector]));
  if (accumulator_is_pick(accumulator->kind)) {
    uint32_t size;
    if (!skip(rest, offsetof(Pick, text)) || !admit_text(rest, &size))
      return false;
    uint64_t serial = load_word(words + WORD);
    store_word(words + WORD, serial ? serial + 2 * rest->shift : 0);
    return serial ? fits(accumulators->types[accumulator->vector], size) : !size;
  }
  if (!skip(rest, (size_t)shape.words * WORD))
    return false;
  uint64_t word = load_word(words);
  if (accumulator->kind != ACCUMULATOR_FIRST_ROW)
    return shape.op == FOLD_ADD ? word <= rest->rows : load_word(words + WORD) <= 1;
  store_word(words, word - rest->shift);
  return ~word < rest->rows;
}

static bool admit_state(Checking *rest, const Accumulators *accumulators, uint32_t key_size) {
  const Plan *plan = accumulators->plan;
  if (plan->runs && !admit_text(rest, &key_size))
    return false;
  bool sound = plan->group_count ? !key_is_spelling(plan) ||
                                       fits(plan->fields[plan->group_fields[0]].type, key_size)
                                 : !key_size;
  for (uint32_t accumulator = 0; sound && accumulator < accumulators->folded; accumulator++)
    sound = admit_accumulator(rest, accumulators, &accumulators->accumulators[accumulator]);
  return sound && rest->at == rest->end;
}

static bool admit_value(const Accumulators *accumulators, const Accumulator *accumulator,
                        Span payload, uint64_t shift) {
  if (accumulator->kind == ACCUMULATOR_DISTINCT) {
    if (payload.size < WORD)
      return false;
    payload.size -= WORD;
    store_word(payload.bytes + payload.size, load_word(payload.bytes + payload.size) + shift);
  }
  return payload.size && fits(accumulators->types[accumulator->vector], payload.size);
}

bool serialized_admit(const Accumulators *accumulators, Item item, uint64_t rows, uint64_t shift) {
  Span key = item_key(item), payload = item_payload(item);
  Checking rest = {key.bytes, key.bytes + key.size, rows, shift};
  uint32_t size, tag;
  if (!admit_count(&rest, &size) || !skip(&rest, size) || !admit_count(&rest, &tag) ||
      tag > accumulators->count - accumulators->folded ||
      (accumulators->plan->runs && size != RUN_NAME_SIZE))
    return false;
  if (tag != STATE_TAG)
    return admit_value(accumulators,
                       &accumulators->accumulators[accumulators->folded + tag - FIRST_VALUE_TAG],
                       payload, shift);
  rest.end += payload.size;
  return rest.at == payload.bytes && admit_state(&rest, accumulators, size);
}

/* Each of these reads one accumulator of many serialized items, and moves `at` past it in each. */

static Feed read_sums(Worker *worker, const uint8_t **at, size_t count, bool binary) {
  int low = MAX_PLACE, end = -MAX_PLACE;
  SumHead head;
  for (size_t i = 0; i < count; i++) {
    memcpy(&head, at[i], sizeof head);
    if (head.count)
      low = LESSER(low, head.low), end = GREATER(end, head.low + head.count);
  }
  LimbRange range = low < end ? (LimbRange){low, end - low, binary} : (LimbRange){0, 0, binary};
  uint32_t stride = 1 + (uint32_t)range.count;
  ExactColumn column = {TAKE(worker, uint64_t, count * stride), stride, 1, range};
  memset(column.words, 0, count * stride * WORD);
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
  const Accumulators *accumulators = table->accumulators;
  const uint8_t **at = TAKE(worker, const uint8_t *, count);
  Text *texts = TAKE(worker, Text, count);
  bool has_long_keys = false;
  for (size_t i = 0; i < count; i++) {
    prefetch_item(serialized, i, count);
    at[i] = item_payload(serialized[i]).bytes;
    texts[i] =
        text_of(accumulators->plan->runs ? take_sized(&at[i]) : serialized_key(serialized[i]).name);
    has_long_keys |= text_is_long(texts[i]);
  }
  Keys keys = sorted ? (Keys){.texts = texts}
                     : keys_of_states(worker, (States){(uint64_t *)texts, KEY_WORDS}, count);
  keys.has_long_texts = has_long_keys;
  const uint32_t *groups = NULL;
  if (accumulators->plan->group_count)
    groups = (sorted ? table_find_runs : table_find)(table, worker, keys, count);

  Feed *feeds = TAKE_ON_HOST(worker, Feed, accumulators->folded);
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++) {
    AccumulatorKind kind = accumulators->accumulators[accumulator].kind;
    feeds[accumulator] =
        accumulator_shape(kind).has_limbs
            ? read_sums(worker, at, count, table->placings[accumulator].range.binary)
            : read_words(worker, at, count, kind);
  }
  Fold fold = table_plan_fold(table, worker, feeds, count);
  fold.groups = groups;
  table_fold(table, worker, feeds, &fold);
  return groups;
}
