/* Reading the limits on cores, memory and descriptors from /proc, cgroups and rlimits. */
#include "base/limits.h"

#include "base/cgroup.h"

#include <malloc.h>
#include <poll.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum { PROGRAM_SIZE = 16 << 20, SPARE_DESCRIPTORS = 6, SEARCHED_DESCRIPTORS = 1024 };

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

/* The number after a label in a file such as /proc/meminfo, or 0. */
static size_t labelled_number(const char *text, const char *label) {
  const char *found = strstr(text, label);
  return found ? strtoull(found + strlen(label), NULL, 10) : 0;
}

/* Above memory.high a process is not killed, but it is slowed to a crawl. Cached files count
 * against a limit, but give way. */
static void limit_memory(const Cgroup *cgroup, void *free_memory) {
  size_t limit = INT64_MAX / 2; /* v1 writes a huge number for none */
  bool v1 = cgroup->is_v1;
  lower_to(&limit, cgroup_number(cgroup, v1 ? "memory.limit_in_bytes" : "memory.max"));
  lower_to(&limit, v1 ? 0 : cgroup_number(cgroup, "memory.high"));
  if (limit == INT64_MAX / 2)
    return;
  char text[8192];
  size_t used = cgroup_number(cgroup, v1 ? "memory.usage_in_bytes" : "memory.current");
  cgroup_read(cgroup, "memory.stat", text, sizeof text);
  size_t cached = labelled_number(text, v1 ? "\ntotal_active_file" : "\nactive_file") +
                  labelled_number(text, v1 ? "\ntotal_inactive_file" : "\ninactive_file");
  lower_to(free_memory, limit - LESSER(used - LESSER(cached, used), limit - 1));
}

unsigned usable_cores(void) {
  cpu_set_t set;
  long online =
      sched_getaffinity(0, sizeof set, &set) ? sysconf(_SC_NPROCESSORS_ONLN) : CPU_COUNT(&set);
  size_t cores = (size_t)GREATER(online, 1);
  cgroups_walk("cpu", limit_cores, &cores);
  return (unsigned)cores;
}

size_t available_memory(void) {
  char text[4096];
  size_t memory =
      labelled_number(read_setting("/proc/meminfo", text, sizeof text), "MemAvailable:") * 1024;
  if (!memory)
    memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
  cgroups_walk("memory", limit_memory, &memory);
  return memory +
         labelled_number(read_setting("/proc/self/status", text, sizeof text), "RssAnon:") * 1024;
}

size_t addressable_memory(void) {
  size_t memory = SIZE_MAX;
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
