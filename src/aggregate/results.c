/* Describing each operation's result as strings, counts or an exact value, ready to print. */
#include "aggregate/results.h"

#include "aggregate/moments.h"
#include "aggregate/quantiles.h"

enum { MANY_RESULTS = 64 };

/* One result in the making. */
typedef struct {
  const FinalStates *all;
  Worker *worker;
  size_t count;
  const InputPlan *input;
  const Aggregate *aggregate;
  const Accumulator *accumulator;
  Type operand_type, type;
  int precision;
  uint32_t subject;
} Making;

static States accumulator_states(const Making *making, uint32_t accumulator) {
  const Snapshot *snapshot = &making->all->snapshot;
  return (States){snapshot->states.words + snapshot->placings[accumulator].offset,
                  snapshot->states.stride};
}

static Words accumulator_word(const Making *making, uint32_t accumulator, uint32_t word) {
  States states = accumulator_states(making, accumulator);
  return (Words){states.words + word, states.stride, 0};
}

static bool is_exclusive(const Making *making) { return making->all->aggregation->exclusive; }

static Result exact_result(const Making *making, ExactForm form, ExactColumn column) {
  return (Result){.kind = RESULT_EXACT,
                  .type = making->type,
                  .form = form,
                  .column = column,
                  .precision = making->precision,
                  .max_digits = EXACT_DIGITS};
}

static Vector vector_of_spans(const Making *making, const Span *spans) {
  return vector_of_strings(making->worker, making->count, making->input, strings_of(spans),
                           making->operand_type,
                           making->input->columns.columns[making->accumulator->column].is_ours);
}

/* Values that are absent are empty strings, or if `filled` an integer 0. */
static Vector picked_values(const Making *making, States picks, bool filled) {
  Worker *worker = making->worker;
  Span *spans = TAKE(worker, Span, making->count);
  EACH(worker, TextSpans, making->count, picks, offsetof(Pick, text) / sizeof(uint64_t),
       span_of(worker_zeros(worker), filled ? making->operand_type.size : 0), spans);
  Vector values = vector_of_spans(making, spans);
  values.time_style = accumulator_time_style(making->all->aggregation, making->accumulator);
  return values;
}

/* What a binary number holds where min, max, first or last has no value. */
static void set_filler(const Making *making, Result *result) {
  AccumulatorKind kind = making->accumulator->kind;
  bool extreme = kind == ACCUMULATOR_LEAST || kind == ACCUMULATOR_GREATEST;
  Type type = making->type;
  if (type_is_integer(type)) {
    uint64_t least = type_is_signed(type) ? (uint64_t)1 << (8 * type.size - 1) % 64 : 0;
    result->has_filler = true;
    result->filler = !extreme ? 0 : kind == ACCUMULATOR_LEAST ? ~least : least;
  } else if (type_is_float(type) && extreme && is_exclusive(making)) {
    result->has_filler = true;
    result->filler =
        float_signed_infinity(float_format(type.kind), kind == ACCUMULATOR_LEAST ? 1 : -1);
  }
}

static Result pick_result(const Making *making, States picks) {
  Vector values = picked_values(making, picks, false);
  uint32_t longest =
      making->all->snapshot.has_long_texts ? worker_tally(making->worker).longest : 0;
  bool rounds = making->aggregate->operation->takes == TAKES_NUMBER_OR_TEXT &&
                !making->aggregate->as_text && !values.time_style;
  Result result = vector_result(&values, making->type, rounds ? making->precision : -1);
  result.longest = longest;
  set_filler(making, &result);
  return result;
}

static Result delta_result(const Making *making) {
  Worker *worker = making->worker;
  bool zero_first = type_is_integer(making->type) && type_is_integer(making->operand_type);
  Vector previous =
      picked_values(making, accumulator_states(making, making->aggregate->main), zero_first);
  ExactColumn current =
      vector_exact(accumulator_vector(making->all->aggregation, making->accumulator,
                                      &making->all->columns[making->accumulator->column]));
  ExactColumn before = vector_exact(&previous);
  Result result =
      exact_result(making, EXACT_VALUE,
                   operate_exactly(worker, making->count, OP_SUBTRACT, current, before, NONE));
  result.has_filler = type_is_integer(making->type);
  return result;
}

