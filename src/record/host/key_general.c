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

/* What strtold makes of the text, and how much of it that reads. */
static long double leading_long_double(Span text, size_t *size) {
  KeyScratch scratch;
  char *copy = key_scratch_string(&scratch, text), *end;
  long double value = strtold(copy, &end);
  *size = (size_t)(end - copy);
  key_scratch_end(&scratch);
  return value;
}

bool is_hexadecimal_number(Span text) {
  size_t size;
  return (memchr(text.bytes, 'x', text.size) || memchr(text.bytes, 'X', text.size)) &&
         !isnan(leading_long_double(text, &size)) && size == text.size;
}

/* The long double nearest to a finite or infinite number that was read from `text`. */
static long double nearest_long_double(Number number, Span text) {
  long double size = HUGE_VALL;
  if (number.kind == NUMBER_FINITE) {
    KeyScratch scratch;
    char *copy = key_scratch_start(&scratch, (size_t)text.size + PADDING), *end = copy;
    Digits digits = digits_of(text);
    for (int digit; (digit = digits_next(&digits)) >= 0;)
      *end++ = (char)('0' + digit);
    long dropped = GREATER(end - copy - NUMBER_HELD_DIGITS, 0);
    snprintf(end, PADDING, "e%ld", number.exponent - dropped);
    size = strtold(copy, NULL);
    key_scratch_end(&scratch);
  }
  return number.negative ? -size : size;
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
  size_t size = text.size;
  long double value = style && number.kind <= NUMBER_INFINITE ? nearest_long_double(number, text)
                                                              : leading_long_double(text, &size);
  bool is_text = size == 0;
  if (is_text || isnan(value)) {
    int head = is_text ? HEAD_NO_NUMBER : signbit(value) ? HEAD_NEGATIVE_NAN : HEAD_NAN;
    put_byte(sink, (uint8_t)(descending ? 2 * HEAD_ZERO - head : head));
  } else if (isinf(value)) {
    put_byte(sink, number_head(STEP_INFINITE, (value < 0) != descending));
  } else {
    finite_key_put(sink, value, descending);
  }
}
