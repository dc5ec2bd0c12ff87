/* Learning the layout of an input from its head. */
#include "io/layout.h"

#include "base/quote.h"
#include "io/first_row.h"
#include "io/foreign.h"
#include "io/type_names.h"

#include <inttypes.h>

#define BOM "\xef\xbb\xbf"

enum {
  MAX_NPY_HEADER = 1 << 20,
  SAMPLED_ROWS = 100 /* that must all have a field which the header lacks */
};

static _Noreturn void refuse(const Head *head, const char *trouble) {
  fatal("%s: %s", printable_name(head->source->name), trouble);
}

static _Noreturn void refuse_line(const Head *head, uint64_t line, const char *trouble) {
  fatal("%s:%" PRIu64 ": %s", printable_name(head->source->name), line, trouble);
}

void layout_set_types(Layout *layout, const Type *types, uint32_t count) {
  Field *fields = allocate(count, sizeof *fields);
  layout->binary_fields = fields;
  layout->column_count = count;
  layout->dialect = (Dialect){.form = FORM_BINARY};
  for (uint32_t k = 0; k < count; k++) {
    fields[k] = (Field){.column = k, .offset = layout->dialect.width, .type = types[k]};
    layout->dialect.width += types[k].size;
  }
}

static Place read_npy(Layout *layout, const Layout *first, Head *head, Source *source) {
  refuse_foreign_format(head);
  if (head_has(head, 0, NPY_MAGIC) && head_reach(head, NPY_LEAD_SIZE))
    head_reach(head, LESSER(npy_header_size(head->bytes), MAX_NPY_HEADER));
  NpyArray array;
  const char *trouble =
      npy_header_parse(head_span(head, 0, LESSER(head->size, MAX_NPY_HEADER)), &array);
  if (trouble)
    refuse(head, trouble);
  if (first &&
      (array.columns != first->column_count || !type_equal(array.type, first->binary_fields->type)))
    refuse(head, formatted("the array has %" PRIu32 " column%s of %s, but %s has %" PRIu32 " of %s",
                           array.columns, plural(array.columns), type_name(array.type),
                           printable_name(first->source_name), first->column_count,
                           type_name(first->binary_fields->type)));
  Type *types = allocate(array.columns, sizeof *types);
  for (uint32_t k = 0; k < array.columns; k++)
    types[k] = array.type;
  layout_set_types(layout, types, array.columns);
  layout->array = array;
  source->exact_bytes = array.rows * layout->dialect.width;
  source->column_major_item = array.by_columns ? array.type.size : 0;
  return (Place){npy_header_size(head->bytes), 1};
}

static Place pass_bom(Layout *layout, Head *head) {
  layout->bom = head_keep(head, 0, head_has(head, 0, BOM) ? strlen(BOM) : 0);
  return (Place){layout->bom.size, 1};
}

static void read_line_end(Layout *layout, const InputOptions *options, Head *head, Place start) {
  Dialect *dialect = &layout->dialect;
  dialect->ends_at_cr = dialect->terminator == '\n';
  HeadRecord first = head_line(head, start, dialect);
  refuse_foreign_line(head, head_content(head, &first),
                      input_expects_header(options) && !options->skip);
  if (layout->is_table && !options->skip && !options->comments.size && !first.fault)
    first = first_row_record(head, start, options, dialect);
  if (first.fault == FAULT_RECORD_TOO_LONG)
    refuse_line(head, start.line, length_trouble(dialect, head_content(head, &first)));
  layout->line_end = head_keep(head, first.content_end, first.next.offset);
  dialect->ends_at_cr = layout->line_end.size == 1 && layout->line_end.bytes[0] == '\r';
}

/* Passes Excel's `sep=;` line, which may be in quotes, and takes its word unless -t was given. */
static Place read_separator_line(Layout *layout, InputOptions *options, Head *head, Place start) {
  HeadRecord line = head_line(head, start, &layout->dialect);
  Span text = head_content(head, &line);
  if (text.size == 7 && text.bytes[0] == '"' && text.bytes[6] == '"')
    text = span_of(text.bytes + 1, 5);
  if (text.size != 5 || !spells_word(span_of(text.bytes, 4), "SEP="))
    return start;
  if (options->separator == NO_SEPARATOR)
    options->separator = text.bytes[4];
  layout->separator_line = head_keep(head, start.offset, line.next.offset);
  return line.next;
}

static Place pass_leading_lines(const InputOptions *options, Head *head, const Dialect *dialect,
                                Place place) {
  for (;;) {
    Place start = place;
    if (place.line > options->skip) {
      if (!options->comments.size)
        return place;
      start = head_skip_blank(head, place, dialect);
      if (!head_has_comment(head, start.offset))
        return place;
    }
    HeadRecord line = head_line(head, start, dialect);
    if (!record_exists(&line))
      return place;
    if (line.fault)
      refuse_line(head, start.line, "the line is longer than 256 MiB");
    place = line.next;
  }
}

