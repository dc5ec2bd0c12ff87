/* The vector loops for times. */
#pragma once

#include "backend/cpu/simd_numbers.h"

/* Nine to eleven digits, as usual_seconds_read takes them. These give false for any other text. */
SIMD_FN bool read_seconds(SpanVector text, U64s *seconds) {
  U64s rest = text.sizes - 8, first = text.words[0];
  U64s last = u64s_down(first, 8 * rest) | u64s_up(text.words[1], 64 - 8 * rest);
  *seconds = halves_product(digits_values(first ^ EACH_BYTE('0'), rest), u64s_of(100000000)) +
             digits_values(last ^ EACH_BYTE('0'), u64s_of(8));
  return !any_set(EXCEEDS(u64s_of(1), rest) | EXCEEDS(rest, u64s_of(3)) | NON_DIGIT_BYTES(first) |
                  NON_DIGIT_BYTES(last) | WHERE((first & 0xff) == '0'));
}

/* As pattern_digits and then digit_pairs. */
SIMD_FN U64s pattern_pairs(U64s words, uint64_t pattern, uint64_t marks, U64s *wrong) {
  words ^= pattern;
  *wrong |= (words & marks) | ((words | (words + EACH_BYTE(6))) & EACH_BYTE(0xf0));
  return (words << 3) + (words << 1) + (words >> 8);
}

SIMD_FN U64s bytes_at(U64s words, int at) { return words >> 8 * at & 0xff; }

SIMD_FN U64s multiples(U64s halves, uint32_t factor) {
  return halves_product(halves, u64s_of(factor));
}

/* As day_of_date, but counted from DAYS_BEFORE_1970 days before 1970. */
SIMD_FN U64s days_of_dates(U64s year, U64s month, U64s day) {
  U64s is_early = EXCEEDS(u64s_of(3), month), years = year + YEARS_BEFORE_0 + is_early;
  U64s days =
      (multiples(years, 1461) >> 2) + ((multiples(month + (is_early & 12), 979) - 2919) >> 5);
  U64s centuries = divide(&years, 100);
  return days - centuries + (centuries >> 2) + day - 1;
}

/* As iso_time_read in UTC, for a date with no time, or with whole seconds and perhaps a Z. It
 * leaves 29 February alone. */
SIMD_FN bool read_iso_times(const Span *spans, SpanVector text, U64s *seconds) {
  U64s rest[2], wrong = {0}, clock_wrong = {0}, between = bytes_at(text.words[1], 2);
  load_span_words(spans, 11, rest);
  U64s date = pattern_pairs(text.words[0], 0x2d30302d30303030U, 0xff0000ff00000000U, &wrong);
  U64s day = pattern_pairs(text.words[1] & 0xffff, 0x3030, 0, &wrong) & 0xff,
       month = bytes_at(date, 5);
  U64s clock = pattern_pairs(rest[0], 0x30303a30303a3030U, 0x0000ff0000ff0000U, &clock_wrong);
  U64s has_clock =
      WHERE(text.sizes == 19) | (WHERE(text.sizes == 20) & WHERE(bytes_at(rest[1], 0) == 'Z'));
  clock_wrong |= ((clock + 0x0044000044000068U) & 0x0080000080000080U) |
                 ~(WHERE(between == 'T') | WHERE(between == ' '));
  wrong |= (clock_wrong & has_clock) | ~(has_clock | WHERE(text.sizes == 10)) | WHERE(month == 0) |
           EXCEEDS(month, u64s_of(12)) | WHERE(day == 0) |
           EXCEEDS(day, 28 + (u64s_down(u64s_of(0x3bbeecc), 2 * month) & 3));
  U64s days = days_of_dates(multiples(bytes_at(date, 0), 100) + bytes_at(date, 2), month, day);
  clock = multiples(bytes_at(clock, 0), HOUR) + multiples(bytes_at(clock, 3), MINUTE) +
          bytes_at(clock, 6);
  *seconds = multiples(days, DAY) - (uint64_t)DAYS_BEFORE_1970 * DAY + (clock & has_clock);
  return !any_set(wrong);
}

