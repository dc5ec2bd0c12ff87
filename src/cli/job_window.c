/* Checking the options of a window against each other, and against the operations. */
#include "cli/job_window.h"

#include "base/quote.h"
#include "cli/job_keys.h"
#include "cli/options.h"
#include "io/type_names.h"

/* No group is so long, and sums of such counts cannot wrap. */
static const uint64_t FARTHEST = (uint64_t)1 << 60;

static const char *const FRAME_OPTIONS[] = {NULL, "--window", "--range", "--whole"};

static FrameKind choose_frame(const WindowOptions *options) {
  options_exclude(options->rows && options->range, "--window", "--range");
  options_exclude(options->whole && (options->rows || options->range), "--whole",
                  options->rows ? "--window" : "--range");
  return options->rows    ? FRAME_ROWS
         : options->range ? FRAME_RANGE
         : options->whole ? FRAME_WHOLE
                          : FRAME_RUNNING;
}

static uint64_t parse_rows(const char *text) {
  if (!*text || text[strspn(text, "0123456789")] || !text[strspn(text, "0")])
    fatal("--window: %s is not a number of records from 1; for a span of time use -k and --range",
          quoted_string(text));
  return LESSER(option_count("--window", text), FARTHEST);
}

/* It is read as the term that it would be in an expression, where a duration follows an operator.
 */
static void parse_width(const Job *job, const char *text, Window *window) {
  Expression sum = expression_parse(formatted("0+%s", text), "--range");
  const Term *term = !sum.trouble && sum.count == 3 ? &sum.terms[1] : NULL;
  Typing typing = {allocate(1, sizeof(Projection)), &job->plan.input, .option = "--range"};
  uint32_t id = NONE;
  window->is_of_times = term && term->kind == TERM_DURATION;
  if (window->is_of_times && term->duration.count > 0)
    id = typing_duration(&typing, term->duration, text);
  if (term && term->kind == TERM_NUMBER &&
      number_sign(
          number_parse_any(&(NumberStyle){.decimal = '.'}, span_of_string(term->constant))) == 1)
    id = typing_number(&typing, term->constant);
  if (id == NONE)
    fatal("--range: %s is neither a number above 0 nor a duration such as 90s, 24h or 30d",
          quoted_string(text));
  window->width = typing.projection->columns[id].constant;
}

static void check_range_key(Job *job, const Window *window) {
  const Key *key = window->order->keys;
  const Column *column = &job->plan.input.columns.columns[key->field];
  bool is_time = key->kind == KEY_TIME || column->type == VALUE_TIME;
  if (window->order->key_count != 1)
    fatal("--range needs just one -k");
  if (is_time && !window->is_of_times)
    fatal("--range: %s is a time, so give a duration such as 90s, 24h or 30d", column->name);
  if (!is_time && key->kind != KEY_NUMBER && key->kind != KEY_UNTYPED && key->kind != KEY_BINARY)
    fatal("--range: the key %s must be ordered as a number or a time", column->name);
  if (!window->is_of_times)
    job_use(job, key->field, USED_IN_ARITHMETIC | USED_IN_RANGE);
  job->marks_time |= window->is_of_times;
}

/* The order of -k alone, since groups are told apart as in any scan. */
static const Ordering *plan_order(Job *job, bool numeric) {
  uint32_t group_count = job->group_count;
  job->group_count = 0;
  const Ordering *order = job_ordering(job, &(KeyOptions){.numeric = numeric});
  job->group_count = group_count;
  return order;
}

static void check_operation(const Operation *operation, FrameKind frame) {
  if (frame == FRAME_WHOLE)
    options_exclude(!(operation->commands & COMMAND_REDUCE), "--whole", operation->name);
  else if (!(operation->commands & COMMAND_SCAN))
    fatal("-a: %s%s has no running form; --whole gives each record that of its group",
          operation->name, strcmp(operation->name, "p") ? "" : "NN");
  else if (frame != FRAME_RUNNING)
    options_exclude(operation->finish == FINISH_PRODUCT || operation->finish == FINISH_DELTA,
                    FRAME_OPTIONS[frame], operation->name);
}