static void read_lines(Layout *layout, const InputOptions *options, Head *head, Place start) {
  Dialect *dialect = &layout->dialect;
  if (!options->one_value)
    start = head_skip_blank(head, start, dialect);
  HeadRecord line = head_line(head, start, dialect);
  Span content = head_content(head, &line);
  if (!options->on_blanks && span_holds(content, '\t')) {
    dialect->form = FORM_SPLIT;
    dialect->separator = '\t';
  }
  Values values = values_split(dialect, content);
  layout->column_count = GREATER(values.width, 1);
  layout->is_empty = !record_exists(&line);
  values_free(&values);
}

/* The width of the rows beneath a header. It is the header's, unless one of the two has a trailing
 * separator that the other lacks. */
static uint32_t width_of_rows(Head *head, Place place, const Dialect *dialect,
                              const Values *names) {
  uint32_t width = names->width;
  for (int k = 0; k < SAMPLED_ROWS; k++) {
    Values row = next_row(head, &place, dialect);
    bool is_trailing = row.count == width + 1 && row.width == row.count && row.at[width].size == 0;
    values_free(&row);
    if (k == 0 && row.width && row.width == width - 1 && names->at[width - 1].size == 0)
      return width - 1;
    if (!is_trailing)
      return width + (k > 0 && row.width == 0);
  }
  return width + 1;
}

/* Whether rows that are split at blanks look as R writes them: each has one field more than the
 * header, and no two start alike. The last column of ps holds blanks too, but not so regularly. */
static bool rows_seem_named(Head *head, Place place, const Dialect *dialect, uint32_t names) {
  Values rows[SAMPLED_ROWS];
  bool seems = true;
  int count = 0;
  for (; seems && count < SAMPLED_ROWS; count++) {
    Values *row = &rows[count];
    if (!(*row = next_row(head, &place, dialect)).width)
      break;
    seems = row->width == names + 1;
    for (const Values *earlier = rows; earlier < row; earlier++)
      seems &= !span_equal(earlier->at[0], row->at[0]);
  }
  for (int k = 0; k < count; k++)
    values_free(&rows[k]);
  return seems && count;
}

/* A table of semicolons often has decimal commas. Its first row may show which mark it has. */
static void find_decimal_mark(Layout *layout, const NumberStyle *style, Head *head, Place place) {
  Values row = next_row(head, &place, &layout->dialect);
  bool has_comma = false, shows_comma = false, shows_point = false;
  for (const Span *value = row.at; value && value < row.at + row.count; value++) {
    Span digits = amount_of(*value).digits;
    DigitGrouping groups = grouping_of(digits);
    bool may_be_grouped = groups.count == 1 && groups.size == digits.size;
    bool is_comma = span_holds(digits, ',') && is_number_with(style, ',', *value);
    has_comma |= is_comma;
    shows_comma |= is_comma && !may_be_grouped;
    shows_point |= span_holds(digits, '.') && is_number_with(style, '.', *value) && !may_be_grouped;
  }
  values_free(&row);
  if (has_comma)
    layout->decimal = ',';
  if (shows_comma && !shows_point)
    layout->lone_point = POINT_GROUPS;
  else if (!has_comma && !shows_point && !style->thousands_size)
    layout->lone_point = POINT_IN_DOUBT;
}

const char *layout_header_difference(const Layout *layout, const Layout *first) {
  const Values *names = &layout->names, *expected = &first->names;
  uint32_t same = 0, common = LESSER(names->count, expected->count);
  while (same < common && span_equal(names->at[same], expected->at[same]))
    same++;
  if (layout->dialect.form != first->dialect.form)
    return "it has another separator";
  if (same < common)
    return formatted("column %" PRIu32 " is %s, not %s", same + 1, quoted_span(names->at[same]),
                     quoted_span(expected->at[same]));
  if (names->count != expected->count)
    return formatted("it has %" PRIu32 " column%s, not %" PRIu32, names->count,
                     plural(names->count), expected->count);
  return NULL;
}

static void check_same_header(const Layout *layout, const Layout *first, const Head *head) {
  const char *difference = layout_header_difference(layout, first);
  if (difference)
    refuse_line(head, layout->header_line,
                formatted("the header differs from that of %s: %s",
                          printable_name(first->source_name), difference));
}

/* Reads a table from `start`, which is not blank. Moves `leading_end` past any title, and gives the
 * place of the first record. */
