/* Reading a number from text or from a binary field, with nothing rounded. */
#pragma once

#include "record/fields/types.h"

enum {
  NUMBER_HELD_DIGITS = 19,
  NUMBER_MAX_DIGITS = 1000,      /* in a number used for arithmetic */
  NUMBER_MAX_EXPONENT = 5000,    /* likewise */
  EXPONENT_CEILING = 1000000000, /* of any number */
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
  NUMBER_INVALID       /* with an exponent of EXPONENT_CEILING if only that is at fault */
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
  while (at < text.size && upper_case[at] && ascii_upper(text.bytes[at]) == (uint8_t)upper_case[at])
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

/* Reads what follows the `e`, and says whether all of it is an exponent. It stops growing once it
 * is past EXPONENT_CEILING. */
RECORD_FN bool exponent_parse(const uint8_t *at, const uint8_t *end, int64_t *exponent) {
  bool negative = at < end && *at == '-';
  at += at < end && (*at == '-' || *at == '+');
  int64_t value = 0;
  if (at == end)
    return false;
  for (; at < end && is_digit(*at); at++)
    value = LESSER(value * 10 + (*at - '0'), (int64_t)4 * EXPONENT_CEILING);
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
    if (exponent > -EXPONENT_CEILING && exponent < EXPONENT_CEILING)
      number.exponent = (int32_t)exponent;
    else if (number.kind == NUMBER_FINITE)
      number.kind = NUMBER_INVALID, number.exponent = EXPONENT_CEILING;
  } else if (spells_word(unsigned_text, "INF") || spells_word(unsigned_text, "INFINITY")) {
    number.kind = NUMBER_INFINITE;
  } else if (spells_word(unsigned_text, "NAN") || spells_word(text, "NA") ||
             spells_word(text, "N/A") || spells_word(text, "NULL") || spells_word(text, "\\N")) {
    number.kind = NUMBER_MISSING_WORD;
  }
  return number;
}

/* The high bit of each byte that is not a digit. A macro, to serve vectors of words too. */
#define NON_DIGIT_BYTES(word)                                                                      \
  ((((((word) ^ EACH_BYTE('0')) & EACH_BYTE(0x7f)) + EACH_BYTE(0x76)) | (word)) & EACH_BYTE(0x80))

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
    uint64_t word = load_prefix(at, (size_t)(end - at)), others = NON_DIGIT_BYTES(word);
    count = others ? (unsigned)trailing_zeros(others) / 8 : 8;
    *value = *value * POWERS_OF_TEN[count] + word_digits_value(word, count);
    at += count;
  } while (count == 8);
  return at;
}

/* Reads digits, with at most one mark among them, that fit one word. */
RECORD_HOT bool short_digits_read(const uint8_t *at, uint32_t size, uint8_t mark, Number *number) {
  uint64_t word = load_word(at), others = NON_DIGIT_BYTES(word) & first_word_mask(size);
  uint64_t lowest = others >> 7, before = lowest - 1;
  uint32_t count = size - (others != 0);
  if (UNLIKELY((others & (others - 1)) | ((word ^ EACH_BYTE(mark)) & lowest * 0xff) || !count))
    return false;
  number->digits = word_digits_value((word & before) | (word >> 8 & ~before), count);
  number->exponent = (trailing_zeros(others | (uint64_t)1 << 63) / 8 - (int)count) & -(others != 0);
  return true;
}

/* The same for up to NUMBER_HELD_DIGITS digits, besides a 0 before the mark. */
RECORD_HOT bool long_digits_read(const uint8_t *start, uint32_t size, uint8_t mark,
                                 Number *number) {
  const uint8_t *end = start + size, *at = digits_read(start, end, &number->digits);
  ptrdiff_t count = at - start;
  if (at < end && *at == mark) {
    const uint8_t *fraction = at + 1;
    if (number->digits == 0 && count == 1)
      count = 0;
    at = digits_read(fraction, end, &number->digits);
    number->exponent = (int32_t)(fraction - at);
    count += at - fraction;
  }
  return at == end && count <= NUMBER_HELD_DIGITS;
}

/* The text must be followed by PADDING readable bytes. */
RECORD_HOT Number number_parse(const NumberStyle *style, Span text) {
  Number number = {0, 0, 0, NUMBER_FINITE, false};
  if (LIKELY(!text_is_missing(style, text))) {
    number.negative = text.bytes[0] == '-';
    const uint8_t *start = text.bytes + number.negative;
    uint32_t size = text.size - number.negative;
    if (LIKELY(size <= 8 ? short_digits_read(start, size, style->decimal, &number)
                         : long_digits_read(start, size, style->decimal, &number)))
      return number;
  }
  /* Field by field, so that the common case never has to pass through memory. */
  Number any = number_parse_any(style, text);
  number.digits = any.digits, number.exponent = any.exponent, number.dropped = any.dropped;
  number.kind = any.kind, number.negative = any.negative;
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

/* Bits beyond the type's are ignored. */
RECORD_HOT Number integer_from_bits(Type type, uint64_t bits) {
  unsigned spare = 64 - 8 * type.size;
  bool negative = type_is_signed(type) & (bits << spare >> 63);
  uint64_t flip = -(uint64_t)negative;
  Number number = {((bits ^ flip) << spare >> spare) - flip, 0, 0, NUMBER_FINITE, negative};
  return number;
}

RECORD_HOT Number number_from_bits(Type type, uint64_t bits) {
  if (!type_is_float(type))
    return integer_from_bits(type, bits);
  FloatFormat format = float_format(type.kind);
  uint64_t magnitude = bits & ~float_sign(format), one = (uint64_t)1 << format.fraction_bits;
  int biased = (int)(magnitude >> format.fraction_bits),
      bias = (1 << (format.exponent_bits - 1)) - 1;
  Number number = {(magnitude & (one - 1)) | (biased ? one : 0),
                   GREATER(biased, 1) - bias - format.fraction_bits, 0, NUMBER_FINITE,
                   bits != magnitude};
  if (magnitude >= float_infinity(format))
    number.kind = magnitude == float_infinity(format) ? NUMBER_INFINITE : NUMBER_MISSING;
  return number;
}

/* The number in a field of any type. An empty one is missing. */
RECORD_HOT Number number_read(const NumberStyle *style, Type type, Span value) {
  if (type_is_numeric(type) && LIKELY(value.size))
    return number_from_bits(type, load_prefix(value.bytes, type.size));
  return number_parse(style, value);
}
