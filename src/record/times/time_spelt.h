/* Times with no format, in every spelling that can mean only one thing. */
#pragma once

#include "record/times/time_parts.h"

/* What has been read so far. */
typedef struct {
  TextCursor cursor;
  TimeReading reading; /* its fraction, and any doubt */
  Date date;
  int32_t weekday; /* 0 if none was named */
  int32_t clock;   /* seconds into the day; -1 if there is none */
  int32_t offset;
} SpeltTime;

/* AM or PM, also as a.m., after any spaces: the hours that it adds, or -1. */
RECORD_FN int32_t take_half_of_day(TextCursor *cursor) {
  TextCursor ahead = *cursor;
  if (!take_spaces(&ahead))
    take_letters(&ahead, "\xe2\x80\xaf"); /* the narrow space that browsers and Java write */
  bool is_late = take_letters(&ahead, "PM") || take_letters(&ahead, "P.M.");
  if (!(is_late || take_letters(&ahead, "AM") || take_letters(&ahead, "A.M.")) ||
      is_letter(byte_ahead(&ahead, 0)))
    return -1;
  *cursor = ahead;
  return is_late ? 12 : 0;
}

/* 9:30, 09:30:15.25, 9:30 PM or 9 PM. If `is_compact` it has no colons, as 093015 or 09. */
RECORD_FN bool take_clock(SpeltTime *time, bool is_compact) {
  TextCursor *cursor = &time->cursor;
  Numeral hour = take_digits(cursor, 2);
  int32_t minute = 0, second = 0;
  bool has_minute = is_compact ? is_digit(byte_ahead(cursor, 0)) : take_byte(cursor, ':');
  if (has_minute)
    minute = take_pair(cursor);
  if (has_minute && (is_compact ? is_digit(byte_ahead(cursor, 0)) : take_byte(cursor, ':'))) {
    second = take_pair(cursor);
    if (is_digit(byte_ahead(cursor, 1)) && (take_byte(cursor, '.') || take_byte(cursor, ',')))
      take_fraction(cursor, &time->reading);
  }
  int32_t half = take_half_of_day(cursor);
  if (half >= 0 ? hour.value < 1 || hour.value > 12 : !has_minute && !is_compact)
    return false;
  time->clock = (half >= 0 ? hour.value % 12 + half : hour.value) * HOUR + minute * MINUTE + second;
  bool is_end_of_day = time->clock == DAY && !time->reading.time.nanos;
  return hour.size > is_compact && (hour.value < 24 || is_end_of_day) && (uint32_t)minute < 60 &&
         (uint32_t)second <= 60;
}

/* Any zone after a clock. Go writes an offset and then a name, and JavaScript the name in
 * parentheses; there the offset says all. */
RECORD_FN void take_zone(SpeltTime *time) {
  TextCursor ahead = time->cursor;
  take_spaces(&ahead);
  time->offset = take_offset(&ahead);
  if (time->offset != NO_OFFSET) {
    time->cursor = ahead;
    if (take_spaces(&ahead) && (take_letters(&ahead, "UTC") || take_zone_name(&ahead)))
      time->cursor = ahead;
    else if (byte_ahead(&ahead, 0) == '(' && ahead.text.bytes[ahead.text.size - 1] == ')')
      time->cursor.at = ahead.text.size;
  } else if (take_zone_name(&ahead)) {
    time->cursor = ahead;
    time->reading.status = TIME_ZONE_NAME;
  }
}

/* What may follow a date: nothing, or a clock and its zone. */
RECORD_FN bool take_clock_after_date(SpeltTime *time) {
  TextCursor *cursor = &time->cursor;
  if (all_taken(cursor) || byte_ahead(cursor, 0) == ']')
    return true;
  bool is_compact = false;
  if (take_letters(cursor, "T")) {
    is_compact = byte_ahead(cursor, 1) != ':' && byte_ahead(cursor, 2) != ':';
  } else if (!take_byte(cursor, ':')) {
    take_byte(cursor, ',');
    if (!take_spaces(cursor))
      return false;
    take_letters(cursor, "AT ");
  }
  if (!take_clock(time, is_compact))
    return false;
  take_zone(time);
  return true;
}

/* Keeps the parts of a date that needs a format, so that text which is no date can be told. */
RECORD_FN void doubt_date(SpeltTime *time, int32_t month, int32_t day) {
  Date in_a_leap_year = {2000, month, day};
  time->date = in_a_leap_year;
  time->reading.status = TIME_AMBIGUOUS;
}

RECORD_FN bool take_year(SpeltTime *time) {
  Numeral year = take_digits(&time->cursor, 5);
  time->date.year = year.value;
  if (year.size == 2)
    doubt_date(time, time->date.month, time->date.day);
  return year.size == 2 || year.size == 4;
}

RECORD_FN bool take_ordinal_ending(TextCursor *cursor) {
  return take_letters(cursor, "ST") || take_letters(cursor, "ND") || take_letters(cursor, "RD") ||
         take_letters(cursor, "TH");
}

/* What stands between the parts of a date with a name in it. */
RECORD_FN void take_gap(TextCursor *cursor) {
  if (take_byte(cursor, '-') || take_byte(cursor, '/'))
    return;
  take_byte(cursor, '.');
  take_byte(cursor, ',');
  take_spaces(cursor);
}

/* The rest of `Jan  5 09:30:15 2000`, as asctime, date and git write it. Syslog has no year. */
RECORD_FN bool take_clock_then_year(SpeltTime *time) {
  if (!take_clock(time, false))
    return false;
  take_zone(time);
  if (all_taken(&time->cursor)) {
    doubt_date(time, time->date.month, time->date.day);
    return true;
  }
  if (!take_spaces(&time->cursor) || !take_year(time))
    return false;
  if (time->offset == NO_OFFSET)
    take_zone(time);
  return true;
}

