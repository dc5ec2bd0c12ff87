/* Opening the states of other shards, and writing the recipe that they must agree in. */
#include "cli/job_shards.h"

#include "base/quote.h"
#include "cli/options.h"
#include "io/state.h"
#include "io/type_names.h"

#include <inttypes.h>
#include <stdio.h>

/* The name of an option that the layout contradicts, or NULL. */
static const char *misfit(const InputOptions *input, const Layout *layout) {
  const Dialect *dialect = &layout->dialect;
  if (input->types && input->type_count != layout->column_count)
    return "-B";
  for (uint32_t k = 0; input->types && k < input->type_count; k++)
    if (!layout->binary_fields || !type_equal(input->types[k], layout->binary_fields[k].type))
      return "-B";
  if (input->style.decimal && !layout->binary_fields && input->style.decimal != layout->decimal)
    return "--decimal";
  if (input->separator != NO_SEPARATOR && input->separator != dialect->separator)
    return "-t";
  return NULL;
}

/* The same where the command is to read a shard of its own. */
static const char *misfit_for_reading(const InputOptions *input, const Layout *layout) {
  if (!layout->binary_fields != !(input->types || input->npy))
    return "-B or --npy";
  if (!layout->binary_fields && input->terminator != layout->dialect.terminator)
    return "-z";
  if (!layout->binary_fields && (input_is_table(input) != layout->is_table ||
                                 input_expects_header(input) != layout->has_header))
    return "the choice of lines, a table or a header";
  return misfit(input, layout);
}

Inputs *job_start_inputs(Job *job, char *const *files, size_t file_count) {
  static char *const STDIN_ALONE[] = {"-"};
  Shards *shards = &job->shards;
  const InputOptions *input = &job->input;
  bool merges = job->merges;
  if (merges)
    shards->earlier =
        states_open(file_count ? files : STDIN_ALONE, GREATER(file_count, 1), input->row_names);
  else if (job->earlier.count)
    shards->earlier = states_open(job->earlier.names, job->earlier.count, input->row_names);
  if (job->later.count)
    shards->later = states_open(job->later.names, job->later.count, input->row_names);

  const Layout *layout = shards->earlier ? states_layout(shards->earlier) : NULL;
  const StateFiles *first = layout ? shards->earlier : shards->later;
  job->as_version_1 |= first && states_layout(first) && first->head.version == 1;
  const char *option = !layout ? NULL : (merges ? misfit : misfit_for_reading)(input, layout);
  if (option)
    fatal("%s: the state was made with other options: %s differs",
          printable_name(layout->source_name), option);
  job->follows_a_shard = layout && !merges;
  if (merges && !layout)
    layout = &shards->earlier->head.layout;
  else if (!layout && job->like.count)
    layout = inputs_layout(inputs_start(input, job->like.names, job->like.count));
  if (!layout || (layout->is_empty && !merges))
    return inputs_start(input, files, file_count);
  return inputs_start_like(input, files, file_count, layout);
}

static void put_column(FILE *text, const char *before, const Projection *columns, uint32_t id) {
  uint32_t field = columns->fields[id].column;
  if (field == COMPUTED)
    fprintf(text, "%s(%s)", before, columns->columns[id].name);
  else if (field == LAST_FIELD)
    fprintf(text, "%s$NF", before);
  else
    fprintf(text, "%s%" PRIu32 "%s", before, field == WHOLE_RECORD ? 0 : field + 1,
            columns->fields[id].runs_to_end ? "-" : "");
}

static void put_option(FILE *text, const char *option, const char *argument) {
  if (argument && *argument)
    fprintf(text, "%s%s", option, argument);
}

static void put_aggregates(FILE *text, const Aggregation *aggregation) {
  bool any_omits = false;
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++)
    any_omits |= aggregation->aggregates[i].omits_words;
  const Aggregate *end = aggregation->aggregates + aggregation->aggregate_count;
  for (const Aggregate *aggregate = aggregation->aggregates; aggregate < end; aggregate++) {
    fprintf(text, " -a %s", aggregate->operation->name);
    if (strcmp(aggregate->operation->name, "p") == 0)
      fprintf(text, "(%" PRIu64 "e-%d)", aggregate->parameter, aggregate->parameter_scale);
    if (aggregate->column != NONE)
      put_column(text, ":", &aggregation->plan->input.columns, aggregate->column);
    if (operation_takes_pairs(aggregate->operation))
      put_column(text, ",", &aggregation->plan->input.columns, aggregate->partner);
    if (aggregate->as_time)
      fputs(":t", text);
    else if (aggregate->operation->takes != TAKES_NUMBER &&
             aggregation->accumulators[aggregate->main].numeric)
      fputs(":n", text);
    else if (any_omits && !aggregate->omits_words && aggregate->column != NONE &&
             aggregate->operation->takes < TAKES_NUMBER_OR_TEXT)
      fputs(":s", text);
  }
}

