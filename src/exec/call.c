/* Choosing the step for each function, and giving it its arguments in the form that it takes. */
#include "exec/call.h"

#include "record/host/case_table.h"

typedef struct {
  Worker *worker;
  size_t count;
  uint32_t id;
  const Call *call;
  const Column *column;
  /* The last argument is repeated, up to MAX_ARITY. */
  const Column *columns[MAX_ARITY];
  Vector *vectors[MAX_ARITY];
  const Constant *constants[MAX_ARITY]; /* of arguments that are the same in every row */
  const Zone *zone;
} Calling;

/* Room for a value in each row, which is charged to the worker. */
static void *take_values(const Calling *calling, size_t size) {
  size *= calling->count;
  return TAKE(calling->worker, uint8_t, worker_charge(calling->worker, size) ? size : 0);
}

static Vector of_truths(const Calling *calling, const Truth *truths) {
  Vector vector = vector_of_exact(calling->vectors[0], (ExactColumn){0});
  vector.truths = truths;
  return vector;
}

static Vector of_times(const Calling *calling, const Time *times) {
  Vector vector = vector_of_exact(calling->vectors[0], (ExactColumn){0});
  vector.times = times, vector.cut = calling->column->cut;
  return vector;
}

static Vector of_texts(const Calling *calling, const Span *spans) {
  Vector vector = vector_of_strings(calling->worker, calling->count, calling->vectors[0]->input,
                                    strings_of(spans), TEXT_TYPE, false);
  vector.is_checked = false;
  return vector;
}

/* ---- Arguments ---- */

/* A constant number has one row, which serves for all. */
static Vector *narrowed(const Calling *calling, uint32_t k) {
  if (!calling->constants[k] || calling->columns[k]->type != VALUE_DECIMAL)
    return calling->vectors[k];
  ExactColumn exact = calling->constants[k]->exact;
  exact.words = (uint64_t *)worker_constant(calling->worker, exact.words,
                                            (1 + (size_t)exact.range.count) * sizeof *exact.words);
  Vector *one = TAKE_ON_HOST(calling->worker, Vector, 1);
  *one = vector_of_exact(calling->vectors[k], exact), one->count = 1;
  return one;
}

/* A double is taken as it is printed. */
static ExactColumn exact_argument(const Calling *calling, uint32_t k) {
  Vector *vector = narrowed(calling, k), printed;
  if (type_is_float(vector->storage)) {
    printed = vector_of_strings(vector->worker, vector->count, vector->input, vector_texts(vector),
                                TEXT_TYPE, true);
    vector = &printed;
  }
  return vector_exact(vector);
}

static Integers count_argument(const Calling *calling, uint32_t k) {
  const Constant *constant = calling->constants[k];
  if (constant) {
    Number number = number_parse(&calling->vectors[k]->input->plain_style, constant->text);
    if (number.kind == NUMBER_FINITE && !number.exponent && number.digits <= UINT32_MAX)
      return (Integers){NULL, number.negative ? -(int64_t)number.digits : (int64_t)number.digits};
  }
  ReadCounts job = {exact_argument(calling, k), calling->id, take_values(calling, sizeof(int64_t))};
  calling->worker->scratch_words = exact_scratch_words(job.numbers.range, (LimbRange){0}, -1);
  worker_each(calling->worker, STEP_ReadCounts, &job, calling->count);
  return (Integers){job.counts, 0};
}

static Times time_argument(const Calling *calling, uint32_t k) {
  return calling->constants[k] ? (Times){NULL, calling->constants[k]->time}
                               : (Times){.values = vector_times(calling->vectors[k])};
}

static SpeltNumbers spelt_argument(const Calling *calling, uint32_t k) {
  Vector *vector = calling->vectors[k];
  SpeltNumbers numbers = {.strings = vector_strings(vector)};
  if (calling->constants[k] && calling->columns[k]->type == VALUE_DECIMAL)
    numbers.constant = number_parse(&vector->input->plain_style, calling->constants[k]->text);
  else
    numbers.numbers = vector_numbers(vector, USE_COMPARING);
  return numbers;
}

static Strings text_argument(const Calling *calling, uint32_t k) {
  return vector_texts(calling->vectors[k]);
}

/* ---- Numbers ---- */

static Vector on_doubles(const Calling *calling) {
  Operator kind = calling->call->step;
  Vector *left = narrowed(calling, 0),
         *right = calling->call->arity > 1 ? narrowed(calling, 1) : left;
  DoubleOperation job = {kind,
                         vector_doubles(left),
                         vector_doubles(right),
                         left->count > 1,
                         right->count > 1,
                         .column = calling->id};
  if (kind >= OP_LESS)
    job.truths = take_values(calling, sizeof(Truth));
  else
    job.result = take_values(calling, sizeof(double));
  bool is_logarithm = kind == OP_LN || kind == OP_LOG10 || kind == OP_EXP;
  worker_each(calling->worker, is_logarithm ? STEP_Logarithms : STEP_DoubleOperation, &job,
              calling->count);
  return kind >= OP_LESS ? of_truths(calling, job.truths)
                         : vector_of_doubles(calling->vectors[0], job.result);
}

