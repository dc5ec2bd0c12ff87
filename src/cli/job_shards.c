#include "cli/job_shards.h"

#include "aggregate/accumulators.h"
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
  Plan *plan = &job->plan;
  const InputOptions *input = &job->input;
  bool merges = plan->merges && plan->command == COMMAND_REDUCE;
  if (merges)
    plan->earlier = states_open(file_count ? files : STDIN_ALONE, GREATER(file_count, 1));
  else if (job->earlier.count)
    plan->earlier = states_open(job->earlier.names, job->earlier.count);
  if (job->later.count)
    plan->later = states_open(job->later.names, job->later.count);

  const Layout *layout = plan->earlier ? states_layout(plan->earlier) : NULL;
  const char *option = !layout ? NULL : (merges ? misfit : misfit_for_reading)(input, layout);
  if (option)
    fatal("%s: the state was made with other options: %s differs",
          printable_name(layout->source_name), option);
  job->follows_a_shard = layout && !merges;
  if (merges && !layout)
    layout = &plan->earlier->head.layout;
  else if (!layout && job->like)
    layout = inputs_layout(inputs_start(input, &job->like, 1));
  if (!layout || (layout->is_empty && !merges))
    return inputs_start(input, files, file_count);
  return inputs_start_like(input, files, file_count, layout);
}

static void put_field(FILE *text, const char *before, const Plan *plan, uint32_t field) {
  uint32_t column = plan->fields[field].column;
  fprintf(text, "%s%" PRIu32, before, column == WHOLE_RECORD ? 0 : column + 1);
}

static void put_option(FILE *text, const char *option, const char *argument) {
  if (argument && *argument)
    fprintf(text, "%s%s", option, argument);
}

static void put_aggregates(FILE *text, const Plan *plan) {
  const Accumulators *accumulators = accumulators_plan(plan, false);
  for (uint32_t i = 0; i < plan->aggregate_count; i++) {
    const Aggregate *aggregate = &plan->aggregates[i];
    const Node *node = aggregate->node == NONE ? NULL : &plan->nodes[aggregate->node];
    fprintf(text, " -a %s", aggregate->operation->name);
    if (strcmp(aggregate->operation->name, "p") == 0)
      fprintf(text, "(%" PRIu64 "e-%d)", aggregate->parameter, aggregate->parameter_scale);
    if (node && node->kind == NODE_FIELD)
      put_field(text, ":", plan, node->field);
    else if (node)
      fprintf(text, ":(%s)", node->spelling);
    if (aggregate->operation->takes != TAKES_NUMBER &&
        accumulators->accumulators[accumulators->of_aggregate[i].main].numeric)
      fputs(":n", text);
  }
}

static void put_keys(FILE *text, Job *job, const KeyOptions *keys) {
  for (const ColumnRef *key = job->keys.items; key < job->keys.items + job->keys.count; key++) {
    put_field(text, " -k ", &job->plan, job_field(job, key));
    put_option(text, ":", job_find(job, key).modifiers);
  }
  put_option(text, " -", keys->modifiers);
  put_option(text, " -", keys->reverse ? "r" : NULL);
  put_option(text, " --bits ", keys->bits);
  put_option(text, " --locale ", keys->locale);
  put_option(text, " --time-format ", keys->time_format);
}

/* All that the meaning of a state depends on besides its layout, with columns by number. */
static const char *recipe(Job *job, const KeyOptions *keys) {
  const Plan *plan = &job->plan;
  char *result;
  size_t size;
  FILE *text = open_memstream(&result, &size);
  if (!text)
    fatal("memory exhausted");
  fputs(command_name(plan->command), text);
  for (uint32_t i = 0; i < job->group_count; i++) {
    put_field(text, i ? "," : " -G ", plan, job->groups[i].field);
    put_option(text, ":", job->groups[i].modifiers);
  }
  if (keys)
    put_keys(text, job, keys);
  put_option(text, " --", plan->runs ? "runs" : NULL);
  put_option(text, " -", plan->backward ? "r" : NULL);
  if (plan->command != COMMAND_RANK)
    put_aggregates(text, plan);
  for (const uint8_t *token = plan->style.missing; *token; token += 1 + *token)
    fprintf(text, " --na %.*s", *token, token + 1);
  if (plan->style.thousands_size)
    fprintf(text, " --thousands %.*s", plan->style.thousands_size, plan->style.thousands);
  if (fclose(text) != 0)
    fatal("memory exhausted");
  return result;
}

static void check_shardable(const Job *job, const char *option) {
  const Plan *plan = &job->plan;
  for (uint32_t i = 0; i < plan->aggregate_count; i++)
    if (plan->aggregates[i].operation->accumulator == ACCUMULATOR_PRODUCT)
      fatal("%s does not go with prod, whose rounding depends on every record before", option);
  if (plan->command == COMMAND_REDUCE)
    return;
  options_exclude(plan->partial && job->earlier.count, option, "--resume");
  options_exclude(plan->partial && job->later.count, option, "--ahead");
  options_exclude(plan->runs, option, "--runs");
  options_exclude(plan->reset_field != NONE, option, "--reset");
  options_exclude(plan->output.npy, option,
                  "NumPy output, whose pieces cannot be joined; use --to raw");
  for (uint32_t i = 0; plan->ordering && i < plan->ordering->key_count; i++)
    options_exclude(plan->ordering->keys[i].kind == KEY_RANDOM, option, "a random order");
}

const Plan *job_finish_shards(Job *job, const KeyOptions *keys) {
  Plan *plan = &job->plan;
  if (!plan->partial && !plan->earlier && !plan->later)
    return plan;
  check_shardable(job, plan->partial   ? "--partial"
                       : plan->merges  ? "--merge"
                       : plan->earlier ? "--resume"
                                       : "--ahead");
  plan->recipe = recipe(job, keys);
  if (plan->partial || job->follows_a_shard)
    plan->output.preamble.size = 0;
  plan->output.npy &= !plan->partial;
  plan->writes_total &= !plan->later;
  /* An empty file has no columns to hold against those of other shards, and no row to write. */
  if (job->layout->is_empty)
    plan->later = NULL;
  if (plan->command == COMMAND_SCAN && (plan->backward ? plan->later : plan->earlier))
    plan->resume_count = plan->backward ? job->later.count : job->earlier.count;
  return plan;
}
