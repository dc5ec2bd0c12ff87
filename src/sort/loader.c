#include "sort/loader.h"

#include "exec/device.h"
#include "exec/printing.h"

enum { USUAL_RECORD = 50 };

static const double SORTING_WORK = 1.5; /* with writing, as a multiple of reading */

static bool is_held(const Plan *plan, const OutputColumn *column) {
  return column->kind == COLUMN_FIELD ||
         plan->aggregates[column->index].operation->finish == FINISH_INDEX;
}

void loader_open(Loader *loader, const Plan *plan, Executor *executor, double cost,
                 unsigned share) {
  uint64_t size = inputs_size(plan->inputs);
  bool stays = executor != NULL, on_host = plan->ordering->needs_host;
  Executor *chosen = executor ? executor
                     : size == UNKNOWN_SIZE || on_host
                         ? choose_executor(plan, 0, 0)
                         : choose_executor(plan, cost * (double)size, 2 * size);
  /* Merging runs takes longer than the GPU saves, if the host could hold everything. */
  if (plan->resources.device == DEVICE_AUTO && !executor && size != UNKNOWN_SIZE &&
      chosen->memory / 2 < size && cpu_executor(plan)->memory / 2 > size)
    chosen = cpu_executor(plan), stays = true;
  *loader = (Loader){.plan = plan, .pause_count = SIZE_MAX};
  sorter_open(&loader->sorter, on_host ? cpu_executor(plan) : chosen, share);
  loader->sorter.stays = stays;
  if (on_host && chosen->backend->is_gpu)
    loader->sorter.destined = chosen;
  stream_open(&loader->stream, plan, load_batch, loader);
  const OutputPlan *output = &plan->output;
  while (loader->held_columns < output->column_count &&
         is_held(plan, &output->columns[loader->held_columns]))
    loader->held_columns++;
}

static Strings payloads_of(const Loader *loader, Worker *worker, const Rows *rows,
                           uint64_t first_row) {
  const Plan *plan = loader->plan;
  if (!loader->held_columns)
    return plan->output.keeps_record ? rows->records : (Strings){.first = worker->executor->zeros};
  Vector *vectors = TAKE_ON_HOST(worker, Vector, vector_count(plan));
  Result *results = TAKE_ON_HOST(worker, Result, loader->held_columns);
  vectors_evaluate(worker, rows, vectors);
  for (uint32_t i = field_results(vectors, plan, results); i < loader->held_columns; i++) {
    results[i] = result_of_counts((Words){.constant = first_row}, plan->output.columns[i].type);
    results[i].step = 1, results[i].subject = i;
  }
  return spell_rows(worker, rows->count,
                    &(RowParts){.prefixes = plan->output.keeps_record ? &rows->records : NULL,
                                .prefix_dialect = &rows->dialect,
                                .results = results,
                                .result_count = loader->held_columns});
}

Bytes make_items(const Loader *loader, Worker *worker, const Rows *rows, uint64_t first_row,
                 Arena *arena, Item *items, bool joined) {
  MakeItems job = loader->form;
  job.ordering = worker->executor->ordering, job.rows = *rows;
  job.payloads = payloads_of(loader, worker, rows, first_row);
  job.payload_is_record = loader->plan->output.keeps_record && !loader->held_columns;
  if (loader->rows)
    paged_put(loader->rows, worker, first_row, job.payloads, rows->count);
  if (loader->leaves_rows_out)
    job.payloads = (Strings){.first = worker->executor->zeros}, job.payload_is_record = false;
  job.first_index = first_row, job.items = items;
  return worker_produce(worker, STEP_MakeItems, &job, rows->count, arena, joined);
}

static void add_top_k(Loader *loader, Worker *worker, Block block) {
  uint32_t *flags = TAKE(worker, uint32_t, block.count);
  EACH(worker, FlagTopK, block.count, .rule = loader->rule, .items = block.items,
       .drops_keyless = loader->form.drops_missing, .bound = loader->bound, .flags = flags);
  size_t count;
  const uint32_t *places = worker_list_flagged(worker, flags, block.count, &count);
  item_buffer_add_copies(&loader->sorter.item_buffer, worker,
                         worker_select(worker, block.items, 1, places, count), count,
                         block.sequence);
}

void load_batch(Batch *batch, void *context) {
  Loader *loader = context;
  Worker *worker = batch->worker;
  ItemBuffer *item_buffer = &loader->sorter.item_buffer;
  size_t count = batch->rows.count;
  if (batch->piece.sequence == 0)
    loader->dialect = batch->rows.dialect;
  Block block = {loader->bound ? TAKE(worker, Item, count)
                               : item_buffer_take_list(item_buffer, worker, count),
                 count, FIRST_BATCH_BLOCK + batch->piece.sequence};
  Bytes bytes =
      make_items(loader, worker, &batch->rows, batch->first_row,
                 loader->bound ? &worker->scratch : item_buffer_arena(item_buffer, worker),
                 block.items, false);
  Diagnostic diagnostic;
  if (batch_has_fault(batch, &diagnostic))
    stream_fail(&loader->stream, batch, &diagnostic);
  else if (loader->bound)
    add_top_k(loader, worker, block);
  else
    item_buffer_add(item_buffer, worker, block, bytes.size);
  if (sorter_is_full(&loader->sorter) || item_buffer->count >= loader->pause_count)
    stream_pause(&loader->stream);
}

bool loader_run(Loader *loader) {
  Sorter *sorter = &loader->sorter;
  Stream *stream = &loader->stream;
  bool may_move = !sorter->stays && !loader->plan->ordering->needs_host && !sorter->runs->count;
  stream->cost = may_move ? sorting_seconds(1.0 / USUAL_RECORD) : 0;
  stream->later_work = SORTING_WORK;
  while (stream_run(stream, sorter->item_buffer.executor)) {
    if (stream->pausing)
      return true;
    if (may_move)
      sorter_move(sorter, gpu_if_ready());
  }
  return false;
}
