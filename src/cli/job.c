#include "cli/job.h"

#include "base/quote.h"
#include "cli/job_shards.h"
#include "cli/options.h"
#include "io/names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { LISTED_NAMES = 8 };

/* Were a standard descriptor closed, the next file opened would take its place. What stands in for
 * it can be neither read nor written. */
static void hold_standard_descriptors(void) {
  int fd;
  do
    fd = open("/", O_PATH | O_CLOEXEC);
  while (fd >= 0 && fd <= STDERR_FILENO);
  close(fd);
}

void job_start(Job *job, Command command, const char *help) {
  hold_standard_descriptors();
  *job = (Job){.plan = {.command = command,
                        .resources.progress = PROGRESS_AUTO,
                        .limit = NO_LIMIT,
                        .reset_field = NONE,
                        .output.precision = -1},
               .help = help,
               .input = {.separator = NO_SEPARATOR, .terminator = '\n'}};
}

/* Whether the item's spelling might be a name other than the one it was read as. */
static bool has_other_reading(const ColumnRef *column) {
  return column->spelling && (*column->modifiers || column->first != column->last);
}

void job_mention(Job *job, const ColumnRef *column) {
  InputOptions *input = &job->input;
  job->mentions_column = true;
  if (!column->name) {
    uint32_t highest = column->last == LAST_COLUMN ? column->first : column->last;
    input->columns_by_number = GREATER(input->columns_by_number, highest + 1);
    return;
  }
  input->names = reallocate(input->names, input->name_count + 1, sizeof *input->names);
  input->names[input->name_count++] =
      (WantedName){column->name, has_other_reading(column) ? column->spelling : NULL};
}

bool job_reads_gnu_lines(const Job *job) {
  InputOptions input = job->input;
  input.separator = NO_SEPARATOR;
  return job->plan.command == COMMAND_SORT && !input_is_table(&input) && !input.types &&
         !input.npy && !job->group_list.count && job->to == TO_SAME && !job->out_types;
}

static void find_groups(Job *job) {
  GroupColumn *groups = NULL;
  uint32_t *fields = NULL, count = 0;
  for (uint32_t k = 0; k < job->group_list.count; k++) {
    ColumnRef found = job_find(job, &job->group_list.items[k]);
    size_t room = (size_t)count + found.last - found.first + 1;
    if (room > MAX_COLUMNS)
      fatal("-G: there are more keys than the limit of %d columns", MAX_COLUMNS);
    groups = reallocate(groups, room, sizeof *groups);
    fields = reallocate(fields, room, sizeof *fields);
    for (uint32_t column = found.first; column <= found.last; column++, count++) {
      fields[count] = job_field_at(job, column);
      groups[count] = (GroupColumn){fields[count], found.modifiers, found.spelling};
    }
  }
  job->groups = groups;
  job->plan.group_fields = fields;
  job->group_count = job->plan.group_count = count;
}

void job_open(Job *job, char *const *files, size_t file_count) {
  Plan *plan = &job->plan;
  InputOptions *input = &job->input;
  input->gnu_lines = job_reads_gnu_lines(job);
  input->only_checks = plan->check != CHECK_NONE;
  input->one_value = !job->mentions_column && plan->command != COMMAND_SORT;
  input->streams = plan->command == COMMAND_SCAN || plan->runs;
  options_finish(job);
  if (job->joins) {
    plan->inputs = inputs_start(&(InputOptions){.gnu_lines = true}, files, file_count);
    run_join(plan);
  }

  plan->inputs = job_start_inputs(job, files, file_count);
  const Layout *layout = job->layout = inputs_layout(plan->inputs);
  plan->style = input->style;
  plan->style.decimal = layout->decimal;
  if (layout->names.count > 1)
    plan->header = layout->header;
  find_groups(job);
}

uint32_t job_column_count(const Job *job) { return GREATER(job->layout->column_count, 1); }

uint32_t job_field_at(Job *job, uint32_t column) {
  Plan *plan = &job->plan;
  const Layout *layout = job->layout;
  if (!job->field_numbers)
    job->field_numbers = allocate(MAX_COLUMNS + 1, sizeof *job->field_numbers);
  uint32_t *number = &job->field_numbers[LESSER(column, MAX_COLUMNS)];
  if (*number)
    return *number - 1;

  Field *fields = reallocate((Field *)plan->fields, plan->field_count + 1, sizeof *fields);
  const char **names = reallocate((void *)plan->field_names, plan->field_count + 1, sizeof *names);
  fields[plan->field_count] =
      layout->binary_fields ? layout->binary_fields[column] : (Field){.column = column};
  names[plan->field_count] = layout_column_name(layout, column == WHOLE_RECORD ? 0 : column);
  plan->fields = fields;
  plan->field_names = names;
  *number = ++plan->field_count;
  return *number - 1;
}

