#include "ops/scan/initial.h"

#include "base/fatal.h"
#include "exec/printing.h"
#include "io/type_names.h"

static const Type TEXT = {TYPE_TEXT, 0}, COUNT = {TYPE_U64, sizeof(uint64_t)};

/* The value as a column of one row. */
static Vector initial_as(Worker *worker, Type type) {
  const Executor *executor = worker->executor;
  Strings values = {NULL, executor->initial.bytes, 0, executor->initial.size};
  Vector text = vector_of_values(worker, 1, values, TEXT, executor->style);
  if (type.kind == TYPE_TEXT)
    return text;
  Result converted = result_of_vector(&text, type, -1);
  values = spell_result(worker, 1, &converted);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    fatal("--init: %s does not fit %s", quoted(executor->plan->initial, executor->initial.size),
          type_name(type));
  return vector_of_values(worker, 1, values, type, executor->style);
}

/* The worker is the CPU's, so its results can be read in place. */
void table_start_from_initial(Table *table, Worker *worker) {
  const Accumulators *accumulators = table->accumulators;
  Vector *vectors = TAKE_ON_HOST(worker, Vector, vector_count(accumulators->plan));
  for (const Accumulator *accumulator = accumulators->accumulators;
       accumulator < accumulators->accumulators + accumulators->folded; accumulator++)
    if (accumulator->vector != NONE)
      vectors[accumulator->vector] = initial_as(worker, TEXT);
  for (const Accumulator *accumulator = accumulators->accumulators;
       accumulator < accumulators->accumulators + accumulators->folded; accumulator++)
    if (accumulator->vector != NONE && accumulator->kind != ACCUMULATOR_PRESENT &&
        (type_is_float(accumulators->types[accumulator->vector]) ||
         accumulator_is_pick(accumulator->kind)))
      vectors[accumulator->vector] = initial_as(worker, accumulators->types[accumulator->vector]);
  Feed *feeds =
      accumulators_lift(&(Lifting){accumulators, worker, vectors, .count = 1, .first = UINT64_MAX});
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    fatal("--init: %s is not a value that every operation takes",
          quoted(accumulators->plan->initial, worker->executor->initial.size));
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++) {
    if (accumulators->accumulators[accumulator].kind == ACCUMULATOR_ROWS ||
        accumulators->accumulators[accumulator].kind == ACCUMULATOR_PRESENT) {
      Vector count = initial_as(worker, COUNT);
      feeds[accumulator] = (Feed){.first = load_word(string_at(&count.values, 0).bytes)};
    }
  }
  for (uint32_t row = FRESH_ROW; row < table->rows; row++) {
    Fold fold = table_plan_fold(table, worker, feeds, 1);
    fold.groups = &row;
    table_fold(table, worker, feeds, &fold);
  }
}
