/* Times in a format of strptime's directives. Every part that is read either decides the instant or
 * must agree with it. */
#pragma once

#include "record/times/time_parts.h"

/* Each is also a step of a format, which reads it in digits. */
typedef enum {
  PART_YEAR,
  PART_CENTURY,
  PART_SHORT_YEAR,
  PART_MONTH,
  PART_DAY,
  PART_DAY_OF_YEAR,
  PART_WEEKDAY,
  PART_ISO_YEAR,
  PART_SHORT_ISO_YEAR,
  PART_ISO_WEEK,
  PART_SUNDAY_WEEK,
  PART_MONDAY_WEEK,
  PART_HOUR,
  PART_HOUR_OF_HALF,
  PART_MINUTE,
  PART_SECOND,
  PART_HALF_OF_DAY,
  PART_FRACTION,
  PART_OFFSET,
  PART_EPOCH,
  PART_COUNT
} TimePart;

#define PART(name) (1U << PART_##name)

typedef enum { READ_END, READ_BYTE, READ_SPACES, READ_DIGITS, READ_NAME, READ_OTHER } FormatAction;

typedef struct {
  uint8_t action;
  uint8_t subject; /* the byte, or the part */
  uint8_t width;   /* the most digits */
  uint16_t least, most;
} FormatStep;

typedef struct {
  uint8_t part, value;
  char spelling[46]; /* with its ASCII letters in upper case */
} FormatName;

/* There are names for the months and days, in full and short, and for AM and PM. */
enum { FORMAT_STEPS = 256, FORMAT_NAMES = 2 * LAST_NAME + 2 };

/* One block with no pointers. */
typedef struct {
  uint32_t parts; /* a bit for each that is read */
  FormatStep steps[FORMAT_STEPS];
  uint32_t name_count;
  FormatName names[FORMAT_NAMES]; /* those of a locale; English is always read */
} TimeFormat;

/* The value of the longest of the locale's names for a part, or of an English one; else -1. */
RECORD_FN int32_t take_format_name(TextCursor *cursor, const TimeFormat *format, uint32_t part) {
  TextCursor start = *cursor;
  int32_t value;
  if (part == PART_HALF_OF_DAY) {
    value = take_letters(cursor, "AM") ? 0 : take_letters(cursor, "PM") ? 1 : -1;
  } else {
    int32_t before = part == PART_MONTH ? 0 : LAST_MONTH_NAME;
    int32_t name = take_name(cursor, before + 1, before ? LAST_NAME : LAST_MONTH_NAME);
    value = name ? name - before : -1;
  }
  for (const FormatName *name = format->names; name < format->names + format->name_count; name++) {
    TextCursor ahead = start;
    if (name->part == part && take_letters(&ahead, name->spelling) && ahead.at >= cursor->at)
      *cursor = ahead, value = name->value;
  }
  return value;
}

typedef struct {
  TextCursor cursor;
  TimeReading reading;
  uint32_t seen;
  int32_t parts[PART_COUNT];
  bool is_before_1970; /* PART_EPOCH has a minus sign */
} FormattedTime;

RECORD_FN bool take_epoch(FormattedTime *time) {
  time->is_before_1970 = take_byte(&time->cursor, '-');
  Numeral high = take_digits(&time->cursor, 9), low = take_digits(&time->cursor, 9);
  time->reading.time.seconds = high.value * (int64_t)POWERS_OF_TEN[low.size] + low.value;
  return high.size;
}

/* A part that a format has twice must be the same twice. */
RECORD_FN bool set_part(FormattedTime *time, uint32_t part, int32_t value) {
  bool agrees = !(time->seen >> part & 1) || time->parts[part] == value;
  time->seen |= 1U << part;
  time->parts[part] = value;
  return agrees;
}

RECORD_FN bool take_format_step(FormattedTime *time, const TimeFormat *format, FormatStep step) {
  TextCursor *cursor = &time->cursor;
  if (step.action == READ_BYTE)
    return take_byte(cursor, step.subject);
  take_spaces(cursor);
  if (step.action == READ_SPACES)
    return true;
  if (step.action == READ_DIGITS) {
    /* As strptime, stops before a digit that could only make the number too large. */
    Numeral run = {0, 0};
    for (; run.size < step.width && run.value * 10 <= step.most && is_digit(byte_ahead(cursor, 0));
         run.size++)
      run.value = run.value * 10 + take_digits(cursor, 1).value;
    bool is_sunday = step.subject == PART_WEEKDAY && run.value == 0;
    return run.size && run.value >= step.least && run.value <= step.most &&
           set_part(time, step.subject, is_sunday ? 7 : run.value);
  }
  if (step.action == READ_NAME) {
    int32_t value = take_format_name(cursor, format, step.subject);
    return value >= 0 && set_part(time, step.subject, value);
  }
  if (step.subject == PART_FRACTION)
    return take_fraction(cursor, &time->reading);
  if (step.subject == PART_EPOCH)
    return take_epoch(time);
  int32_t offset = take_offset(cursor);
  if (offset == NO_OFFSET && take_zone_name(cursor))
    time->reading.status = TIME_ZONE_NAME;
  return offset != NO_OFFSET && set_part(time, PART_OFFSET, offset);
}

