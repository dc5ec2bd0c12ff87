/* Waiting for a turn, by spinning at first and then on a futex. */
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

static bool comes_soon(Sequencer *sequencer, uint64_t number) {
  for (int64_t end = nanoseconds() + PATIENCE_NANOSECONDS; nanoseconds() < end; sched_yield()) {
    for (int spins = 0; spins < SPINS; spins++) {
      if (sequencer->next == number)
        return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  }
  return false;
}

void sequencer_wait(Sequencer *sequencer, uint64_t number) {
  _Atomic uint32_t *futex = &sequencer->futexes[number % SEQUENCER_FUTEXES];
  while (sequencer->next != number && !comes_soon(sequencer, number)) {
    sequencer->sleepers++;
    uint32_t seen = *futex;
    if (sequencer->next != number)
      syscall(SYS_futex, futex, FUTEX_WAIT_PRIVATE, seen, NULL, NULL, 0);
    sequencer->sleepers--;
  }
}

void sequencer_pass(Sequencer *sequencer) {
  /* The next but one is woken too, to be ready when its turn comes. */
  for (uint64_t number = ++sequencer->next, end = number + 2; number < end && sequencer->sleepers;
       number++) {
    _Atomic uint32_t *futex = &sequencer->futexes[number % SEQUENCER_FUTEXES];
    ++*futex;
    syscall(SYS_futex, futex, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
  }
}
