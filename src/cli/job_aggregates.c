/* Checking each operation against its operands, and naming the results. */
#include "cli/job_aggregates.h"

#include "base/quote.h"
#include "io/type_names.h"

static void add_computed(Job *job, const char *text) {
  Computed computed = {operand_parse(&text, "", "", "-a"), NONE,
                       .requests_before = (uint32_t)BUFFER_COUNT(job->requests, Request)};
  if (computed.operand.expression.trouble)
    fatal("%s", computed.operand.expression.trouble);
  buffer_append(&job->computed, &computed, sizeof computed);
}

void job_add_request(Job *job, const char *text) {
  if (starts_expression(text)) {
    add_computed(job, text);
    return;
  }
  Request request = request_parse(job->plan.command, text);
  for (const Method *method = request.methods; method < request.methods + request.method_count;
       method++)
    if (request.operand_count && method->aggregate.operation->takes == TAKES_NOTHING)
      fatal("-a: %s takes no column; %s", method->spelling,
            job->plan.command == COMMAND_RANK ? "-k says what to rank by"
                                              : "give it an -a of its own");
  for (uint32_t k = 0; k < request.operand_count; k++)
    job_mention(job, &request.operands[k]);
  buffer_append(&job->requests, &request, sizeof request);
}

static void append_aggregate(Job *job, Aggregate aggregate, const char *name) {
  uint32_t count = job->aggregate_count++;
  if (count == MAX_COLUMNS)
    fatal("-a: there are more results than the limit of %d columns", MAX_COLUMNS);
  job->aggregates = reallocate(job->aggregates, count + 1, sizeof aggregate);
  job->result_names = reallocate(job->result_names, count + 1, sizeof name);
  job->aggregates[count] = aggregate, job->result_names[count] = name;
}

void job_add_aggregate(Job *job, const char *operation) {
  append_aggregate(job, request_parse(job->plan.command, operation).methods[0].aggregate,
                   operation);
}

static _Noreturn void reject_type(const char *user, const char *need, const char *column,
                                  Type type) {
  fatal("-a: %s needs %s, but column %s is %s", user, need, column, type_name(type));
}

/* Says whether the aggregate takes times, and what it makes of words such as NA. */
static void plan_reading(Job *job, Aggregate *aggregate, const char *modifiers, const char *user) {
  Projection *columns = &job->plan.input.columns;
  const Operation *operation = aggregate->operation;
  uint32_t column = aggregate->column;
  Type type = column_storage(columns, column);
  bool takes_times = accumulator_takes_times(operation->accumulator);
  aggregate->as_time = strchr(modifiers, 't');
  job->marks_time |= aggregate->as_time;
  if (aggregate->as_time && type.kind != TYPE_TEXT)
    reject_type(":t", "text", columns->columns[column].name, type);
  if (aggregate->as_time &&
      (strchr(modifiers, 's') || (operation->takes == TAKES_NUMBER && !takes_times)))
    fatal("-a: %s takes no times here, so column %s cannot be marked :t", user,
          columns->columns[column].name);
  if (*modifiers || column_is_computed(columns, column) || type.kind != TYPE_TEXT ||
      operation_shifts(operation))
    return;
  if (takes_times) {
    projection_watch(columns, column, CLASS_KINDS);
    if (job->as_version_1)
      columns->columns[column].census->seen = CLASS_NO_TIME;
  } else if (operation->takes != TAKES_NUMBER) {
    job->reads_anew = true;
    aggregate->omits_words = !job->as_version_1;
    projection_watch(columns, column, aggregate->omits_words ? CLASS_WORDS : 0);
  }
}

static Aggregate aggregate_on(Job *job, const Method *method, uint32_t column,
                              const char *modifiers) {
  bool as_text = strchr(modifiers, 's');
  Aggregate aggregate = method->aggregate;
  Takes takes = aggregate.operation->takes;
  const Projection *columns = &job->plan.input.columns;
  const char *column_name = columns->columns[column].name;
  Type type = job_use(job, column,
                      takes == TAKES_NUMBER                       ? USED_IN_ARITHMETIC
                      : takes == TAKES_NUMBER_OR_TEXT && !as_text ? USED_IN_COMPARING
                                                                  : USED_OTHERWISE);
  if (as_text && takes == TAKES_NUMBER)
    fatal("-a: %s needs numbers, so column %s cannot be marked :s", method->spelling, column_name);
  if (as_text && type_is_numeric(type))
    reject_type(":s", "text", column_name, type);
  if (type.kind == TYPE_BYTES && takes == TAKES_NUMBER)
    reject_type(method->spelling, "numbers", column_name, type);
  if (type_is_float(type) && aggregate.operation->gives == GIVES_BITS &&
      !column_is_computed(columns, column))
    reject_type(method->spelling, "integers", column_name, type);
  aggregate.as_text = takes == TAKES_NUMBER_OR_TEXT && (as_text || type.kind == TYPE_BYTES);
  const Column *operand = &columns->columns[column];
  if (operand->type == VALUE_TIME && takes == TAKES_NUMBER &&
      !accumulator_takes_times(aggregate.operation->accumulator))
    fatal("-a: %s needs numbers, but %s is a time, of which epoch() gives the seconds",
          method->spelling, column_name);
  if (operand->type == VALUE_TIME && operand->cut != CUT_YEAR && !as_text &&
      accumulator_takes_times(aggregate.operation->accumulator))
    modifiers = "t";
  aggregate.column = column;
  plan_reading(job, &aggregate, modifiers, method->spelling);
  return aggregate;
}

