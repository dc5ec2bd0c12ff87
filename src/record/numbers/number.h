/* Reading a number from text or from a binary field, with nothing rounded. */
#pragma once

#include "record/fields/types.h"
#include "record/numbers/amount.h"

enum {
  NUMBER_HELD_DIGITS = 19,
  NUMBER_MAX_DIGITS = 1000,      /* in a number used for arithmetic */
  NUMBER_MAX_EXPONENT = 5000,    /* likewise */
  EXPONENT_CEILING = 1000000000, /* of any number */
  MISSING_TOKEN_ROOM = 256
};

/* What the point is in a number such as 1.200. */
typedef enum {
  POINT_AS_DECIMAL_SAYS,
  POINT_IN_DOUBT, /* nothing has shown the decimal mark, and it may well be the comma */
  POINT_GROUPS    /* the decimal mark is known to be the comma */
} LonePoint;

typedef struct {
  uint8_t decimal;        /* the decimal mark */
  uint8_t lone_point;     /* a LonePoint */
  bool omits_words;       /* as a text operand, a word such as NA is missing */
  bool is_of_times;       /* this is the start of a TimeStyle */
  uint8_t thousands_size; /* 0 without --thousands */
  uint8_t thousands[4];   /* one character, such as a no-break space in UTF-8 */
  /* The --na tokens, each a length and its bytes, up to a length of 0. */
  uint8_t missing[MISSING_TOKEN_ROOM];
} NumberStyle;

typedef enum {
  NUMBER_FINITE = 0,
  NUMBER_INFINITE,
  NUMBER_MISSING,      /* empty, an --na token, or a binary NaN */
  NUMBER_MISSING_WORD, /* NA, N/A, NaN, NULL or \N: to a key of text these are values */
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

/* Whether text is NA, N/A, NaN with any sign, NULL or \N, in either case. */
RECORD_HOT bool is_missing_word(Span text) {
  if (LIKELY(text.size - 2 > 2 || ((text.bytes[0] | 32) != 'n' && (text.bytes[1] | 32) != 'n')))
    return false;
  uint32_t sign = text.bytes[0] == '-' || text.bytes[0] == '+';
  return spells_word(text, "NA") || spells_word(text, "N/A") || spells_word(text, "NULL") ||
         spells_word(text, "\\N") ||
         spells_word(span_of(text.bytes + sign, text.size - sign), "NAN");
}

/* Whether a thousands mark starts at `at`: after a digit, and before three digits, or before two
 * and another mark as in 12,34,567. */
RECORD_FN bool thousands_mark_at(Span mark, const uint8_t *at, const uint8_t *end) {
  int digits = 0;
  if (mark.size == 0 || end - at < mark.size || !is_digit(at[-1]))
    return false;
  for (uint32_t k = 0; k < mark.size; k++)
    if (at[k] != mark.bytes[k])
      return false;
  for (at += mark.size; at < end && is_digit(*at); at++)
    digits++;
  return digits == 3 || (digits == 2 && at < end && *at == mark.bytes[0]);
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

/* Reads digits, with these marks and any exponent, and no sign of any kind. */
RECORD_FN Number numeral_parse(uint8_t decimal, Span thousands, Span text) {
  Number number = {0, 0, 0, NUMBER_INVALID, false};
  const uint8_t *at = text.bytes, *end = at + text.size;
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
    } else if (*at == decimal && !in_fraction) {
      in_fraction = true;
    } else if (any_digit && !in_fraction && thousands_mark_at(thousands, at, end)) {
      at += thousands.size - 1;
    } else {
      break;
    }
  }
  if (!any_digit ||
      !(at == end || (ascii_upper(*at) == 'E' && exponent_parse(at + 1, end, &exponent))))
    return number;
  bool fits = exponent > -EXPONENT_CEILING && exponent < EXPONENT_CEILING;
  number.kind = fits ? NUMBER_FINITE : NUMBER_INVALID;
  number.exponent = fits ? (int32_t)exponent : (int32_t)EXPONENT_CEILING;
  return number;
}

/* Whether digits have one point, which could group them as well as begin a fraction. */
RECORD_FN bool has_lone_point(DigitGrouping groups, Span digits) {
  return groups.mark.code == '.' && groups.count == 1 && groups.size == digits.size;
}

/* Whether the marks among these digits can only be grouping them. Two numbers may stand side by
 * side with a plain space between. */
RECORD_FN bool groups_are_certain(const NumberStyle *style, DigitGrouping groups, Span digits) {
  uint32_t mark = groups.mark.code;
  if (mark != ',' && mark != '.')
    return groups.count && mark != ' ' && mark != style->decimal;
  if (style->decimal != (mark == ',' ? '.' : ',') || groups.is_address)
    return false;
  return groups.count > 1 || (mark == '.' && style->lone_point == POINT_GROUPS) ||
         (groups.size < digits.size && digits.bytes[groups.size] == style->decimal);
}

RECORD_FN Number grouped_numeral_parse(const NumberStyle *style, Span digits) {
  Span thousands = span_of(style->thousands, style->thousands_size);
  Number invalid = {0, 0, 0, NUMBER_INVALID, false};
  if (!thousands.size) {
    DigitGrouping groups = grouping_of(digits);
    if (style->lone_point == POINT_IN_DOUBT && has_lone_point(groups, digits))
      return invalid;
    if (groups_are_certain(style, groups, digits))
      thousands = span_of(digits.bytes + digit_run_size(digits, 0), groups.mark.size);
  }
  return numeral_parse(style->decimal, thousands, digits);
}

/* Any spelling, amounts too. `true` and `false` are 1 and 0. */
RECORD_COLD Number number_parse_any(const NumberStyle *style, Span text) {
  Number number = {0, 0, 0, NUMBER_MISSING, false};
  text = trim_spaces(text);
  if (text_is_missing(style, text))
    return number;
  Amount amount = amount_of(text);
  number = grouped_numeral_parse(style, amount.digits);
  number.negative = amount.negative;
  if (LIKELY(number.kind == NUMBER_FINITE) || number.exponent)
    return number;
  if (spells_word(amount.digits, "INF") || spells_word(amount.digits, "INFINITY"))
    number.kind = NUMBER_INFINITE;
  else if (spells_word(text, "TRUE") || spells_word(text, "FALSE"))
    number.kind = NUMBER_FINITE, number.digits = text.size == 4;
  else if (is_missing_word(text))
    number.kind = NUMBER_MISSING_WORD;
  return number;
}

/* Whether the quick readers must leave the text to number_parse_any, as it may be like 1.200. */
RECORD_HOT bool may_be_in_doubt(const NumberStyle *style, Span text) {
  return UNLIKELY(style->lone_point == POINT_IN_DOUBT) && text.size > 4 &&
         text.bytes[text.size - 4] == '.';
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
  if (LIKELY(!text_is_missing(style, text) && !may_be_in_doubt(style, text))) {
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

RECORD_TABLE uint8_t DIGITS_OF_TRUE[] = "1";

RECORD_FN Digits digits_of(Span text) {
  if (spells_word(trim_spaces(text), "TRUE"))
    text = span_of(DIGITS_OF_TRUE, 1);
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
