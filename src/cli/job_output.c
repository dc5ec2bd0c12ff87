/* Filling in the output's plan, and spelling its header. */
#include "cli/job_output.h"

#include "base/quote.h"
#include "cli/job_input.h"
#include "cli/job_stage.h"
#include "io/type_names.h"

#include <csv.h>

/* Says whether rows are written as they were read, types apart. */
static bool choose_form(Job *job) {
  OutputPlan *output = &job->plan.output;
  const Layout *layout = job->layout;
  const Dialect *dialect = &layout->dialect;
  bool reads_binary = dialect->form == FORM_BINARY;
  output->binary = job->to == TO_SAME ? reads_binary || job->out_types : job->to >= TO_RAW;
  output->npy = job->to == TO_SAME ? job->input.npy : job->to == TO_NPY;
  output->separator = job->to == TO_CSV ? ',' : job->to == TO_TSV ? '\t' : dialect->separator;
  output->quoting = job->to == TO_SAME ? dialect->quoting : job->to == TO_CSV;
  Span line_end = layout->line_end.size ? layout->line_end : span_of(&job->input.terminator, 1);
  memcpy(output->line_end, line_end.bytes, line_end.size);
  output->line_end_size = (uint8_t)line_end.size;
  if (output->binary && output->precision >= 0)
    fatal("-p is for text; binary results are not rounded");
  if (output->binary || reads_binary)
    return output->binary == reads_binary;
  return output->separator == dialect->separator && output->quoting == dialect->quoting;
}

/* The type of a field's values, before they are written. */
static Type field_type(const Job *job, uint32_t column) {
  return job->layout->binary_fields ? job->layout->binary_fields[column].type : TEXT_TYPE;
}

static Type column_type(const Projection *columns, uint32_t id) {
  const Column *column = &columns->columns[id];
  return column_is_computed(columns, id) && column_is_number(column) ? column->widest
                                                                     : column_storage(columns, id);
}

/* Likewise for a result; text stands for a value that may or may not be a number. */
static Type result_type(const Projection *columns, const Aggregate *aggregate) {
  uint32_t id = aggregate->column;
  Type operand =
      id == NONE || (column_is_computed(columns, id) && column_is_number(&columns->columns[id]))
          ? F64_TYPE
          : column_storage(columns, id);
  Type widest = id == NONE ? F64_TYPE : columns->columns[id].widest;
  switch (aggregate->operation->gives) {
  case GIVES_COUNT:
    return U64_TYPE;
  case GIVES_DOUBLE:
    return F64_TYPE;
  case GIVES_TOTAL:
    return widest;
  case GIVES_CHANGE:
    return type_is_float(widest) ? F64_TYPE : I64_TYPE;
  case GIVES_BITS:
    return type_is_integer(operand) ? operand : type_equal(widest, U64_TYPE) ? U64_TYPE : I64_TYPE;
  case GIVES_OPERAND:
    return operand;
  case GIVES_TEXT:
    break;
  }
  fatal("%s gives text, which binary output cannot hold; use --to csv", aggregate->operation->name);
}

/* The type that a column is written as, given that of its values. `place` counts from 0 among all
 * `count` columns of a row, of which the `results` come last. */
static Type written_type(const Job *job, Type own, uint32_t place, uint32_t count, uint32_t results,
                         const char *name) {
  uint32_t given = job->out_type_count;
  Type type = own.kind == TYPE_TEXT ? F64_TYPE : own;
  if (given == 1)
    type = job->out_types[0];
  else if (given && given != count && given != results && !job->layout->is_empty)
    fatal("--out-type: %u types for %u column%s", given, count, plural(count));
  else if (given && place + given >= count)
    type = job->out_types[place + given - count];
  if (own.kind != TYPE_TEXT && type_is_numeric(own) != type_is_numeric(type))
    fatal("--out-type: column %s is %s, and cannot be written as %s", name, type_name(own),
          type_name(type));
  return type;
}

