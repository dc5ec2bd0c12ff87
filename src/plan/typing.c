/* Choosing the row of a function that fits its arguments, and converting them to suit it. */
#include "plan/typing.h"

#include "base/quote.h"
#include "record/host/format_compile.h"

#include <inttypes.h>
#include <stdlib.h>

static Column *column_at(const Typing *typing, uint32_t id) {
  return &typing->projection->columns[id];
}

static bool is_quoted(const Column *column) {
  return column->constant && column->type == VALUE_TEXT;
}

static const char *text_of(const Column *column) {
  return (const char *)column->constant->text.bytes;
}

static Span padded_copy(const char *text) {
  return span_of(memcpy(allocate(strlen(text) + PADDING, 1), text, strlen(text)), strlen(text));
}

/* ---- Constants ---- */

static uint32_t add_constant(Typing *typing, ValueType type, Constant constant, const char *name) {
  Column column = {
      .type = type, .cut = CUT_NONE, .is_ours = true, .widest = F64_TYPE, .name = name};
  return projection_add_constant(typing->projection, column, constant);
}

static ExactColumn exact_constant(const NumberStyle *style, Span text) {
  Number number;
  StepThread thread = {0};
  Strings strings = {.spans = &text};
  read_number(&(ReadNumbers){strings, TEXT_TYPE, style, USE_CHECKED, 0, &number}, 0, &thread);
  LimbRange range = range_of(thread.tally, false);
  ExactColumn exact = {allocate(1 + (size_t)range.count + PADDING, sizeof(uint64_t)), 0, 1, range};
  spread(&(Spread){&number, strings, TEXT_TYPE, exact}, 0, &thread);
  return exact;
}

uint32_t typing_number(Typing *typing, const char *number) {
  Span text = padded_copy(number);
  char *point = strchr((char *)text.bytes, '.');
  if (point)
    *point = (char)typing->input->style.decimal;
  uint32_t id = add_constant(
      typing, VALUE_DECIMAL,
      (Constant){text, .exact = exact_constant(&typing->input->plain_style, text)}, number);
  const char *digits = number + (*number == '-');
  if (typing->input->record_size && !digits[strspn(digits, "0123456789")])
    column_at(typing, id)->widest = digits == number ? U64_TYPE : I64_TYPE;
  return id;
}

uint32_t typing_text(Typing *typing, const char *text, const char *name) {
  return add_constant(typing, VALUE_TEXT, (Constant){.text = padded_copy(text)}, name);
}

uint32_t typing_duration(Typing *typing, Duration duration, const char *name) {
  return add_constant(typing, VALUE_DURATION,
                      (Constant){.text = padded_copy(name), .duration = duration}, name);
}

static const TimeFormat *compiled_format(const Typing *typing, const char *text) {
  TimeFormat *format = allocate(1, sizeof *format);
  const char *refusal = time_format_compile(format, text);
  if (refusal)
    fatal("%s: the format %s: %s", typing->option, quoted_string(text), refusal);
  return format;
}

/* Quoted text as a time. It follows --time-format only if it needs to. */
static TimeReading quoted_time(const Typing *typing, const Column *column) {
  const TimeOptions *times = &typing->input->times;
  TimeReading reading = time_read(NULL, times->zone, column->constant->text), formatted;
  if (reading.status == TIME_VALID || !times->format)
    return reading;
  formatted =
      time_read(compiled_format(typing, times->format), times->zone, column->constant->text);
  return time_was_read(formatted) ? formatted : reading;
}

static uint32_t time_constant(Typing *typing, const Column *quoted) {
  Constant constant = {.time = quoted_time(typing, quoted).time};
  constant.is_clock = text_of(quoted)[strspn(text_of(quoted), "0123456789")] == ':';
  Sink sink = {allocate(64 + PADDING, 1), 0, 64};
  time_put(&sink, typing->input->times.zone, constant.time, CUT_NONE);
  constant.text = span_of(sink.bytes, sink.size);
  return add_constant(typing, VALUE_TIME, constant, quoted->name);
}

/* A constant number as it was written, perhaps after a minus sign; or NULL. */
static const char *constant_number(const Typing *typing, const Column *column) {
  bool is_negated = column->call && column->call->step == OP_NEGATE;
  if (is_negated)
    column = column_at(typing, column->call->arguments[0]);
  if (!column->constant || column->type != VALUE_DECIMAL || (is_negated && *column->name == '-'))
    return NULL;
  return is_negated ? formatted("-%s", column->name) : column->name;
}

