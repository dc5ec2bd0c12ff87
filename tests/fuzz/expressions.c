/* An expression, wherever it stands, is refused in one line or gives calls whose arguments have the
 * types that their steps take. The first byte of an input chooses the command. */
#include "command.h"

Main gscan_main, greduce_by_key_main, grank_main, gsort_main;

void run_scan(const ScanPlan *scan) {
  finish_command(scan->aggregation.plan, scan->aggregation.aggregate_count);
}
void run_reduce(const ReducePlan *reduce) {
  finish_command(reduce->plan, reduce->aggregation.aggregate_count);
}
void run_rank(const RankPlan *rank) { finish_command(rank->plan, rank->method_count); }
void run_sort(const SortPlan *sort) {
  finish_command(sort->plan, sort->writes_index + sort->writes_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static Main *const COMMANDS[] = {gscan_main, greduce_by_key_main, grank_main, gsort_main};
  static const char *const OPTIONS[] = {
      "--apply=",  "--having=",  "--where=", "--where=a",
      "--select=", "--select=(", "--group=", "--time-format=%d/%m/%Y",
      "--key=(",   NULL};
  if (size)
    run_command(COMMANDS[data[0] % 4], OPTIONS, data + 1, size - 1);
  return 0;
}
