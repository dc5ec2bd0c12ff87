/* gscan -r. The input's pieces are put by, scanned from the last to the first, and their outputs
 * put by in turn, to be written from the first. */
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "ops/scan/scan.h"
#include "sort/merge.h"
#include "spill/store.h"

typedef struct {
  SpillPlace input, output;
  Source source;
  Piece piece;
  uint64_t first_line, rows_through;
} Part;

typedef struct {
  Scan *scan;
  Stream stream;
  SpillStore store;
  _Atomic size_t allowance;
  pthread_mutex_t lock;
  Buffer parts; /* by sequence */
  size_t count;
  Sequencer diagnosing;
  Diagnostic diagnostic;
  Writer *writer;
  uint64_t first_number;
} Backward;

static SpillPlace metered(SpillPlace place) {
  stats_spill(place_in_memory(place) ? 0 : place.size);
  return place;
}

/* The bytes, until the worker is cleared or its buffer is used, or their place is released. */
static const uint8_t *retrieve(Backward *job, Worker *worker, SpillPlace place) {
  if (place_in_memory(place) && !worker->backend->is_gpu)
    return place_in_memory(place);
  ReadBuffer *buffer = worker_buffer(worker);
  uint8_t *bytes =
      place.size <= buffer->capacity ? buffer->bytes : TAKE_ON_HOST(worker, uint8_t, place.size);
  spill_read(&job->store, place, bytes);
  return bytes;
}

static void put_by(Batch *batch, void *context) {
  Backward *job = context;
  const Piece *piece = &batch->piece;
  size_t size = piece->size + (piece->fault ? piece->rest.size : 1);
  Part part = {.input = metered(
                   spill_put_from_host(&job->store, batch->worker, (Bytes){piece->bytes, size})),
               .source = *batch->source,
               .piece = *piece,
               .first_line = batch->first_line,
               .rows_through = batch->first_row + batch->rows.count};
  pthread_mutex_lock(&job->lock);
  if (job->count <= piece->sequence) {
    buffer_reserve(&job->parts, (piece->sequence + 1 - job->count) * sizeof part);
    job->count = piece->sequence + 1;
    job->parts.size = job->count * sizeof part;
  }
  ((Part *)job->parts.bytes)[piece->sequence] = part;
  pthread_mutex_unlock(&job->lock);
}

static void scan_part(Worker *worker, size_t number, void *context) {
  Backward *job = context;
  Part *part = (Part *)job->parts.bytes + job->count - 1 - number;
  Batch batch = {worker, &part->source, part->piece, .first_line = part->first_line};
  batch.piece.bytes = retrieve(job, worker, part->input);
  batch.piece.rest.bytes = batch.piece.bytes + batch.piece.size;
  batch_locate(&batch, false);
  Diagnostic diagnostic = {0};
  Bytes bytes =
      scan_batch(job->scan, &batch, number, job->stream.rows - part->rows_through, &diagnostic);
  part->output = metered(spill_put(&job->store, worker, bytes));
  spill_release(&job->store, part->input);
  stats_advance(batch.piece.size);
  /* The earliest bad record is told of. Results mean nothing once one has been left out. */
  sequencer_wait(&job->diagnosing, number);
  bool has_bad_record = job->diagnostic.kind && job->diagnostic.kind < FAULT_OVERFLOW;
  if (diagnostic.kind && (diagnostic.kind < FAULT_OVERFLOW || !has_bad_record))
    job->diagnostic = diagnostic;
  sequencer_pass(&job->diagnosing);
}

static void write_part(Worker *worker, size_t number, void *context) {
  Backward *job = context;
  SpillPlace output = ((Part *)job->parts.bytes)[number].output;
  writer_put(job->writer, job->first_number + number, retrieve(job, worker, output), output.size,
             true);
  spill_release(&job->store, output);
  stats_advance(output.size);
}

void scan_backward(Scan *scan, Executor *executor) {
  static Backward job;
  job = (Backward){.scan = scan,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .allowance = cpu_executor(scan->plan)->memory / 4 * 3};
  spill_open(&job.store, scan->plan, &job.allowance);
  stream_open(&job.stream, scan->plan, put_by, &job);
  stream_run(&job.stream, executor);
  stats_phase("scan", job.stream.bytes);
  executor_for(executor, job.count, scan_part, &job);
  if (job.diagnostic.kind)
    diagnose(scan->plan, &job.diagnostic);
  stats_phase("write", 0);
  job.writer = output_writer(), job.first_number = writer_next(job.writer);
  executor_for(cpu_executor(scan->plan), job.count, write_part, &job);
  spill_close(&job.store);
}
