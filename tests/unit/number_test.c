/* Checks the reading of numbers against a regular expression, and their printing against printf. */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "record/numbers/number.h"
#include "seeded.h"

enum { ROUNDS = 100000, LONGEST = 400 };

typedef struct {
  NumberStyle style;
  const char *token; /* the one in the style, if any */
  regex_t finite;    /* groups 1, 5 and 7 are the whole part, the fraction and the exponent */
  regex_t amount;    /* a trailing minus, or groups with no --thousands: spellings.py tests those */
} Dialect;

static void dialect_init(Dialect *dialect, char decimal, const char *thousands, const char *token) {
  *dialect = (Dialect){
      {.decimal = (uint8_t)decimal, .thousands_size = (uint8_t)strlen(thousands)}, token, {0}, {0}};
  memcpy(dialect->style.thousands, thousands, strlen(thousands));
  dialect->style.missing[0] = (uint8_t)strlen(token);
  memcpy(dialect->style.missing + 1, token, strlen(token));
  char mark[8], pattern[200];
  sprintf(mark, "%s%s", *thousands == '.' ? "\\" : "", thousands);
  sprintf(pattern, "^[-+]?([0-9]+((%s[0-9]{2})*%s[0-9]{3})*)?([%c]([0-9]*))?([eE]([-+]?[0-9]+))?$",
          mark, mark, decimal);
  const char *amount = *thousands ? "^ *[^-+].*- *$" : "^ *[^-+].*- *$|[0-9](,|\xc2\xa0)[0-9]{2}";
  if (regcomp(&dialect->finite, pattern, REG_EXTENDED) ||
      regcomp(&dialect->amount, amount, REG_EXTENDED))
    abort();
}

static bool is_one_of(const char *text, const char *const *words) {
  while (*words && strcasecmp(text, *words))
    words++;
  return *words;
}

static void append_digits(char *digits, const char *text, regmatch_t match) {
  digits += strlen(digits);
  for (int at = match.rm_so; at < match.rm_eo; at++)
    if (strchr("0123456789", text[at]))
      *digits++ = text[at];
  *digits = 0;
}

/* Also gives all the significant digits of a finite number. */
static Number reference_parse(const Dialect *dialect, const char *spelt, char *digits) {
  char text[LONGEST];
  strcpy(text, spelt + strspn(spelt, " "));
  for (size_t size = strlen(text); size && text[size - 1] == ' ';)
    text[--size] = 0;
  Number number = {.kind = NUMBER_INVALID, .negative = *text == '-'};
  const char *unsigned_text = text + (*text == '-' || *text == '+');
  regmatch_t parts[8];
  *digits = 0;
  if (!*text || !strcmp(text, dialect->token)) {
    number.kind = NUMBER_MISSING;
  } else if (is_one_of(unsigned_text, (const char *[]){"inf", "infinity", NULL})) {
    number.kind = NUMBER_INFINITE;
  } else if (!strcasecmp(unsigned_text, "nan") ||
             is_one_of(text, (const char *[]){"na", "n/a", "null", "\\n", NULL})) {
    number.kind = NUMBER_MISSING_WORD;
  } else if (!regexec(&dialect->finite, text, 8, parts, 0)) {
    append_digits(digits, text, parts[1]);
    append_digits(digits, text, parts[5]);
    long exponent = parts[7].rm_so < 0 ? 0 : strtol(text + parts[7].rm_so, NULL, 10);
    if (!*digits || exponent > 999999999 || exponent < -999999999)
      return number;
    memmove(digits, digits + strspn(digits, "0"), strlen(digits) - strspn(digits, "0") + 1);
    number.kind = NUMBER_FINITE;
    number.dropped = (uint16_t)GREATER((int)strlen(digits) - NUMBER_HELD_DIGITS, 0);
    number.exponent = (int32_t)exponent - (parts[5].rm_eo - parts[5].rm_so) + number.dropped;
    for (int k = 0; k < NUMBER_HELD_DIGITS && digits[k]; k++)
      number.digits = number.digits * 10 + (uint64_t)(digits[k] - '0');
  }
  return number;
}

static void expect_number(const char *reader, const char *text, Number got, Number expected) {
  bool same = got.kind == expected.kind;
  if (expected.kind <= NUMBER_INFINITE)
    same &= got.negative == expected.negative;
  if (expected.kind == NUMBER_FINITE)
    same &= got.digits == expected.digits && got.exponent == expected.exponent &&
            got.dropped == expected.dropped;
  if (same)
    return;
  printf("%s(\"%s\"): kind %d, %lue%d, %d dropped; not kind %d, %lue%d, %d dropped\n", reader, text,
         got.kind, got.digits, got.exponent, got.dropped, expected.kind, expected.digits,
         expected.exponent, expected.dropped);
  exit(1);
}

