/* A device's workers, with its copy of what steps need from the plan. */
#pragma once

#include "backend/worker.h"
#include "io/reader.h"
#include "plan/plan.h"

typedef struct Executor {
  const Plan *plan;
  const Backend *backend;
  Worker *workers; /* each for one thread, which takes whole batches */
  unsigned worker_count;
  Worker coordinator;  /* for work on all the data at once, while no other worker is busy */
  ReadBuffer *buffers; /* a worker's host memory, for input and output */
  size_t batch_size;
  _Atomic size_t piece_size; /* read at a time; at most the batch size */
  size_t memory;             /* that a job may fill on this device */

  /* In the device's memory. */
  Arena lasting;
  const NumberStyle *style;
  const NumberStyle *plain_style; /* of numbers that we spelt: no --na, no --thousands */
  const Field *fields;
  const Ordering *ordering, *grouping;
  Span header, initial;
  Span *constants;      /* in host memory, for each node that is one */
  const uint8_t *zeros; /* eight bytes */
} Executor;

/* Sizes the workers and their buffers. */
Executor *executor_prepare(const Plan *plan, bool for_gpu, size_t host_memory);

/* Makes a GPU executor's buffers resident, which is most of the cost of pinning them. */
void executor_touch(Executor *executor);

/* Frees a GPU executor that was never started. */
void executor_abandon(Executor *executor);

/* Puts a prepared executor on its device. */
void executor_start(Executor *executor, const Backend *backend, size_t memory);

/* Runs `work` on the first `workers` workers side by side. */
void executor_run(Executor *executor, size_t workers, void (*work)(Worker *worker, void *context),
                  void *context);

/* Runs `work` for each of `count` parts, on cleared workers; they start in order. */
void executor_for(Executor *executor, size_t count,
                  void (*work)(Worker *worker, size_t part, void *context), void *context);

/* The worker's host memory. */
ReadBuffer *worker_buffer(Worker *worker);

/* Notes how much output a piece gave. A GPU's workers then read no more than their buffers can take
 * back, since what does not fit is fetched while all other workers wait to write. */
void executor_note_output(Executor *executor, size_t piece_size, size_t output_size);

/* Whether so many CPU workers share a job that extra work is worth it, to keep their turns short.
 */
static inline bool worker_has_many_peers(const Worker *worker) {
  return !worker->backend->is_gpu && worker->executor->worker_count > 2;
}

/* A size from the environment, or `otherwise`. */
size_t size_setting(const char *variable, size_t otherwise);
