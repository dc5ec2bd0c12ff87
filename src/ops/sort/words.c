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
  size_t converted; /* bytes of the words that have become items */
} WordSort;

static bool is_word_sort(const Plan *plan) {
  const Key *key = plan->ordering->keys;
  if (plan->ordering->key_count != 1 || key->kind != KEY_BINARY || !plan->output.keeps_record ||
      plan->aggregate_count || plan->unique || plan->limit != NO_LIMIT)
    return false;
  uint32_t size = plan->fields[key->field].type.size;
  return size >= 4 && size == plan->record_size && key->high_bit - key->low_bit == 8 * (int)size;
}

static void load_words(Batch *batch, void *context) {
  WordSort *job = context;
  Worker *worker = batch->worker;
  RecodeWords recoding = job->recoding;
  size_t offset = batch->first_row * recoding.type.size;
  recoding.from = batch->bytes, recoding.to = job->words + offset;
  worker_each(worker, STEP_RecodeWords, &recoding, batch->rows.count);
  if (worker_tally(worker).flags & FOUND_ODD_FLOAT)
    job->odd = true;
  Diagnostic diagnostic;
  if (batch_has_fault(batch, &diagnostic))
    stream_fail(&job->loader->stream, batch, &diagnostic);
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

static void grow(WordSort *job, size_t room) {
  Worker *worker = &job->executor->coordinator;
  job->words = job->words
                   ? worker_enlarge(worker, job->words, job->room, job->loader->stream.bytes, room)
                   : worker->backend->memory->reserve(room);
  job->room = room;
}

static size_t part_size(const WordSort *job) { return (job->executor->batch_size + 7) / 8 * 8; }

static void convert_part(Worker *worker, size_t part, void *context) {
  WordSort *job = context;
  ItemBuffer *item_buffer = &job->loader->sorter.item_buffer;
  uint32_t size = job->recoding.type.size;
  size_t offset = job->converted + part * part_size(job);
  size_t count = LESSER(part_size(job), job->loader->stream.bytes - offset) / size;
  Rows rows = {.dialect = {.form = FORM_BINARY, .width = size},
               .style = worker->executor->style,
               .fields = worker->executor->fields,
               .records = {NULL, decode(worker, offset / size, count, job).bytes, size, size},
               .count = count};
  Block block = {item_buffer_take_list(item_buffer, worker, count), count, offset / size};
  Bytes bytes = make_items(job->loader, worker, &rows, 0, item_buffer_arena(item_buffer, worker),
                           block.items, false);
  item_buffer_add(item_buffer, worker, block, bytes.size);
}

static void leave_to_sorter(WordSort *job) {
  Sorter *sorter = &job->loader->sorter;
  size_t size = job->loader->stream.bytes, step = part_size(job) * job->executor->worker_count;
  sorter->share *= 2;
  for (; job->converted < size; job->converted += step) {
    executor_for(job->executor, (LESSER(step, size - job->converted) - 1) / part_size(job) + 1,
                 convert_part, job);
    sorter_make_room(sorter);
  }
  sorter->share /= 2;
  job->executor->backend->memory->release(job->words, job->room);
  job->loader->stream.work = load_batch, job->loader->stream.job = job->loader;
}

bool sort_as_words(Loader *loader) {
  const Plan *plan = loader->plan;
  if (!is_word_sort(plan))
    return false;
  Executor *executor = loader->sorter.item_buffer.executor;
  const Key *key = plan->ordering->keys;
  WordSort job = {
      .loader = loader,
      .executor = executor,
      .recoding = {.type = plan->fields[key->field].type, .descending = key->descending},
      .margin = (executor->worker_count + (size_t)1) * (executor->batch_size + sizeof(uint64_t))};
  uint64_t known = inputs_size(plan->inputs);
  size_t room = (known == UNKNOWN_SIZE ? 0 : known) + 4 * job.margin,
         most = executor->memory / 5 * 2;
  if (room > most)
    return false;
  loader->stream.work = load_words, loader->stream.job = &job;
  bool more;
  do {
    grow(&job, room);
    room = LESSER(4 * room, most);
    more = stream_run(&loader->stream, executor);
  } while (more && !job.odd && room >= job.room + job.margin);
  if (more || job.odd) {
    leave_to_sorter(&job);
    return false;
  }
  stats_phase("sort", 0);
  size_t size = job.recoding.type.size, count = loader->stream.rows;
  if (count)
    job.words = executor->backend->sort_words(&executor->coordinator, job.words,
                                              TAKE(&executor->coordinator, uint8_t, count * size),
                                              count, (unsigned)size);
  stats_phase("write", count * size);
  write_ranges(output_writer(), executor, &(Ranges){count, size, decode, NULL, &job});
  return true;
}
