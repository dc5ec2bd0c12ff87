/* Checks the reading, printing and binning of times against the C library and against each other.
 * An input is a byte that chooses the zone and the bin, a format, a line end and a text. */
#include "fuzz.h"

#include "record/host/format_compile.h"
#include "record/host/zone_load.h"
#include "record/keys/key_time.h"
#include "record/times/time_print.h"

#include <time.h>

enum { LONGEST = 200, ROOM = 4 * LONGEST };

static const char *const ZONES[] = {"UTC", "Europe/Dublin", "Australia/Lord_Howe", "Pacific/Apia"};

/* Also makes it the C library's zone. */
static const Zone *enter_zone(int index) {
  static const Zone *zones[4];
  if (!zones[index])
    zones[index] = zone_load(ZONES[index]);
  setenv("TZ", ZONES[index], 1);
  tzset();
  return zones[index];
}

static void check_civil(const Zone *zone, Time time) {
  struct tm shown;
  localtime_r(&(time_t){time.seconds}, &shown);
  Civil civil = civil_of_time(zone, time);
  CHECK(civil.year == shown.tm_year + 1900 && civil.month == shown.tm_mon + 1 &&
        civil.day == shown.tm_mday && civil.weekday % 7 == shown.tm_wday &&
        civil.hour == shown.tm_hour && civil.minute == shown.tm_min &&
        civil.second == shown.tm_sec);
}

static void check_printing(const Zone *zone, Time time) {
  uint8_t bytes[ROOM + PADDING] = {0};
  Sink sink = {bytes, 0, ROOM};
  time_put(&sink, zone, time, CUT_NONE);
  TimeReading again = time_read(NULL, zone, span_of(bytes, sink.size));
  CHECK(bytes[4] != '-' || (again.status == TIME_VALID && !time_compare(again.time, time)));
}

static void check_bin(const Zone *zone, Time time, Duration width) {
  Time start = time_floor(zone, time, width);
  CHECK(time_compare(start, time) <= 0);
  CHECK(!time_compare(time_floor(zone, start, width), start));
  if (!zone) {
    Time next = time_add(zone, start, width);
    CHECK(time_compare(time, next) < 0 && !time_compare(time_floor(zone, next, width), next));
  }
}

/* Keys order as the instants do, and neither is a prefix of the other. */
static void check_keys(TimeReading reading, Span text) {
  static TimeReading before;
  if (reading.long_fraction)
    before = reading, before.long_fraction = 0;
  for (int way = 0; way < 4; way++) {
    uint8_t a[ROOM + PADDING], b[ROOM + PADDING];
    Sink own = {a, 0, ROOM}, other = {b, 0, ROOM};
    (way & 2 ? time_key_put : untyped_time_put)(&own, reading, text, way & 1);
    (way & 2 ? time_key_put : untyped_time_put)(&other, before, text, way & 1);
    int order = memcmp(a, b, LESSER(own.size, other.size)) * (way & 1 ? -1 : 1);
    CHECK(reading.long_fraction
              ? order >= 0
              : (order > 0) - (order < 0) == time_compare(reading.time, before.time));
  }
  before = reading, before.long_fraction = 0;
}

/* With no other directives than these, a time that both read is the same. */
static void check_against_strptime(const char *format, Span text, Time time) {
  for (const char *at = format; (at = strchr(at, '%')); at += 2)
    if (!at[1] || !strchr("YmdeHMSbBFTR", at[1]))
      return;
  char *copy = strndup((const char *)text.bytes, text.size);
  struct tm read = {.tm_year = DEFAULT_YEAR - 1900, .tm_mday = 1};
  CHECK(strptime(copy, format, &read) != copy + text.size || timegm(&read) == time.seconds);
  free(copy);
}

static TimeReading read_checked(const char *spelling, const Zone *zone, Span text) {
  TimeFormat format;
  if (*spelling && time_format_compile(&format, spelling))
    return no_time(TIME_INVALID);
  TimeReading reading = time_read(*spelling ? &format : NULL, zone, text);
  if (!*spelling) {
    TimeReading slow = time_read_spelt(zone, text);
    CHECK(slow.status == reading.status && !time_compare(slow.time, reading.time));
  } else if (!zone && time_was_read(reading)) {
    check_against_strptime(spelling, text, reading.time);
  }
  return reading;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *middle = size && size < LONGEST ? memchr(data + 1, '\n', size - 1) : NULL;
  if (!middle)
    return 0;
  const Zone *zone = enter_zone(data[0] & 3);
  char *format = strndup((const char *)data + 1, (size_t)(middle - data - 1));
  size_t text_size = (size_t)(data + size - middle - 1);
  uint8_t *copy = padded_copy(middle + 1, text_size, "01:T-Jan");
  TimeReading reading = read_checked(format, zone, span_of(copy, text_size));
  if (time_was_read(reading)) {
    CHECK(time_in_range(reading.time) && reading.time.nanos < NANOS_PER_SECOND);
    check_civil(zone, reading.time);
    check_printing(zone, reading.time);
    check_bin(zone, reading.time, (Duration){1 + data[0] / 36, (TimeUnit)(data[0] / 4 % 9)});
    check_keys(reading, span_of(copy, text_size));
  }
  free(copy);
  free(format);
  return 0;
}
