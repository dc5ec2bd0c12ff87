/* The vector loop that makes the items of a table whose keys are short numbers or plain text. */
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
SIMD_FN bool encode_numbers(KeyVector *keys, const NumberStyle *style) {
  NumberText text = read_numbers(keys->values, u64s_of(0), style->decimal);
  NumberPart number = text.whole;
  if (any_set(number.odd | text.later_digits |
              EXCEEDS(number.value, u64s_of(POWERS_OF_TEN[KEY_DIGITS] - 1))))
    return false;
  U64s count = u64s_digit_counts(number.value), counts = WHERE(number.value != 0);
  U64s second = number.value * u64s_powers_of_ten(KEY_DIGITS - count);
  U64s first = divide_wide(&second, SECOND_GROUP), has_second = WHERE(second != 0);
  U64s below_zero = text.negative ^ flip_if(keys->descending);
  U64s step = (STEP_UNIT + count - number.decimals) & counts;
  U64s groups = (first * 2 - has_second) << 24 | second * 2 << 8;
  keys->words = (HEAD_ZERO + (step ^ below_zero) - below_zero) << 56 | (groups ^ below_zero >> 8);
  keys->sizes = 1 + ((4 + (has_second & 2)) & counts);
  return true;
}

static inline bool all_are_text(const Key *key, const NumberStyle *style, const Span *values) {
  bool is_text = key->kind != KEY_NUMBER;
  for (const Span *value = values; value < values + SIMD_RECORDS; value++)
    is_text &= value->size &&
               (key->kind == KEY_TEXT || (!may_be_number(style, *value) && !may_be_time(*value)));
  return is_text;
}

SIMD_FN bool prepare_keys(const MakeItems *job, size_t i, KeyVector *all) {
  for (uint32_t k = 0; k < job->ordering->key_count; k++) {
    const Key *key = &job->ordering->keys[k];
    KeyVector *keys = &all[k];
    keys->values = job->rows.values + key->field * job->rows.stride + i;
    keys->descending = key->descending, keys->by_spelling = key->by_spelling;
    keys->is_number = tries_number(key, job->rows.style, keys->values[0]);
    if (keys->is_number ? !encode_numbers(keys, job->rows.style)
                        : !all_are_text(key, job->rows.style, keys->values))
      return false;
  }
  return true;
}

/* As make_item, for record `nth` of the vector. Gives false if a text needs escapes. */
SIMD_FN bool put_item(const MakeItems *job, size_t row, const KeyVector *all, unsigned nth,
                      Sink *sink) {
  StepThread thread = {.place = sink->bytes + sink->size};
  size_t start = item_begin(sink), group_size = 0;
  for (uint32_t k = 0; k < job->ordering->key_count; k++) {
    const KeyVector *keys = &all[k];
    if (keys->is_number)
      put_word(sink, swap_bytes(keys->words[nth]), (unsigned)keys->sizes[nth]);
    else
      put_byte(sink, HEAD_TEXT);
    if ((!keys->is_number || keys->by_spelling) &&
        UNLIKELY(!plain_text_put(sink, keys->values[nth], keys->descending)))
      return false;
    group_size = k < job->ordering->group_count ? sink->size - start : group_size;
  }
  if (job->marks_group)
    put_group_size(sink, (uint32_t)group_size);
  size_t key_size = sink->size - start;
  Span payload = string_at(&job->payloads, row);
  for (uint32_t at = 0; at < job->reserved; at += 8)
    put_word(sink, job->numbered && !at ? job->first_index + row : 0, 8);
  put_span(sink, payload);
  item_end(sink, start, key_size, job->reserved + payload.size, &thread, &job->items[row]);
  return sink->size <= sink->room && sink->size - start < PAYLOAD_IN_KEY;
}

static bool keys_may_be_plain(const MakeItems *job) {
  const Ordering *ordering = job->ordering;
  const NumberStyle *style = job->rows.style;
  bool is_plain = job->rows.dialect.form != FORM_LINES && job->rows.values && !job->rows.bare &&
                  !ordering->then_record && ordering->key_count <= MOST_SIMD_KEYS &&
                  !style->missing[0] && style->lone_point != POINT_IN_DOUBT;
  for (const Key *key = ordering->keys; key < ordering->keys + ordering->key_count; key++)
    is_plain &= (key->kind == KEY_UNTYPED || key->kind == KEY_NUMBER || key->kind == KEY_TEXT) &&
                key_is_plain(key) && !key->is_ours && !key->as_version_1;
  return is_plain;
}

FOR_SIMD static size_t make_items(const MakeItems *arguments, size_t i, size_t end, Sink *shared) {
  const MakeItems job = *arguments;
  if (!keys_may_be_plain(&job))
    return i;
  Sink sink = *shared;
  KeyVector keys[MOST_SIMD_KEYS];
  FOR_EACH_VECTOR(i, end) {
    if (!prepare_keys(&job, i, keys))
      break;
    for (unsigned nth = 0; nth < SIMD_RECORDS; nth++)
      if (!put_item(&job, i + nth, keys, nth, &sink))
        return i;
    shared->size = sink.size;
  }
  return i;
}
