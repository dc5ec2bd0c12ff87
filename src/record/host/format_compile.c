/* Compiles a time format, and refuses one with a directive that could have no effect. */
#include "record/host/format_compile.h"

#include "base/quote.h"

#include <langinfo.h>

static const struct {
  const char *letters;
  FormatStep step;
} DIRECTIVES[] = {{"Y", {READ_DIGITS, PART_YEAR, 4, 0, 9999}},
                  {"C", {READ_DIGITS, PART_CENTURY, 2, 0, 99}},
                  {"y", {READ_DIGITS, PART_SHORT_YEAR, 2, 0, 99}},
                  {"m", {READ_DIGITS, PART_MONTH, 2, 1, 12}},
                  {"de", {READ_DIGITS, PART_DAY, 2, 1, 31}},
                  {"j", {READ_DIGITS, PART_DAY_OF_YEAR, 3, 1, 366}},
                  {"u", {READ_DIGITS, PART_WEEKDAY, 1, 1, 7}},
                  {"w", {READ_DIGITS, PART_WEEKDAY, 1, 0, 6}},
                  {"G", {READ_DIGITS, PART_ISO_YEAR, 4, 0, 9999}},
                  {"g", {READ_DIGITS, PART_SHORT_ISO_YEAR, 2, 0, 99}},
                  {"V", {READ_DIGITS, PART_ISO_WEEK, 2, 1, 53}},
                  {"U", {READ_DIGITS, PART_SUNDAY_WEEK, 2, 0, 53}},
                  {"W", {READ_DIGITS, PART_MONDAY_WEEK, 2, 0, 53}},
                  {"Hk", {READ_DIGITS, PART_HOUR, 2, 0, 23}},
                  {"Il", {READ_DIGITS, PART_HOUR_OF_HALF, 2, 1, 12}},
                  {"M", {READ_DIGITS, PART_MINUTE, 2, 0, 59}},
                  {"S", {READ_DIGITS, PART_SECOND, 2, 0, 61}},
                  {"bBh", {.action = READ_NAME, .subject = PART_MONTH}},
                  {"aA", {.action = READ_NAME, .subject = PART_WEEKDAY}},
                  {"pP", {.action = READ_NAME, .subject = PART_HALF_OF_DAY}},
                  {"fN", {.action = READ_OTHER, .subject = PART_FRACTION}},
                  {"zZ", {.action = READ_OTHER, .subject = PART_OFFSET}},
                  {"s", {.action = READ_OTHER, .subject = PART_EPOCH}},
                  {"nt", {.action = READ_SPACES}},
                  {"%", {.action = READ_BYTE, .subject = '%'}}};

/* The format that a directive is short for, or NULL. */
static const char *expansion_of(char letter) {
  switch (letter) {
  case 'F':
    return "%Y-%m-%d";
  case 'D':
    return "%m/%d/%y";
  case 'T':
    return "%H:%M:%S";
  case 'R':
    return "%H:%M";
  case 'r':
    return "%I:%M:%S %p";
  case 'c':
    return nl_langinfo(D_T_FMT);
  case 'x':
    return nl_langinfo(D_FMT);
  case 'X':
    return nl_langinfo(T_FMT);
  default:
    return NULL;
  }
}

static const char *add_step(TimeFormat *format, size_t *count, FormatStep step) {
  if (*count == FORMAT_STEPS - 1)
    return "it is too long";
  if (step.action >= READ_DIGITS)
    format->parts |= 1U << step.subject;
  format->steps[(*count)++] = step;
  return NULL;
}

static const char *add_steps(TimeFormat *format, size_t *count, const char *text);

static const char *add_directive(TimeFormat *format, size_t *count, char letter) {
  if (!letter)
    return "it ends in the middle of a directive";
  if (expansion_of(letter))
    return add_steps(format, count, expansion_of(letter));
  for (size_t i = 0; i < sizeof DIRECTIVES / sizeof *DIRECTIVES; i++)
    if (strchr(DIRECTIVES[i].letters, letter))
      return add_step(format, count, DIRECTIVES[i].step);
  return formatted("there is no directive %%%s", printable(&letter, 1));
}

