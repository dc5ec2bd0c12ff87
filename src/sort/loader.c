/* Filling a sorter from the stream, and under --limit pruning it as it fills. */
#include "sort/loader.h"

#include "exec/device.h"

enum {
  /* Between prunings, GROWTH times the items that were kept are loaded, and some more. Most are
     dropped at once, against a bound, unless they are grouped on a GPU. Larger batches make a pause
     cost more. */
  GROWTH = 4,
  LEAST_BETWEEN = 1 << 16,
  BATCH_BYTES_FOR_AN_ITEM = 8,
  GROUPS_FACTOR = 32
};

enum { CARD_FOR_A_RECORD = 100 /* bytes that a sort takes of a GPU's budget, besides its input */ };

static const double SORTING_WORK = 1.5; /* with writing, as a multiple of reading */

Executor *choose_key_executor(const RowItems *made, double cost, Executor **sorts_on) {
  uint64_t size = inputs_size(made->plan->input.inputs);
  bool on_host = made->ordering->needs_host || !cost;
  Executor *chosen = size == UNKNOWN_SIZE || on_host
                         ? choose_executor(0, 0)
                         : choose_executor(cost * (double)size, 2 * size);
  *sorts_on = on_host && cost && chosen != cpu_executor() ? chosen : NULL;
  return on_host ? cpu_executor() : chosen;
}

static Executor *choose_sorting_executor(const RowItems *made, double cost,
                                         SorterOptions *options) {
  if (!cost || made->ordering->needs_host)
    return choose_key_executor(made, cost, &options->sorts_on);
  /* Small binary records are most often sorted as plain words, in twice as much room again. */
  size_t packed = made->plan->input.record_size;
  Executor *executor = choose_holding_executor(
      cost, 2, 1, packed && packed <= sizeof(uint64_t) ? 2 * packed : CARD_FOR_A_RECORD);
  if (executor)
    return executor;
  options->stays = true;
  return options->merges_on_gpu ? choose_spilling_executor(cost) : cpu_executor();
}

void loader_open(Loader *loader, RowItems made, double cost, SorterOptions options, TopK top) {
  options.stays = !cost;
  Executor *executor = top.limit == NO_LIMIT || top.grouped
                           ? choose_sorting_executor(&made, cost, &options)
                           : choose_key_executor(&made, cost, &options.sorts_on);
  if (top.limit != NO_LIMIT)
    options.stays = options.is_pruned = true, options.sorts_on = NULL;
  *loader = (Loader){.made = made,
                     .sorter = sorter_open(executor, options),
                     .may_move = !options.stays && !made.ordering->needs_host,
                     .top = top,
                     .pause_count = SIZE_MAX};
  stream_open(&loader->stream, made.plan, load_batch, loader);
}

static void add_within_bound(Loader *loader, Worker *worker, MakeItems *job, uint64_t order) {
  size_t count = job->rows.count;
  job->items = TAKE(worker, Item, count);
  worker_produce(worker, STEP_MakeItems, job, count, &worker->scratch, false);
  Item *items = job->items;
  if (loader->bound) {
    const uint32_t *places =
        top_k_choose_by_bound(&loader->top, worker, items, &count, loader->bound);
    items = worker_select(worker, items, 1, places, count);
  } else {
    count = group_bounds_filter(loader->group_bounds, worker, items, count);
  }
  item_buffer_add_copies(sorter_items(loader->sorter), worker, items, count, order);
}

void load_batch(Batch *batch, void *context) {
  Loader *loader = context;
  Worker *worker = batch->worker;
  ItemBuffer *items = sorter_items(loader->sorter);
  MakeItems job = row_items_plan(&loader->made, batch);
  if (worker->has_refused)
    return;
  if (loader->rows)
    paged_put_strings(loader->rows, worker, job.first_index, job.payloads, job.rows.count);
  if (loader->leaves_rows_out)
    job.payloads = (Strings){.first = worker_zeros(worker)}, job.payload_is_record = false;
  uint64_t order = FIRST_BATCH_ORDER + batch_position(batch);
  if (loader->bound || loader->group_bounds)
    add_within_bound(loader, worker, &job, order);
  else
    item_buffer_produce(items, worker, STEP_MakeItems, &job, &job.items, job.rows.count, order);
  batch_check(batch);
  stream_check(&loader->stream, batch);
  if (sorter_is_full(loader->sorter) || item_buffer_count(items) >= loader->pause_count)
    stream_pause(&loader->stream);
}

bool loader_run(Loader *loader) {
  Stream *stream = &loader->stream;
  loader->may_move &= !sorter_has_spilled(loader->sorter);
  stream->costs.estimate = loader->may_move ? sorting_seconds(1.0 / USUAL_RECORD) : 0;
  stream->costs.later_work = SORTING_WORK;
  while (stream_run(stream, sorter_executor(loader->sorter))) {
    if (stream->pausing)
      return true;
    if (loader->may_move)
      sorter_move_if_fits(loader->sorter, gpu_if_ready());
  }
  return false;
}

static void set_pause(Loader *loader, size_t kept) {
  size_t between =
      GREATER(sorter_executor(loader->sorter)->batch_size / BATCH_BYTES_FOR_AN_ITEM, LEAST_BETWEEN);
  loader->pause_count = GROWTH * kept + between * (loader->top.grouped ? GROUPS_FACTOR : 1);
}

/* Leaves only the top items in the sorter. Gives false, and changes nothing, if they are most. */
static bool prune(Loader *loader, ItemList sorted, bool more_to_come) {
  Worker *worker = &sorted.executor->coordinator;
  size_t count = sorted.count;
  const uint32_t *places = top_k_choose(&loader->top, worker, sorted.items, &count, false);
  if (count > sorted.count / 2)
    return false;
  uint32_t last = 0;
  if (count)
    worker_download(worker, &last, places + count - 1, sizeof last);
  const Item *kept =
      sorter_keep(loader->sorter, worker_select(worker, sorted.items, 1, places, count), count);
  /* Once an item with a key has been dropped, so will be any after the last that was kept. */
  loader->bound = NULL;
  if (count && last + 1 < sorted.count && !loader->top.grouped)
    worker_download(worker, (void *)&loader->bound, kept + count - 1, sizeof(Item));
  if (loader->top.grouped && more_to_come)
    loader->group_bounds =
        group_bounds_open(&loader->top, &(ItemList){sorted.executor, (Item *)kept, .count = count},
                          sorter_budget(loader->sorter));
  set_pause(loader, count);
  return true;
}

static void prune_or_make_room(Loader *loader, bool more_to_come) {
  group_bounds_close(loader->group_bounds), loader->group_bounds = NULL;
  ItemList sorted = sorter_sort(loader->sorter);
  Worker *worker = &sorted.executor->coordinator;
  Scratch outer = worker_set_scratch_aside(worker);
  bool pruned = prune(loader, sorted, more_to_come);
  worker_restore_scratch(worker, outer);
  if (!pruned && sorter_is_full(loader->sorter)) {
    loader->bound = NULL;
    sorter_spill(loader->sorter, sorted);
  } else if (!pruned) {
    sorter_put_back(loader->sorter, sorted);
    set_pause(loader, sorted.count);
  }
}

bool loader_keep_top(Loader *loader) {
  bool disturbed = false;
  set_pause(loader, LESSER(loader->top.limit, UINT32_MAX));
  for (; loader_run(loader); disturbed = true)
    prune_or_make_room(loader, true);
  /* What is left may be millions of items, and may have to go from a GPU to the CPU. */
  if (disturbed)
    prune_or_make_room(loader, false);
  return disturbed;
}
