/* The operators of expressions: exact on columns of limbs, and IEEE on columns of doubles, where
 * NaN stands for a missing value. */
#pragma once

#include "record/numbers/exact.h"
#include "record/numbers/exact_column.h"
#include "record/operators.h"

#include <math.h>

RECORD_HOT bool comparison_holds(Operator kind, int sign) {
  /* Three bits for each kind, from the lowest: whether it holds for less, equal and greater. */
  return 0465231 >> (3 * (kind - OP_LESS) + (sign >= 0) + (sign > 0)) & 1;
}

RECORD_HOT int infinity_sign(uint64_t traits) {
  return (int)(traits / TRAIT_PLUS_INFINITY & 1) - (int)(traits / TRAIT_MINUS_INFINITY & 1);
}

/* The sign of a row whose limbs agree in theirs. */
RECORD_HOT int column_sign(const ExactColumn *column, size_t row) {
  int sign = infinity_sign(*column_traits(column, row));
  const int64_t *limbs = column_limbs(column, row);
  for (int k = 0; !sign && k < column->range.count; k++)
    sign = (limbs[k] > 0) - (limbs[k] < 0);
  return sign;
}

RECORD_HOT int64_t limb_at(const ExactColumn *column, size_t row, int place) {
  int k = place - column->range.low;
  return k >= 0 && k < column->range.count ? column_limbs(column, row)[k] : 0;
}

/* Operands have normal limbs, and so has the result. An operator of one operand has it twice. */
typedef struct {
  Operator kind;
  ExactColumn left, right, result;
  uint32_t column;
  /* A result that is undefined or past the limits on numbers is a fault. Else the first has both
   * infinities, like a sum that is undefined, and there are no limits. */
  bool reports;
} ExactOperation;

/* Whether a column's values fit a word as counts of 10^-9, as most decimals do. */
RECORD_HOT bool is_short_column(const ExactColumn *column) {
  LimbRange range = column->range;
  return !range.binary && range.low >= -1 && range.low + range.count == 1;
}

RECORD_HOT int64_t short_value(const ExactColumn *column, size_t row) {
  const int64_t *limbs = column_limbs(column, row);
  return column->range.low ? limbs[1] * DECIMAL_LIMB + limbs[0] : limbs[0] * DECIMAL_LIMB;
}

/* Whether a row of two such columns has two finite values. */
RECORD_HOT bool are_short_values(const ExactColumn *left, const ExactColumn *right, size_t row) {
  return is_short_column(left) && is_short_column(right) &&
         LIKELY((uint8_t)*column_traits(left, row) == TRAIT_PRESENT &&
                (uint8_t)*column_traits(right, row) == TRAIT_PRESENT);
}

typedef struct {
  Operator kind;
  ExactColumn left, right;
  Truth *result;
} CompareExact;

RECORD_HOT void compare_exact(const CompareExact *job, size_t row, StepThread *thread) {
  (void)thread;
  if (are_short_values(&job->left, &job->right, row)) {
    int64_t x = short_value(&job->left, row), y = short_value(&job->right, row);
    job->result[row] = comparison_holds(job->kind, (x > y) - (x < y));
    return;
  }
  LimbRange a = job->left.range, b = job->right.range;
  int64_t difference = infinity_sign(*column_traits(&job->left, row)) -
                       infinity_sign(*column_traits(&job->right, row));
  for (int place = GREATER(a.low + a.count, b.low + b.count);
       !difference && place-- > LESSER(a.low, b.low);)
    difference = limb_at(&job->left, row, place) - limb_at(&job->right, row, place);
  job->result[row] =
      *column_traits(&job->left, row) & *column_traits(&job->right, row) & TRAIT_PRESENT
          ? (Truth)comparison_holds(job->kind, (difference > 0) - (difference < 0))
          : (Truth)TRUTH_UNKNOWN;
}

