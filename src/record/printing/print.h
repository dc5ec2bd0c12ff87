/* Writing a row of results, as text or as a binary record. */
#pragma once

#include "record/accumulators/product.h"

typedef enum {
  RESULT_STRINGS, /* values as they were read; an empty one is missing */
  RESULT_COUNTS,
  RESULT_EXACT
} ResultKind;

/* Word i is `words[i * stride]`, or `constant` without `words`. */
typedef struct {
  const uint64_t *words;
  uint32_t stride;
  uint64_t constant;
} Words;

RECORD_HOT uint64_t word_at(const Words *words, size_t i) {
  return words->words ? words->words[i * words->stride] : words->constant;
}

typedef struct {
  ResultKind kind;
  Type type;        /* to write */
  uint32_t subject; /* of its faults */
  Strings strings;
  Type strings_type; /* `type` itself, unless that is text */
  uint32_t longest;  /* of the strings, if they may be far longer than their records; else 0 */
  bool is_number;    /* the strings are numbers that we spelt, and are written as those are */
  /* RESULT_COUNTS: (word ^ flip) >> shift, plus `bias` and `step` a row. A word of 0 is missing
   * if `optional`. RESULT_EXACT: the count of terms, or a denominator. */
  Words counts;
  uint64_t flip, bias, step;
  uint32_t shift;
  bool optional;
  ExactForm form;
  ExactColumn column, squares;
  int precision;  /* or -1 */
  int max_digits; /* an EXACT_VALUE of more is written as a double */
  bool zero_if_empty;
  bool has_filler; /* what a missing value becomes in a binary number; else NaN, or a fault */
  uint64_t filler;
} Result;

typedef struct {
  bool binary;
  bool quoting;
  bool says_na;         /* for a missing value, where an empty field would shift the columns */
  bool bears_separator; /* text may hold it: a blank, or a tab in a key of several fields */
  bool bare_value;      /* text for the program's own use: one column, unquoted, with no line end */
  uint8_t separator, decimal;
  uint8_t line_end_size;
  uint32_t line_end;
} PrintStyle;

/* Rows with one result of the commonest kinds get code that is built for just that. */
typedef enum { PRINT_ANY, PRINT_SUM_AS_TEXT, PRINT_SUM_AS_WORD, PRINT_COUNT_AS_TEXT } PrintShape;

typedef struct {
  PrintStyle style;
  bool has_prefix; /* each row starts as one of these, whose line end it takes */
  Strings prefixes;
  Dialect prefix_dialect;
  const Result *results;
  uint32_t result_count;
  Result only; /* in place of `results`, for all shapes but PRINT_ANY */
  const uint8_t *bare;
  const Truth *kept; /* only rows that it calls true are written; may be NULL */
  Span *spans;       /* gets where each row went; may be NULL */
} Print;

/* Without quoting, whether the text would break its row. */
RECORD_HOT bool needs_quotes(const PrintStyle *style, Span text) {
  uint8_t terminator = style->line_end ? '\n' : '\0';
  uint8_t separator = style->bears_separator ? terminator : style->separator;
  uint64_t found = 0;
  for (uint32_t at = 0; at < text.size; at += 8) {
    uint64_t word = load_word(text.bytes + at),
             here = first_equal_byte(word, separator) | first_equal_byte(word, terminator);
    if (style->quoting)
      here |= first_equal_byte(word, '"') | first_equal_byte(word, '\r');
    found |= here & first_word_mask(text.size - at);
  }
  return found || (style->quoting && text.size &&
                   (text.bytes[0] == ' ' || text.bytes[text.size - 1] == ' '));
}

RECORD_HOT FaultKind put_text(Sink *sink, const PrintStyle *style, Span text) {
  if (style->bare_value || LIKELY(!needs_quotes(style, text))) {
    put_span(sink, text);
    return FAULT_NONE;
  }
  if (!style->quoting)
    return FAULT_NEEDS_QUOTING;
  put_byte(sink, '"');
  for (uint32_t at = 0; at < text.size; at++) {
    if (text.bytes[at] == '"')
      put_byte(sink, '"');
    put_byte(sink, text.bytes[at]);
  }
  put_byte(sink, '"');
  return FAULT_NONE;
}

