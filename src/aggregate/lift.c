/* Running the steps that make each kind of accumulator's feed. */
#include "aggregate/lift.h"

#include <sys/auxv.h>

const NumberStyle *accumulator_style(Worker *worker, const Aggregation *aggregation,
                                     const Accumulator *accumulator) {
  const InputPlan *input = &aggregation->plan->input;
  const TimeStyle *times = accumulator_time_style(aggregation, accumulator);
  if (times)
    return time_style_on(worker, times);
  if (accumulator->omits_words)
    return worker_constant(worker, &input->text_style, sizeof input->text_style);
  return number_style(worker, input, input->columns.columns[accumulator->column].is_ours);
}

Vector *accumulator_vector(const Aggregation *aggregation, const Accumulator *accumulator,
                           Vector *vector) {
  return vector_as_times(vector, accumulator_time_style(aggregation, accumulator));
}

/* The value of --init is there even if it is NA. */
static const NumberStyle *lifted_style(const Lifted *lifted, const Accumulator *accumulator) {
  const Vector *vector = &lifted->columns[accumulator->column];
  return vector->is_checked ? vector_style(vector)
                            : accumulator_style(lifted->worker, lifted->aggregation, accumulator);
}

static Feed feed_of(const void *words, uint32_t stride) {
  return (Feed){.column = {.words = (uint64_t *)words, .stride = stride}, .mask = UINT64_MAX};
}

/* A value that will be rounded, converted or interpolated must be fit for arithmetic. */
static NumberUse number_use(const Aggregation *aggregation, const Accumulator *accumulator) {
  const OutputPlan *output = &aggregation->plan->output;
  return output->binary || output->precision >= 0 || accumulator->kind == ACCUMULATOR_SORTED
             ? USE_ARITHMETIC
             : USE_COMPARING;
}

const Number *compared_numbers(const Lifted *lifted, const Accumulator *accumulator) {
  Vector *vector = &lifted->columns[accumulator->column];
  if (!accumulator->numeric || vector->storage.kind != TYPE_TEXT)
    return NULL;
  return vector_numbers(accumulator_vector(lifted->aggregation, accumulator, vector),
                        number_use(lifted->aggregation, accumulator));
}

/* The first pick of the same column that has the same feed, which may be this one. */
static const Accumulator *first_twin(const Aggregation *aggregation, const Accumulator *pick) {
  const Accumulator *all = aggregation->accumulators, *first = pick;
  for (uint32_t i = pick->twin; i != NONE; i = all[i].twin)
    if (accumulator_is_pick(all[i].kind) && accumulators_read_alike(&all[i], pick) &&
        all[i].kind != ACCUMULATOR_SPELLING)
      first = &all[i];
  return first;
}

static void note_long_texts(void *feed, Tally tally) {
  ((Feed *)feed)->has_long_texts = tally.flags & FOUND_LONG_TEXT;
}

static void lift_picks(const Lifted *lifted, const Accumulator *accumulator, ColumnSteps *steps,
                       Feed *feed) {
  Vector *vector = &lifted->columns[accumulator->column];
  bool spells = accumulator->kind == ACCUMULATOR_SPELLING;
  LiftPicks job = {.values = vector_strings(vector),
                   .type = vector->storage,
                   .style = spells ? NULL : lifted_style(lifted, accumulator),
                   .numbers = compared_numbers(lifted, accumulator),
                   .rows = lifted->rows,
                   .picks = TAKE(lifted->worker, Pick, lifted->count)};
  *feed = feed_of(job.picks, PICK_WORDS);
  column_step(steps, COLUMN_STEP_LiftPicks, &job, (TallyReceiver){note_long_texts, feed});
}

static Feed lift_integers(const Lifted *lifted, const Accumulator *accumulator, Vector *vector) {
  Worker *worker = lifted->worker;
  ExactColumn exact = vector_exact(vector);
  uint64_t *words = TAKE(worker, uint64_t, lifted->count * BITS_WORDS);
  worker->scratch_words = exact_scratch_words(exact.range, (LimbRange){0}, -1);
  EACH(worker, LiftBits, lifted->count, exact, accumulator->kind == ACCUMULATOR_AND,
       vector->is_ours ? FAULT_RESULT_NOT_AN_INTEGER : FAULT_NOT_AN_INTEGER, accumulator->column,
       words);
  return feed_of(words, BITS_WORDS);
}

/* Row numbers are complemented, so that folding for the greatest finds the first. */
static Feed lift_first_row(const Lifted *lifted) {
  RowNumbers complements = {~lifted->rows.first, -lifted->rows.step, lifted->rows.selection};
  if (!complements.selection)
    return (Feed){.first = complements.first, .step = complements.step};
  uint64_t *words = TAKE(lifted->worker, uint64_t, lifted->count);
  EACH(lifted->worker, ListRowNumbers, lifted->count, complements, words);
  return feed_of(words, 1);
}

