/* From the parts of states to values that can be printed. */
#ifndef GFILTERS_RECORD_FINISH_H
#define GFILTERS_RECORD_FINISH_H

#include "record/groups.h"
#include "record/lift.h"

/* The Text at one place in each state. An empty one becomes `filler`. */
typedef struct {
  States states;
  uint32_t offset;
  Span filler;
  Span *spans;
} TextSpans;

RECORD_HOT void text_span_at(const TextSpans *job, size_t row, Worker *worker) {
  (void)worker;
  Span span = text_span(state_text(job->states, row, job->offset));
  job->spans[row] = span.size || !job->filler.size ? span : job->filler;
}

/* Undoes LiftBits, into two limbs. Bits outside `mask` are cleared, the sign too. */
typedef struct {
  States states;
  bool complement;
  uint64_t mask; /* 0 keeps all */
  Column column;
} BitsToLimbs;

RECORD_HOT void bits_to_limbs(const BitsToLimbs *job, size_t row, Worker *worker) {
  (void)worker;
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

typedef struct {
  States states;
  bool one_if_empty;
  uint8_t decimal;
  uint32_t subject;
  Span *spans;
} SpellProducts;

RECORD_HOT void spell_product(const SpellProducts *job, size_t row, Sink *sink, Worker *worker) {
  const Product *product = (const Product *)(job->states.words + row * job->states.stride);
  size_t start = sink->size;
  if (product->kind == PRODUCT_WHOLE)
    put_whole(sink, product_whole(product));
  else if (product->kind == PRODUCT_NONE && job->one_if_empty)
    put_byte(sink, '1');
  else if (product->kind == PRODUCT_DOUBLE && isnan(double_from_bits(product->low)))
    report(worker, row, FAULT_UNDEFINED_RESULT, job->subject);
  else if (product->kind == PRODUCT_DOUBLE)
    float_put_shortest(sink, product->low, float_format(TYPE_F64), job->decimal);
  job->spans[row] = span_of(worker->place, sink->size - start);
}

#endif
