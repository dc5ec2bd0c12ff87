/* Writing the groups of --runs as they end. Workers take turns at one table, and each writes the
 * groups that its batch has ended. Groups with collections must be sorted first, so they go through
 * a hash aggregate and are written while the stream pauses. */
#include "ops/reduce/adjacent.h"

#include "exec/device.h"
#include "exec/output.h"
#include "exec/stream.h"
#include "ops/reduce/hash_aggregate.h"
#include "ops/reduce/output.h"

typedef struct {
  const ReducePlan *plan;
  Stream stream;
  /* Without collections. */
  Table *table;
  Sequencer folding;
  Writer *writer;
  uint64_t first_number;
  /* With them. The first bad record waits until the groups before it are written. */
  HashAggregate *groups;
  _Atomic bool is_full;
  FirstDiagnostic failure;
} Adjacent;

/* Gives the groups that have ended. Where many workers wait for their turns, each first folds its
 * batch by itself, so that its turn takes a step for each group and not for each record. */
static Snapshot fold_in_turn(Adjacent *job, const Batch *batch, const Lifted *lifted) {
  Worker *worker = batch->worker;
  Table *own = NULL;
  if (!lifted->aggregation->ordered && worker_has_many_peers(worker))
    table_add(own = table_open(lifted->aggregation, worker, false), lifted, MATCH_ADJACENT);
  sequencer_wait(&job->folding, batch->piece.sequence);
  if (own)
    table_absorb(job->table, worker, own), table_tidy(job->table, worker);
  else
    table_add(job->table, lifted, MATCH_ADJACENT);
  Snapshot finished = table_take_finished(job->table, worker);
  worker->backend->wait(worker);
  if (batch->is_last_slice)
    sequencer_pass(&job->folding);
  return finished;
}

static void fold_and_write(Batch *batch, void *context) {
  Adjacent *job = context;
  GroupBatch prepared;
  if (!group_batch_prepare(job->plan, batch, &prepared))
    return;
  FinalStates states = {batch->worker, &job->plan->aggregation,
                        .snapshot = fold_in_turn(job, batch, prepared.bands.each)};
  Bytes bytes = print_groups(job->plan, &states, false, &batch->diagnostic);
  write_bytes(job->writer, batch->worker, job->first_number + batch->piece.sequence, bytes,
              batch->is_last_slice && !batch->diagnostic.kind);
  if (batch->diagnostic.kind)
    diagnose(batch->plan, &batch->diagnostic);
}

static void write_in_workers(Adjacent *job, Executor *executor) {
  job->table = table_open(&job->plan->aggregation, &executor->coordinator, false);
  for (; stream_run(&job->stream, executor); executor = gpu_if_ready())
    table_move(job->table, &executor->coordinator, &gpu_if_ready()->coordinator);
  write_groups(job->plan, executor, &(Groups){job->table, table_groups(job->table), NULL});
}

static void collect_batch(Batch *batch, void *context) {
  Adjacent *job = context;
  GroupBatch prepared;
  if (!group_batch_prepare(job->plan, batch, &prepared))
    return;
  if (hash_aggregate_add(job->groups, batch, &prepared)) {
    job->is_full = true;
    stream_pause(&job->stream);
  }
  if (batch->diagnostic.kind) {
    diagnostic_offer(&job->failure, batch->piece.sequence, &batch->diagnostic);
    stream_pause(&job->stream);
  }
}

/* A worker that waits for a pipe cannot pause, so a pipe is read a batch at a time. */
static void write_in_pauses(Adjacent *job, Executor *executor) {
  Stream *stream = &job->stream;
  job->groups = hash_aggregate_open(job->plan, executor);
  /* Opening the next input may wait or fail, so the groups so far are written first. */
  for (const Source *source; (source = stream_source(stream));) {
    if (source->is_file)
      stream_run_files(stream, executor);
    else
      stream_step(stream, executor, &executor->coordinator);
    bool is_full = atomic_exchange(&job->is_full, false);
    if (!hash_aggregate_write_ended(job->groups) && is_full)
      hash_aggregate_make_room(job->groups);
    diagnose_first(job->plan->plan, &job->failure);
  }
  hash_aggregate_write(job->groups, stream->rows);
}

void reduce_adjacent(const ReducePlan *plan, Executor *executor, double cost) {
  static Adjacent job;
  bool collects = collection_count(&plan->aggregation);
  job = (Adjacent){.plan = plan, .writer = output_streaming_writer()};
  job.first_number = writer_next(job.writer);
  stream_open(&job.stream, plan->plan, collects ? collect_batch : fold_and_write, &job);
  job.stream.eager = true, job.stream.costs.estimate = collects ? 0 : cost;
  (collects ? write_in_pauses : write_in_workers)(&job, executor);
}
