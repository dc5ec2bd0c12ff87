#include "base/sequencer.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Waking takes so long that, once one thread sleeps, those behind it would too. So they first yield
 * for a while, which gives the core to a neighbour in the pipeline if one wants it. */
enum { PATIENCE_NANOSECONDS = 400000, SPINS = 64 };

static int64_t nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static bool comes_soon(Turn *turn, uint64_t number) {
  for (int64_t end = nanoseconds() + PATIENCE_NANOSECONDS; nanoseconds() < end; sched_yield()) {
    for (int spins = 0; spins < SPINS; spins++) {
      if (turn->next == number)
        return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

void turn_wait(Turn *turn, uint64_t number) {
  _Atomic uint32_t *bell = &turn->bells[number % TURN_BELLS];
  while (turn->next != number && !comes_soon(turn, number)) {
    turn->sleepers++;
    uint32_t rung = *bell;
    if (turn->next != number)
      syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, rung, NULL, NULL, 0);
    turn->sleepers--;
  }
}

void turn_pass(Turn *turn) {
  /* The next but one is woken too, to be ready when its turn comes. */
  for (uint64_t number = ++turn->next, end = number + 2; number < end && turn->sleepers; number++) {
    _Atomic uint32_t *bell = &turn->bells[number % TURN_BELLS];
    ++*bell;
    syscall(SYS_futex, bell, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
  }
}
