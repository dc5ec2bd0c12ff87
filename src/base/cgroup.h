/* Reading the settings of this process's cgroups, of version 1 or 2. */
#pragma once

#include "base/bytes.h"

#include <linux/limits.h>

typedef struct {
  char directory[PATH_MAX];
  bool is_v1;
} Cgroup;

typedef void CgroupVisitor(const Cgroup *cgroup, void *context);

/* Visits each level of a controller's hierarchy, from the root down to our cgroup. A level's
 * directory may be missing, as in a container that has its own cgroup mounted as the root. */
void cgroups_walk(const char *controller, CgroupVisitor *visit, void *context);

/* The start of a small file as a string, which is empty if there is none. */
const char *read_setting(const char *path, char *text, size_t room);
const char *cgroup_read(const Cgroup *cgroup, const char *file, char *text, size_t room);

/* The number that starts a file. 0 stands for no limit: "max", -1, or no such file. */
size_t cgroup_number(const Cgroup *cgroup, const char *file);
