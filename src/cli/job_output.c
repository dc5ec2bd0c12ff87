/* What a job writes: its form, its columns and their types, and what comes before the first row. */
#include "cli/job.h"

#include "base/quote.h"
#include "io/type_names.h"

#include <csv.h>

static const Type TEXT = {TYPE_TEXT, 0}, I64 = {TYPE_I64, 8}, U64 = {TYPE_U64, 8},
                  F64 = {TYPE_F64, 8};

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

static Type widened(Type type) {
  return type_is_signed(type) ? I64 : type_is_integer(type) ? U64 : F64;
}

static Type constant_type(const char *constant) {
  return constant[strspn(constant, "0123456789")] ? F64 : U64;
}

/* For each node, which of u64, i64 and f64 holds its values. */
static const Type *node_types(const Job *job) {
  const Plan *plan = &job->plan;
  Type *types = allocate(plan->node_count, sizeof *types);
  for (uint32_t k = 0; k < plan->node_count; k++) {
    const Node *node = &plan->nodes[k];
    Type left = node->left == NONE ? U64 : types[node->left];
    Type right = node->right == NONE ? U64 : types[node->right];
    bool has_float = type_is_float(left) || type_is_float(right);
    if (node->kind == NODE_FIELD)
      types[k] = widened(plan->fields[node->field].type);
    else if (job->layout->dialect.form != FORM_BINARY)
      types[k] = F64;
    else if (node->kind == NODE_CONSTANT)
      types[k] = constant_type(node->constant);
    else if (node->kind >= NODE_LESS)
      types[k] = U64;
    else if (has_float || node->kind == NODE_DIVIDE || node->kind == NODE_SQRT)
      types[k] = F64;
    else if (node->kind == NODE_NEGATE || node->kind == NODE_SUBTRACT)
      types[k] = I64;
    else
      types[k] = type_is_signed(right) ? I64 : left;
  }
  return types;
}

/* The type of a field's values, before they are written. */
static Type field_type(const Job *job, uint32_t column) {
  return job->layout->binary_fields ? job->layout->binary_fields[column].type : TEXT;
}

/* Likewise for a result; text stands for a value that may or may not be a number. */
static Type result_type(const Plan *plan, const Aggregate *aggregate, const Type *of_nodes) {
  const Node *node = aggregate->node == NONE ? NULL : &plan->nodes[aggregate->node];
  Type operand = node && node->kind == NODE_FIELD ? plan->fields[node->field].type : F64;
  switch (aggregate->operation->gives) {
  case GIVES_COUNT:
    return U64;
  case GIVES_DOUBLE:
    return F64;
  case GIVES_TOTAL:
    return of_nodes[aggregate->node];
  case GIVES_CHANGE:
    return type_is_float(of_nodes[aggregate->node]) ? F64 : I64;
  case GIVES_BITS:
    return type_is_integer(operand)                     ? operand
           : type_equal(of_nodes[aggregate->node], U64) ? U64
                                                        : I64;
  case GIVES_OPERAND:
    return operand;
  case GIVES_TEXT:
    break;
  }
  fatal("%s gives text, which binary output cannot hold; use --to csv", aggregate->operation->name);
}

/* The type that a column is written as, given that of its values. `place` counts from 0 among all
 * `count` columns of a row, of which the results come last. */
static Type written_type(const Job *job, Type own, uint32_t place, uint32_t count,
                         const char *name) {
  uint32_t given = job->out_type_count, results = job->plan.aggregate_count;
  Type type = own.kind == TYPE_TEXT ? F64 : own;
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

/* Every column of a row. Those that are fields have their column for an index. */
static OutputColumn *list_columns(const Job *job, Written written, uint32_t leading) {
  const Plan *plan = &job->plan;
  uint32_t count = leading + plan->aggregate_count;
  OutputColumn *columns = allocate(count, sizeof *columns);
  const Type *of_nodes = plan->output.binary ? node_types(job) : NULL;
  for (uint32_t k = 0; k < count; k++) {
    OutputColumn *column = &columns[k];
    if (k < leading) {
      uint32_t index = written == WRITE_GROUPS ? plan->fields[job->groups[k].field].column : k;
      *column = (OutputColumn){COLUMN_FIELD, index, TEXT, layout_column_name(job->layout, index)};
    } else {
      *column = (OutputColumn){COLUMN_AGGREGATE, k - leading, TEXT,
                               quoted_string(job->aggregate_names[k - leading])};
    }
    if (plan->output.binary) {
      Type own = k < leading ? field_type(job, column->index)
                             : result_type(plan, &plan->aggregates[column->index], of_nodes);
      column->type = written_type(job, own, k, count, column->name);
    }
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
  output->npy_type = columns[0].type;
  output->npy_columns = count;
}

static void choose_columns(Job *job, Written written, bool keeps_form) {
  OutputPlan *output = &job->plan.output;
  bool keeps_record = written == WRITE_RECORDS && keeps_form;
  uint32_t leading = written == WRITE_GROUPS ? job->group_count : 0;
  if (written == WRITE_RECORDS && (output->binary || !keeps_form))
    leading = job_column_count(job);
  if (leading > MAX_COLUMNS)
    fatal("%s: %u columns are more than the limit of %d", printable_name(job->layout->source_name),
          leading, MAX_COLUMNS);
  OutputColumn *columns = list_columns(job, written, leading);
  uint32_t count = leading + job->plan.aggregate_count;
  if (output->npy)
    describe_array(output, columns, count);

  for (uint32_t k = 0; k < leading; k++)
    keeps_record &= type_equal(columns[k].type, field_type(job, columns[k].index));
  for (uint32_t k = 0; k < leading && !keeps_record; k++)
    columns[k].index = job_field_at(job, columns[k].index);
  if (written == WRITE_RECORDS && !keeps_record)
    inputs_demand_width(job->plan.inputs);
  output->keeps_record = keeps_record;
  output->columns = keeps_record ? columns + leading : columns;
  output->column_count = keeps_record ? count - leading : count;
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

static void append_header(Job *job, Span line_end) {
  OutputPlan *output = &job->plan.output;
  const Layout *layout = job->layout;
  if (output->keeps_record)
    append_own_header(output, layout);
  for (uint32_t k = 0; k < output->column_count; k++) {
    const OutputColumn *column = &output->columns[k];
    if (k || output->keeps_record)
      *extend(&output->preamble, 1) = output->separator;
    if (column->kind == COLUMN_AGGREGATE) {
      append_name(output, span_of_string(job->aggregate_names[column->index]));
      continue;
    }
    uint32_t index = job->plan.fields[column->index].column;
    if (index < layout->names.count)
      append_name(output, layout->names.at[index]);
  }
  append(&output->preamble,
         output->keeps_record && layout->header_end.size ? layout->header_end : line_end);
}

static void write_preamble(Job *job, Written written) {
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
  if (layout->has_header)
    append_header(job, line_end);
}

const Plan *job_finish(Job *job, Written written) {
  if (job->layout->dialect.form == FORM_BINARY)
    job->plan.record_size = job->layout->dialect.width;
  choose_columns(job, written, choose_form(job));
  if (!job->plan.output.binary)
    write_preamble(job, written);
  return &job->plan;
}
