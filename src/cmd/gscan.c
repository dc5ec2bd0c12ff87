/* gscan: running sums and other prefix scans. */
#include "base/quote.h"
#include "cli/job_aggregates.h"
#include "cli/job_keys.h"
#include "cli/job_shards.h"
#include "cli/options.h"

static const char HELP[] =
    "Usage: gscan [OPTION]... [FILE]...\n"
    "Append a running sum, or another running result, to each record.\n"
    "\n"
    "  seq 5 | gscan                                      # 1 3 6 10 15\n"
    "  gscan -G account -a sum:amount=balance orders.csv  # one for each account\n"
    "  gscan -a 'sum:(amount*qty)=revenue' orders.csv\n"
    "  gscan -B u32 --offsets < counts.bin > offsets.bin\n"
    "\n"
    "  -a, --apply=OP[,OP...][:OPERAND[,OPERAND...]][=NAME]\n"
    "                          OP is sum (the default), prod, min, max, mean, count,\n"
    "                          and, or, xor, first, last or delta. OPERAND is a\n"
    "                          column, or an expression in parentheses. If no column\n"
    "                          is named, each record is a value and is replaced.\n"
    "  -x, --exclusive         leave the current record out\n"
    "      --init=VALUE        start from VALUE\n"
    "  -r, --reverse           scan from the end\n"
    "  -G, --group=COLS        keep one running value for each key\n"
    "      --runs              with -G, start again whenever the key changes\n"
    "      --reset=COL         start again at each record whose COL is not 0\n"
    "      --offsets           write the exclusive sums alone, and then the total\n"
    "      --only              write the results alone\n"
    "      --partial           write a shard's totals as STATE; see gfilters-cluster(1)\n"
    "      --resume=STATE, --ahead=STATE  a shard before, or after, this one; may be\n"
    "                          repeated, in the order of the shards\n"
    "      --join              copy the FILEs, which are the outputs of the shards\n";

enum { OPTION_INIT = OPTION_OWN, OPTION_OFFSETS, OPTION_ONLY, OPTION_RESET, OPTION_RUNS };

static const struct option OPTIONS[] = {{"apply", required_argument, NULL, 'a'},
                                        {"exclusive", no_argument, NULL, 'x'},
                                        {"init", required_argument, NULL, OPTION_INIT},
                                        {"offsets", no_argument, NULL, OPTION_OFFSETS},
                                        {"only", no_argument, NULL, OPTION_ONLY},
                                        {"reset", required_argument, NULL, OPTION_RESET},
                                        {"reverse", no_argument, NULL, 'r'},
                                        {"runs", no_argument, NULL, OPTION_RUNS},
                                        SHARD_LONG_OPTIONS,
                                        SHARED_LONG_OPTIONS,
                                        {0}};

static void check_options(const Job *job, bool resets) {
  const Plan *plan = &job->plan;
  if (plan->runs && !job->group_list.count)
    fatal("--runs needs -G");
  options_exclude(plan->writes_total && job->group_list.count, "--offsets", "-G");
  options_exclude(plan->writes_total && resets, "--offsets", "--reset");
  options_exclude(plan->writes_total && plan->backward, "--offsets", "-r");
}

static void check_operations(const Plan *plan) {
  for (const Aggregate *aggregate = plan->aggregates;
       aggregate < plan->aggregates + plan->aggregate_count; aggregate++) {
    const char *name = aggregate->operation->name;
    bool adds = strcmp(name, "sum") == 0 || strcmp(name, "count") == 0;
    options_exclude(plan->writes_total && !adds, "--offsets", name);
    options_exclude(plan->exclusive && strcmp(name, "delta") == 0, "-x", name);
  }
}

static uint32_t reset_field(Job *job, const ColumnRef *column) {
  uint32_t field = job_field(job, column);
  if (job->plan.fields[field].type.kind == TYPE_BYTES)
    fatal("--reset: column %s holds bytes, not numbers", job->plan.field_names[field]);
  return field;
}

int main(int argc, char **argv) {
  Job job;
  job_start(&job, COMMAND_SCAN, HELP);
  Plan *plan = &job.plan;
  const char *initial = NULL;
  ColumnRef reset = {0};
  bool only = false;
  for (int option;
       (option = getopt_long(argc, argv, "a:rx" SHARED_SHORT_OPTIONS, OPTIONS, NULL)) != -1;) {
    if (option == 'a')
      job_add_request(&job, optarg);
    else if (option == 'r')
      plan->backward = true;
    else if (option == 'x')
      plan->exclusive = true;
    else if (option == OPTION_INIT)
      initial = optarg;
    else if (option == OPTION_OFFSETS)
      plan->writes_total = plan->exclusive = only = true;
    else if (option == OPTION_ONLY)
      only = true;
    else if (option == OPTION_RESET)
      reset = column_ref_parse(optarg, strlen(optarg), "", "--reset");
    else if (option == OPTION_RUNS)
      plan->runs = true;
    else
      options_take(&job, option, optarg);
  }
  if (reset.spelling)
    job_mention(&job, &reset);
  check_options(&job, reset.spelling);

  job_open(&job, argv + optind, (size_t)(argc - optind));
  job_set_grouping(&job, &(KeyOptions){0});
  job_set_aggregates(&job, "sum");
  check_operations(plan);
  if (initial)
    job_set_initial(&job, initial);
  if (reset.spelling)
    plan->reset_field = reset_field(&job, &reset);
  job_finish(&job, only || !job.mentions_column ? WRITE_RESULTS : WRITE_RECORDS);
  if (job_finish_shards(&job, NULL)->partial)
    run_reduce(plan);
  run_scan(plan);
}
