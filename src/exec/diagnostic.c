/* Finding the words for what is wrong, and the option that would cure it. */
#include "exec/diagnostic.h"

#include "base/quote.h"
#include "io/first_row.h"
#include "io/type_names.h"
#include "record/times/time_read.h"

#include <inttypes.h>
#include <pthread.h>

static const char PAD_ADVICE[] = "use --pad if the missing cells are empty";

static const char *with_advice(const char *cause, const char *advice) {
  return advice ? formatted("%s; %s", cause, advice) : cause;
}

static bool holds_digit(Span text) {
  for (uint32_t at = 0; at < text.size; at++)
    if (is_digit(text.bytes[at]))
      return true;
  return false;
}

/* The record without its line end, which one that was cut short lacks. */
static Span content_of(const Diagnostic *diagnostic) {
  const Dialect *dialect = &diagnostic->source.dialect;
  Span record = diagnostic->record;
  bool has_end = record.size && csv_ends_record(dialect, record.bytes[record.size - 1], 0);
  return has_end ? record_content(dialect, record) : record;
}

/* The decimal mark of a value whose digits are grouped by `grouping`. */
static uint8_t likely_decimal(const NumberStyle *style, uint8_t grouping, Span value) {
  if (grouping == '.' || grouping == ',')
    return grouping == '.' ? ',' : '.';
  return span_holds(value, ',') ? ',' : span_holds(value, '.') ? '.' : style->decimal;
}

/* The --decimal and --thousands that would make `value` a number, or NULL. */
static const char *advice_on_marks(const NumberStyle *style, Span value) {
  static const struct {
    const char *mark, *typed;
  } GROUPINGS[] = {{"", ""},
                   {",", ","},
                   {".", "."},
                   {"_", "_"},
                   {"'", "\"'\""},
                   {" ", "' '"},
                   {"\u2019", "\u2019"},
                   {"\xa0", "$'\\xa0'"},
                   {"\u00a0", "$'\\xc2\\xa0'"},
                   {"\u202f", "$'\\xe2\\x80\\xaf'"},
                   {"\u2009", "$'\\xe2\\x80\\x89'"}};
  const char *advice = NULL;
  value = amount_of(value).digits;
  for (size_t k = 0; k < sizeof GROUPINGS / sizeof *GROUPINGS; k++) {
    Span mark = span_of_string(GROUPINGS[k].mark);
    if (!memmem(value.bytes, value.size, mark.bytes, mark.size))
      continue;
    uint8_t decimal = likely_decimal(style, *mark.bytes, value);
    if (numeral_parse(decimal, mark, value).kind != NUMBER_FINITE)
      continue;
    const char *options = mark.size ? formatted("--thousands %s", GROUPINGS[k].typed) : "";
    if (decimal != style->decimal || !mark.size)
      options = formatted("--decimal %c%s%s", decimal, mark.size ? " " : "", options);
    advice = advice ? formatted("%s or %s", advice, options) : formatted("use %s", options);
  }
  return advice;
}

/* For a line that was split on blanks, and seems to be a row of a table. */
static const char *advice_on_separator(const Layout *layout, Span text) {
  for (const char *separator = ";|,"; *separator && !layout->is_table; separator++)
    if (span_holds(text, (uint8_t)*separator))
      return formatted("for a table, use --csv or -t '%c'", *separator);
  return NULL;
}

static const char *advice_on_header(const Layout *layout, const Diagnostic *diagnostic) {
  bool is_first = diagnostic->line == diagnostic->source.first_line;
  return is_first && !layout->has_header && !holds_digit(diagnostic->value)
             ? "if this is a header, use -H"
             : NULL;
}

static const Projection *projection_of(const Plan *plan, const Diagnostic *diagnostic) {
  return diagnostic->projection ? diagnostic->projection : &plan->input.columns;
}

static bool seems_placeholder(Span value) {
  enum { LONGEST = 12 };
  for (const char *const *answer = (const char *const[]){"YES", "NO", "Y", "N", "T", "F", NULL};
       *answer; answer++)
    if (spells_word(value, *answer))
      return false;
  for (uint32_t at = 0; at < value.size; at++)
    if (value.bytes[at] < ' ')
      return false;
  return value.size && value.size <= LONGEST && (!holds_digit(value) || value.bytes[0] == '#');
}

