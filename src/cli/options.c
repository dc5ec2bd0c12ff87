#include "cli/options.h"

#include "base/quote.h"
#include "cli/job_stage.h"
#include "io/file.h"
#include "io/type_names.h"
#include "record/host/format_compile.h"
#include "record/host/zone_load.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_PRECISION = 1000 };

static const char SHARED_HELP[] =
    "\nInput: lines, unless these or a column's name say otherwise. With no FILE, or\n"
    "when FILE is -, standard input is read. Columns count from 1.\n"
    "      --csv, --tsv        a table with a header: with quoting; on tabs without\n"
    "  -H, --header, --no-header  a table whose first row is, or is not, a header\n"
    "  -t, --field-separator=CHAR  what separates fields; '\\t' is a tab\n"
    "  -W, --whitespace        split at runs of blanks and tabs, whatever lines hold\n"
    "  -z, --zero-terminated   records end with NUL\n"
    "      --comment=PREFIX    lines that start so are not data; may be repeated\n"
    "      --skip=N, --skip-last=N  the first, or last, N lines are not data\n"
    "      --pad, --row-names  rows may lack cells; the header lacks its first name\n"
    "      --decompress        read gzip and zstd even as GNU sort or with -B\n"
    "      --na=TOKEN          TOKEN is a missing value; may be repeated\n"
    "      --decimal=CHAR, --thousands=CHAR  how numbers are spelt\n"
    "      --time-format=FORMAT  how a column marked :t is spelt, as in %d/%m/%Y\n"
    "      --time-zone=NAME    the zone of times that name none; the default is UTC\n"
    "  -B, --binary=TYPES      packed little-endian records; TYPES is a list of\n"
    "                          " TYPE_NAME_LIST " bN\n"
    "      --npy               a NumPy array, 1-D or 2-D\n"
    "      --like=FILE         read a shard as if it followed FILE, the first shard\n"
    "      --where=EXPR        use only the records for which EXPR is true, as in\n"
    "                          \"qty > 0 and city like 'O%'\". In parentheses, an\n"
    "                          expression may stand for any column\n"
    "\nOutput:\n"
    "      --select=COLS       write these columns and results, each perhaps =NAME\n"
    "  -o, --output=FILE       replace FILE on success; it may be an input\n"
    "  -p, --precision=N       round numeric results to N decimals\n"
    "      --to=csv|tsv|raw|npy  write another form than was read\n"
    "      --out-type=TYPES    one binary type, or one a column, or one a result\n"
    "\nResources:\n"
    "      --device=auto|cpu|gpu[:N]  the default is $GFILTERS_DEVICE, else auto\n"
    "      --parallel=N        use up to N threads\n"
    "  -S, --buffer-size=SIZE  memory to use: KiB, or with b, M, G, T or %\n"
    "  -T, --temporary-directory=DIR  where to spill, instead of $TMPDIR or /tmp\n"
    "      --progress[=auto|always|never]  show progress on standard error\n"
    "      --stats             report device, rows and times on standard error\n"
    "      --help, --version\n"
    "\nThe exit status is 2 on trouble. See also gfilters(7).\n";

static _Noreturn void print_and_leave(const char *text) {
  if (fputs(text, stdout) == EOF || fflush(stdout) == EOF)
    fatal("write error: %s", strerror(errno));
  leave(EXIT_SUCCESS);
}

const char *command_name(Command command) {
  return command == COMMAND_SCAN     ? "gscan"
         : command == COMMAND_REDUCE ? "greduce-by-key"
         : command == COMMAND_RANK   ? "grank"
                                     : "gsort";
}

void options_fail(void) {
  fprintf(stderr, "Try '%s --help' for more information.\n", program_invocation_name);
  leave(EXIT_TROUBLE);
}

static bool parse_count(const char *text, uint64_t *count) {
  char *end;
  errno = 0;
  *count = strtoull(text, &end, 10);
  return is_digit((uint8_t)*text) && !*end && !errno;
}

