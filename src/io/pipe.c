#include "io/pipe.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "base/spin.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
  RELAY_AFTER = 4 << 20,       /* bytes; a small job has no need of them */
  DESCRIPTORS_FOR_A_RELAY = 32 /* that we may open; temporary files need the rest */
};

typedef struct {
  Pipe *pipe;
  Source *source;
  Intake *intake;
  size_t room;
  bool eager;
  Delivery *delivery;
} Turn;

void pipe_begin(Pipe *pipe, const Source *source) {
  pipe->may_splice = !source->at_end && pipe_widen(source->fd) >= PIPE_SIZE;
}

static void close_relay(const Relay *relay) { close(relay->ends[0]), close(relay->ends[1]); }

void pipe_close(Pipe *pipe) {
  while (pipe->relay_count)
    close_relay(&pipe->relays[--pipe->relay_count]);
}

static bool add_relay(Pipe *pipe) {
  Relay *relay = &pipe->relays[pipe->relay_count];
  if (pipe->relay_count >= LESSER(MOST_RELAYS, usable_descriptors() / DESCRIPTORS_FOR_A_RELAY) ||
      pipe2(relay->ends, O_CLOEXEC))
    return false;
  if (pipe_widen(relay->ends[1]) < PIPE_SIZE) {
    close_relay(relay);
    return false;
  }
  pipe->relay_count++;
  spin_make_way();
  return true;
}

static void copy_relay(Relay *relay) {
  for (size_t done = 0; done < relay->size;) {
    ssize_t got = read(relay->ends[0], relay->bytes + done, relay->size - done);
    if (got < 0 && errno != EINTR)
      file_fail("read failed", "a pipe");
    done += (size_t)GREATER(got, 0);
  }
  relay->state = RELAY_FREE;
}

Relay *pipe_take_offer(Pipe *pipe) {
  for (Relay *relay = pipe->relays; relay < pipe->relays + MOST_RELAYS; relay++)
    if (relay->state == RELAY_OFFERED &&
        atomic_compare_exchange_strong(&relay->state, &(int){RELAY_OFFERED}, RELAY_TAKEN))
      return relay;
  return NULL;
}

void pipe_copy_offer(Relay *relay) {
  Delivery *delivery = relay->delivery;
  copy_relay(relay);
  delivery->offers--;
}

/* What it waits for is another thread's copy, which is brief. */
static void help_or_yield(Pipe *pipe) {
  Relay *relay = pipe_take_offer(pipe);
  if (relay)
    pipe_copy_offer(relay);
  else
    sched_yield();
}

/* NULL if not even one can be made. The pipe stands still while this thread copies, so it leaves
 * a few offers to threads that are waking, while most relays are being copied and will soon be
 * free. */
static Relay *await_relay(Pipe *pipe) {
  while (pipe->relay_count || !pipe->has_all_relays) {
    unsigned offers = 0;
    for (Relay *relay = pipe->relays; relay < pipe->relays + pipe->relay_count; relay++) {
      int state = relay->state;
      if (state == RELAY_FREE)
        return relay;
      offers += state == RELAY_OFFERED;
    }
    if (!pipe->has_all_relays && add_relay(pipe))
      return &pipe->relays[pipe->relay_count - 1];
    pipe->has_all_relays = true;
    if (2 * offers >= pipe->relay_count)
      help_or_yield(pipe);
    else
      sched_yield();
  }
  return NULL;
}

static bool wants_more(const Turn *turn) {
  size_t size = turn->intake->size;
  return size < turn->room && !turn->source->at_end &&
         !(size && turn->eager && source_has_paused(turn->source));
}

static void count_bytes(Turn *turn, size_t size) {
  turn->source->at_end = !size;
  turn->intake->size += size, turn->pipe->bytes_read += size;
}

/* Small writes fill a pipe's slots long before its bytes. */
static bool has_free_slot(const Relay *relay) {
  return poll(&(struct pollfd){.fd = relay->ends[1], .events = POLLOUT}, 1, 0) > 0;
}

/* Gives whether the turn wants more than the relay has taken. */
static bool fill_relay(Turn *turn, Relay *relay) {
  int fd = turn->source->fd;
  do {
    ssize_t moved = splice(fd, NULL, relay->ends[1], NULL, turn->room - turn->intake->size, 0);
    if (moved >= 0)
      count_bytes(turn, (size_t)moved), relay->size += (size_t)moved;
    else if (errno == EAGAIN)
      poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, -1);
    else if (errno != EINTR)
      turn->pipe->may_splice = false;
    if (!wants_more(turn))
      return false;
  } while (turn->pipe->may_splice && has_free_slot(relay));
  return true;
}

/* Gives whether the turn wants more than relays can take. */
static bool take_by_relays(Turn *turn) {
  Pipe *pipe = turn->pipe;
  for (Relay *relay; pipe->may_splice && (relay = await_relay(pipe));) {
    relay->state = RELAY_TAKEN;
    relay->delivery = turn->delivery;
    relay->bytes = turn->intake->bytes + turn->intake->size, relay->size = 0;
    if (!fill_relay(turn, relay)) {
      turn->delivery->last = relay;
      return false;
    }
    turn->delivery->offers++;
    relay->state = RELAY_OFFERED;
    pthread_cond_signal(pipe->offered);
  }
  return true;
}

static void take_bytes(void *context) {
  Turn *turn = context;
  Intake *intake = turn->intake;
  while (wants_more(turn) && (turn->pipe->bytes_read < RELAY_AFTER || take_by_relays(turn)))
    count_bytes(turn,
                source_read(turn->source, intake->bytes + intake->size, turn->room - intake->size));
}

void pipe_take(Pipe *pipe, Source *source, Intake *intake, size_t room, bool eager,
               Delivery *delivery) {
  size_t size = intake->size = LESSER(source->ahead.size, room);
  if (size) {
    memcpy(intake->bytes, source->ahead.bytes, size);
    source->ahead = span_of(source->ahead.bytes + size, source->ahead.size - size);
  }
  intake->trouble = catch_fatal(take_bytes, &(Turn){pipe, source, intake, room, eager, delivery});
  intake->last = source->at_end && !source->ahead.size;
}

void pipe_deliver(Pipe *pipe, Delivery *delivery) {
  if (delivery->last)
    copy_relay(delivery->last);
  while (delivery->offers)
    help_or_yield(pipe);
}
