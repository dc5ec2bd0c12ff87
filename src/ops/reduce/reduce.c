/* greduce-by-key. Each worker folds its batches into a table of its own, and the tables are merged
 * at the end. Where the order of batches matters, the workers take turns at one table instead.
 * Whenever memory is full, all that it holds moves to a ExternalAggregate. */
#include "aggregate/table_private.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stream.h"
#include "ops/reduce/hash_aggregate.h"
#include "ops/reduce/output.h"

/* A core's seconds for a byte of input. */
static const double FOLD_COST = 1.2e-9, COLLECT_COST = 2.5e-9;

/* And for a record, merging included, where the groups are too many for its cache. */
static const double SCATTERED_RECORD_COST = 200e-9;

/* A backward scan's totals count their records down from here. */
static const uint64_t LAST_INDEX = (uint64_t)1 << 61;

/* Merging and writing many groups, as a multiple of reading them. */
static const double MERGING_WORK = 0.6;

enum {
  LEAST_USUAL_RECORD = 8,
  MANY_GROUPS = 1 << 15,
  BYPASS_LENGTH = 16 /* in tables' worth of rows */
};

typedef enum {
  WRITES_AT_END,
  WRITES_IN_WORKERS, /* each batch writes the runs that it ends */
  WRITES_IN_PAUSES   /* runs with collections, which are written while the workers rest */
} Writing;

typedef struct {
  const Plan *plan;
  const Accumulators *accumulators;
  HashAggregate hash;
  Stream stream;
  Sequencer folding;
  _Atomic bool is_full;

  Writing writing;
  Writer *writer;
  uint64_t first_number;
  /* WRITES_IN_PAUSES: the first bad record, which waits until the runs before it are written. */
  Diagnostic diagnostic;
  Source bad_source;
  uint64_t rows_folded;

  /* Where full tables hardly combined any rows, batches go straight to the partitions for a while.
   */
  bool bypasses;
  uint64_t rows_spilled, bypass_end;
} Reduce;

static Collect *plan_collecting(const Reduce *reduce, const Batch *batch, Vector *vectors) {
  const Accumulators *accumulators = reduce->accumulators;
  Collect *jobs = TAKE_ON_HOST(batch->worker, Collect, collection_count(accumulators));
  for (uint32_t i = 0; i < collection_count(accumulators); i++) {
    const Accumulator *accumulator = &accumulators->accumulators[accumulators->folded + i];
    Vector *vector = &vectors[accumulator->vector];
    jobs[i] = (Collect){.order = (CollectOrder)(accumulator->kind - ACCUMULATOR_SORTED),
                        .values = vector_values(vector),
                        .type = vector->type,
                        .style = vector->style,
                        .first_index = batch->first_row};
    if (accumulator->numeric && vector->type.kind == TYPE_TEXT)
      jobs[i].numbers = vector_numbers(vector, pick_use(reduce->plan, accumulator));
  }
  return jobs;
}

/* Keys that are written as numbers must be numbers. */
static void check_keys(const Plan *plan, Vector *vectors) {
  for (uint32_t i = 0; i < plan->group_count; i++) {
    Vector *key = &vectors[vector_of_field(plan, plan->group_fields[i])];
    if (key->type.kind == TYPE_TEXT && type_is_numeric(plan->output.columns[i].type))
      vector_numbers(key, USE_ARITHMETIC);
  }
}

/* Products cannot be combined, so once some are spilled, each later factor is spilled by itself. */
static uint32_t *keep_apart(Table *table, Worker *worker, Keys keys, size_t count) {
  uint32_t *groups = TAKE(worker, uint32_t, count), *new_counts = TAKE(worker, uint32_t, count);
  for (size_t i = 0; i < count; i++)
    new_counts[i] = (uint32_t)i + 1;
  table_make_room(table, worker, table->rows + count);
  EACH(worker, Settle, count, .states = table->states, .keys = keys.texts, .new_counts = new_counts,
       .last_old = (uint32_t)table->rows - 1, .groups = groups);
  PRODUCE(worker, KeepTexts, count, &table->texts,
          .states = {(uint64_t *)state_text(table->states, table->rows, 0), table->states.stride});
  table->rows += count;
  return groups;
}

