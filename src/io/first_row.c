#include "io/first_row.h"

#include "base/quote.h"
#include "io/names.h"

#include <inttypes.h>

enum {
  MAX_TITLE_LINES = 20,
  MAX_SEARCHED_LINES = 200 /* for a header, so as to suggest --skip */
};

typedef struct {
  Head *head;
  const InputOptions *options;
  Dialect line_ends;
} Search;

/* One way to read a record. */
typedef struct {
  FirstRow row;
  bool has_names; /* every one that is wanted */
  int rival;      /* another separator that is as plausible, or NO_SEPARATOR */
} Reading;

bool is_number_with(const NumberStyle *style, uint8_t decimal, Span value) {
  NumberStyle trial = *style;
  trial.decimal = decimal;
  return number_parse_any(&trial, value).kind == NUMBER_FINITE;
}

/* Columns have names such as 25%, $1 and true. */
static bool may_be_name(Span value) {
  return !value.size || is_letter(value.bytes[0]) || amount_of(value).sign;
}

bool holds_number(const NumberStyle *style, const Values *values) {
  for (uint32_t k = 0; k < values->count; k++)
    if (!may_be_name(values->at[k]) &&
        (is_number_with(style, '.', values->at[k]) || is_number_with(style, ',', values->at[k])))
      return true;
  return false;
}

Values next_row(Head *head, Place *place, const Dialect *dialect) {
  for (;;) {
    if (head_has_comment(head, place->offset)) {
      *place = head_line(head, *place, dialect).next;
      continue;
    }
    HeadRecord record = head_record(head, *place, dialect, false);
    if (!record_exists(&record) || record.fault)
      return (Values){0};
    *place = record.next;
    Values values = values_split(dialect, head_content(head, &record));
    if (values_filled(&values))
      return values;
    values_free(&values);
  }
}

/* NO_SEPARATOR stands for runs of blanks. */
static Dialect dialect_with(const Search *search, int separator) {
  Dialect dialect = search->line_ends;
  dialect.form = separator == NO_SEPARATOR ? FORM_BLANKS : FORM_SPLIT;
  dialect.separator = separator == NO_SEPARATOR ? ' ' : (uint8_t)separator;
  dialect.quoting = separator != NO_SEPARATOR && (separator != '\t' || search->options->csv);
  return dialect;
}

HeadRecord first_row_record(Head *head, Place start, const InputOptions *options,
                            const Dialect *line_ends) {
  Search search = {head, options, *line_ends};
  bool is_known = options->separator != NO_SEPARATOR || options->on_blanks;
  Dialect dialect = dialect_with(&search, is_known ? options->separator : ',');
  if (!is_known && !options->csv) {
    HeadRecord line = head_line(head, start, &dialect);
    Span content = head_content(head, &line);
    if (span_holds(content, '\t'))
      return line;
  }
  return head_record(head, start, &dialect, !is_known);
}

static uint32_t wanted_names_held(const InputOptions *options, const Values *values) {
  uint32_t held = 0;
  for (const WantedName *each = options->names; each < options->names + options->name_count; each++)
    held += name_match(values, each->name).count ||
            (each->or_else && name_match(values, each->or_else).count);
  return held;
}

static Reading read_with(const Search *search, Place start, int separator) {
  Reading reading = {.row.dialect = dialect_with(search, separator), .rival = NO_SEPARATOR};
  FirstRow *row = &reading.row;
  row->record = head_record(search->head, start, &row->dialect, false);
  Span content = head_content(search->head, &row->record);
  if (row->record.fault == FAULT_RECORD_TOO_LONG)
    content.size = 0;
  row->values = values_split(&row->dialect, content);
  reading.has_names =
      wanted_names_held(search->options, &row->values) == search->options->name_count;
  return reading;
}

/* Whether all that could be separators lie in quotes between blanks, as in a web server's log. */
static bool blanks_and_quotes_hide_separators(const Search *search, Span content) {
  Dialect dialect = dialect_with(search, ' ');
  CsvState state = CSV_START;
  for (uint32_t at = 0; at < content.size; at++) {
    uint8_t byte = content.bytes[at];
    state = csv_next(&dialect, state, byte);
    if (byte == '\t' || (state != CSV_QUOTED && byte && strchr(USUAL_SEPARATORS, byte)))
      return false;
  }
  return state != CSV_QUOTED && !search->options->csv;
}

