/* Groups as items that hold no addresses, for spill files and state files alike. A serialized
 * item's key is its group's name and a tag. Tag 0 has the group's state for a payload; tag 1 + N is
 * followed by the key of one value of the Nth collection, and has that value's payload. In sorted
 * order, each group's serialized items are thus together, its states first. docs/state-format.md
 * has the bytes.
 *
 * A group's name is its key; under --runs, the index of its first record. */
#pragma once

#include "record/accumulators/collected.h"
#include "record/accumulators/groups.h"

enum { STATE_TAG = 0, FIRST_VALUE_TAG = 1, LONG_COUNT = UINT8_MAX, RUN_NAME_SIZE = 8 };

/* Sizes and tags take one byte, or from LONG_COUNT on five. */
RECORD_HOT void put_serialized_count(Sink *sink, uint32_t count) {
  put_byte(sink, (uint8_t)LESSER(count, LONG_COUNT));
  if (UNLIKELY(count >= LONG_COUNT))
    put_word(sink, swap_bytes(count) >> 32, sizeof count);
}

/* Reads that, and moves `*at` past it. */
RECORD_HOT uint32_t take_count(const uint8_t **at) {
  uint32_t count = *(*at)++;
  if (UNLIKELY(count == LONG_COUNT))
    count = (uint32_t)(swap_bytes(load_word(*at)) >> 32), *at += sizeof count;
  return count;
}

/* The same for bytes that follow their count. */
RECORD_HOT Span take_counted(const uint8_t **at) {
  uint32_t size = take_count(at);
  *at += size;
  return span_of(*at - size, size);
}

RECORD_HOT Span serialized_name(Item item) {
  item += ITEM_HEADER;
  return take_counted(&item);
}

/* Several values as one key, from which they can be had again. All but the last are counted. */
typedef struct {
  const Strings *values;
  uint32_t value_count;
  Span *keys;
} JoinKeys;

RECORD_HOT void join_key(const JoinKeys *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  for (uint32_t k = 0; k < job->value_count; k++) {
    Span value = string_at(&job->values[k], row);
    if (k + 1 < job->value_count)
      put_serialized_count(sink, value.size);
    put_span(sink, value);
  }
  job->keys[row] = span_of(thread->place, sink->size - start);
}

typedef struct {
  States states;
  uint32_t value_count;
  size_t count;
  Span *values; /* `count` for each */
} SplitKeys;

RECORD_HOT void split_key(const SplitKeys *job, size_t row, StepThread *thread) {
  (void)thread;
  Span key = text_span(state_text(job->states, row, 0)), *value = job->values + row;
  const uint8_t *at = key.bytes;
  for (uint32_t k = 1; k < job->value_count; k++, value += job->count)
    *value = take_counted(&at);
  *value = span_of(at, (size_t)(key.bytes + key.size - at));
}

typedef struct {
  States states;
  uint32_t first_row; /* --runs: where a state holds that, complemented; else 0 */
} GroupNames;

RECORD_HOT void put_serialized_name(Sink *sink, GroupNames names, size_t group, uint32_t tag) {
  if (names.first_row) {
    put_serialized_count(sink, RUN_NAME_SIZE);
    put_word(sink, swap_bytes(~names.states.words[group * names.states.stride + names.first_row]),
             RUN_NAME_SIZE);
  } else {
    Span key = text_span(state_text(names.states, group, 0));
    put_serialized_count(sink, key.size);
    put_span(sink, key);
  }
  put_serialized_count(sink, tag);
}

/* Collected items as serialized items, with names in place of their groups' numbers. That of a
 * missing value is empty. */
typedef struct {
  const Item *items;
  size_t count;
  GroupNames names;
  uint32_t collection_count; /* whose items take turns, from the first on */
  Item *serialized;
} SerializeValues;

RECORD_HOT void serialize_value(const SerializeValues *job, size_t i, Sink *sink,
                                StepThread *thread) {
  prefetch_item(job->items, i + LOOKAHEAD, job->count);
  PREFETCH_IF(i + LOOKAHEAD < job->count,
              state_text(job->names.states, item_group_number(job->items[i + LOOKAHEAD]), 0));
  Item item = job->items[i];
  uint32_t group = item_group_number(item), payload_size = 0;
  size_t start = item_begin(sink);
  if (group != FRESH_ROW) {
    Span key = item_key(item);
    payload_size = item_payload(item).size;
    put_serialized_name(sink, job->names, group,
                        FIRST_VALUE_TAG + (uint32_t)i % job->collection_count);
    put_span(sink, span_of(key.bytes + GROUP_NUMBER_SIZE,
                           (size_t)key.size - GROUP_NUMBER_SIZE + payload_size));
  }
  item_end(sink, start, sink->size - start - payload_size, payload_size, thread,
           &job->serialized[i]);
}

/* What precedes the limbs of a sum. */
typedef struct {
  uint32_t traits;
  int16_t low;
  uint16_t count;
} SumHead;

enum { SPARE_LIMBS = 3 }; /* for a sum's carries */

/* Equal sums give equal bytes, whatever their ranges and however they were added up. */
RECORD_HOT void put_serialized_sum(Sink *sink, const uint64_t *words, LimbRange range,
                                   StepThread *thread) {
  const int64_t *limbs = (const int64_t *)words + 1;
  limbs = limbs_in_use(limbs, &range);
  bool is_normal = true;
  for (int k = 0; k < range.count; k++)
    is_normal &= (uint64_t)limbs[k] < DECIMAL_LIMB;
  if (!is_normal) {
    int64_t *carried = (int64_t *)thread->scratch;
    for (int k = 0; k < range.count + SPARE_LIMBS; k++)
      carried[k] = k < range.count ? limbs[k] : 0;
    range.count += SPARE_LIMBS;
    limbs_normalise(carried, range);
    limbs = limbs_in_use(carried, &range);
  }
  put_word(sink,
           (uint32_t)words[0] | (uint64_t)(uint16_t)(range.count ? range.low : 0) << 32 |
               (uint64_t)range.count << 48,
           sizeof(SumHead));
  for (int k = 0; k < range.count; k++)
    put_word(sink, (uint64_t)limbs[k], sizeof(int32_t));
}

