/* Reading pieces side by side, and numbering their rows in order. */
#include "exec/stream.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"
#include "exec/survey.h"

#include <stdlib.h>

enum {
  ALONE = 256 << 10,       /* bytes of a pipe that one thread takes before others are started */
  REESTIMATE = 64 << 20,   /* bytes between looks at how far the input inflates */
  FILES_FOR_A_WORKER = 16, /* however small they are */
};

void stream_open(Stream *stream, const Plan *plan, BatchWork *work, void *job) {
  *stream = (Stream){
      .plan = plan, .work = work, .job = job, .end_input = inputs_count(plan->input.inputs)};
}

void stream_check(Stream *stream, const Batch *batch) {
  if (!batch->diagnostic.kind)
    return;
  diagnostic_offer(&stream->failure, batch->piece.sequence, &batch->diagnostic);
  stream_pause(stream);
}

void stream_pause(Stream *stream) { stream->pausing = true; }

static void number_rows(Stream *stream, Batch *batch) {
  bool has_news = !stream->skips_survey && survey_finds_news(batch);
  sequencer_wait(&stream->counting, batch->piece.sequence);
  if (batch->piece.is_first)
    stream->next_line = batch->piece.first_line;
  batch->first_row = stream->rows, batch->first_kept = stream->kept_rows;
  batch->diagnostic.line += batch->first_line = stream->next_line;
  if (has_news)
    survey_add_news(batch);
  stream->rows += batch->row_count, stream->kept_rows += batch->rows.count;
  stream->next_line += batch->lines, stream->bytes += batch->piece.size;
  if (stream->bytes >= stream->pause_at || (stream->handover.awaits_gpu && gpu_if_ready()))
    stream->resting = true;
  sequencer_pass(&stream->counting);
}

static bool take_batch(Stream *stream, Executor *executor, Worker *worker) {
  Batch batch = {.worker = worker, .plan = stream->plan};
  ReadBuffer buffer = {
      .bytes = worker->buffer, .size = HEADROOM + executor->piece_size, .headroom = HEADROOM};
  worker_clear(worker);
  bool has_piece = reader_next(stream->reader, &buffer, &batch.piece);
  if (has_piece) {
    batch.source = batch.piece.source;
    batch_read(&batch);
    number_rows(stream, &batch);
    stats_batch(worker->backend->is_gpu, batch.row_count, batch.piece.size);
    if (stream->is_raw)
      stream->work(&batch, stream->job);
    else
      batch_run(&batch, false, stream->work, stream->job);
  }
  free(buffer.large);
  return has_piece;
}

typedef struct {
  Stream *stream;
  Executor *executor;
} Feeding;

static void take_batches(Worker *worker, void *context) {
  const Feeding *feeding = context;
  Stream *stream = feeding->stream;
  while (!stream->pausing && !stream->resting && take_batch(stream, feeding->executor, worker))
    continue;
}

/* A stream over some of the inputs is one of many, and has no memory to read ahead in. */
static Reader *open_reader(const Stream *stream) {
  const OutputPlan *output = &stream->plan->output;
  Inputs *inputs = stream->plan->input.inputs;
  bool has_all = stream->end_input - stream->next_input == inputs_count(inputs);
  return reader_open(
      &(ReaderSetup){.inputs = inputs,
                     .first = stream->next_input,
                     .end = stream->end_input,
                     .line_end = span_of((const uint8_t *)output->line_end, output->line_end_size),
                     .eager = stream->eager,
                     .threads = has_all ? cpu_executor()->worker_count : 1,
                     .memory = has_all ? memory_for_reading() : 0});
}

const Source *stream_source(Stream *stream) {
  diagnose_first(stream->plan, &stream->failure);
  if (stream->next_input < stream->end_input)
    stream->reader = open_reader(stream), stream->next_input = stream->end_input;
  const Source *source = stream->reader ? reader_resume(stream->reader) : NULL;
  if (stream->reader && !source)
    reader_close(stream->reader), stream->reader = NULL;
  return source;
}

bool stream_step(Stream *stream, Executor *executor, Worker *worker) {
  stream->pause_at = UINT64_MAX;
  while (stream_source(stream))
    if (take_batch(stream, executor, worker))
      return true;
  return false;
}

/* Starting threads takes longer than a small job does. Gives how many the rest of the input
 * deserves, and has them stop where that proves too few. */
static size_t choose_workers(Stream *stream, const Executor *executor, const Source *source) {
  const Inputs *inputs = stream->plan->input.inputs;
  uint64_t size = inputs_size(inputs), alone = LESSER(ALONE, 64 * executor->batch_size);
  stream->pause_at = UINT64_MAX;
  if (size == UNKNOWN_SIZE && !source->is_file && stream->bytes < alone) {
    stream->pause_at = alone;
    return 1;
  }
  if (size == UNKNOWN_SIZE || stream->bytes > size)
    return executor->worker_count;
  size_t workers =
      (size - stream->bytes) / executor->batch_size + 1 + inputs_count(inputs) / FILES_FOR_A_WORKER;
  if (workers < executor->worker_count)
    stream->pause_at = size + executor->batch_size;
  else if (inputs_are_compressed(inputs)) /* for the progress to get a better estimate */
    stream->pause_at = 4 * stream->bytes + REESTIMATE;
  return workers;
}

/* Has the workers take batches until they rest. Gives false instead if a GPU has arrived. */
static bool run_workers(Stream *stream, Executor *executor, const Source *source) {
  uint64_t size = inputs_size(stream->plan->input.inputs);
  stats_phase("read", size);
  size_t workers = choose_workers(stream, executor, source);
  Outlook outlook = {&stream->costs, stream->bytes, size, stream->eager,
                     reader_decoding_seconds(stream->reader)};
  if (size != UNKNOWN_SIZE || stream->pause_at == UINT64_MAX) {
    uint64_t next_look = handover_consider(&stream->handover, &outlook);
    stream->pause_at = LESSER(stream->pause_at, next_look);
  }
  if (handover_is_due(&stream->handover, &outlook))
    return false;
  stream->resting = false;
  executor_run(executor, stream->pause_at == FIRST_BATCH_ONLY ? 1 : workers, take_batches,
               &(Feeding){stream, executor});
  return true;
}

bool stream_run(Stream *stream, Executor *executor) {
  stream->pausing = false;
  const Source *source;
  while ((source = stream_source(stream)) && !stream->pausing &&
         run_workers(stream, executor, source))
    continue;
  return source;
}

void stream_run_files(Stream *stream, Executor *executor) {
  stream->pausing = false;
  run_workers(stream, executor, stream_source(stream));
}
