/* The vector loop that prints rows of plain text, counts and short decimals. It spells the cells of
 * some rows a vector at a time, and then only has to join them. */
#pragma once

#include "backend/cpu/simd_doubles.h"

enum {
  MOST_CELLS = 16, /* in a row */
  CELL_ROWS = 32,
  CELL_ROOM = 32, /* a number's whole part ends half-way, where its mark goes */
  CELL_DIGITS = 15
};

typedef struct {
  Span spans[CELL_ROWS];
  uint8_t rooms[CELL_ROWS * CELL_ROOM + PADDING];
} CellColumn;

/* All but `decimals` and `fraction`, which has nine digits, are as put_short_decimal has them. */
typedef struct {
  U64s whole, fraction, decimals;
  U64s negative, missing, odd;
} ShortNumbers;

SIMD_FN ShortNumbers load_counts(const Result *result, size_t i) {
  const Words *counts = &result->counts;
  U64s words = counts->words ? load_spaced_words(counts->words + i * counts->stride, counts->stride)
                             : u64s_of(counts->constant);
  U64s missing = WHERE(words == 0) & flip_if(result->optional);
  U64s whole = ((words ^ result->flip) >> result->shift) + result->bias;
  if (result->step)
    whole += (u64s_places() + i) * result->step;
  return (ShortNumbers){whole & ~missing, .missing = missing};
}

SIMD_FN ShortNumbers load_decimals(const Result *result, size_t i) {
  const uint64_t most_carry = 2000000000;
  const ExactColumn *column = &result->column;
  LimbRange range = column->range;
  U64s traits = load_spaced_words(column_traits(column, i), column->stride);
  ShortNumbers numbers = {load_limbs(column, i, 0), .decimals = traits >> TRAIT_DECIMALS_SHIFT};
  numbers.missing = WHERE((traits & TRAIT_PRESENT) == 0) & flip_if(!result->zero_if_empty);
  numbers.odd = (traits & TRAIT_INFINITIES) | (numbers.whole + ((uint64_t)1 << 60)) >> 61 |
                EXCEEDS(numbers.decimals, u64s_of(DECIMAL_LIMB_DIGITS));
  if (range.low + range.count > 1) {
    U64s high = load_limbs(column, i, 1);
    numbers.odd |= (high + ((uint64_t)1 << 30)) >> 31;
    numbers.whole += high * DECIMAL_LIMB;
  }
  if (range.low < 0) {
    U64s low = load_limbs(column, i, -1);
    numbers.odd |= (low + ((uint64_t)1 << 60)) >> 61;
    numbers.fraction = low + most_carry * DECIMAL_LIMB;
    numbers.whole += divide_wide(&numbers.fraction, DECIMAL_LIMB) - most_carry;
  }
  numbers.negative = EXCEEDS(u64s_of(0), numbers.whole);
  U64s borrows = numbers.negative & ~WHERE(numbers.fraction == 0);
  numbers.fraction = u64s_choose(borrows, DECIMAL_LIMB - numbers.fraction, numbers.fraction);
  numbers.whole = (numbers.whole ^ numbers.negative) - numbers.negative + borrows;
  return numbers;
}

/* These give false unless all the values are plain. */
SIMD_FN bool spell_cells(const PrintStyle *style, ShortNumbers numbers, CellColumn *cells,
                         size_t nth) {
  if (any_set(numbers.odd | (numbers.missing & flip_if(style->says_na)) |
              WHERE(numbers.whole >= POWERS_OF_TEN[CELL_DIGITS])))
    return false;
  U64s start = CELL_ROOM / 2 - u64s_digit_counts(numbers.whole) + numbers.negative, words[4] = {0};
  if (any_set(EXCEEDS(numbers.whole, u64s_of(100000000 - 1))))
    words[0] = u64s_split_digits(divide_wide(&numbers.whole, 100000000));
  words[1] = u64s_split_digits(numbers.whole);
  if (any_set(numbers.decimals)) {
    words[2] = u64s_split_digits(divide(&numbers.fraction, 100)) | (style->decimal ^ '0');
    words[3] = divide(&numbers.fraction, 10), words[3] |= numbers.fraction << 8;
  }
#pragma GCC unroll 4
  for (unsigned k = 0; k < 4; k++)
    words[k] ^=
        EIGHT_ZEROS ^ (k < 2 ? u64s_up(numbers.negative & ('-' ^ '0'), 8 * start - 64 * (uint64_t)k)
                             : u64s_of(0));
  uint8_t *rooms = cells->rooms + nth * CELL_ROOM;
  U64s end = CELL_ROOM / 2 + numbers.decimals - ~WHERE(numbers.decimals == 0);
  store_rows(rooms, words, 4);
  store_spans(cells->spans + nth, u64s_places() * CELL_ROOM + (uintptr_t)rooms + start,
              (end - start) & ~numbers.missing);
  return true;
}