RECORD_HOT FaultKind put_missing(Sink *sink, const PrintStyle *style, const Result *result) {
  Type type = result->type;
  if (style->bare_value) /* it gets its filler, or its fault, when it is printed */
    return FAULT_NONE;
  if (type.kind == TYPE_TEXT) {
    put_word(sink, 'N' | 'A' << 8, 2 * style->says_na);
    return FAULT_NONE;
  }
  uint64_t bits = result->has_filler ? result->filler : float_nan(float_format(type.kind));
  for (uint32_t at = 0; at < type.size; at += 8)
    put_word(sink, type_is_numeric(type) ? bits : 0, LESSER(type.size - at, 8));
  return result->has_filler || !type_is_integer(type) ? FAULT_NONE : FAULT_MISSING_INTEGER;
}

RECORD_HOT FaultKind put_integer(Sink *sink, Type type, int128 value) {
  int128 limit = (int128)1 << (8 * type.size - type_is_signed(type));
  put_word(sink, (uint64_t)value, type.size);
  return value < limit && value >= (type_is_signed(type) ? -limit : 0) ? FAULT_NONE
                                                                       : FAULT_DOES_NOT_FIT;
}

RECORD_HOT void put_as_text(Sink *sink, Type type, Span value, uint8_t decimal) {
  uint64_t bits = load_prefix(value.bytes, type.size);
  if (!type_is_numeric(type)) {
    put_span(sink, without_padding(type, value));
  } else if (type_is_integer(type)) {
    Number number = number_from_bits(type, bits);
    put_whole(sink, number.negative ? -(int128)number.digits : (int128)number.digits);
  } else if (!binary_is_missing(type, bits)) {
    float_put_shortest(sink, bits, float_format(type.kind), decimal);
  }
}

/* Whether text of 1 to 16 bytes plainly needs no quotes. All that may, but for the separator, is
 * below the hyphen. */
RECORD_HOT bool is_plain_word(const PrintStyle *style, Span text) {
  uint64_t first = load_word(text.bytes), second = load_word(text.bytes + 8);
  first = ((first - EACH_BYTE('-')) & ~first) | first_equal_byte(first, style->separator);
  second = ((second - EACH_BYTE('-')) & ~second) | first_equal_byte(second, style->separator);
  return !(((first & first_word_mask(text.size)) | (second & second_word_mask(text.size))) &
           EACH_BYTE(0x80));
}

RECORD_HOT FaultKind put_string(Sink *sink, const PrintStyle *style, const Result *result,
                                Span value) {
  if (result->is_number
          ? value.size > 0
          : LIKELY(value.size - 1 < 16 && result->type.kind == TYPE_TEXT &&
                   result->strings_type.kind == TYPE_TEXT && is_plain_word(style, value))) {
    put_span(sink, value);
    return FAULT_NONE;
  }
  if (!value.size || (UNLIKELY(style->says_na) && type_is_float(result->strings_type) &&
                      binary_is_missing(result->strings_type, load_word(value.bytes))))
    return put_missing(sink, style, result);
  if (result->type.kind == TYPE_TEXT && type_is_numeric(result->strings_type)) {
    put_as_text(sink, result->strings_type, value, style->decimal);
    return FAULT_NONE;
  }
  value = without_padding(result->strings_type, value);
  if (result->type.kind == TYPE_TEXT)
    return put_text(sink, style, value);
  if (value.size > result->type.size)
    return FAULT_DOES_NOT_FIT;
  put_span(sink, value);
  for (uint32_t at = value.size; at < result->type.size; at++)
    put_byte(sink, 0);
  return FAULT_NONE;
}

RECORD_HOT FaultKind put_nearest(Sink *sink, const PrintStyle *style, Type type, const Exact *exact,
                                 StepThread *thread) {
  FloatFormat format = float_format(type.kind == TYPE_TEXT ? TYPE_F64 : type.kind);
  uint64_t bits = exact_nearest(exact, format, thread->scratch);
  if (type.kind == TYPE_TEXT)
    float_put_shortest(sink, bits, format, style->decimal);
  else
    put_word(sink, bits, type.size);
  if (LIKELY((bits & ~float_sign(format)) != float_infinity(format)))
    return FAULT_NONE;
  return type.kind == TYPE_TEXT || type.kind == TYPE_F64 ? FAULT_OVERFLOW : FAULT_DOES_NOT_FIT;
}

