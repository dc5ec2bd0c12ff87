/* gscan -r. The input's pieces are put by, scanned from the last to the first, and their outputs
 * put by in turn, to be written from the first. */
#include "cpu/cpu.h"
#include "engine/device.h"
#include "engine/merge.h"
#include "engine/meter.h"
#include "engine/output.h"
#include "engine/scan.h"
#include "io/fatal.h"

#include <stdlib.h>

enum { SLAB_SIZE = 4 << 20 };

/* Memory that one lane fills. Pieces leave it about as they came, so it is freed as a whole. */
typedef struct {
  uint8_t *bytes;
  size_t size, used;
  _Atomic size_t holders; /* its pieces, and the lane while that is filling it */
} Slab;

/* Bytes that wait in a slab, or else in the temporary file. */
typedef struct {
  Slab *slab;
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
  _Atomic size_t memory_left; /* lessened only under the lock */
  Slab **slabs;               /* that each lane is filling */
  File file;
  uint64_t file_size;
  Buffer parts; /* by sequence */
  size_t count;
  Turn complaining;
  Complaint complaint;
  Writer *writer;
  uint64_t first_number;
} Backward;

static void let_go(Backward *job, Slab *slab) {
  if (!slab || --slab->holders)
    return;
  cpu_release(slab->bytes, slab->size);
  job->memory_left += slab->size;
  free(slab);
}

/* Gives NULL if memory is full. */
static Slab *new_slab(Backward *job, size_t room) {
  size_t usual = LESSER(SLAB_SIZE, cpu_backend()->memory.greatest_chunk);
  size_t size = GREATER(usual, room < LARGE_PAGE ? room : whole_pages(room));
  pthread_mutex_lock(&job->lock);
  bool fits = size <= job->memory_left;
  job->memory_left -= fits ? size : 0;
  pthread_mutex_unlock(&job->lock);
  Slab *slab = fits ? allocate(1, sizeof *slab) : NULL;
  if (slab)
    *slab = (Slab){cpu_reserve(size), size, 0, 1};
  return slab;
}

static Stored find_place(Backward *job, const Lane *lane, size_t size) {
  Slab **own = &job->slabs[lane->index];
  if (!*own || (*own)->used + size + PADDING > (*own)->size) {
    let_go(job, *own);
    *own = new_slab(job, size + PADDING);
  }
  if (*own) {
    (*own)->holders++;
    (*own)->used += size + PADDING;
    return (Stored){*own, (*own)->used - size - PADDING, size};
  }
  const Resources *resources = &job->scan->plan->resources;
  pthread_mutex_lock(&job->lock);
  if (!job->file.name)
    job->file = temporary_file(resources->temp_dirs, resources->temp_dir_count);
  Stored stored = {NULL, job->file_size, size};
  job->file_size += size;
  pthread_mutex_unlock(&job->lock);
  meter_spill(size);
  return stored;
}

/* The bytes of a GPU come through the lane's buffer. */
static Stored store(Backward *job, Lane *lane, Bytes bytes, bool on_gpu) {
  Stored stored = find_place(job, lane, bytes.size);
  for (size_t done = 0, size; done < bytes.size; done += size) {
    const uint8_t *part = bytes.bytes + done;
    size = bytes.size - done;
    if (on_gpu) {
      ReadBuffer *buffer = lane_buffer(lane);
      lane_download(lane, buffer->bytes, part, size = LESSER(size, buffer->capacity));
      part = buffer->bytes;
    }
    if (stored.slab)
      memcpy(stored.slab->bytes + stored.offset + done, part, size);
    else
      file_write_at(job->file, part, size, stored.offset + done);
  }
  return stored;
}

/* The bytes, until the lane is cleared or its buffer is used, or their slab is let go. */
static const uint8_t *retrieve(Backward *job, Lane *lane, Stored stored) {
  if (stored.slab && !lane->backend->is_gpu)
    return stored.slab->bytes + stored.offset;
  ReadBuffer *buffer = lane_buffer(lane);
  uint8_t *bytes =
      stored.size <= buffer->capacity ? buffer->bytes : TAKE_ON_HOST(lane, uint8_t, stored.size);
  if (stored.slab)
    memcpy(bytes, stored.slab->bytes + stored.offset, stored.size);
  else
    file_read_at(job->file, bytes, stored.size, stored.offset);
  return bytes;
}

static void put_by(Batch *batch, void *context) {
  Backward *job = context;
  const Piece *piece = &batch->piece;
  size_t size = piece->size + (piece->fault ? piece->rest.size : 1);
  Part part = {.input = store(job, batch->lane, (Bytes){piece->bytes, size}, false),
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
  part->output = store(job, lane, bytes, lane->backend->is_gpu);
  let_go(job, part->input.slab);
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
  let_go(job, output.slab);
  meter_advance(output.size);
}

void scan_backward(Scan *scan, Team *team) {
  static Backward job;
  job = (Backward){.scan = scan,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .memory_left = cpu_team(scan->plan)->memory / 4 * 3,
                   .slabs = allocate(team->lane_count, sizeof(Slab *))};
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
