/* The vector loops that make keys of short numbers or plain text, and items that have them. */
#pragma once

#include "backend/cpu/simd_numbers.h"

enum { MOST_SIMD_KEYS = 6, KEY_DIGITS = 13, SECOND_GROUP = 10000 };

/* One key of each record. A number's bytes fit a word, with the first at the top. */
typedef struct {
  U64s words, sizes;
  const Span *values;
  bool is_number, descending, by_spelling;
} KeyVector;

/* As number_key_put. Gives false unless all are numbers of up to KEY_DIGITS digits. */
SIMD_FN bool encode_numbers(KeyVector *keys, NumberVector numbers) {
  if (any_set(numbers.odd | WHERE(numbers.digits >= POWERS_OF_TEN[KEY_DIGITS])))
    return false;
  U64s count = u64s_digit_counts(numbers.digits), counts = WHERE(numbers.digits != 0);
  U64s second = numbers.digits * u64s_powers_of_ten(KEY_DIGITS - count);
  U64s first = divide_wide(&second, SECOND_GROUP), has_second = WHERE(second != 0);
  U64s below_zero = numbers.negative ^ flip_if(keys->descending);
  U64s step = (STEP_UNIT + count - numbers.decimals) & counts;
  U64s groups = (first * 2 - has_second) << 24 | second * 2 << 8;
  keys->words = (HEAD_ZERO + (step ^ below_zero) - below_zero) << 56 | (groups ^ below_zero >> 8);
  keys->sizes = 1 + ((4 + (has_second & 2)) & counts);
  return true;
}

SIMD_FN bool encode_spellings(KeyVector *keys, const NumberStyle *style) {
  NumberText text = read_numbers(keys->values, u64s_of(0), style->decimal);
  return encode_numbers(keys, (NumberVector){text.whole.value, text.whole.decimals, text.negative,
                                             .odd = text.whole.odd | text.later_digits});
}

static inline bool all_are_text(const Key *key, const NumberStyle *style, const Span *values) {
  bool is_text = key->kind != KEY_NUMBER;
  for (const Span *value = values; value < values + SIMD_RECORDS; value++)
    is_text &= value->size &&
               (key->kind == KEY_TEXT || (!may_be_number(style, *value) && !may_be_time(*value)));
  return is_text;
}

/* A NULL ordering has no keys. */
static inline uint32_t key_count(const Ordering *ordering) {
  return ordering ? ordering->key_count : 0;
}

static bool keys_may_be_plain(const Ordering *ordering, const Rows *rows) {
  const NumberStyle *style = rows->style;
  bool is_plain = rows->dialect.form != FORM_LINES && rows->values && !rows->bare &&
                  key_count(ordering) <= MOST_SIMD_KEYS && !style->missing[0] &&
                  style->lone_point != POINT_IN_DOUBT;
  for (uint32_t k = 0; k < key_count(ordering); k++) {
    const Key *key = &ordering->keys[k];
    is_plain &= (key->kind == KEY_UNTYPED || key->kind == KEY_NUMBER || key->kind == KEY_TEXT) &&
                key_is_plain(key) && !key->as_version_1;
  }
  return is_plain;
}

SIMD_FN bool prepare_keys(const Ordering *ordering, const Rows *rows, size_t i, KeyVector *all) {
  for (uint32_t k = 0; k < key_count(ordering); k++) {
    const Key *key = &ordering->keys[k];
    KeyVector *keys = &all[k];
    keys->values = rows->values + key->field * rows->stride + i;
    keys->descending = key->descending, keys->by_spelling = key->by_spelling;
    const NumberStyle *style = key->is_ours ? rows->plain_style : rows->style;
    keys->is_number = tries_number(key, style, keys->values[0]);
    if (keys->is_number ? !encode_spellings(keys, style) : !all_are_text(key, style, keys->values))
      return false;
  }
  return true;
}

SIMD_FN void put_number_key(Sink *sink, const KeyVector *keys, unsigned nth) {
  put_word(sink, swap_bytes(keys->words[nth]), (unsigned)keys->sizes[nth]);
}

/* As key_put, for record `nth` of the vector. Gives false if a text needs escapes. */
SIMD_FN bool put_keys(Sink *sink, const KeyVector *first, uint32_t count, unsigned nth) {
  for (const KeyVector *keys = first; keys < first + count; keys++) {
    if (keys->is_number)
      put_number_key(sink, keys, nth);
    else
      put_byte(sink, HEAD_TEXT);
    if ((!keys->is_number || keys->by_spelling) &&
        UNLIKELY(!plain_text_put(sink, keys->values[nth], keys->descending)))
      return false;
  }
  return true;
}

/* Writes record `nth` of a vector, which is `row` of the batch. Gives false if it cannot. */
typedef bool PutKeyed(const void *job, size_t row, const KeyVector *keys, unsigned nth, Sink *sink);

