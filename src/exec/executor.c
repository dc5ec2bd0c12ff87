/* Sizing a device's workers, and handing them work. */
#include "exec/executor.h"

#include "base/fatal.h"
#include "base/pages.h"
#include "base/spin.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  CPU_BATCH = 256 << 10, /* so that a batch's columns stay in the cache */
  CPU_BINARY_ROWS = 8192,
  CPU_BYTES_FOR_A_COLUMN = 128,   /* so that a wide batch has rows enough to repay each call */
  GPU_LEAST_GOOD_BATCH = 2 << 20, /* on a full card, fewer workers are better than less than this */
  GPU_WORKERS = 16,
  GPU_LEAST_WORKERS = 4, /* so that copies and kernels overlap on few cores */
  LEAST_BATCH = 1 << 10,
  /* A batch's columns usually take up to this many times its bytes. */
  CPU_EXPANSION = 16,
  GPU_EXPANSION = 32,
  GREATEST_EXPANSION = 256, /* beyond which a batch is sliced, whatever the memory */
  LEAST_SCRATCH_LIMIT = 256 << 10,
  /* A slice takes several times this for a column whatever its rows, beside its batch's scratch. */
  LEAST_LIMIT_FOR_A_COLUMN = 256,
  WORKERS_PART = 8, /* the workers together get one part in this of the memory */
  MEMORY_FOR_A_THREAD = 4 << 20,
  MAX_THREADS = 1024
};

size_t size_setting(const char *variable, size_t otherwise) {
  const char *text = getenv(variable);
  size_t size = text ? strtoull(text, NULL, 10) : 0;
  return size ? size : otherwise;
}

/* Output is often longer than input. */
static size_t buffer_size(const Executor *executor) {
  return HEADROOM + executor->batch_size + executor->batch_size / 2;
}

static size_t buffer_stride(const Executor *executor) {
  return (buffer_size(executor) + PADDING + SMALL_PAGE - 1) & -(size_t)SMALL_PAGE;
}

static size_t cpu_batch_size(const InputPlan *input) {
  size_t size = GREATER(CPU_BATCH, (size_t)CPU_BYTES_FOR_A_COLUMN * input->columns.count);
  return input->record_size ? LESSER(size, CPU_BINARY_ROWS * GREATER(input->record_size, 8)) : size;
}

Executor *executor_prepare(bool for_gpu, unsigned threads, const InputPlan *input,
                           size_t host_size) {
  Executor *executor = allocate(1, sizeof *executor);
  threads = LESSER(threads, MAX_THREADS);
  size_t batch = for_gpu ? GPU_BATCH : cpu_batch_size(input), workers = threads;
  if (for_gpu)
    workers = size_setting("GFILTERS_GPU_WORKERS",
                           GREATER(LESSER(threads, GPU_WORKERS), GPU_LEAST_WORKERS));
  size_t room = host_size / WORKERS_PART / (for_gpu ? 1 : CPU_EXPANSION);
  workers = LESSER(workers, room / HEADROOM + 1);
  batch = GREATER(LESSER(batch, room / workers), LEAST_BATCH);

  *executor = (Executor){
      .workers = allocate(workers, sizeof(Worker)),
      .worker_count = (unsigned)workers,
      .least_scratch_limit =
          GREATER(for_gpu ? 0 : (size_t)LEAST_LIMIT_FOR_A_COLUMN * input->columns.count,
                  LEAST_SCRATCH_LIMIT),
      .coordinator.threads = (unsigned)LESSER(threads, host_size / MEMORY_FOR_A_THREAD + 1),
      .batch_size = LESSER(size_setting("GFILTERS_BATCH", batch), MAX_TABLE_RECORD)};
  /* A small job on the CPU should not have to clear a huge page. */
  size_t size = workers * buffer_stride(executor);
  executor->buffers = for_gpu ? host_reserve(size) : reallocate(NULL, size, 1);
  return executor;
}

static void touch_buffer(void *context, unsigned index) {
  Executor *executor = context;
  for (size_t at = 0; at < buffer_size(executor); at += SMALL_PAGE)
    executor->buffers[index * buffer_stride(executor) + at] = 0;
}

void executor_touch(Executor *executor) {
  run_threads(executor->worker_count, touch_buffer, executor);
}

