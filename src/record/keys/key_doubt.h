/* Values that a key of no type refuses: they are not numbers, and as text they would sort wrongly.
 */
#pragma once

#include "record/numbers/number.h"

typedef struct {
  uint32_t size, value; /* the value is right for up to nine digits */
} DigitRun;

RECORD_FN uint8_t byte_or_nul(Span text, uint32_t at) {
  return at < text.size ? text.bytes[at] : 0;
}

RECORD_FN DigitRun digit_run(Span text, uint32_t at) {
  DigitRun run = {0, 0};
  for (; is_digit(byte_or_nul(text, at + run.size)); run.size++)
    run.value = run.value * 10 + (uint32_t)(text.bytes[at + run.size] - '0');
  return run;
}

/* The month in a date, as digits or as the three letters of an English name. */
RECORD_FN DigitRun date_middle(Span text, uint32_t at) {
  for (uint32_t month = 0; month < 12 && !is_digit(byte_or_nul(text, at)); month++) {
    const char *name = &"JANFEBMARAPRMAYJUNJULAUGSEPOCTNOVDEC"[3 * month];
    DigitRun run = {0, month + 1};
    while (run.size < 3 && ascii_upper(byte_or_nul(text, at + run.size)) == (uint8_t)name[run.size])
      run.size++;
    if (run.size == 3)
      return run;
  }
  DigitRun run = digit_run(text, at);
  run.value = run.size > 2 ? 0 : run.value;
  return run;
}

RECORD_FN bool is_day(DigitRun run) { return run.size <= 3 && run.value >= 1 && run.value <= 31; }

/* Such text, as 2024-01-31, sorts rightly. */
RECORD_HOT bool begins_with_iso_date(Span text) {
  return text.size >= 10 && NON_DIGIT_BYTES(load_word(text.bytes)) == 0x8000008000000000U &&
         text.bytes[4] == '-' && text.bytes[7] == '-' && is_digit(text.bytes[9]);
}

/* As 31/01/2024, 1-31-24, 31.01.24, 31 Jan 2024 and 2024/1/31 do, perhaps with a time after. */
RECORD_FN bool looks_like_date(Span text) {
  DigitRun first = digit_run(text, 0);
  uint8_t mark = byte_or_nul(text, first.size);
  if (mark != '/' && mark != '-' && mark != '.' && mark != ' ')
    return false;
  DigitRun second = date_middle(text, first.size + 1);
  uint32_t at = first.size + 1 + second.size;
  DigitRun third = digit_run(text, at + 1);
  uint8_t after = byte_or_nul(text, at + 1 + third.size);
  if (!is_day(second) || byte_or_nul(text, at) != mark || (mark == ' ' && second.size != 3) ||
      (after && after != ' ' && after != 'T' && after != ':' && after != ','))
    return false;
  if (first.size == 4)
    return mark != '.' && second.value <= 12 && third.size <= 2 && is_day(third) &&
           (second.size != 2 || third.size != 2);
  bool like_a_version = mark == '.' && (first.size == 1 || second.size == 1);
  return first.size <= 2 && is_day(first) && LESSER(first.value, second.value) <= 12 &&
         (third.size == 4 || (third.size == 2 && !like_a_version));
}

/* The size of a mark that may group digits, or 0: a comma, point, apostrophe or space, the last two
 * also in their typographic forms. */
RECORD_FN uint32_t group_mark_size(Span text, uint32_t at) {
  uint8_t byte = byte_or_nul(text, at), next = byte_or_nul(text, at + 1);
  uint8_t last = byte_or_nul(text, at + 2);
  if (byte == ',' || byte == '.' || byte == '\'' || byte == ' ' || byte == 0xa0)
    return 1;
  if (byte == 0xc2 && next == 0xa0)
    return 2;
  return byte == 0xe2 && next == 0x80 && (last == 0xaf || last == 0x89 || last == 0x99) ? 3 : 0;
}

/* As 1,234.50, 1.234,50, 12,34,567 and 12,5 do, but not an IPv4 address. The text must not be a
 * number in the style that is in force. */
RECORD_FN bool looks_like_number(Span text) {
  uint32_t at = text.bytes[0] == '-' || text.bytes[0] == '+', groups = 0;
  DigitRun run = digit_run(text, at);
  if (run.size == 0)
    return false;
  bool may_group = run.size <= 3 && text.bytes[at] != '0';
  uint32_t largest = run.value;
  at += run.size;
  uint8_t mark = byte_or_nul(text, at);
  for (uint32_t size; may_group && byte_or_nul(text, at) == mark; groups++) {
    size = group_mark_size(text, at);
    run = digit_run(text, at + size);
    bool is_lakh = run.size == 2 && mark == ',' && byte_or_nul(text, at + size + 2) == mark;
    if (size == 0 || (run.size != 3 && !is_lakh))
      break;
    largest = GREATER(largest, run.value);
    at += size + run.size;
  }
  if (at == text.size)
    return groups && !(mark == '.' && groups == 3 && largest <= 255);
  uint8_t decimal = text.bytes[at];
  run = digit_run(text, at + 1);
  return (decimal == ',' || decimal == '.') && !(groups && decimal == mark) && run.size &&
         at + 1 + run.size == text.size;
}