/* The rest of `Jan 5, 2000` or of `January 2000`. */
RECORD_FN bool take_after_month(SpeltTime *time) {
  TextCursor *cursor = &time->cursor;
  uint32_t name_end = cursor->at;
  take_gap(cursor);
  if (cursor->at == name_end)
    return false;
  Numeral next = take_digits(cursor, 5);
  if (next.size == 4) {
    time->date.year = next.value;
    return true;
  }
  time->date.day = next.size <= 2 ? next.value : 0;
  take_ordinal_ending(cursor);
  take_gap(cursor);
  if (byte_ahead(cursor, 1) == ':' || byte_ahead(cursor, 2) == ':')
    return take_clock_then_year(time);
  return take_year(time) && take_clock_after_date(time);
}

/* The rest of 2024-01-31, 2024/1/31, 2024-Jan-31 or 2024-01. */
RECORD_FN bool take_after_year(SpeltTime *time) {
  TextCursor *cursor = &time->cursor;
  uint8_t mark = byte_ahead(cursor, 0);
  if (!take_byte(cursor, '-') && !take_byte(cursor, '/'))
    return false;
  Numeral month = take_digits(cursor, 2);
  time->date.month = month.size ? month.value : take_name(cursor, 1, LAST_MONTH_NAME);
  if (all_taken(cursor) && mark == '-' && month.size == 2) {
    time->reading.status = TIME_YEAR_MONTH;
    return true;
  }
  if (!take_byte(cursor, mark))
    return false;
  time->date.day = take_digits(cursor, 2).value;
  return take_clock_after_date(time);
}

/* The rest of 31.01.2024, or of a date in digits whose order or century only a format can give.
 * 1.2.24 is more likely a version. */
RECORD_FN bool take_digits_after_day(SpeltTime *time, Numeral first) {
  TextCursor *cursor = &time->cursor;
  uint8_t mark = byte_ahead(cursor, 0);
  cursor->at++;
  Numeral second = take_digits(cursor, 2);
  time->date.month = second.value;
  if (!take_byte(cursor, mark) || !take_year(time))
    return false;
  if (mark != '.')
    doubt_date(time, LESSER(first.value, second.value), GREATER(first.value, second.value));
  else if (time->reading.status == TIME_AMBIGUOUS && first.size + second.size < 4)
    return false;
  else if (second.value > 12)
    doubt_date(time, first.value, second.value);
  return take_clock_after_date(time);
}

/* The rest of `5 Jan 2000`, 05-Jan-2000, 05JAN2000 or 05/Jan/2000:09:30:15, or of one in digits. */
RECORD_FN bool take_after_day(SpeltTime *time, Numeral first) {
  TextCursor *cursor = &time->cursor;
  uint8_t mark = byte_ahead(cursor, 0);
  time->date.day = first.value;
  if ((mark == '.' || mark == '/' || mark == '-') && is_digit(byte_ahead(cursor, 1)))
    return take_digits_after_day(time, first);
  take_ordinal_ending(cursor);
  take_gap(cursor);
  time->date.month = take_name(cursor, 1, LAST_MONTH_NAME);
  take_gap(cursor);
  return time->date.month && take_year(time) && take_clock_after_date(time);
}

RECORD_FN bool take_date_or_clock(SpeltTime *time) {
  TextCursor *cursor = &time->cursor;
  int32_t month = take_name(cursor, 1, LAST_MONTH_NAME);
  if (month) {
    time->date.month = month;
    return take_after_month(time);
  }
  TextCursor start = *cursor;
  Numeral first = take_digits(cursor, 9);
  if (first.size == 8) {
    Date date = {first.value / 10000, first.value / 100 % 100, first.value % 100};
    time->date = date;
    return byte_ahead(cursor, 0) == 'T' && take_clock_after_date(time);
  }
  if (first.size == 4) {
    time->date.year = first.value;
    return take_after_year(time);
  }
  if (first.size == 0 || first.size > 2)
    return false;
  if (byte_ahead(cursor, 0) != ':' && take_half_of_day(cursor) < 0)
    return take_after_day(time, first);
  *cursor = start;
  if (time->weekday || !take_clock(time, false))
    return false;
  take_zone(time);
  return true;
}

/* A clock alone is on 1 January 1970. A log's brackets may stand around a time, and the last may
 * have gone to another field. */
RECORD_COLD TimeReading time_read_spelt(const Zone *zone, Span text) {
  SpeltTime time = {{text, 0}, no_time(TIME_VALID), {1970, 1, 1}, 0, -1, NO_OFFSET};
  TextCursor *cursor = &time.cursor;
  bool is_bracketed = take_byte(cursor, '[');
  int32_t name = take_name(cursor, LAST_MONTH_NAME + 1, LAST_NAME);
  if (name) {
    time.weekday = name - LAST_MONTH_NAME;
    take_gap(cursor);
  }
  if (!take_date_or_clock(&time) || !is_real_date(time.date.year, time.date.month, time.date.day))
    return no_time(TIME_INVALID);
  if (is_bracketed)
    take_byte(cursor, ']');
  if (!all_taken(cursor))
    return no_time(TIME_INVALID);
  if (!time_was_read(time.reading))
    return no_time(time.reading.status);
  int32_t day = day_of_date(time.date.year, time.date.month, time.date.day);
  if (time.weekday && time.weekday != weekday_of_day(day))
    return no_time(TIME_AMBIGUOUS);
  int64_t wall = (int64_t)day * DAY + GREATER(time.clock, 0);
  time.reading.time.seconds = seconds_of_wall(zone, wall, time.offset);
  return time.reading;
}
