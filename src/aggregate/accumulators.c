#include "aggregate/accumulators.h"

#include "base/fatal.h"

static uint32_t add_accumulator(Accumulators *accumulators, Accumulator accumulator) {
  for (uint32_t i = 0; i < accumulators->count; i++)
    if (accumulators->accumulators[i].kind == accumulator.kind &&
        accumulators->accumulators[i].vector == accumulator.vector &&
        accumulators->accumulators[i].numeric == accumulator.numeric)
      return i;
  if (accumulator.kind == ACCUMULATOR_PRODUCT)
    accumulators->ordered = accumulators->needs_host = true;
  accumulators->accumulators[accumulators->count] = accumulator;
  return accumulators->count++;
}

/* Whether an aggregate's values are read as numbers, be it only to be written or compared as such.
 */
static bool takes_numbers(const Plan *plan, uint32_t index) {
  const Aggregate *aggregate = &plan->aggregates[index];
  const Operation *operation = aggregate->operation;
  if (operation->takes == TAKES_NUMBER ||
      (operation->takes == TAKES_NUMBER_OR_TEXT && !aggregate->as_text))
    return true;
  bool needed = operation->gives == GIVES_OPERAND && index == 0 && plan->limit != NO_LIMIT;
  for (uint32_t i = 0; i < plan->output.column_count; i++) {
    const OutputColumn *column = &plan->output.columns[i];
    needed |= column->kind == COLUMN_AGGREGATE && column->index == index &&
              operation->gives == GIVES_OPERAND && type_is_numeric(column->type);
  }
  return needed;
}

static void add_aggregate(Accumulators *accumulators, uint32_t index) {
  const Aggregate *aggregate = &accumulators->plan->aggregates[index];
  Finish finish = aggregate->operation->finish;
  Accumulator accumulator = {aggregate->operation->accumulator, aggregate->node,
                             takes_numbers(accumulators->plan, index)};
  if (accumulator.kind == ACCUMULATOR_PRESENT && aggregate->node == NONE)
    accumulator.kind = ACCUMULATOR_ROWS;
  struct AggregateAccumulators *own = &accumulators->of_aggregate[index];
  *own = (struct AggregateAccumulators){add_accumulator(accumulators, accumulator), NONE, NONE};
  if (finish == FINISH_MEAN || finish == FINISH_VARIANCE || finish == FINISH_DEVIATION)
    own->terms =
        add_accumulator(accumulators, (Accumulator){ACCUMULATOR_TERMS, aggregate->node, true});
  if (finish == FINISH_VARIANCE || finish == FINISH_DEVIATION)
    own->squares =
        add_accumulator(accumulators, (Accumulator){ACCUMULATOR_SQUARES, aggregate->node, true});
}

Accumulators *accumulators_plan(const Plan *plan, bool reduces) {
  Accumulators *accumulators = allocate(1, sizeof *accumulators);
  *accumulators = (Accumulators){
      .plan = plan,
      .types = vector_types(plan),
      .accumulators =
          allocate(3 * (size_t)plan->aggregate_count + plan->group_count + 1, sizeof(Accumulator)),
      .of_aggregate = allocate(plan->aggregate_count, sizeof *accumulators->of_aggregate),
      .first_row = NONE};
  accumulators->needs_host = (plan->grouping && plan->grouping->needs_host) ||
                             (plan->ordering && plan->ordering->needs_host);
  if (reduces && plan->group_count)
    accumulators->first_row =
        add_accumulator(accumulators, (Accumulator){ACCUMULATOR_FIRST_ROW, NONE, false});
  if (reduces && plan->grouping && !key_is_spelling(plan)) {
    accumulators->spellings = allocate(plan->group_count, sizeof *accumulators->spellings);
    for (uint32_t i = 0; i < plan->group_count; i++)
      accumulators->spellings[i] = add_accumulator(
          accumulators,
          (Accumulator){ACCUMULATOR_SPELLING, vector_of_field(plan, plan->group_fields[i]), false});
  }
  accumulators->first_only = accumulators->count;
  for (int collects = 0; collects < 2; collects++) {
    accumulators->folded = accumulators->count;
    for (uint32_t aggregate = 0; aggregate < plan->aggregate_count; aggregate++)
      if ((plan->aggregates[aggregate].operation->accumulator >= ACCUMULATOR_SORTED) == collects)
        add_aggregate(accumulators, aggregate);
  }
  return accumulators;
}

bool key_is_spelling(const Plan *plan) {
  const Key *key = plan->grouping->keys;
  Type type = plan->fields[key->field].type;
  return plan->group_count == 1 && !key->folds && !type_is_float(type) &&
         (type.kind != TYPE_TEXT || (key->kind == KEY_TEXT && !plan->style.missing[0]));
}

const NumberStyle *vector_style(const Executor *executor, uint32_t vector) {
  const Plan *plan = executor->plan;
  return vector >= plan->node_count || plan->nodes[vector].kind == NODE_FIELD
             ? executor->style
             : executor->plain_style;
}

static Feed feed_of(const void *words, uint32_t stride) {
  return (Feed){.column = {.words = (uint64_t *)words, .stride = stride}, .mask = UINT64_MAX};
}

NumberUse pick_use(const Plan *plan, const Accumulator *accumulator) {
  return plan->output.binary || plan->output.precision >= 0 ||
                 accumulator->kind == ACCUMULATOR_SORTED
             ? USE_ARITHMETIC
             : USE_COMPARING;
}

