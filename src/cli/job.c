/* Finding the columns that the command line names, and adding them to the plan. */
#include "cli/job.h"

#include "base/quote.h"
#include "io/names.h"
#include "io/type_names.h"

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
  *job = (Job){
      .plan = {.command = command, .resources.progress = PROGRESS_AUTO, .output.precision = -1},
      .help = help,
      .input = {.separator = NO_SEPARATOR, .terminator = '\n'}};
}

/* Whether the item's spelling might be a name other than the one it was read as. */
static bool has_other_reading(const ColumnRef *column) {
  return column->spelling && (*column->modifiers || column->first != column->last);
}

static void want(InputOptions *input, const ColumnRef *column, const char *or_else) {
  if (!column->name && column->first != LAST_FIELD) {
    uint32_t highest = column->last == LAST_COLUMN ? column->first : column->last;
    input->columns_by_number = GREATER(input->columns_by_number, highest + 1);
  } else if (column->name) {
    input->names = reallocate(input->names, input->name_count + 1, sizeof *input->names);
    input->names[input->name_count++] = (WantedName){column->name, or_else};
  }
}

/* Beside a column that goes by its number, a name in double quotes does not imply a header. */
bool job_want_terms(Job *job, const Expression *expression, const char *or_else,
                    NameTest *is_other) {
  const Term *terms = expression->terms, *end = terms + expression->count;
  bool has_columns = false, has_numbers = job->input.header == HEADER_ABSENT;
  for (const Term *term = terms; term < end; term++)
    has_numbers |= term->kind == TERM_COLUMN && !term->column.name;
  for (const Term *term = terms; term < end; term++) {
    if (term->kind != TERM_COLUMN || (term->may_be_text && has_numbers) ||
        (is_other && term->column.name && is_other(job, term->column.name)))
      continue;
    want(&job->input, &term->column, or_else ? or_else : term->longer_name), has_columns = true;
  }
  return has_columns;
}

bool job_want(Job *job, const Operand *operand, NameTest *is_other) {
  const ColumnRef *column = &operand->column;
  if (operand->expression.count && !operand->expression.trouble)
    return job_want_terms(job, &operand->expression, column->name, is_other);
  if (is_other && column->name && is_other(job, column->name))
    return false;
  const char *dash = column->name ? strchr(column->name, '-') : NULL;
  want(&job->input, column,
       has_other_reading(column) ? column->spelling
       : dash                    ? formatted("%.*s", (int)(dash - column->name), column->name)
                                 : NULL);
  return true;
}

void job_mention(Job *job, const Operand *operand) {
  job->mentions_column |= job_want(job, operand, NULL);
}

void job_add_condition(Job *job, const char *text) {
  Expression condition = expression_parse(text, "--where");
  if (condition.trouble)
    fatal("%s", condition.trouble);
  job_want_terms(job, &condition, NULL, NULL);
  job->needs_fields = true;
  buffer_append(&job->conditions, &condition, sizeof condition);
}

uint32_t job_field_count(const Job *job) { return GREATER(job->layout->column_count, 1); }

static uint32_t add_field(const Job *job, Projection *projection, uint32_t field) {
  const Layout *layout = job->layout;
  return projection_add_field(
      projection, layout->binary_fields ? layout->binary_fields[field] : (Field){.column = field},
      field == LAST_FIELD ? "$NF" : layout_column_name(layout, field == WHOLE_RECORD ? 0 : field));
}

uint32_t job_column_at(Job *job, uint32_t field) {
  return add_field(job, &job->plan.input.columns, field);
}

Type job_use(Job *job, uint32_t column, unsigned use) {
  job->plan.input.columns.columns[column].uses |= use;
  return column_storage(&job->plan.input.columns, column);
}

static const char *listed_names(const Values *names) {
  const char *list = quoted_span(names->at[0]);
  for (uint32_t k = 1; k < LESSER(names->count, LISTED_NAMES); k++)
    list = formatted("%s, %s", list, quoted_span(names->at[k]));
  return names->count > LISTED_NAMES ? formatted("%s, ...", list) : list;
}