static _Noreturn void reject_unpaired(const Method *method) {
  fatal("-a: %s takes its operands in pairs, as in %s:x,y", method->spelling, method->spelling);
}

static void add_without_operand(Job *job, const Method *method) {
  const char *name = method->spelling;
  if (job->plan.command == COMMAND_RANK)
    name = strcmp(name, "min") == 0 ? "rank" : formatted("rank_%s", name);
  Takes takes = method->aggregate.operation->takes;
  if (takes == TAKES_NOTHING || takes == TAKES_ANYTHING_OR_NOTHING)
    append_aggregate(job, method->aggregate, name);
  else if (operation_takes_pairs(method->aggregate.operation))
    reject_unpaired(method);
  else
    append_aggregate(
        job, aggregate_on(job, method, job_lone_column(job, formatted("-a %s:COL", name)), ""),
        name);
}

static const char *stem_of(const Job *job, const FoundColumn *found) {
  return found->name.size ? (const char *)found->name.bytes
                          : job->plan.input.columns.columns[found->id].name;
}

/* The operands are one column twice, unless the operation takes pairs. */
static void add_on_columns(Job *job, const Method *method, const FoundColumn *first,
                           const FoundColumn *second) {
  Aggregate aggregate = aggregate_on(job, method, first->id, first->modifiers);
  const char *stem = stem_of(job, first);
  if (operation_takes_pairs(aggregate.operation)) {
    aggregate.partner = aggregate_on(job, method, second->id, second->modifiers).column;
    stem = formatted("%s_%s", stem, stem_of(job, second));
  }
  append_aggregate(job, aggregate,
                   first->is_expression || second->is_expression
                       ? method->spelling
                       : formatted("%s_%s", stem, method->spelling));
}

/* The result of a pair comes among those of its second operand. An empty file has no columns to
 * count. */
static void add_with_operands(Job *job, const Request *request) {
  Buffer all = {0};
  for (uint32_t k = 0; k < request->operand_count; k++) {
    job_find_all(job, &request->operands[k], &all);
    if (job_is_open_on_lines(job, &request->operands[k]))
      inputs_demand_width(job->plan.input.inputs);
  }
  size_t count = BUFFER_COUNT(all, FoundColumn);
  for (size_t k = 0; k < count; k++) {
    const FoundColumn *found = (FoundColumn *)all.bytes + k;
    for (const Method *method = request->methods; method < request->methods + request->method_count;
         method++) {
      bool takes_pairs = operation_takes_pairs(method->aggregate.operation);
      if (takes_pairs && count % 2 && !job->layout->is_empty)
        reject_unpaired(method);
      if (!takes_pairs || k % 2 || k + 1 == count)
        add_on_columns(job, method, found - (takes_pairs && k % 2), found);
    }
  }
}

/* Names the results from `first` on: one takes all the text, and several a list. In an empty input
 * a range has no known length, so the names need not match. */
static void rename_aggregates(Job *job, uint32_t first, const char *text) {
  uint32_t count = job->aggregate_count - first;
  const char *at = text;
  for (uint32_t k = 0; k < count && at; k++) {
    const char *end = column_item_end(at, count == 1 ? "" : ",", "-a");
    if ((*end == '\0') != (k + 1 == count) && !job->layout->is_empty)
      fatal("-a: =%s: there are %u results; give each a name, with commas between",
            printable(text, strlen(text)), count);
    job->result_names[first + k] = unquoted(at, (size_t)(end - at));
    at = *end ? end + 1 : NULL;
  }
}

