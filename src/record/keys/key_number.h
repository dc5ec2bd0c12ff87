/* Numbers as key bytes, exact at any length.
 *
 * A head byte gives the sign and the number of digits before the point. The significant digits
 * follow in groups of 9, 4, 6, 2, 2... Each group is doubled, plus one if more follow, and written
 * in binary. So nine digits take five bytes, thirteen take seven, and nineteen take ten. A
 * descending key is that of the negated number. */
#pragma once

#include "record/keys/key_text.h"
#include "record/numbers/number.h"

/* The first byte of a key. That of a number is HEAD_ZERO plus or minus a step. */
enum {
  HEAD_NO_NUMBER = 0x00, /* `g` on text that starts with none */
  HEAD_NEGATIVE_NAN,
  HEAD_NAN,
  HEAD_ZERO = 0x7d,
  HEAD_TIME = 0xfc,
  HEAD_TEXT,
  HEAD_MISSING,
  HEAD_BARE
};

/* Magnitudes beyond NEAR_MAGNITUDE share the steps TINY and HUGE, and are spelt out after them. */
enum {
  NEAR_MAGNITUDE = 59,
  STEP_TINY = 1,
  STEP_UNIT = STEP_TINY + NEAR_MAGNITUDE + 1,
  STEP_HUGE = STEP_UNIT + NEAR_MAGNITUDE + 1,
  STEP_INFINITE
};

RECORD_HOT uint8_t number_head(int step, bool below_zero) {
  return (uint8_t)(HEAD_ZERO + (step ^ -(int)below_zero) + below_zero);
}

/* The first NUMBER_HELD_DIGITS digits. */
typedef struct {
  uint64_t first, second, third;
  bool more;
} DigitGroups;

/* `digits` has `count` of them. */
RECORD_HOT DigitGroups digit_groups(uint64_t digits, int count, bool more) {
  digits *= POWERS_OF_TEN[NUMBER_HELD_DIGITS - count];
  DigitGroups groups = {digits / 10000000000U, digits / 1000000 % 10000, digits % 1000000, more};
  return groups;
}

RECORD_HOT void digit_groups_put(Sink *sink, DigitGroups groups, uint64_t flip) {
  unsigned has_third = (groups.third | groups.more) != 0;
  unsigned has_second = (groups.second | has_third) != 0;
  uint64_t third = groups.third * 2 + groups.more;
  uint64_t word = (groups.first * 2 + has_second) << 32 | (groups.second * 2 + has_third) << 16;
  put_two_words(sink, swap_bytes((word | third >> 8) ^ flip), third ^ flip,
                4 + 2 * has_second + 3 * has_third);
}

/* How many digits there are up to the last that is not 0. */
RECORD_FN uint32_t significant_digits(Span text) {
  Digits digits = digits_of(text);
  uint32_t count = 0, significant = 0;
  for (int digit; (digit = digits_next(&digits)) >= 0;) {
    count++;
    significant = digit ? count : significant;
  }
  return significant;
}

RECORD_COLD void wide_number_key_put(Sink *sink, Number number, Span text, bool below_zero) {
  uint64_t flip = flip_if(below_zero);
  int count = digit_count(number.digits);
  int64_t magnitude = (int64_t)count + number.exponent;
  if (magnitude < -NEAR_MAGNITUDE || magnitude > NEAR_MAGNITUDE) {
    put_byte(sink, number_head(magnitude < 0 ? STEP_TINY : STEP_HUGE, below_zero));
    put_big_endian(sink, (uint64_t)magnitude ^ flip, 5);
  } else {
    put_byte(sink, number_head(STEP_UNIT + (int)magnitude, below_zero));
  }
  uint32_t significant = number.dropped ? significant_digits(text) : 0;
  digit_groups_put(sink, digit_groups(number.digits, count, significant > NUMBER_HELD_DIGITS),
                   flip);
  if (significant <= NUMBER_HELD_DIGITS)
    return;
  Digits digits = digits_of(text);
  for (int skipped = 0; skipped < NUMBER_HELD_DIGITS; skipped++)
    digits_next(&digits);
  for (uint32_t done = NUMBER_HELD_DIGITS; done < significant; done += 2) {
    int pair = 10 * digits_next(&digits);
    if (done + 1 < significant)
      pair += digits_next(&digits);
    put_byte(sink, (uint8_t)((uint64_t)(pair * 2 + (done + 2 < significant)) ^ flip));
  }
}

