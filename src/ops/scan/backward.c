/* gscan -r. The input's pieces are put by, scanned from the last to the first, and their outputs
 * put by in turn, to be written from the first. */
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "ops/scan/scan.h"
#include "sort/merge.h"
#include "spill/store.h"

typedef struct {
  ShelfPlace input, output;
  Source source;
  Piece piece;
  uint64_t first_line, rows_through;
} Part;

typedef struct {
  Scan *scan;
  Stream stream;
  Shelf shelf;
  _Atomic size_t allowance;
  pthread_mutex_t lock;
  Buffer parts; /* by sequence */
  size_t count;
  Turn complaining;
  Complaint complaint;
  Writer *writer;
  uint64_t first_number;
} Backward;

static ShelfPlace metered(ShelfPlace place) {
  meter_spill(place_in_memory(place) ? 0 : place.size);
  return place;
}

/* The bytes, until the lane is cleared or its buffer is used, or their place is released. */
static const uint8_t *retrieve(Backward *job, Lane *lane, ShelfPlace place) {
  if (place_in_memory(place) && !lane->backend->is_gpu)
    return place_in_memory(place);
  ReadBuffer *buffer = lane_buffer(lane);
  uint8_t *bytes =
      place.size <= buffer->capacity ? buffer->bytes : TAKE_ON_HOST(lane, uint8_t, place.size);
  shelf_read(&job->shelf, place, bytes);
  return bytes;
}

static void put_by(Batch *batch, void *context) {
  Backward *job = context;
  const Piece *piece = &batch->piece;
  size_t size = piece->size + (piece->fault ? piece->rest.size : 1);
  Part part = {
      .input = metered(shelf_put_from_host(&job->shelf, batch->lane, (Bytes){piece->bytes, size})),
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

static void scan_part(Lane *lane, size_t number, void *context) {
  Backward *job = context;
  Part *part = (Part *)job->parts.bytes + job->count - 1 - number;
  Batch batch = {lane, &part->source, part->piece, .first_line = part->first_line};
  batch.piece.bytes = retrieve(job, lane, part->input);
  batch.piece.rest.bytes = batch.piece.bytes + batch.piece.size;
  batch_locate(&batch, false);
  Complaint complaint = {0};
  Bytes bytes =
      scan_batch(job->scan, &batch, number, job->stream.rows - part->rows_through, &complaint);
  part->output = metered(shelf_put(&job->shelf, lane, bytes));
  shelf_release(&job->shelf, part->input);
  meter_advance(batch.piece.size);
  /* The earliest bad record is told of. Results mean nothing once one has been left out. */
  turn_wait(&job->complaining, number);
  bool has_bad_record = job->complaint.kind && job->complaint.kind < FAULT_OVERFLOW;
  if (complaint.kind && (complaint.kind < FAULT_OVERFLOW || !has_bad_record))
    job->complaint = complaint;
  turn_pass(&job->complaining);
}

static void write_part(Lane *lane, size_t number, void *context) {
  Backward *job = context;
  ShelfPlace output = ((Part *)job->parts.bytes)[number].output;
  writer_put(job->writer, job->first_number + number, retrieve(job, lane, output), output.size,
             true);
  shelf_release(&job->shelf, output);
  meter_advance(output.size);
}

void scan_backward(Scan *scan, Team *team) {
  static Backward job;
  job = (Backward){.scan = scan,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .allowance = cpu_team(scan->plan)->memory / 4 * 3};
  shelf_open(&job.shelf, scan->plan, &job.allowance);
  stream_open(&job.stream, scan->plan, put_by, &job);
  stream_run(&job.stream, team);
  meter_phase("scan", job.stream.bytes);
  team_share(team, job.count, scan_part, &job);
  if (job.complaint.kind)
    complain(scan->plan, &job.complaint);
  meter_phase("write", 0);
  job.writer = output_writer(), job.first_number = writer_next(job.writer);
  team_share(cpu_team(scan->plan), job.count, write_part, &job);
  shelf_close(&job.shelf);
}
