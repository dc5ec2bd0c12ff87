#include "io/replace.h"

#include "io/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static char *join(const char *directory, const char *name) {
  char *path = allocate(strlen(directory) + strlen(name) + 2, 1);
  sprintf(path, "%s%s%s", directory, *directory ? "/" : "", name);
  return path;
}

static char *directory_of(const char *path) {
  char *copy = join("", path), *directory = join("", dirname(copy));
  free(copy);
  return directory;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static char *follow_links(const char *given) {
  char *path = join("", given), target[PATH_MAX];
  ssize_t size;
  for (int links = 0; links < MAX_LINKS && (size = readlink(path, target, PATH_MAX - 1)) > 0;
       links++) {
    target[size] = '\0';
    char *directory = directory_of(path);
    free(path);
    path = join(target[0] == '/' ? "" : directory, target);
    free(directory);
  }
  return path;
}

Replacement replacement_begin(const char *path, const char *const *directories, size_t count) {
  File target = {open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), printable_name(path), false};
  struct stat status;
  if (target.fd < 0 ? errno != ENOENT || !*path : fstat(target.fd, &status))
    fatal("open failed: %s: %s", target.name, strerror(errno));
  if (target.fd >= 0 && !S_ISREG(status.st_mode))
    return (Replacement){.draft = target};
  Replacement replacement = {.target = target, .path = follow_links(path)};
  replacement.directory = directory_of(replacement.path);
  replacement.draft =
      (File){open_nameless(replacement.directory, &replacement.linkable), target.name, false};
  if (replacement.draft.fd < 0 && target.fd < 0)
    fatal("open failed: %s: %s", target.name, strerror(errno));
  if (replacement.draft.fd < 0) {
    replacement.draft = temporary_file(directories, count);
    replacement.directory = NULL;
  }
  return replacement;
}

/* Gives `fd` the target's owner, mode and attributes, and says whether it can take its place. */
static bool take_identity(int fd, const Replacement *replacement) {
  int target = replacement->target.fd;
  struct stat status, other;
  if (target < 0) {
    mode_t mask = umask(0);
    umask(mask);
    return replacement->linkable || !fchmod(fd, 0666 & ~mask);
  }
  if (fstat(target, &status) || status.st_nlink != 1 || fchown(fd, status.st_uid, status.st_gid))
    return false;
  /* Whoever has it open as our output must see the result there. */
  if (!fstat(STDOUT_FILENO, &other) && target != STDOUT_FILENO && other.st_dev == status.st_dev &&
      other.st_ino == status.st_ino)
    return false;
  static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
  fremovexattr(fd, "system.posix_acl_access");
  ssize_t size = flistxattr(target, names, sizeof names), value_size;
  for (char *name = names; name - names < size; name += strlen(name) + 1)
    if ((value_size = fgetxattr(target, name, value, sizeof value)) >= 0)
      fsetxattr(fd, name, value, (size_t)value_size, 0);
  return !fchmod(fd, status.st_mode & ALLPERMS);
}

static bool link_draft(const Replacement *replacement, const char *path) {
  char self[64];
  sprintf(self, "/proc/self/fd/%d", replacement->draft.fd);
  return replacement->linkable && !linkat(AT_FDCWD, self, AT_FDCWD, path, AT_SYMLINK_FOLLOW);
}

/* Gives the draft, or where it cannot be linked a copy of it, a name beside the target. */
static char *name_draft(Replacement *replacement, uint64_t size) {
  char name[64];
  sprintf(name, ".gfilters-%ld-XXXXXX", (long)getpid());
  char *path = join(replacement->directory, name);
  if (link_draft(replacement, path))
    return path;
  File copy = {mkostemp(path, O_CLOEXEC), replacement->target.name, false};
  int error = copy.fd < 0 ? errno : size ? posix_fallocate(copy.fd, 0, (off_t)size) : 0;
  if (error) {
    unlink(path);
    fatal("write failed: %s: %s", copy.name, strerror(error));
  }
  file_copy(replacement->draft, copy, size);
  replacement->draft = copy, replacement->linkable = false;
  return path;
}

/* Keeps the target's inode, for its other names or its owner. Room is secured first. */
static void overwrite(const Replacement *replacement, uint64_t size, const char *spare_name) {
  File target = replacement->target;
  if (size && fallocate(target.fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) && errno != EOPNOTSUPP) {
    int error = errno;
    if (spare_name)
      unlink(spare_name);
    fatal("write failed: %s: %s", target.name, strerror(error));
  }
  file_copy(replacement->draft, target, size);
  if (ftruncate(target.fd, (off_t)size))
    fatal("write failed: %s: %s", target.name, strerror(errno));
  file_close(target);
}

/* From here the job is as good as done, and a signal that would end it half-way is let go by. */
static void finish_despite_signals(void) {
  static const int ENDING[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                               SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++)
    sigaction(ENDING[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

void replacement_commit(Replacement *replacement, uint64_t size) {
  if (!replacement->path) {
    file_close(replacement->draft);
    return;
  }
  /* Closing is when some file systems tell of a failed write. */
  file_close((File){dup(replacement->draft.fd), replacement->draft.name, false});
  finish_despite_signals();
  if (replacement->target.fd < 0 && link_draft(replacement, replacement->path))
    return;
  /* While the target is overwritten, the result has a name too, in case we are killed. */
  char *name = replacement->directory ? name_draft(replacement, size) : NULL;
  if (name && take_identity(replacement->draft.fd, replacement) && !rename(name, replacement->path))
    return;
  int error = errno;
  if (replacement->target.fd >= 0)
    overwrite(replacement, size, name);
  if (name)
    unlink(name);
  if (replacement->target.fd < 0)
    fatal("cannot create %s: %s", replacement->target.name, strerror(error));
}