/* The keys of the `second` ordering, which may be NULL, lie from MOST_SIMD_KEYS on. */
SIMD_FN size_t put_keyed_rows(const void *job, PutKeyed *put, const Ordering *first,
                              const Ordering *second, const Rows *rows, size_t i, size_t end,
                              Sink *shared) {
  if (!keys_may_be_plain(first, rows) || !keys_may_be_plain(second, rows))
    return i;
  Sink sink = *shared;
  KeyVector keys[2 * MOST_SIMD_KEYS];
  FOR_EACH_VECTOR(i, end) {
    if (!prepare_keys(first, rows, i, keys) ||
        !prepare_keys(second, rows, i, keys + MOST_SIMD_KEYS))
      break;
    for (unsigned nth = 0; nth < SIMD_RECORDS; nth++)
      if (!put(job, i + nth, keys, nth, &sink))
        return i;
    shared->size = sink.size;
  }
  return i;
}

/* As make_key. */
SIMD_FN bool put_whole_key(const void *arguments, size_t row, const KeyVector *all, unsigned nth,
                           Sink *sink) {
  const MakeKeys *job = arguments;
  size_t start = sink->size;
  if (!put_keys(sink, all, job->ordering->key_count, nth) || sink->size > sink->room)
    return false;
  job->keys[row] = span_of(sink->bytes + start, sink->size - start);
  return true;
}

FOR_SIMD static size_t make_keys(const MakeKeys *arguments, size_t i, size_t end, Sink *sink) {
  const MakeKeys job = *arguments;
  return put_keyed_rows(&job, put_whole_key, job.ordering, NULL, &job.rows, i, end, sink);
}

/* As item_end, with the rest of the sink for the payload. Gives false if that did not fit. */
SIMD_FN bool end_item(Sink *sink, size_t start, size_t key_end, Item *item) {
  if (UNLIKELY(sink->size > sink->room || sink->size - start >= PAYLOAD_IN_KEY))
    return false;
  StepThread thread = {.place = sink->bytes + start - ITEM_HEADER};
  item_end(sink, start, key_end - start, (uint32_t)(sink->size - key_end), &thread, item);
  return true;
}

/* As make_item. */
SIMD_FN bool put_item(const void *arguments, size_t row, const KeyVector *all, unsigned nth,
                      Sink *sink) {
  const MakeItems *job = arguments;
  uint32_t grouping = job->ordering->group_count, others = job->ordering->key_count - grouping;
  size_t start = item_begin(sink);
  bool is_plain = put_keys(sink, all, grouping, nth);
  size_t group_size = sink->size - start;
  is_plain = is_plain && put_keys(sink, all + grouping, others, nth);
  if (job->marks_group)
    put_group_size(sink, (uint32_t)group_size);
  size_t key_end = sink->size;
  for (uint32_t at = 0; at < job->reserved; at += 8)
    put_word(sink, job->numbered && !at ? job->first_index + row : 0, 8);
  put_span(sink, string_at(&job->payloads, row));
  return is_plain && end_item(sink, start, key_end, &job->items[row]);
}

FOR_SIMD static size_t make_items(const MakeItems *arguments, size_t i, size_t end, Sink *sink) {
  const MakeItems job = *arguments;
  if (job.ordering->then_record)
    return i;
  return put_keyed_rows(&job, put_item, job.ordering, NULL, &job.rows, i, end, sink);
}

/* As make_window_item. */
SIMD_FN bool put_window_item(const void *arguments, size_t row, const KeyVector *all, unsigned nth,
                             Sink *sink) {
  const MakeWindowItems *job = arguments;
  size_t start = item_begin(sink);
  bool is_plain = put_keys(sink, all, key_count(job->grouping), nth);
  size_t group_size = sink->size - start;
  is_plain = is_plain && put_keys(sink, all + MOST_SIMD_KEYS, key_count(job->order), nth);
  if (job->times)
    instant_put(sink, job->times[row], job->times_descend);
  put_group_size(sink, (uint32_t)group_size);
  size_t key_end = sink->size;
  put_word(sink, job->first_index + row, INDEX_SIZE);
  put_cells(sink, job->cells, job->cell_count, row);
  return is_plain && end_item(sink, start, key_end, &job->items[row]);
}

FOR_SIMD static size_t make_window_items(const MakeWindowItems *arguments, size_t i, size_t end,
                                         Sink *sink) {
  MakeWindowItems job = *arguments;
  job.order = job.times ? NULL : job.order;
  if (job.backward)
    return i;
  return put_keyed_rows(&job, put_window_item, job.grouping, job.order, &job.rows, i, end, sink);
}

/* As collect, for quantiles. */
FOR_SIMD static size_t collect_numbers(const Collect *arguments, size_t i, size_t end,
                                       Sink *shared) {
  const Collect job = *arguments;
  if (job.order != COLLECT_BY_VALUE || !job.numbers || !job.values.spans)
    return i;
  Sink sink = *shared;
  KeyVector keys = {.descending = false};
  FOR_EACH_VECTOR(i, end) {
    if (!encode_numbers(&keys, load_numbers(job.numbers + i)))
      break;
#pragma GCC unroll 8
    for (unsigned nth = 0; nth < SIMD_RECORDS; nth++) {
      size_t start = item_begin(&sink);
      put_word(&sink, group_number_bytes(job.groups ? job.groups[i + nth] : FIRST_GROUP),
               GROUP_NUMBER_SIZE);
      put_number_key(&sink, &keys, nth);
      size_t key_end = sink.size;
      put_span(&sink, job.values.spans[i + nth]);
      if (!end_item(&sink, start, key_end, &job.items[i + nth]))
        return i;
    }
    shared->size = sink.size;
  }
  return i;
}
