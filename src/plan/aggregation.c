/* Choosing the accumulators for a job's aggregates. */
#include "plan/aggregation.h"

#include "base/fatal.h"

#include <stdlib.h>

enum { MOST_PER_AGGREGATE = 6 }; /* the accumulators of corr */

typedef struct {
  Aggregation *aggregation;
  uint32_t *latest; /* for each column and then for none, 1 + its latest accumulator, or 0 */
} Planner;

static uint32_t add(Planner *planner, Accumulator wanted) {
  Aggregation *aggregation = planner->aggregation;
  Accumulator *all = aggregation->accumulators;
  uint32_t *latest =
      &planner->latest[LESSER(wanted.column, aggregation->plan->input.columns.count)];
  for (uint32_t i = *latest - 1; i != NONE; i = all[i].twin)
    if (all[i].kind == wanted.kind && accumulators_read_alike(&all[i], &wanted) &&
        all[i].is_paired == wanted.is_paired && all[i].partner == wanted.partner)
      return i;
  if (wanted.kind == ACCUMULATOR_PRODUCT)
    aggregation->ordered = aggregation->needs_host = true;
  wanted.twin = *latest - 1;
  all[aggregation->count] = wanted;
  return (*latest = ++aggregation->count) - 1;
}

/* Whether an aggregate's values are read as numbers, be it only to be written or compared so. */
static bool takes_numbers(const Aggregation *aggregation, uint32_t index, GroupNeeds needs) {
  const Aggregate *aggregate = &aggregation->aggregates[index];
  const OutputPlan *output = &aggregation->plan->output;
  Takes takes = aggregate->operation->takes;
  if (takes == TAKES_NUMBER || aggregate->as_time ||
      (takes == TAKES_NUMBER_OR_TEXT && !aggregate->as_text))
    return true;
  return aggregate->operation->gives == GIVES_OPERAND &&
         ((index == 0 && needs.compares_first) ||
          type_is_numeric(output->columns[output->leading_count + index].type));
}

static uint32_t add_like(Planner *planner, Accumulator like, AccumulatorKind kind) {
  like.kind = kind;
  return add(planner, like);
}

/* The sums that a statistic needs besides `sum`. Each comes after those that its feed is made of.
 */
static void add_moments(Planner *planner, Aggregate *aggregate, Accumulator sum) {
  Finish finish = aggregate->operation->finish;
  if (finish != FINISH_SUM)
    aggregate->terms = add_like(planner, sum, ACCUMULATOR_TERMS);
  if (finish != FINISH_SUM && finish != FINISH_MEAN && finish != FINISH_COVARIANCE)
    aggregate->squares = add_like(planner, sum, ACCUMULATOR_SQUARES);
  if (finish == FINISH_SKEWNESS || finish == FINISH_KURTOSIS)
    aggregate->cubes = add_like(planner, sum, ACCUMULATOR_CUBES);
  if (finish == FINISH_KURTOSIS)
    aggregate->fourth_powers = add_like(planner, sum, ACCUMULATOR_FOURTH_POWERS);
  if (!sum.is_paired)
    return;
  Accumulator other = sum;
  other.column = sum.partner, other.partner = sum.column;
  aggregate->partner_sum = add(planner, other);
  if (finish == FINISH_CORRELATION)
    aggregate->partner_squares = add_like(planner, other, ACCUMULATOR_SQUARES);
  aggregate->cross_products = add_like(planner, sum, ACCUMULATOR_CROSS_PRODUCTS);
}

static void add_for_aggregate(Planner *planner, Aggregate *aggregate, bool numeric) {
  AccumulatorKind kind = aggregate->operation->accumulator;
  Finish finish = aggregate->operation->finish;
  if (kind == ACCUMULATOR_PRESENT && aggregate->column == NONE)
    kind = ACCUMULATOR_ROWS;
  Accumulator wanted = {kind,
                        aggregate->column,
                        numeric,
                        aggregate->as_time,
                        .omits_words = aggregate->omits_words,
                        .is_paired = operation_takes_pairs(aggregate->operation),
                        .partner = aggregate->partner};
  aggregate->main = add(planner, wanted);
  planner->aggregation->accumulators[aggregate->main].gives_mode |= finish == FINISH_MODE;
  planner->aggregation->accumulators[aggregate->main].gives_list |= finish == FINISH_DISTINCT_LIST;
  aggregate->terms = aggregate->squares = NONE;
  if (kind == ACCUMULATOR_SUM)
    add_moments(planner, aggregate, wanted);
}