/* ---- Calls ---- */

static void give_type(const Typing *typing, Column *column, Call *call, TypeRule rule) {
  bool is_whole = true, is_signed = rule == YIELDS_SIGNED_NUMBER || rule == YIELDS_INTEGER;
  bool has_double = false;
  column->cut = CUT_YEAR;
  for (uint32_t k = call->step == OP_CHOOSE; k < call->arity; k++) {
    const Column *argument = column_at(typing, call->arguments[k]);
    has_double |= argument->type == VALUE_DOUBLE;
    is_whole &= type_is_integer(argument->widest);
    is_signed |= type_is_signed(argument->widest);
    column->cut = GREATER(column->cut, argument->type != VALUE_DURATION
                                           ? argument->cut
                                           : cut_of_unit(argument->constant->duration.unit));
  }
  if (call->step == OP_TO_TIME || call->step == OP_BIN_TIME)
    column->cut = call->step == OP_TO_TIME
                      ? CUT_NONE
                      : cut_of_unit(column_at(typing, call->arguments[1])->constant->duration.unit);
  call->on_doubles = rule == YIELDS_DOUBLE ||
                     (has_double && (rule <= YIELDS_SIGNED_NUMBER || call->step >= OP_LESS));
  column->type = rule == YIELDS_TRUTH  ? VALUE_TRUTH
                 : rule == YIELDS_TEXT ? VALUE_TEXT
                 : rule == YIELDS_TIME ? VALUE_TIME
                 : call->on_doubles    ? VALUE_DOUBLE
                                       : VALUE_DECIMAL;
  column->is_ours = column->type != VALUE_TEXT;
  column->is_integer = rule == YIELDS_INTEGER || rule == YIELDS_TRUTH;
  if (column->is_integer)
    is_whole = typing->input->record_size, is_signed = rule == YIELDS_INTEGER;
  is_whole &= column->type == VALUE_DECIMAL || column->type == VALUE_TRUTH;
  column->widest = !is_whole ? F64_TYPE : is_signed ? I64_TYPE : U64_TYPE;
}

static uint32_t add_call(Typing *typing, Call call, TypeRule rule, const char *name) {
  Column column = {.name = name};
  give_type(typing, &column, &call, rule);
  return projection_add_call(typing->projection, column, call);
}

/* The result keeps the argument's name. */
static uint32_t add_conversion(Typing *typing, Call call, Argument argument, TypeRule rule) {
  call.arity = 1, call.arguments[0] = argument.column, call.guard = argument.guard;
  return add_call(typing, call, rule, column_at(typing, argument.column)->name);
}

uint32_t typing_test(Typing *typing, Operator test, uint32_t truths) {
  return add_conversion(typing, (Call){.step = test}, (Argument){truths, NONE}, YIELDS_TRUTH);
}

uint32_t typing_guard(Typing *typing, uint32_t outer, uint32_t truths) {
  if (outer == NONE)
    return truths;
  return add_call(typing, (Call){OP_AND, 2, {outer, truths}, .guard = NONE}, YIELDS_TRUTH, "");
}

static uint32_t as_number(Typing *typing, uint32_t id) {
  Column *column = column_at(typing, id);
  column->uses |= USED_IN_ARITHMETIC;
  if (column->type != VALUE_DURATION)
    return id;
  Duration duration = column->constant->duration;
  return typing_number(typing,
                       duration.unit == UNIT_MILLISECOND
                           ? formatted("%" PRId64 "e-3", duration.count)
                           : formatted("%" PRId64, duration.count * unit_seconds(duration.unit)));
}

/* With `format` NULL it is asked for by no call, and with "" by time() without one. */
static uint32_t as_time(Typing *typing, Argument argument, const char *format) {
  const Column *column = column_at(typing, argument.column);
  bool has_own_format = format && *format;
  if (column->type == VALUE_TIME && !has_own_format)
    return argument.column;
  if (is_quoted(column) && !has_own_format && time_was_read(quoted_time(typing, column)))
    return typing->reads_times = true, time_constant(typing, column);
  Call call = {OP_TO_TIME, .spellings = has_own_format ? TIMES_IN_FORMAT
                                        : format       ? TIMES_OR_SECONDS
                                                       : TIMES_OR_CLEAR_SECONDS};
  if (has_own_format)
    call.format_text = format;
  else if (column->type == VALUE_TEXT)
    call.format_text = typing->input->times.format, typing->reads_times = true;
  call.format = call.format_text ? compiled_format(typing, call.format_text) : NULL;
  return add_conversion(typing, call, argument, YIELDS_TIME);
}

