/* Converting a column's values between strings and the forms that they are computed in. */
#include "exec/vector.h"

#include <limits.h>

Vector vector_of_strings(Worker *worker, size_t count, const InputPlan *input, Strings strings,
                         Type storage, bool is_ours) {
  return (Vector){worker,
                  count,
                  input,
                  storage,
                  is_ours,
                  .is_checked = true,
                  .has_strings = true,
                  .strings = strings};
}

Vector vector_of_exact(const Vector *like, ExactColumn exact) {
  return (Vector){like->worker, like->count, like->input, TEXT_TYPE, true, true, .exact = exact};
}

Vector vector_of_doubles(const Vector *like, const double *doubles) {
  Strings strings = {NULL, (const uint8_t *)doubles, sizeof *doubles, sizeof *doubles};
  Vector vector =
      vector_of_strings(like->worker, like->count, like->input, strings, F64_TYPE, true);
  vector.doubles = doubles;
  return vector;
}

const NumberStyle *number_style(Worker *worker, const InputPlan *input, bool is_ours) {
  return worker_constant(worker, is_ours ? &input->plain_style : &input->style,
                         sizeof(NumberStyle));
}

static Result exact_as_spelt(Vector *vector) {
  return (Result){.kind = RESULT_EXACT,
                  .type = TEXT_TYPE,
                  .column = vector_exact(vector),
                  .precision = -1,
                  .max_digits = INT_MAX};
}

Strings vector_strings(Vector *vector) {
  Worker *worker = vector->worker;
  if (!vector->has_strings && vector->times) {
    Span *spans = TAKE(worker, Span, vector->count);
    PRODUCE(worker, SpellTimes, vector->count, &worker->scratch, vector->times,
            time_zone_on(worker, vector->input), vector->cut, spans);
    vector->strings = strings_of(spans);
  } else if (!vector->has_strings) {
    Result exact = exact_as_spelt(vector);
    vector->strings = spell_result(worker, vector->count, &exact, vector->input->style.decimal);
  }
  vector->has_strings = true;
  return vector->strings;
}

Strings vector_texts(Vector *vector) {
  Worker *worker = vector->worker;
  Strings strings = vector_strings(vector);
  if (type_is_numeric(vector->storage)) {
    Result numbers = vector_result(vector, TEXT_TYPE, -1);
    return spell_result(worker, vector->count, &numbers, vector->input->style.decimal);
  }
  if (vector->storage.kind == TYPE_TEXT && (vector->is_ours || !vector->input->style.missing[0]))
    return strings;
  Span *texts = TAKE(worker, Span, vector->count);
  EACH(worker, ReadTexts, vector->count, strings, vector->storage, vector_style(vector), texts);
  return strings_of(texts);
}

Span vector_fetch(Vector *vector, size_t row) {
  Strings strings = vector_strings(vector);
  return worker_fetch(vector->worker, worker_string_at(vector->worker, &strings, row));
}

const Time *read_times(Vector *vector, const TimeFormat *format, TimeSpellings spellings) {
  Worker *worker = vector->worker;
  bool is_read_as_stored =
      vector->storage.kind == TYPE_TEXT || (type_is_integer(vector->storage) && !format);
  ParseTimes job = {is_read_as_stored ? vector_strings(vector) : vector_texts(vector),
                    is_read_as_stored ? vector->storage : TEXT_TYPE,
                    vector_style(vector),
                    worker_constant(worker, format, sizeof *format),
                    time_zone_on(worker, vector->input),
                    spellings,
                    vector->column,
                    TAKE(worker, Time, vector->count)};
  worker_each(worker, STEP_ParseTimes, &job, vector->count);
  return job.times;
}

const Time *vector_times(Vector *vector) {
  if (!vector->times)
    vector->times = read_times(vector, NULL, TIMES_AS_PRINTED);
  return vector->times;
}

Vector *vector_as_times(Vector *vector, const TimeStyle *style) {
  if (style && (!vector->as_times || vector->as_times->time_style != style)) {
    Vector *times = vector->as_times = TAKE_ON_HOST(vector->worker, Vector, 1);
    *times = vector_of_strings(vector->worker, vector->count, vector->input, vector_strings(vector),
                               vector->storage, vector->is_ours);
    times->is_checked = vector->is_checked, times->column = vector->column;
    times->time_style = style;
  }
  return style ? vector->as_times : vector;
}

static void note_range(void *target, Tally tally) {
  Vector *vector = target;
  if (!vector->exact.words)
    vector->exact.range = range_of(tally, type_is_float(vector->storage));
}

void vector_ask_numbers(Vector *vector, NumberUse use, ColumnSteps *steps) {
  if (vector->numbers && (vector->has_range || use == USE_COMPARING))
    return;
  Worker *worker = vector->worker;
  Strings strings = vector_strings(vector);
  Number *numbers = TAKE(worker, Number, vector->count);
  if (use == USE_ARITHMETIC && vector->is_checked)
    use = USE_CHECKED;
  ReadNumbers reading = {strings, vector->storage, vector_style(vector),
                         use,     vector->column,  numbers};
  vector->numbers = numbers, vector->has_range = use != USE_COMPARING;
  if (steps && !vector->time_style) {
    column_step(steps, COLUMN_STEP_ReadNumbers, &reading,
                (TallyReceiver){vector->has_range ? note_range : NULL, vector});
    return;
  }
  worker_each(worker, vector->time_style ? STEP_ReadTimes : STEP_ReadNumbers, &reading,
              vector->count);
  if (vector->has_range)
    note_range(vector, worker_tally(worker));
}

const Number *vector_numbers(Vector *vector, NumberUse use) {
  vector_ask_numbers(vector, use, NULL);
  return vector->numbers;
}

