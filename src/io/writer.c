#include "io/writer.h"

#include "base/arena.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { LEAST_LARGE_PIECE = 1 << 20 };

void writer_open(Writer *writer, File file, Draft *draft) {
  *writer = (Writer){.file = file, .is_pipe = pipe_widen(file.fd) > 0, .draft = draft};
}

/* Lends pages to a pipe, which spares the copy that its reader would have to wait for. */
static void splice_pages(File file, const char *pages, size_t size) {
  while (size) {
    ssize_t taken = vmsplice(file.fd, &(struct iovec){(void *)pages, size}, 1, 0);
    if (taken < 0 && (errno == ENOSYS || errno == EPERM || errno == EINVAL)) {
      file_write(file, pages, size);
      return;
    }
    if (taken < 0)
      file_write_failed(file);
    else
      pages += taken, size -= (size_t)taken;
  }
}

/* The pipe's reader may splice the pages onward and hold them for ever, so they are new ones,
 * filled before our turn and never written again. */
static bool lend_to_pipe(Writer *writer, uint64_t number, const void *bytes, size_t size,
                         bool last) {
  size_t mapped_size = size + (size_t)2 * LARGE_PAGE;
  char *mapped =
      mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    return false;
  madvise(mapped, mapped_size, MADV_HUGEPAGE);
  char *pages = memcpy(mapped + (-(uintptr_t)mapped & (LARGE_PAGE - 1)), bytes, size);
  sequencer_wait(&writer->sequencer, number);
  splice_pages(writer->file, pages, size);
  writer->size += size;
  if (last)
    sequencer_pass(&writer->sequencer);
  munmap(mapped, mapped_size);
  return true;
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
  if (size >= LEAST_LARGE_PIECE && writer->is_pipe &&
      lend_to_pipe(writer, number, bytes, size, last))
    return;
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