/* Without a column, every row counts that is not bare. */
static Feed lift_counts(const Lifted *lifted, const Accumulator *accumulator, ColumnSteps *steps) {
  Vector *vector = accumulator->column == NONE ? NULL : &lifted->columns[accumulator->column];
  if (!vector && !lifted->bare)
    return (Feed){.first = 1};
  LiftPresence job = {.bare = lifted->bare, .ones = TAKE(lifted->worker, uint64_t, lifted->count)};
  if (vector) {
    job.values = vector_strings(vector), job.type = vector->storage;
    job.style = lifted_style(lifted, accumulator);
    compared_numbers(lifted, accumulator); /* checks any that are marked as times */
  }
  column_step(steps, COLUMN_STEP_LiftPresence, &job, (TallyReceiver){0});
  return feed_of(job.ones, 1);
}

static Feed lift_factors(const Lifted *lifted, Vector *vector) {
  const double *doubles = vector_doubles(vector);
  Product *factors = TAKE(lifted->worker, Product, lifted->count);
  EACH(lifted->worker, LiftFactors, lifted->count,
       type_is_float(vector->storage) ? (ExactColumn){0} : vector->exact, doubles, factors);
  return feed_of(factors, PRODUCT_WORDS);
}

/* The feed of the sum of this kind that the planner put before `user`: of the same operand, or else
 * of its partner. */
static ExactColumn earlier_feed(const Lifted *lifted, const Accumulator *user, AccumulatorKind kind,
                                bool of_partner) {
  uint32_t column = of_partner ? user->partner : user->column;
  uint32_t partner = of_partner ? user->column : user->partner;
  const Accumulator *sum = user - 1;
  while (sum->kind != kind || sum->column != column || sum->is_paired != user->is_paired ||
         sum->partner != partner)
    sum--;
  return lifted->feeds[sum - lifted->aggregation->accumulators].column;
}

static ExactColumn summed_numbers(const Lifted *lifted, const Accumulator *accumulator) {
  ExactColumn own = vector_exact(&lifted->columns[accumulator->column]);
  if (!accumulator->is_paired)
    return own;
  if (accumulator->kind != ACCUMULATOR_SUM)
    return earlier_feed(lifted, accumulator, ACCUMULATOR_SUM, false);
  ExactColumn partners = vector_exact(&lifted->columns[accumulator->partner]);
  bool converts = own.range.binary && !partners.range.binary;
  ExactColumn paired =
      take_exact(lifted->worker, lifted->count, converts ? decimal_range_of(own.range) : own.range);
  EACH(lifted->worker, KeepPaired, lifted->count, own, partners, paired);
  return paired;
}

static void lift_sum(const Lifted *lifted, const Accumulator *accumulator, ColumnSteps *steps,
                     Feed *feed) {
  AccumulatorKind kind = accumulator->kind;
  ExactColumn exact = summed_numbers(lifted, accumulator), factor = exact;
  if (kind == ACCUMULATOR_CUBES)
    factor = earlier_feed(lifted, accumulator, ACCUMULATOR_SQUARES, false);
  else if (kind == ACCUMULATOR_FOURTH_POWERS)
    factor = earlier_feed(lifted, accumulator, ACCUMULATOR_CUBES, false);
  else if (kind == ACCUMULATOR_CROSS_PRODUCTS)
    factor = earlier_feed(lifted, accumulator, ACCUMULATOR_SUM, true);
  *feed = (Feed){.column = exact, .mask = kind == ACCUMULATOR_TERMS ? TRAIT_PRESENT : UINT64_MAX};
  if (kind != ACCUMULATOR_SUM && kind != ACCUMULATOR_TERMS)
    ask_product(steps, exact, factor, &feed->column);
}

static void lift_accumulator(const Lifted *lifted, const Accumulator *accumulator,
                             ColumnSteps *steps, Feed *feed) {
  AccumulatorKind kind = accumulator->kind;
  Vector *vector = accumulator->column == NONE ? NULL : &lifted->columns[accumulator->column];
  if (kind == ACCUMULATOR_PREVIOUS)
    vector_exact(accumulator_vector(lifted->aggregation, accumulator, vector));
  if (kind == ACCUMULATOR_FIRST_ROW)
    *feed = lift_first_row(lifted);
  else if (!vector || kind == ACCUMULATOR_PRESENT)
    *feed = lift_counts(lifted, accumulator, steps);
  else if (kind == ACCUMULATOR_PRODUCT)
    *feed = lift_factors(lifted, vector);
  else if (accumulator_shape(kind).words == BITS_WORDS)
    *feed = lift_integers(lifted, accumulator, vector);
  else if (!accumulator_is_pick(kind))
    lift_sum(lifted, accumulator, steps, feed);
  else if (kind != ACCUMULATOR_SPELLING &&
           first_twin(lifted->aggregation, accumulator) == accumulator)
    lift_picks(lifted, accumulator, steps, feed);
  else
    *feed = (Feed){0};
}

/* Reads the numbers of all the columns together, where each would else be read when first needed.
 */