/* Gives the name of one of them, or NULL. */
static const char *list_shifts(const Job *job, Window *window) {
  Shift *shifts = allocate(job->aggregate_count, sizeof *shifts);
  const char *name = NULL;
  for (uint32_t i = 0; i < job->aggregate_count; i++) {
    const Aggregate *aggregate = &job->aggregates[i];
    if (!operation_shifts(aggregate->operation))
      continue;
    name = aggregate->operation->name;
    shifts[window->shift_count++] =
        (Shift){i, aggregate->column, LESSER(aggregate->parameter, FARTHEST),
                aggregate->operation->finish == FINISH_LEAD};
  }
  window->shifts = shifts;
  return name;
}

/* `frame` names the option or operation, if any, that makes a result other than a running one. */
static void exclude_options(const Job *job, const ScanPlan *scan, const char *frame) {
  const Window *window = &scan->window;
  const char *sorts = frame ? frame : window->order ? "-k" : NULL;
  const char *any = sorts ? sorts : window->min_count ? "--min-count" : NULL;
  options_exclude(frame && scan->initial, frame, "--init");
  options_exclude(frame && scan->reset != NONE, frame, "--reset");
  options_exclude(window->min_count && scan->initial, "--min-count", "--init");
  options_exclude(sorts && scan->aggregation.adjacent, sorts, "--runs");
  options_exclude(any && scan->writes_total, any, "--offsets");
  options_exclude(any && (job->shards.partial || job->earlier.count || job->later.count), any,
                  job->shards.partial  ? "--partial"
                  : job->earlier.count ? "--resume"
                                       : "--ahead");
  options_exclude(window->frame == FRAME_WHOLE && scan->backward, "--whole", "-r");
  options_exclude(window->frame == FRAME_WHOLE && scan->aggregation.exclusive, "--whole", "-x");
}

void job_plan_window(Job *job, ScanPlan *scan, const WindowOptions *options) {
  Window *window = &scan->window;
  *window = (Window){choose_frame(options), .min_count = options->min_count};
  if (options->rows)
    window->rows = parse_rows(options->rows);
  if (options->rows && options->min_count > window->rows)
    fatal("--min-count is more than --window, so every result would be empty");
  if (options->range && !job->keys.size)
    fatal("--range needs -k, to say which column it measures");
  if (options->range)
    parse_width(job, options->range, window);
  if (job->keys.size || options->range)
    window->order = plan_order(job, options->range && !window->is_of_times);
  if (options->range)
    check_range_key(job, window);
  for (uint32_t i = 0; i < job->aggregate_count; i++)
    check_operation(job->aggregates[i].operation, window->frame);
  const char *shift = list_shifts(job, window);
  exclude_options(job, scan, window->frame ? FRAME_OPTIONS[window->frame] : shift);
}

static Aggregate aggregate_named(const char *name) {
  return request_parse(COMMAND_SCAN, name).methods->aggregate;
}

/* An aggregate whose terms, or else whose own accumulator, count the values of another. */
static Aggregate counter_of(Aggregate aggregate) {
  const Operation *operation = aggregate.operation;
  if (operation_takes_pairs(operation))
    return aggregate;
  aggregate.omits_words |= operation->takes == TAKES_NUMBER ||
                           (operation->takes == TAKES_NUMBER_OR_TEXT && !aggregate.as_text);
  aggregate.omits_words &= operation->accumulator != ACCUMULATOR_SUM;
  aggregate.operation =
      aggregate_named(operation->accumulator == ACCUMULATOR_SUM ? "mean" : "count").operation;
  return aggregate;
}

void job_finish_window(const Job *job, ScanPlan *scan) {
  Window *window = &scan->window;
  uint32_t count = job->aggregate_count;
  Aggregate *all = allocate(2 * (size_t)count, sizeof *all);
  for (uint32_t i = 0; i < count; i++) {
    const Aggregate *wanted = &job->aggregates[i];
    all[i] = operation_shifts(wanted->operation) ? aggregate_named("count") : *wanted;
    if (window->min_count)
      all[count + i] = counter_of(all[i]);
  }
  aggregation_finish(&scan->aggregation, all, window->min_count ? 2 * count : count,
                     (GroupNeeds){0});
  uint32_t *counters = allocate(count, sizeof *counters);
  for (uint32_t i = 0; window->min_count && i < count; i++)
    counters[i] = all[count + i].terms != NONE ? all[count + i].terms : all[count + i].main;
  window->counters = counters;
}
