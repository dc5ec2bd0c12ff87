/* What the machine lets this process have. */
#pragma once

#include <stddef.h>

/* The cores in its affinity, within its cgroups' quotas. */
unsigned usable_cores(void);

/* The memory that a job may fill: a safe part of the least of the machine's memory, its cgroups'
 * limits, and `ulimit -v` and `-d`. */
size_t usable_memory(void);

/* How many more files may be open, leaving a few spare. */
size_t usable_descriptors(void);
