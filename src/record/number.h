/* Reading a number from text or from a binary field, with nothing rounded. */
#ifndef GFILTERS_RECORD_NUMBER_H
#define GFILTERS_RECORD_NUMBER_H

#include "record/types.h"

enum {
  NUMBER_HELD_DIGITS = 19,
  NUMBER_MAX_DIGITS = 1000,   /* in a number used for arithmetic */
  NUMBER_MAX_EXPONENT = 5000, /* likewise */
  MISSING_TOKEN_ROOM = 256
};

typedef struct {
  uint8_t decimal;        /* the decimal mark */
  uint8_t thousands_size; /* 0 if digits are not grouped */
  uint8_t thousands[4];   /* one character, such as a no-break space in UTF-8 */
  /* The --na tokens, each a length and its bytes, up to a length of 0. */
  uint8_t missing[MISSING_TOKEN_ROOM];
} NumberStyle;

typedef enum {
  NUMBER_FINITE,
  NUMBER_INFINITE,
  NUMBER_MISSING,      /* empty, an --na token, or a binary NaN */
  NUMBER_MISSING_WORD, /* NA, N/A, NaN, NULL or \N: missing only where a number is required */
  NUMBER_INVALID
} NumberKind;

/* digits * 10^exponent, or digits * 2^exponent for a binary float. Trailing zeros are kept as
 * spelt. Of a longer number the first NUMBER_HELD_DIGITS are held; `Digits` reads them all. */
typedef struct {
  uint64_t digits;
  int32_t exponent;
  uint16_t dropped; /* how many digits follow those held, stopping at UINT16_MAX */
  uint8_t kind;
  bool negative;
} Number;

RECORD_HOT bool number_is_missing(Number number) {
  return number.kind == NUMBER_MISSING || number.kind == NUMBER_MISSING_WORD;
}

/* Whether text is empty or an --na token. */
RECORD_HOT bool text_is_missing(const NumberStyle *style, Span text) {
  for (const uint8_t *token = style->missing; UNLIKELY(*token); token += 1 + *token) {
    uint32_t same = 0;
    while (*token == text.size && same < text.size && token[1 + same] == text.bytes[same])
      same++;
    if (same == *token)
      return true;
  }
  return text.size == 0;
}

RECORD_FN bool spells_word(Span text, const char *upper_case) {
  uint32_t at = 0;
  while (at < text.size && upper_case[at] && ascii_upper(text.bytes[at]) == upper_case[at])
    at++;
  return at == text.size && !upper_case[at];
}

/* Whether a thousands mark starts at `at`: after a digit, and before three digits, or before two
 * and another mark as in 12,34,567. */
RECORD_FN bool thousands_mark_at(const NumberStyle *style, const uint8_t *at, const uint8_t *end) {
  int size = style->thousands_size, digits = 0;
  if (size == 0 || end - at < size || !is_digit(at[-1]))
    return false;
  for (int k = 0; k < size; k++)
    if (at[k] != style->thousands[k])
      return false;
  for (at += size; at < end && is_digit(*at); at++)
    digits++;
  return digits == 3 || (digits == 2 && at < end && *at == style->thousands[0]);
}

/* Reads what follows the `e`, and says whether all of it is an exponent of up to nine digits. */
RECORD_FN bool exponent_parse(const uint8_t *at, const uint8_t *end, int64_t *exponent) {
  bool negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  int64_t value = 0;
  if (at == end)
    return false;
  for (; at < end && is_digit(*at) && value < 100000000; at++)
    value = value * 10 + (*at - '0');
  *exponent += negative ? -value : value;
  return at == end;
}

RECORD_COLD Number number_parse_any(const NumberStyle *style, Span text) {
  Number number = {0, 0, 0, NUMBER_INVALID, false};
  const uint8_t *at = text.bytes, *end = at + text.size;
  while (at < end && *at == ' ')
    at++;
  while (at < end && end[-1] == ' ')
    end--;
  text = span_of(at, (size_t)(end - at));
  if (text_is_missing(style, text)) {
    number.kind = NUMBER_MISSING;
    return number;
  }
  number.negative = *at == '-';
  at += *at == '-' || *at == '+';
  Span unsigned_text = span_of(at, (size_t)(end - at));
  bool in_fraction = false, any_digit = false;
  int64_t exponent = 0;
  for (; at < end; at++) {
    if (is_digit(*at)) {
      any_digit = true;
      exponent -= in_fraction;
      if (number.digits < POWERS_OF_TEN[NUMBER_HELD_DIGITS - 1]) {
        number.digits = number.digits * 10 + (uint64_t)(*at - '0');
      } else {
        exponent++;
        number.dropped += number.dropped < UINT16_MAX;
      }
    } else if (*at == style->decimal && !in_fraction) {
      in_fraction = true;
    } else if (any_digit && !in_fraction && thousands_mark_at(style, at, end)) {
      at += style->thousands_size - 1;
    } else {
      break;
    }
  }
  if (any_digit) {
    if (at == end || (ascii_upper(*at) == 'E' && exponent_parse(at + 1, end, &exponent)))
      number.kind = NUMBER_FINITE;
    number.exponent = (int32_t)exponent;
  } else if (spells_word(unsigned_text, "INF") || spells_word(unsigned_text, "INFINITY")) {
    number.kind = NUMBER_INFINITE;
  } else if (spells_word(unsigned_text, "NAN") || spells_word(text, "NA") ||
             spells_word(text, "N/A") || spells_word(text, "NULL") || spells_word(text, "\\N")) {
    number.kind = NUMBER_MISSING_WORD;
  }
  return number;
}

