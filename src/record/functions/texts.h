/* The functions on text. An empty text is missing. They count UTF-8 characters, and a byte that is
 * none counts as one. */
#pragma once

#include "record/functions/integers.h"
#include "record/text/letter_case.h"

/* Values as text: without the zeros that pad a binary field, and empty if they are --na tokens. */
typedef struct {
  Strings values;
  Type type;
  const NumberStyle *style;
  Span *texts;
} ReadTexts;

RECORD_HOT void read_text(const ReadTexts *job, size_t row, StepThread *thread) {
  (void)thread;
  Span text = without_padding(job->type, string_at(&job->values, row));
  job->texts[row] = span_of(text.bytes, text_is_missing(job->style, text) ? 0 : text.size);
}

typedef struct {
  Strings texts;
  ExactColumn lengths;
} MeasureTexts;

RECORD_HOT void measure_text(const MeasureTexts *job, size_t row, StepThread *thread) {
  (void)thread;
  Span text = string_at(&job->texts, row);
  integer_store(&job->lengths, row, text.size, character_count(text));
}

typedef struct {
  Strings texts;
  Integers starts; /* from 1, or back from -1 */
  Integers lengths;
  Span *parts;
} TakeSubstrings;

RECORD_HOT void take_substring(const TakeSubstrings *job, size_t row, StepThread *thread) {
  (void)thread;
  Span text = string_at(&job->texts, row);
  int64_t start = integer_at(&job->starts, row), length = integer_at(&job->lengths, row);
  if (start == NO_INTEGER || length < 0)
    start = length = 0;
  start += start < 0 ? (int64_t)character_count(text) : -1;
  uint32_t skipped = characters_size(text, (uint64_t)GREATER(start, 0));
  Span rest = span_of(text.bytes + skipped, text.size - skipped);
  job->parts[row] =
      span_of(rest.bytes, characters_size(rest, (uint64_t)GREATER(length + LESSER(start, 0), 0)));
}

/* Where `sought`, which is not empty, next starts from `at` on; or the size of the text. */
RECORD_HOT uint32_t text_find(Span text, uint32_t at, Span sought) {
  while (at < text.size) {
    uint64_t found = first_equal_byte(load_word(text.bytes + at), sought.bytes[0]);
    at += found ? (uint32_t)trailing_zeros(found) / 8 : 8;
    if (!found)
      continue;
    if (at + sought.size <= text.size &&
        (sought.size == 1 || span_equal(span_of(text.bytes + at, sought.size), sought)))
      return at;
    at++;
  }
  return text.size;
}

typedef struct {
  Strings texts, separators;
  Integers places; /* from 1, or back from -1 */
  Span *parts;
} SplitTexts;

RECORD_HOT void split_text(const SplitTexts *job, size_t row, StepThread *thread) {
  (void)thread;
  Span text = string_at(&job->texts, row), separator = string_at(&job->separators, row);
  int64_t place = separator.size ? integer_at(&job->places, row) : 0;
  if (place < 0) {
    for (uint32_t at = 0; at <= text.size; at = text_find(text, at, separator) + separator.size)
      place++;
    place++;
  }
  job->parts[row] = span_of(text.bytes, 0);
  for (uint32_t at = 0, end; place > 0 && at < text.size; place--, at = end + separator.size) {
    end = text_find(text, at, separator);
    if (place == 1)
      job->parts[row] = span_of(text.bytes + at, end - at);
  }
}

/* SQL's LIKE: % stands for any characters and _ for one. */
typedef struct {
  Strings texts, patterns;
  int escape; /* the byte that makes the next character stand for itself, or -1 */
  Truth *result;
} MatchPatterns;

/* Only the latest % ever needs to take more, so nothing else is remembered. */
RECORD_HOT bool pattern_matches(Span pattern, int escape, Span text) {
  const uint8_t *sought = pattern.bytes, *pattern_end = sought + pattern.size, *after_any = NULL;
  const uint8_t *at = text.bytes, *end = at + text.size, *tried = at;
  while (at < end) {
    if (sought < pattern_end && *sought == '%' && escape != '%') {
      after_any = ++sought, tried = at;
      if (sought == pattern_end)
        return true;
      continue;
    }
    if (sought < pattern_end) {
      bool is_escaped = *sought == escape && sought + 1 < pattern_end;
      Character wanted = character_at(sought + is_escaped, pattern_end),
                found = character_at(at, end);
      if (wanted.code == found.code || (wanted.code == '_' && !is_escaped)) {
        sought += is_escaped + wanted.size, at += found.size;
        continue;
      }
    }
    if (!after_any)
      return false;
    tried += character_at(tried, end).size;
    if (*after_any < 0x80 && *after_any != '%' && *after_any != '_' && *after_any != escape)
      tried += text_find(span_of(tried, (size_t)(end - tried)), 0, span_of(after_any, 1));
    sought = after_any, at = tried;
  }
  while (sought < pattern_end && *sought == '%' && escape != '%')
    sought++;
  return sought == pattern_end;
}

RECORD_HOT void match_pattern(const MatchPatterns *job, size_t row, StepThread *thread) {
  (void)thread;
  Span text = string_at(&job->texts, row), pattern = string_at(&job->patterns, row);
  job->result[row] = text.size && pattern.size ? (Truth)pattern_matches(pattern, job->escape, text)
                                               : (Truth)TRUTH_UNKNOWN;
}

typedef struct {
  Strings texts;
  const CaseTable *table;
  Case wanted;
  Span *result;
} ChangeCases;

RECORD_HOT void change_case(const ChangeCases *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  put_in_case(sink, job->table, string_at(&job->texts, row), job->wanted);
  job->result[row] = span_of(thread->place, sink->size - start);
}

typedef struct {
  Strings left, right;
  Span *result;
} JoinTexts;

RECORD_HOT void join_texts(const JoinTexts *job, size_t row, Sink *sink, StepThread *thread) {
  Span left = string_at(&job->left, row), right = string_at(&job->right, row);
  put_span(sink, left), put_span(sink, right);
  job->result[row] = span_of(thread->place, (size_t)left.size + right.size);
}