static Feed lift_picks(const Lifting *lifting, const Accumulator *accumulator) {
  for (const Accumulator *other = lifting->accumulators->accumulators; other < accumulator; other++)
    if (accumulator_is_pick(other->kind) && other->vector == accumulator->vector &&
        other->numeric == accumulator->numeric &&
        (other->kind == ACCUMULATOR_SPELLING) == (accumulator->kind == ACCUMULATOR_SPELLING))
      return lifting->feeds[other - lifting->accumulators->accumulators];
  Worker *worker = lifting->worker;
  Vector *vector = &lifting->vectors[accumulator->vector];
  LiftPicks job = {.values = vector_values(vector),
                   .type = vector->type,
                   .style = accumulator->kind == ACCUMULATOR_SPELLING ? NULL : vector->style,
                   .first = lifting->first,
                   .step = lifting->step,
                   .picks = TAKE(worker, Pick, lifting->count)};
  if (accumulator->numeric && vector->type.kind == TYPE_TEXT)
    job.numbers = vector_numbers(vector, pick_use(lifting->accumulators->plan, accumulator));
  worker_each(worker, STEP_LiftPicks, &job, lifting->count);
  Feed feed = feed_of(job.picks, PICK_WORDS);
  feed.has_long_texts = worker_tally(worker).flags & FOUND_LONG_TEXT;
  return feed;
}

static Feed lift_integers(const Lifting *lifting, const Accumulator *accumulator, Vector *vector) {
  Worker *worker = lifting->worker;
  const Plan *plan = lifting->accumulators->plan;
  bool is_field = plan->nodes[accumulator->vector].kind == NODE_FIELD;
  ExactColumn column = vector_column(vector);
  uint64_t *words = TAKE(worker, uint64_t, lifting->count * BITS_WORDS);
  worker->scratch_words = exact_scratch_words(column.range, (LimbRange){0}, -1);
  EACH(worker, LiftBits, lifting->count, column, accumulator->kind == ACCUMULATOR_AND,
       is_field ? FAULT_NOT_AN_INTEGER : FAULT_RESULT_NOT_AN_INTEGER,
       is_field ? vector->field : accumulator->vector, words);
  return feed_of(words, BITS_WORDS);
}

static Feed lift_accumulator(const Lifting *lifting, const Accumulator *accumulator) {
  Worker *worker = lifting->worker;
  size_t count = lifting->count;
  Vector *vector = accumulator->vector == NONE ? NULL : &lifting->vectors[accumulator->vector];
  if (accumulator->kind == ACCUMULATOR_FIRST_ROW)
    return (Feed){.first = ~lifting->first, .step = -lifting->step};
  if (accumulator->kind == ACCUMULATOR_ROWS && !lifting->bare)
    return (Feed){.first = 1};
  if (!vector || accumulator->kind == ACCUMULATOR_PRESENT) {
    LiftPresence job = {.bare = lifting->bare, .ones = TAKE(worker, uint64_t, count)};
    if (vector)
      job.values = vector_values(vector), job.type = vector->type, job.style = vector->style;
    worker_each(worker, STEP_LiftPresence, &job, count);
    return feed_of(job.ones, 1);
  }
  if (accumulator->kind == ACCUMULATOR_PREVIOUS)
    vector_column(vector);
  if (accumulator_is_pick(accumulator->kind))
    return lift_picks(lifting, accumulator);
  if (accumulator_shape(accumulator->kind).words == BITS_WORDS &&
      accumulator->kind != ACCUMULATOR_PRODUCT)
    return lift_integers(lifting, accumulator, vector);
  if (accumulator->kind == ACCUMULATOR_PRODUCT) {
    const double *doubles = vector_doubles(vector);
    Product *factors = TAKE(worker, Product, count);
    EACH(worker, LiftFactors, count,
         type_is_float(vector->type) ? (ExactColumn){0} : vector->column, doubles, factors);
    return feed_of(factors, PRODUCT_WORDS);
  }
  ExactColumn column = vector_column(vector);
  if (accumulator->kind == ACCUMULATOR_SQUARES)
    column = operate_exactly(worker, count, NODE_MULTIPLY, column, column, NONE);
  return (Feed){.column = column,
                .mask = accumulator->kind == ACCUMULATOR_TERMS ? TRAIT_PRESENT : UINT64_MAX};
}

Feed *accumulators_lift(Lifting *lifting) {
  const Accumulators *accumulators = lifting->accumulators;
  Feed *feeds = lifting->feeds = TAKE_ON_HOST(lifting->worker, Feed, accumulators->folded);
  /* Picks go last, to find the numbers that arithmetic has read. */
  for (int picks = 0; picks < 2; picks++)
    for (const Accumulator *accumulator = accumulators->accumulators;
         accumulator < accumulators->accumulators + accumulators->folded; accumulator++)
      if (accumulator_is_pick(accumulator->kind) == picks)
        feeds[accumulator - accumulators->accumulators] =
            accumulator->kind == ACCUMULATOR_SPELLING ? (Feed){0}
                                                      : lift_accumulator(lifting, accumulator);
  return feeds;
}

void accumulators_lift_spellings(const Lifting *lifting) {
  const Accumulators *accumulators = lifting->accumulators;
  for (uint32_t i = 0; i < accumulators->first_only; i++)
    if (accumulators->accumulators[i].kind == ACCUMULATOR_SPELLING)
      lifting->feeds[i] = lift_picks(lifting, &accumulators->accumulators[i]);
}
