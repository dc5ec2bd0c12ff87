/* The key of -g. A long double is written as a decimal that rounds to it, always the same one.
 * Decimals of up to LDBL_DIG digits never round alike, so most stand for themselves unconverted. */
#include "record/host/key_host.h"
#include "record/host/key_scratch.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { SURE_DIGITS = LESSER(LDBL_DIG, NUMBER_HELD_DIGITS) };

static const NumberStyle PLAIN_STYLE = {.decimal = '.'};

static bool stands_for_itself(Number number) {
  return number.kind == NUMBER_FINITE && !number.dropped &&
         digit_count(number.digits) <= SURE_DIGITS && number.exponent > LDBL_MIN_10_EXP &&
         number.exponent < LDBL_MAX_10_EXP - SURE_DIGITS;
}

static void finite_key_put(Sink *sink, long double value, bool descending) {
  char text[2 * PADDING] = "";
  snprintf(text, PADDING, "%.*Le", LDBL_DIG - 1, value);
  if (strtold(text, NULL) != value)
    snprintf(text, PADDING, "%.*Le", LDBL_DECIMAL_DIG - 1, value);
  /* The locale's decimal mark, of any size, follows the first digit. */
  char *mark = text + (text[0] == '-') + 1, *fraction = mark + strcspn(mark, "0123456789");
  *mark = '.';
  memmove(mark + 1, fraction, strlen(fraction) + 1);
  Span spelling = span_of((const uint8_t *)text, strlen(text));
  number_key_put(sink, number_parse_any(&PLAIN_STYLE, spelling), spelling, descending);
}

/* Rewrites a table's number as the C locale spells it. */
static void respell(char *text, const NumberStyle *style) {
  char *out = text;
  for (const char *at = text; *at; at++) {
    if (style->thousands_size &&
        !strncmp(at, (const char *)style->thousands, style->thousands_size))
      at += style->thousands_size - 1;
    else
      *out++ = (uint8_t)*at == style->decimal ? '.' : *at;
  }
  *out = '\0';
}

/* Reads what begins a line's key, if that is a decimal that strtold would read no further. */
static bool leading_decimal_read(Span text, int decimal, Number *number) {
  LeadingNumber found = leading_number_read((Marks){decimal, -1}, text);
  const uint8_t *at = text.bytes + found.text.size, *end = text.bytes + text.size;
  *number = found.number;
  if (found.text.size == 0 || !is_digit(at[-1]))
    return false;
  if (at == end || ascii_upper(*at) != 'E')
    return at == end || (*at < 0x80 && ascii_upper(*at) != 'X');
  const uint8_t *stop = at + 1;
  stop += stop < end && (*stop == '-' || *stop == '+');
  while (stop < end && is_digit(*stop))
    stop++;
  int64_t exponent = number->exponent;
  bool valid = exponent_parse(at + 1, stop, &exponent);
  number->exponent = (int32_t)exponent;
  return valid;
}

void general_key_put(Sink *sink, const Ordering *ordering, const NumberStyle *style, Span text,
                     bool descending) {
  Number number = {.kind = NUMBER_INVALID};
  if (style)
    number = number_parse(style, text);
  else if (!leading_decimal_read(without_leading_blanks(ordering, text), ordering->decimal,
                                 &number))
    number.kind = NUMBER_INVALID;
  if (stands_for_itself(number)) {
    number_key_put(sink, number, text, descending);
    return;
  }
  KeyScratch scratch;
  char *copy = key_scratch_string(&scratch, text), *end;
  if (style)
    respell(copy, style);
  long double value = strtold(copy, &end);
  bool is_text = end == copy;
  key_scratch_end(&scratch);
  if (is_text || isnan(value)) {
    int head = is_text ? HEAD_NO_NUMBER : signbit(value) ? HEAD_NEGATIVE_NAN : HEAD_NAN;
    put_byte(sink, (uint8_t)(descending ? 2 * HEAD_ZERO - head : head));
  } else if (isinf(value)) {
    put_byte(sink, number_head(STEP_INFINITE, (value < 0) != descending));
  } else {
    finite_key_put(sink, value, descending);
  }
}
