/* Checks the reading of numbers, the order of their keys and their printing, against the C library
 * and against arithmetic on strings of digits. An input is a byte that chooses the style, and then
 * two texts with a line end between them. */
#include "fuzz.h"

#include "record/fields/csv.h"
#include "record/keys/key_number.h"
#include "record/numbers/exact.h"

#include <math.h>

enum { LONGEST = 1200, ROOM = 4 * LONGEST, PRINTED_EXPONENT = 400, LIMBS = ROOM / 9 };

static const NumberStyle STYLES[] = {
    {.decimal = '.'},
    {.decimal = '.', .thousands_size = 1, .thousands = ",", .missing = "\2-9\1x"},
    {.decimal = ',', .thousands_size = 1, .thousands = "."},
    {.decimal = ',', .thousands_size = 2, .thousands = "\xc2\xa0"}};

/* sign * 0.DIGITS * 10^magnitude, with no zero at either end of the digits. */
typedef struct {
  int sign;
  long magnitude;
  char digits[LONGEST];
} Decimal;

typedef struct {
  uint8_t bytes[ROOM + PADDING];
  Sink sink;
} Written;

static Sink *open_sink(Written *written) {
  written->sink = (Sink){written->bytes, 0, ROOM};
  return &written->sink;
}

static const char *text_of(Written *written) {
  CHECK(written->sink.size < ROOM);
  written->bytes[written->sink.size] = 0;
  return (const char *)written->bytes;
}

static int sign_of(long value) { return (value > 0) - (value < 0); }

/* Passes over anything but digits, a minus in any form, the mark, an exponent and `true`. */
static Decimal decimal_of(Span text, int mark) {
  if (spells_word(trim_spaces(text), "TRUE"))
    return (Decimal){1, 1, "1"};
  Decimal value = {.sign = 1};
  for (const uint8_t *at = text.bytes; at < text.bytes + text.size; at++)
    if (*at == '(' || *at == 0x88 ||
        (*at == '-' && (at == text.bytes || ascii_upper(at[-1]) != 'E')))
      value.sign = -1;
  size_t count = 0;
  bool in_fraction = false;
  for (const uint8_t *at = text.bytes, *end = at + text.size; at < end; at++) {
    if (ascii_upper(*at) == 'E') {
      char *exponent = strndup((const char *)at + 1, (size_t)(end - at - 1));
      value.magnitude += strtol(exponent, NULL, 10);
      free(exponent);
      break;
    }
    in_fraction |= *at == mark;
    if (is_digit(*at) && (count || *at != '0'))
      value.digits[count++] = (char)*at, value.magnitude += !in_fraction;
    else if (*at == '0')
      value.magnitude -= in_fraction;
  }
  while (count && value.digits[count - 1] == '0')
    value.digits[--count] = 0;
  return count ? value : (Decimal){0};
}

static int compare(const Decimal *a, const Decimal *b) {
  if (a->sign != b->sign)
    return sign_of(a->sign - b->sign);
  return a->sign * sign_of(a->magnitude != b->magnitude ? a->magnitude - b->magnitude
                                                        : strcmp(a->digits, b->digits));
}

static double nearest_double(const Decimal *value) {
  char text[ROOM];
  sprintf(text, "0.%se%ld", value->digits, value->magnitude);
  return value->sign * strtod(text, NULL);
}

static void check_shortest(double value) {
  Written written;
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  float_put_shortest(open_sink(&written), bits, float_format(TYPE_F64), '.');
  CHECK(strtod(text_of(&written), NULL) == value);
  if (isinf(value))
    return;
  int count = (int)strlen(decimal_of(span_of(written.bytes, written.sink.size), '.').digits);
  char shorter[32];
  sprintf(shorter, "%.*e", GREATER(count - 2, 0), value);
  CHECK(count <= 1 || strtod(shorter, NULL) != value);
}

/* Puts the digits in limbs, as a sum of this one term would be, and prints that. */
static void check_printing(const Decimal *value) {
  int count = (int)strlen(value->digits), lowest = (int)value->magnitude - count;
  int64_t limbs[LIMBS] = {0};
  LimbRange range = {(int)floor((double)lowest / DECIMAL_LIMB_DIGITS), count / 9 + 2, false};
  for (int k = 0; k < count; k++) {
    int place = lowest + k - range.low * DECIMAL_LIMB_DIGITS;
    limbs[place / 9] +=
        (int64_t)POWERS_OF_TEN[place % 9] * value->sign * (value->digits[count - 1 - k] - '0');
  }
  int decimals = GREATER(-lowest, 0);
  Exact exact = {.form = EXACT_VALUE, .sum = limbs, .sum_range = range};
  uint32_t *scratch =
      malloc(exact_scratch_words(range, (LimbRange){0}, decimals) * sizeof *scratch);

  uint64_t bits = exact_nearest(&exact, float_format(TYPE_F64), scratch);
  double nearest;
  memcpy(&nearest, &bits, sizeof nearest);
  CHECK(nearest == nearest_double(value));
  check_shortest(nearest);

  Written whole, fixed;
  CHECK(exact_put_decimal(open_sink(&whole), limbs, range, decimals, ROOM, '.', scratch));
  exact_put_fixed(open_sink(&fixed), &exact, decimals, '.', scratch);
  CHECK(!strcmp(text_of(&whole), text_of(&fixed)));
  Decimal printed = decimal_of(span_of(whole.bytes, whole.sink.size), '.');
  CHECK(!compare(&printed, value));
  free(scratch);
}