static const uint32_t *fold_into(const Reduce *reduce, Table *table, const Lifting *lifted,
                                 Keys keys, size_t count) {
  Worker *worker = lifted->worker;
  const uint32_t *groups = NULL;
  size_t rows = table->rows;
  if (reduce->plan->runs)
    groups = table_find_runs(table, worker, keys, count);
  else if (reduce->plan->group_count && reduce->accumulators->ordered && reduce->hash.has_spilled)
    groups = keep_apart(table, worker, keys, count);
  else if (reduce->plan->group_count)
    groups = table_find(table, worker, keys, count);
  /* A table meets batches in order, so only a new group can have its first record in this one. */
  bool adds_groups = table->rows > rows;
  if (adds_groups)
    accumulators_lift_spellings(lifted);
  Fold fold = table_plan_fold(table, worker, lifted->feeds, count);
  fold.groups = groups;
  if (!adds_groups)
    fold.parts += reduce->accumulators->first_only,
        fold.part_count -= reduce->accumulators->first_only;
  table_fold(table, worker, lifted->feeds, &fold);
  return groups;
}

/* So that the turn at the shared table takes a step for each run, and not for each record. */
static bool folds_runs_ahead(const Reduce *reduce, const Worker *worker) {
  return reduce->writing == WRITES_IN_WORKERS && !reduce->accumulators->ordered &&
         worker_has_many_peers(worker);
}

/* `ahead` is open if the batch has been folded into it already. */
static const uint32_t *fold_batch(Reduce *reduce, const Lifting *lifted, Keys keys, size_t count,
                                  Table *ahead) {
  Worker *worker = lifted->worker;
  Table *table = hash_aggregate_table(&reduce->hash, worker);
  size_t size = table_size(table), rows = table->rows;
  const uint32_t *groups = ahead->accumulators ? table_absorb(table, worker, ahead)
                                               : fold_into(reduce, table, lifted, keys, count);
  table_tidy(table, worker);
  reduce->hash.table_bytes += table_size(table) - size;
  reduce->hash.groups += table->rows - rows;
  if (rows < MANY_GROUPS && table->rows >= MANY_GROUPS && !reduce->plan->runs)
    reduce->stream.later_work = MERGING_WORK;
  return groups;
}

static void pause_for_room(Reduce *reduce) {
  reduce->is_full = true;
  stream_pause(&reduce->stream);
}

static void bypass_tables(Reduce *reduce, const Batch *batch, const Lifting *lifted, Keys keys,
                          const Collect *jobs) {
  Worker *worker = batch->worker;
  size_t count = batch->rows.count;
  Table table;
  table_open(&table, reduce->accumulators, worker, false);
  const uint32_t *groups = fold_into(reduce, &table, lifted, keys, count);
  HashAggregate *hash = &reduce->hash;
  hash_aggregate_collect(hash, worker, batch->piece.sequence, &table, jobs, groups, count);
  state_partitions_add(&hash->partitions, worker, &table);
  if (batch->first_row + count >= reduce->bypass_end || hash_aggregate_is_full(hash))
    pause_for_room(reduce);
}

static void write_finished(Reduce *reduce, const Batch *batch, Snapshot finished,
                           Diagnostic *diagnostic) {
  Finishing finishing = {
      .worker = batch->worker, .accumulators = reduce->accumulators, .snapshot = finished};
  Bytes bytes = print_groups(&finishing, diagnostic);
  write_bytes(reduce->writer, batch->worker, reduce->first_number + batch->piece.sequence, bytes,
              !diagnostic->kind);
  if (diagnostic->kind)
    diagnose(reduce->plan, diagnostic);
}

/* Cuts the batch to nothing if an earlier one had a bad record. */
static void stop_at_bad_record(Reduce *reduce, Batch *batch, const Diagnostic *diagnostic) {
  if (reduce->diagnostic.kind) {
    batch->rows.count = 0;
  } else if (diagnostic->kind) {
    reduce->diagnostic = *diagnostic, reduce->bad_source = *batch->source;
    reduce->diagnostic.source = &reduce->bad_source;
    stream_pause(&reduce->stream);
  }
  reduce->rows_folded += batch->rows.count;
}

