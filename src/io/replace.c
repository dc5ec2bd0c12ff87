#include "io/replace.h"

#include "base/quote.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/limits.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MAX_LINKS = 40 };

static char *join(const char *directory, const char *name) {
  return formatted("%s%s%s", directory, *directory ? "/" : "", name);
}

static char *directory_of(const char *path) {
  char *copy = join("", path), *directory = join("", dirname(copy));
  free(copy);
  return directory;
}

/* Unlike realpath, this follows a link to a file that does not exist yet. */
static void follow_links(Replacement *replacement) {
  char *path = join("", replacement->given), target[PATH_MAX];
  ssize_t size;
  for (int links = 0; links < MAX_LINKS && (size = readlink(path, target, PATH_MAX - 1)) > 0;
       links++) {
    target[size] = '\0';
    char *directory = directory_of(path);
    struct statfs system;
    replacement->is_descriptor |= !statfs(directory, &system) && system.f_type == PROC_SUPER_MAGIC;
    free(path);
    path = join(target[0] == '/' ? "" : directory, target);
    free(directory);
  }
  replacement->path = path;
}

/* Its descriptor is -1 if there is no such file. */
static File open_target(const char *path, struct stat *status) {
  File target = {open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), printable_name(path), false};
  if (target.fd < 0 ? errno != ENOENT || !*path : fstat(target.fd, status))
    fatal("open failed: %s: %s", target.name, strerror(errno));
  return target;
}

Replacement replacement_begin(const char *path) {
  struct stat status;
  File target = open_target(path, &status);
  bool exists = target.fd >= 0;
  if (exists && !S_ISREG(status.st_mode))
    return (Replacement){.draft.file = target};
  if (exists)
    close(target.fd);
  Replacement replacement = {.draft = {{-1, target.name, false}, .will_be_synced = exists},
                             .given = path};
  File *draft = &replacement.draft.file;
  follow_links(&replacement);
  /* A descriptor may hold a file that lies in no directory. */
  if (!exists || status.st_nlink) {
    replacement.directory = directory_of(replacement.path);
    draft->fd = open_nameless(replacement.directory, exists ? 0600 : 0666, &replacement.linkable);
  }
  if (draft->fd < 0 && !exists)
    fatal("open failed: %s: %s", target.name, strerror(errno));
  if (draft->fd < 0) {
    *draft = temporary_file();
    replacement.directory = NULL;
  }
  return replacement;
}

/* Without its access control list, a file's mode could let in more people than before. */
static bool copy_attributes(int from, int to) {
  static char names[XATTR_LIST_MAX], value[XATTR_SIZE_MAX];
  fremovexattr(to, "system.posix_acl_access");
  ssize_t size = flistxattr(from, names, sizeof names), value_size;
  for (char *name = names; name - names < size; name += strlen(name) + 1)
    if ((value_size = fgetxattr(from, name, value, sizeof value)) >= 0 &&
        fsetxattr(to, name, value, (size_t)value_size, 0) && strstr(name, "system.") == name)
      return false;
  return true;
}

/* Gives `fd` the target's owner, mode and attributes, and says whether it can take its place.
 * Whoever holds the target open as our output, or by another name, must see the result there. */
static bool take_identity(int fd, int target, const struct stat *status) {
  return status->st_nlink == 1 && !is_same_file(target, STDOUT_FILENO) &&
         !is_same_file(target, STDERR_FILENO) && !fchown(fd, status->st_uid, status->st_gid) &&
         copy_attributes(target, fd) && !fchmod(fd, status->st_mode & ALLPERMS);
}

static bool link_draft(const Replacement *replacement, const char *path) {
  return replacement->linkable &&
         !linkat(AT_FDCWD, formatted("/proc/self/fd/%d", replacement->draft.file.fd), AT_FDCWD,
                 path, AT_SYMLINK_FOLLOW);
}

/* Closing is when some file systems tell of a failed write. */
static void check_writes(File file, bool syncs) {
  if (syncs)
    file_sync(file);
  File copy = {dup(file.fd), file.name, false};
  if (copy.fd < 0)
    file_write_failed(file);
  file_close(copy);
}

/* Gives the draft, or where it cannot be linked a copy of it, a name beside the target. */
static char *name_draft(Replacement *replacement, uint64_t size, bool target_exists) {
  unsigned long long noise = (unsigned long long)getpid();
  (void)!getrandom(&noise, sizeof noise, GRND_NONBLOCK);
  char *path = join(replacement->directory, formatted(".gfilters-%016llx", noise));
  if (link_draft(replacement, path)) {
    remove_on_leaving(path);
    return path;
  }
  File *draft = &replacement->draft.file, copy = *draft;
  copy.fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, target_exists ? 0600 : 0666);
  if (copy.fd < 0)
    fatal("cannot create %s: %s", copy.name, strerror(errno));
  remove_on_leaving(path);
  file_copy(*draft, copy, size);
  file_close(*draft);
  check_writes(*draft = copy, target_exists);
  return path;
}

/* Errors are let go by: the directory may be one that we cannot read. */
static void sync_directory(const char *path) {
  int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd >= 0)
    fsync(fd), close(fd);
}

/* Keeps the target's inode. Room is secured first. From the first byte written until the last is
 * on the disk, the draft's own name, if it has one, is all that keeps the data. */
static void overwrite(const Replacement *replacement, File target, uint64_t size,
                      const char *draft_name) {
  if (size && fallocate(target.fd, FALLOC_FL_KEEP_SIZE, 0, (off_t)size) && errno != EOPNOTSUPP)
    fatal("write failed: %s: %s", target.name, strerror(errno));
  if (draft_name) {
    sync_directory(replacement->directory);
    remove_on_leaving(NULL);
    target.name = formatted("%s (the result is in %s)", target.name, printable_name(draft_name));
  }
  file_copy(replacement->draft.file, target, size);
  file_truncate(target, size);
  file_sync(target);
  file_close(target);
  if (draft_name)
    unlink(draft_name);
}

/* From here the job is as good as done, and a signal that would end it half-way is let go by. */
static void finish_despite_signals(void) {
  static const int ENDING[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,
                               SIGALRM, SIGXCPU, SIGUSR1, SIGUSR2};
  for (size_t i = 0; i < sizeof ENDING / sizeof *ENDING; i++)
    sigaction(ENDING[i], &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
}

void replacement_commit(Replacement *replacement, uint64_t size) {
  File *draft = &replacement->draft.file;
  if (!replacement->path) {
    file_close(*draft);
    return;
  }
  draft_finish(&replacement->draft, size);
  /* Others may have made, replaced or removed the target since we began. */
  struct stat status;
  File target = open_target(replacement->given, &status);
  bool exists = target.fd >= 0;
  check_writes(*draft, exists && replacement->linkable);
  finish_despite_signals();
  if (!exists && link_draft(replacement, replacement->path))
    return;
  char *name = replacement->directory ? name_draft(replacement, size, exists) : NULL;
  bool may_rename =
      name &&
      (!exists || (!replacement->is_descriptor && take_identity(draft->fd, target.fd, &status)));
  if (!may_rename || rename(name, replacement->path)) {
    if (!exists)
      fatal("cannot create %s: %s", target.name, strerror(errno));
    overwrite(replacement, target, size, name);
  }
  remove_on_leaving(NULL);
}
