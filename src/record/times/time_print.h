/* Times in ISO 8601, as the clocks of a zone show them. */
#pragma once

#include "record/printing/sink.h"
#include "record/times/duration.h"

/* The last part that is printed. */
typedef enum {
  CUT_YEAR,        /* 2024 */
  CUT_MONTH,       /* 2024-03 */
  CUT_DAY,         /* 2024-03-04 */
  CUT_MINUTE,      /* 2024-03-04T09:05 */
  CUT_SECOND,      /* 2024-03-04T09:05:07 */
  CUT_MILLISECOND, /* 2024-03-04T09:05:07.250 */
  CUT_NONE         /* seconds, and any fraction in 3, 6 or 9 digits */
} TimeCut;

/* The cut that shows all of the start of a bin. */
RECORD_HOT TimeCut cut_of_unit(TimeUnit unit) {
  return unit == UNIT_YEAR     ? CUT_YEAR
         : unit >= UNIT_MONTH  ? CUT_MONTH
         : unit >= UNIT_DAY    ? CUT_DAY
         : unit >= UNIT_MINUTE ? CUT_MINUTE
         : unit == UNIT_SECOND ? CUT_SECOND
                               : CUT_MILLISECOND;
}

RECORD_HOT void put_mark_and_pair(Sink *sink, uint8_t mark, int32_t value) {
  uint32_t tens = (uint32_t)value / 10, ones = (uint32_t)value - 10 * tens;
  put_word(sink, mark | ('0' + tens) << 8 | ('0' + ones) << 16, 3);
}

RECORD_FN void put_offset(Sink *sink, int32_t offset) {
  int32_t size = offset < 0 ? -offset : offset;
  put_mark_and_pair(sink, offset < 0 ? '-' : '+', size / HOUR);
  put_mark_and_pair(sink, ':', size / MINUTE % 60);
  if (size % MINUTE)
    put_mark_and_pair(sink, ':', size % MINUTE);
}

RECORD_HOT void put_nanos(Sink *sink, uint32_t nanos, TimeCut cut) {
  put_byte(sink, '.');
  if (cut == CUT_MILLISECOND || nanos % 1000000 == 0)
    put_few_digits(sink, nanos / 1000000, 3);
  else if (nanos % 1000 == 0)
    put_few_digits(sink, nanos / 1000, 6);
  else
    put_digits(sink, nanos, 9);
}

/* A time of day that the clocks show twice is followed by its offset. So what is printed, read in
 * the same zone, is always the same instant. */
RECORD_HOT void time_put(Sink *sink, const Zone *zone, Time time, TimeCut cut) {
  Civil civil = civil_of_time(zone, time);
  if (UNLIKELY((uint32_t)civil.year > 9999)) /* by a day at most, so -1 or 10000 */
    put_byte(sink, civil.year < 0 ? '-' : '1');
  uint32_t year =
      civil.year < 0 ? (uint32_t)-civil.year : (uint32_t)civil.year - 10000 * (civil.year > 9999);
  uint64_t digits = digits_of_pairs(year / 100 | year % 100 << 16 | (uint64_t)civil.month << 32 |
                                    (uint64_t)civil.day << 48);
  put_word(sink, (digits & 0xffffffff) | (digits >> 32 & 0xffff) << 40 | 0x2d00002d00000000U,
           cut == CUT_YEAR    ? 4
           : cut == CUT_MONTH ? 7
                              : 8);
  put_word(sink, digits >> 48, cut >= CUT_DAY ? 2 : 0);
  if (cut < CUT_MINUTE)
    return;
  put_mark_and_pair(sink, 'T', civil.hour);
  put_mark_and_pair(sink, ':', civil.minute);
  if (cut >= CUT_SECOND)
    put_mark_and_pair(sink, ':', civil.second);
  if (cut == CUT_MILLISECOND || (cut == CUT_NONE && civil.nanos))
    put_nanos(sink, civil.nanos, cut);
  int32_t offset = zone_offset(zone, time.seconds);
  if (UNLIKELY(zone_wall_time(zone, time.seconds + offset).is_repeated))
    put_offset(sink, offset);
}