static ExactColumn on_decimals(const Calling *calling, Operator kind) {
  ExactColumn left = exact_argument(calling, 0);
  ExactColumn right = calling->call->arity > 1 ? exact_argument(calling, 1) : left;
  if (kind != OP_BITWISE_AND)
    return operate_exactly(calling->worker, calling->count, kind, left, right, calling->id);
  BitwiseAnd job = {left, right,
                    take_exact(calling->worker, calling->count, (LimbRange){0, 3, false}),
                    calling->id};
  calling->worker->scratch_words =
      exact_scratch_words(ranges_covered(left.range, right.range), (LimbRange){0}, -1);
  worker_each(calling->worker, STEP_BitwiseAnd, &job, calling->count);
  return job.result;
}

/* ---- Logic ---- */

static const Truth *combine(const Calling *calling, Operator kind, const Truth *left,
                            const Truth *right) {
  /* From OP_AND on. */
  enum { F = TRUTH_FALSE, T = TRUTH_TRUE, U = TRUTH_UNKNOWN };
  static const Truth TABLES[][3][3] = {{{F, F, F}, {F, T, U}, {F, U, U}},
                                       {{F, T, U}, {T, T, T}, {U, T, U}},
                                       {{T, T, T}, {F, F, F}, {U, U, U}},
                                       {{F, F, F}, {T, T, T}, {T, T, T}},
                                       {{T, T, T}, {F, F, F}, {T, T, T}}};
  CombineTruths job = {left, right, .result = take_values(calling, sizeof(Truth))};
  memcpy(job.table, TABLES[kind - OP_AND], sizeof job.table);
  worker_each(calling->worker, STEP_CombineTruths, &job, calling->count);
  return job.result;
}

static Vector find_missing_values(const Calling *calling) {
  Vector *vector = calling->vectors[0];
  FindMissing job = {.result = take_values(calling, sizeof(Truth))};
  if (vector->has_strings) {
    job.style = vector_style(vector), job.strings = vector->strings, job.type = vector->storage;
  } else if (vector->times) {
    job.words = (const uint64_t *)vector->times, job.stride = sizeof(Time) / sizeof *job.words;
    job.missing_word = (uint64_t)NO_SECONDS;
  } else {
    job.words = vector_exact(vector).words, job.stride = vector->exact.stride;
  }
  worker_each(calling->worker, STEP_FindMissing, &job, calling->count);
  return of_truths(calling, job.result);
}

static ExactColumn choose_decimals(const Calling *calling, const Truth *conditions,
                                   ExactColumn first, ExactColumn second) {
  ExactColumn result =
      take_exact(calling->worker, calling->count, ranges_covered(first.range, second.range));
  EACH(calling->worker, ChooseExact, calling->count, conditions, first, second, result);
  return result;
}

static const void *as_words(const Calling *calling, uint32_t k) {
  if (calling->column->type != VALUE_TEXT)
    return calling->column->type == VALUE_TIME ? (const void *)vector_times(calling->vectors[k])
                                               : vector_doubles(calling->vectors[k]);
  Strings texts = text_argument(calling, k);
  Span *spans = texts.spans ? NULL : take_values(calling, sizeof(Span));
  EACH(calling->worker, ListStrings, spans ? calling->count : 0, texts, NULL, spans);
  return spans ? spans : texts.spans;
}

static Vector choose(const Calling *calling) {
  const Truth *conditions = calling->vectors[0]->truths;
  ValueType type = calling->column->type;
  if (type == VALUE_DECIMAL) {
    ExactColumn first = exact_argument(calling, 1), second = exact_argument(calling, 2);
    return vector_of_exact(calling->vectors[0],
                           choose_decimals(calling, conditions, first, second));
  }
  size_t size = type == VALUE_DOUBLE ? sizeof(double)
                : type == VALUE_TIME ? sizeof(Time)
                                     : sizeof(Span);
  const void *first = as_words(calling, 1), *second = as_words(calling, 2);
  void *result = take_values(calling, size);
  EACH(calling->worker, ChooseWords, calling->count, conditions, first, second,
       (uint32_t)(size / sizeof(uint32_t)), result);
  return type == VALUE_DOUBLE ? vector_of_doubles(calling->vectors[0], result)
         : type == VALUE_TIME ? of_times(calling, result)
                              : of_texts(calling, result);
}

