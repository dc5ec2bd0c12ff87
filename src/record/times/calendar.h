/* Instants, and the Gregorian calendar. Days count from 1 January 1970, and every day has 86,400
 * seconds. */
#pragma once

#include "base/bytes.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, NANOS_PER_SECOND = 1000000000 };

/* From 1970-01-01T00:00Z. The nanoseconds always count forward. */
typedef struct {
  int64_t seconds;
  uint32_t nanos;
} Time;

/* The years 0 to 9999, and a day each way for offsets. The functions in this folder need times in
 * this range. Flooring and adding can leave it, so check what they give. */
RECORD_HOT bool time_in_range(Time time) {
  return time.seconds >= -62167219200 - DAY && time.seconds < 253402300800 + DAY;
}

RECORD_HOT int time_compare(Time a, Time b) {
  if (a.seconds != b.seconds)
    return a.seconds < b.seconds ? -1 : 1;
  return (a.nanos > b.nanos) - (a.nanos < b.nanos);
}

/* Both need a divisor above 0. */
RECORD_HOT int64_t floor_divide(int64_t value, int64_t divisor) {
  return value / divisor - (value % divisor < 0);
}

RECORD_HOT int64_t floor_remainder(int64_t value, int64_t divisor) {
  return value - floor_divide(value, divisor) * divisor;
}

typedef struct {
  int32_t year, month, day; /* months and days from 1 */
} Date;

/* The conversions are those of Neri and Schneider, "Euclidean affine functions and their
 * application to calendar algorithms". They count unsigned from 1 March of the year -32,800, so
 * that a leap day ends its year. */
enum { YEARS_BEFORE_0 = 32800, DAYS_IN_400_YEARS = 146097 };
enum { DAYS_BEFORE_1970 = 719468 + YEARS_BEFORE_0 / 400 * DAYS_IN_400_YEARS };

RECORD_HOT int32_t day_of_date(int32_t year, int32_t month, int32_t day) {
  uint32_t is_early = month <= 2, years = (uint32_t)(year + YEARS_BEFORE_0) - is_early;
  uint32_t centuries = years / 100, months = (uint32_t)month + 12 * is_early;
  uint32_t days = 1461 * years / 4 - centuries + centuries / 4 + (979 * months - 2919) / 32;
  return (int32_t)days + day - 1 - DAYS_BEFORE_1970;
}

RECORD_HOT Date date_of_day(int32_t day) {
  uint32_t quarters = 4 * (uint32_t)(day + DAYS_BEFORE_1970) + 3;
  uint64_t in_century = (uint64_t)(quarters % DAYS_IN_400_YEARS | 3) * 2939745;
  uint32_t in_year = (uint32_t)in_century / 2939745 / 4, is_early = in_year >= 306;
  uint32_t years = quarters / DAYS_IN_400_YEARS * 100 + (uint32_t)(in_century >> 32);
  uint32_t scaled = 2141 * in_year + 197913;
  Date date = {(int32_t)(years + is_early) - YEARS_BEFORE_0,
               (int32_t)((scaled >> 16) - 12 * is_early), (int32_t)((scaled & 0xffff) / 2141 + 1)};
  return date;
}

RECORD_HOT int32_t day_of_seconds(int64_t seconds) {
  return (int32_t)((uint64_t)(seconds + (int64_t)DAYS_BEFORE_1970 * DAY) / DAY) - DAYS_BEFORE_1970;
}

/* Monday is 1 and Sunday 7. */
RECORD_HOT int32_t weekday_of_day(int32_t day) { return (int32_t)floor_remainder(day + 3, 7) + 1; }

RECORD_HOT bool is_leap_year(int32_t year) { return !(year & (year % 25 ? 3 : 15)); }

RECORD_HOT int32_t days_in_month(int32_t year, int32_t month) {
  return month == 2 ? 28 + is_leap_year(year) : 30 | (month ^ month >> 3);
}

RECORD_HOT bool is_real_date(int32_t year, int32_t month, int32_t day) {
  if (UNLIKELY((uint32_t)(month - 1) >= 12))
    return false;
  /* Only the end of February needs the year, so the branch is rare. */
  uint32_t usual = 28 + (0x3bbeecc >> 2 * month & 3);
  return LIKELY((uint32_t)(day - 1) < usual) || (month == 2 && day == 29 && is_leap_year(year));
}
