/* Running one function on several threads. */
#pragma once

#include <stddef.h>

/* Calls `work` once for each index below `count`, side by side, and waits for all. Index 0 runs on
 * the caller's thread, and so in turn does any for which no thread can be had. */
void run_threads(unsigned count, void (*work)(void *context, unsigned index), void *context);

/* Where the share of one of `parts` begins. */
static inline size_t share_start(size_t count, unsigned parts, unsigned part) {
  return count / parts * part + count % parts * part / parts;
}
