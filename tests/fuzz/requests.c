/* -a and its expressions are refused in one line or give a plan that the engine can trust. The
 * first byte of an input chooses the command. */
#include "command.h"

#include "cli/expression.h"

Main gscan_main, greduce_by_key_main, grank_main;

static void check_constant(const char *constant) {
  Number number = number_parse_any(&(NumberStyle){.decimal = '.'},
                                   span_of((const uint8_t *)constant, strlen(constant)));
  CHECK(number.kind <= NUMBER_INFINITE && number_is_within_limits(number));
}

static _Noreturn void check_aggregates(const Plan *plan) {
  for (uint32_t k = 0; k < plan->node_count; k++) {
    const Node *node = &plan->nodes[k];
    if (node->kind == NODE_FIELD)
      CHECK(node->field < plan->field_count);
    else if (node->kind == NODE_CONSTANT)
      check_constant(node->constant);
    else
      CHECK(node->spelling && node->left < k && (node->right < k || node->right == NONE));
  }
  CHECK(plan->aggregate_count > 0);
  for (const Aggregate *aggregate = plan->aggregates;
       aggregate < plan->aggregates + plan->aggregate_count; aggregate++) {
    CHECK(aggregate->operation->commands & plan->command);
    CHECK(aggregate->node == NONE || aggregate->node < plan->node_count);
    CHECK(aggregate->parameter_scale >= 0 && aggregate->parameter_scale <= 18);
    CHECK(!aggregate->parameter_scale ||
          aggregate->parameter <= POWERS_OF_TEN[aggregate->parameter_scale]);
  }
  finish_command(plan);
}

void run_scan(const Plan *plan) { check_aggregates(plan); }
void run_reduce(const Plan *plan) { check_aggregates(plan); }
void run_rank(const Plan *plan) { check_aggregates(plan); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static Main *const COMMANDS[] = {gscan_main, greduce_by_key_main, grank_main};
  static const char *const OPTIONS[] = {"--apply=", "--apply=sum:(",
                                        "--group=", "--out-type=", NULL};
  if (size)
    run_command(COMMANDS[data[0] % 3], OPTIONS, data + 1, size - 1);
  return 0;
}
