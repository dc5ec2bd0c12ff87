/* gscan -r. The input's pieces are put by, scanned from the last to the first, and their outputs
 * put by in turn, to be written from the first. */
#include "engine/device.h"
#include "engine/merge.h"
#include "engine/meter.h"
#include "engine/output.h"
#include "engine/scan.h"
#include "io/fatal.h"

#include <stdlib.h>

/* Bytes that wait in memory, or else in the temporary file. */
typedef struct {
  uint8_t *bytes;
  uint64_t offset;
  size_t size;
} Stored;

typedef struct {
  Stored input, output;
  Source source;
  Piece piece;
  uint64_t first_line, rows_through;
} Part;

typedef struct {
  Scan *scan;
  Stream stream;
  pthread_mutex_t lock;
  size_t memory_left;
  File file;
  uint64_t file_size;
  Buffer parts; /* by sequence */
  size_t count;
  Turn complaining;
  Complaint complaint;
  Writer *writer;
  uint64_t first_number;
} Backward;

static Stored store(Backward *job, const uint8_t *bytes, size_t size) {
  const Resources *resources = &job->scan->plan->resources;
  Stored stored = {.size = size};
  pthread_mutex_lock(&job->lock);
  bool in_memory = size + PADDING <= job->memory_left;
  job->memory_left -= in_memory ? size + PADDING : 0;
  if (!in_memory && !job->file.name)
    job->file = temporary_file(resources->temp_dirs, resources->temp_dir_count);
  stored.offset = job->file_size;
  job->file_size += in_memory ? 0 : size;
  pthread_mutex_unlock(&job->lock);
  if (in_memory) {
    stored.bytes = reallocate(NULL, size, 1);
    if (size)
      memcpy(stored.bytes, bytes, size);
  } else {
    file_write_at(job->file, bytes, size, stored.offset);
    meter_spill(size);
  }
  return stored;
}

/* The bytes, until the lane is cleared. They are stored no longer. */
static const uint8_t *retrieve(Backward *job, Lane *lane, Stored stored) {
  uint8_t *bytes = TAKE_ON_HOST(lane, uint8_t, stored.size);
  if (!stored.bytes) {
    file_read_at(job->file, bytes, stored.size, stored.offset);
    return bytes;
  }
  memcpy(bytes, stored.bytes, stored.size);
  free(stored.bytes);
  pthread_mutex_lock(&job->lock);
  job->memory_left += stored.size + PADDING;
  pthread_mutex_unlock(&job->lock);
  return bytes;
}

static void put_by(Batch *batch, void *context) {
  Backward *job = context;
  const Piece *piece = &batch->piece;
  size_t size = piece->size + (piece->fault ? piece->rest.size : 1);
  Part part = {.input = store(job, piece->bytes, size),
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
  if (lane->backend->is_gpu) {
    uint8_t *host = TAKE_ON_HOST(lane, uint8_t, bytes.size);
    lane_download(lane, host, bytes.bytes, bytes.size);
    bytes.bytes = host;
  }
  part->output = store(job, bytes.bytes, bytes.size);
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
  Stored output = ((Part *)job->parts.bytes)[number].output;
  writer_put(job->writer, job->first_number + number, retrieve(job, lane, output), output.size,
             true);
  meter_advance(output.size);
}

void scan_backward(Scan *scan, Team *team) {
  static Backward job;
  job = (Backward){.scan = scan,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .memory_left = cpu_team(scan->plan)->memory / 4 * 3};
  stream_open(&job.stream, scan->plan, put_by, &job);
  stream_run(&job.stream, team);
  meter_phase("scan", job.stream.bytes);
  team_share(team, job.count, scan_part, &job);
  if (job.complaint.kind)
    complain(scan->plan, &job.complaint);
  meter_phase("write", 0);
  job.writer = output_writer(), job.first_number = writer_next(job.writer);
  team_share(cpu_team(scan->plan), job.count, write_part, &job);
}