static void read_wide_table(const Lifted *lifted, ColumnSteps *steps) {
  const Aggregation *aggregation = lifted->aggregation;
  const Accumulator *all = aggregation->accumulators, *end = all + aggregation->count;
  for (const Accumulator *each = all; each < end; each++) {
    Vector *vector = each->numeric ? &lifted->columns[each->column] : NULL;
    if (vector && vector->has_strings && !vector->exact.words && !vector->truths &&
        vector->storage.kind == TYPE_TEXT && !accumulator_time_style(aggregation, each))
      vector_ask_numbers(
          vector, each->kind == ACCUMULATOR_SUM ? USE_ARITHMETIC : number_use(aggregation, each),
          steps);
  }
  column_steps_finish(steps);
  for (const Accumulator *each = all; each < end; each++)
    if (each->kind == ACCUMULATOR_SUM)
      vector_ask_exact(&lifted->columns[each->column], steps);
  column_steps_finish(steps);
}

/* Powers are made of lower ones, and picks go last, to find the numbers that arithmetic has read.
 */
enum { LAST_ROUND = 2 };

static unsigned round_of(AccumulatorKind kind) {
  return accumulator_is_pick(kind) || kind == ACCUMULATOR_FOURTH_POWERS ? LAST_ROUND
                                                                        : kind == ACCUMULATOR_CUBES;
}

void lift_feeds(Lifted *lifted) {
  const Aggregation *aggregation = lifted->aggregation;
  const Accumulator *all = aggregation->accumulators;
  Feed *feeds = lifted->feeds = TAKE_ON_HOST(lifted->worker, Feed, aggregation->folded);
  ColumnSteps steps = {lifted->worker, lifted->count,
                       .columns = aggregation->plan->input.columns.count};
  if (column_steps_wait(&steps))
    read_wide_table(lifted, &steps);
  for (unsigned round = 0; round <= LAST_ROUND; round++) {
    for (uint32_t i = 0; i < aggregation->folded; i++)
      if (round_of(all[i].kind) == round)
        lift_accumulator(lifted, &all[i], &steps, &feeds[i]);
    column_steps_finish(&steps);
  }
  for (uint32_t i = aggregation->first_only; i < aggregation->folded; i++)
    if (accumulator_is_pick(all[i].kind))
      feeds[i] = feeds[first_twin(aggregation, &all[i]) - all];
}

void lift_spellings(const Lifted *lifted) {
  const Aggregation *aggregation = lifted->aggregation;
  ColumnSteps steps = {lifted->worker, lifted->count, .columns = aggregation->key_count};
  for (uint32_t i = 0; i < aggregation->first_only; i++)
    if (aggregation->accumulators[i].kind == ACCUMULATOR_SPELLING)
      lift_picks(lifted, &aggregation->accumulators[i], &steps, &lifted->feeds[i]);
  column_steps_finish(&steps);
}

HashSeed hash_seed(void) {
  HashSeed seed;
  memcpy(&seed, (const void *)getauxval(AT_RANDOM), sizeof seed);
  return seed;
}

Keys hash_keys(Worker *worker, Strings values, States states, size_t count) {
  Keys keys = {TAKE(worker, Text, count), TAKE(worker, uint32_t, count), false};
  EACH(worker, HashKeys, count, values, states, hash_seed(), keys.texts, keys.hashes);
  keys.has_long_texts = worker_tally(worker).flags & FOUND_LONG_TEXT;
  return keys;
}

static Strings key_strings(const Aggregation *aggregation, Batch *batch) {
  Worker *worker = batch->worker;
  uint32_t key_count = aggregation->key_count;
  if (aggregation->key_is_spelling && key_count == 1)
    return vector_strings(&batch->columns[aggregation->keys[0]]);
  Span *keys = TAKE(worker, Span, batch->rows.count);
  if (aggregation->key_is_spelling) {
    Strings *values = TAKE_ON_HOST(worker, Strings, key_count);
    for (uint32_t i = 0; i < key_count; i++)
      values[i] = vector_strings(&batch->columns[aggregation->keys[i]]);
    PRODUCE(worker, JoinKeys, batch->rows.count, &worker->scratch,
            (const Strings *)worker_view(worker, (uint8_t *)values, key_count * sizeof *values),
            key_count, keys);
  } else {
    const Ordering *grouping = aggregation->grouping;
    PRODUCE(worker, MakeKeys, batch->rows.count, &worker->scratch,
            worker_constant(worker, grouping, grouping->size), batch->rows, keys);
  }
  return strings_of(keys);
}

Keys lift_keys(const Aggregation *aggregation, Batch *batch) {
  if (!aggregation->key_count)
    return (Keys){0};
  return hash_keys(batch->worker, key_strings(aggregation, batch), (States){0}, batch->rows.count);
}

Lifted lift_batch(const Aggregation *aggregation, Batch *batch, RowNumbers rows) {
  Lifted lifted = {aggregation,      batch->worker,     batch->columns,
                   batch->rows.bare, batch->rows.count, .rows = rows};
  lift_feeds(&lifted);
  lifted.keys = lift_keys(aggregation, batch);
  return lifted;
}
