/* Putting each piece in a page, behind a note of where it came from. */
#include "ops/scan/stored_input.h"

#include "exec/stream.h"

typedef struct {
  const Source *source;
  uint64_t sequence, first_line, first_kept;
  size_t kept; /* the rows before any bad record, which the stream may alone have seen */
  bool quoted, commented;
} PieceNote;

static void store_piece(Batch *batch, void *context) {
  StoredInput *input = context;
  const Piece *piece = &batch->piece;
  PieceNote note = {batch->source,     piece->sequence, batch->first_line, batch->first_kept,
                    batch->rows.count, piece->quoted,   piece->commented};
  paged_put(input->pieces, batch->worker, batch->first_kept, batch->rows.count,
            (Bytes){(const uint8_t *)&note, sizeof note}, (Bytes){piece->bytes, piece->size + 1},
            true);
  if (batch->source->dialect.ends_at_cr)
    input->has_cr_ends = true;
  if (batch->diagnostic.kind)
    diagnostic_offer(&input->failure, piece->sequence, &batch->diagnostic);
}

void input_store(StoredInput *input, const Plan *plan, Executor *executor, SpillStore *store) {
  *input = (StoredInput){.plan = plan, .pieces = paged_open(store, false)};
  Stream stream;
  stream_open(&stream, plan, store_piece, input);
  stream.is_raw = true;
  stream_run(&stream, executor);
  paged_pages(input->pieces, &input->count);
}

Batch input_load(const StoredInput *input, Worker *worker, size_t page) {
  Bytes bytes = paged_view(input->pieces, worker, page);
  PieceNote note;
  memcpy(&note, bytes.bytes, sizeof note);
  Batch batch = {worker,
                 input->plan,
                 note.source,
                 {.sequence = note.sequence,
                  .bytes = bytes.bytes + sizeof note,
                  .size = bytes.size - sizeof note - 1,
                  .quoted = note.quoted,
                  .commented = note.commented},
                 .first_kept = note.first_kept,
                 .first_line = note.first_line};
  batch_read(&batch);
  if (note.kept < batch.rows.count)
    batch.rows.count = note.kept, batch.diagnostic = (Diagnostic){0};
  return batch;
}
