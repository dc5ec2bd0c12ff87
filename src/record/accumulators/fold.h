/* Accumulating. A group's state is a row of words, each part of which absorbs one value a record by
 * an associative operation whose identity is all zeros. Scans and reductions are both this. */
#pragma once

#include "record/accumulators/text.h"
#include "record/times/time_operand.h"

typedef enum {
  /* Word by word. */
  FOLD_ADD,
  FOLD_OR,
  FOLD_XOR,
  FOLD_MAX,
  FOLD_TRAITS,
  /* On a Pick. */
  FOLD_LEAST,
  FOLD_GREATEST,
  FOLD_FIRST,
  FOLD_LAST,
  /* On a Product. It depends on the order, so only the CPU does it. */
  FOLD_PRODUCT
} FoldOp;

RECORD_HOT bool folds_words(FoldOp op) { return op <= FOLD_TRAITS; }

RECORD_HOT uint64_t fold_word(FoldOp op, uint64_t state, uint64_t value) {
  return op == FOLD_ADD   ? state + value
         : op == FOLD_OR  ? state | value
         : op == FOLD_XOR ? state ^ value
         : op == FOLD_MAX ? GREATER(state, value)
                          : traits_join(state, value);
}

/* One record's value, as a candidate for min, max, first or last. */
typedef struct {
  uint64_t order; /* never against the order of the values */
  /* 0 for no value; else the record's index plus PICK_FIRST_RECORD, doubled, plus 1 if `order`
   * does not say everything about the value. */
  uint64_t serial;
  Text text;
} Pick;

enum { PICK_WORDS = 4, PICK_FIRST_RECORD = 2 }; /* 1 is the value of --init */

/* Compares spellings as numbers or times, or without a style as bytes. */
RECORD_COLD int compare_spellings(const NumberStyle *style, Text a_text, Text b_text) {
  Text padded[2 + PADDING / sizeof(Text)] = {a_text, b_text};
  Span a = text_span(&padded[0]), b = text_span(&padded[1]);
  if (!style)
    return span_compare(a, b);
  if (style->is_of_times)
    return time_compare(time_in_style(style, a).time, time_in_style(style, b).time);
  return numbers_compare(number_parse_any(style, a), a, number_parse_any(style, b), b);
}

/* Whether `candidate` takes the place of `holder`. Of equals the earlier record stays. */
RECORD_HOT bool pick_wins(FoldOp op, const NumberStyle *style, const Pick *holder,
                          const Pick *candidate) {
  if (op == FOLD_LAST)
    return candidate->serial > holder->serial;
  if (op != FOLD_FIRST &&
      LIKELY(holder->serial && (op == FOLD_LEAST ? candidate->order > holder->order
                                                 : candidate->order < holder->order)))
    return false;
  if (UNLIKELY(!holder->serial || !candidate->serial))
    return !holder->serial;
  if (op != FOLD_FIRST) {
    if (candidate->order != holder->order)
      return true;
    int sign = (holder->serial | candidate->serial) & 1
                   ? compare_spellings(style, candidate->text, holder->text)
                   : 0;
    if (sign)
      return (sign < 0) == (op == FOLD_LEAST);
  }
  return candidate->serial < holder->serial;
}

/* A product so far, or one factor. */
typedef enum { PRODUCT_NONE, PRODUCT_WHOLE, PRODUCT_DOUBLE } ProductKind;

typedef struct {
  uint64_t kind;
  /* A whole number in two's complement; or the bits of a double, and whether a factor was infinite.
   */
  uint64_t low, high;
} Product;

enum { PRODUCT_WORDS = 3 };

/* Words `offset` to `offset + words` of the state. Those from `skipped` on, `given` of them, take
 * the record's words under `mask`; the rest take zero. Without `values`, record i gives the one
 * word `first + i * step`. A Pick or a Product is given whole. */
typedef struct {
  FoldOp op;
  bool exclusive; /* a result shows the part from before its record */
  bool of_limbs;  /* of the sum whose traits are the part before */
  uint32_t offset, words, skipped, given;
  uint32_t stride;
  const uint64_t *values;
  uint64_t mask, first, step;
  const NumberStyle *style; /* of picks that are numbers in text */
} FoldPart;

RECORD_HOT uint64_t part_word(const FoldPart *part, uint32_t word, size_t row) {
  if (word - part->skipped >= part->given)
    return 0;
  return part->values ? part->values[row * part->stride + word - part->skipped] & part->mask
                      : part->first + row * part->step;
}

RECORD_HOT const Pick *part_pick(const FoldPart *part, size_t row) {
  return (const Pick *)(part->values + row * part->stride);
}

/* Row 0 of the states is what every group starts from. */
enum { FRESH_ROW = 0, FIRST_GROUP = 1 };

/* For each record in turn: if `resets` marks it, its group's state becomes the fresh row; the state
 * absorbs the record; and `results` gets a copy of it. */
typedef struct {
  size_t count;
  const uint32_t *groups; /* NULL: all are in FIRST_GROUP */
  size_t state_rows;
  const uint32_t *resets; /* may be NULL; needs `results` */
  bool backward;
  uint64_t *states, *results; /* `results` may be NULL */
  uint32_t stride;
  const FoldPart *parts; /* in host memory; together they cover every word of a result */
  uint32_t part_count;
  /* On the CPU, with `groups` and `results`: only these records, one for each of `groups`. */
  const uint32_t *rows;
} Fold;

/* Absorbs rows of one table into distinct rows of another. */
typedef struct {
  const uint32_t *groups;
  uint64_t *states;
  uint32_t stride;
  const FoldPart *parts;
  uint32_t part_count;
  size_t count;
} MergeStates;

RECORD_HOT void merge_state(const MergeStates *job, size_t row, StepThread *thread) {
  (void)thread;
  for (uint32_t end = 0; end < 2; end++)
    PREFETCH_IF(job->groups && row + LOOKAHEAD < job->count,
                job->states + ((size_t)job->groups[row + LOOKAHEAD] + end) * job->stride - end);
  size_t group = job->groups ? job->groups[row] : (size_t)FIRST_GROUP;
  for (const FoldPart *part = job->parts; part < job->parts + job->part_count; part++) {
    uint64_t *state = job->states + group * job->stride + part->offset;
    if (part->of_limbs)
      for (uint32_t k = 0; k < part->given; k++)
        state[part->skipped + k] += part->values[row * part->stride + k] & part->mask;
    else if (folds_words(part->op))
      for (uint32_t word = 0; word < part->words; word++)
        state[word] = fold_word(part->op, state[word], part_word(part, word, row));
    else if (pick_wins(part->op, part->style, (const Pick *)state, part_pick(part, row)))
      *(Pick *)state = *part_pick(part, row);
  }
}
