/* gsort: GNU sort on lines, and a stable sort by columns on tables and binary records. */
#include "base/quote.h"
#include "cli/gnu_warnings.h"
#include "cli/job_aggregates.h"
#include "cli/job_input.h"
#include "cli/job_keys.h"
#include "cli/job_output.h"
#include "cli/options.h"
#include "cli/ordering.h"
#include "cli/sort_options.h"

#include <locale.h>

static const char HELP[] =
    "Usage: gsort [OPTION]... [FILE]...\n"
    "Sort lines as GNU sort does, or tables and binary records by their columns.\n"
    "\n"
    "  gsort -t, -k4,4n big.txt                       # exactly GNU sort\n"
    "  gsort -k city -k amount:r orders.csv           # the header stays on top\n"
    "  gsort -G account -k ts:r --limit 1 orders.csv  # each account's latest row\n"
    "  gsort -B b10,b90 -k1 records.bin               # 100-byte records, 10-byte key\n"
    "\n"
    "Keys:\n"
    "  -k, --key=F[.C][MODS][,F[.C][MODS]]  lines: from a field and byte to another\n"
    "  -k, --key=COL[:MODS]        tables: a column; with no type, numbers come\n"
    "                              first, then times, then text.\n"
    "                              MODS are the letters below, s (text), t (a time)\n"
    "  -G, --group=COLS            order by these first; --limit counts in each group\n"
    "  -b, --ignore-leading-blanks  -g, --general-numeric-sort   -n, --numeric-sort\n"
    "  -d, --dictionary-order       -h, --human-numeric-sort     -R, --random-sort\n"
    "  -f, --ignore-case            -M, --month-sort             -r, --reverse\n"
    "  -i, --ignore-nonprinting     -V, --version-sort           --sort=WORD\n"
    "      --random-source=FILE    seed -R from FILE\n"
    "      --locale=NAME           collate as that locale does (tables: else bytes)\n"
    "      --bits=LO:HI            order a binary integer by bits LO to HI - 1 only\n"
    "      --debug                 lines: mark each key, and warn of doubtful options\n"
    "\n"
    "Results:\n"
    "  -s, --stable                leave ties in input order, as tables always are\n"
    "  -u, --unique                write one of each run of equal keys\n"
    "      --count                 with -u: append how many were equal\n"
    "      --keep=first|last       with -u: which one stays\n"
    "      --limit=N               only the first N records; with -G, of each group\n"
    "      --index                 write each record's index from 0 in its place\n"
    "  -c, --check                 report any disorder; -C, --check=quiet: silently\n"
    "  -m, --merge                 merge files that are already sorted\n"
    "      --partial               sort a shard for -m; see gfilters-cluster(1)\n"
    "      --files0-from=FILE      read the files named in FILE, each ended by NUL\n"
    "      --batch-size=N          merge at most N inputs at once\n"
    "      --compress-program=PROG  compress temporary files with PROG\n";

static bool reads_gnu_lines(const Job *job, const SortOptions *options) {
  for (uint32_t i = 0; i < options->key_count; i++)
    if (!is_line_key(options->keys[i].spelling))
      return false;
  return job_reads_gnu_lines(job);
}

static void refuse_pair(bool both_given, const char *second, int letter) {
  if (both_given)
    fatal("options '-%c%s' are incompatible", letter, second);
}

static void check_mode(Job *job, SortOptions *options) {
  SortPlan *plan = &options->plan;
  if ((plan->writes_count || options->says_keep) && !plan->unique)
    fatal("%s needs -u", plan->writes_count ? "--count" : "--keep");
  int check = options->check;
  if (!check)
    return;
  if (options->files.count > 1)
    fatal("extra operand %s not allowed with -%c", shell_quoted_always(options->files.names[1]),
          check);
  refuse_pair(job->plan.output.path, "o", check);
  refuse_pair(plan->writes_count, " --count", check);
  refuse_pair(plan->writes_index, " --index", check);
  refuse_pair(plan->limit != NO_LIMIT, " --limit", check);
  plan->check = check == 'c' ? CHECK_AND_TELL : CHECK_QUIETLY;
  plan->merges = false, job->input.only_checks = true;
}