/* In the plain style, the numbers are those that strtod reads whole, but for hexadecimal ones,
 * and those in which the digits stand with more than strtod knows. */
static void check_syntax(Span text, Number number) {
  text = trim_spaces(text);
  char *copy = strndup((const char *)text.bytes, text.size), *end;
  bool is_number = !isnan(strtod(copy, &end)) && text.size && end == copy + text.size &&
                   !strpbrk(copy, "xX\t\n\v\f\r");
  bool is_read = number.kind <= NUMBER_INFINITE || number.exponent == EXPONENT_CEILING;
  bool may_be_amount =
      text.size && (strpbrk(copy, "$%(,'\xa0\xc2\xe2uUsS") || copy[strlen(copy) - !!*copy] == '-');
  CHECK(is_number == is_read || (is_read && may_be_amount));
  free(copy);
}

typedef struct {
  Decimal value;
  Written key;
} Keyed;

static void check_key(Keyed *keyed, Number number, Span number_text, Span text, int mark,
                      bool descending) {
  Written quick;
  Sink measure = {0};
  keyed->value = number.kind == NUMBER_FINITE
                     ? decimal_of(number_text, mark)
                     : (Decimal){.sign = number.negative ? -1 : 1, .magnitude = 1L << 40};
  number_key_put(open_sink(&keyed->key), number, number_text, descending);
  number_key_put(&measure, number, number_text, descending);
  CHECK(measure.size == keyed->key.sink.size);
  if (text.size && short_number_key_put(open_sink(&quick), text, mark, descending))
    CHECK(quick.sink.size == measure.size && !memcmp(quick.bytes, keyed->key.bytes, measure.size));
}

/* Comparing no further than the shorter also shows that neither key is a prefix of the other. */
static void check_order(const Keyed *a, const Keyed *b, bool descending) {
  int order = memcmp(a->key.bytes, b->key.bytes, LESSER(a->key.sink.size, b->key.sink.size));
  CHECK(sign_of(descending ? -order : order) == compare(&a->value, &b->value));
}

/* Gives whether the text is a number. */
static bool check_field(const NumberStyle *style, Span text, bool descending, Keyed *keyed) {
  Number number = number_parse(style, text), slow = number_parse_any(style, text);
  CHECK(number.kind == slow.kind);
  if (style == STYLES)
    check_syntax(text, number);
  if (number.kind > NUMBER_INFINITE)
    return false;
  CHECK(number.digits == slow.digits && number.exponent == slow.exponent &&
        number.dropped == slow.dropped && number.negative == slow.negative);
  check_key(keyed, number, text, text, style->decimal, descending);
  if (labs(keyed->value.magnitude) <= PRINTED_EXPONENT && strlen(keyed->value.digits) < LONGEST / 2)
    check_printing(&keyed->value);
  return true;
}

/* As -n reads the start of a line. */
static void check_leading(const NumberStyle *style, Span text, bool descending, Keyed *keyed) {
  Marks marks = {style->decimal, style->thousands_size == 1 ? style->thousands[0] : -1};
  LeadingNumber found = leading_number_read(marks, text);
  CHECK(found.text.size == leading_number_read_any(marks, text).text.size);
  check_key(keyed, found.number, found.text, text, marks.decimal, descending);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const uint8_t *middle = size && size < LONGEST ? memchr(data + 1, '\n', size - 1) : NULL;
  if (!middle)
    return 0;
  const NumberStyle *style = &STYLES[data[0] & 3];
  bool descending = data[0] & 4, are_numbers = true;
  Span texts[2] = {span_of(data + 1, (size_t)(middle - data - 1)),
                   span_of(middle + 1, (size_t)(data + size - middle - 1))};
  Keyed fields[2], leading[2];
  for (int k = 0; k < 2; k++) {
    uint8_t *copy = padded_copy(texts[k].bytes, texts[k].size, "17.-e,");
    are_numbers &= check_field(style, span_of(copy, texts[k].size), descending, &fields[k]);
    check_leading(style, span_of(copy, texts[k].size), descending, &leading[k]);
    free(copy);
  }
  if (are_numbers)
    check_order(&fields[0], &fields[1], descending);
  check_order(&leading[0], &leading[1], descending);

  double bits = 0;
  memcpy(&bits, data, LESSER(size, sizeof bits));
  if (!isnan(bits))
    check_shortest(bits);
  return 0;
}