static void reduce_batch(Batch *batch, void *context) {
  Reduce *reduce = context;
  const Plan *plan = reduce->plan;
  Worker *worker = batch->worker;
  const Rows *rows = &batch->rows;
  Vector *vectors = TAKE_ON_HOST(worker, Vector, vector_count(plan));
  vectors_evaluate(worker, rows, vectors);
  Lifting lifted = {.accumulators = reduce->accumulators,
                    .worker = worker,
                    .vectors = vectors,
                    .count = rows->count,
                    .first = plan->backward ? LAST_INDEX - batch->first_row : batch->first_row,
                    .step = plan->backward ? UINT64_MAX : 1};
  accumulators_lift(&lifted);
  Collect *collecting = plan_collecting(reduce, batch, vectors);
  Keys keys = plan->group_count ? keys_of_rows(worker, rows) : (Keys){0};
  if (plan->command == COMMAND_REDUCE)
    check_keys(plan, vectors);
  Diagnostic diagnostic = {0};
  if (batch_has_fault(batch, &diagnostic) && reduce->writing == WRITES_AT_END)
    stream_fail(&reduce->stream, batch, &diagnostic);
  if (reduce->bypasses) {
    bypass_tables(reduce, batch, &lifted, keys, collecting);
    return;
  }

  HashAggregate *hash = &reduce->hash;
  Table ahead = {0};
  if (folds_runs_ahead(reduce, worker)) {
    table_open(&ahead, reduce->accumulators, worker, false);
    fold_into(reduce, &ahead, &lifted, keys, rows->count);
  }
  if (hash->shares_table)
    sequencer_wait(&reduce->folding, batch->piece.sequence);
  if (reduce->writing == WRITES_IN_PAUSES)
    stop_at_bad_record(reduce, batch, &diagnostic);
  const uint32_t *groups = fold_batch(reduce, &lifted, keys, rows->count, &ahead);
  Snapshot finished = {0};
  if (reduce->writing == WRITES_IN_WORKERS)
    finished = table_take_finished(hash_aggregate_table(hash, worker), worker);
  if (hash->shares_table) {
    worker->backend->wait(worker);
    sequencer_pass(&reduce->folding);
  }
  hash_aggregate_collect(hash, worker, batch->piece.sequence, &hash->tables[worker->index],
                         collecting, groups, rows->count);
  if (reduce->writing == WRITES_IN_WORKERS)
    write_finished(reduce, batch, finished, &diagnostic);
  else if (hash_aggregate_is_full(hash))
    pause_for_room(reduce);
}

static void make_room(Reduce *reduce) {
  HashAggregate *hash = &reduce->hash;
  uint64_t rows = reduce->stream.rows, taken = rows - reduce->rows_spilled;
  bool has_room = hash_aggregate_spill_values(hash) || reduce->bypasses;
  if (!has_room) {
    if (hash->groups > taken / 4 * 3 && hash_aggregate_uses_partitions(hash))
      reduce->bypass_end = rows + BYPASS_LENGTH * taken;
    hash_aggregate_spill(hash);
  }
  if (!has_room || reduce->bypasses)
    reduce->rows_spilled = rows;
  reduce->bypasses = rows < reduce->bypass_end;
}

/* A first batch whose keys hardly repeat tells enough to spare the stream its timing of the CPU,
 * and the moving of the large tables which that leaves. */
static void move_if_keys_scatter(Reduce *reduce) {
  const Plan *plan = reduce->plan;
  HashAggregate *hash = &reduce->hash;
  Stream *stream = &reduce->stream;
  uint64_t size = inputs_size(plan->inputs);
  if (!plan->group_count || plan->runs || !stream->cost || size == UNKNOWN_SIZE ||
      !gpu_would_pay(plan, SCATTERED_RECORD_COST * (double)size / LEAST_USUAL_RECORD, size,
                     false) ||
      !stream_step(stream, &hash->executor->coordinator) || hash->groups <= stream->rows / 4 * 3)
    return;
  Executor *executor = choose_stream_executor(
      plan, SCATTERED_RECORD_COST * (double)stream->rows / (double)stream->bytes, 1);
  if (executor != hash->executor)
    hash_aggregate_move(hash, executor);
}

