/* Filling in the input's plan from the options and the first lines. */
#include "cli/job_input.h"

#include "base/fatal.h"
#include "cli/job_shards.h"
#include "cli/job_stage.h"
#include "cli/options.h"

bool job_reads_gnu_lines(const Job *job) {
  InputOptions input = job->input;
  input.separator = NO_SEPARATOR;
  return job->plan.command == COMMAND_SORT && !input_is_table(&input) && !input.types &&
         !input.npy && !input.on_blanks && !job->group_list.size && !job->keys.size &&
         !job->conditions.size && !job->selection.size && job->to == TO_SAME && !job->out_types;
}

static void plan_filters(Job *job) {
  InputPlan *input = &job->plan.input;
  input->filter_count = (uint32_t)BUFFER_COUNT(job->conditions, Expression);
  input->filters = allocate(input->filter_count, sizeof(Filter));
  for (uint32_t i = 0; i < input->filter_count; i++) {
    Filter *filter = &input->filters[i];
    filter->condition =
        job_bind(job, &filter->columns, (Expression *)job->conditions.bytes + i, NONE, true, NULL);
  }
}

static void find_groups(Job *job) {
  Buffer found = {0};
  for (size_t k = 0; k < BUFFER_COUNT(job->group_list, Operand); k++) {
    job_find_keys(job, (Operand *)job->group_list.bytes + k, &found);
    if (BUFFER_COUNT(found, FoundColumn) > MAX_COLUMNS)
      fatal("-G: there are more keys than the limit of %d columns", MAX_COLUMNS);
  }
  job->groups = found.bytes, job->group_count = (uint32_t)BUFFER_COUNT(found, FoundColumn);
}

static const TimeStyle *time_style(const InputPlan *input, const char *format) {
  const Zone *zone = input->times.zone;
  size_t size = sizeof(TimeStyle) + (zone ? zone->size : 0);
  TimeStyle *style = allocate(1, size);
  *style = (TimeStyle){input->text_style, size, .has_format = format, .has_zone = zone};
  style->numbers.is_of_times = true;
  if (format)
    style->format = *option_time_format(format);
  if (zone)
    memcpy(style + 1, zone, zone->size);
  return style;
}

static void watch_columns(Projection *projection) {
  for (uint32_t id = 0; id < projection->count; id++) {
    const Call *call = projection->columns[id].call;
    if (call && call->step == OP_IS_NULL)
      projection_watch(projection, call->arguments[0], CLASS_WORDS);
  }
  for (uint32_t id = 0; id < projection->count; id++) {
    Column *column = &projection->columns[id];
    if (column->uses & (USED_IN_ARITHMETIC | USED_IN_COMPARING))
      projection_watch(projection, id, CLASS_SIGNS);
    /* Where text is an error anyway, NA cannot be text. */
    if (column->census &&
        (column->uses & USED_IN_ARITHMETIC || column->census->watched & CLASS_KINDS))
      column->census->watched &= ~(uint32_t)CLASS_WORDS;
  }
}

void job_finish_input(Job *job) {
  InputPlan *input = &job->plan.input;
  if (input->times.format && !job->marks_time)
    fatal("--time-format needs a key or an operand that is marked as a time, as in COLUMN:t, or a "
          "time in an expression");
  input->times.style = input->times.marked_style = time_style(input, NULL);
  if (input->times.format)
    input->times.marked_style = time_style(input, input->times.format);
  watch_columns(&input->columns);
  for (uint32_t i = 0; i < input->filter_count; i++)
    watch_columns(&input->filters[i].columns);
}

void job_open(Job *job, char *const *files, size_t file_count) {
  InputPlan *plan = &job->plan.input;
  InputOptions *input = &job->input;
  job_mention_stage(job);
  input->gnu_lines = job_reads_gnu_lines(job);
  input->one_value =
      !job->mentions_column && !job->needs_fields && job->plan.command != COMMAND_SORT;
  options_finish(job);
  if (job->joins) {
    plan->inputs = inputs_start(&(InputOptions){.gnu_lines = true}, files, file_count);
    run_join(&job->plan);
  }

  plan->inputs = job_start_inputs(job, files, file_count);
  const Layout *layout = job->layout = inputs_layout(plan->inputs);
  plan->style = input->style;
  plan->style.decimal = plan->plain_style.decimal = layout->decimal;
  plan->style.lone_point = layout->lone_point;
  if (job->merges) /* each shard has settled its own doubts */
    plan->style.lone_point = layout->decimal == ',' ? POINT_GROUPS : POINT_AS_DECIMAL_SAYS;
  plan->text_style = plan->style, plan->text_style.omits_words = true;
  plan->record_size = layout->dialect.form == FORM_BINARY ? layout->dialect.width : 0;
  plan->header = layout_bare_header(layout);
  plan_filters(job);
  find_groups(job);
}