static Place read_table(Layout *layout, const Layout *first, const InputOptions *options,
                        Head *head, Place start, size_t *leading_end) {
  layout->has_header = input_expects_header(options);
  FirstRow row = first_row_find(head, start, options, &layout->dialect, layout->has_header);
  Dialect *dialect = &layout->dialect;
  *dialect = row.dialect;
  if (options->row_names)
    values_prepend_empty(&row.values);
  layout->column_count = row.values.width;
  if (layout->has_header) {
    const HeadRecord *record = &row.record;
    if (!first && options->header == HEADER_UNSAID && !options->name_count &&
        holds_number(&options->style, &row.values))
      refuse_line(head, record->start.line,
                  "the first row holds a number, so it may not be a header; use -H or --no-header");
    if (record->start.offset > start.offset)
      *leading_end = record->start.offset;
    layout->header = head_keep(head, record->start.offset, record->content_end);
    layout->header_end = head_keep(head, record->content_end, record->next.offset);
    layout->names = row.values;
    layout->header_line = record->start.line;
    layout->better_header_line = row.better_line;
    start = record->next;
  }
  if (first) {
    check_same_header(layout, first, head);
  } else if (dialect->form == FORM_SPLIT) {
    if (layout->has_header && row.values.width > 1)
      layout->column_count = width_of_rows(head, start, dialect, &row.values);
    dialect->width = layout->column_count;
    dialect->keeps_blank = dialect->width == 1;
    dialect->ends_empty = dialect->width > row.values.width;
    if (!options->style.decimal && dialect->separator == ';')
      find_decimal_mark(layout, &options->style, head, start);
  } else if (options->name_count && !options->row_names && !options->on_blanks &&
             !row.better_line && rows_seem_named(head, start, dialect, row.values.width)) {
    refuse_line(head, layout->header_line,
                "the rows have one field more than the header; use --row-names if the first has "
                "no name, as R writes it, or -W if the last holds blanks");
  }
  return start;
}

static Place read_text(Layout *layout, const Layout *first, InputOptions options, Head *head) {
  refuse_foreign_format(head);
  Place place = pass_bom(layout, head);
  layout->is_table = input_is_table(&options);
  layout->dialect =
      (Dialect){.form = FORM_BLANKS, .separator = ' ', .terminator = options.terminator};
  if (options.tsv)
    options.separator = '\t';
  if (first && first->dialect.form == FORM_SPLIT && layout->is_table)
    options.separator = first->dialect.separator;

  read_line_end(layout, &options, head, place);
  if (layout->is_table && !options.on_blanks)
    place = read_separator_line(layout, &options, head, place);
  size_t leading_start = place.offset;
  place = pass_leading_lines(&options, head, &layout->dialect, place);
  size_t leading_end = place.offset;

  if (first && !first->has_header) {
    return place;
  } else if (!layout->is_table) {
    read_lines(layout, &options, head, place);
  } else {
    Place start = head_skip_blank(head, place, &layout->dialect);
    layout->is_empty = !head_reach(head, start.offset + 1);
    if (!layout->is_empty)
      start = read_table(layout, first, &options, head, start, &leading_end);
    if (layout->has_header || layout->is_empty)
      place = start;
  }
  layout->leading_lines = head_keep(head, leading_start, leading_end);
  layout->dialect.keeps_blank |= options.one_value && layout->dialect.width == 0;
  return place;
}

static Place read_gnu_lines(Layout *layout, const InputOptions *options, Head *head) {
  Place place = {0, 1};
  layout->dialect = (Dialect){.form = FORM_LINES, .terminator = options->terminator};
  if (options->skip || options->comments.size) {
    place = pass_leading_lines(options, head, &layout->dialect, pass_bom(layout, head));
    layout->leading_lines = head_keep(head, layout->bom.size, place.offset);
  }
  return place;
}

Place layout_read(Layout *layout, const Layout *first, const InputOptions *options, Head *head,
                  Source *source) {
  *layout =
      (Layout){.source_name = source->name,
               .decimal = options->style.decimal ? options->style.decimal : '.',
               .lone_point = options->style.decimal == ',' ? POINT_GROUPS : POINT_AS_DECIMAL_SAYS};
  Place place = {0, 1};
  if (options->gnu_lines)
    place = read_gnu_lines(layout, options, head);
  else if (options->npy)
    place = read_npy(layout, first, head, source);
  else if (head_has(head, 0, NPY_MAGIC))
    refuse(head, "the input is a NumPy file; use --npy");
  else if (options->types)
    layout_set_types(layout, options->types, options->type_count);
  else
    place = read_text(layout, first, *options, head);
  source->dialect = first ? first->dialect : layout->dialect;
  source->dialect.ends_at_cr = layout->dialect.ends_at_cr;
  source->dialect.pads = layout->dialect.pads = options->pads;
  return place;
}

Span layout_bare_header(const Layout *layout) {
  uint8_t *bytes = allocate(layout->header.size, 1);
  size_t size = 0;
  for (uint32_t at = 0; layout->names.count > 1 && at < layout->header.size; at++)
    if (layout->header.bytes[at] != '"')
      bytes[size++] = layout->header.bytes[at];
  return span_of(bytes, size);
}

const char *layout_column_name(const Layout *layout, uint32_t column) {
  if (column < layout->names.count && layout->names.at[column].size)
    return quoted_span(layout->names.at[column]);
  return formatted("%" PRIu32, column + 1);
}
