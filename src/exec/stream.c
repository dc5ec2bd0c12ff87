#include "exec/stream.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/stats.h"

#include <time.h>

enum {
  ALONE = 256 << 10,     /* bytes of a pipe that one thread takes before others are started */
  RECONSIDER = 64 << 20, /* bytes of a pipe between looks at whether a GPU would pay */
  TRIAL_BATCHES = 8,     /* for each worker, between the first looks at a file */
  WHOLE_REST = 0xffffff  /* the subject of a fault in what follows a piece's records */
};

static const double WORST_ESTIMATE = 16; /* how many times its estimate a job may cost */

void stream_open(Stream *stream, const Plan *plan, void (*work)(Batch *batch, void *job),
                 void *job) {
  *stream = (Stream){.plan = plan,
                     .work = work,
                     .job = job,
                     .end_input = inputs_count(plan->inputs),
                     .diagnosing = PTHREAD_MUTEX_INITIALIZER};
}

static Locate locate_rows(Batch *batch, Boundaries marks, bool skips_bare) {
  Worker *worker = batch->worker;
  const Executor *executor = worker->executor;
  size_t count = marks.records;
  Locate locate = {.dialect = batch->source->dialect,
                   .marks = marks,
                   .bytes = batch->bytes,
                   .fields = executor->fields,
                   .field_count = executor->plan->field_count,
                   .header = executor->header,
                   .header_opening =
                       executor->plan->header.size ? executor->plan->header.bytes[0] : -1,
                   .skips_bare = skips_bare,
                   .stride = count,
                   .records = TAKE(worker, Span, count)};
  if (locate.dialect.form != FORM_LINES) {
    locate.unescaped = batch->piece.quoted ? TAKE(worker, uint8_t, batch->piece.size) : NULL;
    locate.values = TAKE(worker, Span, count * locate.field_count);
    locate.bare = TAKE(worker, uint8_t, count);
    locate.kept = TAKE(worker, uint32_t, count);
  }
  worker_each(worker, STEP_Locate, &locate, count);
  return locate;
}

static void locate_text(Batch *batch, bool skips_bare) {
  Worker *worker = batch->worker;
  Rows *rows = &batch->rows;
  Boundaries marks = worker->backend->find_boundaries(worker, &rows->dialect, batch->bytes,
                                                      batch->piece.size, batch->piece.quoted);
  Locate locate = locate_rows(batch, marks, skips_bare);
  rows->count = rows->stride = marks.records;
  Tally tally = rows->dialect.form == FORM_LINES ? (Tally){0} : worker_tally(worker);
  if (tally.flags & FOUND_SKIPPED) {
    worker->fault = NO_FAULT;
    locate.chosen = worker_list_flagged(worker, locate.kept, marks.records, &rows->count);
    worker_each(worker, STEP_Locate, &locate, rows->count);
    tally = worker_tally(worker);
  }
  rows->records = strings_of(locate.records);
  rows->values = locate.values;
  rows->bare = tally.flags & FOUND_BARE ? locate.bare : NULL;
  batch->lines = marks.lines;
}

void batch_locate(Batch *batch, bool skips_bare) {
  Worker *worker = batch->worker;
  const Piece *piece = &batch->piece;
  Dialect dialect = batch->source->dialect;
  batch->bytes =
      worker->backend->is_gpu ? worker_upload(worker, piece->bytes, piece->size + 1) : piece->bytes;
  batch->rows = (Rows){
      .dialect = dialect, .style = worker->executor->style, .fields = worker->executor->fields};
  if (dialect.form == FORM_BINARY) {
    batch->rows.records = (Strings){NULL, batch->bytes, dialect.width, dialect.width};
    batch->lines = batch->rows.count = piece->size / dialect.width;
  } else if (piece->size) {
    locate_text(batch, skips_bare);
  }
  if (piece->fault)
    worker->fault = LESSER(worker->fault, fault_code(batch->rows.count, piece->fault, WHOLE_REST));
}

/* One of the batch's strings, where it lies on the device. */
static Span span_at(Worker *worker, const Strings *strings, size_t i) {
  Span span;
  if (!strings->spans)
    return string_at(strings, i);
  worker_download(worker, &span, &strings->spans[i], sizeof span);
  return span;
}

