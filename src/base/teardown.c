/* The files are sent to a socket together with that socket itself, and never received. When we have
 * gone nothing else refers to them, so the kernel's collector of such cycles closes them. Unlike a
 * process that stayed behind, this leaves nothing for anyone to reap. */
#include "base/teardown.h"

#include <dirent.h>
#include <linux/limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MOST_FILES = 253 /* in one message */ };

/* An older collector runs in the process that exits, and sandboxes that pose as an older Linux may
 * have none. */
static const char FIRST_LINUX[] = "6.9";

static size_t list_files(const char *prefix, int *files, size_t room) {
  size_t count = 0;
  DIR *folder = opendir("/proc/self/fd");
  for (const struct dirent *file; folder && count < room && (file = readdir(folder));) {
    char path[PATH_MAX] = "";
    if (readlinkat(dirfd(folder), file->d_name, path, sizeof path - 1) > 0 &&
        !strncmp(path, prefix, strlen(prefix)))
      files[count++] = (int)strtol(file->d_name, NULL, 10);
  }
  if (folder)
    closedir(folder);
  return count;
}

void close_after_exit(const char *prefix) {
  struct utsname system;
  int files[MOST_FILES], ends[2];
  size_t count = list_files(prefix, files, MOST_FILES - 1);
  if (!count || uname(&system) || strverscmp(system.release, FIRST_LINUX) < 0 ||
      socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
    return;
  files[count++] = ends[1];
  union {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof files)];
  } control = {.bytes = {0}};
  control.header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof *files),
                                    .cmsg_level = SOL_SOCKET,
                                    .cmsg_type = SCM_RIGHTS};
  memcpy(CMSG_DATA(&control.header), files, count * sizeof *files);
  char byte = 0;
  sendmsg(ends[0],
          &(struct msghdr){.msg_iov = &(struct iovec){&byte, 1},
                           .msg_iovlen = 1,
                           .msg_control = &control,
                           .msg_controllen = CMSG_SPACE(count * sizeof *files)},
          MSG_DONTWAIT);
}