static const char *listed_names(const Values *names) {
  const char *list = quoted_span(names->at[0]);
  for (uint32_t k = 1; k < LESSER(names->count, LISTED_NAMES); k++)
    list = formatted("%s, %s", list, quoted_span(names->at[k]));
  return names->count > LISTED_NAMES ? formatted("%s, ...", list) : list;
}

static const char *advice_on_name(const Job *job, const char *name) {
  const Layout *layout = job->layout;
  if (layout->better_header_line)
    return formatted("the header seems to be on line %" PRIu64 ": use --skip %" PRIu64,
                     layout->better_header_line, layout->better_header_line - 1);
  if (name_match(&layout->names, formatted("\"%s\"", name)).count && !layout->dialect.quoting)
    return layout->dialect.form == FORM_SPLIT ? "the names are in quotes: use --csv"
                                              : "the names are in quotes: use -t ' '";
  if (job->plan.command & (COMMAND_SCAN | COMMAND_REDUCE) && job->request_count &&
      strpbrk(name, "*+<>"))
    return "an expression goes in parentheses";
  const Span *nearest = name_nearest(&layout->names, name);
  if (nearest)
    return formatted("did you mean %s?", quoted_span(*nearest));
  return formatted("the header has %s (use --skip if it is further down)",
                   listed_names(&layout->names));
}

static _Noreturn void reject_column(const Layout *layout, const char *trouble) {
  const char *file = printable_name(layout->source_name);
  if (layout->has_header)
    fatal("%s:%" PRIu64 ": %s", file, layout->header_line, trouble);
  fatal("%s: %s", file, trouble);
}

/* Makes `column` the one of that name, if there is one. */
static bool find_by_name(const Layout *layout, const char *name, ColumnRef *column) {
  NameMatch match = name_match(&layout->names, name);
  if (match.count > 1)
    reject_column(layout, formatted("%s names both column %" PRIu32 " and column %" PRIu32
                                    "; use the number",
                                    quoted_string(name), match.column + 1, match.rival + 1));
  if (match.count)
    column->first = column->last = match.column;
  return match.count;
}

ColumnRef job_find(const Job *job, const ColumnRef *column) {
  const Layout *layout = job->layout;
  uint32_t count = job_column_count(job);
  ColumnRef found = *column;
  found.name = NULL;
  if (has_other_reading(column) && find_by_name(layout, column->spelling, &found))
    found.modifiers = "";
  else if (column->name && !find_by_name(layout, column->name, &found) && !layout->is_empty)
    reject_column(layout, formatted("no column is named %s; %s", quoted_string(column->name),
                                    advice_on_name(job, column->name)));
  if (found.last == LAST_COLUMN)
    found.last = GREATER(found.first, count - 1);

  /* A number that is too high may be a name, as years are. */
  bool is_year = found.first == found.last && found.last >= count && layout->has_header &&
                 find_by_name(layout, formatted("%" PRIu32, found.last + 1), &found);
  if (!is_year && layout->dialect.width && found.last >= count)
    reject_column(layout, formatted("there is no column %" PRIu32 "; the input has %" PRIu32,
                                    found.last + 1, count));
  return found;
}

uint32_t job_field(Job *job, const ColumnRef *column) {
  ColumnRef found = job_find(job, column);
  if (found.first != found.last)
    fatal("%s is a range, where one column is needed", quoted_string(column->spelling));
  return job_field_at(job, found.first);
}

uint32_t job_lone_field(Job *job, const char *option) {
  const Layout *layout = job->layout;
  bool has_columns = layout->dialect.width > 0;
  bool has_trailing_separator = layout->names.count == 2 && layout->names.at[1].size == 0;
  if (has_columns && (layout->column_count == 1 || has_trailing_separator))
    return job_field_at(job, 0);
  if (has_columns)
    fatal("%s: there are %" PRIu32 " columns; choose one with %s",
          printable_name(layout->source_name), layout->column_count, option);
  if (job->mentions_column)
    fatal("choose a column with %s", option);
  return job_field_at(job, WHOLE_RECORD);
}