static const char *advice_on_placeholder(Span value) {
  if (!seems_placeholder(value))
    return NULL;
  return formatted("if it means no value, use --na %s",
                   shell_quoted(formatted("%.*s", (int)value.size, value.bytes)));
}

static const char ADVICE_ON_ZONE[] =
    "mark the column :t, write the name into --time-format, and give --time-zone";

/* For a value that is or may be a time, where a number is needed; else NULL. */
static const char *advice_on_time(const Plan *plan, const Column *column, Span value) {
  TimeStatus status = time_read(NULL, NULL, value).status;
  bool takes_times = column->census && column->census->watched & CLASS_KINDS;
  if (status == TIME_VALID && column->is_argument)
    return "it is a time: compare it with one in quotes, as in '2024-01-31', or take its epoch()";
  if (status == TIME_INVALID || !(takes_times || plan->command == COMMAND_RANK))
    return NULL;
  if (status == TIME_ZONE_NAME)
    return ADVICE_ON_ZONE;
  if (status == TIME_AMBIGUOUS)
    return "for dates, mark the column :t and give --time-format";
  return !takes_times                       ? "mark the key :t for times"
         : census_has_times(column->census) ? "it is a time, which only min, max and delta take"
                                            : "it is a time, and numbers come before it";
}

static const char *advice_on_number(const Plan *plan, const Diagnostic *diagnostic) {
  const Layout *layout = inputs_layout(plan->input.inputs);
  Span value = diagnostic->value;
  const Projection *projection = projection_of(plan, diagnostic);
  unsigned uses = projection->columns[diagnostic->subject].uses;
  if (uses & USED_IN_RANGE && time_read(NULL, NULL, value).status == TIME_VALID)
    return "for times, --range needs a duration such as 7d";
  const char *advice = advice_on_marks(&plan->input.style, value);
  if (advice || (advice = advice_on_time(plan, &projection->columns[diagnostic->subject], value)) ||
      (advice = advice_on_separator(layout, value)) ||
      (advice = advice_on_header(layout, diagnostic)))
    return advice;
  if (projection->fields[diagnostic->subject].column == WHOLE_RECORD &&
      (span_holds(value, ' ') || span_holds(value, '\t')))
    return plan->command == COMMAND_RANK ? "choose a column with -k"
                                         : "choose a column, as in -a sum:2";
  if (plan->output.binary && !uses)
    return "binary output holds text only as --out-type bN";
  bool could_be_text = uses & USED_IN_COMPARING && !(uses & USED_IN_ARITHMETIC);
  if (could_be_text && digit_run_size(amount_of(value).digits, 0))
    return "marked :s it would compare as text, in which 9 comes after 10";
  if (could_be_text)
    return plan->command == COMMAND_RANK ? "mark the key :s for text, or :t for a time"
                                         : "mark the column :s to compare text";
  return advice_on_placeholder(value);
}

/* Why a value that is marked as a time is none. */
static const char *time_trouble(const Plan *plan, Span value) {
  const char *format = plan->input.times.format, *shown = quoted_span(value);
  TimeStatus status = time_read(NULL, NULL, value).status;
  if (status == TIME_ZONE_NAME)
    return formatted("%s names a zone, which may mean several; %s", shown, ADVICE_ON_ZONE);
  if (!format)
    return formatted(status == TIME_AMBIGUOUS
                         ? "%s may mean several dates; give --time-format"
                         : "%s is not a time; if it is one, give --time-format",
                     shown);
  return with_advice(formatted("%s is not a time in the format %s", shown, quoted_string(format)),
                     status == TIME_VALID ? "a format says how times are spelt, and this one needs "
                                            "none; for months, use bin(COLUMN, 1mo)"
                                          : NULL);
}

/* The same in an operand that holds times by its first value. */
static const char *unmarked_time_trouble(const Plan *plan, Span value) {
  TimeStatus status = time_read(NULL, NULL, value).status;
  if (status == TIME_ZONE_NAME || status == TIME_VALID)
    return time_trouble(plan, value);
  return with_advice(formatted("%s is not a time, as the values before it are", quoted_span(value)),
                     status == TIME_AMBIGUOUS
                         ? "for such dates, mark the column :t and give --time-format"
                         : advice_on_placeholder(value));
}

