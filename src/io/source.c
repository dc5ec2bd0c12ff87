/* Reading from an open input. */
#include "io/source.h"

#include "base/quote.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Files in /proc/sys refuse a read that is larger than the kernel can allocate at once. */
enum { GREATEST_READ = 1 << 20 };

enum { PAUSE_NANOSECONDS = 200000 };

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

bool source_has_paused(const Source *source) {
  struct pollfd input = {.fd = source->fd, .events = POLLIN};
  return !source->is_file &&
         ppoll(&input, 1, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL) == 0;
}

const char *source_length_trouble(const Source *source, uint64_t size) {
  if (source->exact_bytes == UNKNOWN_SIZE || size == source->exact_bytes)
    return NULL;
  return formatted("%s: the NumPy header promises %ju bytes of data, but %ju follow",
                   printable_name(source->name), (uintmax_t)source->exact_bytes, (uintmax_t)size);
}