RECORD_COLD FaultKind put_infinity(Sink *sink, Type type, ExactForm form, int sign) {
  if (!sign || form >= EXACT_VARIANCE)
    return FAULT_UNDEFINED_RESULT;
  if (type_is_integer(type))
    return FAULT_DOES_NOT_FIT;
  if (type.kind == TYPE_TEXT)
    float_put_shortest(sink, float_signed_infinity(float_format(TYPE_F64), sign),
                       float_format(TYPE_F64), '.');
  else
    put_word(sink, float_signed_infinity(float_format(type.kind), sign), type.size);
  return FAULT_NONE;
}

/* Whether a form with squares has enough terms, and a divisor that is not 0. */
RECORD_HOT bool has_value(const Result *result, size_t row, uint64_t count) {
  if (count < 2)
    return form_is_of_population(result->form);
  return result->form < EXACT_RATIO || *column_traits(&result->squares, row) & TRAIT_INFINITIES ||
         column_sign(&result->squares, row);
}

RECORD_HOT FaultKind put_exact(Sink *sink, const PrintStyle *style, const Result *result,
                               size_t row, StepThread *thread) {
  uint64_t traits = *column_traits(&result->column, row);
  Exact exact = exact_of(&result->column, row);
  if (result->form != EXACT_VALUE) {
    exact.form = result->form;
    exact.count = word_at(&result->counts, row);
    if (result->form >= EXACT_VARIANCE) {
      exact.squares = column_limbs(&result->squares, row);
      exact.squares_range = result->squares.range;
      traits = has_value(result, row, exact.count) ? traits : 0;
    }
  }
  if (UNLIKELY(!(traits & TRAIT_PRESENT)) && !result->zero_if_empty)
    return put_missing(sink, style, result);
  if (UNLIKELY(traits & TRAIT_INFINITIES)) {
    Sink copy = *sink; /* so that the sink itself can stay in registers */
    FaultKind fault = put_infinity(&copy, result->type, result->form, infinity_sign(traits));
    *sink = copy;
    return fault;
  }
  if (type_is_integer(result->type)) {
    int128 value;
    return exact_integer(&exact, &value, thread->scratch) ? put_integer(sink, result->type, value)
                                                          : FAULT_DOES_NOT_FIT;
  }
  if (result->type.kind == TYPE_TEXT && result->precision >= 0)
    exact_put_fixed(sink, &exact, result->precision, style->decimal, thread->scratch);
  else if (result->type.kind != TYPE_TEXT || result->form != EXACT_VALUE ||
           exact.sum_range.binary ||
           !exact_put_decimal(sink, exact.sum, exact.sum_range, traits_decimals(traits),
                              result->max_digits, style->decimal, thread->scratch))
    return put_nearest(sink, style, result->type, &exact, thread);
  return FAULT_NONE;
}

RECORD_HOT FaultKind put_count(Sink *sink, const PrintStyle *style, const Result *result,
                               size_t row, StepThread *thread) {
  uint64_t word = word_at(&result->counts, row);
  uint64_t count = ((word ^ result->flip) >> result->shift) + result->bias + row * result->step;
  if (!word && result->optional)
    return put_missing(sink, style, result);
  if (type_is_integer(result->type))
    return put_integer(sink, result->type, count);
  if (result->type.kind == TYPE_TEXT) {
    put_unsigned(sink, count);
    return FAULT_NONE;
  }
  int64_t limbs[2] = {(int64_t)(count % DECIMAL_LIMB), (int64_t)(count / DECIMAL_LIMB)};
  Exact exact = {EXACT_VALUE, limbs, {0, 2, false}, NULL, {0, 0, false}, 1};
  return put_nearest(sink, style, result->type, &exact, thread);
}

/* Whether a number just written holds the separator: a decimal comma in a table of commas. */
RECORD_HOT bool numbers_need_quotes(const PrintStyle *style, const Result *result) {
  return style->decimal == style->separator && style->quoting &&
         (result->kind == RESULT_EXACT || result->is_number ||
          (result->kind == RESULT_STRINGS && type_is_float(result->strings_type)));
}

