#include "sort/sorter.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"

/* A back end sorts fewer than 2^31; the rest is for batches already under way. */
enum { MAX_ITEMS = 3 << 29 };

static void share_memory(Sorter *sorter) {
  size_t memory = cpu_executor(sorter->runs->plan)->memory / sorter->share;
  sorter->runs->memory = sorter->item_buffer.executor->backend->is_gpu ? memory / 4 : memory;
  sorter->runs->allowance = memory - sorter->runs->memory;
}

void sorter_open(Sorter *sorter, Executor *executor, unsigned share) {
  *sorter = (Sorter){.runs = allocate(1, sizeof(Runs)), .share = share};
  sorter->runs->plan = executor->plan;
  item_buffer_open(&sorter->item_buffer, executor);
  share_memory(sorter);
}

static size_t memory_on(const Sorter *sorter, const Executor *executor) {
  size_t overhead = executor->backend->is_gpu ? GPU_SORT_OVERHEAD : CPU_SORT_OVERHEAD;
  size_t lists = (sorter->keeps_order ? 2 : 0) * sizeof(Item);
  return item_buffer_memory(&sorter->item_buffer) + sorter->item_buffer.count * (lists + overhead);
}

size_t sorter_memory(const Sorter *sorter) {
  return memory_on(sorter, sorter->item_buffer.executor);
}

static bool fits(const Sorter *sorter, const Executor *executor) {
  return sorter->item_buffer.count < MAX_ITEMS &&
         memory_on(sorter, executor) < executor->memory / sorter->share;
}

bool sorter_is_full(const Sorter *sorter) {
  return !fits(sorter, sorter->item_buffer.executor) ||
         (sorter->destined && !fits(sorter, sorter->destined));
}

/* Items that were made on the CPU may still be worth sorting on a GPU. */
static Executor *executor_to_sort(const Sorter *sorter) {
  const ItemBuffer *item_buffer = &sorter->item_buffer;
  if (sorter->destined || sorter->stays || item_buffer->executor->backend->is_gpu)
    return sorter->destined ? sorter->destined : item_buffer->executor;
  Executor *executor =
      choose_executor(item_buffer->executor->plan, sorting_seconds((double)item_buffer->count),
                      3 * item_buffer->size);
  return fits(sorter, executor) ? executor : item_buffer->executor;
}

SortedItems sorter_sort(Sorter *sorter) {
  ItemBuffer *item_buffer = &sorter->item_buffer;
  Executor *executor = executor_to_sort(sorter);
  stats_phase("sort", 0);
  SortedItems sorted = {executor, item_buffer_join(item_buffer), item_buffer->count,
                        item_buffer->size, true};
  if (executor != item_buffer->executor) {
    if (!sorter->uploaded.executor)
      item_buffer_open(&sorter->uploaded, executor);
    sorted.items = item_buffer_upload(item_buffer, sorted.items, &sorter->uploaded);
    item_buffer = &sorter->uploaded;
    stats_batch(true, 0, 0);
  }
  Worker *worker = &executor->coordinator;
  worker_clear(worker);
  if (sorter->keeps_order)
    sorter->in_order =
        worker_upload_to(worker, &item_buffer->joined, sorted.items, sorted.count * sizeof(Item));
  if (sorted.count)
    executor->backend->sort(worker, sorted.items, sorted.count);
  return sorted;
}

void sorter_move(Sorter *sorter, Executor *executor) {
  if (!fits(sorter, executor))
    return;
  ItemBuffer moved;
  item_buffer_open(&moved, executor);
  item_buffer_put_back(&moved, item_buffer_upload(&sorter->item_buffer,
                                                  item_buffer_join(&sorter->item_buffer), &moved));
  item_buffer_close(&sorter->item_buffer);
  sorter->item_buffer = moved;
  share_memory(sorter);
}

void sorter_clear(Sorter *sorter) {
  item_buffer_clear(&sorter->item_buffer);
  if (sorter->uploaded.executor)
    item_buffer_clear(&sorter->uploaded);
}

void sorter_spill(Sorter *sorter, SortedItems sorted) {
  stats_phase("spill", 0);
  if (sorted.count) {
    NewRun run;
    run_begin(sorter->runs, &run);
    run_write(&sorted, &run);
    run_end(sorter->runs, &run);
  }
  if (sorter->uploaded.executor)
    item_buffer_clear(&sorter->uploaded);
  if (!runs_are_crowded(sorter->runs)) {
    item_buffer_recycle(&sorter->item_buffer);
    return;
  }
  item_buffer_clear(&sorter->item_buffer);
  runs_thin_out(sorter->runs);
}

void sorter_make_room(Sorter *sorter) {
  if (!sorter_is_full(sorter))
    return;
  Phase interrupted = stats_present_phase();
  sorter_spill(sorter, sorter_sort(sorter));
  stats_phase(interrupted.name, interrupted.total);
}

typedef struct {
  Sorter *sorter;
  void (*work)(Worker *worker, size_t part, void *context);
  void *context;
  size_t count;
  atomic_size_t next;
} Filling;

static void fill(Worker *worker, void *context) {
  Filling *job = context;
  for (size_t part; !sorter_is_full(job->sorter) && (part = job->next++) < job->count;) {
    worker_clear(worker);
    job->work(worker, part, job->context);
  }
}

void sorter_share(Sorter *sorter, size_t count,
                  void (*work)(Worker *worker, size_t part, void *context), void *context) {
  Filling job = {.sorter = sorter, .work = work, .context = context, .count = count};
  while (job.next < count) {
    sorter_make_room(sorter);
    executor_run(sorter->item_buffer.executor, count - job.next, fill, &job);
  }
}

void sorter_finish(Sorter *sorter, Consumer *consume, void *context) {
  sorter->keeps_order &= !sorter->runs->count;
  SortedItems sorted = sorter_sort(sorter);
  if (!sorter->runs->count) {
    stats_phase("write", sorted.size - sorted.count * ITEM_HEADER);
    consume(&sorted, context);
    return;
  }
  sorter_spill(sorter, sorted);
  sorter_clear(sorter);
  stats_phase("merge", sorter->runs->size);
  runs_merge(sorter->runs, consume, context);
}
