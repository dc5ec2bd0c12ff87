/* Waiting without sleeping. Waking a thread takes longer than most turns do, and may put it on a
 * core that another is using. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* One wait. It starts as all zeros. */
typedef struct {
  int64_t end;
} Spin;

/* Gives the core to any thread that wants it. Gives false instead once the thread's patience is
 * spent, and it should sleep. */
bool spin_on(Spin *spin);

/* In microseconds: about as long as a batch takes. */
typedef enum { NO_PATIENCE = 0, CPU_PATIENCE = 400, GPU_PATIENCE = 5000 } SpinPatience;

/* Sets the calling thread's. It starts as the CPU's. */
void spin_set_patience(SpinPatience patience);

/* Leaves all threads very little, from now on. This is for a command that is passing much through
 * a pipe: the one at its other end has a better use for the cores. */
void spin_make_way(void);
