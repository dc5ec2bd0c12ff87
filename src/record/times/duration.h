/* Lengths of time, such as 5m and 1mo: adding them, and flooring to bins of them. Up to hours they
 * are exact. Days and longer follow the zone's calendar, so a day may have 23 or 25 hours. */
#pragma once

#include "record/times/zone.h"

typedef enum {
  UNIT_MILLISECOND,
  UNIT_SECOND,
  UNIT_MINUTE,
  UNIT_HOUR,
  UNIT_DAY,
  UNIT_WEEK,
  UNIT_MONTH,
  UNIT_QUARTER,
  UNIT_YEAR
} TimeUnit;

/* At most 10,000 years either way. */
typedef struct {
  int64_t count;
  TimeUnit unit;
} Duration;

/* For the units from seconds to weeks. */
RECORD_HOT int64_t unit_seconds(TimeUnit unit) {
  return unit == UNIT_SECOND   ? 1
         : unit == UNIT_MINUTE ? MINUTE
         : unit == UNIT_HOUR   ? HOUR
         : unit == UNIT_DAY    ? DAY
                               : 7 * DAY;
}

/* For months and longer. */
RECORD_HOT int32_t unit_months(TimeUnit unit) {
  return unit == UNIT_MONTH ? 1 : unit == UNIT_QUARTER ? 3 : 12;
}

/* Months count from January of the year 0. A day that the month lacks becomes its last. */
RECORD_HOT int32_t day_in_month_number(int32_t months, int32_t day) {
  uint32_t shifted = (uint32_t)(months + 12 * YEARS_BEFORE_0);
  int32_t year = (int32_t)(shifted / 12) - YEARS_BEFORE_0, month = (int32_t)(shifted % 12) + 1;
  return day_of_date(year, month, day <= 28 ? day : LESSER(day, days_in_month(year, month)));
}

/* The first day of the bin, of days or longer, that holds a day. */
RECORD_HOT int32_t day_floor(int32_t day, Duration width) {
  if (width.unit == UNIT_DAY)
    return width.count == 1 ? day : day - (int32_t)floor_remainder(day, width.count);
  if (width.unit == UNIT_WEEK)
    return day - (int32_t)floor_remainder(day + 3, 7 * width.count);
  Date date = date_of_day(day);
  int32_t months = 12 * date.year + date.month - 1;
  int32_t size = (int32_t)width.count * unit_months(width.unit);
  if (size == 1)
    return day - (date.day - 1);
  return day_in_month_number(months - (int32_t)floor_remainder(months, size), 1);
}

/* The start of the bin that holds a time; `width` is above 0. Bins follow the zone's clocks. They
 * count from 1970, weeks from the Monday before, and months from the year 0. Where the clocks go
 * back, bins shorter than a day come twice, and the two are apart. */
RECORD_HOT Time time_floor(const Zone *zone, Time time, Duration width) {
  int32_t offset = zone_offset(zone, time.seconds);
  int64_t wall = time.seconds + offset;
  Time start = {0, 0};
  if (width.unit >= UNIT_DAY) {
    wall = (int64_t)day_floor(day_of_seconds(wall), width) * DAY;
    start.seconds = zone_wall_time(zone, wall).reached;
    return start;
  }
  if (width.unit == UNIT_MILLISECOND) {
    int64_t millis = floor_divide(wall * 1000 + time.nanos / 1000000, width.count) * width.count;
    wall = floor_divide(millis, 1000);
    start.nanos = (uint32_t)(millis - wall * 1000) * 1000000;
  } else {
    wall -= floor_remainder(wall, width.count * unit_seconds(width.unit));
  }
  start.seconds = wall - offset;
  if (UNLIKELY(zone_offset(zone, start.seconds) != offset)) {
    WallTime found = zone_wall_time(zone, wall);
    start.seconds = found.reached;
    start.nanos = found.reached == found.seconds ? start.nanos : 0;
  }
  return start;
}

/* Days and longer keep the time of day. 31 January and a month is the last of February. */
RECORD_HOT Time time_add(const Zone *zone, Time time, Duration duration) {
  if (duration.unit == UNIT_MILLISECOND) {
    int64_t nanos = time.nanos + floor_remainder(duration.count, 1000) * 1000000;
    time.seconds += floor_divide(duration.count, 1000) + nanos / NANOS_PER_SECOND;
    time.nanos = (uint32_t)(nanos % NANOS_PER_SECOND);
  } else if (duration.unit < UNIT_DAY || duration.count == 0) {
    time.seconds += duration.count * unit_seconds(duration.unit);
  } else {
    int64_t wall = time.seconds + zone_offset(zone, time.seconds);
    if (duration.unit < UNIT_MONTH) {
      wall += duration.count * unit_seconds(duration.unit);
    } else {
      int32_t day = day_of_seconds(wall);
      Date date = date_of_day(day);
      int32_t months = (int32_t)duration.count * unit_months(duration.unit);
      months += 12 * date.year + date.month - 1;
      wall += (int64_t)(day_in_month_number(months, date.day) - day) * DAY;
    }
    time.seconds = zone_wall_time(zone, wall).seconds;
  }
  return time;
}
