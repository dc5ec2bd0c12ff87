/* The parts that a time is spelt in: numbers, English names, fractions and offsets. Each `take`
 * moves the cursor past its part, or leaves it alone and says that there is none. */
#pragma once

#include "record/times/zone.h"

typedef enum {
  TIME_VALID,
  TIME_YEAR_MONTH, /* 2024-03. It has a value, but 2011-12 may be a season, so is text to a key. */
  TIME_INVALID,
  TIME_AMBIGUOUS, /* a date that needs a format, as 01/02/2024 and 5 Jan 24 do */
  TIME_ZONE_NAME  /* a time in a zone such as EST or IST, which may mean several */
} TimeStatus;

typedef struct {
  Time time; /* 0 unless time_was_read */
  TimeStatus status;
  /* Where the digits of the fraction are, if there are more than the nine of `time`; else 0. */
  uint32_t long_fraction;
} TimeReading;

RECORD_HOT bool time_was_read(TimeReading reading) { return reading.status <= TIME_YEAR_MONTH; }

RECORD_HOT TimeReading no_time(TimeStatus status) {
  TimeReading reading = {{0, 0}, status, 0};
  return reading;
}

typedef struct {
  Span text;
  uint32_t at;
} TextCursor;

/* The byte so far ahead, or 0 past the end. */
RECORD_HOT uint8_t byte_ahead(const TextCursor *cursor, uint32_t ahead) {
  return cursor->at + ahead < cursor->text.size ? cursor->text.bytes[cursor->at + ahead] : 0;
}

RECORD_HOT bool all_taken(const TextCursor *cursor) { return cursor->at == cursor->text.size; }

RECORD_HOT bool take_byte(TextCursor *cursor, uint8_t byte) {
  bool found = byte_ahead(cursor, 0) == byte;
  cursor->at += found;
  return found;
}

RECORD_FN bool take_spaces(TextCursor *cursor) {
  uint32_t start = cursor->at;
  while (byte_ahead(cursor, 0) == ' ' || byte_ahead(cursor, 0) == '\t')
    cursor->at++;
  return cursor->at != start;
}

/* A word in either case, which is given in upper case and is not empty. */
RECORD_FN bool take_letters(TextCursor *cursor, const char *word) {
  uint32_t size = 0;
  for (; word[size]; size++)
    if (ascii_upper(byte_ahead(cursor, size)) != (uint8_t)word[size])
      return false;
  cursor->at += size;
  return true;
}

typedef struct {
  int32_t value;
  uint32_t size; /* 0 if there are no digits */
} Numeral;

/* Up to `most` digits, at most nine. */
RECORD_FN Numeral take_digits(TextCursor *cursor, uint32_t most) {
  Numeral run = {0, 0};
  for (; run.size < most && is_digit(byte_ahead(cursor, 0)); run.size++)
    run.value = run.value * 10 + (cursor->text.bytes[cursor->at++] - '0');
  return run;
}

/* Exactly two digits, or -1. */
RECORD_HOT int32_t take_pair(TextCursor *cursor) {
  if (!is_digit(byte_ahead(cursor, 0)) || !is_digit(byte_ahead(cursor, 1)))
    return -1;
  cursor->at += 2;
  return 10 * cursor->text.bytes[cursor->at - 2] + cursor->text.bytes[cursor->at - 1] - 11 * '0';
}

/* The months are names 1 to 12, and the days of the week follow. */
enum { LAST_MONTH_NAME = 12, LAST_NAME = 19 };

RECORD_TABLE char ENGLISH_NAMES[LAST_NAME + 1][16] __attribute__((aligned(8))) = {
    "?",       "JANUARY",   "FEBRUARY",  "MARCH",   "APRIL",    "MAY",      "JUNE",
    "JULY",    "AUGUST",    "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER", "MONDAY",
    "TUESDAY", "WEDNESDAY", "THURSDAY",  "FRIDAY",  "SATURDAY", "SUNDAY"};