/* Lists those of USUAL_SEPARATORS that stand outside quotes, in the order of their first use. Only
 * under --csv do quotes hide a tab. */
static void list_separators(const Search *search, Place start, char list[sizeof USUAL_SEPARATORS]) {
  HeadRecord record = first_row_record(search->head, start, search->options, &search->line_ends);
  Span content = head_content(search->head, &record);
  Dialect dialect = dialect_with(search, ',');
  CsvState state = CSV_START;
  size_t count = 0;
  memset(list, 0, sizeof USUAL_SEPARATORS);
  if (blanks_and_quotes_hide_separators(search, content))
    return;
  for (uint32_t at = 0; at < content.size; at++) {
    uint8_t byte = content.bytes[at];
    state = csv_next_of_any(&dialect, state, byte);
    bool is_outside = state == CSV_START || (byte == '\t' && !search->options->csv);
    if (is_outside && byte && strchr(USUAL_SEPARATORS, byte) && !strchr(list, byte))
      list[count++] = (char)byte;
  }
}

/* Higher for a likelier separator: above all the row is sound, then it has the wanted names, then
 * the next row is as wide. */
static uint64_t plausibility(const Search *search, const FirstRow *row) {
  Place place = row->record.next;
  Values next = next_row(search->head, &place, &row->dialect);
  bool is_as_wide = next.width == row->values.width;
  values_free(&next);
  return (uint64_t)!row->record.fault << 40 |
         (uint64_t)wanted_names_held(search->options, &row->values) << 1 | is_as_wide;
}

static Reading read_with_likeliest(const Search *search, Place start, const char *separators) {
  Reading best = read_with(search, start, *separators);
  while (*++separators) {
    Reading other = read_with(search, start, *separators);
    uint64_t to_beat = plausibility(search, &best.row), score = plausibility(search, &other.row);
    values_free(score > to_beat ? &best.row.values : &other.row.values);
    if (score > to_beat)
      best = other;
    else if (score == to_beat)
      best.rival = (uint8_t)*separators;
  }
  return best;
}

static Reading read_row(const Search *search, Place start) {
  const InputOptions *options = search->options;
  if (options->separator != NO_SEPARATOR || options->on_blanks)
    return read_with(search, start, options->separator);
  char separators[sizeof USUAL_SEPARATORS];
  list_separators(search, start, separators);
  if (*separators)
    return read_with_likeliest(search, start, separators);

  bool commas_in_numbers = options->style.decimal == ',' || options->style.thousands[0] == ',';
  Reading one_column = read_with(search, start, commas_in_numbers ? ';' : ',');
  if (options->csv || wanted_names_held(options, &one_column.row.values))
    return one_column;
  values_free(&one_column.row.values);
  return read_with(search, start, NO_SEPARATOR);
}

/* Whether each line from `start` up to the header has one value at most. */
static bool is_under_title(const Search *search, Place start, const FirstRow *header) {
  unsigned lines = 0;
  bool is_title = true;
  while (is_title && start.offset < header->record.start.offset) {
    HeadRecord record = head_record(search->head, start, &header->dialect, false);
    Values values = values_split(&header->dialect, head_content(search->head, &record));
    uint32_t filled = values_filled(&values);
    lines += filled;
    is_title = filled <= 1 && lines <= MAX_TITLE_LINES;
    values_free(&values);
    start = record.next;
  }
  return is_title && start.offset == header->record.start.offset;
}

/* Whether the first line might be a title, although it has the wanted names ("Sales by city"), or
 * no name is wanted. In that case a table of one column must be ruled out. */
static bool may_be_title(const InputOptions *options, const FirstRow *first) {
  if (first->dialect.form == FORM_BLANKS)
    return options->name_count > 0;
  if (values_filled(&first->values) > 1)
    return false;
  if (options->name_count || !values_filled(&first->values))
    return true;
  return first->values.width > 1 ? first->values.at[0].size > 0 : options->columns_by_number > 1;
}

