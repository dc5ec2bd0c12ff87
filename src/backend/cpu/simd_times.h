/* The vector loops for times. */
#pragma once

#include "backend/cpu/simd_numbers.h"

/* Nine to eleven digits, as usual_seconds_read takes them. */
FOR_SIMD static size_t seconds_loop(const void *arguments, size_t i, size_t end,
                                    StepThread *thread) {
  (void)thread;
  const ParseTimes job = *(const ParseTimes *)arguments;
  if (job.format || !job.values.spans || job.type.kind != TYPE_TEXT || job.style->missing[0])
    return i;
  FOR_EACH_VECTOR(i, end) {
    SpanVector text = load_spans(job.values.spans + i);
    U64s rest = text.sizes - 8;
    if (any_set(EXCEEDS(u64s_of(1), rest) | EXCEEDS(rest, u64s_of(3))))
      break;
    U64s first = text.words[0],
         last = u64s_down(first, 8 * rest) | u64s_up(text.words[1], 64 - 8 * rest);
    if (any_set(NON_DIGIT_BYTES(first) | NON_DIGIT_BYTES(last) | WHERE((first & 0xff) == '0')))
      break;
    U64s seconds = halves_product(digits_values(first ^ EACH_BYTE('0'), rest), u64s_of(100000000)) +
                   digits_values(last ^ EACH_BYTE('0'), u64s_of(8));
    store_rows(job.times + i, (U64s[4]){seconds}, 2);
  }
  return i;
}

/* Leaves the remainders of values below 2^31, and gives the quotients. */
SIMD_FN U64s divide(U64s *values, uint32_t divisor) {
  int shift = 31 + 64 - leading_zeros(divisor - 1);
  U64s quotients = halves_product(*values, u64s_of(((uint64_t)1 << shift) / divisor + 1)) >> shift;
  *values -= halves_product(quotients, u64s_of(divisor));
  return quotients;
}

/* As date_of_day and digits_of_pairs: the eight digits of each date. */
SIMD_FN U64s date_digits(U64s days) {
  U64s quarters = 4 * (days + DAYS_BEFORE_1970) + 3;
  U64s centuries = divide(&quarters, DAYS_IN_400_YEARS);
  quarters |= 3;
  U64s years = divide(&quarters, 1461), fifths = (quarters >> 2) * 5 + 461;
  U64s months = divide(&fifths, 153), is_early = EXCEEDS(months, u64s_of(12));
  years -= is_early;
  U64s is_new_century = WHERE(years == 100);
  U64s pairs = (centuries - is_new_century - YEARS_BEFORE_0 / 100) |
               (years & ~is_new_century) << 16 | (months - (is_early & 12)) << 32 |
               (divide(&fifths, 5) + 1) << 48;
  U64s tens = pairs * 103 >> 10 & 0x000f000f000f000fU;
  return ((pairs - tens * 10) << 8 | tens) + EACH_BYTE('0');
}

/* Days, months and years in UTC, from 1970 to 9999. */
FOR_SIMD static size_t spell_dates(const SpellTimes *job, size_t i, size_t end, Sink *sink) {
  if (job->zone || job->cut > CUT_DAY)
    return i;
  size_t size = job->cut == CUT_YEAR ? 4 : job->cut == CUT_MONTH ? 7 : 10;
  FOR_EACH_VECTOR(i, end) {
    U64s units = load_of_pairs(job->times + i, 0) >> 7; /* a day has 675 */
    if (any_set(EXCEEDS(units, u64s_of(253402300799 >> 7))) ||
        sink->size + SIMD_RECORDS * size > sink->room)
      break;
    U64s digits = date_digits(divide(&units, DAY >> 7));
    U64s first = (digits & UINT32_MAX) | (digits >> 32 & 0xffff) << 40 | 0x2d00002d00000000U;
    U64s second = digits >> 48;
    uint8_t *place = sink_claim(sink, SIMD_RECORDS * size);
    store_spans(job->texts + i, (uintptr_t)place + halves_product(u64s_places(), u64s_of(size)),
                u64s_of(size));
#pragma GCC unroll 8
    for (unsigned k = 0; k < SIMD_RECORDS; k++, place += size)
      store_bytes(place, first[k], 8), store_bytes(place + 8, second[k], 8);
  }
  return i;
}