/* The high bit of each byte that is not a digit. */
RECORD_HOT uint64_t non_digit_bytes(uint64_t word) {
  uint64_t values = word ^ 0x3030303030303030U;
  return (((values & 0x7f7f7f7f7f7f7f7fU) + 0x7676767676767676U) | values) & 0x8080808080808080U;
}

/* The value of the first `count` bytes of a word, 0 to 8, which are digits. */
RECORD_HOT uint64_t word_digits_value(uint64_t word, unsigned count) {
  word = (word & 0x0f0f0f0f0f0f0f0fU) << (32 - 4 * count) << (32 - 4 * count);
  word = (word * 10 + (word >> 8)) & 0x00ff00ff00ff00ffU;
  word = (word * 100 + (word >> 16)) & 0x0000ffff0000ffffU;
  return (word * 10000 + (word >> 32)) & 0xffffffffU;
}

/* Appends the run of digits at `at` to `value`, which wraps if there are too many. */
RECORD_HOT const uint8_t *digits_read(const uint8_t *at, const uint8_t *end, uint64_t *value) {
  unsigned count;
  do {
    uint64_t word = load_prefix(at, (size_t)(end - at)), others = non_digit_bytes(word);
    count = others ? (unsigned)trailing_zeros(others) / 8 : 8;
    *value = *value * POWERS_OF_TEN[count] + word_digits_value(word, count);
    at += count;
  } while (count == 8);
  return at;
}

/* The text must be followed by PADDING readable bytes. */
RECORD_HOT Number number_parse(const NumberStyle *style, Span text) {
  if (UNLIKELY(text_is_missing(style, text)))
    return number_parse_any(style, text);
  Number number = {0, 0, 0, NUMBER_FINITE, text.bytes[0] == '-'};
  const uint8_t *start = text.bytes + number.negative, *end = text.bytes + text.size;
  const uint8_t *at = digits_read(start, end, &number.digits);
  ptrdiff_t count = at - start;
  if (at < end && *at == style->decimal) {
    const uint8_t *fraction = at + 1;
    if (number.digits == 0 && count == 1)
      count = 0;
    at = digits_read(fraction, end, &number.digits);
    number.exponent = (int32_t)(fraction - at);
    count += at - fraction;
  }
  if (UNLIKELY(at != end || count == 0 || count > NUMBER_HELD_DIGITS))
    return number_parse_any(style, text);
  return number;
}

/* The significant digits of a finite number's text, one at a time. */
typedef struct {
  const uint8_t *at, *end;
} Digits;

RECORD_FN Digits digits_of(Span text) {
  Digits digits = {text.bytes, text.bytes + text.size};
  while (digits.at < digits.end && ascii_upper(*digits.at) != 'E' &&
         (!is_digit(*digits.at) || *digits.at == '0'))
    digits.at++;
  return digits;
}

/* Gives -1 after the last. */
RECORD_FN int digits_next(Digits *digits) {
  for (; digits->at < digits->end && ascii_upper(*digits->at) != 'E'; digits->at++)
    if (is_digit(*digits->at))
      return *digits->at++ - '0';
  return -1;
}

RECORD_HOT Number number_from_bits(Type type, uint64_t bits) {
  Number number = {bits, 0, 0, NUMBER_FINITE, false};
  if (type_is_float(type)) {
    FloatFormat format = float_format(type.kind);
    uint64_t magnitude = bits & ~float_sign(format), one = (uint64_t)1 << format.fraction_bits;
    int biased = (int)(magnitude >> format.fraction_bits);
    number.negative = bits != magnitude;
    number.digits = (magnitude & (one - 1)) | (biased ? one : 0);
    number.exponent =
        GREATER(biased, 1) - (1 << (format.exponent_bits - 1)) + 1 - format.fraction_bits;
    if (magnitude >= float_infinity(format))
      number.kind = magnitude == float_infinity(format) ? NUMBER_INFINITE : NUMBER_MISSING;
  } else if (type_is_signed(type)) {
    unsigned spare = 64 - 8 * type.size;
    int64_t value = (int64_t)(bits << spare) >> spare;
    number.negative = value < 0;
    number.digits = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
  }
  return number;
}

/* The number in a field of any type. An empty one is missing. */
RECORD_HOT Number number_read(const NumberStyle *style, Type type, Span value) {
  if (type_is_numeric(type) && LIKELY(value.size))
    return number_from_bits(type, load_prefix(value.bytes, type.size));
  return number_parse(style, value);
}

#endif
