/* Waiting for a turn, by spinning at first and then on a futex. */
#include "base/sequencer.h"

#include "base/spin.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LOOKS = 64 /* between yields */ };

/* Once one thread sleeps, those behind it would too. */
static bool comes_soon(Sequencer *sequencer, uint64_t number) {
  Spin spin = {0};
  do {
    for (int looks = 0; looks < LOOKS; looks++) {
      if (sequencer->next == number)
        return true;
#ifdef __x86_64__
      __builtin_ia32_pause();
#endif
    }
  } while (spin_on(&spin));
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