RECORD_HOT void put_serialized_text(Sink *sink, const Text *text) {
  Span span = text_span(text);
  put_word(sink, span.size, sizeof span.size);
  put_span(sink, span);
}

RECORD_HOT Span take_serialized_text(const uint8_t **at) {
  Span text = span_of(*at + sizeof text.size, (uint32_t)load_word(*at));
  *at = text.bytes + text.size;
  return text;
}

/* An accumulator is a sum, or some plain words and then, if it is a pick, a text. */
typedef struct {
  uint32_t offset, words;
  bool is_sum, is_pick;
  LimbRange range;
} SerializedAccumulator;

/* The serialized items of the states from `first` on. A thread needs room for the widest sum's
 * limbs and the spare ones. */
typedef struct {
  GroupNames names;
  size_t first;
  const SerializedAccumulator *accumulators;
  uint32_t accumulator_count;
  Item *serialized;
} SerializeStates;

RECORD_HOT void serialize_state(const SerializeStates *job, size_t i, Sink *sink,
                                StepThread *thread) {
  States states = job->names.states;
  size_t start = item_begin(sink), group = job->first + i;
  put_serialized_name(sink, job->names, group, STATE_TAG);
  size_t key_size = sink->size - start;
  if (job->names.first_row)
    put_serialized_text(sink, state_text(states, group, 0));
  for (const SerializedAccumulator *accumulator = job->accumulators;
       accumulator < job->accumulators + job->accumulator_count; accumulator++) {
    const uint64_t *words = states.words + group * states.stride + accumulator->offset;
    if (accumulator->is_sum) {
      put_serialized_sum(sink, words, accumulator->range, thread);
      continue;
    }
    for (uint32_t word = 0; word < accumulator->words; word++)
      put_word(sink, words[word], 8);
    if (accumulator->is_pick)
      put_serialized_text(sink, (const Text *)(words + accumulator->words));
  }
  if (UNLIKELY(sink->size - start >= PAYLOAD_IN_KEY)) {
    report(thread, i, FAULT_RECORD_TOO_LONG, 0);
    sink->size = start, key_size = 0;
  }
  item_end(sink, start, key_size, (uint32_t)(sink->size - start - key_size), thread,
           &job->serialized[i]);
}

enum { MAX_PLACE = 1 << 12 /* of a limb: beyond the fourth power of any number within limits */ };

/* The limbs that some sums take, from MAX_PLACE as in a Tally. Zeros stand for none. */
typedef struct {
  uint32_t below, above;
} LimbReach;

/* The reverse of SerializeStates; long texts stay in the items. A sum that lies outside its
 * accumulator's range is left out, and shows in `reaches` and in the tally's `above`. */
typedef struct {
  const Item *items;
  size_t count;
  bool key_is_apart; /* from the name, as under --runs */
  const SerializedAccumulator *accumulators;
  uint32_t accumulator_count;
  States states;
  LimbReach *reaches; /* for each accumulator */
} DeserializeStates;

RECORD_HOT void take_serialized_sum(const uint8_t **at, uint64_t *words, LimbRange range,
                                    LimbReach *reach, StepThread *thread) {
  uint64_t head = load_word(*at);
  const uint8_t *limbs = *at + sizeof(SumHead);
  int low = (int16_t)(head >> 32), count = (int)(head >> 48);
  *at = limbs + count * sizeof(int32_t);
  words[0] = (uint32_t)head;
  for (int k = 0; k < range.count; k++)
    words[1 + k] = 0;
  if (LIKELY(low >= range.low && low + count <= range.low + range.count)) {
    for (int k = 0; k < count; k++)
      words[1 + low - range.low + k] = (int32_t)load_word(limbs + k * sizeof(int32_t));
  } else if (count) {
    raise_shared(&reach->below, (uint32_t)(MAX_PLACE - low));
    raise_shared(&reach->above, (uint32_t)(MAX_PLACE + low + count));
    thread->tally.above = 1;
  }
}

RECORD_HOT void deserialize_state(const DeserializeStates *job, size_t i, StepThread *thread) {
  prefetch_item(job->items, i, job->count);
  const uint8_t *at = item_payload(job->items[i]).bytes;
  uint64_t *state = job->states.words + i * job->states.stride;
  *(Text *)state =
      text_of(job->key_is_apart ? take_serialized_text(&at) : serialized_name(job->items[i]));
  for (uint32_t k = 0; k < job->accumulator_count; k++) {
    const SerializedAccumulator *accumulator = &job->accumulators[k];
    uint64_t *words = state + accumulator->offset;
    if (accumulator->is_sum) {
      take_serialized_sum(&at, words, accumulator->range, &job->reaches[k], thread);
      continue;
    }
    for (uint32_t word = 0; word < accumulator->words; word++, at += sizeof *words)
      words[word] = load_word(at);
    if (accumulator->is_pick) {
      Text text = *(Text *)(words + accumulator->words) = text_of(take_serialized_text(&at));
      thread->tally.flags |= text_is_long(text) ? FOUND_LONG_TEXT : 0;
    }
  }
}