static void plan_lines(Job *job, SortOptions *options, bool has_locale) {
  const KeyOptions *key_options = &options->key_options;
  const char *misplaced = key_options->bits ? "--bits" : job->table_option;
  if (misplaced)
    fatal("%s does not apply to lines; name a column, or give --csv, --tsv or -B", misplaced);
  if (key_options->locale)
    locale_enter(key_options->locale);

  LineKeys keys = {.global = options->modifiers,
                   .breaks_ties = !options->stable && !options->plan.unique,
                   .separator = job->input.separator};
  for (uint32_t i = 0; i < options->key_count; i++) {
    const WrittenKey *key = &options->keys[i];
    line_keys_add(&keys, key->obsolescent.is_obsolescent ? key->obsolescent
                                                         : line_key_parse(key->spelling));
  }
  line_keys_inherit(&keys);
  if (options->plan.debug) {
    refuse_pair(options->check || job->plan.output.path, " --debug",
                options->check ? options->check : 'o');
    gnu_warnings_print(&keys, has_locale || key_options->locale);
  }
  options->plan.ordering = line_keys_ordering(&keys, key_options->random_source);
  check_mode(job, options);
  job_open(job, options->files.names, options->files.count);
}

static void plan_columns(Job *job, SortOptions *options) {
  if (options->plan.debug)
    fatal("--debug applies only to lines, and not with -G, a table or binary input");
  setlocale(LC_ALL, "C");
  for (uint32_t i = 0; i < options->key_count; i++) {
    const WrittenKey *key = &options->keys[i];
    if (key->obsolescent.is_obsolescent)
      fatal("key %s applies only to lines; use -k", quoted_string(key->spelling));
    job_add_key(job, key->spelling);
  }
  check_mode(job, options);
  job->orders_groups = true;
  job_open(job, options->files.names, options->files.count);
  KeyOptions key_options = options->key_options;
  key_options.modifiers = modifiers_text(options->modifiers & ~modifiers_of("r"));
  key_options.reverse = has_any(options->modifiers, "r");
  key_options.unique = options->plan.unique;
  key_options.shuffles_rows = has_any(options->modifiers, "R") && job->group_count &&
                              !options->key_count && !key_options.unique &&
                              !job->layout->binary_fields;
  options->plan.ordering = job_ordering(job, &key_options);
}

/* A shard stays in the form of the input, and keeps every record that the merge may need. */
static void plan_partial(Job *job, SortOptions *options) {
  SortPlan *plan = &options->plan;
  options_exclude(plan->writes_index, "--partial", "--index");
  options_exclude(options->check, "--partial", "-c");
  options_exclude(plan->debug, "--partial", "--debug");
  for (uint32_t i = 0; i < plan->ordering->key_count; i++)
    if (plan->ordering->keys[i].kind == KEY_RANDOM && !options->key_options.random_source)
      fatal("--partial: shards agree on a random order only with --random-source");
  job->selection.size = 0, job->to = TO_SAME, job->out_types = NULL, job->out_type_count = 0;
  if (plan->writes_count)
    plan->writes_count = plan->unique = false, plan->limit = NO_LIMIT;
}

int main(int argc, char **argv) {
  static Job job;
  job_start(&job, COMMAND_SORT, HELP);
  bool has_locale = setlocale(LC_ALL, "") != NULL;
  SortOptions options = sort_options_parse(&job, argc, argv);
  job.input.is_sorted = options.plan.merges;
  bool reads_lines = reads_gnu_lines(&job, &options);
  if (reads_lines)
    plan_lines(&job, &options, has_locale);
  else
    plan_columns(&job, &options);
  SortPlan *plan = &options.plan;
  if (job.shards.partial)
    plan_partial(&job, &options);
  if (plan->writes_index)
    job_add_aggregate(&job, "index");
  if (plan->writes_count)
    job_add_aggregate(&job, "count");
  plan->runs.may_be_disordered = plan->merges;
  job_finish(&job, plan->writes_index ? WRITE_RESULTS : WRITE_RECORDS);
  if (reads_lines) /* these have no separator of their own to go before a count */
    job.plan.output.separator =
        job.input.separator == NO_SEPARATOR ? ' ' : (uint8_t)job.input.separator;
  run_sort(plan);
}