/* Gives the limbs of the product that may not be zero. */
RECORD_HOT LimbRange exact_multiply(const ExactOperation *job, size_t row, int64_t *product) {
  LimbRange left = job->left.range, right = job->right.range;
  const int64_t *a = limbs_in_use(column_limbs(&job->left, row), &left);
  const int64_t *b = limbs_in_use(column_limbs(&job->right, row), &right);
  LimbRange used = {left.low + right.low, left.count + right.count, left.binary};
  for (int k = 0; k < job->result.range.count; k++)
    product[k] = 0;
  product += used.low - job->result.range.low;
  for (int i = 0; i < left.count; i++) {
    int64_t carry = 0;
    for (int j = 0; j < right.count; j++) {
      int64_t limb = product[i + j] + a[i] * b[j] + carry;
      carry = limb_carry(&limb, job->result.range.binary);
      product[i + j] = limb;
    }
    product[i + right.count] = carry;
  }
  return used;
}

/* Whether a value lies beyond what any number within the limits can be. */
RECORD_HOT bool is_too_wide(uint64_t traits, int highest_limb) {
  int reach = NUMBER_MAX_EXPONENT + NUMBER_MAX_DIGITS;
  return traits_decimals(traits) > reach || highest_limb > reach / DECIMAL_LIMB_DIGITS;
}

RECORD_HOT void short_add(const ExactOperation *job, size_t row, StepThread *thread) {
  int64_t right = short_value(&job->right, row), *limbs = column_limbs(&job->result, row);
  int64_t sum = short_value(&job->left, row) + (job->kind == OP_ADD ? right : -right);
  int64_t units = sum / DECIMAL_LIMB, carry = (units >= DECIMAL_LIMB) - (units <= -DECIMAL_LIMB);
  int low = job->result.range.low;
  limbs[0] = sum - units * DECIMAL_LIMB; /* overwritten if there are no fractions */
  limbs[-low] = units - carry * DECIMAL_LIMB, limbs[1 - low] = carry;
  tally_places(thread, low * DECIMAL_LIMB_DIGITS, carry ? DECIMAL_LIMB_DIGITS : 0);
}

RECORD_HOT void exact_operate(const ExactOperation *job, size_t row, StepThread *thread) {
  uint64_t a = *column_traits(&job->left, row), b = *column_traits(&job->right, row);
  if ((job->kind == OP_ADD || job->kind == OP_SUBTRACT) &&
      are_short_values(&job->left, &job->right, row)) {
    short_add(job, row, thread);
    *column_traits(&job->result, row) = GREATER(a, b);
    return;
  }
  bool present = a & b & TRAIT_PRESENT;
  LimbRange range = job->result.range;
  int64_t *limbs = column_limbs(&job->result, row);
  int decimals = GREATER(traits_decimals(a), traits_decimals(b)), infinity = 0;
  bool infinite = (a | b) & TRAIT_INFINITIES;
  if (job->kind == OP_MULTIPLY) {
    range = exact_multiply(job, row, limbs);
    limbs += range.low - job->result.range.low;
    decimals = traits_decimals(a) + traits_decimals(b);
    if (infinite)
      infinity = column_sign(&job->left, row) * column_sign(&job->right, row);
  } else {
    int64_t left = job->kind == OP_NEGATE ? -1 : 1;
    int64_t right = (job->kind == OP_ADD) - (job->kind == OP_SUBTRACT);
    if (job->kind == OP_ABS)
      left = column_sign(&job->left, row);
    for (int k = 0; k < range.count; k++)
      limbs[k] = left * limb_at(&job->left, row, range.low + k) +
                 right * limb_at(&job->right, row, range.low + k);
    limbs_normalise(limbs, range);
    infinity = (int)(left * infinity_sign(a) + right * infinity_sign(b));
  }

  int lowest = 0, highest = range.count - 1;
  while (highest >= 0 && !limbs[highest])
    highest--;
  while (lowest < highest && !limbs[lowest])
    lowest++;
  uint64_t traits = TRAIT_PRESENT | (uint64_t)decimals << TRAIT_DECIMALS_SHIFT;
  if (UNLIKELY(infinite))
    traits = TRAIT_PRESENT | (infinity < 0 ? TRAIT_MINUS_INFINITY : TRAIT_PLUS_INFINITY);
  bool undefined = infinite && !infinity;
  traits |= undefined ? TRAIT_INFINITIES : 0;
  if (present && job->reports &&
      UNLIKELY(undefined || is_too_wide(traits, highest < 0 ? 0 : range.low + highest))) {
    report(thread, row, undefined ? FAULT_UNDEFINED : FAULT_RESULT_TOO_WIDE, job->column);
    present = false;
  }
  if (UNLIKELY(!present || infinite))
    while (highest >= 0)
      limbs[highest--] = 0;
  if (highest >= 0)
    tally_places(thread, (range.low + lowest) * places_in_limb(range.binary),
                 (range.low + highest) * places_in_limb(range.binary));
  *column_traits(&job->result, row) = present ? traits : 0;
}

