/* ln, log10 and exp, within one unit in the last place. The libraries of the two devices round
 * these differently, so they are made here of operations that IEEE 754 fixes. */
#pragma once

#include "record/numbers/arithmetic.h"

/* A value as the sum of a double and a far smaller one. */
typedef struct {
  double high, low;
} DoublePair;

/* ln 2, whose high part ends in so many zeros that any exponent times it is exact. */
#define LN_2_HIGH 0x1.62e42fefa38p-1
#define LN_2_LOW 0x1.ef35793c7673p-45
#define LOG10_E_HIGH 0x1.bcb7b1526e50ep-2
#define LOG10_E_LOW 0x1.95355baaafad3p-57

RECORD_HOT DoublePair exact_sum(double a, double b) {
  double sum = a + b, b_part = sum - a;
  DoublePair pair = {sum, (a - (sum - b_part)) + (b - b_part)};
  return pair;
}

/* For finite x above 0. With x = m * 2^k and s = (m - 1) / (m + 1), ln m = 2 (s + s^3/3 + ...). */
RECORD_FN DoublePair logarithm(double x) {
  int k;
  double m = frexp(x, &k);
  if (m < 0.7071)
    m *= 2, k--;
  DoublePair below = exact_sum(m, 1);
  double s = (m - 1) / below.high, square = s * s, series = 0;
  double s_low = (fma(-s, below.high, m - 1) - s * below.low) / below.high;
  for (int n = 25; n >= 3; n -= 2)
    series = (series + 1.0 / n) * square;
  DoublePair sum = exact_sum(k * LN_2_HIGH, 2 * s);
  return exact_sum(sum.high, sum.low + (k * LN_2_LOW + 2 * (s * series + s_low * (1 + square))));
}

/* With x = k ln 2 + r, it is 2^k (1 + r + r^2/2 + ...). */
RECORD_FN double exponential(double x) {
  if (fabs(x) > 750)
    return x < 0 ? 0 : INFINITY;
  double k = rint(x / LN_2_HIGH), series = 1;
  DoublePair r = exact_sum(x - k * LN_2_HIGH, -k * LN_2_LOW), sum = exact_sum(1, r.high);
  for (int n = 15; n >= 3; n--)
    series = 1 + series * r.high * (1.0 / n);
  double power = sum.high + (sum.low + (r.low * sum.high + r.high * r.high * series / 2));
  int half = (int)k / 2;
  return power * double_from_bits((uint64_t)(1023 + half) << 52) *
         double_from_bits((uint64_t)(1023 + (int)k - half) << 52);
}

/* The kinds OP_LN, OP_LOG10 and OP_EXP, of the left operand. */
typedef DoubleOperation Logarithms;

RECORD_HOT void take_logarithm(const Logarithms *job, size_t row, StepThread *thread) {
  double x = job->left[row * job->left_step], result = x;
  if (job->kind == OP_EXP && !isnan(x)) {
    result = exponential(x);
  } else if (x > 0 && x < INFINITY) {
    DoublePair ln = logarithm(x);
    result = job->kind == OP_LN
                 ? ln.high
                 : fma(ln.high, LOG10_E_HIGH, ln.high * LOG10_E_LOW + ln.low * LOG10_E_HIGH);
  } else if (x == 0) {
    result = -INFINITY;
  } else if (x < 0) {
    report(thread, row, FAULT_UNDEFINED, job->column);
    result = double_from_bits(float_nan(float_format(TYPE_F64)));
  }
  job->result[row] = result;
}
