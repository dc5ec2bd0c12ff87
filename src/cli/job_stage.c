/* A name in the output stage is a result's, or else a key's, or else that of a field of the record.
 * While the stage is planned, its fields are numbered with the aggregates first, since it is not
 * yet known how many of the batch's columns will come before them. */
#include "cli/job_stage.h"

#include "base/quote.h"
#include "io/names.h"
#include "io/type_names.h"

void job_add_having(Job *job, const char *text) {
  Expression condition = expression_parse(text, "--having");
  if (condition.trouble)
    fatal("%s", condition.trouble);
  buffer_append(&job->havings, &condition, sizeof condition);
}

void job_add_selection(Job *job, const char *text) {
  do {
    Operand operand = operand_parse_named(&text, "--select");
    buffer_append(&job->selection, &operand, sizeof operand);
  } while (*text++);
}

static bool writes_groups(const Job *job) { return job->plan.command == COMMAND_REDUCE; }

/* ---- Before the header is known ---- */

static bool is_listed(const char *list, const char *name) {
  return list && (strstr(formatted(",%s,", list), formatted(",%s,", name)) ||
                  strstr(list, formatted("\"%s\"", name)));
}

static bool may_name_result(const Job *job, const char *name) {
  const char *ending = strrchr(name, '_');
  bool may = job->plan.command == COMMAND_RANK   ? !strncmp(name, "rank", strlen("rank"))
             : job->plan.command == COMMAND_SORT ? is_listed("count,index", name)
                                                 : !strcmp(name, "sum");
  for (const Request *request = job->requests.bytes,
                     *end = request + BUFFER_COUNT(job->requests, Request);
       request < end; request++) {
    may |= is_listed(request->names, name);
    for (uint32_t k = 0; k < request->method_count; k++)
      may |= !strcmp(ending ? ending + 1 : name, request->methods[k].spelling);
  }
  for (size_t k = 0; k < BUFFER_COUNT(job->computed, Computed); k++) {
    const Operand *operand = &((Computed *)job->computed.bytes)[k].operand;
    may |= !strcmp(name, operand->alias ? operand->alias : operand->text);
  }
  for (size_t k = 0; k < BUFFER_COUNT(job->group_list, Operand); k++)
    may |= is_listed(((Operand *)job->group_list.bytes)[k].alias, name);
  return may;
}

void job_mention_stage(Job *job) {
  if (writes_groups(job))
    return;
  /* Each computed column can name only those before it. */
  size_t all = job->computed.size;
  for (job->computed.size = 0; job->computed.size < all; job->computed.size += sizeof(Computed)) {
    const Computed *next = (Computed *)job->computed.bytes + BUFFER_COUNT(job->computed, Computed);
    job->mentions_column |= job_want_terms(job, &next->operand.expression, NULL, may_name_result);
  }
  for (size_t k = 0; k < BUFFER_COUNT(job->havings, Expression); k++)
    job->needs_fields |=
        job_want_terms(job, (Expression *)job->havings.bytes + k, NULL, may_name_result);
  for (size_t k = 0; k < BUFFER_COUNT(job->selection, Operand); k++)
    job->needs_fields |= job_want(job, (Operand *)job->selection.bytes + k, may_name_result);
}

/* ---- The stage's fields ---- */

static Projection *projection_of(Job *job) { return &job->plan.output.stage.projection; }

/* What an expression takes an aggregate's result to be. */
static Column column_of_result(const Job *job, uint32_t index, Type *storage) {
  const Aggregate *aggregate = &job->aggregates[index];
  const Projection *batch = &job->plan.input.columns;
  Gives gives = aggregate->operation->gives;
  Column column = {.type = VALUE_DECIMAL, .is_ours = true, .widest = F64_TYPE};
  if (gives == GIVES_OPERAND)
    column = batch->columns[aggregate->column], *storage = column_storage(batch, aggregate->column);
  else if (gives == GIVES_TEXT)
    column.type = VALUE_TEXT;
  else if (gives == GIVES_COUNT)
    column.widest = job->plan.input.record_size ? U64_TYPE : F64_TYPE;
  else if (gives == GIVES_DOUBLE || batch->columns[aggregate->column].type == VALUE_DOUBLE)
    column.type = VALUE_DOUBLE;
  else if (type_is_integer(column.widest = batch->columns[aggregate->column].widest) &&
           gives == GIVES_CHANGE)
    column.widest = I64_TYPE;
  column.name = quoted_string(job->result_names[index]);
  return column;
}