uint64_t option_count(const char *option, const char *argument) {
  uint64_t count;
  if (!parse_count(argument, &count))
    fatal("%s: %s is not a whole number from 0", option, quoted_string(argument));
  return count;
}

size_t option_choice(const char *option, const char *argument, const char *const *choices) {
  size_t fitting = 0, choice = 0;
  for (size_t k = 0; choices[k]; k++) {
    if (strcmp(choices[k], argument) == 0)
      return k;
    if (strncmp(choices[k], argument, strlen(argument)) == 0)
      fitting++, choice = k;
  }
  if (fitting == 1)
    return choice;
  const char *list = choices[0];
  for (size_t k = 1; choices[k]; k++)
    list = formatted("%s%s%s", list, choices[k + 1] ? ", " : " or ", choices[k]);
  fatal("%s: %s is not %s", option, quoted_string(argument), list);
}

const TimeFormat *option_time_format(const char *argument) {
  TimeFormat *format = allocate(1, sizeof *format);
  const char *refusal = time_format_compile(format, argument);
  if (refusal)
    fatal("--time-format %s: %s", quoted_string(argument), refusal);
  return format;
}

void options_exclude(bool both_given, const char *option, const char *other) {
  if (both_given)
    fatal("%s does not go with %s", option, other);
}

/* The number that starts an argument of one of GNU sort's options, which saturates. */
static uint64_t leading_number(const char *option, const char *argument, char **rest) {
  uint64_t number = strtoull(argument, rest, 10);
  if (*rest == argument || memchr(argument, '-', (size_t)(*rest - argument)))
    fatal("invalid %s argument '%s'", option, printable_name(argument));
  return number;
}

static _Noreturn void reject_suffix(const char *option, const char *argument) {
  fatal("invalid suffix in %s argument '%s'", option, printable_name(argument));
}

/* Of several sizes the largest counts. */
static void take_size(Resources *resources, const char *option, const char *argument) {
  static const char UNITS[] = "KMGTPEZYRQ", SUFFIXES[] = "kmgtKMGTPEZYRQ";
  char *suffix = (char *)argument;
  errno = 0;
  uint128 size =
      *argument && strchr(SUFFIXES, *argument) ? 1 : leading_number(option, argument, &suffix);
  bool is_too_large = errno == ERANGE;
  if (*suffix && (suffix[1] || !(strchr(SUFFIXES, *suffix) || strchr("b%", *suffix))))
    reject_suffix(option, argument);
  if (*suffix == '%')
    size = size * (uint64_t)(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)) / 100;
  else if (*suffix != 'b')
    for (long powers = *suffix ? strchr(UNITS, ascii_upper((uint8_t)*suffix)) - UNITS : 0;
         powers >= 0 && size <= SIZE_MAX; powers--)
      size *= 1024;
  if (is_too_large || size > SIZE_MAX)
    fatal("%s argument '%s' too large", option, printable_name(argument));
  resources->memory = GREATER(resources->memory, GREATER((size_t)size, 1));
}

static void take_threads(Resources *resources, const char *argument) {
  char *suffix;
  uint64_t threads = leading_number("--parallel", argument, &suffix);
  if (*suffix)
    reject_suffix("--parallel", argument);
  if (threads == 0)
    fatal("number in parallel must be nonzero");
  resources->threads = (unsigned)LESSER(threads, UINT_MAX);
}

static void take_device(Resources *resources, const char *option, const char *argument) {
  static const char *const DEVICES[] = {"auto", "cpu", "gpu", NULL};
  bool has_index = strncmp(argument, "gpu:", 4) == 0;
  uint64_t index = 0;
  if (has_index && (!parse_count(argument + 4, &index) || index > INT_MAX))
    fatal("%s: %s is not the number of a GPU, from 0", option, quoted_string(argument + 4));
  resources->device =
      has_index ? DEVICE_GPU : (DeviceChoice)option_choice(option, argument, DEVICES);
  resources->gpu_index = (int)index;
}