static bool takes_as_number(const Typing *typing, uint32_t id) {
  const Column *column = column_at(typing, id);
  if (is_quoted(column))
    return number_parse_any(&typing->input->plain_style, column->constant->text).kind !=
           NUMBER_INVALID;
  if (column->type == VALUE_DURATION)
    return column->constant->duration.unit < UNIT_MONTH;
  return column->type != VALUE_TIME && column_storage(typing->projection, id).kind != TYPE_BYTES;
}

static bool is_count_of_places(const char *number) {
  char *end;
  return number && labs(strtol(number, &end, 10)) <= NUMBER_MAX_DIGITS && !*end;
}

static bool fits(const Typing *typing, char parameter, uint32_t id) {
  const Column *column = column_at(typing, id);
  switch (parameter) {
  case 'n':
  case 'v':
  case 'b':
    return takes_as_number(typing, id);
  case 'N':
    return column->type != VALUE_TEXT && takes_as_number(typing, id);
  case 't':
  case 'u':
    if (is_quoted(column))
      return !*text_of(column) || time_was_read(quoted_time(typing, column));
    return column_is_number(column) ? parameter == 't' && column->type != VALUE_TRUTH
                                    : column->type != VALUE_DURATION;
  case 'T':
    return is_quoted(column) ? quoted_time(typing, column).status == TIME_VALID
                             : column->type == VALUE_TIME;
  case 'X':
    return column->type == VALUE_TEXT;
  case 'F':
    return column->type == VALUE_TEXT && !column->constant && takes_as_number(typing, id);
  case 'Q':
    return is_quoted(column);
  case 'D':
    return column->type == VALUE_DURATION;
  case 'p':
    return is_count_of_places(constant_number(typing, column));
  default:
    return column->type != VALUE_DURATION;
  }
}

uint32_t typing_truth(Typing *typing, Argument argument) {
  const Column *column = column_at(typing, argument.column);
  const char *name = column->name;
  if (column->type == VALUE_TRUTH)
    return argument.column;
  if (!takes_as_number(typing, argument.column))
    fatal("%s: %s is no condition; compare it with something", typing->option, name);
  uint32_t number = as_number(typing, argument.column), zero = typing_number(typing, "0");
  return add_call(typing, (Call){OP_NOT_EQUAL, 2, {number, zero}, .guard = argument.guard},
                  YIELDS_TRUTH, name);
}

static uint32_t convert(Typing *typing, char parameter, Argument argument) {
  const Column *column = column_at(typing, argument.column);
  if (parameter == 'b')
    return typing_truth(typing, argument);
  if (strchr("tuT", parameter))
    return as_time(typing, argument, NULL);
  if (parameter == 'f')
    return add_conversion(typing, (Call){.step = OP_FOLD}, argument, YIELDS_TEXT);
  if (parameter == 'p')
    return typing_number(typing,
                         formatted("1e%ld", -strtol(constant_number(typing, column), NULL, 10)));
  if (!strchr("nvNF", parameter))
    return argument.column;
  bool converts_ahead = parameter == 'v' && column->type == VALUE_TEXT;
  argument.column = as_number(typing, argument.column);
  return converts_ahead
             ? add_conversion(typing, (Call){.step = OP_TO_NUMBER}, argument, YIELDS_NUMBER)
             : argument.column;
}

static _Noreturn void reject_call(const Typing *typing, Callee callee, const Argument *arguments,
                                  uint32_t count) {
  const char *usage = callee.function->usage, *hint = "";
  for (uint32_t k = 0; k < count; k++) {
    const Column *column = column_at(typing, arguments[k].column);
    if (column->type == VALUE_TIME && !strstr(usage, "ime"))
      hint = formatted("; %s is a time, of which epoch() gives the seconds", column->name);
    else if (column_storage(typing->projection, arguments[k].column).kind == TYPE_BYTES)
      hint = formatted("; column %s holds bytes", column->name);
    else if (is_quoted(column) && callee.function->step == OP_BIN_TIME)
      hint = "; a duration has no quotes";
  }
  fatal("%s: %s: expected %s%s", typing->option, callee.spelling, usage, hint);
}