static Type own_type(const Job *job, RowColumn column) {
  const Projection *batch = &job->plan.input.columns;
  return column.from == FROM_FIELD   ? field_type(job, column.index)
         : column.from == FROM_BATCH ? column_type(batch, column.index)
         : column.from == FROM_STAGE ? column_type(&job->plan.output.stage.projection, column.index)
                                     : result_type(batch, &job->aggregates[column.index]);
}

/* The types and names of a row's columns. Those that are the record's have fields for sources. */
static OutputColumn *describe_columns(const Job *job, const RowColumn *row, uint32_t count,
                                      uint32_t results) {
  OutputColumn *columns = allocate(count, sizeof *columns);
  for (uint32_t k = 0; k < count; k++) {
    const char *name = row[k].from == FROM_FIELD && row[k].index != LAST_FIELD
                           ? layout_column_name(job->layout, row[k].index)
                       : row[k].from == FROM_BATCH
                           ? job->plan.input.columns.columns[row[k].index].name
                           : quoted_span(row[k].name);
    columns[k] = (OutputColumn){row[k].index, TEXT_TYPE, name};
    if (job->plan.output.binary)
      columns[k].type = written_type(job, own_type(job, row[k]), k, count, results, name);
  }
  return columns;
}

static void describe_array(OutputPlan *output, const OutputColumn *columns, uint32_t count) {
  for (uint32_t k = 1; k < count; k++)
    if (!type_equal(columns[k].type, columns[0].type))
      fatal("a NumPy array has one type, but column %s is %s and column %s is %s; use --out-type "
            "or --to raw",
            columns[0].name, type_name(columns[0].type), columns[k].name,
            type_name(columns[k].type));
  if (columns[0].type.kind == TYPE_BF16)
    fatal("NumPy has no bf16; use --out-type f32");
  output->array = (NpyArray){.type = columns[0].type, .columns = count};
}

/* The RowColumns that come before the results. A record that is sure to be kept needs none. */
static Buffer list_leading(const Job *job, Written written, bool keeps_form) {
  Buffer row = {0};
  uint32_t count = written == WRITE_GROUPS ? job->group_count : 0;
  if (written == WRITE_RECORDS && (job->plan.output.binary || !keeps_form))
    count = job_field_count(job);
  if (count > MAX_COLUMNS)
    fatal("%s: %u columns are more than the limit of %d", printable_name(job->layout->source_name),
          count, MAX_COLUMNS);
  for (uint32_t k = 0; k < count; k++) {
    RowColumn column = {FROM_FIELD, k, job_field_name(job, k)};
    if (written == WRITE_GROUPS)
      column = (RowColumn){FROM_BATCH, job->groups[k].id, job->groups[k].name};
    buffer_append(&row, &column, sizeof column);
  }
  return row;
}

/* Gives the RowColumns that are written, besides a record that is kept. */
static Buffer choose_columns(Job *job, Written written, bool keeps_form) {
  OutputPlan *output = &job->plan.output;
  bool selects = job->selection.size,
       keeps_record = written == WRITE_RECORDS && keeps_form && !selects;
  Buffer list = list_leading(job, selects ? WRITE_RESULTS : written, keeps_form);
  uint32_t leading = (uint32_t)BUFFER_COUNT(list, RowColumn);
  job_list_results(job, &list);
  if (selects)
    list = job_list_selected(job);
  uint32_t count = (uint32_t)BUFFER_COUNT(list, RowColumn);
  OutputColumn *columns = describe_columns(job, list.bytes, count, count - leading);
  if (output->npy)
    describe_array(output, columns, count);

  for (uint32_t k = 0; k < leading && keeps_record; k++)
    keeps_record = type_equal(columns[k].type, field_type(job, k));
  if (keeps_record)
    buffer_drop(&list, leading * sizeof(RowColumn)), columns += leading, count -= leading,
        leading = 0;
  for (uint32_t k = 0; k < leading && written == WRITE_RECORDS; k++)
    columns[k].source = job_column_at(job, k);
  if (written == WRITE_RECORDS && leading)
    inputs_demand_width(job->plan.input.inputs);
  if (output->npy && keeps_record && !count && job->input.npy)
    output->array = job->layout->array;
  output->keeps_record = keeps_record;
  output->columns = columns, output->column_count = count, output->leading_count = leading;
  if (job_has_stage(job))
    job_finish_stage(job, list.bytes, columns, count);
  return list;
}

