/* grank: the rank of each record, with the records left in their order. */
#include "base/fatal.h"
#include "cli/job_aggregates.h"
#include "cli/job_input.h"
#include "cli/job_keys.h"
#include "cli/job_output.h"
#include "cli/job_shards.h"
#include "cli/options.h"

static const char HELP[] =
    "Usage: grank [OPTION]... [FILE]...\n"
    "Append to each record its rank. Records keep their order.\n"
    "\n"
    "  grank -k score:r results.csv                             # the highest is 1\n"
    "  grank -G city -k amount:r -a dense --limit 3 orders.csv  # each city's top 3\n"
    "  printf '30\\n10\\n20\\n' | grank                            # 3 1 2\n"
    "\n"
    "  -k, --key=COL[:MODS]    rank by COL; may be repeated. It is a number unless\n"
    "                          MODS, which are gsort's, say otherwise: s is text, t a\n"
    "                          time, r descending. If no column is named, each record\n"
    "                          is a value and is replaced.\n"
    "  -r, --reverse           every key descends\n"
    "  -G, --group=COLS        rank within each group\n"
    "  -a, --apply=METHOD[,METHOD...][=NAME]\n"
    "                          min (the default), dense, ordinal, max, average,\n"
    "                          percent, cume or ntileN\n"
    "  -a, --apply='(EXPR)=NAME'  a column computed from the record and ranks\n"
    "      --having=EXPR       write only the rows for which EXPR is true; it may\n"
    "                          name results\n"
    "      --limit=N           keep the records ranked N or better\n"
    "      --only              write the ranks alone\n"
    "      --bits=LO:HI        rank a binary integer by bits LO to HI - 1\n"
    "      --locale=NAME       order text as that locale does, not by bytes\n"
    "      --partial           write a shard's keys as STATE; see gfilters-cluster(1)\n"
    "      --resume=STATE, --ahead=STATE  a shard before, or after, this one; may be\n"
    "                          repeated, in the order of the shards\n"
    "      --join              copy the FILEs, which are the outputs of the shards\n";

enum { OPTION_BITS = OPTION_OWN, OPTION_LIMIT, OPTION_LOCALE, OPTION_ONLY };

static const struct option OPTIONS[] = {{"apply", required_argument, NULL, 'a'},
                                        {"bits", required_argument, NULL, OPTION_BITS},
                                        {"key", required_argument, NULL, 'k'},
                                        {"limit", required_argument, NULL, OPTION_LIMIT},
                                        {"locale", required_argument, NULL, OPTION_LOCALE},
                                        {"only", no_argument, NULL, OPTION_ONLY},
                                        {"reverse", no_argument, NULL, 'r'},
                                        SHARD_LONG_OPTIONS,
                                        SHARED_LONG_OPTIONS,
                                        {0}};

int main(int argc, char **argv) {
  Job job;
  job_start(&job, COMMAND_RANK, HELP);
  KeyOptions keys = {.numeric = true};
  RankPlan plan = {&job.plan, .limit = NO_LIMIT};
  bool only = false;
  for (int option;
       (option = getopt_long(argc, argv, "a:k:r" SHARED_SHORT_OPTIONS, OPTIONS, NULL)) != -1;) {
    if (option == 'a')
      job_add_request(&job, optarg);
    else if (option == 'k')
      job_add_key(&job, optarg);
    else if (option == 'r')
      keys.reverse = true;
    else if (option == OPTION_BITS)
      keys.bits = optarg;
    else if (option == OPTION_LIMIT)
      plan.limit = option_count("--limit", optarg);
    else if (option == OPTION_LOCALE)
      keys.locale = optarg;
    else if (option == OPTION_ONLY)
      only = true;
    else
      options_take(&job, option, optarg);
  }

  job_open(&job, argv + optind, (size_t)(argc - optind));
  plan.ordering = job_ordering(&job, &keys);
  job_set_aggregates(&job, "min");
  plan.methods = job.aggregates, plan.method_count = job.aggregate_count;
  const char *first = plan.methods->operation->name;
  if (plan.limit != NO_LIMIT && (!strcmp(first, "percent") || !strcmp(first, "cume")))
    fatal("--limit counts by the first method, and %s is never above 1; put min first", first);
  job_finish(&job, only || !job.mentions_column ? WRITE_RESULTS : WRITE_RECORDS);
  plan.shards = job_finish_shards(&job, &keys, NULL, false);
  for (uint32_t i = 0; plan.shards.recipe && i < plan.ordering->key_count; i++)
    options_exclude(plan.ordering->keys[i].kind == KEY_RANDOM, job_shard_option(&job),
                    "a random order");
  run_rank(&plan);
}
