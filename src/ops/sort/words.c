/* Loading records as unsigned words that order as they do, and handing them to the sorter if that
 * turns out not to serve. */
#include "ops/sort/words.h"

#include "base/pages.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "ops/sort/word_runs.h"

typedef struct {
  Loader *loader;
  Executor *executor;
  RecodeWords recoding;
  uint8_t *words, *spare;
  size_t room;      /* the bytes of each */
  size_t margin;    /* what the batches in hand may add */
  WordRuns *runs;   /* NULL until the room has been full */
  uint64_t spilled; /* words */
  size_t longest_run;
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

/* The words in the room. */
static size_t loaded(const WordSort *job) { return job->loader->stream.kept_rows - job->spilled; }

/* The bytes of words that the budget allows just now. Sorting takes a little more than as much
 * again. */
static size_t allowance(const WordSort *job) {
  size_t size = budget_left(sorter_budget(job->loader->sorter)) / 5 * 2;
  return size < LARGE_PAGE ? size : size / LARGE_PAGE * LARGE_PAGE;
}

static bool changes_nothing(const RecodeWords *recoding) {
  return !recoding->descending && !type_is_float(recoding->type) && !type_is_signed(recoding->type);
}

/* Other processes that are filling the machine's memory must see what the sort will take. A batch
 * that reaches a new page also asks for a later one, which the workers would else meet together. */
static void take_pages(WordSort *job, const Worker *worker, size_t offset, size_t size,
                       size_t room) {
  for (size_t at = 0; at < size; at += SMALL_PAGE)
    job->spare[offset + at] = 0;
  size_t page = whole_pages(offset), lead = 2 * (size_t)worker->peers * LARGE_PAGE;
  if (page < offset + size && page >= lead && page + lead + LARGE_PAGE <= room)
    host_populate(job->words + page + lead), host_populate(job->spare + page + lead);
}

static void load_words(Batch *batch, void *context) {
  WordSort *job = context;
  Worker *worker = batch->worker;
  RecodeWords recoding = job->recoding;
  size_t offset = (batch_position(batch) - job->spilled) * recoding.type.size;
  recoding.from = batch->rows.records.first, recoding.to = job->words + offset;
  if (changes_nothing(&recoding))
    worker->backend->copy(worker, recoding.to, recoding.from,
                          batch->rows.count * recoding.type.size);
  else
    worker_each(worker, STEP_RecodeWords, &recoding, batch->rows.count);
  if (worker_tally(worker).flags & FOUND_ODD_FLOAT)
    job->odd = true;
  stream_check(&job->loader->stream, batch);
  size_t room = LESSER(job->room, GREATER(allowance(job), 4 * job->margin));
  if (!worker->backend->is_gpu)
    take_pages(job, worker, offset, batch->rows.count * recoding.type.size, room);
  if (job->odd || offset + 2 * job->margin > room)
    stream_pause(&job->loader->stream);
}

/* `recoding` is a RecodeWords whose `from` is set. */
static Bytes decode(Worker *worker, size_t start, size_t count, void *recoding) {
  RecodeWords job = *(const RecodeWords *)recoding;
  size_t size = job.type.size;
  job.back = true, job.from = (const uint8_t *)job.from + start * size;
  if (changes_nothing(&job))
    return (Bytes){job.from, count * size};
  job.to = TAKE(worker, uint8_t, count * size);
  worker_each(worker, STEP_RecodeWords, &job, count);
  return (Bytes){job.to, count * size};
}

static void write_words(const void *words, size_t count, void *context) {
  WordSort *job = context;
  job->recoding.from = words;
  write_ranges(output_writer(), job->executor,
               &(Ranges){count, job->recoding.type.size, decode, NULL, &job->recoding});
}

static void grow(WordSort *job, size_t room) {
  Worker *worker = &job->executor->coordinator;
  size_t used = loaded(job) * job->recoding.type.size;
  job->spare = worker_enlarge(worker, job->spare, job->room, 0, room);
  job->words = worker_enlarge(worker, job->words, job->room, used, room);
  job->room = room;
}

static const void *sort_loaded(WordSort *job) {
  Worker *worker = &job->executor->coordinator;
  stats_phase("sort", 0);
  worker_clear(worker);
  return loaded(job) ? worker->backend->sort_words(worker, job->words, job->spare, loaded(job),
                                                   job->recoding.type.size)
                     : job->words;
}

static void spill(WordSort *job, const void *words) {
  stats_phase("spill", 0);
  if (!job->runs)
    job->runs = word_runs_open(job->executor, job->recoding.type.size,
                               sorter_page_budget(job->loader->sorter));
  word_runs_add(job->runs, words, loaded(job));
  job->longest_run = GREATER(job->longest_run, loaded(job));
  job->spilled += loaded(job);
}

static size_t part_size(const WordSort *job) {
  return job->executor->batch_size / job->recoding.type.size + 1;
}

static void convert_part(Worker *worker, size_t part, void *context) {
  WordSort *job = context;
  const Plan *plan = job->loader->made.plan;
  RecodeWords recoding = job->recoding;
  uint32_t size = recoding.type.size;
  size_t first = part * part_size(job);
  size_t count = LESSER(part_size(job), job->loader->stream.kept_rows - first);
  uint8_t *words = job->runs ? TAKE(worker, uint8_t, count * size) : job->words + first * size;
  if (job->runs)
    word_runs_read(job->runs, worker, first, count, words);
  recoding.from = words;
  Batch batch = {
      worker, plan, .piece.sequence = 1,
      .rows = rows_for(worker, &plan->input, &plan->input.columns, job->loader->made.dialect)};
  batch.rows.records = (Strings){NULL, decode(worker, 0, count, &recoding).bytes, size, size};
  batch.rows.count = count;
  MakeItems items = row_items_plan(&job->loader->made, &batch);
  item_buffer_produce(sorter_items(job->loader->sorter), worker, STEP_MakeItems, &items,
                      &items.items, count, part);
}

/* Words that have been sorted tie only with their like, so their first order is not missed. */
static void leave_to_sorter(WordSort *job) {
  Loader *loader = job->loader;
  const Memory *memory = job->executor->backend->memory;
  Budget *budget = sorter_budget(loader->sorter);
  size_t held = loaded(job) * job->recoding.type.size;
  loader->made.dialect = (Dialect){.form = FORM_BINARY, .width = job->recoding.type.size};
  memory->release(job->spare, job->room);
  if (job->runs || !budget_reserve(budget, held))
    spill(job, job->words), memory->release(job->words, job->room);
  sorter_fill(loader->sorter, part_count(loader->stream.kept_rows, part_size(job)), convert_part,
              job);
  if (job->runs)
    word_runs_close(job->runs);
  else
    memory->release(job->words, job->room), budget_release(budget, held);
  loader->stream.work = load_batch, loader->stream.job = loader;
}

static void finish(WordSort *job) {
  size_t size = job->recoding.type.size, total = job->loader->stream.kept_rows * size;
  const void *sorted = sort_loaded(job);
  if (!job->runs) {
    stats_phase("write", total);
    write_words(sorted, loaded(job), job);
    return;
  }
  spill(job, sorted);
  stats_phase("merge", total);
  word_runs_merge(job->runs, (WordRoom){job->words, job->spare, job->longest_run}, write_words,
                  job);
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
  job.room = LESSER((known == UNKNOWN_SIZE ? 0 : known) + 4 * job.margin, allowance(&job));
  if (job.room < 4 * job.margin)
    return false;
  job.words = executor->backend->memory->reserve(job.room);
  job.spare = executor->backend->memory->reserve(job.room);
  loader->stream.work = load_words, loader->stream.job = &job;
  while (stream_run(&loader->stream, executor) && !job.odd) {
    size_t room = LESSER(4 * job.room, allowance(&job));
    if (room >= job.room + job.margin)
      grow(&job, room);
    else
      spill(&job, sort_loaded(&job));
  }
  if (job.odd)
    leave_to_sorter(&job);
  else
    finish(&job);
  return !job.odd;
}
