/* The key of `:t`: seconds from 1970, then the fraction of a second. */
#include "record/host/key_host.h"
#include "record/host/key_scratch.h"

#include <time.h>

/* A format with no year must take 29 February. */
enum { DEFAULT_YEAR = 1972, TM_BASE_YEAR = 1900, DAYS_BEFORE_1970 = 719468 };

/* Counts from 1 March of the year 0, so that a leap day ends its year. Months count from 0. */
static int64_t day_number(int64_t year, int month, int day) {
  year += 400 - (month < 2);
  int64_t days_in_400_years = 146097;
  return year * 365 + year / 4 - year / 100 + year / 400 - days_in_400_years +
         (153 * ((month + 10) % 12) + 2) / 5 + day - 1;
}

static bool is_real_date(const struct tm *time) {
  int64_t year = (int64_t)time->tm_year + TM_BASE_YEAR;
  return time->tm_mon >= 0 && time->tm_mon < MONTHS && time->tm_mday >= 1 &&
         day_number(year, time->tm_mon, time->tm_mday) <
             day_number(year + (time->tm_mon == 11), (time->tm_mon + 1) % MONTHS, 1);
}

/* Unlike timegm, takes no lock. */
static int64_t seconds_of(const struct tm *time) {
  int64_t days = day_number((int64_t)time->tm_year + TM_BASE_YEAR, time->tm_mon, time->tm_mday);
  return (((days - DAYS_BEFORE_1970) * 24 + time->tm_hour) * 60 + time->tm_min) * 60 +
         time->tm_sec - time->tm_gmtoff;
}

/* As strptime, for an ISO 8601 date with an optional time of day, fraction and zone. */
static const char *iso_time_read(const char *text, struct tm *time, Span *fraction) {
  const char *at = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", time) : NULL;
  if (!at || (*at != 'T' && *at != ' '))
    return at;
  at = strptime(at + 1, "%H:%M", time);
  if (at && *at == ':')
    at = strptime(at, ":%S", time);
  if (at && (*at == '.' || *at == ',')) {
    *fraction = span_of((const uint8_t *)at, 1 + strspn(at + 1, "0123456789"));
    at += fraction->size;
  }
  return at && *at ? strptime(at, " %z", time) : at;
}

bool time_key_put(Sink *sink, const Ordering *ordering, Span text, bool descending) {
  KeyScratch scratch;
  const char *copy = key_scratch_string(&scratch, text);
  struct tm time = {.tm_year = DEFAULT_YEAR - TM_BASE_YEAR, .tm_mday = 1};
  Span fraction = span_of(text.bytes, 0);
  const char *end = ordering->time_format[0] ? strptime(copy, ordering->time_format, &time)
                                             : iso_time_read(copy, &time, &fraction);
  bool is_time = end == copy + text.size && is_real_date(&time);
  if (is_time) {
    Type type = {TYPE_I64, sizeof(int64_t)};
    number_key_put(sink, number_from_bits(type, (uint64_t)seconds_of(&time)), text, descending);
    LeadingNumber part = leading_number_read((Marks){fraction.bytes[0], -1}, fraction);
    number_key_put(sink, part.number, part.text, descending);
  }
  key_scratch_end(&scratch);
  return is_time;
}
