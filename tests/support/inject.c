/* Preloaded into a command to inject one I/O fault into the files under $INJECT_DIR, and into the
 * standard input and output. It strikes once $INJECT_AFTER bytes have been moved, and creates the
 * file $INJECT_PROOF, so that a test can tell that it did. $INJECT is one of:
 *   short      reads and writes move few bytes, and some are interrupted
 *   full       writes fail with ENOSPC
 *   unreadable reads fail with EIO
 *   close      closing a file that was open for writing fails with EIO
 *   signal     a write raises signal number $INJECT_VALUE
 *   shrink     a read first cuts the file to $INJECT_VALUE bytes
 *   grow       a read first appends the text $INJECT_VALUE to the file
 *   late       closing a file that has a name and was open for writing fails with EDQUOT
 *   sync       fsync fails with EIO
 *   chmod      fchmod fails with EPERM
 *   rival      just before a write or a truncation, another writer adds $INJECT_VALUE
 *   overstate  fstat says that a file has $INJECT_VALUE bytes and no blocks, as in /sys
 *   sandbox    splice and vmsplice fail with EPERM
 *   pipes      no more than $INJECT_VALUE pipes can be made
 * If $INJECT_NO_TMPFILE is set, the file system also lacks O_TMPFILE. */
#undef _FORTIFY_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static const char *variable(const char *name) {
  const char *value = getenv(name);
  return value ? value : "";
}

static bool injecting(const char *fault) { return strcmp(variable("INJECT"), fault) == 0; }

static long setting(const char *name) { return atol(variable(name)); }

static void leave_proof(void) { mknod(variable("INJECT_PROOF"), S_IFREG | 0600, 0); }

static bool is_target(int fd, char path[PATH_MAX]) {
  char link[32];
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  ssize_t size = readlink(link, path, PATH_MAX - 1);
  path[size < 0 ? 0 : size] = '\0';
  const char *folder = variable("INJECT_DIR");
  return fd == STDIN_FILENO || fd == STDOUT_FILENO ||
         (fd != STDERR_FILENO && strncmp(path, folder, strlen(folder)) == 0);
}

static bool is_due(size_t size) {
  static atomic_size_t moved;
  bool due = atomic_fetch_add(&moved, size) + size > (size_t)setting("INJECT_AFTER");
  if (due)
    leave_proof();
  return due;
}

static bool fails_with(int error) {
  errno = error;
  return true;
}

static bool shorten(size_t *size) {
  static atomic_uint calls;
  unsigned call = atomic_fetch_add(&calls, 1);
  size_t most = call % 3 == 0 ? 1 : call % 997 + 1;
  leave_proof();
  if (*size > most)
    *size = most;
  return call % 5 == 4 && fails_with(EINTR);
}

static void change_file_once(const char *path) {
  static atomic_flag changed = ATOMIC_FLAG_INIT;
  if (atomic_flag_test_and_set(&changed))
    return;
  const char *text = variable("INJECT_VALUE");
  int fd = open(path, O_WRONLY | O_APPEND);
  if (injecting("shrink") ? ftruncate(fd, atol(text)) < 0 : REAL(write)(fd, text, strlen(text)) < 0)
    abort();
  REAL(close)(fd);
}

/* Each says whether the call is to fail, and may lessen its size. */
static bool read_fails(int fd, size_t *size) {
  char path[PATH_MAX];
  if (!is_target(fd, path))
    return false;
  if ((injecting("shrink") || injecting("grow")) && is_due(*size))
    change_file_once(path);
  return (injecting("short") && shorten(size)) ||
         (injecting("unreadable") && is_due(*size) && fails_with(EIO));
}

static bool write_fails(int fd, size_t *size) {
  char path[PATH_MAX];
  if (!is_target(fd, path))
    return false;
  if (injecting("signal") && is_due(*size))
    kill(getpid(), (int)setting("INJECT_VALUE"));
  return (injecting("short") && shorten(size)) ||
         (injecting("full") && is_due(*size) && fails_with(ENOSPC));
}

ssize_t read(int fd, void *bytes, size_t size) {
  return read_fails(fd, &size) ? -1 : REAL(read)(fd, bytes, size);
}