static uint32_t add_input(Job *job, uint32_t number, Column like, Type storage) {
  if (number >= MAX_COLUMNS)
    fatal("the output reads more columns than the limit of %d", MAX_COLUMNS);
  Projection *projection = projection_of(job);
  uint32_t id = projection_add_field(projection, (Field){number, .type = storage}, like.name);
  Column *column = &projection->columns[id];
  column->type = like.type == VALUE_TRUTH ? VALUE_DECIMAL : like.type;
  column->cut = like.cut, column->is_ours = like.is_ours, column->widest = like.widest;
  return id;
}

static uint32_t bind_computed(Job *job, Computed *computed);

static uint32_t stage_column(Job *job, RowColumn wanted) {
  const Projection *batch = &job->plan.input.columns;
  Type storage = TEXT_TYPE;
  if (wanted.from == FROM_STAGE)
    return wanted.index;
  if (wanted.from == FROM_COMPUTED)
    return bind_computed(job, (Computed *)job->computed.bytes + wanted.index);
  if (wanted.from == FROM_AGGREGATE) {
    Column column = column_of_result(job, wanted.index, &storage);
    return add_input(job, wanted.index, column, storage);
  }
  uint32_t id = wanted.from == FROM_FIELD ? job_column_at(job, wanted.index) : wanted.index;
  uint32_t place = 0, count = (uint32_t)BUFFER_COUNT(job->stage_reads, uint32_t);
  while (place < count && ((uint32_t *)job->stage_reads.bytes)[place] != id)
    place++;
  if (place == count)
    buffer_append(&job->stage_reads, &id, sizeof id);
  return add_input(job, job->aggregate_count + place, batch->columns[id],
                   column_storage(batch, id));
}

/* ---- Names ---- */

static const RowColumn *named_at(const Job *job, uint32_t k) {
  return (RowColumn *)job->named.bytes + k;
}
static uint32_t named_count(const Job *job) {
  return (uint32_t)BUFFER_COUNT(job->named, RowColumn);
}

/* The latest key or result of a name, or NONE. Case counts unless the record has no say. */
static uint32_t find_named(const Job *job, const char *name) {
  for (uint32_t k = named_count(job); name && k-- > 0;)
    if (named_at(job, k)->name.size == strlen(name) &&
        !memcmp(named_at(job, k)->name.bytes, name, strlen(name)))
      return k;
  for (uint32_t k = named_count(job); name && writes_groups(job) && k-- > 0;)
    if (name_match(&(Values){.at = (Span *)&named_at(job, k)->name, .count = 1}, name).count)
      return k;
  return NONE;
}

/* In greduce-by-key, numbers and ranges count the keys and then the results. An empty input has no
 * names to check, so what is not found there starts at NONE. */
static ColumnRef find_in_groups(const Job *job, ColumnRef column, const char *option) {
  const char *name = column.name, *list = "";
  for (const char *dash = name ? strchr(name, '-') : NULL; dash; dash = strchr(dash + 1, '-')) {
    column.first = find_named(job, formatted("%.*s", (int)(dash - name), name));
    column.last = find_named(job, dash + 1);
    if (column.first <= column.last && column.last != NONE)
      return column;
  }
  column.last = column.last >= LAST_FIELD ? named_count(job) - 1 : column.last;
  column.first = column.first == LAST_FIELD ? column.last : column.first;
  if (!name && column.first <= column.last && column.last < named_count(job))
    return column;
  if (job->layout->is_empty)
    return (ColumnRef){.first = NONE};
  for (uint32_t k = 0; k < named_count(job); k++)
    list = formatted("%s%s %s", list, k ? "," : "",
                     named_at(job, k)->name.size ? quoted_span(named_at(job, k)->name)
                                                 : formatted("$%u", k + 1));
  fatal("%s: %s is no key or earlier result; there are%s%s", option,
        quoted_string(name ? name : column.spelling), list,
        name && name_match(&job->layout->names, name).count ? "; --where reads the records" : "");
}

