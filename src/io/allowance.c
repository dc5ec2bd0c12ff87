#include "io/allowance.h"

#include "record/base.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <malloc.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PROGRAM_SIZE = 16 << 20, SPARE_DESCRIPTORS = 10 };

/* The start of a small file as a string, which is empty if there is none. */
static const char *read_setting(const char *path, char *text, size_t room) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
  if (fd >= 0)
    close(fd);
  text[GREATER(size, 0)] = '\0';
  return text;
}

unsigned usable_cores(void) {
  cpu_set_t set;
  long cores =
      sched_getaffinity(0, sizeof set, &set) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&set);
  char text[64], *rest;
  long quota = strtol(read_setting("/sys/fs/cgroup/cpu.max", text, sizeof text), &rest, 10);
  long period = strtol(rest, NULL, 10);
  if (quota > 0 && period > 0)
    cores = LESSER(cores, (quota + period - 1) / period);
  return (unsigned)GREATER(cores, 1);
}

/* The least limit on the way from our cgroup up to the root of one hierarchy. */
static size_t cgroup_limit(const char *groups, const char *tag, const char *root,
                           const char *file) {
  const char *own = strstr(groups, tag);
  size_t least = SIZE_MAX;
  if (!own)
    return least;
  own += strlen(tag);
  for (int size = (int)strcspn(own, "\n"); size >= 0; size--) {
    if (own[size] != '/' && own[size] != '\n')
      continue;
    char path[PATH_MAX], text[64];
    snprintf(path, sizeof path, "%s%.*s/%s", root, size, own, file);
    size_t limit = strtoull(read_setting(path, text, sizeof text), NULL, 10);
    least = limit ? LESSER(least, limit) : least;
  }
  return least;
}

size_t usable_memory(void) {
  char text[4096];
  const char *available = strstr(read_setting("/proc/meminfo", text, sizeof text), "MemAvailable:");
  size_t memory = available ? strtoull(strchr(available, ':') + 1, NULL, 10) * 1024
                            : (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  read_setting("/proc/self/cgroup", text, sizeof text);
  size_t unified = cgroup_limit(text, "0::", "/sys/fs/cgroup", "memory.max");
  size_t older = cgroup_limit(text, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
  memory = LESSER(memory, LESSER(unified, older)) / 8 * 5;
  static const int LIMITS[] = {RLIMIT_AS, RLIMIT_DATA};
  for (size_t i = 0; i < sizeof LIMITS / sizeof *LIMITS; i++) {
    struct rlimit limit;
    if (getrlimit(LIMITS[i], &limit) || limit.rlim_cur == RLIM_INFINITY)
      continue;
    /* Each further arena of malloc would reserve 64 MiB of addresses. */
    mallopt(M_ARENA_MAX, 1);
    memory = LESSER(memory, (limit.rlim_cur - LESSER(limit.rlim_cur, PROGRAM_SIZE)) / 3);
  }
  return memory;
}

size_t usable_descriptors(void) {
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur - LESSER(limit.rlim_cur, SPARE_DESCRIPTORS);
}