/* The host is no slower than a GPU that must send it every group again and again. */
static bool returns_to_cpu(const Reduce *reduce) {
  return reduce->hash.executor->backend->is_gpu && reduce->plan->resources.device == DEVICE_AUTO &&
         !collection_count(reduce->accumulators);
}

static void return_to_cpu(HashAggregate *hash) {
  Executor *cpu = hash->external.executor;
  if (hash->table_bytes > cpu->memory / 2)
    hash_aggregate_spill(hash);
  hash_aggregate_move(hash, cpu);
}

static void read_records(Reduce *reduce) {
  move_if_keys_scatter(reduce);
  while (stream_run(&reduce->stream, reduce->hash.executor)) {
    if (!atomic_exchange(&reduce->is_full, false)) {
      hash_aggregate_move(&reduce->hash, gpu_if_ready());
      reduce->bypasses = false, reduce->bypass_end = 0;
    } else if (returns_to_cpu(reduce)) {
      reduce->stream.cost = 0, reduce->stream.awaits_gpu = false;
      return_to_cpu(&reduce->hash);
    } else {
      make_room(reduce);
    }
  }
}

/* A worker that waits for a pipe cannot pause, so a pipe is read a batch at a time. */
static void read_and_write_runs(Reduce *reduce) {
  HashAggregate *hash = &reduce->hash;
  Stream *stream = &reduce->stream;
  for (size_t end = stream->end_input; stream_source(stream); stream->end_input = end) {
    /* Opening the next input may wait or fail, so the runs so far are written first. */
    stream->end_input = stream->next_input;
    if (stream->reader.source->seekable)
      stream_run(stream, hash->executor);
    else
      stream_step(stream, &hash->executor->coordinator);
    bool is_full = atomic_exchange(&reduce->is_full, false);
    if (!hash_aggregate_write_runs(hash, reduce->rows_folded) && is_full)
      hash_aggregate_spill(hash);
    if (reduce->diagnostic.kind)
      diagnose(reduce->plan, &reduce->diagnostic);
  }
}

static Writing choose_writing(const Plan *plan, const Accumulators *accumulators) {
  if (!plan->runs || plan->limit != NO_LIMIT || plan->partial || plan->merges)
    return WRITES_AT_END;
  return collection_count(accumulators) ? WRITES_IN_PAUSES : WRITES_IN_WORKERS;
}

void run_reduce(const Plan *plan) {
  output_open(plan);
  static Reduce reduce;
  const Accumulators *accumulators = accumulators_plan(plan, plan->command == COMMAND_REDUCE);
  reduce = (Reduce){
      .plan = plan, .accumulators = accumulators, .writing = choose_writing(plan, accumulators)};
  uint32_t collections = collection_count(accumulators);
  double cost =
      accumulators->needs_host || plan->merges ? 0 : FOLD_COST + collections * COLLECT_COST;
  hash_aggregate_open(&reduce.hash, accumulators, choose_stream_executor(plan, cost, 1),
                      plan->runs || accumulators->ordered);
  Stream *stream = &reduce.stream;
  stream_open(stream, plan, reduce_batch, &reduce);
  stream->skips_bare = true, stream->eager = reduce.writing != WRITES_AT_END;
  stream->cost = collections ? 0 : cost;
  if (stream->eager)
    reduce.writer = output_streaming_writer(), reduce.first_number = writer_next(reduce.writer);
  if (plan->merges)
    stream->rows = external_state_files(&reduce.hash.external);
  else if (reduce.writing == WRITES_IN_PAUSES)
    read_and_write_runs(&reduce);
  else
    read_records(&reduce);
  hash_aggregate_write(&reduce.hash, stream->rows);
  output_finish();
}