static Vector compare(const Calling *calling) {
  Worker *worker = calling->worker;
  size_t count = calling->count;
  Operator kind = calling->call->step;
  const Column *left = calling->columns[0], *right = calling->columns[1];
  Vector *const *vectors = calling->vectors;
  Truth *result = take_values(calling, sizeof(Truth));
  if (left->type == VALUE_TIME) {
    Times a = time_argument(calling, 0), b = time_argument(calling, 1);
    EACH(worker, CompareTimes, count, kind, a, b,
         (left->constant && left->constant->is_clock) ||
             (right->constant && right->constant->is_clock),
         calling->id, result);
  } else if (column_is_number(left) || column_is_number(right)) {
    if (vectors[0]->has_strings && vectors[1]->has_strings) {
      SpeltNumbers a = spelt_argument(calling, 0), b = spelt_argument(calling, 1);
      EACH(worker, CompareNumbers, count, kind, a, b, result);
    } else {
      ExactColumn a = exact_argument(calling, 0), b = exact_argument(calling, 1);
      EACH(worker, CompareExact, count, kind, a, b, result);
    }
  } else if (left->constant || right->constant || vectors[0]->storage.kind == TYPE_BYTES ||
             vectors[1]->storage.kind == TYPE_BYTES) {
    bool has_empty = (left->constant && !left->constant->text.size) ||
                     (right->constant && !right->constant->text.size);
    Strings a = text_argument(calling, 0), b = text_argument(calling, 1);
    EACH(worker, CompareTexts, count, kind, a, b, has_empty, result);
  } else {
    EACH(worker, CompareUntyped, count, kind, {vectors[0]->strings, vectors[1]->strings},
         {vectors[0]->column, vectors[1]->column}, vector_style(vectors[0]), calling->zone, result);
  }
  return of_truths(calling, result);
}

/* ---- Text ---- */

static Vector text_of_texts(const Calling *calling) {
  Worker *worker = calling->worker;
  size_t count = calling->count;
  Operator kind = calling->call->step;
  Strings texts = text_argument(calling, 0);
  Span *result = take_values(calling, sizeof(Span));
  if (kind == OP_SUBSTRING) {
    Integers starts = count_argument(calling, 1), lengths = count_argument(calling, 2);
    EACH(worker, TakeSubstrings, count, texts, starts, lengths, result);
  } else if (kind == OP_SPLIT) {
    Strings separators = text_argument(calling, 1);
    Integers places = count_argument(calling, 2);
    EACH(worker, SplitTexts, count, texts, separators, places, result);
  } else if (kind == OP_CONCAT) {
    Strings more = text_argument(calling, 1);
    worker_charge(worker,
                  PRODUCE(worker, JoinTexts, count, &worker->scratch, texts, more, result).size);
  } else {
    const CaseTable *table = worker_constant(worker, case_table(), case_table()->size);
    Case wanted = kind == OP_LOWER ? CASE_LOWER : kind == OP_UPPER ? CASE_UPPER : CASE_FOLDED;
    worker_charge(
        worker,
        PRODUCE(worker, ChangeCases, count, &worker->scratch, texts, table, wanted, result).size);
  }
  return of_texts(calling, result);
}

static Vector match(const Calling *calling) {
  Span escape = calling->columns[2]->constant->text;
  Strings texts = text_argument(calling, 0), patterns = text_argument(calling, 1);
  Truth *result = take_values(calling, sizeof(Truth));
  EACH(calling->worker, MatchPatterns, calling->count, texts, patterns,
       escape.size ? escape.bytes[0] : -1, result);
  return of_truths(calling, result);
}

static Vector measure(const Calling *calling) {
  Strings texts = text_argument(calling, 0);
  ExactColumn lengths = take_exact(calling->worker, calling->count, (LimbRange){0, 2, false});
  EACH(calling->worker, MeasureTexts, calling->count, texts, lengths);
  return vector_of_exact(calling->vectors[0], lengths);
}

/* ---- Times ---- */

static Vector move_times(const Calling *calling) {
  Operator kind = calling->call->step;
  MoveTimes job = {kind,
                   time_argument(calling, 0),
                   calling->columns[1]->constant->duration,
                   calling->zone,
                   calling->id,
                   take_values(calling, sizeof(Time))};
  job.duration.count *= kind == OP_SUBTRACT_DURATION ? -1 : 1;
  worker_each(calling->worker, STEP_MoveTimes, &job, calling->count);
  return of_times(calling, job.result);
}

static ExactColumn time_part(const Calling *calling, Operator kind, Times times) {
  ExactColumn result =
      take_exact(calling->worker, calling->count,
                 kind == OP_EPOCH ? (LimbRange){-1, 3, false} : (LimbRange){0, 1, false});
  EACH(calling->worker, TakeTimeParts, calling->count, kind, times, calling->zone, result);
  return result;
}