static const char *doubt_trouble(const Plan *plan, Span value) {
  TimeStatus status = time_read(NULL, NULL, value).status;
  if (status == TIME_ZONE_NAME)
    return time_trouble(plan, value);
  if (status == TIME_AMBIGUOUS)
    return formatted("%s looks like a date; mark the key :t and give --time-format, or :s if it "
                     "is none",
                     quoted_span(value));
  const char *advice = advice_on_marks(&plan->input.style, value);
  return formatted("%s looks like a number; mark the key :s if it is none, or %s",
                   quoted_span(value), advice ? advice : "use --decimal or --thousands");
}

/* Why an expression cannot take a value as a time. */
static const char *instant_trouble(const Plan *plan, Span value, const char *shown) {
  Number number = number_parse_any(&plan->input.style, value);
  if (plan->input.times.format || (number.kind == NUMBER_INVALID && !looks_like_number(value)))
    return time_trouble(plan, value);
  if (number.kind == NUMBER_INVALID)
    return with_advice(formatted("%s is not a number", shown),
                       advice_on_marks(&plan->input.style, value));
  Time time;
  if (!time_of_seconds(number, &time))
    return formatted(
        "%s is too many seconds for a time; for milliseconds, write time(COLUMN * 0.001)", shown);
  return formatted("%s may be a date or seconds; write %s, or time(COLUMN)", shown,
                   may_be_day_number(time)
                       ? "time(round((COLUMN - 25569) * 86400)) for a spreadsheet's days"
                       : "time(COLUMN, '%Y%m%d') or the like");
}

static const char *field_trouble(const Plan *plan, const Diagnostic *diagnostic) {
  const Layout *layout = inputs_layout(plan->input.inputs);
  const char *value =
      type_is_numeric(column_storage(projection_of(plan, diagnostic), diagnostic->subject))
          ? "the value"
          : quoted_span(diagnostic->value);
  const Census *census = projection_of(plan, diagnostic)->columns[diagnostic->subject].census;
  switch (diagnostic->kind) {
  case FAULT_NO_SUCH_FIELD: {
    Span content = content_of(diagnostic);
    uint32_t width = values_split(&diagnostic->source.dialect, content).width;
    const char *advice = advice_on_separator(layout, content);
    return with_advice(formatted("the line has only %" PRIu32 " field%s", width, plural(width)),
                       advice ? advice : PAD_ADVICE);
  }
  case FAULT_NOT_A_NUMBER:
    return with_advice(formatted("%s is not a number", value),
                       diagnostic->source.name ? advice_on_number(plan, diagnostic) : NULL);
  case FAULT_NUMBER_TOO_WIDE:
    return formatted("%s is past the limits of %d digits and an exponent of %d", value,
                     NUMBER_MAX_DIGITS, NUMBER_MAX_EXPONENT);
  case FAULT_NOT_AN_INTEGER:
    return formatted("%s is not an integer that fits 64 bits", value);
  case FAULT_AMBIGUOUS_KEY:
    return doubt_trouble(plan, diagnostic->value);
  case FAULT_SECOND_SIGN:
  case FAULT_AMBIGUOUS_WORD:
    return census_trouble(census, diagnostic->kind, value);
  case FAULT_TIME_TOO_FINE:
    return formatted("%s has more decimals of a second than can be computed with", value);
  case FAULT_AMBIGUOUS_VALUE:
    return looks_like_number(diagnostic->value)
               ? with_advice(formatted("%s may be several numbers", value),
                             advice_on_marks(&plan->input.style, diagnostic->value))
               : formatted("%s may mean several times; compare time(COLUMN, 'FORMAT')", value);
  case FAULT_NOT_AN_INSTANT:
    return instant_trouble(plan, diagnostic->value, value);
  case FAULT_NOT_IN_FORMAT:
    return formatted("%s does not fit the format that time() was given", value);
  case FAULT_NOT_A_SIZE:
    return formatted("%s is not a size, such as 512, 900K or 1.5 GB", value);
  default:
    return census_has_times(census) ? unmarked_time_trouble(plan, diagnostic->value)
                                    : time_trouble(plan, diagnostic->value);
  }
}

