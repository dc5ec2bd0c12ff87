#include "exec/executor.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/threads.h"

#include <stdlib.h>

enum {
  CPU_BATCH = 256 << 10, /* so that a batch's columns stay in the cache */
  CPU_BINARY_ROWS = 8192,
  GPU_BATCH = 8 << 20,            /* so that launches cost little beside the work */
  GPU_LEAST_GOOD_BATCH = 2 << 20, /* on a full card, fewer workers are better than less than this */
  GPU_WORKERS = 16,
  GPU_LEAST_WORKERS = 4, /* so that copies and kernels overlap on few cores */
  LEAST_BATCH = 1 << 10,
  HEADROOM = 16 << 10,
  /* A batch's columns may take this many times its bytes. */
  CPU_EXPANSION = 16,
  GPU_EXPANSION = 32,
  WORKERS_SHARE = 8, /* the workers together get one part in this of the memory */
  MAX_THREADS = 1024
};

size_t size_setting(const char *variable, size_t otherwise) {
  const char *text = getenv(variable);
  size_t size = text ? strtoull(text, NULL, 10) : 0;
  return size ? size : otherwise;
}

static size_t buffer_size(const Executor *executor) {
  return HEADROOM + executor->batch_size + executor->batch_size / 2;
}

static void touch_buffer(void *context, unsigned index) {
  Executor *executor = context;
  uint8_t *bytes = executor->buffers[index].bytes;
  for (size_t at = 0; at < buffer_size(executor); at += 4096)
    bytes[at] = 0;
}

static size_t buffer_stride(const Executor *executor) {
  return (buffer_size(executor) + PADDING + 4095) & -(size_t)4096;
}

Executor *executor_prepare(const Plan *plan, bool for_gpu, size_t memory_of_host) {
  Executor *executor = allocate(1, sizeof *executor);
  size_t threads = plan->resources.threads ? plan->resources.threads : usable_cores();
  threads = LESSER(threads, MAX_THREADS);
  size_t batch = for_gpu ? GPU_BATCH : CPU_BATCH, workers = threads;
  if (for_gpu)
    workers = size_setting("GFILTERS_GPU_WORKERS",
                           GREATER(LESSER(threads, GPU_WORKERS), GPU_LEAST_WORKERS));
  else if (plan->record_size)
    batch = LESSER(batch, CPU_BINARY_ROWS * (size_t)GREATER(plan->record_size, 8));
  size_t share = memory_of_host / WORKERS_SHARE / (for_gpu ? 1 : CPU_EXPANSION);
  workers = LESSER(workers, share / HEADROOM + 1);
  batch = GREATER(LESSER(batch, share / workers), LEAST_BATCH);

  *executor =
      (Executor){.plan = plan,
                 .workers = allocate(workers, sizeof(Worker)),
                 .worker_count = (unsigned)workers,
                 .coordinator.threads = (unsigned)LESSER(threads, memory_of_host / (4 << 20) + 1),
                 .buffers = allocate(workers, sizeof(ReadBuffer)),
                 .batch_size = LESSER(size_setting("GFILTERS_BATCH", batch), MAX_TABLE_RECORD)};
  if (for_gpu) {
    uint8_t *bytes = host_reserve(workers * buffer_stride(executor));
    for (size_t i = 0; i < workers; i++)
      executor->buffers[i].bytes = bytes + i * buffer_stride(executor);
  }
  return executor;
}

void executor_touch(Executor *executor) {
  run_threads(executor->worker_count, touch_buffer, executor);
}

void executor_abandon(Executor *executor) {
  host_release(executor->buffers[0].bytes, executor->worker_count * buffer_stride(executor));
  free(executor->buffers), free(executor->workers), free(executor);
}

static const Memory NOTES = {host_reserve, host_release, 8 << 10, 1 << 20, NULL};

static void open_worker(Executor *executor, Worker *worker, unsigned index, unsigned threads) {
  *worker = (Worker){.backend = executor->backend,
                     .threads = threads,
                     .scratch.memory = executor->backend->memory,
                     .executor = executor,
                     .notes.memory = &NOTES,
                     .index = index,
                     .fault = NO_FAULT};
  executor->backend->open_worker(worker);
}

static void *keep(Executor *executor, const void *host, size_t size) {
  return host ? worker_upload_to(&executor->coordinator, &executor->lasting, host, size) : NULL;
}

/* A number that was given with a point, in the spelling of the input. */
static Span keep_constant(Executor *executor, const char *text) {
  size_t size = strlen(text);
  char *copy = memcpy(allocate(size + 1, 1), text, size), *point = strchr(copy, '.');
  if (point)
    *point = (char)executor->plan->style.decimal;
  Span kept = span_of(keep(executor, copy, size), size);
  free(copy);
  return kept;
}