/* Whether values are equal under a key only if their bytes are. */
static bool goes_by_bytes(const InputPlan *input, const Key *key) {
  Type type = column_storage(&input->columns, key->field);
  return !key->folds && !type_is_float(type) &&
         (type.kind != TYPE_TEXT || (key->kind == KEY_TEXT && !input->style.missing[0]));
}

static bool key_is_spelling(const Aggregation *aggregation, GroupNeeds needs) {
  for (uint32_t i = 0; i < aggregation->key_count; i++)
    if (!goes_by_bytes(&aggregation->plan->input, &aggregation->grouping->keys[i]))
      return false;
  return aggregation->key_count == 1 || needs.may_join_keys;
}

static void add_for_keys(Planner *planner) {
  Aggregation *aggregation = planner->aggregation;
  aggregation->first_row =
      add(planner, (Accumulator){ACCUMULATOR_FIRST_ROW, NONE, .numeric = false});
  if (aggregation->key_is_spelling)
    return;
  aggregation->spellings = allocate(aggregation->key_count, sizeof *aggregation->spellings);
  for (uint32_t i = 0; i < aggregation->key_count; i++)
    aggregation->spellings[i] =
        add(planner, (Accumulator){ACCUMULATOR_SPELLING, aggregation->keys[i], .numeric = false});
}

static void add_for_aggregates(Planner *planner, GroupNeeds needs, bool collections) {
  Aggregation *aggregation = planner->aggregation;
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++)
    if ((aggregation->aggregates[i].operation->accumulator >= ACCUMULATOR_SORTED) == collections)
      add_for_aggregate(planner, &aggregation->aggregates[i], takes_numbers(aggregation, i, needs));
}

void aggregation_finish(Aggregation *aggregation, Aggregate *aggregates, uint32_t count,
                        GroupNeeds needs) {
  aggregation->aggregates = aggregates, aggregation->aggregate_count = count;
  Planner planner = {aggregation,
                     allocate(aggregation->plan->input.columns.count + 1, sizeof(uint32_t))};
  aggregation->accumulators = allocate(MOST_PER_AGGREGATE * (size_t)aggregation->aggregate_count +
                                           aggregation->key_count + 2,
                                       sizeof(Accumulator));
  aggregation->first_row = aggregation->row_count = NONE;
  aggregation->needs_host = aggregation->grouping && aggregation->grouping->needs_host;
  aggregation->key_is_spelling = aggregation->grouping && key_is_spelling(aggregation, needs);
  if (needs.writes_groups && aggregation->grouping)
    add_for_keys(&planner);
  aggregation->first_only = aggregation->count;
  add_for_aggregates(&planner, needs, false);
  bool collects = false;
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++)
    collects |= aggregation->aggregates[i].operation->accumulator >= ACCUMULATOR_SORTED;
  if (needs.counts_open_group && collects)
    aggregation->row_count = add(&planner, (Accumulator){ACCUMULATOR_ROWS, NONE, .numeric = false});
  aggregation->folded = aggregation->count;
  add_for_aggregates(&planner, needs, true);
  free(planner.latest);
}

const TimeStyle *accumulator_time_style(const Aggregation *aggregation,
                                        const Accumulator *accumulator) {
  const InputPlan *input = &aggregation->plan->input;
  if (accumulator->as_time)
    return column_is_computed(&input->columns, accumulator->column) ? input->times.style
                                                                    : input->times.marked_style;
  if (!accumulator->numeric || accumulator->kind >= ACCUMULATOR_SORTED ||
      !accumulator_is_pick(accumulator->kind))
    return NULL;
  const Column *column = &input->columns.columns[accumulator->column];
  return census_has_times(column->census) ? input->times.style : NULL;
}
