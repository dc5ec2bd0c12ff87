#include "io/writer.h"

enum {
  LEAST_LARGE_PIECE = 1 << 20,
  LEAST_LENT_PIECE = 128 << 10,
  LEND_AFTER = 16 /* pieces; a small job should not have to clear a huge page */
};

void writer_open(Writer *writer, File file, Draft *draft) {
  *writer = (Writer){.file = file,
                     .is_pipe = pipe_widen(file.fd) > 0,
                     .lender.lock = PTHREAD_MUTEX_INITIALIZER,
                     .draft = draft};
}

/* The pages are filled before our turn. */
static void lend_to_pipe(Writer *writer, uint64_t number, const void *bytes, size_t size,
                         bool last) {
  Loan loan = loan_prepare(&writer->lender, bytes, size);
  sequencer_wait(&writer->sequencer, number);
  loan_write(&loan, writer->file);
  writer->size += size;
  if (last)
    sequencer_pass(&writer->sequencer);
  loan_finish(&writer->lender, &loan);
}

/* A large piece takes only its place in turn, and is copied there beside other threads' pieces. */
static void put_in_draft(Writer *writer, const void *bytes, size_t size, bool last) {
  uint64_t offset = writer->size, ticket = writer->writes++;
  writer->size += size;
  bool is_mapped = size >= LEAST_LARGE_PIECE && draft_reserve(writer->draft, offset, size);
  if (!is_mapped)
    file_write_at(writer->file, bytes, size, offset);
  if (last)
    sequencer_pass(&writer->sequencer);
  if (is_mapped)
    draft_fill(writer->draft, offset, bytes, size);
  if (!writer->draft->will_be_synced)
    return;
  sequencer_wait(&writer->filled, ticket);
  sequencer_pass(&writer->filled);
  draft_advance(writer->draft, offset, offset + size);
}

void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last) {
  if (writer->is_pipe && size >= (number < LEND_AFTER ? LEAST_LARGE_PIECE : LEAST_LENT_PIECE)) {
    lend_to_pipe(writer, number, bytes, size, last);
    return;
  }
  sequencer_wait(&writer->sequencer, number);
  if (writer->draft) {
    put_in_draft(writer, bytes, size, last);
    return;
  }
  file_write(writer->file, bytes, size);
  writer->size += size;
  if (last)
    sequencer_pass(&writer->sequencer);
}