/* Appends the key of a finite, infinite or missing number that was read from `text`. Equal values
 * give equal bytes, and missing ones come last in either direction. */
RECORD_HOT void number_key_put(Sink *sink, Number number, Span text, bool descending) {
  bool below_zero = number.negative != descending;
  if (UNLIKELY(number.kind != NUMBER_FINITE || number.digits == 0)) {
    int step = number.kind == NUMBER_INFINITE ? STEP_INFINITE : 0;
    put_byte(sink,
             number_is_missing(number) ? (uint8_t)HEAD_MISSING : number_head(step, below_zero));
    return;
  }
  int count = digit_count(number.digits);
  int64_t magnitude = (int64_t)count + number.exponent;
  if (UNLIKELY(number.dropped || magnitude < -NEAR_MAGNITUDE || magnitude > NEAR_MAGNITUDE)) {
    Sink apart = *sink; /* lets the caller's sink stay in registers */
    wide_number_key_put(&apart, number, text, below_zero);
    sink->size = apart.size;
    return;
  }
  put_byte(sink, number_head(STEP_UNIT + (int)magnitude, below_zero));
  digit_groups_put(sink, digit_groups(number.digits, count, false), flip_if(below_zero));
}

/* Reads two words if `is_long`, else one. Shifting out the decimal mark and the leading zeros
 * leaves the significant digits at the front, where the key wants them. */
RECORD_HOT bool short_digits_put(Sink *sink, const uint8_t *start, uint32_t size, bool is_long,
                                 int decimal, bool below_zero) {
  uint64_t first = load_word(start), second = is_long ? load_word(start + 8) : 0;
  uint64_t first_mask = first_word_mask(size), second_mask = is_long ? second_word_mask(size) : 0;
  uint64_t others = gather_high_bits(NON_DIGIT_BYTES(first) & first_mask) |
                    gather_high_bits(NON_DIGIT_BYTES(second) & second_mask) << 8;
  unsigned point = (unsigned)trailing_zeros(others | (uint64_t)1 << size);
  if (UNLIKELY((others & (others - 1)) | ((others != 0) & (start[point] != decimal))))
    return false;
  first &= first_mask & EACH_BYTE(0x0f);
  second &= second_mask & EACH_BYTE(0x0f);
  first =
      (first & first_word_mask(point)) | ((first >> 8 | second << 56) & ~first_word_mask(point));
  second = (second & second_word_mask(point)) | (second >> 8 & ~second_word_mask(point));
  if (UNLIKELY(first == 0))
    return false;
  unsigned shift = (unsigned)trailing_zeros(first) & ~7U; /* past leading zeros */
  uint64_t high = word_digits_value(first >> shift | second << 1 << (63 - shift), 8);
  uint32_t low = (uint32_t)word_digits_value(second >> shift, 8);
  DigitGroups groups = {high * 10 + low / 10000000, low / 1000 % 10000, low % 1000 * 1000, false};
  put_byte(sink, number_head(STEP_UNIT + (int)point - (int)shift / 8, below_zero));
  digit_groups_put(sink, groups, flip_if(below_zero));
  return true;
}

/* A quicker way to the same key for most numbers: those of up to 16 digits and decimal mark, after
 * any minus sign. Gives false, and writes nothing, for any other text and for zero. */
RECORD_HOT bool short_number_key_put(Sink *sink, Span text, int decimal, bool descending) {
  bool negative = text.bytes[0] == '-';
  const uint8_t *start = text.bytes + negative;
  uint32_t size = text.size - negative;
  if (size <= 8)
    return short_digits_put(sink, start, size, false, decimal, negative != descending);
  return size <= 16 && short_digits_put(sink, start, size, true, decimal, negative != descending);
}