static void take_separator(InputOptions *input, const char *argument) {
  int separator = (uint8_t)*argument;
  if (!*argument)
    fatal("empty tab");
  if (strcmp(argument, "\\0") == 0)
    separator = '\0';
  else if (strcmp(argument, "\\t") == 0)
    separator = '\t';
  else if (argument[1])
    fatal("multi-character tab %s", locale_quoted(argument));
  if (input->separator != NO_SEPARATOR && input->separator != separator)
    fatal("incompatible tabs");
  input->separator = separator;
}

static const Type *parse_types(const char *option, const char *argument, uint32_t *count) {
  Values names =
      values_split(&(Dialect){.form = FORM_SPLIT, .separator = ','}, span_of_string(argument));
  Type *types = allocate(names.count, sizeof *types);
  uint64_t size = 0;
  for (uint32_t k = 0; k < names.count; size += types[k++].size)
    if (!type_from_name((const char *)names.at[k].bytes, &types[k]))
      fatal("%s: unknown type %s; there are " TYPE_NAME_LIST " and bN", option,
            quoted_span(names.at[k]));
  if (names.width > MAX_COLUMNS || size > MAX_TABLE_RECORD)
    fatal("%s: a record is limited to %d columns and 256 MiB", option, MAX_COLUMNS);
  *count = names.count;
  return types;
}

static void add_missing_token(NumberStyle *style, const char *argument) {
  Span token = trim_spaces(span_of_string(argument));
  size_t used = strlen((const char *)style->missing);
  if (used + 1 + token.size >= MISSING_TOKEN_ROOM)
    fatal("--na: the tokens are too long; together they may have about %d bytes",
          MISSING_TOKEN_ROOM - 2);
  style->missing[used] = (uint8_t)token.size;
  memcpy(style->missing + used + 1, token.bytes, token.size);
}

static void add_comment_prefix(Span *comments, const char *prefix) {
  if (!*prefix || strpbrk(prefix, "\r\n"))
    fatal("--comment: the prefix %s", *prefix ? "holds a line end" : "is empty");
  uint8_t *bytes = reallocate((void *)comments->bytes, comments->size + strlen(prefix) + 1, 1);
  strcpy((char *)bytes + comments->size, prefix);
  *comments = span_of(bytes, comments->size + strlen(prefix) + 1);
}

/* One character of up to `most` bytes that is no other part of a number. */
static Span parse_mark(const char *option, const char *argument, size_t most) {
  Span mark = span_of_string(argument), rest = mark;
  if (!mark.size || mark.size > most || (take_character(&rest), rest.size) ||
      strchr("0123456789+-eE", *argument))
    fatal("%s: %s is not a single punctuation mark", option, quoted_string(argument));
  return mark;
}

static void take_thousands(NumberStyle *style, const char *argument) {
  Span mark = parse_mark("--thousands", argument, sizeof style->thousands);
  memcpy(style->thousands, mark.bytes, mark.size);
  style->thousands_size = (uint8_t)mark.size;
}

static void take_header(InputOptions *input, HeaderChoice choice) {
  options_exclude(input->header != HEADER_UNSAID && input->header != choice, "-H", "--no-header");
  input->header = choice;
}

static void take_groups(Job *job, const char *argument) {
  size_t first = BUFFER_COUNT(job->group_list, Operand);
  operand_list_parse(&job->group_list, argument, KEY_MODIFIER_LETTERS, "-G");
  for (size_t k = first; k < BUFFER_COUNT(job->group_list, Operand); k++)
    job_mention(job, (Operand *)job->group_list.bytes + k);
}

static void take_precision(OutputPlan *output, const char *argument) {
  uint64_t precision = option_count("-p", argument);
  if (precision > MAX_PRECISION)
    fatal("-p: %" PRIu64 " decimals are more than the limit of %d", precision, MAX_PRECISION);
  output->precision = (int)precision;
}