static Result bits_result(const Making *making) {
  Worker *worker = making->worker;
  Type type = making->operand_type;
  bool is_unsigned = type_is_integer(type) && !type_is_signed(type);
  ExactColumn column = {TAKE(worker, uint64_t, 3 * making->count), 3, 1, {0, 2, false}};
  EACH(worker, BitsToLimbs, making->count, accumulator_states(making, making->aggregate->main),
       making->accumulator->kind == ACCUMULATOR_AND,
       is_unsigned ? UINT64_MAX >> (64 - 8 * type.size) : 0, column);
  Result result = exact_result(making, EXACT_VALUE, column);
  result.zero_if_empty = is_exclusive(making);
  return result;
}

static Result product_result(const Making *making) {
  Worker *worker = making->worker;
  Span *spans = TAKE(worker, Span, making->count);
  worker->scratch_words = exact_scratch_words((LimbRange){DOUBLE_LOWEST_LIMB, DOUBLE_LIMBS, true},
                                              (LimbRange){0}, making->precision);
  PRODUCE(worker, SpellProducts, making->count, &worker->scratch,
          accumulator_states(making, making->aggregate->main), is_exclusive(making),
          making->precision, making->input->style.decimal, making->subject, spans);
  Vector spelt =
      vector_of_strings(worker, making->count, making->input, strings_of(spans), TEXT_TYPE, true);
  return vector_result(&spelt, making->type, making->precision);
}

static Result quantile_result(const Making *making, const Collected *collected) {
  SortedGroups sorted = {making->worker, making->count, making->all->groups,
                         collected,      making->input, making->accumulator->column};
  Fractions fractions = making->all->aggregation->aggregate_count < MANY_RESULTS
                            ? quantiles_finish(&sorted, making->aggregate)
                            : quantiles_finish_tidily(&sorted, making->aggregate);
  Result result = exact_result(making, EXACT_MEAN, fractions.multiples);
  result.counts.constant = fractions.denominator;
  return result;
}

static Result collected_result(const Making *making) {
  Worker *worker = making->worker;
  size_t count = making->count;
  const uint32_t *groups = making->all->groups;
  const Collected *collected =
      &making->all->collected[making->aggregate - making->all->aggregation->aggregates];
  Finish finish = making->aggregate->operation->finish;
  if (making->accumulator->kind == ACCUMULATOR_SORTED)
    return quantile_result(making, collected);
  if (finish == FINISH_MODE)
    return pick_result(
        making,
        (States){worker_select(worker, collected->modes, PICK_WORDS, groups, count), PICK_WORDS});
  if (finish == FINISH_DISTINCT)
    return result_of_counts(
        (Words){worker_select(worker, collected->distinct_counts, 1, groups, count), 1, 0},
        making->type);
  if (finish == FINISH_LIST && collected->list.bytes)
    return (Result){.kind = RESULT_STRINGS,
                    .type = making->type,
                    .strings = {NULL, collected->list.bytes, 0, collected->list.size}};
  Span *spans = TAKE(worker, Span, count);
  PRODUCE(worker, JoinLists, count, &worker->scratch,
          finish == FINISH_LIST ? collected->values : collected->firsts, groups,
          making->operand_type, making->input->style.decimal, making->subject, spans);
  return (Result){.kind = RESULT_STRINGS, .type = making->type, .strings = strings_of(spans)};
}

static Result sum_result(const Making *making, ExactForm form) {
  const Snapshot *snapshot = &making->all->snapshot;
  Result result = exact_result(making, form, snapshot_column(snapshot, making->aggregate->main));
  result.zero_if_empty = form == EXACT_VALUE && is_exclusive(making);
  if (making->aggregate->terms != NONE)
    result.counts = accumulator_word(making, making->aggregate->terms, 0);
  if (making->aggregate->squares != NONE)
    result.squares = snapshot_column(snapshot, making->aggregate->squares);
  return result;
}