/* The marks of a number as GNU sort reads it; -1 where there is none. */
typedef struct {
  int decimal, thousands;
} Marks;

typedef struct {
  Number number;
  Span text;
} LeadingNumber;

RECORD_COLD LeadingNumber leading_number_read_any(Marks marks, Span text) {
  Number number = {0, 0, 0, NUMBER_FINITE, text.size && text.bytes[0] == '-'};
  bool in_fraction = false;
  uint32_t at = number.negative;
  for (; at < text.size; at++) {
    uint8_t byte = text.bytes[at];
    if (is_digit(byte)) {
      bool held = number.digits < POWERS_OF_TEN[NUMBER_HELD_DIGITS - 1];
      number.digits = held ? number.digits * 10 + (uint64_t)(byte - '0') : number.digits;
      number.dropped |= !held;
      number.exponent += !held - in_fraction;
    } else if (in_fraction || (byte != marks.decimal && byte != marks.thousands)) {
      break;
    } else {
      in_fraction = byte == marks.decimal;
    }
  }
  LeadingNumber found = {number, span_of(text.bytes, at)};
  return found;
}

/* The number that begins the text, or 0: a minus sign, digits among any thousands marks, and a
 * fraction. */
RECORD_HOT LeadingNumber leading_number_read(Marks marks, Span text) {
  Number number = {0, 0, 0, NUMBER_FINITE, text.size && text.bytes[0] == '-'};
  const uint8_t *start = text.bytes + number.negative, *end = text.bytes + text.size;
  const uint8_t *at = digits_read(start, end, &number.digits);
  bool grouped = at < end && *at == marks.thousands;
  if (at < end && *at == marks.decimal) {
    const uint8_t *fraction = at + 1;
    at = digits_read(fraction, end, &number.digits);
    number.exponent = (int32_t)(fraction - at);
  }
  if (UNLIKELY(grouped || at - start > NUMBER_HELD_DIGITS))
    return leading_number_read_any(marks, text);
  LeadingNumber found = {number, span_of(text.bytes, (size_t)(at - text.bytes))};
  return found;
}

/* Where a unit may stand. This is stricter than leading_number_read: a thousands mark counts only
 * between two digits. */
typedef struct {
  uint32_t size;
  bool any_digit, is_zero;
} Quantity;

RECORD_FN Quantity quantity_read(Marks marks, Span text) {
  Quantity quantity = {text.size && text.bytes[0] == '-', false, true};
  for (bool in_fraction = false; quantity.size < text.size; quantity.size++) {
    const uint8_t *at = text.bytes + quantity.size;
    if (is_digit(*at)) {
      quantity.any_digit = true;
      quantity.is_zero &= *at == '0';
    } else if (*at == marks.decimal && !in_fraction) {
      in_fraction = true;
    } else if (*at != marks.thousands || in_fraction || !quantity.any_digit ||
               quantity.size + 1 == text.size || !is_digit(at[1])) {
      break;
    }
  }
  return quantity;
}

/* 1 for K, 2 for M and so on; 0 for anything else. */
RECORD_FN int unit_rank(uint8_t byte) {
  for (int rank = 0; rank < 10; rank++)
    if (byte == (uint8_t) "KMGTPEZYRQ"[rank])
      return rank + 1;
  return byte == 'k';
}

/* By sign, then unit, then value. */
RECORD_FN void human_key_put(Sink *sink, const Ordering *ordering, const Key *key, Marks marks,
                             Span text) {
  LeadingNumber found = leading_number_read(marks, text);
  Quantity quantity = quantity_read(marks, text);
  int rank = 0;
  if (!quantity.is_zero && quantity.size < text.size)
    rank = unit_rank(folded(ordering, key, text.bytes[quantity.size]));
  put_byte(sink, number_head(rank, found.number.negative != key->descending));
  number_key_put(sink, found.number, found.text, key->descending);
}