static const char *advice_on_width(const Plan *plan, const Diagnostic *diagnostic,
                                   const Values *values) {
  const Dialect *dialect = &diagnostic->source.dialect;
  Span content = trim_spaces(content_of(diagnostic));
  const char *backslash = advice_on_backslash(dialect, content);
  bool is_first = diagnostic->line == diagnostic->source.first_line;
  if (backslash)
    return backslash;
  if (dialect->form == FORM_BLANKS)
    return values->width < dialect->width ? PAD_ADVICE : NULL;
  if (!dialect->quoting && span_holds(content, '"'))
    return "if fields are quoted, use --csv";
  if (is_first && values->width == dialect->width + 1 && dialect->width > 1 &&
      inputs_layout(plan->input.inputs)->has_header && values->at[dialect->width].size &&
      !inputs_options(plan->input.inputs)->row_names)
    return "if the header lacks its first name, as R writes it, use --row-names";
  if (dialect->width == 1) {
    const char *advice = advice_on_marks(&plan->input.style, content);
    return advice ? advice : "use --skip if a title comes first, or -t for another separator";
  }
  if (values->width == 1 && is_first)
    for (const char *other = USUAL_SEPARATORS; *other; other++)
      if (span_holds(content, (uint8_t)*other) && (uint8_t)*other != dialect->separator)
        return "it has another separator";
  if (values->width >= dialect->width)
    return NULL;
  if (content.size && content.bytes[0] == '#')
    return "if it is a comment, use --comment '#'";
  return values->width > 1 ? PAD_ADVICE
                           : formatted("%s, or --skip-last if it is in a footer", PAD_ADVICE);
}

static const char *record_trouble(const Plan *plan, const Diagnostic *diagnostic) {
  const Layout *layout = inputs_layout(plan->input.inputs);
  const Dialect *dialect = &diagnostic->source.dialect;
  switch (diagnostic->kind) {
  case FAULT_RECORD_TOO_LONG:
    return length_trouble(dialect, content_of(diagnostic));
  case FAULT_TEXT_AFTER_QUOTE:
  case FAULT_UNCLOSED_QUOTE:
    return formatted("column %s: %s",
                     layout_column_name(layout, damaged_field(dialect, content_of(diagnostic))),
                     quoting_trouble(diagnostic->kind, dialect, content_of(diagnostic)));
  case FAULT_PARTIAL_RECORD:
    return formatted("the input ends after %" PRIu32 " of the record's %" PRIu32 " bytes",
                     diagnostic->record.size, dialect->width);
  case FAULT_TOTAL_ROW:
    return "the last row looks like a total; use --skip-last 1 to set it aside, or --skip-last 0 "
           "if it is data";
  case FAULT_TABS_BELOW:
    return formatted(
        "the line has tabs between its values, but the first has none; use --skip %" PRIu64
        " if the lines above are not data, or -W to split all at blanks",
        diagnostic->line - 1);
  case FAULT_WRONG_WIDTH: {
    Values values = values_split(dialect, content_of(diagnostic));
    if (values.width == dialect->width && dialect->ends_empty)
      return "the row has a value after the header's last column";
    return with_advice(formatted("the row has %" PRIu32 " field%s, but the %s has %" PRIu32,
                                 values.width, plural(values.width),
                                 layout->names.count == dialect->width ? "header" : "first row",
                                 dialect->width),
                       advice_on_width(plan, diagnostic, &values));
  }
  default:
    return "the header appears again as a row; give the files as arguments rather than joined";
  }
}

static const char *value_trouble(FaultKind kind) {
  if (kind == FAULT_RESULT_NOT_AN_INTEGER)
    return "the result is not an integer that fits 64 bits";
  if (kind == FAULT_ARGUMENT_NOT_AN_INTEGER)
    return "an argument is not an integer that fits 64 bits; floor() and round() give one";
  if (kind == FAULT_TIME_OUT_OF_RANGE)
    return "the time is outside the years 0 to 9999";
  if (kind == FAULT_CLOCK_AND_DATE)
    return "a date is compared with a time of day; use hour() and minute(), or give the date too";
  return kind == FAULT_DIVISION_BY_ZERO ? "division by zero"
         : kind == FAULT_UNDEFINED
             ? "the result is not a number"
             : formatted("the result is past the limits of %d digits and an exponent of %d",
                         NUMBER_MAX_DIGITS, NUMBER_MAX_EXPONENT);
}

