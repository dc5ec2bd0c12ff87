/* -a and its expressions are refused in one line or give a plan that the engine can trust. The
 * first byte of an input chooses the command. */
#include "command.h"

Main gscan_main, greduce_by_key_main, grank_main;

static _Noreturn void check_aggregates(const Plan *plan, const Aggregate *aggregates,
                                       uint32_t count) {
  CHECK(count > 0);
  for (const Aggregate *aggregate = aggregates; aggregate < aggregates + count; aggregate++) {
    CHECK(aggregate->operation->commands & plan->command);
    CHECK(aggregate->column == NONE || aggregate->column < plan->input.columns.count);
    CHECK(aggregate->parameter_scale >= 0 && aggregate->parameter_scale <= 18);
    CHECK(!aggregate->parameter_scale ||
          aggregate->parameter <= POWERS_OF_TEN[aggregate->parameter_scale]);
  }
  finish_command(plan, count);
}

static _Noreturn void check_aggregation(const Aggregation *aggregation) {
  for (uint32_t k = 0; k < aggregation->key_count; k++)
    CHECK(aggregation->keys[k] < aggregation->plan->input.columns.count);
  check_aggregates(aggregation->plan, aggregation->aggregates, aggregation->aggregate_count);
}

void run_scan(const ScanPlan *scan) { check_aggregation(&scan->aggregation); }
void run_reduce(const ReducePlan *reduce) { check_aggregation(&reduce->aggregation); }
void run_rank(const RankPlan *rank) {
  check_aggregates(rank->plan, rank->methods, rank->method_count);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static Main *const COMMANDS[] = {gscan_main, greduce_by_key_main, grank_main};
  static const char *const OPTIONS[] = {"--apply=", "--apply=sum:(", "--group=", "--group=(",
                                        "--where=", "--out-type=",   NULL};
  if (size)
    run_command(COMMANDS[data[0] % 3], OPTIONS, data + 1, size - 1);
  return 0;
}
