#include "cli/ordering.h"

#include "base/quote.h"

#include <ctype.h>
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <stdio.h>
#include <sys/random.h>

/* The byte that a mark of the locale consists of, or -1 if it is empty or longer. */
static int single_byte(const char *mark) { return mark[0] && !mark[1] ? (uint8_t)mark[0] : -1; }

void locale_enter(const char *name) {
  if (!setlocale(LC_ALL, name))
    fatal("locale %s is not installed; \"locale -a\" lists those that are", quoted_string(name));
}

Ordering *ordering_start(uint32_t capacity) {
  size_t size = sizeof(Ordering) + capacity * sizeof(Key);
  Ordering *ordering = allocate(1, size);
  ordering->size = size;
  ordering->separator = -1;
  ordering->decimal = single_byte(nl_langinfo(RADIXCHAR));
  if (ordering->decimal < 0)
    ordering->decimal = '.';
  ordering->thousands = single_byte(nl_langinfo(THOUSEP));
  for (int byte = 0; byte < 256; byte++) {
    bool blank = isblank(byte) || byte == '\n';
    ordering->classes[byte] =
        (uint8_t)((blank ? BYTE_BLANK : 0) | (blank || isalnum(byte) ? 0 : BYTE_NOT_DICTIONARY) |
                  (isprint(byte) ? 0 : BYTE_NOT_PRINTING));
    ordering->upper_case[byte] = (uint8_t)toupper(byte);
  }
  return ordering;
}

uint32_t ordering_append(Ordering **ordering, const void *block, size_t size) {
  size_t at = ((*ordering)->size + 7) / 8 * 8;
  *ordering = reallocate(*ordering, at + size, 1);
  (*ordering)->size = at + size;
  memcpy((uint8_t *)*ordering + at, block, size);
  return (uint32_t)at;
}

static void read_months(Ordering *ordering) {
  for (int month = 0; month < MONTHS; month++) {
    size_t size = 0;
    for (const char *at = nl_langinfo(ABMON_1 + month); *at && size < MONTH_ROOM - 1; at++)
      if (!isblank((uint8_t)*at))
        ordering->months[month][size++] = ordering->upper_case[(uint8_t)*at];
  }
}

static void read_seed(Ordering *ordering, const char *path) {
  if (!path) {
    if (getentropy(ordering->random_seed, sizeof ordering->random_seed) != 0)
      fatal("getentropy: %s", strerror(errno));
    return;
  }
  FILE *file = fopen(path, "rb");
  if (!file) {
    const char *cause = strerror(errno);
    fatal("open failed: %s: %s", shell_quoted(path), cause);
  }
  if (fread(ordering->random_seed, sizeof ordering->random_seed, 1, file) != 1) {
    const char *cause = ferror(file) ? formatted("read error: %s", strerror(errno)) : "end of file";
    fatal("%s: %s", locale_quoted(path), cause);
  }
  fclose(file);
}

void ordering_finish(Ordering *ordering, const char *random_source) {
  bool any_month = false, any_random = false;
  for (uint32_t i = 0; i < ordering->key_count; i++) {
    const Key *key = &ordering->keys[i];
    ordering->needs_host |= key->collates || key->kind == KEY_GENERAL;
    any_month |= key->kind == KEY_MONTH;
    any_random |= key->kind == KEY_RANDOM;
  }
  if (any_month)
    read_months(ordering);
  if (any_random)
    read_seed(ordering, random_source);
}