static Result ratio_result(const Making *making) {
  Ratio ratio = moments_ratio(making->worker, &making->all->snapshot, making->aggregate);
  Result result = exact_result(making, ratio.form, ratio.dividend);
  result.squares = ratio.divisor;
  result.counts = accumulator_word(making, making->aggregate->terms, 0);
  return result;
}

static Result count_result(const Making *making, Finish finish) {
  Result result = result_of_counts(
      accumulator_word(making, making->aggregate->main, finish == FINISH_PICK_INDEX), making->type);
  result.optional = finish != FINISH_COUNT;
  if (finish == FINISH_OFFSET)
    result.flip = UINT64_MAX;
  if (finish == FINISH_PICK_INDEX)
    result.shift = 1, result.bias = -(uint64_t)PICK_FIRST_RECORD;
  return result;
}

static Result make_result(const Making *making) {
  Finish finish = making->aggregate->operation->finish;
  switch (finish) {
  case FINISH_COUNT:
  case FINISH_OFFSET:
  case FINISH_PICK_INDEX:
    return count_result(making, finish);
  case FINISH_SUM:
    return sum_result(making, EXACT_VALUE);
  case FINISH_MEAN:
    return sum_result(making, EXACT_MEAN);
  case FINISH_VARIANCE:
    return sum_result(making, EXACT_VARIANCE);
  case FINISH_DEVIATION:
    return sum_result(making, EXACT_DEVIATION);
  case FINISH_POPULATION_VARIANCE:
    return sum_result(making, EXACT_POPULATION_VARIANCE);
  case FINISH_POPULATION_DEVIATION:
    return sum_result(making, EXACT_POPULATION_DEVIATION);
  case FINISH_SKEWNESS:
  case FINISH_KURTOSIS:
  case FINISH_COVARIANCE:
  case FINISH_CORRELATION:
    return ratio_result(making);
  case FINISH_BITS:
    return bits_result(making);
  case FINISH_PICK:
    return pick_result(making, accumulator_states(making, making->aggregate->main));
  case FINISH_DELTA:
    return delta_result(making);
  case FINISH_PRODUCT:
    return product_result(making);
  default:
    return collected_result(making);
  }
}

/* `column` is the output's, or NULL for plain text. */
static Result aggregate_result(const FinalStates *states, uint32_t index,
                               const OutputColumn *column) {
  const Aggregation *aggregation = states->aggregation;
  const Aggregate *aggregate = &aggregation->aggregates[index];
  const OutputPlan *output = &aggregation->plan->output;
  Making making = {.all = states,
                   .worker = states->worker,
                   .count = states->snapshot.count,
                   .input = &aggregation->plan->input,
                   .aggregate = aggregate,
                   .accumulator = &aggregation->accumulators[aggregate->main],
                   .operand_type = accumulator_type(aggregation, aggregate->main),
                   .precision = column && !output->binary ? output->precision : -1};
  if (column)
    making.type = column->type, making.subject = (uint32_t)(column - output->columns);
  Result result = make_result(&making);
  result.subject = making.subject;
  return result;
}

Result aggregate_as_text(const FinalStates *states, uint32_t aggregate) {
  return aggregate_result(states, aggregate, NULL);
}

void aggregate_results(const FinalStates *states, Result *results) {
  const OutputPlan *output = &states->aggregation->plan->output;
  for (uint32_t i = output->leading_count; i < output->column_count; i++)
    results[i] = aggregate_result(states, output->columns[i].source, &output->columns[i]);
}

Span *group_spellings(const FinalStates *states) {
  const Snapshot *snapshot = &states->snapshot;
  const Aggregation *aggregation = states->aggregation;
  size_t count = snapshot->count;
  Span *spans = TAKE(states->worker, Span, count * aggregation->key_count);
  if (aggregation->key_is_spelling)
    EACH(states->worker, SplitKeys, count, snapshot->states, aggregation->key_count, count, spans);
  for (uint32_t i = 0; aggregation->spellings && i < aggregation->key_count; i++)
    EACH(states->worker, TextSpans, count, snapshot->states,
         pick_text_offset(snapshot->placings[aggregation->spellings[i]]), {0}, spans + i * count);
  return spans;
}
