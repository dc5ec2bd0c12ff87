/* From operands to the values that a fold absorbs. */
#pragma once

#include "record/accumulators/product.h"

RECORD_HOT bool value_is_missing(const NumberStyle *style, Type type, Span value) {
  if (type.kind == TYPE_TEXT)
    return text_is_missing(style, value) || (style->omits_words && is_missing_word(value));
  return type_is_float(type) && binary_is_missing(type, load_prefix(value.bytes, type.size));
}

/* 1 for each value present; without a style, for each row that is not bare. */
typedef struct {
  Strings values;
  Type type;
  const NumberStyle *style;
  const uint8_t *bare;
  uint64_t *ones;
} LiftPresence;

RECORD_HOT void lift_presence(const LiftPresence *job, size_t row, StepThread *thread) {
  (void)thread;
  job->ones[row] = job->style
                       ? !value_is_missing(job->style, job->type, string_at(&job->values, row))
                       : !job->bare[row];
}

enum { ORDER_DIGITS = 15, ORDER_DIGIT_BITS = 50, ORDER_PLACES = 4000 };

/* Sign, place of the first digit, and the first 15 digits, in an unsigned order. */
RECORD_HOT uint64_t number_order(Number number, bool *inexact) {
  uint64_t magnitude = number.kind == NUMBER_INFINITE ? INT64_MAX : 0;
  if (LIKELY(number.kind == NUMBER_FINITE && number.digits)) {
    int count = digit_count(number.digits), place = number.exponent + count - 1;
    uint64_t digits = LIKELY(count <= ORDER_DIGITS)
                          ? number.digits * POWERS_OF_TEN[ORDER_DIGITS - count]
                          : number.digits / POWERS_OF_TEN[count - ORDER_DIGITS];
    *inexact = count > ORDER_DIGITS;
    if (UNLIKELY(place <= -ORDER_PLACES || place >= ORDER_PLACES))
      place = place < 0 ? -ORDER_PLACES : ORDER_PLACES, digits = 1, *inexact = true;
    magnitude = (uint64_t)(place + ORDER_PLACES) << ORDER_DIGIT_BITS | digits;
  }
  return ((uint64_t)1 << 63) + (number.negative ? -magnitude : magnitude);
}

typedef struct {
  Strings values;
  Type type;
  const NumberStyle *style; /* NULL if no value counts as missing */
  const Number *numbers;    /* NULL unless the values are text that stands for numbers */
  RowNumbers rows;
  Pick *picks;
} LiftPicks;

RECORD_HOT void lift_pick(const LiftPicks *job, size_t row, StepThread *thread) {
  Span value = string_at(&job->values, row);
  bool inexact = false;
  bool missing = job->numbers ? number_is_missing(job->numbers[row])
                              : job->style && value_is_missing(job->style, job->type, value);
  Pick pick = {0, 0, {0, 0}};
  if (LIKELY(!missing)) {
    if (job->numbers) {
      pick.order = number_order(job->numbers[row], &inexact);
    } else if (type_is_numeric(job->type)) {
      pick.order = binary_order(job->type, load_prefix(value.bytes, value.size));
    } else {
      pick.order =
          swap_bytes(load_prefix(value.bytes, LESSER(value.size, 7))) | LESSER(value.size, 8);
      inexact = value.size > 7;
    }
    pick.serial = (row_number(&job->rows, row) + PICK_FIRST_RECORD) * 2 + inexact;
    pick.text = text_of(value);
    thread->tally.flags |= text_is_long(pick.text) ? FOUND_LONG_TEXT : 0;
  }
  job->picks[row] = pick;
}

/* An integer as its low 64 bits, its sign, and 1. `and` is the OR of complements. */
enum { BITS_WORDS = 3 };

typedef struct {
  ExactColumn column;
  bool complement;
  FaultKind fault;
  uint32_t subject;
  uint64_t *words;
} LiftBits;

RECORD_HOT void lift_bits(const LiftBits *job, size_t row, StepThread *thread) {
  uint64_t traits = *column_traits(&job->column, row), *words = job->words + row * BITS_WORDS;
  Exact exact = exact_of(&job->column, row);
  int128 value = 0;
  bool present = traits & TRAIT_PRESENT;
  if (present && (traits & TRAIT_INFINITIES || !exact_integer(&exact, &value, thread->scratch) ||
                  value < INT64_MIN || value > (int128)UINT64_MAX))
    report(thread, row, job->fault, job->subject);
  if (present && job->complement)
    value = ~value;
  words[0] = (uint64_t)value, words[1] = value < 0, words[2] = present;
}

/* Marks the records whose flag is a number other than 0, besides those already marked. */
typedef struct {
  const Number *numbers;
  uint32_t *resets;
} LiftResets;

RECORD_HOT void lift_reset(const LiftResets *job, size_t row, StepThread *thread) {
  (void)thread;
  Number number = job->numbers[row];
  job->resets[row] |= !number_is_missing(number) && number_sign(number);
}