/* A format with no year must take 29 February. */
enum { DEFAULT_YEAR = 1972 };

RECORD_FN int32_t year_of_short(int32_t year) { return year + (year < 69 ? 2000 : 1900); }

RECORD_FN int32_t format_year(uint32_t has, const int32_t *parts) {
  if (has & PART(YEAR))
    return parts[PART_YEAR];
  if (has & PART(CENTURY))
    return 100 * parts[PART_CENTURY] + parts[PART_SHORT_YEAR];
  return has & PART(SHORT_YEAR) ? year_of_short(parts[PART_SHORT_YEAR]) : DEFAULT_YEAR;
}

/* The first day from `day` on that is this day of the week. */
RECORD_FN int32_t next_weekday(int32_t day, int32_t weekday) {
  return day + (weekday - weekday_of_day(day) + 7) % 7;
}

/* The day that the parts name. A week or a month with no day stands for its first. */
RECORD_FN int32_t format_day(uint32_t has, const int32_t *parts) {
  int32_t year = format_year(has, parts), new_year = day_of_date(year, 1, 1), day = new_year;
  if (has & PART(DAY_OF_YEAR))
    return new_year + parts[PART_DAY_OF_YEAR] - 1;
  if (has & (PART(MONTH) | PART(DAY)))
    return day_of_date(year, GREATER(parts[PART_MONTH], 1), GREATER(parts[PART_DAY], 1));
  if (has & PART(ISO_WEEK)) {
    if (has & (PART(ISO_YEAR) | PART(SHORT_ISO_YEAR)))
      year =
          has & PART(ISO_YEAR) ? parts[PART_ISO_YEAR] : year_of_short(parts[PART_SHORT_ISO_YEAR]);
    day = next_weekday(day_of_date(year, 1, 1) - 3, 1) + 7 * (parts[PART_ISO_WEEK] - 1);
  } else if (has & PART(MONDAY_WEEK)) {
    day = GREATER(next_weekday(new_year, 1) + 7 * (parts[PART_MONDAY_WEEK] - 1), new_year);
  } else if (has & PART(SUNDAY_WEEK)) {
    day = GREATER(next_weekday(new_year, 7) + 7 * (parts[PART_SUNDAY_WEEK] - 1), new_year);
  } else if (has & PART(WEEKDAY)) {
    day = next_weekday(new_year, 1);
  }
  return has & PART(WEEKDAY) ? next_weekday(day, parts[PART_WEEKDAY]) : day;
}

/* Whether a day has every part of a date that was read. */
RECORD_FN bool day_has_parts(int32_t day, uint32_t has, const int32_t *parts) {
  Date date = date_of_day(day);
  int32_t weekday = weekday_of_day(day), days_before = day - day_of_date(date.year, 1, 1);
  int32_t thursday = day + 4 - weekday, iso_year = date_of_day(thursday).year;
  int32_t actual[PART_HOUR] = {date.year,
                               date.year / 100,
                               date.year % 100,
                               date.month,
                               date.day,
                               days_before + 1,
                               weekday,
                               iso_year,
                               iso_year % 100,
                               (thursday - day_of_date(iso_year, 1, 1)) / 7 + 1,
                               (days_before + 7 - weekday % 7) / 7,
                               (days_before + 8 - weekday) / 7};
  for (int part = 0; part < PART_HOUR; part++)
    if ((has >> part & 1) && parts[part] != actual[part])
      return false;
  return true;
}

RECORD_FN TimeReading time_of_epoch(FormattedTime *time) {
  Time *found = &time->reading.time;
  if (time->is_before_1970) {
    found->seconds = -found->seconds - (found->nanos != 0);
    found->nanos = (NANOS_PER_SECOND - found->nanos) % NANOS_PER_SECOND;
  }
  bool is_exact = !(time->is_before_1970 && time->reading.long_fraction);
  return is_exact && time_in_range(*found) ? time->reading : no_time(TIME_INVALID);
}

RECORD_COLD TimeReading time_read_formatted(const TimeFormat *format, const Zone *zone, Span text) {
  FormattedTime time = {{text, 0}, no_time(TIME_VALID), 0, {0}, false};
  for (const FormatStep *step = format->steps; step->action != READ_END; step++)
    if (!take_format_step(&time, format, *step))
      return no_time(time.reading.status == TIME_ZONE_NAME ? TIME_ZONE_NAME : TIME_INVALID);
  if (!all_taken(&time.cursor))
    return no_time(TIME_INVALID);
  if (format->parts & PART(EPOCH))
    return time_of_epoch(&time);
  const int32_t *parts = time.parts;
  int32_t day = format_day(format->parts, parts);
  int32_t hour = parts[PART_HOUR] + parts[PART_HOUR_OF_HALF] % 12 + 12 * parts[PART_HALF_OF_DAY];
  int64_t wall =
      (int64_t)day * DAY + (hour * HOUR + parts[PART_MINUTE] * MINUTE + parts[PART_SECOND]);
  time.reading.time.seconds =
      seconds_of_wall(zone, wall, format->parts & PART(OFFSET) ? parts[PART_OFFSET] : NO_OFFSET);
  bool is_time = day_has_parts(day, format->parts, parts) && time_in_range(time.reading.time);
  return is_time ? time.reading : no_time(TIME_INVALID);
}