void executor_abandon(Executor *executor) {
  host_release(executor->buffers, executor->worker_count * buffer_stride(executor));
  free(executor->workers), free(executor);
}

/* It is opened on its device when it is first given work. */
static Worker new_worker(const Executor *executor, unsigned index, unsigned threads) {
  size_t limit = LESSER(executor->budget.reserved / GREATER(executor->worker_count, 1),
                        GREATEST_EXPANSION * executor->batch_size);
  return (Worker){.backend = executor->backend,
                  .threads = threads,
                  .scratch.memory = executor->backend->memory,
                  .host_scratch.memory = &host_scratch_memory,
                  .index = index,
                  .peers = executor->worker_count,
                  .fault = NO_FAULT,
                  .buffer = executor->buffers + index * buffer_stride(executor),
                  .buffer_size = buffer_size(executor),
                  .scratch_limit = GREATER(limit, executor->least_scratch_limit)};
}

void executor_start(Executor *executor, const Backend *backend) {
  executor->backend = backend;
  size_t scratch = budget_take(&executor->budget, WORKERS_PART).size;
  if (backend->is_gpu) {
    backend->pin(executor->buffers, executor->worker_count * buffer_stride(executor));
    size_t room = scratch / GPU_EXPANSION;
    size_t workers =
        GREATER(room / LESSER(executor->batch_size, GPU_LEAST_GOOD_BATCH), GPU_LEAST_WORKERS);
    executor->worker_count = (unsigned)LESSER(executor->worker_count, workers);
    executor->batch_size =
        LESSER(executor->batch_size, GREATER(room / executor->worker_count, LEAST_BATCH));
  }
  executor->piece_size = executor->batch_size;
  for (unsigned index = 0; index < executor->worker_count; index++)
    executor->workers[index] = new_worker(executor, index, 1);
  executor->coordinator = new_worker(executor, 0, executor->coordinator.threads);
  backend->open_worker(&executor->coordinator);
}

size_t executor_piece_size(const Executor *executor, size_t wanted) {
  size_t most =
      LESSER(executor->batch_size * 16, executor->budget.size / 72 / executor->worker_count);
  return GREATER(executor->batch_size, LESSER(most, wanted));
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
  PartWork *work_on_part;
  void *context;
  size_t first;
  bool (*is_full)(const void *holder);
  const void *holder;
} Task;

/* Readies a worker, and the calling thread for it. */
static Worker *opened_worker(Executor *executor, unsigned index) {
  Worker *worker = &executor->workers[index];
  spin_set_patience(worker->backend->is_gpu ? GPU_PATIENCE : CPU_PATIENCE);
  if (!worker->device)
    worker->backend->open_worker(worker);
  return worker;
}

static void run_worker(void *context, unsigned thread) {
  const Task *task = context;
  Worker *worker = opened_worker(task->executor, thread);
  task->work(worker, task->context);
  worker->backend->wait(worker);
  /* What a very wide table needed is better spent on the work that follows. */
  if (worker->scratch.reserved + worker->host_scratch.reserved > 4 * worker->scratch_limit)
    arena_free(&worker->scratch), arena_free(&worker->host_scratch), malloc_trim(0);
}

void executor_run(Executor *executor, size_t workers, void (*work)(Worker *worker, void *context),
                  void *context) {
  executor->backend->wait(&executor->coordinator);
  run_threads((unsigned)LESSER(workers, executor->worker_count), run_worker,
              &(Task){executor, work, .context = context});
}

static bool run_part(void *context, size_t index, unsigned thread) {
  const Task *task = context;
  Worker *worker = opened_worker(task->executor, thread);
  worker_clear(worker);
  task->work_on_part(worker, task->first + index, task->context);
  worker->backend->wait(worker);
  return !task->is_full || !task->is_full(task->holder);
}

size_t executor_for_until(Executor *executor, size_t first, size_t count, PartWork *work,
                          void *context, bool (*is_full)(const void *holder), const void *holder) {
  executor->backend->wait(&executor->coordinator);
  return first + parallel_for(executor->worker_count, count - first, run_part,
                              &(Task){executor, NULL, work, context, first, is_full, holder});
}

void executor_for(Executor *executor, size_t count, PartWork *work, void *context) {
  executor_for_until(executor, 0, count, work, context, NULL, NULL);
}
