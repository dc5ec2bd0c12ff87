/* The workers of one device, and the budget of its memory. */
#pragma once

#include "backend/worker.h"
#include "base/budget.h"
#include "base/threads.h"
#include "plan/plan.h"

enum {
  GPU_BATCH = 8 << 20, /* bytes, so that launches cost little beside the work */
  HEADROOM = 16 << 10  /* in a worker's buffer, before the piece that it reads */
};

typedef struct {
  const Backend *backend;
  Worker *workers; /* each for one thread, which takes whole batches */
  unsigned worker_count;
  Worker coordinator; /* uses every thread for work on all the data, while the workers rest */
  size_t batch_size, least_scratch_limit;
  _Atomic size_t piece_size; /* read at a time; at most the batch size */
  Budget budget;             /* from which the workers' scratch has been reserved */
  uint8_t *buffers;          /* of all the workers */
} Executor;

/* Items on an executor's device, such as all those of a sort, or one round of a merge. */
typedef struct {
  Executor *executor;
  Item *items; /* `items[-1]` is free for a consumer's use */
  size_t count, size;
  bool last; /* no more follow */
} ItemList;

typedef void Consumer(ItemList *list, void *context);

/* About how large its items are; never 0. */
static inline size_t usual_item_size(const ItemList *list) {
  return list->size / GREATER(list->count, 1) + 1;
}

/* Sizes the workers and their buffers. A GPU's need no `input`. */
Executor *executor_prepare(bool for_gpu, unsigned threads, const InputPlan *input,
                           size_t host_size);

/* Makes a GPU's buffers resident, which is most of the cost of pinning them. */
void executor_touch(Executor *executor);

/* Frees a GPU's executor that was never started. */
void executor_abandon(Executor *executor);

/* Puts a prepared executor on its device, once its budget has been set. */
void executor_start(Executor *executor, const Backend *backend);

/* Runs `work` on the first `workers` workers side by side. */
void executor_run(Executor *executor, size_t workers, void (*work)(Worker *worker, void *context),
                  void *context);

/* Runs `work` for each of `count` parts, on cleared workers. They start in order. */
typedef void PartWork(Worker *worker, size_t part, void *context);
void executor_for(Executor *executor, size_t count, PartWork *work, void *context);

/* The same from part `first` on, until `is_full` says so of `holder`. Gives the next part. */
size_t executor_for_until(Executor *executor, size_t first, size_t count, PartWork *work,
                          void *context, bool (*is_full)(const void *holder), const void *holder);

/* The bytes that a worker should make at a time of rows that need few columns: about `wanted`. */
size_t executor_piece_size(const Executor *executor, size_t wanted);

/* Notes how much output a piece gave. A GPU's workers then read no more than their buffers can take
 * back, since what does not fit is fetched while all other workers wait to write. */
void executor_note_output(Executor *executor, size_t piece_size, size_t output_size);

/* A size from the environment, or `otherwise`. */
size_t size_setting(const char *variable, size_t otherwise);