/* Appends the RowColumns that a name, a number or a range stands for. */
static void find_columns(Job *job, const ColumnRef *column, const char *option, Buffer *row) {
  uint32_t named = find_named(job, column->name);
  if (named != NONE || writes_groups(job)) {
    ColumnRef found = named == NONE ? find_in_groups(job, *column, option)
                                    : (ColumnRef){.first = named, .last = named};
    Typing typing = {projection_of(job), &job->plan.input, .option = option};
    if (found.first == NONE)
      buffer_append(row,
                    &(RowColumn){FROM_STAGE, typing_text(&typing, "", "''"), span_of_string("")},
                    sizeof(RowColumn));
    else
      buffer_append(row, named_at(job, found.first),
                    (found.last + 1 - found.first) * sizeof(RowColumn));
    return;
  }
  ColumnRef fields = job_find_fields(job, column);
  for (uint32_t field = fields.first; field <= fields.last; field++)
    buffer_append(row, &(RowColumn){FROM_FIELD, field, job_field_name(job, field)},
                  sizeof(RowColumn));
}

static uint32_t find_term(const Term *term, Typing *typing, void *context) {
  Job *job = context;
  Buffer found = {0};
  if (find_named(job, term->column.name) == NONE && job_takes_as_text(job, term))
    return typing_text(typing, term->constant, term->spelling);
  find_columns(job, &term->column, typing->option, &found);
  const RowColumn *column = found.bytes;
  if (found.size != sizeof *column)
    fatal("%s is a range, where one column is needed", term->spelling);
  if (column->from == FROM_AGGREGATE &&
      job->aggregates[column->index].operation->gives == GIVES_TEXT)
    fatal("%s: %s is a list, which no expression takes; count and nunique measure one",
          typing->option, term->spelling);
  return stage_column(job, *column);
}

static uint32_t bind(Job *job, const Expression *expression, uint32_t guard, bool as_condition) {
  return job_bind(job, projection_of(job), expression, guard, as_condition, find_term);
}

static Span name_of(const Operand *expression) {
  return span_of_string(expression->alias ? expression->alias : expression->text);
}

/* It is bound when first needed, so that it has no faults in rows that --having has dropped by
 * then. It sees only the names before its own. */
static uint32_t bind_computed(Job *job, Computed *computed) {
  size_t all_names = job->named.size;
  job->named.size = computed->names_before * sizeof(RowColumn);
  if (computed->column == NONE)
    computed->column =
        bind(job, &computed->operand.expression, job->plan.output.stage.having, false);
  job->named.size = all_names;
  return computed->column;
}

/* Each sees only the rows that those before it let through. */
static void plan_having(Job *job) {
  uint32_t *having = &job->plan.output.stage.having;
  Typing typing = {projection_of(job), &job->plan.input, .option = "--having"};
  *having = NONE;
  for (size_t k = 0; k < BUFFER_COUNT(job->havings, Expression); k++)
    *having = typing_guard(&typing, *having,
                           bind(job, (Expression *)job->havings.bytes + k, *having, true));
}

void job_list_results(Job *job, Buffer *row) {
  for (uint32_t k = 0; k < job->group_count; k++) {
    const FoundColumn *key = &job->groups[k];
    if (writes_groups(job) || key->is_expression)
      buffer_append(&job->named, &(RowColumn){FROM_BATCH, key->id, key->name}, sizeof(RowColumn));
    if (writes_groups(job))
      buffer_append(&job->stage_reads, &key->id, sizeof key->id);
  }
  uint32_t next = 0, computed_count = (uint32_t)BUFFER_COUNT(job->computed, Computed);
  uint32_t first_result = named_count(job);
  for (uint32_t k = job->hides_aggregate; k < job->aggregate_count || next < computed_count;) {
    Computed *computed = next < computed_count ? (Computed *)job->computed.bytes + next : NULL;
    RowColumn result;
    if (computed && computed->aggregates_before <= k) {
      computed->names_before = named_count(job);
      result = (RowColumn){FROM_COMPUTED, next++, name_of(&computed->operand)};
    } else {
      result = (RowColumn){FROM_AGGREGATE, k, span_of_string(job->result_names[k])}, k++;
    }
    buffer_append(&job->named, &result, sizeof result);
  }
  plan_having(job);
  for (RowColumn *result = (RowColumn *)job->named.bytes + first_result;
       result < (RowColumn *)job->named.bytes + named_count(job); result++) {
    if (result->from == FROM_COMPUTED)
      *result = (RowColumn){FROM_STAGE, stage_column(job, *result), result->name};
    buffer_append(row, result, sizeof *result);
  }
}

