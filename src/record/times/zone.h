/* A time zone: what its clocks show at each instant. "Wall seconds" count to what a clock shows as
 * if that were UTC. Every function takes NULL for UTC. */
#pragma once

#include "record/times/calendar.h"

/* A zone lists its changes from 1800 to 2130. Before, the first offset holds. After, the same rule
 * holds every year, so a year has the changes of one from ZONE_CYCLE_YEAR on with its calendar. */
#define ZONE_START ((int64_t)-5364662400)
#define ZONE_END ((int64_t)5049129600)
enum { ZONE_CYCLE_YEAR = 2101, ZONE_SLOT_BITS = 23 };
enum { ZONE_SLOTS = ((ZONE_END - ZONE_START) >> ZONE_SLOT_BITS) + 1 };

typedef struct {
  int64_t end;    /* the first second of the next period; INT64_MAX in the last */
  int32_t offset; /* seconds east of Greenwich */
} ZonePeriod;

/* One block with no pointers, so a plain copy of `size` bytes serves on the GPU. */
typedef struct {
  size_t size;
  uint16_t slots[ZONE_SLOTS]; /* the period in which each slot of about three months begins */
  ZonePeriod periods[];
} Zone;

/* How many seconds earlier the same day comes in a listed year with the same calendar. */
RECORD_COLD int64_t zone_cycle_shift(int64_t seconds) {
  int32_t year = date_of_day(day_of_seconds(seconds)).year, like = ZONE_CYCLE_YEAR;
  int32_t first_day = day_of_date(year, 1, 1);
  while (is_leap_year(like) != is_leap_year(year) || (first_day - day_of_date(like, 1, 1)) % 7)
    like++;
  return (int64_t)(first_day - day_of_date(like, 1, 1)) * DAY;
}

/* Needs a zone. Far in the future, `end` is right only if it is in the same year. */
RECORD_HOT ZonePeriod zone_period(const Zone *zone, int64_t seconds) {
  int64_t shift = UNLIKELY(seconds >= ZONE_END) ? zone_cycle_shift(seconds) : 0;
  seconds -= shift;
  const ZonePeriod *period =
      &zone->periods[zone->slots[GREATER(seconds - ZONE_START, 0) >> ZONE_SLOT_BITS]];
  while (period->end <= seconds)
    period++;
  ZonePeriod found = {period->end + (period->end == INT64_MAX ? 0 : shift), period->offset};
  return found;
}

RECORD_HOT int32_t zone_offset(const Zone *zone, int64_t seconds) {
  return zone ? zone_period(zone, seconds).offset : 0;
}

/* When the clocks show a time. They may show it twice, or skip it. */
typedef struct {
  int64_t seconds; /* the first time; for a skipped one, by the offset before the change */
  int64_t reached; /* the first instant at which they show that or later */
  bool is_repeated;
} WallTime;

/* No offset reaches a day, and no zone changes twice within two days. */
RECORD_HOT WallTime zone_wall_time(const Zone *zone, int64_t wall) {
  WallTime found = {wall, wall, false};
  if (!zone)
    return found;
  ZonePeriod before = zone_period(zone, wall - DAY);
  found.seconds = found.reached = wall - before.offset;
  if (LIKELY(before.end > wall + DAY))
    return found;
  int64_t by_next = wall - zone_period(zone, before.end).offset;
  if (found.seconds < before.end)
    found.is_repeated = by_next >= before.end;
  else if (by_next >= before.end)
    found.seconds = found.reached = by_next;
  else
    found.reached = before.end;
  return found;
}

/* What a calendar and a clock show. */
typedef struct {
  int32_t year, month, day, hour, minute, second;
  uint32_t nanos;
  int32_t weekday; /* Monday is 1; time_of_civil does not read it */
} Civil;

RECORD_HOT Civil civil_of_time(const Zone *zone, Time time) {
  int64_t wall = time.seconds + zone_offset(zone, time.seconds);
  int32_t day = day_of_seconds(wall), clock = (int32_t)(wall - (int64_t)day * DAY);
  Date date = date_of_day(day);
  Civil civil = {date.year,           date.month,     date.day,   clock / HOUR,
                 clock / MINUTE % 60, clock % MINUTE, time.nanos, weekday_of_day(day)};
  return civil;
}

/* A repeated or skipped time is taken as WallTime.seconds says. */
RECORD_HOT Time time_of_civil(const Zone *zone, Civil civil) {
  int64_t wall = (int64_t)day_of_date(civil.year, civil.month, civil.day) * DAY +
                 (civil.hour * HOUR + civil.minute * MINUTE + civil.second);
  Time time = {zone_wall_time(zone, wall).seconds, civil.nanos};
  return time;
}
