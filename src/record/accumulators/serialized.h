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
  uint32_t tag;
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
    put_serialized_name(sink, job->names, group, job->tag);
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
  int first = 0, end = range.count;
  bool is_normal = true;
  for (int k = 0; k < end; k++)
    is_normal &= words[1 + k] < DECIMAL_LIMB;
  if (!is_normal) {
    int64_t *carried = (int64_t *)thread->scratch;
    for (int k = 0; k < end + SPARE_LIMBS; k++)
      carried[k] = k < end ? limbs[k] : 0;
    end = range.count += SPARE_LIMBS;
    limbs_normalise(carried, range);
    limbs = carried;
  }
  while (end > 0 && !limbs[end - 1])
    end--;
  while (first < end && !limbs[first])
    first++;
  put_word(sink,
           (uint32_t)words[0] | (uint64_t)(uint16_t)(end ? range.low + first : 0) << 32 |
               (uint64_t)(end - first) << 48,
           sizeof(SumHead));
  for (int k = first; k < end; k++)
    put_word(sink, (uint64_t)limbs[k], sizeof(int32_t));
}

RECORD_HOT void put_serialized_text(Sink *sink, const Text *text) {
  Span span = text_span(text);
  put_word(sink, span.size, sizeof span.size);
  put_span(sink, span);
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