RECORD_HOT void print_results(const Print *job, const Result *results, uint32_t result_count,
                              bool plain, size_t row, Sink *sink, StepThread *thread) {
  const PrintStyle *style = &job->style;
  size_t start = sink->size;
  uint64_t line_end = style->line_end;
  unsigned line_end_size = style->line_end_size;
  if (job->has_prefix) {
    Span record = string_at(&job->prefixes, row);
    Span content = record_content(&job->prefix_dialect, record);
    put_span(sink, content);
    line_end_size = record.size - content.size;
    line_end = load_word(content.bytes + content.size);
  }
  bool bare = !plain && job->bare && job->bare[row];
  for (uint32_t column = 0; column < result_count; column++) {
    const Result *result = &results[column];
    if (!style->binary && (column || job->has_prefix))
      put_byte(sink, style->separator);
    bool quotes = !plain && UNLIKELY(numbers_need_quotes(style, result)) && !bare;
    if (quotes)
      put_byte(sink, '"');
    FaultKind fault = UNLIKELY(bare)                 ? put_missing(sink, style, result)
                      : result->kind == RESULT_EXACT ? put_exact(sink, style, result, row, thread)
                      : result->kind == RESULT_COUNTS
                          ? put_count(sink, style, result, row, thread)
                          : put_string(sink, style, result, string_at(&result->strings, row));
    if (quotes)
      put_byte(sink, '"');
    if (UNLIKELY(fault))
      report(thread, row, fault, result->subject);
  }
  put_word(sink, line_end, line_end_size);
  if (!plain && job->spans)
    job->spans[row] = span_of(thread->place, sink->size - start);
}

#ifndef __CUDACC__
RECORD_FN PrintShape print_shape(const Print *job, const Result *first) {
  if (job->result_count != 1 || job->bare || job->kept || job->spans ||
      numbers_need_quotes(&job->style, first))
    return PRINT_ANY;
  bool as_text = first->type.kind == TYPE_TEXT;
  if (first->kind == RESULT_COUNTS && as_text)
    return PRINT_COUNT_AS_TEXT;
  if (first->kind != RESULT_EXACT || first->form != EXACT_VALUE || first->precision >= 0 ||
      first->column.range.binary)
    return PRINT_ANY;
  return as_text                                                                ? PRINT_SUM_AS_TEXT
         : type_is_integer(first->type) && first->type.size == sizeof(uint64_t) ? PRINT_SUM_AS_WORD
                                                                                : PRINT_ANY;
}
#endif

/* Tells the compiler what the shape implies. */
RECORD_HOT void print_shaped(const Print *job, PrintShape shape, size_t row, Sink *sink,
                             StepThread *thread) {
  const Result *only = &job->only;
  ASSUME(only->kind == (shape == PRINT_COUNT_AS_TEXT ? RESULT_COUNTS : RESULT_EXACT));
  ASSUME(shape == PRINT_SUM_AS_WORD ? type_is_integer(only->type) : only->type.kind == TYPE_TEXT);
  if (shape != PRINT_COUNT_AS_TEXT) {
    ASSUME(only->form == EXACT_VALUE);
    ASSUME(only->precision < 0);
    ASSUME(!only->column.range.binary);
  }
  print_results(job, only, 1, true, row, sink, thread);
}

RECORD_HOT void print_row(const Print *job, size_t row, Sink *sink, StepThread *thread) {
  if (!job->kept || job->kept[row] == TRUTH_TRUE)
    print_results(job, job->results, job->result_count, false, row, sink, thread);
  else if (job->spans)
    job->spans[row] = span_of(thread->place, 0);
}

typedef Print PrintSums, PrintWords, PrintCounts;

RECORD_HOT void print_sum(const Print *job, size_t row, Sink *sink, StepThread *thread) {
  print_shaped(job, PRINT_SUM_AS_TEXT, row, sink, thread);
}

RECORD_HOT void print_word(const Print *job, size_t row, Sink *sink, StepThread *thread) {
  print_shaped(job, PRINT_SUM_AS_WORD, row, sink, thread);
}

RECORD_HOT void print_count(const Print *job, size_t row, Sink *sink, StepThread *thread) {
  print_shaped(job, PRINT_COUNT_AS_TEXT, row, sink, thread);
}
