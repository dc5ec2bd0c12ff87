/* A central moment of order k, times n^k, is a polynomial in n and the sums of powers. Those are
 * exact, so the cancellation in it loses nothing. */
#include "aggregate/moments.h"

typedef struct {
  Worker *worker;
  const Snapshot *snapshot;
  ExactColumn count, sum;
} Moments;

static ExactColumn operate(const Moments *job, Operator kind, ExactColumn a, ExactColumn b) {
  return operate_exactly(job->worker, job->snapshot->count, kind, a, b, NONE);
}

static ExactColumn times(const Moments *job, ExactColumn a, ExactColumn b) {
  return operate(job, OP_MULTIPLY, a, b);
}

static ExactColumn less(const Moments *job, ExactColumn a, ExactColumn b) {
  return operate(job, OP_SUBTRACT, a, b);
}

static ExactColumn signed_square(const Moments *job, ExactColumn a) {
  return times(job, a, operate(job, OP_ABS, a, a));
}

static ExactColumn constant(const Moments *job, uint64_t value) {
  uint64_t words[] = {TRAIT_PRESENT, value};
  return (ExactColumn){
      worker_upload(job->worker, words, sizeof words), 0, 1, {0, 1, job->sum.range.binary}};
}

static ExactColumn carried(const Moments *job, ExactColumn sums, bool are_counts) {
  LimbRange range = sums.range;
  range.count += CARRY_LIMBS;
  ExactColumn normal = take_exact(job->worker, job->snapshot->count, range);
  EACH(job->worker, CarrySums, job->snapshot->count, sums, normal, are_counts);
  return normal;
}

static ExactColumn sum_of(const Moments *job, uint32_t accumulator) {
  return carried(job, snapshot_column(job->snapshot, accumulator), false);
}

/* n * products - a * b. Given the sums of xy, x and y, that is n^2 times their mixed moment. */
static ExactColumn centred(const Moments *job, ExactColumn products, ExactColumn a, ExactColumn b) {
  return less(job, times(job, job->count, products), times(job, a, b));
}

static Ratio pair_ratio(const Moments *job, const Aggregate *aggregate) {
  ExactColumn n = job->count, x = job->sum, y = sum_of(job, aggregate->partner_sum);
  ExactColumn mixed = centred(job, sum_of(job, aggregate->cross_products), x, y);
  if (aggregate->operation->finish == FINISH_COVARIANCE)
    return (Ratio){EXACT_RATIO, mixed, times(job, n, less(job, n, constant(job, 1)))};
  ExactColumn of_x = centred(job, sum_of(job, aggregate->squares), x, x);
  ExactColumn of_y = centred(job, sum_of(job, aggregate->partner_squares), y, y);
  return (Ratio){EXACT_RATIO_ROOT, signed_square(job, mixed), times(job, of_x, of_y)};
}

/* With Sk for the sum of kth powers, and Mk for n^k times the kth central moment:
 *   M2 = n S2 - S1^2
 *   M3 = n (n S3 - S1 S2) - 2 S1 M2
 *   M4 = n^2 (n S4 - 4 S1 S3) + 3 S1^2 (n S2 + M2) */
static Ratio shape_ratio(const Moments *job, const Aggregate *aggregate) {
  ExactColumn n = job->count, s1 = job->sum;
  ExactColumn s2 = sum_of(job, aggregate->squares), s3 = sum_of(job, aggregate->cubes);
  ExactColumn m2 = centred(job, s2, s1, s1), m2_squared = times(job, m2, m2);
  if (aggregate->operation->finish == FINISH_SKEWNESS) {
    ExactColumn m3 = centred(job, centred(job, s3, s1, s2), times(job, constant(job, 2), s1), m2);
    return (Ratio){EXACT_RATIO_ROOT, signed_square(job, m3), times(job, m2_squared, m2)};
  }
  ExactColumn three = constant(job, 3), s4 = sum_of(job, aggregate->fourth_powers);
  ExactColumn m4 =
      operate(job, OP_ADD,
              times(job, times(job, n, n), centred(job, s4, times(job, constant(job, 4), s1), s3)),
              times(job, times(job, three, times(job, s1, s1)),
                    operate(job, OP_ADD, times(job, n, s2), m2)));
  return (Ratio){EXACT_RATIO, less(job, m4, times(job, three, m2_squared)), m2_squared};
}

Ratio moments_ratio(Worker *worker, const Snapshot *snapshot, const Aggregate *aggregate) {
  Moments job = {worker, .snapshot = snapshot};
  job.sum = sum_of(&job, aggregate->main);
  ExactColumn terms = snapshot_column(snapshot, aggregate->terms);
  terms.first_limb = 0, terms.range = (LimbRange){0, 1, job.sum.range.binary};
  job.count = carried(&job, terms, true);
  return operation_takes_pairs(aggregate->operation) ? pair_ratio(&job, aggregate)
                                                     : shape_ratio(&job, aggregate);
}