static const char *output_trouble(const OutputColumn *column, FaultKind kind) {
  switch (kind) {
  case FAULT_OVERFLOW:
    return "the result is too large for a double";
  case FAULT_UNDEFINED_RESULT:
    return "the result is not a number";
  case FAULT_DOES_NOT_FIT:
    if (column->type.kind == TYPE_TEXT)
      return "the list is longer than 4 GiB";
    return formatted("the value does not fit %s; give --out-type a type that holds it",
                     type_name(column->type));
  case FAULT_MISSING_INTEGER:
    return formatted("%s cannot hold a missing value; use --out-type f64", type_name(column->type));
  default:
    return "the value holds a separator or a line end, and the output has no quoting; use --to csv";
  }
}

static struct {
  pthread_mutex_t lock;
  Buffer all;
} remembered = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Many rows may fail in one way before the first of them is told of, so equal faults share. */
uint32_t diagnostic_remember(const Diagnostic *diagnostic) {
  pthread_mutex_lock(&remembered.lock);
  uint32_t count = (uint32_t)BUFFER_COUNT(remembered.all, Diagnostic);
  const Diagnostic *last = count ? (Diagnostic *)remembered.all.bytes + count - 1 : NULL;
  if (!last || last->kind != diagnostic->kind || last->subject != diagnostic->subject ||
      !span_equal(last->value, diagnostic->value))
    buffer_append(&remembered.all, diagnostic, sizeof *diagnostic), count++;
  pthread_mutex_unlock(&remembered.lock);
  return (count - 1) % FAULT_SUBJECTS;
}

static const char *describe(const Plan *plan, const Diagnostic *diagnostic) {
  Diagnostic of_stage;
  if (diagnostic->kind == FAULT_IN_OUTPUT_STAGE) {
    pthread_mutex_lock(&remembered.lock);
    of_stage = ((Diagnostic *)remembered.all.bytes)[diagnostic->subject];
    pthread_mutex_unlock(&remembered.lock);
    of_stage.source = diagnostic->source, diagnostic = &of_stage;
  }
  FaultKind kind = diagnostic->kind;
  if (kind < FAULT_NO_SUCH_FIELD)
    return record_trouble(plan, diagnostic);
  if (kind < FAULT_OVERFLOW) {
    const Projection *projection = projection_of(plan, diagnostic);
    uint32_t place = projection->fields[diagnostic->subject].column;
    const char *trouble =
        kind < FAULT_DIVISION_BY_ZERO ? field_trouble(plan, diagnostic) : value_trouble(kind);
    return place == WHOLE_RECORD
               ? trouble
               : formatted("%s%s: %s", place == COMPUTED ? "" : "column ",
                           projection->columns[diagnostic->subject].name, trouble);
  }
  const OutputColumn *column = &plan->output.columns[diagnostic->subject];
  return formatted("column %s: %s", column->name, output_trouble(column, kind));
}

void diagnose(const Plan *plan, const Diagnostic *diagnostic) {
  const char *trouble = describe(plan, diagnostic);
  const Source *source = &diagnostic->source;
  if (source->name)
    fatal(source->dialect.form == FORM_BINARY ? "%s: record %" PRIu64 ": %s" : "%s:%" PRIu64 ": %s",
          printable_name(source->name), diagnostic->line, trouble);
  if (diagnostic->value.size)
    fatal("group %s: %s", quoted_span(diagnostic->value), trouble);
  fatal("%s", trouble);
}

void diagnostic_offer(FirstDiagnostic *first, uint64_t order, const Diagnostic *diagnostic) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  if (!first->diagnostic.kind || order <= first->order)
    *first = (FirstDiagnostic){*diagnostic, order};
  pthread_mutex_unlock(&lock);
}

void diagnose_first(const Plan *plan, const FirstDiagnostic *first) {
  if (first->diagnostic.kind)
    diagnose(plan, &first->diagnostic);
}
