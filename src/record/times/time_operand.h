/* Times as the operands of min, max and delta, which take them as numbers of seconds from 1970. */
#pragma once

#include "record/numbers/exact_column.h"
#include "record/times/time_read.h"

/* Stands in for a NumberStyle, which then has `is_of_times` set. It is one block with no pointers,
 * and any Zone follows it. */
typedef struct {
  NumberStyle numbers;
  size_t size;
  bool has_format, has_zone;
  TimeFormat format;
} TimeStyle;

RECORD_HOT TimeReading time_in_style(const NumberStyle *numbers, Span text) {
  const TimeStyle *style = (const TimeStyle *)numbers;
  return time_read(style->has_format ? &style->format : NULL,
                   style->has_zone ? (const Zone *)(style + 1) : NULL, text);
}

/* With no zeros at the end of the fraction. Digits that cannot be held are counted as dropped, but
 * no text has them for `Digits` to read. */
RECORD_HOT Number number_of_time(Time time) {
  bool negative = time.seconds < 0, borrows = negative && time.nanos;
  Number number = {(uint64_t)(negative ? -time.seconds - borrows : time.seconds), 0, 0,
                   NUMBER_FINITE, negative};
  uint32_t fraction = borrows ? NANOS_PER_SECOND - time.nanos : time.nanos;
  if (!fraction)
    return number;
  int places = 9, room = NUMBER_HELD_DIGITS - digit_count(number.digits);
  for (; fraction % 10 == 0 || places > room; places--, fraction /= 10)
    number.dropped += fraction % 10 != 0;
  number.digits = number.digits * POWERS_OF_TEN[places] + fraction;
  number.exponent = -places;
  return number;
}

/* Whether a time has a digit other than 0 past its nanoseconds. */
RECORD_FN bool is_finer_than_nanos(TimeReading reading, Span text) {
  uint32_t at = reading.long_fraction + 9;
  while (at < text.size && text.bytes[at] == '0')
    at++;
  return at < text.size && is_digit(text.bytes[at]);
}

/* A time that has been checked, or a missing value, to be compared by its first digits. */
RECORD_COLD Number time_as_number(const NumberStyle *style, Span text) {
  Number number = number_of_time(time_in_style(style, text).time);
  number.dropped = 0, number.kind = text.size ? NUMBER_FINITE : NUMBER_MISSING;
  return number;
}

typedef ReadNumbers ReadTimes;

RECORD_HOT void read_time(const ReadTimes *job, size_t row, StepThread *thread) {
  Span text = string_at(&job->values, row);
  Number number = {0, 0, 0, NUMBER_MISSING, false};
  if (LIKELY(!text_is_missing(job->style, text) && !is_missing_word(text))) {
    TimeReading reading = time_in_style(job->style, text);
    number = number_of_time(reading.time);
    if (UNLIKELY(!time_was_read(reading)))
      report(thread, row, FAULT_NOT_A_TIME, job->field);
    else if (UNLIKELY((reading.long_fraction && is_finer_than_nanos(reading, text)) ||
                      (number.dropped && job->use == USE_ARITHMETIC)))
      report(thread, row, FAULT_TIME_TOO_FINE, job->field);
    number.dropped = 0;
    if (number.digits && job->use != USE_COMPARING)
      tally_places(thread, number.exponent, leading_place(number));
  }
  job->numbers[row] = number;
}