static void note_table_option(Job *job, const char *option) {
  if (!job->table_option)
    job->table_option = option;
}

void options_take(Job *job, int option, const char *argument) {
  static const char *const FORMS[] = {"csv", "tsv", "raw", "npy", NULL};
  static const char *const VERSIONS[] = {"1", "2", NULL};
  static const char *const WHEN[] = {"never", "auto", "always", NULL};
  InputOptions *input = &job->input;
  Resources *resources = &job->plan.resources;
  OutputPlan *output = &job->plan.output;
  switch (option) {
  case 'B':
    input->types = parse_types("-B", argument, &input->type_count);
    break;
  case 'G':
    take_groups(job, argument);
    break;
  case 'H':
    take_header(input, HEADER_PRESENT);
    break;
  case 'o':
    if (output->path && strcmp(output->path, argument) != 0)
      fatal("multiple output files specified");
    output->path = argument;
    break;
  case 'p':
    note_table_option(job, "-p");
    take_precision(output, argument);
    break;
  case 'S':
  case OPTION_BUFFER_SIZE:
    take_size(resources, option == 'S' ? "-S" : "--buffer-size", argument);
    break;
  case 't':
    take_separator(input, argument);
    break;
  case 'T':
    temporary_directory_add(argument);
    break;
  case 'z':
    input->terminator = '\0';
    break;
  case OPTION_HELP:
    print_and_leave(formatted("%s%s", job->help, SHARED_HELP));
  case OPTION_VERSION:
    print_and_leave(
        formatted("%s (gfilters) " PACKAGE_VERSION "\n", command_name(job->plan.command)));
  case OPTION_PARALLEL:
    take_threads(resources, argument);
    break;
  case OPTION_CSV:
    input->csv = true;
    break;
  case OPTION_TSV:
    input->tsv = true;
    break;
  case OPTION_NO_HEADER:
    take_header(input, HEADER_ABSENT);
    break;
  case OPTION_COMMENT:
    add_comment_prefix(&input->comments, argument);
    break;
  case 'W':
    input->on_blanks = true;
    break;
  case OPTION_SKIP_LAST:
    input->skip_last = option_count("--skip-last", argument), input->has_skip_last = true;
    break;
  case OPTION_PAD:
    note_table_option(job, "--pad");
    input->pads = true;
    break;
  case OPTION_ROW_NAMES:
    input->row_names = true;
    break;
  case OPTION_DECOMPRESS:
    input->decompress = true;
    break;
  case OPTION_SKIP:
    input->skip = option_count("--skip", argument);
    break;
  case OPTION_NPY:
    input->npy = true;
    break;
  case OPTION_TO:
    job->to = (OutputForm)(TO_CSV + option_choice("--to", argument, FORMS));
    break;
  case OPTION_OUT_TYPE:
    job->out_types = parse_types("--out-type", argument, &job->out_type_count);
    break;
  case OPTION_NA:
    note_table_option(job, "--na");
    add_missing_token(&input->style, argument);
    break;
  case OPTION_DECIMAL:
    note_table_option(job, "--decimal");
    input->style.decimal = parse_mark("--decimal", argument, 1).bytes[0];
    break;
  case OPTION_THOUSANDS:
    note_table_option(job, "--thousands");
    take_thousands(&input->style, argument);
    break;
  case OPTION_TIME_FORMAT:
    note_table_option(job, "--time-format");
    job->plan.input.times.format = *argument ? argument : NULL;
    break;
  case OPTION_TIME_ZONE:
    note_table_option(job, "--time-zone");
    job->plan.input.times.zone_name = argument;
    job->plan.input.times.zone = zone_load(argument);
    break;
  case OPTION_DEVICE:
    job->has_device = true;
    take_device(resources, "--device", argument);
    break;
  case OPTION_LIKE:
    file_list_add(&job->like, (char *)argument);
    break;
  case OPTION_PARTIAL:
    job->shards.partial = true;
    job->as_version_1 = argument && option_choice("--partial", argument, VERSIONS) == 0;
    job->shards.version = job->as_version_1 ? 1 : 0;
    break;
  case OPTION_RESUME:
  case OPTION_AHEAD:
    file_list_add(option == OPTION_RESUME ? &job->earlier : &job->later, (char *)argument);
    break;
  case OPTION_HAVING:
    job_add_having(job, argument);
    break;
  case OPTION_SELECT:
    job_add_selection(job, argument);
    break;
  case OPTION_WHERE:
    job_add_condition(job, argument);
    break;
  case OPTION_JOIN:
    job->joins = true;
    break;
  case OPTION_STATS:
    resources->stats = true;
    break;
  case OPTION_PROGRESS:
    resources->progress =
        argument ? (ProgressChoice)option_choice("--progress", argument, WHEN) : PROGRESS_ALWAYS;
    break;
  default:
    options_fail();
  }
}

