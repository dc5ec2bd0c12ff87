#include "cli/sort_options.h"

#include "base/quote.h"
#include "cli/options.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

enum {
  OPERAND = 1, /* from getopt_long, since the short options begin with "-" */
  OPTION_BATCH_SIZE = OPTION_OWN,
  OPTION_CHECK,
  OPTION_COMPRESS_PROGRAM,
  OPTION_DEBUG,
  OPTION_FILES0_FROM,
  OPTION_RANDOM_SOURCE,
  OPTION_SORT,
  OPTION_BITS,
  OPTION_COUNT,
  OPTION_INDEX,
  OPTION_KEEP,
  OPTION_LIMIT,
  OPTION_LOCALE
};

static const char SHORT_OPTIONS[] = "-" GNU_MODIFIER_LETTERS "cCk:msuy:" SHARED_SHORT_OPTIONS;

/* Ours come first, so that the rest of the table is GNU sort's, in the order of its messages. */
static const struct option LONG_OPTIONS[] = {
    LONG_OPTIONS_BEYOND_GNU,
    {"bits", required_argument, NULL, OPTION_BITS},
    {"count", no_argument, NULL, OPTION_COUNT},
    {"index", no_argument, NULL, OPTION_INDEX},
    {"keep", required_argument, NULL, OPTION_KEEP},
    {"limit", required_argument, NULL, OPTION_LIMIT},
    {"locale", required_argument, NULL, OPTION_LOCALE},

    {"batch-size", required_argument, NULL, OPTION_BATCH_SIZE},
    {"check", optional_argument, NULL, OPTION_CHECK},
    {"compress-program", required_argument, NULL, OPTION_COMPRESS_PROGRAM},
    {"debug", no_argument, NULL, OPTION_DEBUG},
    {"dictionary-order", no_argument, NULL, 'd'},
    {"files0-from", required_argument, NULL, OPTION_FILES0_FROM},
    {"general-numeric-sort", no_argument, NULL, 'g'},
    {"human-numeric-sort", no_argument, NULL, 'h'},
    {"ignore-leading-blanks", no_argument, NULL, 'b'},
    {"ignore-case", no_argument, NULL, 'f'},
    {"ignore-nonprinting", no_argument, NULL, 'i'},
    {"key", required_argument, NULL, 'k'},
    {"merge", no_argument, NULL, 'm'},
    {"month-sort", no_argument, NULL, 'M'},
    {"numeric-sort", no_argument, NULL, 'n'},
    {"random-sort", no_argument, NULL, 'R'},
    {"random-source", required_argument, NULL, OPTION_RANDOM_SOURCE},
    {"reverse", no_argument, NULL, 'r'},
    {"sort", required_argument, NULL, OPTION_SORT},
    {"stable", no_argument, NULL, 's'},
    {"unique", no_argument, NULL, 'u'},
    {"version-sort", no_argument, NULL, 'V'},
    LONG_OPTIONS_FROM_GNU,
    {NULL, 0, NULL, 0}};

typedef struct {
  SortOptions options;
  char **argv;
  const char *files0_from;
  bool is_strict;  /* POSIXLY_CORRECT is set */
  bool takes_plus; /* +POS is a key and not a file */
} Parser;

/* An abbreviation of one of GNU's options is looked up among those alone. */
static const struct option *long_options_for(const char *argument) {
  const struct option *gnu = LONG_OPTIONS;
  while (gnu->val != OPTION_BATCH_SIZE)
    gnu++;
  if (strncmp(argument, "--", 2) == 0)
    for (const struct option *option = gnu; option->name; option++)
      if (strncmp(option->name, argument + 2, strcspn(argument + 2, "=")) == 0)
        return gnu;
  return LONG_OPTIONS;
}

/* POSIX withdrew +POS in 2001, and allowed it again in 2008. */
static bool standard_allows_plus(void) {
  const char *text = getenv("_POSIX2_VERSION");
  char *end;
  long version = text ? strtol(text, &end, 10) : 0;
  return version < 200112 || version >= 200809 || *end;
}

static void key_add(SortOptions *options, WrittenKey key) {
  options->keys = reallocate(options->keys, options->key_count + 1, sizeof key);
  options->keys[options->key_count++] = key;
}

static void operand_take(Parser *parser, char *operand) {
  const char *next = parser->argv[optind];
  bool minus_follows = operand[0] == '+' && next && next[0] == '-' && is_digit((uint8_t)next[1]);
  parser->takes_plus |= minus_follows && !parser->is_strict;
  WrittenKey key = {.spelling = operand};
  if (operand[0] != '+' || !parser->takes_plus || !line_key_parse_plus(operand, &key.obsolescent)) {
    file_list_add(&parser->options.files, operand);
    return;
  }
  if (minus_follows)
    line_key_parse_minus(parser->argv[optind++], &key.obsolescent);
  key_add(&parser->options, key);
}