ssize_t pread(int fd, void *bytes, size_t size, off_t offset) {
  return read_fails(fd, &size) ? -1 : REAL(pread)(fd, bytes, size, offset);
}

/* The proof gets a copy, so that a test can tell how much was added. */
static void let_rival_write(int fd) {
  if (!injecting("rival") || fd != STDOUT_FILENO)
    return;
  const char *text = variable("INJECT_VALUE");
  int proof = open(variable("INJECT_PROOF"), O_WRONLY | O_CREAT | O_APPEND, 0600);
  if (REAL(write)(fd, text, strlen(text)) < 0 || REAL(write)(proof, text, strlen(text)) < 0)
    abort();
  REAL(close)(proof);
}

int ftruncate(int fd, off_t size) {
  let_rival_write(fd);
  return REAL(ftruncate)(fd, size);
}

ssize_t write(int fd, const void *bytes, size_t size) {
  let_rival_write(fd);
  return write_fails(fd, &size) ? -1 : REAL(write)(fd, bytes, size);
}

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset) {
  return write_fails(fd, &size) ? -1 : REAL(pwrite)(fd, bytes, size, offset);
}

/* Moves the first piece only, as the real call may. */
ssize_t vmsplice(int fd, const struct iovec *pieces, size_t count, unsigned flags) {
  struct iovec first = pieces[0];
  if (injecting("sandbox") && is_due(first.iov_len) && fails_with(EPERM))
    return -1;
  return write_fails(fd, &first.iov_len) ? -1 : REAL(vmsplice)(fd, &first, count > 0, flags);
}

ssize_t splice(int from, loff_t *from_at, int to, loff_t *to_at, size_t size, unsigned flags) {
  if ((injecting("sandbox") && is_due(size) && fails_with(EPERM)) || read_fails(from, &size))
    return -1;
  return REAL(splice)(from, from_at, to, to_at, size, flags);
}

int pipe2(int ends[2], int flags) {
  static atomic_long made;
  if (injecting("pipes") && ++made > setting("INJECT_VALUE") && is_due(1) && fails_with(ENFILE))
    return -1;
  return REAL(pipe2)(ends, flags);
}

int fallocate(int fd, int mode, off_t offset, off_t length) {
  size_t size = (size_t)length;
  bool fails = !injecting("short") && write_fails(fd, &size);
  return fails ? -1 : REAL(fallocate)(fd, mode, offset, length);
}

static bool strikes(const char *fault, int fd) {
  char path[PATH_MAX];
  bool does = injecting(fault) && is_target(fd, path);
  if (does)
    leave_proof();
  return does;
}

int close(int fd) {
  struct stat status;
  bool was_written = (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY;
  bool has_name = !fstat(fd, &status) && status.st_nlink;
  bool fails = was_written && strikes("close", fd);
  bool is_late = was_written && has_name && strikes("late", fd);
  int result = REAL(close)(fd);
  return (fails || is_late) && fails_with(is_late ? EDQUOT : EIO) ? -1 : result;
}

int fsync(int fd) { return strikes("sync", fd) && fails_with(EIO) ? -1 : REAL(fsync)(fd); }

int fchmod(int fd, mode_t mode) {
  return strikes("chmod", fd) && fails_with(EPERM) ? -1 : REAL(fchmod)(fd, mode);
}

int fstat(int fd, struct stat *status) {
  int result = fstatat(fd, "", status, AT_EMPTY_PATH);
  if (fd > STDERR_FILENO && strikes("overstate", fd))
    status->st_size = setting("INJECT_VALUE"), status->st_blocks = 0;
  return result;
}

int open(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  bool is_nameless = (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = is_nameless || flags & O_CREAT ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  if (!is_nameless || !getenv("INJECT_NO_TMPFILE"))
    return REAL(open)(path, flags, mode);
  leave_proof();
  errno = EOPNOTSUPP;
  return -1;
}

/* The names that a program built for large files calls. */
__typeof__(pread) pread64 __attribute__((alias("pread")));
__typeof__(pwrite) pwrite64 __attribute__((alias("pwrite")));
__typeof__(fallocate) fallocate64 __attribute__((alias("fallocate")));
__typeof__(open) open64 __attribute__((alias("open")));
