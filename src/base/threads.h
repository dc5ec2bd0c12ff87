/* Running one function on several threads. */
#pragma once

#include "base/bytes.h"

/* Calls `work` once for each index below `count`, side by side, and waits for all. Index 0 runs on
 * the caller's thread, and so in turn does any for which no thread can be had. */
void run_threads(unsigned count, void (*work)(void *context, unsigned index), void *context);

/* Has up to `threads` threads call `work` for each index below `count`, starting them in order.
 * Once a call gives false, no more are started. Gives how many were made. */
size_t parallel_for(unsigned threads, size_t count,
                    bool (*work)(void *context, size_t index, unsigned thread), void *context);

/* Where one of `parts` nearly equal parts of `count` things begins. */
static inline size_t part_start(size_t count, unsigned parts, unsigned part) {
  return count / parts * part + count % parts * part / parts;
}

/* How many parts of `size` it takes to cover `count`. */
static inline size_t part_count(size_t count, size_t size) { return (count + size - 1) / size; }
