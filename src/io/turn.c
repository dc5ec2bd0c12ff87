#include "io/turn.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Most waits are shorter than falling asleep and waking. Yielding gives the core to a neighbour in
 * the pipeline if one wants it. */
enum { YIELDS = 100 };

void turn_wait(Turn *turn, uint64_t number) {
  for (int yields = 0; yields < YIELDS && turn->next != number; yields++)
    sched_yield();
  _Atomic uint32_t *bell = &turn->bells[number % TURN_BELLS];
  while (turn->next != number) {
    turn->sleepers++;
    uint32_t rung = *bell;
    if (turn->next != number)
      syscall(SYS_futex, bell, FUTEX_WAIT_PRIVATE, rung, NULL, NULL, 0);
    turn->sleepers--;
  }
}

void turn_pass(Turn *turn) {
  _Atomic uint32_t *bell = &turn->bells[++turn->next % TURN_BELLS];
  if (turn->sleepers) {
    ++*bell;
    syscall(SYS_futex, bell, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
  }
}