/* Strictly, only -o may follow a file, and only in the standards that allow +POS. */
static bool must_be_file(const Parser *parser) {
  const char *argument = parser->argv[optind];
  bool is_output = strncmp(argument, "-o", 2) == 0 && (argument[2] || parser->argv[optind + 1]);
  return parser->is_strict && parser->options.files.count &&
         !(is_output && parser->takes_plus && !parser->options.check);
}

static void set_once(const char **setting, const char *what) {
  if (*setting && strcmp(*setting, optarg) != 0)
    fatal("multiple %s specified", what);
  *setting = optarg;
}

static void check_set(SortOptions *options, int letter) {
  if (options->check && options->check != letter)
    fatal("options '-cC' are incompatible");
  options->check = letter;
}

static void modifier_add(SortOptions *options, int letter) {
  options->modifiers |= modifiers_of((char[]){(char)letter, '\0'});
}

/* These give false for an option that is not theirs. */
static bool gnu_option_take(Parser *parser, int option) {
  SortOptions *options = &parser->options;
  SortPlan *plan = &options->plan;
  switch (option) {
  case OPERAND:
    operand_take(parser, optarg);
    break;
  case 'k':
    key_add(options, (WrittenKey){.spelling = optarg});
    break;
  case 'c':
  case 'C':
    check_set(options, option);
    break;
  case OPTION_CHECK:
    check_set(options, optarg ? check_word_letter(optarg) : 'c');
    break;
  case OPTION_SORT:
    modifier_add(options, sort_word_letter(optarg));
    break;
  case 'm':
    plan->merges = true;
    break;
  case 's':
    options->stable = true;
    break;
  case 'u':
    plan->unique = true;
    break;
  case 'y': /* Solaris's size hint is ignored; a separate argument belongs to it only if a number */
    optind -= optarg == parser->argv[optind - 1] && optarg[strspn(optarg, "0123456789")];
    break;
  case OPTION_BATCH_SIZE:
    plan->runs.merge_width = batch_size_parse(optarg);
    break;
  case OPTION_COMPRESS_PROGRAM:
    set_once(&plan->runs.compress_program, "compress programs");
    break;
  case OPTION_RANDOM_SOURCE:
    set_once(&options->key_options.random_source, "random sources");
    break;
  case OPTION_FILES0_FROM:
    parser->files0_from = optarg;
    break;
  case OPTION_DEBUG:
    plan->debug = true;
    break;
  default:
    if (option >= OPTION_HELP || !strchr(GNU_MODIFIER_LETTERS, option))
      return false;
    modifier_add(options, option);
  }
  return true;
}

static bool table_option_take(SortOptions *options, int option) {
  SortPlan *plan = &options->plan;
  static const char *const KEEP_CHOICES[] = {"first", "last", NULL};
  switch (option) {
  case OPTION_BITS:
    options->key_options.bits = optarg;
    break;
  case OPTION_COUNT:
    plan->writes_count = true;
    break;
  case OPTION_INDEX:
    plan->writes_index = true;
    break;
  case OPTION_KEEP:
    options->says_keep = true;
    plan->keeps_last = option_choice("--keep", optarg, KEEP_CHOICES) == 1;
    break;
  case OPTION_LIMIT:
    plan->limit = option_count("--limit", optarg);
    break;
  case OPTION_LOCALE:
    options->key_options.locale = optarg;
    break;
  default:
    return false;
  }
  return true;
}

SortOptions sort_options_parse(Job *job, int argc, char **argv) {
  Parser parser = {.options.plan = {.plan = &job->plan, .limit = NO_LIMIT},
                   .argv = argv,
                   .is_strict = getenv("POSIXLY_CORRECT") != NULL,
                   .takes_plus = standard_allows_plus()};
  FileList *files = &parser.options.files;
  for (bool only_files = false; optind < argc;) {
    if (only_files || must_be_file(&parser)) {
      file_list_add(files, argv[optind++]);
      continue;
    }
    int option = getopt_long(argc, argv, SHORT_OPTIONS, long_options_for(argv[optind]), NULL);
    only_files = option == -1;
    if (!only_files && !gnu_option_take(&parser, option) &&
        !table_option_take(&parser.options, option))
      options_take(job, option, optarg);
  }
  if (parser.files0_from && files->count) {
    warnx("extra operand %s", shell_quoted_always(files->names[0]));
    fputs("file operands cannot be combined with --files0-from\n", stderr);
    options_fail();
  }
  if (parser.files0_from)
    *files = file_list_read(parser.files0_from);
  return parser.options;
}
