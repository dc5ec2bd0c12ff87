/* Loading records as unsigned words that order as they do, and handing them to the sorter if that
 * turns out not to serve. */
#include "ops/sort/words.h"

#include "exec/output.h"
#include "exec/stats.h"

typedef struct {
  Loader *loader;
  Executor *executor;
  RecodeWords recoding;
  uint8_t *words;
  size_t room;   /* in bytes */
  size_t margin; /* what the batches in hand may add */
  _Atomic bool odd;
} WordSort;

static bool is_word_sort(const SortPlan *sort) {
  const Plan *plan = sort->plan;
  const Key *key = sort->ordering->keys;
  if (sort->ordering->key_count != 1 || key->kind != KEY_BINARY || key->is_ours ||
      !plan->output.keeps_record || plan->output.column_count || sort->unique ||
      sort->limit != NO_LIMIT)
    return false;
  uint32_t size = column_storage(&plan->input.columns, key->field).size;
  return size >= 4 && size == plan->input.record_size &&
         key->high_bit - key->low_bit == 8 * (int)size;
}

static size_t loaded_size(const WordSort *job) {
  return job->loader->stream.kept_rows * job->recoding.type.size;
}

static void load_words(Batch *batch, void *context) {
  WordSort *job = context;
  Worker *worker = batch->worker;
  RecodeWords recoding = job->recoding;
  size_t offset = batch_position(batch) * recoding.type.size;
  recoding.from = batch->rows.records.first, recoding.to = job->words + offset;
  worker_each(worker, STEP_RecodeWords, &recoding, batch->rows.count);
  if (worker_tally(worker).flags & FOUND_ODD_FLOAT)
    job->odd = true;
  stream_check(&job->loader->stream, batch);
  if (job->odd || offset + 2 * job->margin > job->room)
    stream_pause(&job->loader->stream);
}

static Bytes decode(Worker *worker, size_t start, size_t count, void *context) {
  const WordSort *job = context;
  RecodeWords recoding = job->recoding;
  size_t size = recoding.type.size;
  recoding.back = true;
  recoding.from = job->words + start * size, recoding.to = TAKE(worker, uint8_t, count * size);
  worker_each(worker, STEP_RecodeWords, &recoding, count);
  return (Bytes){recoding.to, count * size};
}

/* Sorting takes as much again. Gives false if the sorter's budget has no such room. */
static bool grow(WordSort *job, size_t room) {
  Worker *worker = &job->executor->coordinator;
  if (!budget_reserve(sorter_budget(job->loader->sorter), 2 * (room - job->room)))
    return false;
  job->words = job->words ? worker_enlarge(worker, job->words, job->room, loaded_size(job), room)
                          : worker->backend->memory->reserve(room);
  job->room = room;
  return true;
}

static size_t part_size(const WordSort *job) { return (job->executor->batch_size + 7) / 8 * 8; }

static void convert_part(Worker *worker, size_t part, void *context) {
  WordSort *job = context;
  const Plan *plan = job->loader->made.plan;
  uint32_t size = job->recoding.type.size;
  size_t offset = part * part_size(job),
         count = LESSER(part_size(job), loaded_size(job) - offset) / size;
  Batch batch = {
      worker, plan, .piece.sequence = 1,
      .rows = rows_for(worker, &plan->input, &plan->input.columns, job->loader->made.dialect)};
  batch.rows.records = (Strings){NULL, decode(worker, offset / size, count, job).bytes, size, size};
  batch.rows.count = count;
  MakeItems items = row_items_plan(&job->loader->made, &batch);
  item_buffer_produce(sorter_items(job->loader->sorter), worker, STEP_MakeItems, &items,
                      &items.items, count, part);
}

static void leave_to_sorter(WordSort *job) {
  Loader *loader = job->loader;
  Budget *budget = sorter_budget(loader->sorter);
  loader->made.dialect = (Dialect){.form = FORM_BINARY, .width = job->recoding.type.size};
  budget_release(budget, job->room);
  sorter_fill(loader->sorter, part_count(loaded_size(job), part_size(job)), convert_part, job);
  job->executor->backend->memory->release(job->words, job->room);
  budget_release(budget, job->room);
  loader->stream.work = load_batch, loader->stream.job = loader;
}

bool sort_as_words(const SortPlan *sort, Loader *loader) {
  if (!is_word_sort(sort))
    return false;
  Executor *executor = sorter_executor(loader->sorter);
  const InputPlan *input = &sort->plan->input;
  const Key *key = sort->ordering->keys;
  WordSort job = {.loader = loader,
                  .executor = executor,
                  .recoding = {.type = column_storage(&input->columns, key->field),
                               .descending = key->descending},
                  .margin = (executor->worker_count + (size_t)1) *
                            (executor->batch_size + sizeof(uint64_t))};
  uint64_t known = inputs_size(input->inputs);
  size_t most = budget_left(sorter_budget(loader->sorter)) / 5 * 2;
  size_t room = (known == UNKNOWN_SIZE ? 0 : known) + 4 * job.margin;
  if (room > most || !grow(&job, room))
    return false;
  loader->stream.work = load_words, loader->stream.job = &job;
  bool more;
  do {
    more = stream_run(&loader->stream, executor);
    room = LESSER(4 * job.room, most);
  } while (more && !job.odd && room >= job.room + job.margin && grow(&job, room));
  if (more || job.odd) {
    leave_to_sorter(&job);
    return false;
  }
  stats_phase("sort", 0);
  size_t size = job.recoding.type.size, count = loader->stream.kept_rows;
  if (count)
    job.words = executor->backend->sort_words(&executor->coordinator, job.words,
                                              TAKE(&executor->coordinator, uint8_t, count * size),
                                              count, (unsigned)size);
  stats_phase("write", count * size);
  write_ranges(output_writer(), executor, &(Ranges){count, size, decode, NULL, &job});
  return true;
}
