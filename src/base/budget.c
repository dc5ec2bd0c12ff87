/* Dividing memory, and watching whether other processes have taken some of the host's. */
#include "base/budget.h"

#include "base/limits.h"

#include <stdatomic.h>
#include <time.h>

enum {
  LEAST_BUDGET = 64 << 10,
  NANOSECONDS_BETWEEN_LOOKS = 10000000,
  LEAST_PART_OF_AVAILABLE = 16
};

static struct {
  size_t size, available; /* at the start */
  _Atomic int64_t next_look;
  _Atomic size_t
      scale; /* the fraction of each budget that may still be used, out of BUDGET_WHOLE */
} host;

static size_t safe_part(size_t available) { return available / 8 * 5; }

/* Whatever other processes have taken since our start is subtracted from our safe part, and a
 * quarter more. They may be jobs like this one, started with it and yet to sort what they hold; if
 * each does the same, they together stay within what was available. */
static size_t host_scale(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = time.tv_sec * 1000000000 + time.tv_nsec, due = host.next_look;
  if (now >= due &&
      atomic_compare_exchange_strong(&host.next_look, &due, now + NANOSECONDS_BETWEEN_LOOKS) &&
      due) {
    size_t available = available_memory(), safe = safe_part(host.available);
    size_t taken = (host.available - LESSER(available, host.available)) / 4 * 5;
    size_t size = GREATER(safe - LESSER(taken, safe), available / LEAST_PART_OF_AVAILABLE);
    host.scale = LESSER(GREATER(size, LEAST_BUDGET), host.size) * BUDGET_WHOLE / host.size;
  }
  return host.scale;
}

Budget budget_of_host(size_t limit) {
  host.available = available_memory(), host.scale = BUDGET_WHOLE;
  host.size = LESSER(LESSER(limit, addressable_memory()), safe_part(host.available));
  host.size = GREATER(host.size, LEAST_BUDGET);
  return (Budget){.size = host.size, .scale = host_scale};
}

size_t budget_left(const Budget *budget) {
  size_t left = budget->size - budget->reserved;
  return budget->scale ? (size_t)((uint128)left * budget->scale() / BUDGET_WHOLE) : left;
}

Budget budget_take(Budget *parent, unsigned parts) {
  size_t reserved = parent->reserved, size;
  do
    size = (parent->size - reserved) / parts;
  while (!atomic_compare_exchange_weak(&parent->reserved, &reserved, reserved + size));
  return (Budget){parent, size, 0, parent->scale};
}

void budget_give_back(Budget *budget, unsigned parts) {
  size_t size = (budget->size - budget->reserved) / parts;
  budget->size -= size;
  if (size)
    budget_release(budget->parent, size);
}

void budget_close(Budget *budget) {
  if (budget->parent)
    budget_release(budget->parent, budget->size);
  *budget = (Budget){0};
}

bool budget_reserve(Budget *budget, size_t size) {
  size_t usable = budget->size, reserved = budget->reserved;
  if (budget->scale)
    usable = (size_t)((uint128)usable * budget->scale() / BUDGET_WHOLE);
  do
    if (reserved + size > usable)
      return false;
  while (!atomic_compare_exchange_weak(&budget->reserved, &reserved, reserved + size));
  return true;
}

void budget_release(Budget *budget, size_t size) { budget->reserved -= size; }
