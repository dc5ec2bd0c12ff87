/* Products: exact while they are whole and have at most 38 digits, and doubles from there. */
#pragma once

#include "record/accumulators/fold.h"
#include "record/numbers/arithmetic.h"

enum { EXACT_DIGITS = 38 }; /* of a sum or a product */

RECORD_HOT int128 product_whole(const Product *product) {
  return (int128)((uint128)product->high << 64 | product->low);
}

RECORD_HOT Product product_of_whole(int128 value) {
  Product product = {PRODUCT_WHOLE, (uint64_t)value, (uint64_t)((uint128)value >> 64)};
  return product;
}

RECORD_HOT Product product_of_double(double value, bool has_infinity) {
  Product product = {PRODUCT_DOUBLE, double_bits(value), has_infinity};
  return product;
}

RECORD_HOT uint128 magnitude_of(int128 value) {
  return value < 0 ? -(uint128)value : (uint128)value;
}

RECORD_HOT bool has_exact_digits(int128 value) {
  return magnitude_of(value) < (uint128)POWERS_OF_TEN[19] * POWERS_OF_TEN[EXACT_DIGITS - 19];
}

RECORD_FN void put_whole(Sink *sink, int128 value) {
  uint128 magnitude = magnitude_of(value);
  if (value < 0)
    put_byte(sink, '-');
  if (magnitude >> 64) {
    put_unsigned(sink, (uint64_t)(magnitude / POWERS_OF_TEN[19]));
    put_digits(sink, (uint64_t)(magnitude % POWERS_OF_TEN[19]), 19);
  } else {
    put_unsigned(sink, (uint64_t)magnitude);
  }
}

#ifndef __CUDACC__
RECORD_FN double product_double(const Product *product) {
  return product->kind == PRODUCT_WHOLE ? (double)product_whole(product)
                                        : double_from_bits(product->low);
}

RECORD_FN void product_absorb(Product *state, const Product *factor) {
  int128 whole;
  if (state->kind == PRODUCT_NONE)
    *state = *factor;
  else if (state->kind == PRODUCT_WHOLE && factor->kind == PRODUCT_WHOLE &&
           !__builtin_mul_overflow(product_whole(state), product_whole(factor), &whole) &&
           has_exact_digits(whole))
    *state = product_of_whole(whole);
  else if (factor->kind != PRODUCT_NONE)
    *state = product_of_double(product_double(state) * product_double(factor),
                               (state->kind == PRODUCT_DOUBLE && state->high) ||
                                   (factor->kind == PRODUCT_DOUBLE && factor->high));
}
#endif

/* Whether a row is a whole number of at most EXACT_DIGITS. Its limbs are normal and decimal. */
RECORD_FN bool column_whole(const ExactColumn *column, size_t row, int128 *value) {
  LimbRange range = column->range;
  uint128 limit = (uint128)POWERS_OF_TEN[19] * POWERS_OF_TEN[EXACT_DIGITS - 19 - 9];
  *value = 0;
  for (int place = range.low + range.count; place-- > LESSER(range.low, 0);) {
    int64_t limb = limb_at(column, row, place);
    if (place < 0 ? limb != 0 : magnitude_of(*value) >= limit)
      return false;
    if (place >= 0)
      *value = *value * DECIMAL_LIMB + limb;
  }
  return !(*column_traits(column, row) & TRAIT_INFINITIES);
}

typedef struct {
  ExactColumn column; /* no words if the operand is a float */
  const double *doubles;
  Product *factors;
} LiftFactors;

RECORD_HOT void lift_factor(const LiftFactors *job, size_t row, StepThread *thread) {
  (void)thread;
  int128 whole;
  Product none = {PRODUCT_NONE, 0, 0};
  if (isnan(job->doubles[row]))
    job->factors[row] = none;
  else if (job->column.words && column_whole(&job->column, row, &whole))
    job->factors[row] = product_of_whole(whole);
  else
    job->factors[row] = product_of_double(
        job->doubles[row], job->column.words ? *column_traits(&job->column, row) & TRAIT_INFINITIES
                                             : isinf(job->doubles[row]));
}
