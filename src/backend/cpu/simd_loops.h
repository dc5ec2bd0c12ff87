/* The vector loops for steps; those here locate fields, and make keys and picks. avx2.c and
 * avx512.c each include this after the vectors of their width. */
#pragma once

#include "backend/cpu/simd_arithmetic.h"
#include "backend/cpu/simd_compare.h"
#include "backend/cpu/simd_doubles.h"
#include "backend/cpu/simd_keys.h"
#include "backend/cpu/simd_numbers.h"
#include "backend/cpu/simd_rows.h"
#include "backend/cpu/simd_times.h"

/* Not 0 for records that may be bare, or may be the header in quotes. */
SIMD_FN U64s odd_quoted_openings(const Locate *job, U64s start, U64s content_end) {
  U64s words = u64s_at(start), is_quoted = WHERE((words & 0xff) == '"');
  U64s opening = u64s_down(words, is_quoted & 8) & 0xff, odd = WHERE(opening == '"');
  U64s suspect = WHERE(opening == (uint64_t)job->header_opening);
  for (unsigned k = any_set(suspect) ? 0 : SIMD_RECORDS; k < SIMD_RECORDS; k++)
    odd[k] |=
        repeats_header(job->header, span_of((const uint8_t *)start[k], content_end[k] - start[k]));
  return odd;
}

/* Gives false, perhaps after some harmless work, unless all the records are plain but for quotes.
 */
SIMD_FN bool locate_vector(const Locate *job, size_t i, bool has_quotes) {
  uint32_t width = job->dialect.width;
  const uint32_t *ends = job->marks.ends + i, *offsets = job->marks.offsets + ends[-1] + 1;
  if (any_set(load_halves(ends) - load_halves(ends - 1) - width))
    return false;
  U64s origin = u64s_of((uintptr_t)job->bytes);
  U64s last = origin + load_spaced_halves(offsets + width - 1, width);
  U64s start = u64s_after(origin + offsets[-1], last) + 1;
  /* Each record's last two bytes, and the first of the next. */
  U64s seam = u64s_at(last - 1);
  U64s opening = u64s_after(u64s_of(job->bytes[offsets[-1] + 1]), seam >> 16 & 0xff);
  U64s size = last + 1 - start, content_end = last + WHERE((seam & 0xffff) == ('\r' | '\n' << 8));
  U64s odd = EXCEEDS(u64s_of(' ' + 1), opening) | WHERE(opening == job->dialect.separator) |
             WHERE(opening == 0xef) | EXCEEDS(size, u64s_of(MAX_TABLE_RECORD)) |
             (WHERE(opening == (uint64_t)job->header_opening) &
              WHERE(content_end - start == job->header.size));
  if (has_quotes)
    odd |= odd_quoted_openings(job, start, content_end);
  if (job->dialect.ends_empty)
    odd |= origin + load_spaced_halves(offsets + width - 2, width) + 1 - content_end;
  for (uint32_t field = 0; field < job->field_count; field++) {
    uint32_t column = job->fields[field].column;
    if (column == COMPUTED)
      continue;
    U64s first = column ? origin + load_spaced_halves(offsets + column - 1, width) + 1 : start;
    U64s after =
        column + 1 < width ? origin + load_spaced_halves(offsets + column, width) : content_end;
    Span *values = job->values + field * job->stride + i;
    store_spans(values, first, after - first);
    if (!has_quotes && !job->marks.may_have_spaces)
      continue;
    U64s front = u64s_at(first) & 0xff, back = u64s_at(after - 1) & 0xff;
    if (!has_quotes)
      odd |= WHERE(front == ' ') | WHERE(back == ' ');
    else if (any_set(EXCEEDS(u64s_of('"' + 1), front) | EXCEEDS(u64s_of('"' + 1), back)))
      for (unsigned k = 0; k < SIMD_RECORDS; k++)
        values[k] = unquote(job, values[k]);
  }
  if (any_set(odd))
    return false;
  store_spans(job->records + i, start, size);
  store_halves(job->kept + i, u64s_of(1));
  memset(job->bare + i, 0, SIMD_RECORDS);
  return true;
}

FOR_SIMD static size_t locate_loop(const void *arguments, size_t i, size_t end,
                                   StepThread *thread) {
  (void)thread;
  const Locate job = *(const Locate *)arguments;
  uint32_t width = job.dialect.width;
  bool is_plain = job.marks.ends && !job.joined && !job.comments.size && !job.chosen &&
                  job.marks.damage == UINT32_MAX && job.dialect.terminator == '\n';
  for (uint32_t field = 0; field < job.field_count; field++)
    is_plain &= job.fields[field].column < width || job.fields[field].column == COMPUTED;
  /* The first record has no bytes before it to look at. */
  if (!is_plain || !width || !i)
    return i;
  FOR_EACH_VECTOR(i, end) {
    if (job.unescaped ? !locate_vector(&job, i, true) : !locate_vector(&job, i, false))
      break;
  }
  return i;
}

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
  if (job.rows.selection)
    return i;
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
    U64s pick[4] = {
        ((uint64_t)1 << 63) + (magnitude ^ numbers.negative) - numbers.negative,
        (job.rows.first + i * job.rows.step + PICK_FIRST_RECORD + u64s_places() * job.rows.step) *
            2};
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