static const char *add_steps(TimeFormat *format, size_t *count, const char *text) {
  for (const char *at = text; *at; at++) {
    const char *refusal;
    if (*at == '%') {
      at += 1 + strspn(at + 1, "_-^#:0123456789EO"); /* these say only how to print */
      refusal = add_directive(format, count, *at);
    } else {
      FormatStep step = {.action = strchr(" \t", *at) ? READ_SPACES : READ_BYTE,
                         .subject = (uint8_t)*at};
      refusal = add_step(format, count, step);
    }
    if (refusal)
      return refusal;
  }
  return NULL;
}

static const char *date_refusal(uint32_t has) {
  uint32_t years = has & (PART(YEAR) | PART(CENTURY) | PART(SHORT_YEAR));
  uint32_t iso_years = has & (PART(ISO_YEAR) | PART(SHORT_ISO_YEAR));
  uint32_t weeks = has & (PART(ISO_WEEK) | PART(SUNDAY_WEEK) | PART(MONDAY_WEEK));
  uint32_t in_month = has & (PART(MONTH) | PART(DAY));
  bool has_day = has & PART(DAY_OF_YEAR) || in_month == (PART(MONTH) | PART(DAY));
  if (years && has_day)
    return NULL; /* any other part is checked against that date */
  if (has & PART(ISO_WEEK) ? years : iso_years)
    return "%V goes with the year %G, and %U and %W with %Y";
  if (weeks && (weeks & (weeks - 1) || in_month || has_day))
    return "a week goes with a whole date, or with no more than its year and a day of the week";
  if (has & PART(WEEKDAY) && !weeks && (years || in_month || has_day))
    return "a day of the week goes alone, with a week, or with a whole date and its year";
  return NULL;
}

static const char *parts_refusal(uint32_t has) {
  if (!has)
    return "it has no directive, such as %Y";
  if (has & PART(EPOCH) && has & ~(PART(EPOCH) | PART(FRACTION)))
    return "%s is a whole instant, and takes no other directive but %f";
  if (has & PART(HALF_OF_DAY) && !(has & PART(HOUR_OF_HALF)))
    return "%p goes with the hour %I";
  if (has & PART(HOUR) && has & PART(HOUR_OF_HALF))
    return "it has both %H and %I";
  return date_refusal(has);
}

static void add_name(TimeFormat *format, TimePart part, int value, nl_item item) {
  const char *spelling = nl_langinfo(item);
  FormatName name = {.part = (uint8_t)part, .value = (uint8_t)value};
  if (!*spelling || strlen(spelling) >= sizeof name.spelling)
    return;
  for (size_t at = 0; spelling[at]; at++)
    name.spelling[at] = (char)ascii_upper((uint8_t)spelling[at]);
  TextCursor cursor = {span_of((const uint8_t *)name.spelling, strlen(spelling)), 0};
  if (take_format_name(&cursor, format, part) != value || !all_taken(&cursor))
    format->names[format->name_count++] = name;
}

/* Adds the locale's names that are not English. */
static void add_names(TimeFormat *format) {
  for (int month = 0; month < 12; month++) {
    add_name(format, PART_MONTH, month + 1, MON_1 + month);
    add_name(format, PART_MONTH, month + 1, ABMON_1 + month);
  }
  for (int weekday = 1; weekday <= 7; weekday++) {
    add_name(format, PART_WEEKDAY, weekday, DAY_1 + weekday % 7);
    add_name(format, PART_WEEKDAY, weekday, ABDAY_1 + weekday % 7);
  }
  add_name(format, PART_HALF_OF_DAY, 0, AM_STR);
  add_name(format, PART_HALF_OF_DAY, 1, PM_STR);
}

const char *time_format_compile(TimeFormat *format, const char *text) {
  memset(format, 0, sizeof *format);
  size_t count = 0;
  const char *refusal = add_steps(format, &count, text);
  add_names(format);
  return refusal ? refusal : parts_refusal(format->parts);
}