FOR_SIMD static size_t times_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  (void)thread;
  const ParseTimes job = *(const ParseTimes *)arguments;
  if (job.format || !job.values.spans || job.type.kind != TYPE_TEXT || job.style->missing[0])
    return i;
  FOR_EACH_VECTOR(i, end) {
    const Span *spans = job.values.spans + i;
    SpanVector text = load_spans(spans);
    U64s seconds;
    if (spans->bytes[4] == '-' ? job.zone || !read_iso_times(spans, text, &seconds)
                               : !read_seconds(text, &seconds))
      break;
    store_rows(job.times + i, (U64s[4]){seconds}, 2);
  }
  return i;
}

/* Gives false unless all are from 1970 to 9999. */
SIMD_FN bool load_days(const Time *first, U64s *seconds, U64s *days) {
  U64s units = (*seconds = load_of_pairs(first, 0)) >> 7; /* a day has 675 */
  bool are_usual = !any_set(EXCEEDS(units, u64s_of(253402300799 >> 7)));
  *days = divide(&units, DAY >> 7);
  return are_usual;
}

typedef struct {
  U64s centuries, years, months, days; /* the years within their century */
} DateVector;

/* As date_of_day. */
SIMD_FN DateVector dates_of_days(U64s days) {
  U64s quarters = 4 * (days + DAYS_BEFORE_1970) + 3;
  U64s centuries = divide(&quarters, DAYS_IN_400_YEARS);
  quarters |= 3;
  U64s years = divide(&quarters, 1461), fifths = (quarters >> 2) * 5 + 461;
  U64s months = divide(&fifths, 153), is_early = EXCEEDS(months, u64s_of(12));
  years -= is_early;
  U64s is_new_century = WHERE(years == 100);
  return (DateVector){centuries - is_new_century - YEARS_BEFORE_0 / 100, years & ~is_new_century,
                      months - (is_early & 12), divide(&fifths, 5) + 1};
}

/* As time_floor in UTC, for bins of a month or of an even part of a day. */
FOR_SIMD static size_t bins_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  (void)thread;
  const MoveTimes job = *(const MoveTimes *)arguments;
  bool by_month = job.duration.unit == UNIT_MONTH && job.duration.count == 1;
  if (job.kind != OP_BIN_TIME || job.zone || !job.times.values ||
      job.duration.unit == UNIT_MILLISECOND)
    return i;
  int64_t width = by_month ? DAY : job.duration.count * unit_seconds(job.duration.unit);
  if (width == 1 || DAY % width)
    return i;
  FOR_EACH_VECTOR(i, end) {
    U64s seconds, days;
    if (!load_days(job.times.values + i, &seconds, &days))
      break;
    U64s past = seconds - multiples(days, DAY);
    if (by_month)
      past += multiples(dates_of_days(days).days - 1, DAY);
    else if (width < DAY)
      divide(&past, (uint32_t)width);
    store_rows(job.result + i, (U64s[4]){seconds - past}, 2);
  }
  return i;
}

/* As digits_of_pairs: the eight digits of each date. */
SIMD_FN U64s date_digits(DateVector dates) {
  U64s pairs = dates.centuries | dates.years << 16 | dates.months << 32 | dates.days << 48;
  U64s tens = pairs * 103 >> 10 & 0x000f000f000f000fU;
  return ((pairs - tens * 10) << 8 | tens) + EACH_BYTE('0');
}

/* Days, months and years in UTC, from 1970 to 9999. */
FOR_SIMD static size_t spell_dates(const SpellTimes *job, size_t i, size_t end, Sink *sink) {
  if (job->zone || job->cut > CUT_DAY)
    return i;
  size_t size = job->cut == CUT_YEAR ? 4 : job->cut == CUT_MONTH ? 7 : 10;
  FOR_EACH_VECTOR(i, end) {
    U64s seconds, days;
    if (!load_days(job->times + i, &seconds, &days) ||
        sink->size + SIMD_RECORDS * size > sink->room)
      break;
    U64s digits = date_digits(dates_of_days(days));
    U64s first = (digits & UINT32_MAX) | (digits >> 32 & 0xffff) << 40 | 0x2d00002d00000000U;
    U64s second = digits >> 48;
    uint8_t *place = sink_claim(sink, SIMD_RECORDS * size);
    store_spans(job->texts + i, (uintptr_t)place + halves_product(u64s_places(), u64s_of(size)),
                u64s_of(size));
#pragma GCC unroll 8
    for (unsigned k = 0; k < SIMD_RECORDS; k++, place += size)
      store_bytes(place, first[k], 8), store_bytes(place + 8, second[k], 8);
  }
  return i;
}
