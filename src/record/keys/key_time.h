/* Times as key bytes, exact at any length of fraction. */
#pragma once

#include "record/keys/key_number.h"
#include "record/times/time_read.h"

RECORD_HOT const TimeFormat *ordering_time_format(const Ordering *ordering) {
  return (const TimeFormat *)ordering_block(ordering, ordering->time_format_at);
}

RECORD_HOT const Zone *ordering_zone(const Ordering *ordering) {
  return (const Zone *)ordering_block(ordering, ordering->zone_at);
}

/* The key of the fraction as a number. */
RECORD_COLD void long_fraction_put(Sink *sink, Span text, uint32_t start, bool descending) {
  Span fraction = span_of(text.bytes + start, digit_run_size(text, start));
  Marks none = {-1, -1};
  Number number = leading_number_read(none, fraction).number;
  number.exponent -= (int32_t)fraction.size;
  number_key_put(sink, number, fraction, descending);
}

RECORD_HOT void fraction_key_put(Sink *sink, TimeReading reading, Span text, bool descending) {
  if (UNLIKELY(reading.long_fraction)) {
    Sink apart = *sink; /* lets the caller's sink stay in registers */
    long_fraction_put(&apart, text, reading.long_fraction, descending);
    sink->size = apart.size;
    return;
  }
  Number nanos = {reading.time.nanos, -9, 0, NUMBER_FINITE, false};
  number_key_put(sink, nanos, text, descending);
}

/* Under `:t`: the seconds from 1970 and then the fraction, each as a number. */
RECORD_HOT void time_key_put(Sink *sink, TimeReading reading, Span text, bool descending) {
  Type type = {TYPE_I64, sizeof(int64_t)};
  number_key_put(sink, integer_from_bits(type, (uint64_t)reading.time.seconds), text, descending);
  fraction_key_put(sink, reading, text, descending);
}

/* Under a key of no type: HEAD_TIME, the seconds from before the year 0 in five bytes, and the
 * fraction. */
RECORD_HOT void untyped_time_put(Sink *sink, TimeReading reading, Span text, bool descending) {
  uint64_t seconds = (uint64_t)(reading.time.seconds + ((int64_t)1 << 36)) ^ flip_if(descending);
  put_word(sink, HEAD_TIME | swap_bytes(seconds << 24) << 8, 6);
  fraction_key_put(sink, reading, text, descending);
}
