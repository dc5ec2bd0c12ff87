/* Putting each piece in a page, behind a note of where it came from. */
#include "ops/scan/stored_input.h"

#include "exec/stream.h"

typedef struct {
  const Source *source;
  uint64_t sequence, first_line, first_row, first_kept;
  size_t kept; /* the rows before any bad record, which the stream may alone have seen */
  size_t size;
  const uint8_t *on_card; /* the piece, if it does not follow the note */
  bool quoted, commented;
} PieceNote;

void input_open(StoredInput *input, const Plan *plan, SpillStore *store, Budget *card) {
  *input = (StoredInput){.plan = plan, .pieces = paged_open(store, false), .card = card};
}

/* Gives NULL if it must go to the host, which alone can find comments among quotes. */
static const uint8_t *keep_on_card(StoredInput *input, const Batch *batch) {
  const Backend *backend = batch->worker->backend;
  size_t size = batch->piece.size + 1;
  if (!input->card || !batch->rows.count || batch->piece.commented ||
      !budget_reserve(input->card, size + ARENA_SLACK))
    return NULL;
  uint8_t *copy = backend->memory->reserve(size + PADDING);
  backend->copy(batch->worker, copy, batch->bytes, size);
  return copy;
}

void input_add(StoredInput *input, const Batch *batch) {
  const Piece *piece = &batch->piece;
  PieceNote note = {
      batch->source,     piece->sequence,   batch->first_line, batch->first_row,
      batch->first_kept, batch->rows.count, piece->size,       keep_on_card(input, batch),
      piece->quoted,     piece->commented};
  paged_put(input->pieces, batch->worker, batch->first_kept, batch->rows.count,
            (Bytes){(const uint8_t *)&note, sizeof note},
            (Bytes){piece->bytes, note.on_card ? 0 : piece->size + 1}, true);
}

void input_end(StoredInput *input) { paged_pages(input->pieces, &input->count); }

static void store_piece(Batch *batch, void *context) {
  StoredInput *input = context;
  input_add(input, batch);

  if (batch->diagnostic.kind)
    diagnostic_offer(&input->failure, batch->piece.sequence, &batch->diagnostic);
}

void input_store(StoredInput *input, const Plan *plan, Executor *executor, SpillStore *store) {
  input_open(input, plan, store, NULL);
  Stream stream;
  stream_open(&stream, plan, store_piece, input);
  stream.is_raw = true;
  stream_run(&stream, executor);
  input_end(input);
}

Batch input_load(const StoredInput *input, Worker *worker, size_t page) {
  Bytes bytes = paged_view(input->pieces, worker, page);
  PieceNote note;
  memcpy(&note, bytes.bytes, sizeof note);
  Batch batch = {worker,
                 input->plan,
                 note.source,
                 {.sequence = note.sequence,
                  .bytes = note.on_card ? NULL : bytes.bytes + sizeof note,
                  .size = note.size,
                  .quoted = note.quoted,
                  .commented = note.commented},
                 .bytes = note.on_card,
                 .first_row = note.first_row,
                 .first_kept = note.first_kept,
                 .first_line = note.first_line};
  batch_read(&batch);
  if (note.kept < batch.rows.count)
    batch.rows.count = note.kept, batch.diagnostic = (Diagnostic){0};
  return batch;
}
