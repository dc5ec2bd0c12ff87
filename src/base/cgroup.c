/* Finding this process's cgroups under /sys/fs/cgroup. */
#include "base/cgroup.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"

const char *read_setting(const char *path, char *text, size_t room) {
  int fd = open(path, O_RDONLY | O_CLOEXEC);
  ssize_t size = fd < 0 ? 0 : read(fd, text, room - 1);
  if (fd >= 0)
    close(fd);
  text[GREATER(size, 0)] = '\0';
  return text;
}

const char *cgroup_read(const Cgroup *cgroup, const char *file, char *text, size_t room) {
  char path[PATH_MAX + NAME_MAX + 1];
  snprintf(path, sizeof path, "%s/%s", cgroup->directory, file);
  return read_setting(path, text, room);
}

size_t cgroup_number(const Cgroup *cgroup, const char *file) {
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

void cgroups_walk(const char *controller, CgroupVisitor *visit, void *context) {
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