static uint8_t *extend(Span *text, size_t size) {
  uint8_t *bytes = reallocate((uint8_t *)text->bytes, text->size + size, 1);
  *text = span_of(bytes, text->size + size);
  return bytes + text->size - size;
}

static void append(Span *text, Span more) {
  if (more.size)
    memcpy(extend(text, more.size), more.bytes, more.size);
}

static void append_name(OutputPlan *output, Span name) {
  bool splits =
      span_holds(name, output->separator) || span_holds(name, '\r') || span_holds(name, '\n');
  if (splits && !output->quoting)
    fatal(
        "the name %s holds a separator or a line end, and the output has no quoting; use --to csv",
        quoted_span(name));
  if (!output->quoting ||
      !(splits || span_holds(name, '"') || trim_spaces(name).size < name.size)) {
    append(&output->preamble, name);
    return;
  }
  size_t size = csv_write(NULL, 0, name.bytes, name.size);
  csv_write(extend(&output->preamble, size), size, name.bytes, name.size);
}

/* The header as it was read, made as wide as the rows if results are to follow. */
static void append_own_header(OutputPlan *output, const Layout *layout) {
  Span header = layout->header;
  uint32_t width =
      output->column_count && layout->dialect.width ? layout->column_count : layout->names.count;
  if (width < layout->names.count)
    header.size =
        (uint32_t)((uint8_t *)memrchr(header.bytes, output->separator, header.size) - header.bytes);
  append(&output->preamble, header);
  if (width > layout->names.count)
    *extend(&output->preamble, 1) = output->separator;
}

static void append_header(Job *job, Buffer row, Span line_end) {
  OutputPlan *output = &job->plan.output;
  const Layout *layout = job->layout;
  if (output->keeps_record)
    append_own_header(output, layout);
  for (uint32_t k = 0; k < BUFFER_COUNT(row, RowColumn); k++) {
    if (k || output->keeps_record)
      *extend(&output->preamble, 1) = output->separator;
    append_name(output, ((RowColumn *)row.bytes)[k].name);
  }
  append(&output->preamble,
         output->keeps_record && layout->header_end.size ? layout->header_end : line_end);
}

static void write_preamble(Job *job, Written written, Buffer row) {
  OutputPlan *output = &job->plan.output;
  const Layout *layout = job->layout;
  Span line_end = span_of((const uint8_t *)output->line_end, output->line_end_size);
  Span *preamble = &output->preamble;
  append(preamble, layout->bom);
  if (output->keeps_record)
    append(preamble, layout->separator_line);
  if (written == WRITE_RECORDS)
    append(preamble, layout->leading_lines);
  if (preamble->size > layout->bom.size &&
      !csv_ends_record(&layout->dialect, preamble->bytes[preamble->size - 1], 0))
    append(preamble, line_end);
  output->comments_offset = preamble->size;
  if (layout->has_header)
    append_header(job, row, line_end);
}

/* Comments and a footer are written again only with the records, and not into state. */
static void choose_lines_kept(const Job *job) {
  SetAside *aside = inputs_set_aside(job->plan.input.inputs);
  bool sorts = job->plan.command == COMMAND_SORT, partial = job->shards.partial;
  if (!job->plan.output.keeps_record || job->input.only_checks || (partial && !sorts))
    return;
  aside->keeps_footer = !job->later.count;
  if (job->input.comments.size)
    aside->place = !sorts ? COMMENTS_IN_PLACE : partial ? COMMENTS_BELOW : COMMENTS_ON_TOP;
}

void job_finish(Job *job, Written written) {
  Buffer row = choose_columns(job, written, choose_form(job));
  choose_lines_kept(job);
  job_finish_input(job);
  if (!job->plan.output.binary)
    write_preamble(job, written, row);
}
