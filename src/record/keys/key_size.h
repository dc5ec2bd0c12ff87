/* Sizes such as 900 KB, 1.5G and 2MiB, for `:h` on a column. They order as GNU's -h has it: by
 * sign, then unit, then value. */
#pragma once

#include "record/keys/key_number.h"

RECORD_FN bool drop_last_letter(Span *text, uint8_t letter) {
  bool found = text->size && ascii_upper(text->bytes[text->size - 1]) == letter;
  text->size -= found;
  return found;
}

/* Gives false, and writes nothing, unless all of the text is a size. A small letter is a unit only
 * if it is k, before a B, or under `f`: 100m may be a tenth. And 1.5B and $2B are billions, not
 * bytes. */
RECORD_FN bool size_key_put(Sink *sink, const Key *key, const NumberStyle *style, Span text) {
  bool names_bytes = drop_last_letter(&text, 'B'), is_binary = drop_last_letter(&text, 'I');
  uint8_t unit = text.size ? text.bytes[text.size - 1] : 0;
  int rank = unit_rank(names_bytes || key->folds ? ascii_upper(unit) : unit);
  text.size -= rank != 0;
  Number number = number_parse(style, text);
  if (number.kind != NUMBER_FINITE || (is_binary && !rank))
    return false;
  bool has_fraction = number.exponent < 0 && number.exponent > -NUMBER_HELD_DIGITS &&
                      number.digits % POWERS_OF_TEN[-number.exponent];
  if (names_bytes && !rank && (has_fraction || amount_of(text).sign))
    return false;
  put_byte(sink, number_head(number.digits ? rank : 0, number.negative != key->descending));
  number_key_put(sink, number, text, key->descending);
  return true;
}
