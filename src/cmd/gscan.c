/* gscan: running sums and other prefix scans. */
#include "base/quote.h"
#include "cli/job_aggregates.h"
#include "cli/job_input.h"
#include "cli/job_keys.h"
#include "cli/job_output.h"
#include "cli/job_shards.h"
#include "cli/job_stage.h"
#include "cli/job_window.h"
#include "cli/options.h"

static const char HELP[] =
    "Usage: gscan [OPTION]... [FILE]...\n"
    "Append a running sum, or another running result, to each record.\n"
    "\n"
    "  seq 5 | gscan                                      # 1 3 6 10 15\n"
    "  gscan -G account -a sum:amount=balance orders.csv  # one for each account\n"
    "  gscan -G sym -k ts --window 20 -a mean:price ticks.csv  # a moving average\n"
    "  gscan -G city --whole -a sum:amount=all -a '(amount/all)=share' orders.csv\n"
    "  gscan -B u32 --offsets < counts.bin > offsets.bin\n"
    "\n"
    "  -a, --apply=OP[,OP...][:OPERAND[,OPERAND...]][=NAME]\n"
    "                          OP is sum (the default), prod, min, max, mean, count,\n"
    "                          var, sd, pvar, psd, and, or, xor, first, last, delta,\n"
    "                          lagN or leadN. OPERAND is a column, or an expression\n"
    "                          in parentheses. If no column is named, each record is\n"
    "                          a value and is replaced.\n"
    "  -a, --apply='(EXPR)=NAME'  a column computed from the record and results\n"
    "      --having=EXPR       write only the rows whose results make EXPR true\n"
    "  -x, --exclusive         leave the current record out\n"
    "      --init=VALUE        start from VALUE\n"
    "  -r, --reverse           scan from the end\n"
    "  -G, --group=COLS        keep one running value for each key\n"
    "  -k, --key=COL[:MODS]    scan in this order, as gsort's; records stay in place\n"
    "      --window=N          use only the last N records\n"
    "      --range=WIDTH       only those within WIDTH, as 10 or 24h, before this -k\n"
    "      --whole             use the whole group, with any OP of greduce-by-key\n"
    "      --min-count=N       an empty result until there are N values\n"
    "      --runs              with -G, start again whenever the key changes\n"
    "      --reset=COL         start again at each record whose COL is not 0\n"
    "      --offsets           write the exclusive sums alone, and then the total\n"
    "      --only              write the results alone\n"
    "      --partial           write a shard's totals as STATE; see gfilters-cluster(1)\n"
    "      --resume=STATE, --ahead=STATE  a shard before, or after, this one; may be\n"
    "                          repeated, in the order of the shards\n"
    "      --join              copy the FILEs, which are the outputs of the shards\n";

enum {
  OPTION_INIT = OPTION_OWN,
  OPTION_MIN_COUNT,
  OPTION_OFFSETS,
  OPTION_ONLY,
  OPTION_RANGE,
  OPTION_RESET,
  OPTION_RUNS,
  OPTION_WHOLE,
  OPTION_WINDOW
};

static const struct option OPTIONS[] = {{"apply", required_argument, NULL, 'a'},
                                        {"exclusive", no_argument, NULL, 'x'},
                                        {"init", required_argument, NULL, OPTION_INIT},
                                        {"key", required_argument, NULL, 'k'},
                                        {"min-count", required_argument, NULL, OPTION_MIN_COUNT},
                                        {"offsets", no_argument, NULL, OPTION_OFFSETS},
                                        {"only", no_argument, NULL, OPTION_ONLY},
                                        {"range", required_argument, NULL, OPTION_RANGE},
                                        {"reset", required_argument, NULL, OPTION_RESET},
                                        {"reverse", no_argument, NULL, 'r'},
                                        {"runs", no_argument, NULL, OPTION_RUNS},
                                        {"whole", no_argument, NULL, OPTION_WHOLE},
                                        {"window", required_argument, NULL, OPTION_WINDOW},
                                        SHARD_LONG_OPTIONS,
                                        SHARED_LONG_OPTIONS,
                                        {0}};

/* What the options say besides the plan's own fields. */
typedef struct {
  bool exclusive, runs, only;
  const char *initial;
  Operand reset; /* has no spelling without --reset */
  WindowOptions window;
} ScanOptions;

