/* The functions on times. */
#pragma once

#include "record/functions/integers.h"
#include "record/times/time_print.h"
#include "record/times/time_read.h"

#define NO_SECONDS INT64_MIN /* those of a missing time */

/* Gives false for a number that is too large, or finer than a nanosecond in a word's digits. */
RECORD_HOT bool time_of_seconds(Number number, Time *time) {
  uint64_t whole = number.digits, nanos = 0;
  if (number.kind != NUMBER_FINITE || number.exponent > 12 || number.exponent < -19 ||
      (number.exponent >= 0 && whole >= POWERS_OF_TEN[12 - number.exponent]))
    return false;
  if (UNLIKELY(number.exponent > 0)) {
    whole *= POWERS_OF_TEN[number.exponent];
  } else if (number.exponent < 0) {
    uint64_t unit = POWERS_OF_TEN[-number.exponent], fraction = whole % unit;
    whole /= unit;
    nanos = number.exponent >= -9 ? fraction * POWERS_OF_TEN[9 + number.exponent]
                                  : fraction / POWERS_OF_TEN[-9 - number.exponent];
  }
  bool borrows = number.negative && nanos;
  time->seconds = number.negative ? -(int64_t)whole - borrows : (int64_t)whole;
  time->nanos = (uint32_t)(borrows ? NANOS_PER_SECOND - nanos : nanos);
  return time_in_range(*time);
}

/* Spreadsheets count days from 30 December 1899. These are the years from 1954 to 2118. */
RECORD_HOT bool may_be_day_number(Time time) { return (uint64_t)(time.seconds - 20000) < 60000; }

/* Whether seconds may well be that, or a year, perhaps with its month or date as in 20240131. */
RECORD_HOT bool may_spell_date(Time time) {
  uint64_t whole = (uint64_t)time.seconds;
  return whole < 22000000 && (whole - 1900 < 300 || may_be_day_number(time) ||
                              whole - 190000 < 30000 || whole >= 19000000);
}

typedef enum {
  TIMES_OR_SECONDS,       /* as time() reads */
  TIMES_OR_CLEAR_SECONDS, /* but no number that may spell a date */
  TIMES_IN_FORMAT,        /* nothing else */
  TIMES_AS_PRINTED        /* by us, so a number is a year */
} TimeSpellings;

/* A value that does not fit the format, if there is one, may still be clear without it. */
typedef struct {
  Strings values;
  Type type;
  const NumberStyle *style;
  const TimeFormat *format;
  const Zone *zone;
  TimeSpellings spellings;
  uint32_t column;
  Time *times;
} ParseTimes;

RECORD_HOT bool number_as_time(const ParseTimes *job, Number number, Time *time) {
  if (job->spellings == TIMES_AS_PRINTED && number.kind == NUMBER_FINITE) {
    Civil new_year = {(int32_t)number.digits, 1, 1, 0, 0, 0, 0, 0};
    *time = time_of_civil(job->zone, new_year);
    return true;
  }
  return job->spellings != TIMES_IN_FORMAT && time_of_seconds(number, time) &&
         (job->spellings == TIMES_OR_SECONDS || LIKELY(!may_spell_date(*time)));
}

/* Gives seconds of NO_SECONDS for a missing value, and a second's nanoseconds for a bad one. */
RECORD_COLD Time any_time_parse(ParseTimes job, Span text) {
  Time time = {NO_SECONDS, 0}, bad = {NO_SECONDS, NANOS_PER_SECOND};
  Number number = number_read(job.style, job.type, text);
  if (number_is_missing(number))
    return time;
  TimeReading reading = no_time(TIME_INVALID);
  if (job.format)
    reading = time_read(job.format, job.zone, text);
  if (time_was_read(reading) || job.spellings == TIMES_IN_FORMAT)
    return time_was_read(reading) ? reading.time : bad;
  if (number.kind != NUMBER_INVALID)
    return !job.format && number_as_time(&job, number, &time) ? time : bad;
  reading = time_read(NULL, job.zone, text);
  return time_was_read(reading) ? reading.time : bad;
}

/* Nine to eleven digits are the seconds of the years from 1973 to 5138. */
RECORD_HOT bool usual_seconds_read(Span text, Time *time) {
  uint32_t rest = text.size - 8;
  uint64_t first = load_word(text.bytes), last = load_word(text.bytes + rest);
  time->seconds =
      (int64_t)(word_digits_value(first, rest) * 100000000 + word_digits_value(last, 8));
  return !(NON_DIGIT_BYTES(first) | NON_DIGIT_BYTES(last)) && text.bytes[0] != '0';
}

RECORD_HOT bool usual_time_read(const ParseTimes *job, Span text, Time *time) {
  if (job->type.kind != TYPE_TEXT)
    return number_as_time(job, number_read(job->style, job->type, text), time);
  if (UNLIKELY(text_is_missing(job->style, text)))
    return false;
  if (text.size >= 10 && text.bytes[4] == '-')
    return iso_time_read(job->zone, text, time);
  return text.size - 9 < 3 ? usual_seconds_read(text, time)
                           : number_as_time(job, number_parse(job->style, text), time);
}

RECORD_HOT void parse_time(const ParseTimes *job, size_t row, StepThread *thread) {
  Span text = string_at(&job->values, row);
  Time time = {0, 0};
  if (UNLIKELY(job->format || !usual_time_read(job, text, &time))) {
    Time any = any_time_parse(*job, text);
    time.seconds = any.seconds, time.nanos = any.nanos % NANOS_PER_SECOND;
    if (any.nanos == NANOS_PER_SECOND)
      report(thread, row,
             job->spellings == TIMES_IN_FORMAT ? FAULT_NOT_IN_FORMAT : FAULT_NOT_AN_INSTANT,
             job->column);
  }
  job->times[row].seconds = time.seconds, job->times[row].nanos = time.nanos;
}

