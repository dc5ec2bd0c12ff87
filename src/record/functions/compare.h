/* Comparing values as they are spelt: as numbers, as bytes, or by what each turns out to be. */
#pragma once

#include "record/keys/keys.h"
#include "record/numbers/arithmetic.h"

/* Numbers that were read from these strings, or with no `numbers` a constant and its string. */
typedef struct {
  const Number *numbers;
  Number constant;
  Strings strings;
} SpeltNumbers;

typedef struct {
  Operator kind;
  SpeltNumbers left, right;
  Truth *result;
} CompareNumbers;

/* Whether both are finite, and have few enough digits to be brought to one exponent in a word. */
RECORD_HOT bool numbers_are_short(const Number *a, const Number *b) {
  return !(a->kind | b->kind | (a->digits | b->digits) >> 39) &&
         (uint32_t)(a->exponent - b->exponent + 7) <= 14;
}

/* Times 10^places, if that is above 0. */
RECORD_HOT int64_t scaled_digits(const Number *number, int places) {
  uint64_t flip = -(uint64_t)number->negative;
  return (int64_t)((number->digits * POWERS_OF_TEN[GREATER(places, 0)] ^ flip) - flip);
}

RECORD_HOT int short_numbers_compare(const Number *a, const Number *b) {
  int64_t x = scaled_digits(a, a->exponent - b->exponent),
          y = scaled_digits(b, b->exponent - a->exponent);
  return (x > y) - (x < y);
}

RECORD_HOT void compare_numbers(const CompareNumbers *job, size_t row, StepThread *thread) {
  (void)thread;
  const Number *a = job->left.numbers ? job->left.numbers + row : &job->left.constant;
  const Number *b = job->right.numbers ? job->right.numbers + row : &job->right.constant;
  if (LIKELY(numbers_are_short(a, b)))
    job->result[row] = comparison_holds(job->kind, short_numbers_compare(a, b));
  else if (number_is_missing(*a) || number_is_missing(*b))
    job->result[row] = TRUTH_UNKNOWN;
  else
    job->result[row] =
        comparison_holds(job->kind, numbers_compare(*a, string_at(&job->left.strings, row), *b,
                                                    string_at(&job->right.strings, row)));
}

typedef struct {
  Operator kind;
  Strings left, right;
  bool empty_is_a_value; /* else it is missing */
  Truth *result;
} CompareTexts;

/* Most texts differ in their first word, and that is settled without a branch. */
RECORD_HOT int texts_compare(Span a, Span b) {
  uint64_t x = swap_bytes(load_prefix(a.bytes, a.size)),
           y = swap_bytes(load_prefix(b.bytes, b.size));
  if (UNLIKELY((x == y) & (a.size > 8) & (b.size > 8)))
    return span_compare(a, b);
  return 2 * ((x > y) - (x < y)) + (a.size > b.size) - (a.size < b.size);
}

RECORD_HOT void compare_texts(const CompareTexts *job, size_t row, StepThread *thread) {
  (void)thread;
  Span a = string_at(&job->left, row), b = string_at(&job->right, row);
  job->result[row] = LIKELY((a.size && b.size) || job->empty_is_a_value)
                         ? (Truth)comparison_holds(job->kind, texts_compare(a, b))
                         : (Truth)TRUTH_UNKNOWN;
}

/* In the order of a key with no type: numbers, then times, then text. */
typedef struct {
  Operator kind;
  Strings sides[2];
  uint32_t columns[2]; /* to blame for a value that may mean several things */
  const NumberStyle *style;
  const Zone *zone;
  Truth *result;
} CompareUntyped;

RECORD_HOT bool number_has_value(Number number) {
  return number.kind == NUMBER_FINITE || number.kind == NUMBER_INFINITE;
}

/* A word such as NA is text beside other text, and else missing. */
RECORD_COLD Truth untyped_compare(const CompareUntyped *job, size_t row, StepThread *thread) {
  enum { IS_NUMBER, IS_TIME, IS_TEXT, IS_MISSING_WORD } kinds[2];
  Span texts[2];
  Number numbers[2];
  Time times[2];
  for (int side = 0; side < 2; side++) {
    Span text = texts[side] = string_at(&job->sides[side], row);
    if (text_is_missing(job->style, text))
      return TRUTH_UNKNOWN;
    bool tries_number = may_be_number(job->style, text);
    TimeReading reading = no_time(TIME_INVALID);
    kinds[side] = IS_NUMBER;
    if (tries_number && number_has_value(numbers[side] = number_parse(job->style, text)))
      continue;
    if (tries_number || may_be_time(text))
      reading = time_read(NULL, job->zone, text);
    times[side] = reading.time;
    kinds[side] = reading.status == TIME_VALID ? IS_TIME
                  : is_missing_word(text)      ? IS_MISSING_WORD
                                               : IS_TEXT;
    if (kinds[side] == IS_TEXT &&
        (reading.status > TIME_INVALID || (tries_number && looks_like_number(text))))
      report(thread, row, FAULT_AMBIGUOUS_VALUE, job->columns[side]);
  }
  if (GREATER(kinds[0], kinds[1]) == IS_MISSING_WORD && LESSER(kinds[0], kinds[1]) != IS_TEXT)
    return TRUTH_UNKNOWN;
  return comparison_holds(job->kind,
                          LESSER(kinds[0], kinds[1]) == IS_TEXT ? span_compare(texts[0], texts[1])
                          : kinds[0] != kinds[1]                ? (int)kinds[0] - (int)kinds[1]
                          : kinds[0] == IS_TIME
                              ? time_compare(times[0], times[1])
                              : numbers_compare(numbers[0], texts[0], numbers[1], texts[1]));
}

RECORD_HOT void compare_untyped(const CompareUntyped *job, size_t row, StepThread *thread) {
  Span a = string_at(&job->sides[0], row), b = string_at(&job->sides[1], row);
  if (a.size - 1 < 9 && b.size - 1 < 9 && is_digit(a.bytes[0]) && is_digit(b.bytes[0])) {
    Number x = number_parse(job->style, a), y = number_parse(job->style, b);
    if (LIKELY(numbers_are_short(&x, &y))) {
      job->result[row] = comparison_holds(job->kind, short_numbers_compare(&x, &y));
      return;
    }
  }
  StepThread apart = *thread; /* lets the caller's stay in registers */
  job->result[row] = untyped_compare(job, row, &apart);
  thread->tally.fault = apart.tally.fault;
}
