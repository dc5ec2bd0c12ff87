#include "io/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/uio.h>

enum { PIPE_SIZE = 1 << 20, LEAST_SPLICE = 1 << 20, HUGE_PAGE = 2 << 20 };

void writer_open(Writer *writer, File file) {
  *writer = (Writer){.file = file, .is_pipe = fcntl(file.fd, F_GETPIPE_SZ) > 0};
  if (writer->is_pipe)
    fcntl(file.fd, F_SETPIPE_SZ, PIPE_SIZE);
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

void writer_put(Writer *writer, uint64_t number, const void *bytes, size_t size, bool last) {
  /* A reader may splice the pages onward and hold them for ever, so they are new ones, filled
   * before our turn and never written again. */
  size_t mapped_size = size + (size_t)2 * HUGE_PAGE;
  char *mapped = MAP_FAILED, *pages = NULL;
  if (writer->is_pipe && size >= LEAST_SPLICE)
    mapped = mmap(NULL, mapped_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped != MAP_FAILED) {
    pages = mapped + (-(uintptr_t)mapped & (HUGE_PAGE - 1));
    madvise(mapped, mapped_size, MADV_HUGEPAGE);
    memcpy(pages, bytes, size);
  }
  turn_wait(&writer->turn, number);
  if (pages)
    splice_pages(writer->file, pages, size);
  else
    file_write(writer->file, bytes, size);
  writer->size += size;
  if (last)
    turn_pass(&writer->turn);
  if (pages)
    munmap(mapped, mapped_size);
}