void job_set_aggregates(Job *job, const char *fallback) {
  Command command = job->plan.command;
  Computed *computed = job->computed.bytes, *end = computed + BUFFER_COUNT(job->computed, Computed);
  if (!job->requests.size) {
    job->hides_aggregate = (computed < end && command != COMMAND_RANK) ||
                           (job->selection.size && command == COMMAND_SCAN);
    job_add_request(job, job->hides_aggregate ? "count" : fallback);
    for (Computed *each = computed; each < end; each++)
      each->requests_before = 1;
  }
  const Request *requests = job->requests.bytes;
  for (const Request *request = requests; request < requests + BUFFER_COUNT(job->requests, Request);
       request++) {
    uint32_t first = job->aggregate_count;
    for (uint32_t k = 0; k < request->method_count && !request->operand_count; k++)
      add_without_operand(job, &request->methods[k]);
    add_with_operands(job, request);
    if (request->names)
      rename_aggregates(job, first, request->names);
    for (Computed *each = computed; each < end; each++)
      if (each->requests_before > request - requests)
        each->aggregates_before = job->aggregate_count;
  }
}

/* Whether a finite number is an integer from -`most_below` to 2^64 - 1. */
static bool is_integer_within(Number number, Span text, uint64_t most_below) {
  Digits digits = digits_of(text);
  uint128 magnitude = 0;
  int whole_digits = number.digits ? digit_count(number.digits) + number.exponent : 0;
  for (int k = 0; k < whole_digits && magnitude <= UINT64_MAX; k++) {
    int digit = digits_next(&digits);
    magnitude = magnitude * 10 + (unsigned)GREATER(digit, 0);
  }
  for (int digit; (digit = digits_next(&digits)) >= 0;)
    if (digit)
      return false;
  return magnitude <= (number.negative ? most_below : UINT64_MAX);
}

/* A point serves in an option even where the input has decimal commas. */
static const char *respelt_initial(const NumberStyle *input_style, const char *text) {
  NumberStyle style = *input_style;
  style.lone_point = POINT_AS_DECIMAL_SAYS;
  char *initial = formatted("%s", text), *point = strchr(initial, '.');
  if (!point || number_parse_any(&style, span_of_string(text)).kind != NUMBER_INVALID)
    return initial;
  *point = (char)style.decimal;
  return number_parse_any(&style, span_of_string(initial)).kind == NUMBER_INVALID ? text : initial;
}

/* Gives whether the aggregate starts from a time. As the first value, that or a number decides what
 * the column holds. */
static bool starts_from_time(const Job *job, const Aggregate *aggregate, const char *initial) {
  if (aggregate->as_time || aggregate->as_text ||
      !accumulator_takes_times(aggregate->operation->accumulator))
    return aggregate->as_time && aggregate->operation->gives != GIVES_COUNT;
  Census *census = job->plan.input.columns.columns[aggregate->column].census;
  Span value = span_of_string(initial);
  if (census)
    census_add(census, value_classes(&job->plan.input.style, value, CLASS_KINDS), value);
  return census_has_times(census);
}

const char *job_initial(const Job *job, const char *text) {
  const InputPlan *plan = &job->plan.input;
  const char *initial = formatted("%s", respelt_initial(&plan->style, text));
  Number number = number_parse_any(&plan->style, span_of_string(initial));
  for (const Aggregate *aggregate = job->aggregates;
       aggregate < job->aggregates + job->aggregate_count; aggregate++) {
    const Operation *operation = aggregate->operation;
    uint32_t column = aggregate->column;
    bool counts = operation->gives == GIVES_COUNT, is_finite = number.kind == NUMBER_FINITE;
    bool is_of_text = column != NONE && plan->columns.columns[column].type == VALUE_TEXT;
    const char *need = NULL;
    if (!counts && is_of_text && (aggregate->as_text || operation->takes == TAKES_ANYTHING))
      continue;
    if (starts_from_time(job, aggregate, initial))
      continue;
    if (counts && !(is_finite && is_integer_within(number, span_of_string(initial), 0)))
      need = "a whole number from 0";
    else if (operation->gives == GIVES_BITS &&
             !(is_finite && is_integer_within(number, span_of_string(initial), (uint64_t)1 << 63)))
      need = "an integer that fits 64 bits";
    else if (!is_finite && number.kind != NUMBER_INFINITE)
      need = looks_like_number(span_of_string(initial))
                 ? "a number whose marks are clear, or --decimal"
                 : "a number";
    else if (!number_is_within_limits(number))
      need = formatted("a number of up to %d digits, with an exponent within %d", NUMBER_MAX_DIGITS,
                       NUMBER_MAX_EXPONENT);
    if (need)
      fatal("--init: %s needs %s, not %s", operation->name, need, quoted_string(text));
  }
  return initial;
}
