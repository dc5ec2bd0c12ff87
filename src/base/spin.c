#include "base/spin.h"

#include <sched.h>
#include <time.h>

enum { PIPELINE_PATIENCE = 30 /* microseconds */ };

static _Atomic bool makes_way;
static _Thread_local SpinPatience own_patience = CPU_PATIENCE;

void spin_set_patience(SpinPatience patience) { own_patience = patience; }

void spin_make_way(void) { makes_way = true; }

bool spin_on(Spin *spin) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  int64_t now = clock.tv_sec * 1000000 + clock.tv_nsec / 1000;
  if (!spin->end)
    spin->end = now + (makes_way && own_patience ? PIPELINE_PATIENCE : own_patience);
  if (now >= spin->end)
    return false;
  sched_yield();
  return true;
}