void vector_ask_exact(Vector *vector, ColumnSteps *steps) {
  if (vector->exact.words || !vector->numbers || !vector->has_range)
    return;
  vector->exact = take_exact(vector->worker, vector->count, vector->exact.range);
  column_step(steps, COLUMN_STEP_Spread,
              &(Spread){vector->numbers, vector->strings, TEXT_TYPE, vector->exact},
              (TallyReceiver){0});
}

ExactColumn take_exact(Worker *worker, size_t count, LimbRange range) {
  uint32_t stride = 1 + (uint32_t)range.count;
  bool fits = worker_charge(worker, count * stride * sizeof(uint64_t));
  return (ExactColumn){TAKE(worker, uint64_t, fits ? count * stride : 0), stride, 1, range};
}

ExactColumn spread_numbers(Worker *worker, size_t count, const Number *numbers, Strings strings,
                           LimbRange range) {
  ExactColumn exact = take_exact(worker, count, range);
  EACH(worker, Spread, count, numbers, strings, TEXT_TYPE, exact);
  return exact;
}

static bool is_packed(const Vector *vector) {
  return type_is_numeric(vector->storage) && !vector->strings.spans;
}

/* An integer's type says how wide it can be. */
LimbRange vector_range(Vector *vector) {
  if (!is_packed(vector)) {
    vector_numbers(vector, USE_ARITHMETIC);
  } else if (type_is_integer(vector->storage)) {
    return (LimbRange){0, (int32_t)vector->storage.size / 4 + 1, false};
  } else if (!vector->has_range) {
    EACH(vector->worker, ReadNumbers, vector->count, vector->strings, vector->storage,
         .use = USE_CHECKED);
    note_range(vector, worker_tally(vector->worker)), vector->has_range = true;
  }
  return vector->exact.range;
}

ExactColumn vector_exact(Vector *vector) {
  Worker *worker = vector->worker;
  if (!vector->exact.words && vector->truths) {
    vector->exact = take_exact(worker, vector->count, (LimbRange){0, 1, false});
    EACH(worker, TruthsToNumbers, vector->count, vector->truths, vector->exact);
  } else if (!vector->exact.words && is_packed(vector)) {
    vector->exact = take_exact(worker, vector->count, vector_range(vector));
    EACH(worker, Spread, vector->count, NULL, vector->strings, vector->storage, vector->exact);
  } else if (!vector->exact.words) {
    const Number *numbers = vector_numbers(vector, USE_ARITHMETIC);
    vector->exact =
        spread_numbers(worker, vector->count, numbers, vector->strings, vector->exact.range);
  }
  return vector->exact;
}

const double *vector_doubles(Vector *vector) {
  if (!vector->doubles) {
    Worker *worker = vector->worker;
    ExactColumn exact = vector_exact(vector);
    double *doubles = TAKE(worker, double, vector->count);
    worker->scratch_words = exact_scratch_words(exact.range, (LimbRange){0}, -1);
    EACH(worker, RoundToDoubles, vector->count, exact, doubles);
    vector->doubles = doubles;
  }
  return vector->doubles;
}

Result vector_result(Vector *vector, Type type, int precision) {
  bool as_spelt = type.kind == TYPE_TEXT
                      ? precision < 0
                      : type.kind == vector->storage.kind || type.kind == TYPE_BYTES;
  if (as_spelt && type.kind == TYPE_TEXT && !vector->has_strings && !vector->times)
    return exact_as_spelt(vector);
  if (as_spelt)
    return (Result){.kind = RESULT_STRINGS,
                    .type = type,
                    .strings = vector_strings(vector),
                    .strings_type = vector->storage};
  return (Result){
      .kind = RESULT_EXACT, .type = type, .column = vector_exact(vector), .precision = precision};
}

LimbRange ranges_covered(LimbRange a, LimbRange b) {
  int low = LESSER(a.low, b.low);
  return (LimbRange){low, GREATER(a.low + a.count, b.low + b.count) - low, a.binary};
}

static ExactColumn take_result(Worker *worker, size_t count, Operator kind, LimbRange a,
                               LimbRange b) {
  LimbRange range = ranges_covered(a, b);
  range.count++;
  if (kind == OP_MULTIPLY)
    range = (LimbRange){a.low + b.low, a.count + b.count, a.binary};
  return take_exact(worker, count, range);
}

/* Leaves a result only the limbs that it has used. */
static void trim_result(void *target, Tally tally) {
  ExactColumn *result = target;
  LimbRange range = result->range, used = range_of(tally, range.binary);
  int low = GREATER(used.low, range.low);
  int end = LESSER(used.low + used.count, range.low + range.count);
  result->range = (LimbRange){0, 0, range.binary};
  if (low < end) {
    result->first_limb += (uint32_t)(low - range.low);
    result->range = (LimbRange){low, end - low, range.binary};
  }
}

ExactColumn operate_exactly(Worker *worker, size_t count, Operator kind, ExactColumn left,
                            ExactColumn right, uint32_t column) {
  ExactColumn result = take_result(worker, count, kind, left.range, right.range);
  worker_each(worker, kind >= OP_REMAINDER ? STEP_ExactDivision : STEP_ExactOperation,
              &(ExactOperation){kind, left, right, result, column, column != NONE}, count);
  trim_result(&result, worker_tally(worker));
  return result;
}

void ask_product(ColumnSteps *steps, ExactColumn left, ExactColumn right, ExactColumn *product) {
  *product = take_result(steps->worker, steps->rows, OP_MULTIPLY, left.range, right.range);
  column_step(steps, COLUMN_STEP_ExactOperation,
              &(ExactOperation){OP_MULTIPLY, left, right, *product, NONE, false},
              (TallyReceiver){trim_result, product});
}