static void check_parse(const Dialect *dialect, const char *text) {
  char digits[LONGEST];
  Number expected = reference_parse(dialect, text, digits);
  if (expected.kind == NUMBER_INVALID && !regexec(&dialect->amount, text, 0, NULL, 0))
    return;
  size_t size = strlen(text);
  uint8_t *bytes = malloc(size + PADDING);
  for (size_t at = 0; at < size + PADDING; at++) /* padding that would pass for more of it */
    bytes[at] = (uint8_t)(at < size ? text[at] : "-.,159e"[random_between(0, 6)]);
  Span span = span_of(bytes, size);
  expect_number("number_parse", text, number_parse(&dialect->style, span), expected);
  expect_number("number_parse_any", text, number_parse_any(&dialect->style, span), expected);
  Digits reader = digits_of(span);
  for (size_t k = 0; expected.kind == NUMBER_FINITE && k <= strlen(digits); k++) {
    if (digits_next(&reader) != (digits[k] ? digits[k] - '0' : -1)) {
      printf("digit %zu of \"%s\" is misread\n", k, text);
      exit(1);
    }
  }
  free(bytes);
}

static void add_digits(char *text, int count) {
  text += strlen(text);
  for (int zeros = one_in(4) ? random_between(0, count) : 0; count > 0; count--, zeros--)
    *text++ = (char)('0' + (zeros > 0 ? 0 : random_between(0, 9)));
  *text = 0;
}

/* A number, a near miss, or a word. */
static void random_text(char *text, const NumberStyle *style) {
  static const char *const pieces[] = {
      " ",        "-",   "+",  ".",   ",",   "e",  "E",    "0",    "/",    ":", "inf",
      "Infinity", "NaN", "NA", "n/a", "\\N", "-9", "null", "\xb5", "\xc2", "x", "\xc2\xa0"};
  enum { PIECES = sizeof pieces / sizeof *pieces };
  strcpy(text, one_in(3) ? "-" : "");
  for (int part = 0, stray = one_in(8) ? 2 : 20; part < 5; part++) {
    if (one_in(stray))
      strcat(text, pieces[random_between(0, PIECES - 1)]);
    if (stray == 2 && !one_in(4))
      continue;
    if (part == 0)
      add_digits(text, random_between(0, one_in(2) ? 3 : 24));
    while (part == 1 && one_in(3) && strlen(text) < 100) {
      strncat(text, (const char *)style->thousands, style->thousands_size);
      add_digits(text, one_in(2) ? 3 : random_between(1, 4));
    }
    if (part == 2 && !one_in(3)) {
      strncat(text, (const char *)&style->decimal, 1);
      add_digits(text, random_between(0, 24));
    }
    if (part == 3 && one_in(5)) {
      strcat(text, one_in(2) ? "e" : "E-");
      add_digits(text, random_between(0, 11));
    }
  }
}

static void check_digits(uint64_t value) {
  char expected[32];
  int least = sprintf(expected, "%lu", value);
  for (int count = least; count <= 24; count++) {
    Sink sink = text_sink(), measure = {0};
    put_digits(&sink, value, count);
    put_digits(&measure, value, count);
    sprintf(expected, "%0*lu", count, value);
    if (strcmp(sink_text(sink), expected) || measure.size != sink.size ||
        digit_count(value) != least) {
      printf("%s is printed as %s, of %d digits\n", expected, sink_text(sink), digit_count(value));
      exit(1);
    }
  }
}

int main(void) {
  Dialect dialects[4];
  dialect_init(&dialects[0], '.', "", "");
  dialect_init(&dialects[1], '.', ",", "-9");
  dialect_init(&dialects[2], ',', ".", "NA");
  dialect_init(&dialects[3], ',', "\xc2\xa0", "0");
  for (int round = 0; round < ROUNDS; round++) {
    char text[LONGEST];
    random_text(text, &dialects[round % 4].style);
    check_parse(&dialects[round % 4], text);
    check_digits(random_magnitude());
  }
  for (int k = 0; k < 4; k++)
    regfree(&dialects[k].finite), regfree(&dialects[k].amount);
  for (int tens = 0; tens < 20; tens++) {
    check_digits(POWERS_OF_TEN[tens] - 1);
    check_digits(POWERS_OF_TEN[tens]);
  }
  for (uint64_t half = 0; half < 10000; half++)
    check_digits(half * 10001);
  check_digits(UINT64_MAX);
  return 0;
}
