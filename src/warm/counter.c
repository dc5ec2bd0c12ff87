/* Waiting for another process, by yielding at first and then on a futex. */
#include "warm/counter.h"

#include "base/spin.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool has_reached(uint32_t value, uint32_t target) { return (int32_t)(value - target) >= 0; }

void counter_advance(Counter *counter) {
  uint32_t value = ++counter->value;
  if (value == counter->awaited)
    syscall(SYS_futex, &counter->value, FUTEX_WAKE, 1, NULL, NULL, 0);
}

bool counter_wait(Counter *counter, uint32_t target, const struct timespec *timeout) {
  Spin spin = {0};
  do
    if (has_reached(counter->value, target))
      return true;
  while (spin_on(&spin));
  counter->awaited = target;
  uint32_t seen = counter->value;
  if (!has_reached(seen, target))
    syscall(SYS_futex, &counter->value, FUTEX_WAIT, seen, timeout, NULL, 0);
  return has_reached(counter->value, target);
}