static ExactColumn seconds_between(const Calling *calling, Times later, Times earlier) {
  ExactColumn left = time_part(calling, OP_EPOCH, later),
              right = time_part(calling, OP_EPOCH, earlier);
  return operate_exactly(calling->worker, calling->count, OP_SUBTRACT, left, right, calling->id);
}

static ExactColumn subtract_as_times(const Calling *calling) {
  const TimeStyle *style = calling->vectors[0]->input->times.marked_style;
  const TimeFormat *format = style->has_format ? &style->format : NULL;
  Times later = {.values = read_times(calling->vectors[0], format, TIMES_OR_SECONDS)};
  Times earlier = {.values = read_times(calling->vectors[1], format, TIMES_OR_SECONDS)};
  return seconds_between(calling, later, earlier);
}

/* Where a batch has rows of both kinds, each way is guarded by the rows that it is for. */
static ExactColumn subtract_fields(const Calling *calling) {
  Worker *worker = calling->worker;
  Vector left = *calling->vectors[0], right = *calling->vectors[1];
  Truth *are_times = take_values(calling, sizeof(Truth));
  EACH(worker, FindTimePairs, calling->count, left.strings, right.strings, vector_style(&left),
       are_times);
  uint32_t found = worker_tally(worker).flags;
  if (!(found & FOUND_TIME_PAIR))
    return on_decimals(calling, OP_SUBTRACT);
  if (!(found & FOUND_NUMBER_PAIR))
    return subtract_as_times(calling);
  const Truth *outer = worker->rules.guard;
  const Truth *are_numbers = combine(calling, OP_NOT, are_times, are_times);
  Calling guarded = *calling;
  guarded.vectors[0] = &left, guarded.vectors[1] = &right;
  worker->rules.guard = outer ? combine(calling, OP_AND, outer, are_times) : are_times;
  ExactColumn of_times = subtract_as_times(&guarded);
  worker->rules.guard = outer ? combine(calling, OP_AND, outer, are_numbers) : are_numbers;
  return choose_decimals(calling, are_times, of_times, on_decimals(&guarded, OP_SUBTRACT));
}

static Vector run(const Calling *calling) {
  const Call *call = calling->call;
  Vector *first = calling->vectors[0], like = *first;
  if (call->on_doubles && call->step != OP_CHOOSE)
    return on_doubles(calling);
  switch (call->step) {
  case OP_TO_NUMBER:
    return vector_of_exact(&like, vector_exact(first));
  case OP_TO_TIME:
    return of_times(calling, read_times(first, call->format, call->spellings));
  case OP_AND ... OP_IS_NOT_TRUE:
    return of_truths(calling,
                     combine(calling, call->step, first->truths, calling->vectors[1]->truths));
  case OP_IS_NULL:
    return find_missing_values(calling);
  case OP_CHOOSE:
    return choose(calling);
  case OP_LENGTH:
    return measure(calling);
  case OP_LOWER ... OP_CONCAT:
    return text_of_texts(calling);
  case OP_LIKE:
    return match(calling);
  case OP_BIN_TIME ... OP_SUBTRACT_DURATION:
    return move_times(calling);
  case OP_SUBTRACT_TIMES:
    return vector_of_exact(
        &like, seconds_between(calling, time_argument(calling, 0), time_argument(calling, 1)));
  case OP_SUBTRACT_FIELDS:
    return vector_of_exact(&like, subtract_fields(calling));
  case OP_EPOCH ... OP_WEEKDAY:
    return vector_of_exact(&like, time_part(calling, call->step, time_argument(calling, 0)));
  case OP_LESS ... OP_GREATER:
    return compare(calling);
  default:
    return vector_of_exact(&like, on_decimals(calling, call->step));
  }
}

Vector run_call(const Evaluation *evaluation, uint32_t column) {
  Worker *worker = evaluation->worker;
  const Column *columns = evaluation->projection->columns;
  const Call *call = columns[column].call;
  Calling calling = {worker, evaluation->count, column,
                     call,   &columns[column],  .zone = time_zone_on(worker, evaluation->input)};
  /* Text that is converted under a guard is unchecked elsewhere, so no other call may reuse that.
   */
  Vector copies[MAX_ARITY];
  for (uint32_t k = 0; k < MAX_ARITY; k++) {
    uint32_t id = call->arguments[LESSER(k, call->arity - 1)];
    Vector *vector = &evaluation->vectors[id];
    calling.columns[k] = &columns[id];
    calling.constants[k] = evaluation->bare ? NULL : columns[id].constant;
    copies[k] = *vector;
    calling.vectors[k] = call->guard != NONE && !vector->is_checked ? &copies[k] : vector;
  }
  worker->rules.guard = call->guard == NONE ? NULL : evaluation->vectors[call->guard].truths;
  Vector result = run(&calling);
  worker->rules.guard = NULL;
  return result;
}
