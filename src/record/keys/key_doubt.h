/* Values that a key of no type refuses: they may mean several things, and as text they would sort
 * wrongly. The reader of times tells of its own, such as 01/02/2024. */
#pragma once

#include "record/numbers/number.h"

/* Whether text that is no number with the marks in force would be one with others, as 1,234, 12,5
 * and 1 234 would. */
RECORD_FN bool looks_like_number(Span text) {
  text = amount_of(text).digits;
  DigitGrouping groups = grouping_of(text);
  if (groups.size == 0 || groups.size == text.size)
    return groups.count && !groups.is_address;
  uint8_t decimal = text.bytes[groups.size];
  uint32_t fraction = digit_run_size(text, groups.size + 1);
  return (decimal == ',' || decimal == '.') && decimal != groups.mark.code && fraction &&
         groups.size + 1 + fraction == text.size;
}
