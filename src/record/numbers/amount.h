/* What people write around and among a number's digits: a currency or percent sign, a minus in
 * any of its forms, and marks that group the digits. */
#pragma once

#include "base/character.h"

typedef enum {
  SIGN_NONE,
  SIGN_DOLLAR,
  SIGN_EURO,
  SIGN_POUND,
  SIGN_YEN,
  SIGN_RUPEE,
  SIGN_PERCENT
} UnitSign;

typedef struct {
  Span digits; /* the text less all that was understood around it */
  UnitSign sign;
  bool has_polarity, negative;
} Amount;

enum { MINUS_SIGN = 0x2212 };

RECORD_FN UnitSign unit_sign(uint32_t code) {
  return code == '$'      ? SIGN_DOLLAR
         : code == 0x20ac ? SIGN_EURO
         : code == 0xa3   ? SIGN_POUND
         : code == 0xa5   ? SIGN_YEN
         : code == 0x20b9 ? SIGN_RUPEE
         : code == '%'    ? SIGN_PERCENT
                          : SIGN_NONE;
}

/* Also as the one byte of Latin-1, and the narrow and thin ones. */
RECORD_FN bool is_unbroken_space(uint32_t code) {
  return code == 0xa0 || code == STRAY_BYTE + 0xa0 || code == 0x202f || code == 0x2009;
}

/* The character at one end of a text; of an empty one, NUL. */
RECORD_FN Character outer_character(Span text, bool is_last) {
  const uint8_t *end = text.bytes + text.size;
  Character none = {0, 0};
  if (!text.size)
    return none;
  if (!is_last)
    return character_at(text.bytes, end);
  for (uint32_t size = 2; end[-1] >= 0x80 && size <= LESSER(text.size, 4); size++)
    if (character_at(end - size, end).size == size)
      return character_at(end - size, end);
  return character_at(end - 1, end);
}

RECORD_FN void drop_outer(Span *text, Character character, bool is_last) {
  *text = span_of(text->bytes + (is_last ? 0 : character.size), text->size - character.size);
}

/* Takes a minus, or a sign and the space that parts it from the digits, off one end. */
RECORD_FN bool peel_end(Amount *amount, bool is_last) {
  Character outer = outer_character(amount->digits, is_last);
  UnitSign sign = unit_sign(outer.code);
  if (sign && !amount->sign && (is_last || sign != SIGN_PERCENT)) {
    amount->sign = sign;
    drop_outer(&amount->digits, outer, is_last);
    while (outer = outer_character(amount->digits, is_last),
           outer.code == ' ' || is_unbroken_space(outer.code))
      drop_outer(&amount->digits, outer, is_last);
    return true;
  }
  bool is_minus = outer.code == '-' || outer.code == MINUS_SIGN;
  if (amount->has_polarity || !(is_minus || (outer.code == '+' && !is_last)))
    return false;
  amount->has_polarity = true, amount->negative = is_minus;
  drop_outer(&amount->digits, outer, is_last);
  return true;
}

RECORD_FN bool peel_parentheses(Amount *amount) {
  Span text = amount->digits;
  if (amount->has_polarity || text.size < 2 || text.bytes[0] != '(' ||
      text.bytes[text.size - 1] != ')')
    return false;
  amount->has_polarity = amount->negative = true;
  amount->digits = span_of(text.bytes + 1, text.size - 2);
  return true;
}

RECORD_HOT bool has_digits_outermost(Span text) {
  return text.size && is_digit(text.bytes[0]) && is_digit(text.bytes[text.size - 1]);
}

/* Takes off at most one sign and one minus or plus, in either order. */
RECORD_FN Amount amount_of(Span text) {
  Amount amount = {text, SIGN_NONE, false, false};
  while (!has_digits_outermost(amount.digits) &&
         (peel_end(&amount, false) || peel_end(&amount, true) || peel_parentheses(&amount)))
    continue;
  return amount;
}

/* The digits before any fraction, as far as they are in groups as in 1,234,567 or 12,34,567. */
typedef struct {
  uint32_t size;
  Character mark;  /* of size 0 if there are no groups */
  uint32_t count;  /* of marks */
  bool is_address; /* such as 192.168.100.200 */
} DigitGrouping;

RECORD_FN uint32_t digit_run_size(Span text, uint32_t at) {
  uint32_t end = at;
  while (end < text.size && is_digit(text.bytes[end]))
    end++;
  return end - at;
}

RECORD_FN bool fits_a_byte(const uint8_t *three_digits) {
  return 100 * three_digits[0] + 10 * three_digits[1] + three_digits[2] - 111 * '0' <= UINT8_MAX;
}

RECORD_FN bool may_group_digits(uint32_t code) {
  return code == ',' || code == '.' || code == ' ' || code == '\'' || code == 0x2019 ||
         is_unbroken_space(code);
}

RECORD_FN DigitGrouping grouping_of(Span text) {
  const uint8_t *end = text.bytes + text.size;
  uint32_t at = digit_run_size(text, 0);
  DigitGrouping groups = {at, {0, 0}, 0, false};
  if (at == 0 || at > 3 || at == text.size || text.bytes[0] == '0')
    return groups;
  Character mark = character_at(text.bytes + at, end);
  bool are_bytes = at < 3 || fits_a_byte(text.bytes);
  for (uint32_t count = 1; may_group_digits(mark.code) && at < text.size &&
                           character_at(text.bytes + at, end).code == mark.code;
       count++) {
    uint32_t size = digit_run_size(text, at += mark.size);
    if (size != 3 && (size != 2 || mark.code != ','))
      break;
    are_bytes &= size == 3 && fits_a_byte(text.bytes + at);
    at += size;
    if (size == 3)
      groups.size = at, groups.mark = mark, groups.count = count;
  }
  groups.is_address =
      mark.code == '.' && groups.count == 3 && are_bytes && groups.size == text.size;
  return groups;
}