static void put_keys(FILE *text, Job *job, const KeyOptions *keys) {
  for (size_t k = 0; k < BUFFER_COUNT(job->found_keys, FoundColumn); k++) {
    FoundColumn key = ((FoundColumn *)job->found_keys.bytes)[k];
    put_column(text, " -k ", &job->plan.input.columns, key.id);
    put_option(text, ":", key.modifiers);
  }
  put_option(text, " -", keys->modifiers);
  put_option(text, " -", keys->reverse ? "r" : NULL);
  put_option(text, " --bits ", keys->bits);
  put_option(text, " --locale ", keys->locale);
}

/* All that the meaning of a state depends on besides its layout, with columns by number. */
static const char *recipe(Job *job, const KeyOptions *keys, const Aggregation *aggregation,
                          bool backward) {
  const InputPlan *plan = &job->plan.input;
  char *result;
  size_t size;
  FILE *text = open_memstream(&result, &size);
  if (!text)
    fatal("memory exhausted");
  fputs(command_name(job->plan.command), text);
  for (const Filter *filter = plan->filters; filter < plan->filters + plan->filter_count; filter++)
    put_column(text, " --where ", &filter->columns, filter->condition);
  for (uint32_t i = 0; i < job->group_count; i++) {
    put_column(text, i ? "," : " -G ", &plan->columns, job->groups[i].id);
    put_option(text, ":", job->groups[i].modifiers);
  }
  if (keys)
    put_keys(text, job, keys);
  put_option(text, " --time-format ", plan->times.format);
  put_option(text, " --time-zone ", plan->times.zone ? plan->times.zone_name : NULL);
  put_option(text, " --", aggregation && aggregation->adjacent ? "runs" : NULL);
  put_option(text, " --", job->input.row_names ? "row-names" : NULL);
  put_option(text, " -", backward ? "r" : NULL);
  if (aggregation)
    put_aggregates(text, aggregation);
  for (const uint8_t *token = plan->style.missing; *token; token += 1 + *token)
    fprintf(text, " --na %.*s", *token, token + 1);
  if (plan->style.thousands_size)
    fprintf(text, " --thousands %.*s", plan->style.thousands_size, plan->style.thousands);
  if (job->reads_anew && !job->as_version_1)
    fputs(RECIPE_OF_VERSION_2, text);
  if (fclose(text) != 0)
    fatal("memory exhausted");
  return result;
}

const char *job_shard_option(const Job *job) {
  const Shards *shards = &job->shards;
  if (!shards->partial && !shards->earlier && !shards->later)
    return NULL;
  return shards->partial   ? "--partial"
         : job->merges     ? "--merge"
         : shards->earlier ? "--resume"
                           : "--ahead";
}

/* Whether version 1 passed over a week or a day of the format, and so took two times for one. */
static bool lost_a_directive(uint32_t has) {
  bool has_day = has & PART(DAY_OF_YEAR) || (has & PART(MONTH) && has & PART(DAY)) ||
                 (has & PART(WEEKDAY) && has & (PART(SUNDAY_WEEK) | PART(MONDAY_WEEK)));
  return has & (PART(DAY_OF_YEAR) | PART(WEEKDAY) | PART(ISO_WEEK) | PART(SUNDAY_WEEK) |
                PART(MONDAY_WEEK)) &&
         !(has_day && has & (PART(YEAR) | PART(SHORT_YEAR)));
}

/* State of version 1 becomes version 2 unless its items would then mean something else. */
static uint32_t version_to_write(Job *job) {
  bool has_lost = lost_a_directive(job->plan.input.times.marked_style->format.parts);
  if (has_lost && job->as_version_1)
    fatal("state of version 1 ignores part of --time-format %s; make it again",
          quoted_string(job->plan.input.times.format));
  job->reads_anew |= has_lost;
  return job->shards.version == 1 || (job->as_version_1 && job->reads_anew) ? 1 : STATE_VERSION;
}

Shards job_finish_shards(Job *job, const KeyOptions *keys, const Aggregation *aggregation,
                         bool backward) {
  Shards shards = job->shards;
  OutputPlan *output = &job->plan.output;
  const char *option = job_shard_option(job);
  if (!option)
    return shards;
  if (aggregation && aggregation->ordered)
    fatal("%s does not go with prod, whose rounding depends on every record before", option);
  options_exclude(shards.partial && job->earlier.count, option, "--resume");
  options_exclude(shards.partial && job->later.count, option, "--ahead");
  options_exclude(output->npy && job->plan.command != COMMAND_REDUCE, option,
                  "NumPy output, whose pieces cannot be joined; use --to raw");
  shards.version = version_to_write(job);
  shards.recipe = recipe(job, keys, aggregation, backward);
  if (shards.partial || job->follows_a_shard)
    output->preamble.size = 0;
  output->npy &= !shards.partial;
  /* An empty file has no columns to hold against those of other shards, and no row to write. */
  if (job->layout->is_empty)
    shards.later = NULL;
  return shards;
}