/* An open range runs to the end of each line, as a key's does. Where the output has a fixed number
 * of columns, so must the lines. */
static void select_open_range(Job *job, const Operand *operand, Buffer *row) {
  Buffer found = {0};
  bool reads_anew = job->reads_anew;
  if (job->to != TO_SAME || job->out_types || job->as_version_1) {
    job_find_all(job, operand, &found);
    inputs_demand_width(job->plan.input.inputs);
  } else {
    job_find_keys(job, operand, &found);
  }
  job->reads_anew = reads_anew; /* no state holds what is selected */
  for (size_t k = 0; k < BUFFER_COUNT(found, FoundColumn); k++) {
    const FoundColumn *column = (FoundColumn *)found.bytes + k;
    buffer_append(row, &(RowColumn){FROM_BATCH, column->id, column->name}, sizeof(RowColumn));
  }
}

Buffer job_list_selected(Job *job) {
  Buffer row = {0};
  for (size_t k = 0; k < BUFFER_COUNT(job->selection, Operand); k++) {
    const Operand *operand = (Operand *)job->selection.bytes + k;
    size_t before = row.size;
    if (job_is_expression(job, operand) && find_named(job, operand->column.name) == NONE) {
      RowColumn column = {FROM_STAGE,
                          bind(job, &operand->expression, job->plan.output.stage.having, false),
                          name_of(operand)};
      buffer_append(&row, &column, sizeof column);
    } else if (!writes_groups(job) && job_is_open_on_lines(job, operand)) {
      select_open_range(job, operand, &row);
    } else {
      find_columns(job, &operand->column, "--select", &row);
    }
    if (operand->alias && row.size != before + sizeof(RowColumn))
      fatal("--select: %s is a range, which cannot take one name",
            quoted_string(operand->column.spelling));
    if (operand->alias)
      ((RowColumn *)row.bytes)[before / sizeof(RowColumn)].name = span_of_string(operand->alias);
  }
  return row;
}

void job_finish_stage(Job *job, const RowColumn *row, const OutputColumn *columns, uint32_t count) {
  OutputPlan *output = &job->plan.output;
  Projection *projection = projection_of(job);
  uint32_t *sources = allocate(count, sizeof *sources);
  for (uint32_t k = 0; k < count; k++)
    sources[k] = stage_column(job, row[k]);
  uint32_t leading = (uint32_t)BUFFER_COUNT(job->stage_reads, uint32_t),
           given = leading + job->aggregate_count;
  for (Field *field = projection->fields; field < projection->fields + projection->count; field++)
    if (field->column != COMPUTED)
      field->column = (field->column + leading) % given;

  OutputColumn *all = allocate(given + count, sizeof *all);
  for (uint32_t k = 0; k < given; k++) {
    uint32_t source = k < leading ? ((uint32_t *)job->stage_reads.bytes)[k] : k - leading;
    all[k] = (OutputColumn){source, TEXT_TYPE,
                            k < leading ? job->plan.input.columns.columns[source].name
                                        : quoted_string(job->result_names[source])};
  }
  for (uint32_t k = 0; k < count; k++) {
    all[given + k] = (OutputColumn){sources[k], columns[k].type, columns[k].name};
    if (row[k].from != FROM_AGGREGATE)
      continue;
    Type *type = &all[leading + row[k].index].type;
    if (type->kind != TYPE_TEXT && !type_equal(*type, columns[k].type))
      fatal("--out-type: column %s is selected twice, with different types", columns[k].name);
    *type = columns[k].type;
  }
  output->columns = all, output->column_count = given, output->leading_count = leading;
  output->stage.written = all + given, output->stage.written_count = count;
}