RECORD_HOT double double_from_bits(uint64_t bits) {
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

RECORD_HOT uint64_t double_bits(double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  return bits;
}

RECORD_HOT Exact exact_of(const ExactColumn *column, size_t row) {
  Exact exact = {EXACT_VALUE, column_limbs(column, row), column->range, NULL, {0, 0, false}, 1};
  return exact;
}

RECORD_HOT uint64_t float_nan(FloatFormat format) {
  return float_infinity(format) | (uint64_t)1 << (format.fraction_bits - 1);
}

RECORD_HOT uint64_t float_signed_infinity(FloatFormat format, int sign) {
  return float_infinity(format) | (sign < 0 ? float_sign(format) : 0);
}

typedef struct {
  ExactColumn column;
  double *doubles;
} RoundToDoubles;

RECORD_HOT void round_to_double(const RoundToDoubles *job, size_t row, StepThread *thread) {
  uint64_t traits = *column_traits(&job->column, row);
  FloatFormat format = float_format(TYPE_F64);
  Exact exact = exact_of(&job->column, row);
  job->doubles[row] = double_from_bits(!(traits & TRAIT_PRESENT) ? float_nan(format)
                                       : traits & TRAIT_INFINITIES
                                           ? float_signed_infinity(format, infinity_sign(traits))
                                           : exact_nearest(&exact, format, thread->scratch));
}

typedef struct {
  Operator kind;
  const double *left, *right;
  size_t left_step, right_step; /* 0 if the first value serves for every row; else 1 */
  double *result;
  Truth *truths; /* the result of a comparison */
  uint32_t column;
} DoubleOperation;

RECORD_HOT void double_operate(const DoubleOperation *job, size_t row, StepThread *thread) {
  double a = job->left[row * job->left_step], b = job->right[row * job->right_step];
  bool present = !isnan(a) && !isnan(b);
  if (job->kind >= OP_LESS) {
    job->truths[row] =
        present ? (Truth)comparison_holds(job->kind, (a > b) - (a < b)) : (Truth)TRUTH_UNKNOWN;
    return;
  }
  double result = job->kind == OP_ADD        ? a + b
                  : job->kind == OP_SUBTRACT ? a - b
                  : job->kind == OP_MULTIPLY ? a * b
                  : job->kind == OP_DIVIDE   ? a / b
                  : job->kind == OP_NEGATE   ? -a
                  : job->kind == OP_ABS      ? fabs(a)
                                             : sqrt(a);
  bool by_zero = job->kind == OP_DIVIDE && b == 0;
  if (present && UNLIKELY(by_zero || isnan(result)))
    report(thread, row, by_zero ? FAULT_DIVISION_BY_ZERO : FAULT_UNDEFINED, job->column);
  job->result[row] =
      by_zero || isnan(result) ? double_from_bits(float_nan(float_format(TYPE_F64))) : result + 0.0;
}
