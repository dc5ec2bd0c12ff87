#include "io/file.h"

#include "base/buffer.h"
#include "base/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { COPY_PIECE = 1 << 20 };

void file_write_failed(File file) {
  if (errno == EAGAIN)
    poll(&(struct pollfd){.fd = file.fd, .events = POLLOUT}, 1, -1);
  else if (errno == EPIPE && !file.must_be_read)
    leave(EXIT_TROUBLE);
  else if (errno != EINTR)
    fatal("write failed: %s: %s", file.name, strerror(errno));
}

void file_write(File file, const void *bytes, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t written = write(file.fd, (const char *)bytes + done, size - done);
    if (written < 0)
      file_write_failed(file);
    else
      done += (size_t)written;
  }
}

void file_write_at(File file, const void *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t written =
        pwrite(file.fd, (const char *)bytes + done, size - done, (off_t)(offset + done));
    if (written < 0)
      file_write_failed(file);
    else
      done += (size_t)written;
  }
}

void file_read_at(File file, void *bytes, size_t size, uint64_t offset) {
  for (size_t done = 0; done < size;) {
    ssize_t got = pread(file.fd, (char *)bytes + done, size - done, (off_t)(offset + done));
    if (got > 0)
      done += (size_t)got;
    else if (got == 0 || errno != EINTR)
      fatal("read failed: %s: %s", file.name, got ? strerror(errno) : "it ends too soon");
  }
}

void file_truncate(File file, uint64_t size) {
  while (ftruncate(file.fd, (off_t)size))
    file_write_failed(file);
}

/* EINVAL comes from a file system that has no such thing as a sync. */
void file_sync(File file) {
  while (fsync(file.fd) && errno != EINVAL)
    file_write_failed(file);
}

bool is_same_file(int fd, int other) {
  struct stat a, b;
  return !fstat(fd, &a) && S_ISREG(a.st_mode) && !fstat(other, &b) && a.st_dev == b.st_dev &&
         a.st_ino == b.st_ino;
}

int pipe_widen(int fd) {
  int size = fcntl(fd, F_GETPIPE_SZ);
  return size > 0 && size < PIPE_SIZE && fcntl(fd, F_SETPIPE_SZ, PIPE_SIZE) > 0 ? PIPE_SIZE : size;
}

void file_close(File file) {
  if (file.fd >= 0 && close(file.fd) && errno != EINTR)
    fatal("close failed: %s: %s", file.name, strerror(errno));
}

void file_copy(File from, File to, uint64_t size) {
  char *piece = allocate(COPY_PIECE, 1);
  for (uint64_t done = 0; done < size; done += COPY_PIECE) {
    size_t part = size - done < COPY_PIECE ? size - done : COPY_PIECE;
    file_read_at(from, piece, part, done);
    file_write(to, piece, part);
  }
  free(piece);
}

int open_nameless(const char *directory, mode_t mode, bool *linkable) {
  int fd = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  *linkable = fd >= 0;
  if (fd >= 0 || (errno != EOPNOTSUPP && errno != EISDIR))
    return fd;
  char *path = allocate(strlen(directory) + sizeof "/gfiltersXXXXXX", 1);
  sprintf(path, "%s/gfiltersXXXXXX", directory);
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &before);
  fd = mkostemp(path, O_CLOEXEC);
  if (fd >= 0)
    unlink(path);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  free(path);
  return fd;
}

static Buffer directories;

void temporary_directory_add(const char *path) {
  buffer_append(&directories, (const void *)&path, sizeof path);
}

File temporary_file(void) {
  static atomic_size_t made;
  const char *directory = getenv("TMPDIR"), **given = directories.bytes;
  if (given)
    directory = given[made++ % BUFFER_COUNT(directories, char *)];
  else if (!directory || !*directory)
    directory = "/tmp";
  bool linkable;
  File file = {open_nameless(directory, 0600, &linkable), "a temporary file (see -T)", true};
  if (file.fd < 0)
    fatal("cannot create temporary file in '%s': %s", printable_name(directory), strerror(errno));
  return file;
}
