/* Lets threads through one at a time, in the order of their numbers. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { TURN_BELLS = 64 };

/* All zeros lets number 0 through first. */
typedef struct {
  _Alignas(64) _Atomic uint64_t next;
  /* A waiter sleeps on the bell of its number, so that a pass need not wake them all.
   */
  _Alignas(64) _Atomic uint32_t bells[TURN_BELLS];
  _Atomic uint32_t sleepers;
} Turn;

void turn_wait(Turn *turn, uint64_t number);
void turn_pass(Turn *turn);
