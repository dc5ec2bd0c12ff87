/* Looking through a column for classes of values that must not meet in it. */
#pragma once

#include "record/fields/rows.h"
#include "record/keys/key_doubt.h"
#include "record/step.h"
#include "record/times/time_read.h"

/* A bit each. Those of amounts are 1 << their UnitSign. */
enum {
  CLASS_SIGNS = (2 << SIGN_PERCENT) - 2,
  CLASS_TIME = 2 << SIGN_PERCENT,
  CLASS_NO_TIME = 2 * CLASS_TIME,
  CLASS_MISSING_WORD = 2 * CLASS_NO_TIME,
  CLASS_TEXT = 2 * CLASS_MISSING_WORD /* in which no option would find a number or a time */
};

/* Those of the wanted classes that a value is in. */
RECORD_COLD uint32_t value_classes(const NumberStyle *style, Span value, uint32_t wanted) {
  uint32_t sign = 1U << amount_of(trim_spaces(value)).sign;
  if (!(wanted & (sign | ~(uint32_t)CLASS_SIGNS)))
    return 0;
  Number number = number_parse_any(style, value);
  if (number_is_missing(number))
    return number.kind == NUMBER_MISSING_WORD ? wanted & CLASS_MISSING_WORD : 0;
  if (number.kind != NUMBER_INVALID)
    return wanted & (CLASS_NO_TIME | sign);
  if (!(wanted & (CLASS_TIME | CLASS_TEXT)))
    return 0;
  TimeReading reading = time_read(NULL, NULL, value);
  bool is_text =
      reading.status == TIME_INVALID && !has_digits_outermost(value) && !looks_like_number(value);
  return wanted &
         ((time_was_read(reading) ? CLASS_TIME : CLASS_NO_TIME) | (is_text ? CLASS_TEXT : 0));
}

/* Notes the first row with a value of a wanted class, as the complement in the tally's `below`. */
typedef struct {
  const Span *values;
  const NumberStyle *style;
  uint32_t wanted;
} Survey;

RECORD_HOT void survey(const Survey *job, size_t row, StepThread *thread) {
  Span value = job->values[row];
  if (UNLIKELY(!value.size))
    return;
  /* All that an amount has outside its digits is, as a signed byte, below the point. */
  int8_t first = (int8_t)value.bytes[value.bytes[0] == '-'],
         last = (int8_t)value.bytes[value.size - 1];
  bool may_be_wanted = (first < '.') | (last < '.');
  if (job->wanted & ~(uint32_t)CLASS_SIGNS)
    may_be_wanted = job->wanted & CLASS_TIME ? thread->tally.below < ~(uint32_t)row
                    : job->wanted & CLASS_TEXT
                        ? !is_digit((uint8_t)first) || !is_digit((uint8_t)last)
                        : may_be_wanted || is_missing_word(value);
  if (UNLIKELY(may_be_wanted) && value_classes(job->style, value, job->wanted))
    thread->tally.below = GREATER(thread->tally.below, ~(uint32_t)row);
}
