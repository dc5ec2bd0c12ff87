/* Loading records as unsigned words that order as they do, and handing them to the sorter if that
 * turns out not to serve. */
#include "ops/sort/words.h"

#include "exec/output.h"
#include "exec/stats.h"
#include "ops/sort/word_runs.h"

typedef struct {
  Loader *loader;
  Executor *executor;
  RecodeWords recoding;
  uint8_t *words, *spare;
  size_t room;      /* in bytes */
  size_t margin;    /* what the batches in hand may add */
  WordRuns *runs;   /* NULL until the room has been full */
  uint64_t spilled; /* words */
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

static void load_words(Batch *batch, void *context) {
  WordSort *job = context;
  Worker *worker = batch->worker;
  RecodeWords recoding = job->recoding;
  size_t offset = (batch_position(batch) - job->spilled) * recoding.type.size;
  recoding.from = batch->rows.records.first, recoding.to = job->words + offset;
  worker_each(worker, STEP_RecodeWords, &recoding, batch->rows.count);
  if (worker_tally(worker).flags & FOUND_ODD_FLOAT)
    job->odd = true;
  stream_check(&job->loader->stream, batch);
  if (job->odd || offset + 2 * job->margin > job->room)
    stream_pause(&job->loader->stream);
}

/* `recoding` is a RecodeWords whose `from` is set. */
static Bytes decode(Worker *worker, size_t start, size_t count, void *recoding) {
  RecodeWords job = *(const RecodeWords *)recoding;
  size_t size = job.type.size;
  job.back = true;
  job.from = (const uint8_t *)job.from + start * size, job.to = TAKE(worker, uint8_t, count * size);
  worker_each(worker, STEP_RecodeWords, &job, count);
  return (Bytes){job.to, count * size};
}

static void write_words(const void *words, size_t count, void *context) {
  WordSort *job = context;
  job->recoding.from = words;
  write_ranges(output_writer(), job->executor,
               &(Ranges){count, job->recoding.type.size, decode, NULL, &job->recoding});
}

/* Sorting takes as much again. Gives false if the sorter's budget has no such room. */
static bool grow(WordSort *job, size_t room) {
  Worker *worker = &job->executor->coordinator;
  if (!budget_reserve(sorter_budget(job->loader->sorter), 2 * (room - job->room)))
    return false;
  size_t used = loaded(job) * job->recoding.type.size;
  job->words = job->words ? worker_enlarge(worker, job->words, job->room, used, room)
                          : worker->backend->memory->reserve(room);
  job->room = room;
  return true;
}

static const void *sort_loaded(WordSort *job) {
  Executor *executor = job->executor;
  stats_phase("sort", 0);
  if (!loaded(job))
    return job->words;
  if (!job->spare)
    job->spare = executor->backend->memory->reserve(job->room);
  worker_clear(&executor->coordinator);
  return executor->backend->sort_words(&executor->coordinator, job->words, job->spare, loaded(job),
                                       job->recoding.type.size);
}

static void spill(WordSort *job, const void *words) {
  stats_phase("spill", 0);
  if (!job->runs)
    job->runs = word_runs_open(job->executor, job->recoding.type.size,
                               sorter_page_budget(job->loader->sorter));
  word_runs_add(job->runs, words, loaded(job));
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

/* Frees an array of the room. */
static void release(WordSort *job, void *words) {
  if (words)
    job->executor->backend->memory->release(words, job->room);
  budget_release(sorter_budget(job->loader->sorter), job->room);
}

/* Words that have been sorted tie only with their like, so their order in the input is not missed.
 */
static void leave_to_sorter(WordSort *job) {
  Loader *loader = job->loader;
  loader->made.dialect = (Dialect){.form = FORM_BINARY, .width = job->recoding.type.size};
  release(job, job->spare);
  if (job->runs)
    spill(job, job->words), release(job, job->words);
  sorter_fill(loader->sorter, part_count(loader->stream.kept_rows, part_size(job)), convert_part,
              job);
  if (job->runs)
    word_runs_close(job->runs);
  else
    release(job, job->words);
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
  word_runs_merge(job->runs, (WordRoom){job->words, job->spare, job->room / size}, write_words,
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
  size_t most = budget_left(sorter_budget(loader->sorter)) / 5 * 2;
  size_t room = LESSER((known == UNKNOWN_SIZE ? 0 : known) + 4 * job.margin, most);
  if (room < 4 * job.margin || !grow(&job, room))
    return false;
  loader->stream.work = load_words, loader->stream.job = &job;
  while (stream_run(&loader->stream, executor) && !job.odd) {
    room = LESSER(4 * job.room, most);
    if (job.runs || room < job.room + job.margin || !grow(&job, room))
      spill(&job, sort_loaded(&job));
  }
  if (job.odd)
    leave_to_sorter(&job);
  else
    finish(&job);
  return !job.odd;
}
