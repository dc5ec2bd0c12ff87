/* A count in shared memory, which one process advances and another waits for. It may wrap. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

typedef struct {
  _Alignas(64) _Atomic uint32_t value;
  _Atomic uint32_t awaited; /* by the sleeper */
} Counter;

void counter_advance(Counter *counter);

/* Gives whether the count has reached `target`. It may give up early, and does after `timeout`
 * unless that is NULL. */
bool counter_wait(Counter *counter, uint32_t target, const struct timespec *timeout);