Strings field_values(const Plan *plan, const Rows *rows, uint32_t field) {
  if (rows->values)
    return strings_of(rows->values + field * rows->stride);
  return (Strings){NULL, rows->records.first + plan->fields[field].offset, rows->records.stride,
                   plan->fields[field].type.size};
}

static uint64_t lines_before(const Batch *batch, size_t offset) {
  const Dialect *dialect = &batch->source->dialect;
  if (dialect->form == FORM_BINARY)
    return offset / dialect->width;
  uint64_t lines = 0;
  for (const uint8_t *at = batch->piece.bytes; at < batch->piece.bytes + offset; at++)
    lines += csv_ends_record(dialect, at[0], at[1]);
  return lines;
}

bool batch_has_fault(Batch *batch, Diagnostic *diagnostic) {
  Worker *worker = batch->worker;
  worker_tally(worker);
  if (worker->fault == NO_FAULT)
    return false;
  size_t row = fault_row(worker->fault), offset = batch->piece.size;
  *diagnostic = (Diagnostic){.kind = fault_kind(worker->fault),
                             .source = batch->source,
                             .record = batch->piece.rest,
                             .subject = fault_subject(worker->fault)};
  if (diagnostic->subject != WHOLE_REST) {
    Span record = span_at(worker, &batch->rows.records, row);
    offset = (size_t)(record.bytes - batch->bytes);
    diagnostic->record = worker_fetch(worker, record);
  } else {
    uint8_t *copy = reallocate(NULL, diagnostic->record.size, 1);
    diagnostic->record.bytes = memcpy(copy, diagnostic->record.bytes, diagnostic->record.size);
  }
  diagnostic->line = batch->first_line + lines_before(batch, offset);
  if (diagnostic->kind >= FAULT_NO_SUCH_FIELD && diagnostic->kind < FAULT_DIVISION_BY_ZERO) {
    Strings values = field_values(worker->executor->plan, &batch->rows, diagnostic->subject);
    diagnostic->value = worker_fetch(worker, span_at(worker, &values, row));
  }
  batch->rows.count = row;
  worker->fault = NO_FAULT;
  return true;
}

void stream_fail(Stream *stream, const Batch *batch, const Diagnostic *diagnostic) {
  pthread_mutex_lock(&stream->diagnosing);
  if (!stream->diagnostic.kind || batch->piece.sequence < stream->diagnostic_sequence)
    stream->diagnostic = *diagnostic, stream->diagnostic_sequence = batch->piece.sequence;
  pthread_mutex_unlock(&stream->diagnosing);
  stream_pause(stream);
}

void stream_pause(Stream *stream) { stream->pausing = true; }

static bool take_batch(Stream *stream, Worker *worker) {
  Batch batch = {.worker = worker, .source = stream->reader.source};
  worker_clear(worker);
  if (!reader_next(&stream->reader, worker_buffer(worker), &batch.piece))
    return false;
  batch_locate(&batch, stream->skips_bare);
  sequencer_wait(&stream->counting, batch.piece.sequence);
  batch.first_row = stream->rows, batch.first_line = stream->next_line;
  stream->rows += batch.rows.count, stream->next_line += batch.lines;
  stream->bytes += batch.piece.size;
  if (stream->bytes >= stream->pause_at || (stream->awaits_gpu && gpu_if_ready()))
    stream->resting = true;
  sequencer_pass(&stream->counting);
  stats_batch(worker->backend->is_gpu, batch.rows.count, batch.piece.size);
  stream->work(&batch, stream->job);
  return true;
}

static void take_batches(Worker *worker, void *context) {
  Stream *stream = context;
  while (!stream->pausing && !stream->resting && take_batch(stream, worker))
    continue;
}

static Span last_line_end(const Plan *plan, const Dialect *dialect) {
  const OutputPlan *output = &plan->output;
  if (dialect->form == FORM_LINES || output->binary || !output->line_end_size ||
      (output->line_end[output->line_end_size - 1] == '\r' && !dialect->ends_at_cr))
    return span_of(&dialect->terminator, 1);
  return span_of((const uint8_t *)output->line_end, output->line_end_size);
}

