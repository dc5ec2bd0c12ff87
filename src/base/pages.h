/* The host's memory for data. Large pieces are mapped in huge pages, and small ones use malloc. */
#pragma once

#include "base/arena.h"

/* Not cleared. Ends the process if there is none. */
void *host_reserve(size_t size);
void host_release(void *memory, size_t size);

/* Has the kernel supply the huge page at an address now, if it knows how. Threads that first touch
 * one together each clear a page, and all but one are thrown away. */
void host_populate(void *page);

/* Such memory for arenas. The second is for those that usually hold little. */
extern Memory host_memory;
extern const Memory host_scratch_memory;

/* Keeps arenas' chunks, and what malloc holds back, small beside a limit on memory. */
void host_fit_chunks(size_t greatest_chunk);
