/* What the machine lets this process have. */
#pragma once

#include <stddef.h>

/* The cores in its affinity, within its cgroups' quotas. */
unsigned usable_cores(void);

/* What this process has, and could take now within the machine's memory and its cgroups' limits. */
size_t available_memory(void);

/* What it may fill under `ulimit -v` and `-d`, given that it maps more than it fills. */
size_t addressable_memory(void);

/* How many more files may be open, leaving a few spare. */
size_t usable_descriptors(void);