/* As is_plain_word. */
SIMD_FN bool are_plain_words(const PrintStyle *style, const Span *spans) {
  SpanVector text = load_spans(spans);
  U64s odd = EXCEEDS(text.sizes, u64s_of(16));
#pragma GCC unroll 2
  for (unsigned k = 0; k < 2; k++)
    odd |= (WHERE((U8s)text.words[k] < '-') | WHERE((U8s)text.words[k] == style->separator)) &
           u64s_masks(size_in_word(text.sizes, k));
  return !any_set(odd);
}

/* An empty string may have no bytes to read, so it gets those of its room. */
SIMD_FN bool take_cells(const PrintStyle *style, const Result *result, size_t i, CellColumn *cells,
                        size_t nth) {
  Span *spans = memcpy(cells->spans + nth, result->strings.spans + i, SIMD_RECORDS * sizeof(Span));
  bool may_quote = !result->is_number && !style->bare_value;
  if (!any_set(WHERE(load_sizes(result->strings.spans + i) == 0)) &&
      (!may_quote || are_plain_words(style, result->strings.spans + i)))
    return true;
  for (Span *span = spans; span < spans + SIMD_RECORDS; span++) {
    if (span->size ? may_quote && needs_quotes(style, *span) : style->says_na)
      return false;
    span->bytes = span->size ? span->bytes : cells->rooms;
  }
  return true;
}

SIMD_FN bool make_cells(const Print *job, size_t i, CellColumn *all, size_t nth) {
  for (uint32_t k = 0; k < job->result_count; k++) {
    const Result *result = &job->results[k];
    if (result->kind == RESULT_STRINGS ? !take_cells(&job->style, result, i, all + k, nth)
        : result->kind == RESULT_COUNTS
            ? !spell_cells(&job->style, load_counts(result, i), all + k, nth)
            : !spell_cells(&job->style, load_decimals(result, i), all + k, nth))
      return false;
  }
  return true;
}

/* As print_results. Gives the first row that did not fit, or `end`. */
SIMD_FN size_t join_cells(const Print *job, const CellColumn *all, size_t first, size_t end,
                          Sink *sink) {
  uint8_t *at = sink->bytes + sink->size, *last = sink->bytes + sink->room;
  for (size_t row = first; row < end; row++) {
    uint8_t *start = at;
    uint64_t line_end = job->style.line_end, line_end_size = job->style.line_end_size;
    if (job->has_prefix) {
      Span record = string_at(&job->prefixes, row);
      Span content = record_content(&job->prefix_dialect, record);
      if (content.size >= last - at)
        return row;
      put_span(&(Sink){at, 0, content.size}, content), at += content.size;
      line_end = load_word(content.bytes + content.size),
      line_end_size = record.size - content.size;
      *at++ = job->style.separator;
    }
    for (const CellColumn *cells = all; cells < all + job->result_count; cells++) {
      Span cell = cells->spans[row - first];
      if (UNLIKELY(cell.size + sizeof line_end >= (size_t)(last - at)))
        return row;
      memcpy(at, cell.bytes, CELL_ROOM);
      if (UNLIKELY(cell.size > CELL_ROOM))
        memcpy(at, cell.bytes, cell.size);
      at += cell.size, *at++ = job->style.separator;
    }
    store_bytes(--at, line_end, sizeof line_end), at += line_end_size;
    if (job->kept && job->kept[row] != TRUTH_TRUE)
      at = start;
    if (job->spans)
      job->spans[row] = span_of(start, (size_t)(at - start));
    sink->size = (size_t)(at - sink->bytes);
  }
  return end;
}

static bool cells_may_be_plain(const PrintStyle *style, const Result *result) {
  LimbRange range = result->column.range;
  if (result->type.kind != TYPE_TEXT || numbers_need_quotes(style, result))
    return false;
  if (result->kind != RESULT_EXACT)
    return result->kind == RESULT_COUNTS ||
           (result->strings.spans && result->strings_type.kind == TYPE_TEXT);
  return result->form == EXACT_VALUE && result->precision < 0 &&
         result->max_digits >= CELL_DIGITS + DECIMAL_LIMB_DIGITS && !range.binary &&
         range.low >= -1 && range.low + range.count <= 2;
}

FOR_SIMD static size_t print_rows_of_cells(const Print *arguments, size_t i, size_t end,
                                           Sink *shared) {
  Print job = *arguments;
  job.results = job.results ? job.results : &arguments->only;
  bool is_plain = job.result_count - 1 < MOST_CELLS && !job.style.binary && !job.bare;
  for (uint32_t k = 0; is_plain && k < job.result_count; k++)
    is_plain = cells_may_be_plain(&job.style, &job.results[k]);
  CellColumn cells[MOST_CELLS];
  Sink sink = *shared;
  while (is_plain) {
    size_t first = i;
    FOR_EACH_VECTOR(i, LESSER(first + CELL_ROWS, end)) {
      if (!make_cells(&job, i, cells, i - first))
        break;
    }
    i = join_cells(&job, cells, first, i, &sink);
    is_plain = i == first + CELL_ROWS;
  }
  shared->size = sink.size;
  return i;
}
