#include "base/limits.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <linux/limits.h>
#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PROGRAM_SIZE = 16 << 20, SPARE_DESCRIPTORS = 6, SEARCHED_DESCRIPTORS = 1024 };

/* The start of a small file as a string, which is empty if there is none. */
static const char *read_setting(const char *path, char *text, size_t room) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
  if (fd >= 0)
    close(fd);
  text[GREATER(size, 0)] = '\0';
  return text;
}

#define CGROUP_ROOT "/sys/fs/cgroup"

typedef struct {
  char directory[PATH_MAX];
  bool is_v1;
} Cgroup;

typedef void CgroupVisitor(const Cgroup *cgroup, void *context);

static const char *cgroup_read(const Cgroup *cgroup, const char *file, char *text, size_t room) {
  char path[PATH_MAX + NAME_MAX + 1];
  snprintf(path, sizeof path, "%s/%s", cgroup->directory, file);
  return read_setting(path, text, room);
}

/* The number that starts a file. 0 stands for no limit: "max", -1, or no such file. */
static size_t cgroup_number(const Cgroup *cgroup, const char *file) {
  char text[64];
  long long number = strtoll(cgroup_read(cgroup, file, text, sizeof text), NULL, 10);
  return (size_t)GREATER(number, 0);
}

static bool list_has(const char *list, const char *name) {
  size_t size = strlen(name);
  for (const char *at = list; (at = strstr(at, name)); at++)
    if ((at == list || at[-1] == ',') && (at[size] == ',' || at[size] == '\0'))
      return true;
  return false;
}

/* Controllers that share a v1 hierarchy are mounted under their list, or under each one's name. */
static Cgroup v1_root(const char *controllers, const char *controller) {
  Cgroup root = {.is_v1 = true};
  snprintf(root.directory, sizeof root.directory, CGROUP_ROOT "/%s", controllers);
  if (access(root.directory, F_OK))
    snprintf(root.directory, sizeof root.directory, CGROUP_ROOT "/%s", controller);
  return root;
}

/* Sets the root of the hierarchy that has a controller, and gives our path in it. The lines of
 * `membership` are ID:CONTROLLERS:PATH, and v2 has the controllers that no line names. */
static char *hierarchy_find(char *membership, const char *controller, Cgroup *root) {
  char *v2_path = NULL;
  *root = (Cgroup){.directory = CGROUP_ROOT};
  for (char *line; (line = strsep(&membership, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (line && list_has(controllers, controller)) {
      *root = v1_root(controllers, controller);
      return line;
    }
    if (line && !*controllers)
      v2_path = line;
  }
  return v2_path;
}

/* Visits each level of a controller's hierarchy, from the root down to our cgroup. A level's
 * directory may be missing, as in a container that has its own cgroup mounted as the root. */
static void cgroups_walk(const char *controller, CgroupVisitor *visit, void *context) {
  char membership[16384];
  Cgroup cgroup;
  read_setting("/proc/self/cgroup", membership, sizeof membership);
  char *path = hierarchy_find(membership, controller, &cgroup);
  visit(&cgroup, context);
  for (const char *name; (name = strsep(&path, "/"));) {
    if (!*name)
      continue;
    size_t size = strlen(cgroup.directory);
    snprintf(cgroup.directory + size, sizeof cgroup.directory - size, "/%s", name);
    visit(&cgroup, context);
  }
}

static void lower_to(size_t *least, size_t limit) {
  if (limit)
    *least = LESSER(*least, limit);
}

/* A part of a core counts as one. */
static void limit_cores(const Cgroup *cgroup, void *cores) {
  size_t quota, period;
  if (cgroup->is_v1) {
    quota = cgroup_number(cgroup, "cpu.cfs_quota_us");
    period = quota ? cgroup_number(cgroup, "cpu.cfs_period_us") : 0;
  } else {
    char text[64], *rest;
    quota = strtoull(cgroup_read(cgroup, "cpu.max", text, sizeof text), &rest, 10);
    period = strtoull(rest, NULL, 10);
  }
  if (period)
    lower_to(cores, (quota + period - 1) / period);
}

/* Above memory.high a process is not killed, but it is slowed to a crawl. */
static void limit_memory(const Cgroup *cgroup, void *memory) {
  if (cgroup->is_v1) {
    lower_to(memory, cgroup_number(cgroup, "memory.limit_in_bytes"));
  } else {
    lower_to(memory, cgroup_number(cgroup, "memory.max"));
    lower_to(memory, cgroup_number(cgroup, "memory.high"));
  }
}

unsigned usable_cores(void) {
  cpu_set_t set;
  long online =
      sched_getaffinity(0, sizeof set, &set) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&set);
  size_t cores = (size_t)GREATER(online, 1);
  cgroups_walk("cpu", limit_cores, &cores);
  return (unsigned)cores;
}

size_t usable_memory(void) {
  char text[4096];
  const char *available = strstr(read_setting("/proc/meminfo", text, sizeof text), "MemAvailable:");
  size_t memory = available ? strtoull(strchr(available, ':') + 1, NULL, 10) * 1024
                            : (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  cgroups_walk("memory", limit_memory, &memory);
  memory = memory / 8 * 5;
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

/* Those that we inherited count against the limit too. They are looked for among the first. */
size_t usable_descriptors(void) {
  static _Atomic size_t usable = SIZE_MAX;
  if (usable == SIZE_MAX) {
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    struct pollfd first[SEARCHED_DESCRIPTORS];
    size_t searched = LESSER(limit.rlim_cur, SEARCHED_DESCRIPTORS), taken = SPARE_DESCRIPTORS;
    for (size_t fd = 0; fd < searched; fd++)
      first[fd] = (struct pollfd){.fd = (int)fd};
    poll(first, searched, 0);
    for (size_t fd = 0; fd < searched; fd++)
      taken += !(first[fd].revents & POLLNVAL);
    usable = limit.rlim_cur - LESSER(limit.rlim_cur, taken);
  }
  return usable;
}