const Source *stream_source(Stream *stream) {
  Reader *reader = &stream->reader;
  if (stream->diagnostic.kind)
    diagnose(stream->plan, &stream->diagnostic);
  if (reader->source && reader->ended)
    reader_close(reader);
  if (!reader->source && stream->next_input < stream->end_input) {
    Source *source = inputs_open(stream->plan->inputs, stream->next_input++);
    reader_open(reader, source, reader->sequence, last_line_end(stream->plan, &source->dialect),
                stream->eager);
    stream->next_line = source->dialect.form == FORM_BINARY ? 0 : source->first_line;
  }
  return reader->source;
}

bool stream_step(Stream *stream, Worker *worker) {
  stream->pause_at = UINT64_MAX;
  while (stream_source(stream))
    if (take_batch(stream, worker))
      return true;
  return false;
}

/* As a sort does. A slow input does not hide such work. */
static bool works_mostly_later(const Stream *stream) { return stream->later_work > 1; }

static double processor_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Each of these gives the bytes after which to think again. Data and processors differ too much for
 * a fixed estimate, so the workers are timed, from the second look on when they have warmed up. */
static uint64_t consider_gpu_for_files(Stream *stream, const Executor *executor) {
  const Plan *plan = stream->plan;
  uint64_t size = inputs_size(plan->inputs), left = size - LESSER(stream->bytes, size);
  uint64_t trial = (uint64_t)TRIAL_BATCHES * executor->worker_count * executor->batch_size;
  if (!stream->bytes)
    return trial;
  if (!gpu_would_pay(plan, WORST_ESTIMATE * stream->cost * (double)left, left, false))
    return UINT64_MAX;
  if (!stream->timed_from.bytes) {
    stream->timed_from.bytes = stream->bytes, stream->timed_from.seconds = processor_seconds();
  } else if (stream->bytes >= stream->timed_from.bytes + trial) {
    double cost = (processor_seconds() - stream->timed_from.seconds) /
                  (double)(stream->bytes - stream->timed_from.bytes);
    double seconds = cost * ((double)left + stream->later_work * (double)size);
    uint64_t crossing = left + (stream->eager || works_mostly_later(stream) ? size : 0);
    stream->awaits_gpu = choose_executor(plan, seconds, crossing) != executor;
    stats_phase("read", size);
  }
  return 2 * stream->bytes;
}

/* As much again is likely still to come as has come. */
static uint64_t consider_gpu_for_pipe(Stream *stream, const Executor *executor) {
  bool waits = !stream->reader.source->seekable && !reader_lags(&stream->reader);
  if ((!waits || works_mostly_later(stream)) &&
      gpu_would_pay(stream->plan, (double)stream->bytes * stream->cost, stream->bytes, waits)) {
    gpu_start_ahead(stream->plan);
    stream->awaits_gpu = true;
  }
  return stream->bytes + LESSER(RECONSIDER, 256 * executor->batch_size);
}

bool stream_run(Stream *stream, Executor *executor) {
  stream->pausing = false;
  stats_phase("read", inputs_size(stream->plan->inputs));
  while (stream_source(stream) && !stream->pausing) {
    uint64_t size = stream->reader.source->size;
    size_t workers = size / executor->batch_size + (size < UNKNOWN_SIZE);
    stream->pause_at = UINT64_MAX;
    if (size == UNKNOWN_SIZE && stream->bytes < LESSER(ALONE, 64 * executor->batch_size)) {
      workers = 1;
      stream->pause_at = LESSER(ALONE, 64 * executor->batch_size);
    } else if (stream->cost && gpu_may_join(stream->plan)) {
      stream->pause_at = inputs_size(stream->plan->inputs) == UNKNOWN_SIZE
                             ? consider_gpu_for_pipe(stream, executor)
                             : consider_gpu_for_files(stream, executor);
    }
    if (stream->awaits_gpu && gpu_if_ready()) {
      stream->awaits_gpu = false;
      return true;
    }
    stream->resting = false;
    executor_run(executor, workers, take_batches, stream);
  }
  return stream->reader.source != NULL;
}
