/* Operations that need all of a group's values: quantiles, nunique, mode and list. Each value is
 * kept as an item whose key is its group's number and then what orders it in the group, and whose
 * payload is the value and, if it is to be found again by age, its record's index. */
#pragma once

#include "record/accumulators/lift.h"
#include "record/keys/keying.h"
#include "record/keys/sorted.h"
#include "record/printing/print.h"

typedef enum { COLLECT_BY_VALUE, COLLECT_BY_SPELLING, COLLECT_IN_ORDER } CollectOrder;

enum { GROUP_NUMBER_SIZE = 4 };

RECORD_HOT uint64_t group_number_bytes(uint32_t group) { return swap_bytes(group) >> 32; }

RECORD_HOT uint32_t item_group_number(Item item) {
  return (uint32_t)(swap_bytes(load_word(item + ITEM_HEADER)) >> 32);
}

/* A missing value gets FRESH_ROW for its group. */
typedef struct {
  CollectOrder order;
  Strings values;
  Type type;
  const NumberStyle *style;
  const Number *numbers;  /* if the values are text that stands for numbers */
  const uint32_t *groups; /* NULL: FIRST_GROUP */
  RowNumbers rows;
  Item *items;
} Collect;

RECORD_HOT void collect_into(const Collect *job, size_t row, Sink *sink, StepThread *thread,
                             Item *item) {
  Span value = string_at(&job->values, row);
  bool missing = job->numbers ? number_is_missing(job->numbers[row])
                              : value_is_missing(job->style, job->type, value);
  uint32_t group = job->groups ? job->groups[row] : (uint32_t)FIRST_GROUP;
  size_t start = item_begin(sink);
  put_word(sink, group_number_bytes(missing ? (uint32_t)FRESH_ROW : group), GROUP_NUMBER_SIZE);
  if (missing || job->order == COLLECT_IN_ORDER) {
    value.size = missing ? 0 : value.size;
  } else if (job->numbers && job->order == COLLECT_BY_VALUE) {
    number_key_put(sink, job->numbers[row], value, false);
  } else if (type_is_numeric(job->type)) {
    uint64_t order = binary_order(job->type, load_prefix(value.bytes, value.size));
    put_word(sink, swap_bytes(order) >> (64 - 8 * value.size), value.size);
  } else {
    put_span(sink, value);
  }
  size_t key_size = sink->size - start;
  put_span(sink, value);
  if (job->order == COLLECT_BY_SPELLING)
    put_word(sink, row_number(&job->rows, row), 8);
  item_end(sink, start, key_size, (uint32_t)(sink->size - start - key_size), thread, item);
}

RECORD_HOT void collect(const Collect *job, size_t row, Sink *sink, StepThread *thread) {
  collect_into(job, row, sink, thread, &job->items[row]);
}

/* The same for several collections. Each row has an item of each in turn. */
typedef struct {
  const Collect *collections;
  uint32_t collection_count;
  Item *items;
} CollectAll;

RECORD_HOT void collect_all(const CollectAll *job, size_t i, Sink *sink, StepThread *thread) {
  collect_into(&job->collections[i % job->collection_count], i / job->collection_count, sink,
               thread, &job->items[i]);
}

/* Lists such items a collection after another. */
typedef struct {
  const Item *from;
  size_t rows, collection_count;
  Item *to;
} TransposeItems;

RECORD_HOT void transpose_item(const TransposeItems *job, size_t i, StepThread *thread) {
  (void)thread;
  job->to[i % job->collection_count * job->rows + i / job->collection_count] = job->from[i];
}

/* For items whose groups have moved to another table. `groups` starts with FIRST_GROUP's. */
typedef struct {
  const Item *items;
  const uint32_t *groups;
} Renumber;

RECORD_HOT void renumber(const Renumber *job, size_t i, StepThread *thread) {
  (void)thread;
  Item item = job->items[i];
  uint32_t group = item_group_number(item);
  if (group != FRESH_ROW)
    store_bytes((uint8_t *)item + ITEM_HEADER, group_number_bytes(job->groups[group - FIRST_GROUP]),
                GROUP_NUMBER_SIZE);
}

/* ItemList items, and where those of each group start. */
typedef struct {
  const Item *items;
  size_t count;
  uint32_t *starts;
} Collection;

RECORD_HOT void find_group_start(const Collection *job, size_t group, StepThread *thread) {
  (void)thread;
  size_t low = 0, high = job->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (item_group_number(job->items[middle]) < group)
      low = middle + 1;
    else
      high = middle;
  }
  job->starts[group] = (uint32_t)low;
}

/* Where a quantile of `count` values lies, in units of its denominator. */
RECORD_HOT uint128 quantile_place(uint64_t count, uint64_t numerator) {
  return (uint128)(count - 1) * numerator;
}

/* The quantile is (low * low_weight + high * high_weight) / denominator. Neither weight is 0,
 * which an infinite value could not bear. */
typedef struct {
  Collection values;
  const uint32_t *groups;
  uint64_t numerator, denominator; /* of the quantile; the denominator is even */
  uint64_t whole_count; /* if not 0, a group has so many values, and only its two are at hand */
  Span *lows, *highs;
  Number *low_weights, *high_weights;
} BracketQuantiles;