static void keep_plan(Executor *executor) {
  const Plan *plan = executor->plan;
  executor->style = keep(executor, &plan->style, sizeof plan->style);
  executor->plain_style =
      keep(executor, &(NumberStyle){.decimal = plan->style.decimal}, sizeof plan->style);
  executor->fields = keep(executor, plan->fields, plan->field_count * sizeof *plan->fields);
  executor->ordering = keep(executor, plan->ordering, plan->ordering ? plan->ordering->size : 0);
  executor->grouping = keep(executor, plan->grouping, plan->grouping ? plan->grouping->size : 0);
  executor->header =
      span_of(keep(executor, plan->header.bytes, plan->header.size), plan->header.size);
  size_t initial_size = plan->initial ? strlen(plan->initial) : 0;
  executor->initial = span_of(keep(executor, plan->initial, initial_size), initial_size);
  executor->zeros = keep(executor, &(uint64_t){0}, sizeof(uint64_t));
  executor->constants = allocate(plan->node_count, sizeof *executor->constants);
  for (uint32_t node = 0; node < plan->node_count; node++)
    if (plan->nodes[node].kind == NODE_CONSTANT)
      executor->constants[node] = keep_constant(executor, plan->nodes[node].constant);
  executor->backend->wait(&executor->coordinator);
}

void executor_start(Executor *executor, const Backend *backend, size_t memory) {
  executor->backend = backend;
  executor->lasting.memory = backend->memory;
  executor->memory = memory - memory / WORKERS_SHARE;
  if (executor->buffers[0].bytes) {
    backend->pin(executor->buffers[0].bytes, executor->worker_count * buffer_stride(executor));
    size_t share = memory / WORKERS_SHARE / GPU_EXPANSION;
    size_t workers =
        GREATER(share / LESSER(executor->batch_size, GPU_LEAST_GOOD_BATCH), GPU_LEAST_WORKERS);
    executor->worker_count = (unsigned)LESSER(executor->worker_count, workers);
    executor->batch_size =
        LESSER(executor->batch_size, GREATER(share / executor->worker_count, LEAST_BATCH));
  }
  executor->piece_size = executor->batch_size;
  open_worker(executor, &executor->coordinator, 0, executor->coordinator.threads);
  keep_plan(executor);
}

ReadBuffer *worker_buffer(Worker *worker) {
  Executor *executor = worker->executor;
  ReadBuffer *buffer = &executor->buffers[worker->index];
  if (!buffer->bytes)
    buffer->bytes = host_reserve(buffer_stride(executor));
  buffer->size = HEADROOM + executor->piece_size, buffer->headroom = HEADROOM;
  buffer->capacity = buffer_size(executor);
  return buffer;
}

void executor_note_output(Executor *executor, size_t piece_size, size_t output_size) {
  if (!executor->backend->is_gpu || output_size <= buffer_size(executor))
    return;
  size_t fitting = piece_size * (buffer_size(executor) / 16 * 15) / output_size;
  executor->piece_size =
      LESSER(executor->piece_size, GREATER(fitting, executor->batch_size / 16 + 1));
}

typedef struct {
  Executor *executor;
  void (*work)(Worker *worker, void *context);
  void *context;
} Shift;

static void run_worker(void *context, unsigned index) {
  Shift *shift = context;
  Worker *worker = &shift->executor->workers[index];
  if (!worker->backend)
    open_worker(shift->executor, worker, index, 1);
  shift->work(worker, shift->context);
  worker->backend->wait(worker);
}

void executor_run(Executor *executor, size_t workers, void (*work)(Worker *worker, void *context),
                  void *context) {
  executor->backend->wait(&executor->coordinator);
  run_threads((unsigned)LESSER(workers, executor->worker_count), run_worker,
              &(Shift){executor, work, context});
}

typedef struct {
  void (*work)(Worker *worker, size_t part, void *context);
  void *context;
  size_t count;
  atomic_size_t next;
} Parts;

static void run_parts(Worker *worker, void *context) {
  Parts *parts = context;
  for (size_t part; (part = parts->next++) < parts->count;) {
    worker_clear(worker);
    parts->work(worker, part, parts->context);
  }
}

void executor_for(Executor *executor, size_t count,
                  void (*work)(Worker *worker, size_t part, void *context), void *context) {
  executor_run(executor, count, run_parts,
               &(Parts){.work = work, .context = context, .count = count});
}
