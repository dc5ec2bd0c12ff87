/* greduce-by-key: one row of results for each group of records. */
#include "base/fatal.h"
#include "cli/job_aggregates.h"
#include "cli/job_input.h"
#include "cli/job_keys.h"
#include "cli/job_output.h"
#include "cli/job_shards.h"
#include "cli/options.h"

static const char HELP[] =
    "Usage: greduce-by-key [OPTION]... [FILE]...\n"
    "Write one row for each key: the key, then its results. Input need not be sorted.\n"
    "\n"
    "  greduce-by-key -G city -a count -a sum,mean,p99:amount orders.csv\n"
    "  greduce-by-key -G1 --top 10 access.log    # sort | uniq -c | sort -rn | head\n"
    "  greduce-by-key -t';' -G1 -a min,mean,max:2 -p1 --order key measurements.txt\n"
    "\n"
    "  -G, --group=COLS        the key: names, numbers or ranges; COL:n is equal by\n"
    "                          value. Without -G, the whole input is one group.\n"
    "  -a, --apply=OP[,OP...][:OPERAND[,OPERAND...]][=NAME]\n"
    "                          OP is count (the default), sum, prod, min, max, mean,\n"
    "                          var, sd, pvar, psd, skew, kurt, median, pNN, iqr, mad,\n"
    "                          first, last, mode, nunique, list, distinct, and, or,\n"
    "                          xor, argmin, argmax or offset; or on pairs, cov or\n"
    "                          corr. OPERAND is a column, or an expression in\n"
    "                          parentheses.\n"
    "  -a, --apply='(EXPR)=NAME'  a column computed from keys and results\n"
    "      --having=EXPR       write only the rows for which EXPR is true; it may\n"
    "                          name results\n"
    "  -f, --ignore-case       keys are equal whatever their case\n"
    "      --order=first|key   groups as they first appear (the default), or sorted\n"
    "      --runs              only neighbouring equal keys form a group\n"
    "      --top=N             the N groups whose first result is largest\n"
    "      --partial           write a shard's exact state; see gfilters-cluster(1)\n"
    "  -m, --merge             each FILE is such state, in the order of the shards\n";

enum { OPTION_ORDER = OPTION_OWN, OPTION_RUNS, OPTION_TOP };

static const struct option OPTIONS[] = {{"apply", required_argument, NULL, 'a'},
                                        {"ignore-case", no_argument, NULL, 'f'},
                                        {"merge", no_argument, NULL, 'm'},
                                        {"order", required_argument, NULL, OPTION_ORDER},
                                        {"runs", no_argument, NULL, OPTION_RUNS},
                                        /* As before --row-names. */
                                        {"r", no_argument, NULL, OPTION_RUNS},
                                        {"top", required_argument, NULL, OPTION_TOP},
                                        SHARED_LONG_OPTIONS,
                                        {0}};

static void check_top(const Job *job) {
  const Aggregate *first = job->aggregates;
  if (job->hides_aggregate ||
      (job->computed.size && !((Computed *)job->computed.bytes)->aggregates_before))
    fatal("--top compares the first result, which cannot be a computed column; pipe to gsort "
          "--limit");
  if (first->operation->gives == GIVES_TEXT)
    fatal("--top compares the first result, which cannot be a %s", first->operation->name);
  if (first->as_text && first->operation->gives == GIVES_OPERAND)
    fatal("--top compares the first result as a number, so its operand cannot be marked :s");
}

int main(int argc, char **argv) {
  static const char *const ORDERS[] = {"first", "key", NULL};
  Job job;
  job_start(&job, COMMAND_REDUCE, HELP);
  ReducePlan plan = {&job.plan, .limit = NO_LIMIT};
  KeyOptions keys = {0};
  bool by_key = false, runs = false;
  for (int option;
       (option = getopt_long(argc, argv, "a:fm" SHARED_SHORT_OPTIONS, OPTIONS, NULL)) != -1;) {
    if (option == 'a')
      job_add_request(&job, optarg);
    else if (option == 'f')
      keys.modifiers = "f";
    else if (option == 'm')
      plan.merges = job.merges = true;
    else if (option == OPTION_ORDER)
      by_key = option_choice("--order", optarg, ORDERS) == 1;
    else if (option == OPTION_RUNS)
      runs = true;
    else if (option == OPTION_TOP)
      plan.limit = option_count("--top", optarg);
    else
      options_take(&job, option, optarg);
  }
  if (runs && !job.group_list.size)
    fatal("--runs needs -G");
  options_exclude(runs && by_key, "--runs", "--order key");

  job.orders_groups = by_key;
  job.input.streams = runs, job.plan.input.skips_bare = true;
  job_open(&job, argv + optind, (size_t)(argc - optind));
  Aggregation *aggregation = &plan.aggregation;
  *aggregation = job_grouping(&job, &keys);
  if (by_key && job.group_count)
    plan.ordering = job_ordering(&job, &keys);
  job_set_aggregates(&job, "count");
  if (plan.limit != NO_LIMIT)
    check_top(&job);
  /* An empty file has no header for the one row to stand under. */
  if (job.layout->is_empty && input_expects_header(&job.input))
    plan.limit = 0;
  job_finish(&job, WRITE_GROUPS);
  aggregation->adjacent = runs, plan.shards = job.shards;
  aggregation_finish(aggregation, job.aggregates, job.aggregate_count,
                     (GroupNeeds){true, plan.limit != NO_LIMIT, reduce_streams(&plan),
                                  .may_join_keys = !plan.merges && !plan.shards.partial});
  plan.shards = job_finish_shards(&job, &keys, aggregation, false);
  run_reduce(&plan);
}