RECORD_HOT void bracket_quantile(const BracketQuantiles *job, size_t i, StepThread *thread) {
  (void)thread;
  const uint32_t *start = job->values.starts + job->groups[i];
  Number weight = {job->denominator / 2, 0, 0, NUMBER_FINITE, false};
  job->lows[i] = job->highs[i] = span_of((const uint8_t *)start, 0);
  if (start[0] == start[1]) {
    weight.kind = NUMBER_MISSING;
  } else {
    uint128 place =
        quantile_place(job->whole_count ? job->whole_count : start[1] - start[0], job->numerator);
    const Item *low =
        job->values.items + start[0] + (job->whole_count ? 0 : (size_t)(place / job->denominator));
    uint64_t fraction = (uint64_t)(place % job->denominator);
    job->lows[i] = item_payload(low[0]);
    job->highs[i] = item_payload(low[fraction != 0]);
    weight.digits = fraction ? fraction : weight.digits;
  }
  job->high_weights[i] = weight;
  weight.digits = job->denominator - weight.digits;
  job->low_weights[i] = weight;
}

typedef struct {
  Collection values;
  Segments ties;
  uint64_t *counts;
} CountDistinct;

RECORD_HOT void count_distinct(const CountDistinct *job, size_t group, StepThread *thread) {
  (void)thread;
  const uint32_t *start = job->values.starts + group, *numbers = job->ties.numbers;
  job->counts[group] = start[0] == start[1] ? 0 : numbers[start[1] - 1] - numbers[start[0]] + 1;
}

/* Each segment of equal values as a candidate for its group's mode. */
typedef struct {
  const Item *items;
  Segments ties;
  Pick *picks;
  uint32_t *groups;
} LiftModes;

RECORD_HOT void lift_mode(const LiftModes *job, size_t segment, StepThread *thread) {
  (void)thread;
  const uint32_t *start = job->ties.starts + segment;
  Item first = job->items[start[0]];
  Span value = item_payload(first);
  value.size -= 8;
  Pick pick = {start[1] - start[0], (load_word(value.bytes + value.size) + PICK_FIRST_RECORD) * 2,
               text_of(value)};
  job->picks[segment] = pick;
  job->groups[segment] = item_group_number(first);
}

typedef struct {
  Collection values;
  const uint32_t *groups;
  Type type;
  uint8_t decimal;
  uint32_t subject;
  Span *spans;
} JoinLists;

RECORD_HOT uint8_t list_separator(uint8_t decimal) { return decimal == ',' ? ';' : ','; }

RECORD_HOT void join_list(const JoinLists *job, size_t i, Sink *sink, StepThread *thread) {
  const uint32_t *start = job->values.starts + job->groups[i];
  size_t first_byte = sink->size;
  for (uint32_t at = start[0]; at < start[1]; at++) {
    if (at > start[0])
      put_byte(sink, list_separator(job->decimal));
    put_as_text(sink, job->type, item_payload(job->values.items[at]), job->decimal);
  }
  if (UNLIKELY(sink->size - first_byte >= UINT32_MAX - PADDING))
    report(thread, i, FAULT_DOES_NOT_FIT, job->subject);
  job->spans[i] = span_of(thread->place, sink->size - first_byte);
}

/* The last byte of the key of an item that has a group's row, which says what its payload holds. */
enum {
  HOLDS_ROW, /* or its last part */
  HOLDS_PART,
  HOLDS_FAULT /* the fault's code, and then the group's key */
};

/* Items that put groups in the order of the output, with each group's row for a payload, or without
 * `rows` its number. The key is the group's score, descending, if there are `scores`; then its key,
 * if there is an ordering; then its first record's index. Before all that, with --having, groups
 * for which it fails come first, so that they are seen, and those that it drops come last. */
typedef struct {
  const Truth *kept, *failed;
  const Span *scores;
  const NumberStyle *score_style;
  const Ordering *ordering;
  Rows keys;
  const uint64_t *first_rows; /* complemented */
  uint32_t first_row_stride;
  const uint32_t *groups;
  const Span *rows;
  uint8_t holds;
  Item *items;
} OrderGroups;

RECORD_HOT void order_group(const OrderGroups *job, size_t i, Sink *sink, StepThread *thread) {
  size_t start = item_begin(sink);
  if (job->kept)
    put_byte(sink, job->failed[i] ? 0 : job->kept[i] == TRUTH_TRUE ? 1 : 2);
  if (job->scores) {
    const NumberStyle *style = job->score_style;
    Span score = job->scores[i];
    number_key_put(sink,
                   style->is_of_times ? time_as_number(style, score) : number_parse(style, score),
                   score, true);
  }
  if (job->ordering)
    put_row_key(sink, job->ordering, &job->keys, i, thread);
  put_word(sink, swap_bytes(~job->first_rows[i * job->first_row_stride]), 8);
  put_word(sink, job->holds, job->rows != NULL);
  size_t key_size = sink->size - start;
  if (job->rows)
    put_span(sink, job->rows[i]);
  else
    put_word(sink, job->groups[i], 4);
  item_end(sink, start, key_size, (uint32_t)(sink->size - start - key_size), thread,
           &job->items[i]);
  if (UNLIKELY(sink->size - start >= PAYLOAD_IN_KEY))
    thread->tally.longest = PAYLOAD_IN_KEY;
}

/* The numbers in the payloads of such items; without items, `first` and those after it. */
typedef struct {
  const Item *items;
  size_t count;
  uint32_t first;
  uint32_t *groups;
} ListGroups;

RECORD_HOT void list_group(const ListGroups *job, size_t i, StepThread *thread) {
  (void)thread;
  if (job->items)
    prefetch_item(job->items, i, job->count);
  job->groups[i] = job->items ? (uint32_t)load_word(item_payload(job->items[i]).bytes)
                              : job->first + (uint32_t)i;
}