static const Function *fitting_row(const Typing *typing, Callee callee, const Argument *arguments,
                                   uint32_t count) {
  for (const Function *row = callee.function;
       row->name && !strcmp(row->name, callee.function->name); row++) {
    uint32_t k = 0;
    while (k < count && row->parameters[k] && fits(typing, row->parameters[k], arguments[k].column))
      k++;
    if (k == count && !row->parameters[k])
      return row;
  }
  reject_call(typing, callee, arguments, count);
}

/* Refuses constants that could only give a wrong answer, or none. */
static void check_constants(const Typing *typing, const Call *call, const char *spelling) {
  const Column *last = column_at(typing, call->arguments[call->arity - 1]);
  const char *trouble = NULL;
  if (call->step == OP_BIN_TIME && !last->constant->duration.count)
    trouble = "a bin needs a width above 0";
  if (call->step == OP_LIKE && last->constant->text.size > 1)
    trouble = "the escape is one ASCII character";
  const Column *second = column_at(typing, call->arguments[call->arity > 1]);
  if (call->step == OP_SPLIT && is_quoted(second) && !second->constant->text.size)
    trouble = "the separator is empty; substr() takes characters";
  bool orders = call->step >= OP_LESS && call->step != OP_EQUAL && call->step != OP_NOT_EQUAL;
  for (uint32_t k = 0; orders && k < 2; k++) {
    const Column *side = column_at(typing, call->arguments[k]);
    if (is_quoted(side) && quoted_time(typing, side).status > TIME_INVALID)
      trouble =
          formatted("%s may mean several times; write it as '2024-01-31 09:30+01:00', or give "
                    "--time-format",
                    side->name);
  }
  if (trouble)
    fatal("%s: %s: %s", typing->option, spelling, trouble);
}

/* The first of the call's two arguments if its comparison holds or the second is missing. */
static uint32_t add_winner(Typing *typing, Call call, const char *spelling) {
  uint32_t first = call.arguments[0], second = call.arguments[1];
  uint32_t holds = add_call(typing, call, YIELDS_TRUTH, spelling);
  Call either = {OP_OR, 2, {holds, typing_test(typing, OP_IS_NULL, second)}, .guard = NONE};
  uint32_t wins = add_call(typing, either, YIELDS_TRUTH, spelling);
  return add_call(typing, (Call){OP_CHOOSE, 3, {wins, first, second}, .guard = call.guard},
                  column_at(typing, first)->type == VALUE_TIME ? YIELDS_TIME : YIELDS_NUMBER,
                  spelling);
}

uint32_t typing_call(Typing *typing, Callee callee, const Argument *given, uint32_t count) {
  const char *last = callee.function->default_last;
  Argument arguments[MAX_ARITY];
  memcpy(arguments, given, count * sizeof *given);
  if (last && count + 1 == strlen(callee.function->parameters))
    arguments[count++] = (Argument){
        *last == '\'' ? typing_text(typing, "", last) : typing_number(typing, last), NONE};
  const Function *row = fitting_row(typing, callee, arguments, count);
  if (row->step == OP_TO_TIME) {
    uint32_t id = as_time(typing, arguments[0], text_of(column_at(typing, arguments[1].column)));
    if (id != arguments[0].column && column_at(typing, id)->call)
      column_at(typing, id)->name = callee.spelling;
    return id;
  }

  Call call = {row->step == OP_LESS ? callee.comparison : row->step, count, .guard = callee.guard};
  for (uint32_t k = 0; k < count; k++) {
    call.arguments[k] = convert(typing, row->parameters[k], arguments[k]);
    const char *number = constant_number(typing, column_at(typing, call.arguments[k]));
    if (number && call.step > OP_TO_TIME && call.step != OP_CHOOSE)
      call.arguments[k] = typing_number(typing, number);
  }
  check_constants(typing, &call, callee.spelling);
  return row->rule == YIELDS_WINNER ? add_winner(typing, call, callee.spelling)
                                    : add_call(typing, call, row->rule, callee.spelling);
}