/* One for each row, or with no `values` a constant. */
typedef struct {
  const Time *values;
  Time constant;
} Times;

RECORD_HOT Time time_at(const Times *times, size_t row) {
  return times->values ? times->values[row] : times->constant;
}

/* OP_BIN_TIME or OP_ADD_DURATION. */
typedef struct {
  Operator kind;
  Times times;
  Duration duration;
  const Zone *zone;
  uint32_t column;
  Time *result;
} MoveTimes;

RECORD_HOT void move_time(const MoveTimes *job, size_t row, StepThread *thread) {
  Time time = time_at(&job->times, row);
  if (LIKELY(time.seconds != NO_SECONDS)) {
    time = job->kind == OP_BIN_TIME ? time_floor(job->zone, time, job->duration)
                                    : time_add(job->zone, time, job->duration);
    if (UNLIKELY(!time_in_range(time))) {
      report(thread, row, FAULT_TIME_OUT_OF_RANGE, job->column);
      time.seconds = NO_SECONDS;
    }
  }
  job->result[row].seconds = time.seconds, job->result[row].nanos = time.nanos;
}

/* The kinds from OP_YEAR to OP_WEEKDAY; or OP_EPOCH, for which the result has three limbs from the
 * nanoseconds up. */
typedef struct {
  Operator kind;
  Times times;
  const Zone *zone;
  ExactColumn result;
} TakeTimeParts;

RECORD_HOT void store_seconds(const ExactColumn *column, size_t row, Time time) {
  int64_t *limbs = column_limbs(column, row), borrows = time.seconds < 0 && time.nanos;
  uint64_t decimals = time.nanos ? 9 : 0;
  for (uint32_t nanos = time.nanos; nanos && nanos % 10 == 0; nanos /= 10)
    decimals--;
  limbs[0] = time.nanos - borrows * NANOS_PER_SECOND;
  limbs[1] = (time.seconds + borrows) % DECIMAL_LIMB;
  limbs[2] = (time.seconds + borrows) / DECIMAL_LIMB;
  *column_traits(column, row) = TRAIT_PRESENT | decimals << TRAIT_DECIMALS_SHIFT;
}

RECORD_HOT void take_time_part(const TakeTimeParts *job, size_t row, StepThread *thread) {
  (void)thread;
  Time time = time_at(&job->times, row);
  if (UNLIKELY(time.seconds == NO_SECONDS)) {
    integer_store(&job->result, row, false, 0);
  } else if (job->kind == OP_EPOCH) {
    store_seconds(&job->result, row, time);
  } else {
    Civil civil = civil_of_time(job->zone, time);
    integer_store(&job->result, row, true,
                  job->kind == OP_YEAR     ? civil.year
                  : job->kind == OP_MONTH  ? civil.month
                  : job->kind == OP_DAY    ? civil.day
                  : job->kind == OP_HOUR   ? civil.hour
                  : job->kind == OP_MINUTE ? civil.minute
                                           : civil.weekday);
  }
}

typedef struct {
  Operator kind;
  Times left, right;
  bool wants_clocks; /* one side is a clock time alone, which no date can be compared with */
  uint32_t column;
  Truth *result;
} CompareTimes;

RECORD_HOT void compare_times(const CompareTimes *job, size_t row, StepThread *thread) {
  Time a = time_at(&job->left, row), b = time_at(&job->right, row);
  bool present = a.seconds != NO_SECONDS && b.seconds != NO_SECONDS;
  if (UNLIKELY(job->wants_clocks) && present &&
      (uint64_t)(a.seconds - b.seconds + 3 * DAY) > 6 * DAY)
    report(thread, row, FAULT_CLOCK_AND_DATE, job->column);
  job->result[row] =
      present ? (Truth)comparison_holds(job->kind, time_compare(a, b)) : (Truth)TRUTH_UNKNOWN;
}

typedef struct {
  const Time *times;
  const Zone *zone;
  TimeCut cut;
  Span *texts;
} SpellTimes;

RECORD_HOT void spell_time(const SpellTimes *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  if (LIKELY(job->times[row].seconds != NO_SECONDS))
    time_put(sink, job->zone, job->times[row], job->cut);
  job->texts[row] = span_of(thread->place, sink->size - start);
}

/* For a difference of fields, which may be numbers or times. Marks the rows where one is neither
 * a number nor missing, and the other is no number either. */
typedef struct {
  Strings left, right;
  const NumberStyle *style;
  Truth *result;
} FindTimePairs;

RECORD_HOT NumberKind kind_unless_iso_time(const NumberStyle *style, Span text) {
  bool is_iso = text.size >= 10 && text.bytes[4] == '-' && text.bytes[7] == '-';
  return is_iso && !text_is_missing(style, text) ? NUMBER_INVALID
                                                 : (NumberKind)number_parse(style, text).kind;
}

RECORD_HOT void find_time_pair(const FindTimePairs *job, size_t row, StepThread *thread) {
  NumberKind a = kind_unless_iso_time(job->style, string_at(&job->left, row)), b = a;
  if (a > NUMBER_INFINITE)
    b = kind_unless_iso_time(job->style, string_at(&job->right, row));
  job->result[row] = LESSER(a, b) > NUMBER_INFINITE && GREATER(a, b) == NUMBER_INVALID;
  thread->tally.flags |=
      LESSER(a, b) <= NUMBER_INFINITE ? FOUND_NUMBER_PAIR : job->result[row] * FOUND_TIME_PAIR;
}
