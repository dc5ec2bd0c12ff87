/* Numbers as key bytes, exact at any length.
 *
 * A head byte gives the sign and the number of digits before the point. The significant digits
 * follow in groups of 9, 4, 6, 2, 2... Each group is doubled, plus one if more follow, and written
 * in binary. So nine digits take five bytes, thirteen take seven, and nineteen take ten. A
 * descending key is that of the negated number. */
#ifndef GFILTERS_RECORD_KEY_NUMBER_H
#define GFILTERS_RECORD_KEY_NUMBER_H

#include "record/key_text.h"
#include "record/number.h"

/* The first byte of a key. That of a number is HEAD_ZERO plus or minus a step. */
enum {
  HEAD_NO_NUMBER = 0x00, /* `g` on text that starts with none */
  HEAD_NEGATIVE_NAN,
  HEAD_NAN,
  HEAD_ZERO = 0x7d,
  HEAD_TEXT = 0xfd,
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
  return (uint8_t)(HEAD_ZERO + (below_zero ? -step : step));
}

/* Writes the groups that hold the first NUMBER_HELD_DIGITS digits, of which there are `count`. */
RECORD_HOT void held_digits_put(Sink *sink, uint64_t digits, int count, bool more, uint64_t flip) {
  if (count <= 9) {
    put_big_endian(sink, (digits * POWERS_OF_TEN[9 - count] * 2) ^ flip, 4);
    return;
  }
  digits *= POWERS_OF_TEN[NUMBER_HELD_DIGITS - count];
  uint64_t first = digits / 10000000000U, rest = digits % 10000000000U;
  uint64_t second = rest / 1000000, third = rest % 1000000;
  bool has_third = more || third, has_second = has_third || second;
  uint64_t groups = (first * 2 + has_second) << 32 | (second * 2 + has_third) << 16;
  put_word(sink, swap_bytes(groups ^ flip), has_second ? 6 : 4);
  if (has_third)
    put_big_endian(sink, (third * 2 + more) ^ flip, 3);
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
  held_digits_put(sink, number.digits, count, significant > NUMBER_HELD_DIGITS, flip);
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
  held_digits_put(sink, number.digits, count, false, flip_if(below_zero));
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
    if (byte == "KMGTPEZYRQ"[rank])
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

#endif
