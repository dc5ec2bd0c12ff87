/* Each result is a weighted sum of a few values, so only those are read as exact numbers. */
#include "aggregate/quantiles.h"

static ExactColumn operate(const SortedGroups *job, Operator kind, ExactColumn a, ExactColumn b) {
  return operate_exactly(job->worker, job->count, kind, a, b, NONE);
}

static ExactColumn numbers_of(const SortedGroups *job, const Span *spans) {
  const Projection *columns = &job->input->columns;
  Vector values = vector_of_strings(job->worker, job->count, job->input, strings_of(spans),
                                    column_storage(columns, job->column),
                                    columns->columns[job->column].is_ours);
  return vector_exact(&values);
}

/* The values of a lone group that has only these two at hand. */
static Collection two_values(const SortedGroups *job, uint64_t low, uint64_t high) {
  const Collected *collected = job->collected;
  Item items[] = {collected->value_at(collected->source, job->worker, low),
                  collected->value_at(collected->source, job->worker, high)};
  uint32_t starts[] = {0, 0, 2};
  return (Collection){worker_upload(job->worker, items, sizeof items), 2,
                      worker_upload(job->worker, starts, sizeof starts)};
}

static ExactColumn weighted(const SortedGroups *job, const Span *spans, const Number *weights) {
  ExactColumn column = numbers_of(job, spans);
  ExactColumn factors = spread_numbers(job->worker, job->count, weights, (Strings){0},
                                       (LimbRange){0, 3, column.range.binary});
  return operate(job, OP_MULTIPLY, column, factors);
}

/* The quantile times its denominator, which is even. */
static ExactColumn quantile(const SortedGroups *job, uint64_t numerator, uint64_t denominator) {
  Worker *worker = job->worker;
  uint64_t whole_count = job->collected->whole_count;
  BracketQuantiles brackets = {.values = job->collected->values,
                               .groups = job->groups,
                               .numerator = numerator,
                               .denominator = denominator,
                               .whole_count = whole_count,
                               .lows = TAKE(worker, Span, job->count),
                               .highs = TAKE(worker, Span, job->count),
                               .low_weights = TAKE(worker, Number, job->count),
                               .high_weights = TAKE(worker, Number, job->count)};
  if (whole_count) {
    uint64_t low = (uint64_t)(quantile_place(whole_count, numerator) / denominator);
    brackets.values = two_values(job, low, LESSER(low + 1, whole_count - 1));
  }
  worker_each(worker, STEP_BracketQuantiles, &brackets, job->count);
  ExactColumn low = weighted(job, brackets.lows, brackets.low_weights);
  return operate(job, OP_ADD, low, weighted(job, brackets.highs, brackets.high_weights));
}

/* The two values that each search asks for, and their sum less twice the median. */
typedef struct {
  ExactColumn low, high, balance;
} Weighed;

static Weighed weigh(const SortedGroups *job, const HalfSearch *searches,
                     ExactColumn twice_median) {
  static const HalfSearch BOTH = {.places = {0, 1}};
  Worker *worker = job->worker;
  FetchSearched fetch = {job->collected->values, job->groups, searches,
                         TAKE(worker, Span, job->count), TAKE(worker, Span, job->count)};
  if (job->collected->whole_count)
    fetch.values = two_values(job, searches->places[0], searches->places[1]),
    fetch.searches = &BOTH;
  worker_each(worker, STEP_FetchSearched, &fetch, job->count);
  ExactColumn low = numbers_of(job, fetch.lows), high = numbers_of(job, fetch.highs);
  return (Weighed){low, high,
                   operate(job, OP_SUBTRACT, operate(job, OP_ADD, low, high), twice_median)};
}

/* Gives whether any search is still open. */
static bool search_on(const SortedGroups *job, const SearchHalves *search) {
  worker_each(job->worker, STEP_SearchHalves, search, job->count);
  return worker_tally(job->worker).flags & FOUND_OPEN_SEARCH;
}

/* Twice the greatest distance from the median, in the half of the values that is nearest to it. */
static ExactColumn twice_reach(const SortedGroups *job, ExactColumn twice_median, bool is_larger) {
  Worker *worker = job->worker;
  SearchHalves search = {job->collected->values, job->groups, job->collected->whole_count,
                         is_larger, .searches = TAKE(worker, HalfSearch, job->count)};
  for (bool is_open = search_on(job, &search); is_open;) {
    Scratch outer = worker_set_scratch_aside(worker);
    search.balances = weigh(job, search.searches, twice_median).balance;
    is_open = search_on(job, &search);
    worker_restore_scratch(worker, outer);
  }
  Weighed ends = weigh(job, search.searches, twice_median);
  return operate(job, OP_ADD, operate(job, OP_SUBTRACT, ends.high, ends.low),
                 operate(job, OP_ABS, ends.balance, ends.balance));
}

Fractions quantiles_finish(const SortedGroups *job, const Aggregate *aggregate) {
  if (aggregate->operation->finish == FINISH_QUARTILE_RANGE)
    return (Fractions){operate(job, OP_SUBTRACT, quantile(job, 3, 4), quantile(job, 1, 4)), 4};
  if (aggregate->operation->finish == FINISH_MEDIAN_DEVIATION) {
    ExactColumn twice_median = quantile(job, 1, 2);
    return (Fractions){operate(job, OP_ADD, twice_reach(job, twice_median, false),
                               twice_reach(job, twice_median, true)),
                       4};
  }
  uint64_t denominator = 2 * POWERS_OF_TEN[aggregate->parameter_scale];
  return (Fractions){quantile(job, 2 * aggregate->parameter, denominator), denominator};
}

Fractions quantiles_finish_tidily(const SortedGroups *job, const Aggregate *aggregate) {
  Scratch outer = worker_set_scratch_aside(job->worker);
  Fractions fractions = quantiles_finish(job, aggregate);
  ExactColumn *column = &fractions.multiples;
  column->words = worker_upload_to(
      job->worker, &outer.device, column->words,
      job->worker->has_refused ? 0 : job->count * column->stride * sizeof(uint64_t));
  worker_restore_scratch(job->worker, outer);
  return fractions;
}
