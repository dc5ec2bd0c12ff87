/* Reading a pipe on several threads. In its turn a thread only moves the pipe's pages to *relays*,
 * which are pipes of our own. They are copied from there side by side, outside the turn. */
#pragma once

#include "io/cutter.h"

#include <pthread.h>

/* The kernel limits the pages in all of a user's pipes, usually to 64 MiB. */
enum { MOST_RELAYS = 8 };

typedef struct Delivery Delivery;

enum { RELAY_FREE, RELAY_TAKEN, RELAY_OFFERED };

typedef struct {
  int ends[2];
  _Atomic int state;
  Delivery *delivery;
  uint8_t *bytes; /* where its contents belong */
  size_t size;
} Relay;

/* What is kept between turns, and from one input to the next. */
typedef struct {
  pthread_cond_t *offered; /* is signalled when there is a relay for any thread to copy */
  uint64_t bytes_read;
  bool may_splice, has_all_relays;
  unsigned relay_count;
  Relay relays[MOST_RELAYS];
} Pipe;

/* The part of an intake that is still in relays. Starts as all zeros. */
struct Delivery {
  Relay *last;             /* which its own thread copies; may be NULL */
  _Atomic unsigned offers; /* not yet copied */
};

void pipe_begin(Pipe *pipe, const Source *source);
void pipe_close(Pipe *pipe);

/* Takes `room` bytes; fewer at the end, or if `eager` when the pipe pauses. One thread at a time.
 */
void pipe_take(Pipe *pipe, Source *source, Intake *intake, size_t room, bool eager,
               Delivery *delivery);

/* The rest are for any thread, at any time. */

/* Returns once the intake has all its bytes. */
void pipe_deliver(Pipe *pipe, Delivery *delivery);

/* Takes a relay that is on offer, or gives NULL. */
Relay *pipe_take_offer(Pipe *pipe);
void pipe_copy_offer(Relay *relay);