static void check_options(const Job *job, const ScanPlan *plan, const ScanOptions *options) {
  if (options->runs && !job->group_list.size)
    fatal("--runs needs -G");
  options_exclude(plan->writes_total && job->group_list.size, "--offsets", "-G");
  options_exclude(plan->writes_total && options->reset.column.spelling, "--offsets", "--reset");
  options_exclude(plan->writes_total && plan->backward, "--offsets", "-r");
  options_exclude(plan->writes_total && job_has_stage(job), "--offsets",
                  "--having, --select or a computed column");
}

static void check_operations(const Job *job, const ScanPlan *plan) {
  for (uint32_t i = 0; i < job->aggregate_count; i++) {
    const char *name = job->aggregates[i].operation->name;
    bool adds = strcmp(name, "sum") == 0 || strcmp(name, "count") == 0;
    options_exclude(plan->writes_total && !adds, "--offsets", name);
    options_exclude(plan->aggregation.exclusive && strcmp(name, "delta") == 0, "-x", name);
  }
}

static uint32_t reset_column(Job *job, const Operand *operand) {
  uint32_t id = job_column(job, operand).id;
  if (job_use(job, id, USED_IN_ARITHMETIC).kind == TYPE_BYTES)
    fatal("--reset: column %s holds bytes, not numbers", job->plan.input.columns.columns[id].name);
  return id;
}

static void plan_scan(Job *job, ScanPlan *plan, const ScanOptions *options) {
  plan->aggregation = job_grouping(job, &(KeyOptions){0});
  plan->aggregation.adjacent = options->runs, plan->aggregation.exclusive = options->exclusive;
  job_set_aggregates(job, "sum");
  check_operations(job, plan);
  plan->initial = options->initial ? job_initial(job, options->initial) : NULL;
  plan->reset = options->reset.column.spelling ? reset_column(job, &options->reset) : NONE;
  job_plan_window(job, plan, &options->window);
  job_finish(job, options->only || !job->mentions_column ? WRITE_RESULTS : WRITE_RECORDS);
  job_finish_window(job, plan);
  plan->shards = job_finish_shards(job, NULL, &plan->aggregation, plan->backward);
  plan->writes_total &= !job->later.count;
  options_exclude(plan->shards.recipe && options->runs, job_shard_option(job), "--runs");
  options_exclude(plan->shards.recipe && plan->reset != NONE, job_shard_option(job), "--reset");
}

int main(int argc, char **argv) {
  Job job;
  job_start(&job, COMMAND_SCAN, HELP);
  ScanPlan plan = {.plan = &job.plan};
  ScanOptions options = {0};
  for (int option;
       (option = getopt_long(argc, argv, "a:k:rx" SHARED_SHORT_OPTIONS, OPTIONS, NULL)) != -1;) {
    if (option == 'a')
      job_add_request(&job, optarg);
    else if (option == 'k')
      job_add_key(&job, optarg);
    else if (option == 'r')
      plan.backward = true;
    else if (option == 'x')
      options.exclusive = true;
    else if (option == OPTION_INIT)
      options.initial = optarg;
    else if (option == OPTION_OFFSETS)
      plan.writes_total = options.exclusive = options.only = true;
    else if (option == OPTION_ONLY)
      options.only = true;
    else if (option == OPTION_RESET)
      options.reset = operand_parse(&(const char *){optarg}, "", "", "--reset");
    else if (option == OPTION_RUNS)
      options.runs = true;
    else if (option == OPTION_WINDOW)
      options.window.rows = optarg;
    else if (option == OPTION_RANGE)
      options.window.range = optarg;
    else if (option == OPTION_WHOLE)
      options.window.whole = true;
    else if (option == OPTION_MIN_COUNT)
      options.window.min_count = option_count("--min-count", optarg);
    else
      options_take(&job, option, optarg);
  }
  if (options.reset.column.spelling)
    job_mention(&job, &options.reset);
  check_options(&job, &plan, &options);
  job.input.streams = true, job.plan.input.skips_bare = job.shards.partial;
  job_open(&job, argv + optind, (size_t)(argc - optind));
  plan_scan(&job, &plan, &options);
  /* A shard's totals are a reduction's state. */
  if (plan.shards.partial)
    run_reduce(&(ReducePlan){&job.plan, plan.aggregation, plan.shards, .backward = plan.backward,
                             .limit = NO_LIMIT});
  run_scan(&plan);
}
