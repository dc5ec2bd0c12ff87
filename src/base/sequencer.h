/* Lets threads through one at a time, in the order of their numbers. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { SEQUENCER_FUTEXES = 64 };

/* All zeros lets number 0 through first. */
typedef struct {
  _Alignas(64) _Atomic uint64_t next;
  /* A waiter sleeps on the futex of its number, so that a pass need not wake them all. */
  _Alignas(64) _Atomic uint32_t futexes[SEQUENCER_FUTEXES];
  _Atomic uint32_t sleepers;
} Sequencer;

void sequencer_wait(Sequencer *sequencer, uint64_t number);
void sequencer_pass(Sequencer *sequencer);
