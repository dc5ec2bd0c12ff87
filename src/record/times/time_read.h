/* The one reader of times, for keys, operands and expressions. */
#pragma once

#include "record/times/time_format.h"
#include "record/times/time_spelt.h"

/* The values of eight bytes that should be `pattern`, with any digit for each 0. Adds to `wrong`
 * if they are not. `marks` covers the bytes that are not digits. */
RECORD_HOT uint64_t pattern_digits(uint64_t word, uint64_t pattern, uint64_t marks,
                                   uint64_t *wrong) {
  word ^= pattern;
  *wrong |= (word & marks) | ((word | (word + EACH_BYTE(6))) & EACH_BYTE(0xf0));
  return word;
}

/* Byte `at` of the result is the two digits at `at` and after. */
RECORD_HOT uint64_t digit_pairs(uint64_t digits) { return digits * 10 + (digits >> 8); }
RECORD_HOT int32_t byte_at(uint64_t word, int at) { return (uint8_t)(word >> 8 * at); }

/* What follows the seconds of an ISO time: a fraction of up to nine digits, and Z or an offset. */
RECORD_HOT bool iso_tail_read(Span text, uint32_t *nanos, int32_t *offset) {
  TextCursor cursor = {text, 19};
  if (take_byte(&cursor, '.')) {
    Numeral run = take_digits(&cursor, 9);
    *nanos = (uint32_t)run.value * (uint32_t)POWERS_OF_TEN[9 - run.size];
    if (!run.size)
      return false;
  }
  if (take_byte(&cursor, 'Z'))
    *offset = 0;
  else if (!all_taken(&cursor))
    *offset = take_signed_offset(&cursor);
  return all_taken(&cursor);
}

/* A quicker way to the same time for 2024-01-31, and for that with 09:30, or with 09:30:15 and its
 * tail. Gives false for any other text. */
RECORD_HOT bool iso_time_read(const Zone *zone, Span text, Time *time) {
  if (text.size != 10 && text.size != 16 && text.size < 19)
    return false;
  uint64_t wrong = 0, second_word = load_word(text.bytes + 8);
  uint64_t date = digit_pairs(
      pattern_digits(load_word(text.bytes), 0x2d30302d30303030U, 0xff0000ff00000000U, &wrong));
  int32_t year = 100 * byte_at(date, 0) + byte_at(date, 2), month = byte_at(date, 5);
  int32_t day = byte_at(digit_pairs(pattern_digits(second_word & 0xffff, 0x3030, 0, &wrong)), 0);
  int32_t clock = 0, offset = NO_OFFSET;
  time->nanos = 0;
  if (text.size > 10) {
    uint64_t word = text.size == 16 ? second_word >> 24 | 0x30303a0000000000U /* :00 */
                                    : load_word(text.bytes + 11);
    word = digit_pairs(pattern_digits(word, 0x30303a30303a3030U, 0x0000ff0000ff0000U, &wrong));
    wrong |= (word + 0x0044000044000068U) & 0x0080000080000080U; /* past 23:59:59 */
    wrong |= byte_at(second_word, 2) != 'T' && byte_at(second_word, 2) != ' ';
    clock = byte_at(word, 0) * HOUR + byte_at(word, 3) * MINUTE + byte_at(word, 6);
    if (text.size > 19 && !wrong && !iso_tail_read(text, &time->nanos, &offset))
      return false;
  }
  if (UNLIKELY(wrong || !is_real_date(year, month, day)))
    return false;
  time->seconds =
      seconds_of_wall(zone, (int64_t)day_of_date(year, month, day) * DAY + clock, offset);
  return true;
}

/* Reads all of a text, which is followed by PADDING readable bytes. With a NULL format it may be in
 * any spelling that can mean only one thing. A time with no offset is in the zone. */
RECORD_HOT TimeReading time_read(const TimeFormat *format, const Zone *zone, Span text) {
  TimeReading reading = no_time(TIME_VALID);
  if (LIKELY(!format && iso_time_read(zone, text, &reading.time)))
    return reading;
  /* Field by field, so that the common case never has to pass through memory. */
  TimeReading any = format ? time_read_formatted(format, zone, text) : time_read_spelt(zone, text);
  reading.time.seconds = any.time.seconds, reading.time.nanos = any.time.nanos;
  reading.status = any.status, reading.long_fraction = any.long_fraction;
  return reading;
}