/* Whether the line at `start` reads well as a row beneath `first`. */
static bool continues(const Search *search, const FirstRow *first, Place start) {
  Values next = next_row(search->head, &start, &first->dialect);
  bool fits = next.width == first->values.width ||
              (next.width > first->values.width && holds_number(&search->options->style, &next));
  values_free(&next);
  return fits;
}

static bool is_better_header(const Search *search, const Reading *first, const Reading *later) {
  const FirstRow *row = &later->row;
  if (!later->has_names || row->record.fault)
    return false;
  if (!first->has_names)
    return true;
  return row->dialect.form == FORM_SPLIT && values_filled(&row->values) > 1 &&
         (search->options->name_count || !holds_number(&search->options->style, &row->values));
}

/* Replaces `first` with a header further down, if what lies between is a title. */
static void pass_title(const Search *search, Reading *first) {
  Place place = first->row.record.next;
  int most = first->has_names ? 2 * MAX_TITLE_LINES : MAX_SEARCHED_LINES;
  for (int searched = 0; searched < most; searched++) {
    place = head_skip_blank(search->head, place, &search->line_ends);
    if (!head_reach(search->head, place.offset + 1))
      return;
    if (head_has_comment(search->head, place.offset)) {
      place = head_line(search->head, place, &search->line_ends).next;
      continue;
    }
    Reading later = read_row(search, place);
    if (is_better_header(search, first, &later)) {
      if (later.row.values.width > 1 && is_under_title(search, first->row.record.start, &later.row))
        *first = later;
      else if (!first->has_names)
        first->row.better_line = place.line;
      return;
    }
    bool is_title_line =
        values_filled(&later.row.values) <= 1 || later.row.dialect.form == FORM_BLANKS;
    bool is_bare = values_filled(&later.row.values) == 0;
    values_free(&later.row.values);
    if (later.row.record.fault == FAULT_RECORD_TOO_LONG)
      return;
    /* A stream must not wait for lines that only a title would make it need. */
    bool is_data = first->row.dialect.form == FORM_SPLIT && !is_title_line;
    if (first->has_names && (is_data || (search->options->streams && !is_bare &&
                                         continues(search, &first->row, place))))
      return;
    place = later.row.record.next;
  }
}

static const char *separator_option(int separator) {
  return separator == '\t' ? "-t '\\t'" : formatted("-t '%c'", separator);
}

static void check_row(const Search *search, const Reading *reading) {
  const FirstRow *row = &reading->row;
  const char *trouble = NULL;
  if (row->record.fault == FAULT_RECORD_TOO_LONG) {
    trouble = length_trouble(&row->dialect, head_content(search->head, &row->record));
  } else if (row->record.fault) {
    Span content = head_content(search->head, &row->record);
    uint32_t field = damaged_field(&row->dialect, content);
    trouble = formatted("column %" PRIu32 ": %s", field + 1,
                        quoting_trouble(row->record.fault, &row->dialect, content));
  } else if (row->values.width > MAX_COLUMNS) {
    trouble = formatted("%" PRIu32 " columns are more than the limit of %d", row->values.width,
                        MAX_COLUMNS);
  } else if (reading->rival != NO_SEPARATOR && !row->better_line) {
    trouble = formatted("the separator is ambiguous; use %s or %s",
                        separator_option(row->dialect.separator), separator_option(reading->rival));
  }
  if (trouble)
    fatal("%s:%" PRIu64 ": %s", printable_name(search->head->source->name), row->record.start.line,
          trouble);
}

FirstRow first_row_find(Head *head, Place start, const InputOptions *options,
                        const Dialect *line_ends, bool is_header) {
  Search search = {head, options, *line_ends};
  Reading first = read_row(&search, start);
  if (is_header && first.row.record.fault != FAULT_RECORD_TOO_LONG &&
      (!first.has_names || may_be_title(options, &first.row)))
    pass_title(&search, &first);
  check_row(&search, &first);
  return first.row;
}
