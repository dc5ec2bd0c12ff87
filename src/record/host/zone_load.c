/* Flattens a zone by asking the C library for its offsets and bisecting where they differ. */
#include "record/host/zone_load.h"

#include "base/quote.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* No zone has left an offset and come back to it so soon. */
enum { PROBE_STEP = 3 * DAY };

/* The C library takes a name that it does not know for UTC, so the file is checked first. */
static void check_name(const char *name) {
  const char *folder = getenv("TZDIR");
  folder = folder && *folder ? folder : "/usr/share/zoneinfo";
  char magic[4];
  FILE *file = fopen(formatted("%s/%s", folder, name), "rbe");
  if (!file || fread(magic, sizeof magic, 1, file) != 1 || memcmp(magic, "TZif", sizeof magic) != 0)
    fatal("unknown time zone %s: expected a name in %s, such as Europe/Paris", quoted_string(name),
          printable_name(folder));
  fclose(file);
}

static int32_t offset_at(int64_t seconds) {
  struct tm shown;
  localtime_r(&(time_t){seconds}, &shown);
  return (int32_t)shown.tm_gmtoff;
}

/* The first second after `from` with another offset than it has, or INT64_MAX. */
static int64_t next_change(int64_t from, int32_t offset) {
  int64_t to = from + PROBE_STEP;
  for (; offset_at(to) == offset; from = to, to += PROBE_STEP)
    if (to >= ZONE_END)
      return INT64_MAX;
  while (to - from > 1) {
    int64_t middle = from + (to - from) / 2;
    *(offset_at(middle) == offset ? &from : &to) = middle;
  }
  return to;
}

static Zone *read_current_zone(void) {
  Zone *zone = NULL;
  size_t count = 0;
  for (int64_t start = ZONE_START; start != INT64_MAX; start = zone->periods[count++].end) {
    zone = reallocate(zone, 1, sizeof *zone + (count + 1) * sizeof(ZonePeriod));
    int32_t offset = offset_at(start);
    zone->periods[count] = (ZonePeriod){next_change(start, offset), offset};
  }
  zone->size = sizeof *zone + count * sizeof(ZonePeriod);
  uint16_t period = 0;
  for (int64_t slot = 0; slot < ZONE_SLOTS; slot++) {
    while (zone->periods[period].end <= ZONE_START + (slot << ZONE_SLOT_BITS))
      period++;
    zone->slots[slot] = period;
  }
  return zone;
}

static void set_tz(const char *value) {
  if (value)
    setenv("TZ", value, 1);
  else
    unsetenv("TZ");
  tzset();
}

const Zone *zone_load(const char *name) {
  if (strcmp(name, "UTC") == 0)
    return NULL;
  const char *old = getenv("TZ");
  old = old ? formatted("%s", old) : NULL;
  check_name(name);
  set_tz(formatted(":%s", name + strspn(name, "/")));
  Zone *zone = read_current_zone();
  set_tz(old);
  return zone;
}
