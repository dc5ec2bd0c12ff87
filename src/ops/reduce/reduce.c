/* greduce-by-key. Batches go into a hash aggregate, which is written at the end. Under --runs
 * groups are written as they end instead, unless all must be seen first. */
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stream.h"
#include "ops/reduce/adjacent.h"
#include "ops/reduce/hash_aggregate.h"

/* A core's seconds for a byte of input. */
static const double FOLD_COST = 1.2e-9, COLLECT_COST = 2.5e-9;

/* And for a record, merging included, where the groups are too many for its cache. */
static const double SCATTERED_RECORD_COST = 200e-9;

/* Merging and writing many groups, as a multiple of reading them. */
static const double MERGING_WORK = 0.6;

enum {
  LEAST_USUAL_RECORD = 8,
  USUAL_FIELDS = 6, /* in a record; more make it longer, and a byte no dearer */
  MANY_GROUPS = 1 << 15,
  CARD_FOR_A_VALUE = 210 /* bytes of a GPU's budget that a collected value needs */
};

typedef struct {
  const ReducePlan *plan;
  HashAggregate *groups;
  Stream stream;
  _Atomic bool is_full;
} Reduce;

/* Tells the stream what the number of groups means for the cost of the job. */
static void revise_costs(Reduce *reduce, const Batch *batch) {
  Stream *stream = &reduce->stream;
  size_t groups = hash_aggregate_groups(reduce->groups), rows = batch->rows.count;
  if (stream->costs.worst && stream->pause_at == FIRST_BATCH_ONLY && groups > rows / 4 * 3)
    stream->costs.found = SCATTERED_RECORD_COST * (double)rows / (double)batch->piece.size;
  if (groups >= (size_t)MANY_GROUPS * batch->worker->peers && !stream->costs.later_work)
    stream->costs.later_work = MERGING_WORK;
}

static void reduce_batch(Batch *batch, void *context) {
  Reduce *reduce = context;
  GroupBatch prepared;
  if (!group_batch_prepare(reduce->plan, batch, &prepared))
    return;
  stream_check(&reduce->stream, batch);
  if (hash_aggregate_add(reduce->groups, batch, &prepared)) {
    reduce->is_full = true;
    stream_pause(&reduce->stream);
  }
  if (!reduce->plan->aggregation.adjacent)
    revise_costs(reduce, batch);
}

static void read_records(Reduce *reduce, Executor *executor) {
  while (stream_run(&reduce->stream, executor)) {
    if (atomic_exchange(&reduce->is_full, false))
      hash_aggregate_make_room(reduce->groups);
    else
      hash_aggregate_move(reduce->groups, executor = gpu_if_ready());
  }
}

/* Collected values that outgrow a card are finished by the CPU, which is then quicker alone. */
static Executor *choose_reducing_executor(const ReducePlan *plan, double cost) {
  size_t collections = collection_count(&plan->aggregation);
  if (!collections)
    return choose_first_executor(cost, 1);
  size_t held = reduce_streams(plan) ? 0 : collections * CARD_FOR_A_VALUE;
  Executor *executor = choose_holding_executor(cost, 1, 0, held);
  return executor ? executor : cpu_executor();
}

void run_reduce(const ReducePlan *plan) {
  output_open(plan->plan);
  const Aggregation *aggregation = &plan->aggregation;
  uint32_t collections = collection_count(aggregation);
  bool needs_host = aggregation->needs_host || (plan->ordering && plan->ordering->needs_host);
  double cost =
      needs_host || plan->merges ? 0 : FOLD_COST + LESSER(collections, USUAL_FIELDS) * COLLECT_COST;
  Executor *executor = choose_reducing_executor(plan, cost);
  if (reduce_streams(plan)) {
    reduce_adjacent(plan, executor, cost);
    output_finish();
  }
  static Reduce reduce;
  reduce = (Reduce){.plan = plan, .groups = hash_aggregate_open(plan, executor)};
  stream_open(&reduce.stream, plan->plan, reduce_batch, &reduce);
  reduce.stream.costs.estimate = collections ? 0 : cost;
  if (aggregation->key_count && !aggregation->adjacent)
    reduce.stream.costs.worst = SCATTERED_RECORD_COST / LEAST_USUAL_RECORD;
  if (plan->merges)
    reduce.stream.rows = hash_aggregate_read_states(reduce.groups);
  else
    read_records(&reduce, executor);
  hash_aggregate_write(reduce.groups, reduce.stream.rows);
  output_finish();
}