/* A perfect hash of the names' first three letters. */
#define NAME_HASH(letters) ((letters)*0x99c61aa9U >> 27)
RECORD_TABLE uint8_t NAME_OF_HASH[32] = {16, 10, 3, 17, 7, 0, 8, 12, 0,  0, 2, 6, 0,  14, 0,  4,
                                         13, 0,  9, 0,  0, 0, 0, 15, 19, 0, 5, 1, 18, 0,  11, 0};

/* The name whose first three letters are those at `bytes`, or 0. It has no branch, since a key of
 * no type asks it of every word. */
RECORD_HOT int32_t name_beginning(const uint8_t *bytes) {
  uint32_t letters = (uint32_t)load_word(bytes) & 0xdfdfdf;
  int32_t name = NAME_OF_HASH[NAME_HASH(letters)];
  return (load_word((const uint8_t *)ENGLISH_NAMES[name]) & 0xffffff) == letters ? name : 0;
}

/* A name in full, as three letters, or Sept. Gives 0 unless it is from `first` to `last`. */
RECORD_FN int32_t take_name(TextCursor *cursor, int32_t first, int32_t last) {
  int32_t name = byte_ahead(cursor, 2) ? name_beginning(cursor->text.bytes + cursor->at) : 0;
  if (name < first || name > last)
    return 0;
  if (!take_letters(cursor, ENGLISH_NAMES[name]) && !take_letters(cursor, "SEPT"))
    cursor->at += 3;
  return name;
}

/* The digits after a decimal mark, into the nanoseconds. */
RECORD_FN bool take_fraction(TextCursor *cursor, TimeReading *reading) {
  uint32_t start = cursor->at;
  Numeral run = take_digits(cursor, 9);
  reading->time.nanos = (uint32_t)run.value * (uint32_t)POWERS_OF_TEN[9 - run.size];
  for (; is_digit(byte_ahead(cursor, 0)); cursor->at++)
    reading->long_fraction = start;
  return run.size;
}

enum { NO_OFFSET = INT32_MIN };

/* +01, +0100, +01:00 or +01:00:00, in seconds; else NO_OFFSET. */
RECORD_FN int32_t take_signed_offset(TextCursor *cursor) {
  TextCursor ahead = *cursor;
  bool is_west = take_byte(&ahead, '-');
  int32_t hours = is_west || take_byte(&ahead, '+') ? take_pair(&ahead) : -1;
  bool has_colon = take_byte(&ahead, ':');
  int32_t minutes = has_colon || is_digit(byte_ahead(&ahead, 0)) ? take_pair(&ahead) : 0;
  int32_t seconds = has_colon && take_byte(&ahead, ':') ? take_pair(&ahead) : 0;
  if ((uint32_t)hours > 23 || (uint32_t)minutes > 59 || (uint32_t)seconds > 59)
    return NO_OFFSET;
  *cursor = ahead;
  return (is_west ? -1 : 1) * (hours * HOUR + minutes * MINUTE + seconds);
}

/* That, or Z, UTC or GMT, the last two perhaps with an offset after them. */
RECORD_FN int32_t take_offset(TextCursor *cursor) {
  if (!is_letter(byte_ahead(cursor, 1)) && take_letters(cursor, "Z"))
    return 0;
  bool is_named = take_letters(cursor, "UTC") || take_letters(cursor, "GMT");
  int32_t offset = take_signed_offset(cursor);
  return offset == NO_OFFSET && is_named ? 0 : offset;
}

/* Three to five capitals that end in T, as the names of zones do, or MSK. */
RECORD_FN bool take_zone_name(TextCursor *cursor) {
  uint32_t size = 0;
  while ((uint8_t)(byte_ahead(cursor, size) - 'A') < 26)
    size++;
  if (size < 3 || size > 5 || byte_ahead(cursor, size - 1) != 'T')
    return take_letters(cursor, "MSK");
  cursor->at += size;
  return true;
}

/* The instant of wall seconds at an offset, or with NO_OFFSET in the zone. */
RECORD_HOT int64_t seconds_of_wall(const Zone *zone, int64_t wall, int32_t offset) {
  return offset == NO_OFFSET ? zone_wall_time(zone, wall).seconds : wall - offset;
}
