/* Checking serialized states and values that come from a file, before they are trusted. */
#include "aggregate/serialized.h"

enum {
  WORD = sizeof(uint64_t),
  HALF = sizeof(uint32_t),
  MAX_COUNT_SIZE = 1 + HALF,
  MAX_DECIMALS = MAX_PLACE * DECIMAL_LIMB_DIGITS
};

/* The unread part of an item that is being checked. */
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

static bool admit_accumulator(Checking *rest, const Aggregation *aggregation, uint32_t index) {
  const Accumulator *accumulator = &aggregation->accumulators[index];
  const uint8_t *words = rest->at;
  AccumulatorShape shape = accumulator_shape(accumulator->kind);
  if (shape.has_limbs)
    return admit_sum(rest, accumulator_is_binary(aggregation, index));
  if (accumulator_is_pick(accumulator->kind)) {
    uint32_t size;
    if (!skip(rest, offsetof(Pick, text)) || !admit_text(rest, &size))
      return false;
    uint64_t serial = load_word(words + WORD);
    store_word(words + WORD, serial ? serial + 2 * rest->shift : 0);
    return serial ? fits(accumulator_type(aggregation, index), size) : !size;
  }
  if (!skip(rest, (size_t)shape.words * WORD))
    return false;
  uint64_t word = load_word(words);
  if (accumulator->kind != ACCUMULATOR_FIRST_ROW)
    return shape.op == FOLD_ADD ? word <= rest->rows : load_word(words + WORD) <= 1;
  store_word(words, word - rest->shift);
  return ~word < rest->rows;
}

static bool admit_state(Checking *rest, const Aggregation *aggregation, uint32_t key_size) {
  if (aggregation->adjacent && !admit_text(rest, &key_size))
    return false;
  bool sound =
      aggregation->key_count
          ? !aggregation->key_is_spelling ||
                fits(column_storage(&aggregation->plan->input.columns, aggregation->keys[0]),
                     key_size)
          : !key_size;
  for (uint32_t accumulator = 0; sound && accumulator < aggregation->folded; accumulator++)
    sound = admit_accumulator(rest, aggregation, accumulator);
  return sound && rest->at == rest->end;
}

static bool admit_value(const Aggregation *aggregation, uint32_t accumulator, Span payload,
                        uint64_t shift) {
  Type type = accumulator_type(aggregation, accumulator);
  if (aggregation->accumulators[accumulator].kind == ACCUMULATOR_DISTINCT) {
    if (payload.size < WORD)
      return false;
    payload.size -= WORD;
    store_word(payload.bytes + payload.size, load_word(payload.bytes + payload.size) + shift);
  }
  return payload.size && fits(type, payload.size);
}

bool serialized_admit(const Aggregation *aggregation, Item item, uint64_t rows, uint64_t shift) {
  Span key = item_key(item), payload = item_payload(item);
  Checking rest = {key.bytes, key.bytes + key.size, rows, shift};
  uint32_t size, tag;
  if (!admit_count(&rest, &size) || !skip(&rest, size) || !admit_count(&rest, &tag) ||
      tag > aggregation->count - aggregation->folded ||
      (aggregation->adjacent && size != RUN_NAME_SIZE))
    return false;
  if (tag != STATE_TAG)
    return admit_value(aggregation, aggregation->folded + tag - FIRST_VALUE_TAG, payload, shift);
  rest.end += payload.size;
  return rest.at == payload.bytes && admit_state(&rest, aggregation, size);
}
