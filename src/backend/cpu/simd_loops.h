/* The vector loops for steps; those here recode words, hash keys and make picks. avx2.c and
 * avx512.c each include this after the vectors of their width. */
#pragma once

#include "backend/cpu/simd_arithmetic.h"
#include "backend/cpu/simd_compare.h"
#include "backend/cpu/simd_doubles.h"
#include "backend/cpu/simd_keys.h"
#include "backend/cpu/simd_locate.h"
#include "backend/cpu/simd_numbers.h"
#include "backend/cpu/simd_rows.h"
#include "backend/cpu/simd_times.h"

FOR_SIMD static size_t recode_loop(const void *arguments, size_t i, size_t end,
                                   StepThread *thread) {
  (void)thread;
  const RecodeWords job = *(const RecodeWords *)arguments;
  if (job.type.size != sizeof(uint64_t))
    return i;
  uint64_t sign = (uint64_t)1 << 63, reversal = flip_if(job.descending),
           is_float = flip_if(type_is_float(job.type));
  uint64_t flipped = is_float || type_is_signed(job.type) ? sign : 0;
  FOR_EACH_VECTOR(i, end) {
    U64s words = load_words((const uint64_t *)job.from + i);
    if (job.back)
      words ^= reversal;
    else if (is_float && any_set(WHERE(words == sign) |
                                 WHERE((words & ~sign) > float_infinity(float_format(TYPE_F64)))))
      break;
    words ^= flipped | (is_float & (-(words >> 63) ^ flip_if(job.back)));
    words ^= job.back ? 0 : reversal;
    memcpy((uint64_t *)job.to + i, &words, sizeof words);
  }
  return i;
}

/* As text_of, for short texts. */
SIMD_FN void load_texts(SpanVector spans, U64s words[2]) {
  words[0] = spans.words[0] & u64s_masks(spans.sizes);
  words[1] = (spans.words[1] & u64s_masks(u64s_greatest(spans.sizes, u64s_of(8)) - 8)) | spans.sizes
                                                                                             << 56;
}

FOR_SIMD static size_t hash_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  const HashKeys job = *(const HashKeys *)arguments;
  if (!job.values.spans)
    return i;
  FOR_EACH_VECTOR(i, end) {
    SpanVector spans = load_spans(job.values.spans + i);
    U64s key[4] = {0}, hash;
    load_texts(spans, key);
    store_rows(job.keys + i, key, 2);
    HASH_WORDS(hash, key[0], key[1], job.seed);
    store_halves(job.hashes + i, hash);
    U64s is_long = EXCEEDS(spans.sizes, u64s_of(SHORT_TEXT));
    for (unsigned k = any_set(is_long) ? 0 : SIMD_RECORDS; k < SIMD_RECORDS; k++)
      if (is_long[k])
        hash_key(&job, i + k, thread);
  }
  return i;
}

FOR_SIMD static size_t pick_loop(const void *arguments, size_t i, size_t end, StepThread *thread) {
  (void)thread;
  const LiftPicks job = *(const LiftPicks *)arguments;
  if (!job.values.spans || !job.numbers)
    return i;
  FOR_EACH_VECTOR(i, end) {
    SpanVector spans = load_spans(job.values.spans + i);
    NumberVector numbers = load_numbers(job.numbers + i);
    if (any_set((numbers.odd & ~numbers.missing) | EXCEEDS(spans.sizes, u64s_of(SHORT_TEXT)) |
                WHERE(numbers.digits >= POWERS_OF_TEN[ORDER_DIGITS])))
      break;
    U64s count = u64s_digit_counts(numbers.digits);
    U64s magnitude = (count - numbers.decimals - 1 + ORDER_PLACES) << ORDER_DIGIT_BITS |
                     numbers.digits * u64s_powers_of_ten(ORDER_DIGITS - count);
    magnitude &= WHERE(numbers.digits != 0);
    U64s places = job.rows.selection ? load_halves(job.rows.selection + i) : u64s_places() + i;
    U64s pick[4] = {((uint64_t)1 << 63) + (magnitude ^ numbers.negative) - numbers.negative,
                    (job.rows.first + PICK_FIRST_RECORD + places * job.rows.step) * 2};
    load_texts(spans, pick + 2);
    for (unsigned k = 0; k < PICK_WORDS; k++)
      pick[k] &= ~numbers.missing;
    store_rows(job.picks + i, pick, PICK_WORDS);
  }
  return i;
}

static SimdLoop *const SIMD_LOOPS[STEP_COUNT] = {[STEP_Locate] = locate_loop,
                                                 [STEP_ReadNumbers] = read_loop,
                                                 [STEP_Spread] = spread_loop,
                                                 [STEP_ExactOperation] = arithmetic_loop,
                                                 [STEP_ExactDivision] = division_loop,
                                                 [STEP_RecodeWords] = recode_loop,
                                                 [STEP_HashKeys] = hash_loop,
                                                 [STEP_LiftPicks] = pick_loop,
                                                 [STEP_CompareNumbers] = compare_numbers_loop,
                                                 [STEP_CompareTexts] = compare_texts_loop,
                                                 [STEP_ParseTimes] = times_loop,
                                                 [STEP_MoveTimes] = bins_loop,
                                                 [STEP_RoundToDoubles] = round_loop,
                                                 [STEP_RoundResults] = round_results_loop,
                                                 [STEP_SpellDoubles] = spell_loop,
                                                 [STEP_FoldSlots] = window_sums_loop};

FOR_SIMD static size_t produce_vectors(Producer producer, const void *arguments, size_t begin,
                                       size_t end, Sink *sink) {
  switch (producer) {
  case STEP_Print:
  case STEP_PrintSums:
  case STEP_PrintCounts:
    return print_rows_of_cells(arguments, begin, end, sink);
  case STEP_SpellTimes:
    return spell_dates(arguments, begin, end, sink);
  case STEP_MakeKeys:
    return make_keys(arguments, begin, end, sink);
  case STEP_MakeItems:
    return make_items(arguments, begin, end, sink);
  case STEP_MakeWindowItems:
    return make_window_items(arguments, begin, end, sink);
  case STEP_Collect:
    return collect_numbers(arguments, begin, end, sink);
  default:
    return begin;
  }
}