static void check_binary_input(const InputOptions *input) {
  const char *option = input->npy ? "--npy" : "-B";
  options_exclude(input->npy && input->types, "--npy", "-B");
  options_exclude(input->csv, option, "--csv; to write CSV, use --to csv");
  options_exclude(input->tsv, option, "--tsv; to write TSV, use --to tsv");
  options_exclude(input->header == HEADER_PRESENT, option, "-H");
  options_exclude(input->separator != NO_SEPARATOR, option, "-t");
  options_exclude(input->comments.size, option, "--comment");
  options_exclude(input->skip, option, "--skip");
  options_exclude(input->skip_last, option, "--skip-last");
  options_exclude(input->on_blanks, option, "-W");
  options_exclude(input->pads, option, "--pad");
  options_exclude(input->row_names, option, "--row-names");
  options_exclude(input->style.missing[0], option, "--na");
  options_exclude(input->style.thousands_size, option, "--thousands");
  if (input->name_count)
    fatal("no column is named %s; those of binary input have only numbers",
          quoted_string(input->names[0].name));
}

static void check_text_input(const InputOptions *input) {
  int separator = input->separator;
  options_exclude(input->csv && input->tsv, "--csv",
                  "--tsv; for tabs with quoting, use --csv alone");
  options_exclude(input->tsv && separator != NO_SEPARATOR && separator != '\t', "--tsv", "-t");
  options_exclude(input->on_blanks && (input->csv || input->tsv || separator != NO_SEPARATOR), "-W",
                  input->csv   ? "--csv"
                  : input->tsv ? "--tsv"
                               : "-t");
  options_exclude(input->row_names && input->header == HEADER_ABSENT, "--row-names", "--no-header");
  if (separator == '"' || separator == '\r' || separator == input->terminator)
    fatal("-t: a quote or a line end cannot separate the fields of a table");
  if (input->header == HEADER_ABSENT && input->name_count)
    fatal("no column is named %s; with --no-header they have only numbers",
          quoted_string(input->names[0].name));
}

void options_finish(Job *job) {
  InputOptions *input = &job->input;
  if (input->types || input->npy)
    check_binary_input(input);
  else if (!input->gnu_lines)
    check_text_input(input);
  options_exclude(job->out_types && (job->to == TO_CSV || job->to == TO_TSV), "--out-type",
                  "text output");

  NumberStyle *style = &input->style;
  if (style->thousands_size && style->thousands[0] == style->decimal)
    fatal("--decimal and --thousands must differ");
  if (!style->decimal && (style->thousands[0] == '.' || style->thousands[0] == ','))
    style->decimal = style->thousands[0] == '.' ? ',' : '.';

  Resources *resources = &job->plan.resources;
  const char *device = getenv("GFILTERS_DEVICE");
  if (!job->has_device && device && *device)
    take_device(resources, "GFILTERS_DEVICE", device);
}