static const char *advice_on_name(const Job *job, const char *name) {
  const Layout *layout = job->layout;
  if (!layout->names.count)
    return "the input has no header; use -H if it has";
  if (layout->header.size > 2 && memcmp(layout->header.bytes, "##", 2) == 0)
    return "if the lines that start with ## are comments, as in VCF, use --comment '##'";
  for (size_t k = 0; k < BUFFER_COUNT(job->computed, Computed); k++) {
    const Operand *computed = &((Computed *)job->computed.bytes)[k].operand;
    if (computed->alias && !strcmp(computed->alias, name))
      return formatted("it is not computed by then, so write %s in its place",
                       printable(computed->text, strlen(computed->text)));
  }
  if (layout->better_header_line)
    return formatted("the header seems to be on line %" PRIu64 ": use --skip %" PRIu64,
                     layout->better_header_line, layout->better_header_line - 1);
  if (name_match(&layout->names, formatted("\"%s\"", name)).count && !layout->dialect.quoting)
    return layout->dialect.form == FORM_SPLIT ? "the names are in quotes: use --csv"
                                              : "the names are in quotes: use -t ' '";
  if (job->plan.command & (COMMAND_SCAN | COMMAND_REDUCE) && job->requests.size &&
      strpbrk(name, "*+<>"))
    return "an expression goes in parentheses";
  const char *last_word = strrchr(name, strchr(name, ':') ? ':' : ' ');
  if (last_word && (strcmp(last_word + 1, "desc") == 0 || strcmp(last_word + 1, "DESC") == 0))
    return "a key that descends ends in :r";
  const Span *nearest = name_nearest(&layout->names, name);
  if (nearest)
    return formatted("did you mean %s?", quoted_span(*nearest));
  return formatted("the header has %s", listed_names(&layout->names));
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

/* Makes `column` the range that a name such as id1-id6 stands for, if it is one. */
static bool find_by_names(const Layout *layout, const char *name, ColumnRef *column) {
  for (const char *dash = strchr(name, '-'); dash; dash = strchr(dash + 1, '-')) {
    ColumnRef first, last;
    if (!find_by_name(layout, formatted("%.*s", (int)(dash - name), name), &first) ||
        !find_by_name(layout, dash + 1, &last))
      continue;
    if (first.first > last.last)
      reject_column(layout, formatted("the range %s runs backward", quoted_string(name)));
    column->first = first.first, column->last = last.last;
    return true;
  }
  return false;
}

ColumnRef job_find_fields(const Job *job, const ColumnRef *column) {
  const Layout *layout = job->layout;
  uint32_t count = job_field_count(job);
  ColumnRef found = *column;
  found.name = NULL;
  if (has_other_reading(column) && find_by_name(layout, column->spelling, &found))
    found.modifiers = "";
  else if (column->name && !find_by_name(layout, column->name, &found) &&
           !find_by_names(layout, column->name, &found) && !layout->is_empty)
    reject_column(layout, formatted("no column is named %s; %s", quoted_string(column->name),
                                    advice_on_name(job, column->name)));
  if (found.first == LAST_FIELD && !layout->dialect.width)
    return found;
  if (found.first == LAST_FIELD)
    found.first = found.last = count - 1;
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

static _Noreturn void reject_range(const char *spelling) {
  fatal("%s is a range, where one column is needed", quoted_string(spelling));
}

Span job_field_name(const Job *job, uint32_t field) {
  const Values *names = &job->layout->names;
  return field < names->count ? names->at[field] : span_of_string("");
}

/* A word that names nothing is most often text that lacks its quotes. */
static uint32_t find_field_term(const Term *term, Typing *typing, void *context) {
  const Job *job = context;
  const Layout *layout = job->layout;
  const char *name = term->column.name;
  if (job_takes_as_text(job, term))
    return typing_text(typing, term->constant, term->spelling);
  if (name && is_digit((uint8_t)*name) && !name_match(&layout->names, name).count &&
      !layout->is_empty)
    reject_column(
        layout,
        formatted(
            "no column is named %s; a duration is a whole number of ms, s, m, h, d, w, mo, q or y",
            quoted_string(name)));
  if (name && !name_match(&layout->names, name).count && !name_nearest(&layout->names, name) &&
      !layout->better_header_line && !layout->is_empty)
    reject_column(layout, formatted("no column is named %s (text goes in single quotes); %s",
                                    quoted_string(name), advice_on_name(job, name)));
  ColumnRef found = job_find_fields(job, &term->column);
  if (found.first != found.last)
    reject_range(term->spelling);
  return add_field(job, typing->projection, found.first);
}

uint32_t job_bind(Job *job, Projection *projection, const Expression *expression, uint32_t guard,
                  bool as_condition, ColumnFinder *find) {
  Typing typing = {projection, &job->plan.input, .option = expression->option};
  Expression read = expression_with_names(expression, &job->layout->names);
  uint32_t column = bind_expression(&read, &typing, guard, find ? find : find_field_term, job);
  job->marks_time |= typing.reads_times;
  return as_condition ? typing_truth(&typing, (Argument){column, guard}) : column;
}

bool job_is_expression(const Job *job, const Operand *operand) {
  const Values *names = &job->layout->names;
  return operand->expression.count && !name_match(names, operand->column.name).count &&
         !name_match(names, operand->column.spelling).count;
}

void job_find_all(Job *job, const Operand *operand, Buffer *found) {
  const char *spelling = operand->column.spelling;
  if (job_is_expression(job, operand)) {
    FoundColumn column = {
        job_bind(job, &job->plan.input.columns, &operand->expression, NONE, false, NULL),
        operand->modifiers, spelling,
        span_of_string(operand->alias ? operand->alias : operand->text), true};
    buffer_append(found, &column, sizeof column);
    return;
  }
  ColumnRef fields = job_find_fields(job, &operand->column);
  for (uint32_t field = fields.first; field <= fields.last; field++) {
    FoundColumn column = {job_column_at(job, field), fields.modifiers, spelling,
                          job_field_name(job, field), false};
    buffer_append(found, &column, sizeof column);
  }
}

bool job_is_open_on_lines(const Job *job, const Operand *operand) {
  return !operand->expression.count && operand->column.last == LAST_COLUMN &&
         !job->layout->dialect.width && !job->layout->is_empty &&
         !name_match(&job->layout->names, operand->column.spelling).count;
}

/* All the fields make one key, unless they need names, types or an order of their own. Then each
 * field of the first line is a key, and the last takes any more. */
void job_find_keys(Job *job, const Operand *operand, Buffer *found) {
  bool is_open = job_is_open_on_lines(job, operand);
  job->reads_anew |= is_open; /* in version 1 of the state format, the first line ends the range */
  if (!is_open || job->as_version_1) {
    job_find_all(job, operand, found);
    return;
  }
  ColumnRef range = job_find_fields(job, &operand->column);
  if (!job->layout->has_header && !*range.modifiers && !job->orders_groups && job->to == TO_SAME &&
      !job->out_types)
    range.last = range.first;
  for (uint32_t k = range.first; k <= range.last; k++) {
    Field field = {.column = k, .is_optional = k > range.first, .runs_to_end = k == range.last};
    FoundColumn column = {
        projection_add_field(&job->plan.input.columns, field, layout_column_name(job->layout, k)),
        range.modifiers, range.spelling, job_field_name(job, k), false};
    buffer_append(found, &column, sizeof column);
  }
}

FoundColumn job_column(Job *job, const Operand *operand) {
  Buffer found = {0};
  job_find_all(job, operand, &found);
  if (found.size != sizeof(FoundColumn))
    reject_range(operand->column.spelling);
  return *(FoundColumn *)found.bytes;
}

uint32_t job_lone_column(Job *job, const char *option) {
  const Layout *layout = job->layout;
  bool has_columns = layout->dialect.width > 0;
  bool has_trailing_separator = layout->names.count == 2 && layout->names.at[1].size == 0;
  if (has_columns && (layout->column_count == 1 || has_trailing_separator))
    return job_column_at(job, 0);
  if (has_columns)
    fatal("%s: there are %" PRIu32 " columns; choose one with %s",
          printable_name(layout->source_name), layout->column_count, option);
  if (job->mentions_column)
    fatal("choose a column with %s", option);
  return job_column_at(job, WHOLE_RECORD);
}
