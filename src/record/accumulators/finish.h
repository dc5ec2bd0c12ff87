/* From the parts of states to values that can be printed. */
#pragma once

#include "record/accumulators/groups.h"
#include "record/accumulators/lift.h"

/* The Text at one place in each state. An empty one becomes `filler`. */
typedef struct {
  States states;
  uint32_t offset;
  Span filler;
  Span *spans;
} TextSpans;

RECORD_HOT void text_span_at(const TextSpans *job, size_t row, StepThread *thread) {
  Span span = text_span(state_text(job->states, row, job->offset));
  thread->tally.longest = GREATER(thread->tally.longest, span.size);
  job->spans[row] = span.size || !job->filler.size ? span : job->filler;
}

/* Undoes LiftBits, into two limbs. Bits outside `mask` are cleared, the sign too. */
typedef struct {
  States states;
  bool complement;
  uint64_t mask; /* 0 keeps all */
  ExactColumn column;
} BitsToLimbs;

RECORD_HOT void bits_to_limbs(const BitsToLimbs *job, size_t row, StepThread *thread) {
  (void)thread;
  const uint64_t *words = job->states.words + row * job->states.stride;
  uint64_t bits = job->complement ? ~words[0] : words[0];
  int64_t negative = (int64_t)(words[1] ^ job->complement);
  if (job->mask)
    bits &= job->mask, negative = 0;
  int64_t *limbs = column_limbs(&job->column, row);
  limbs[0] = (int64_t)(bits % DECIMAL_LIMB) - negative * (int64_t)(UINT64_MAX % DECIMAL_LIMB + 1);
  limbs[1] = (int64_t)(bits / DECIMAL_LIMB) - negative * (int64_t)(UINT64_MAX / DECIMAL_LIMB);
  *column_traits(&job->column, row) = words[2] ? TRAIT_PRESENT : 0;
}

/* A range that holds any double. */
enum { DOUBLE_LOWEST_LIMB = -36, DOUBLE_LIMBS = 72, DIGITS_LIMBS = 4 };

/* A double with so many decimals, rounded from its own value rather than its shortest spelling. */
RECORD_COLD void put_double_fixed(Sink *sink, Number number, int decimals, uint8_t mark,
                                  uint32_t *scratch) {
  int64_t limbs[DIGITS_LIMBS];
  int low = limb_of(number.exponent, BINARY_LIMB_BITS);
  spread_digits(number, (uint64_t)1 << (number.exponent - low * BINARY_LIMB_BITS),
                1U << BINARY_LIMB_BITS, 0, limbs, DIGITS_LIMBS);
  Exact exact = {EXACT_VALUE, limbs, {low, DIGITS_LIMBS, true}, NULL, {0, 0, true}, 1};
  exact_put_fixed(sink, &exact, decimals, mark, scratch);
}

typedef struct {
  States states;
  bool one_if_empty;
  int precision;
  uint8_t decimal;
  uint32_t subject;
  Span *spans;
} SpellProducts;

RECORD_HOT void spell_product(const SpellProducts *job, size_t row, Sink *sink,
                              StepThread *thread) {
  const Product *product = (const Product *)(job->states.words + row * job->states.stride);
  Type type = {TYPE_F64, sizeof(double)};
  Number number = number_from_bits(type, product->low);
  size_t start = sink->size;
  if (product->kind == PRODUCT_WHOLE)
    put_whole(sink, product_whole(product));
  else if (product->kind == PRODUCT_NONE)
    put_word(sink, '1', job->one_if_empty);
  else if (number.kind != NUMBER_FINITE && !product->high)
    report(thread, row, FAULT_OVERFLOW, job->subject);
  else if (number.kind == NUMBER_MISSING)
    report(thread, row, FAULT_UNDEFINED_RESULT, job->subject);
  else if (number.kind == NUMBER_FINITE && job->precision >= 0)
    put_double_fixed(sink, number, job->precision, job->decimal, thread->scratch);
  else
    float_put_shortest(sink, product->low, float_format(TYPE_F64), job->decimal);
  job->spans[row] = span_of(thread->place, sink->size - start);
}
