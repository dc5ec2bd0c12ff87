/* Reading from an open input, and closing it. */
#include "io/source.h"

#include "base/quote.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

/* Files in /proc/sys refuse a read that is larger than the kernel can allocate at once. */
enum { GREATEST_READ = 1 << 20 };

void file_fail(const char *action, const char *name) {
  const char *cause = strerror(errno);
  fatal("%s: %s: %s", action, shell_quoted(name), cause);
}

void source_fail(const Source *source) { file_fail("read failed", source->name); }

size_t source_read(const Source *source, void *bytes, size_t room) {
  for (;;) {
    ssize_t got = read(source->fd, bytes, LESSER(room, GREATEST_READ));
    if (got >= 0)
      return (size_t)got;
    if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, -1);
    else if (errno != EINTR)
      source_fail(source);
  }
}

void source_close(Source *source, uint64_t bytes_read) {
  if (!is_stdin(source->name) && source->fd >= 0)
    close(source->fd);
  else if (source->seekable)
    lseek(source->fd, (off_t)(source->offset + bytes_read), SEEK_SET);
  free(source->head_bytes);
  free(source);
}
