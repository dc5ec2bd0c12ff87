#include "warm/keeper.h"

#include "warm/seats.h"
#include "warm/socket.h"

#include <errno.h>
#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Memory is kept for so long after a command, since the next of a loop would take it again. */
static const struct itimerspec UNTIL_TRIMMING = {.it_value.tv_nsec = 200000000};

static struct {
  Card *card;
  Greeting greeting;
  int timer;
} keeper;

static uint8_t *take_addresses(size_t size) {
  void *start = mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return start == MAP_FAILED ? NULL : start;
}

/* The kernel gives the highest addresses that fit, and CUDA takes the card's from it too. So once
 * the upper half is full, they come from just below it, where no other process has reached. */
Region keeper_choose_window(void) {
  uint8_t *top = take_addresses(LARGE_PAGE), *middle = top - whole_pages((uintptr_t)top / 2);
  for (size_t size = whole_pages((uintptr_t)top / 8); size >= LARGE_PAGE;) {
    uint8_t *start = take_addresses(size);
    if (start && start >= middle)
      continue;
    if (start)
      munmap(start, size);
    size /= 2;
  }
  size_t size = whole_pages((uintptr_t)top / 16);
  return (Region){middle + LARGE_PAGE - size, size};
}

static bool is_within_window(const Card *card) {
  const Memory *memory = card->backend->memory;
  void *sample = memory->reserve(1);
  memory->release(sample, 1);
  return region_holds(card->window, sample, 1);
}

/* What the driver sets up for workers is set up now, and not while a command waits. */
static void make_streams(const Card *card) {
  Worker workers[MOST_STREAMS];
  for (unsigned i = 0; i < MOST_STREAMS; i++) {
    workers[i] = (Worker){.backend = card->backend, .threads = 1};
    card->backend->open_worker(&workers[i]);
  }
  for (unsigned i = 0; i < MOST_STREAMS; i++)
    card->upkeep->close_worker(&workers[i]);
}

bool keeper_open(Card *card, const Identity *identity) {
  const Backend *backend = card->backend;
  /* Each further arena of malloc would hold back memory that trimming cannot free. */
  mallopt(M_ARENA_MAX, 1);
  keeper.card = card;
  keeper.greeting = (Greeting){*identity,
                               card->window,
                               .is_integrated = backend->is_integrated,
                               .sort_overhead = backend->sort_overhead,
                               .least_chunk = backend->memory->least_chunk,
                               .greatest_chunk = backend->memory->greatest_chunk};
  snprintf(keeper.greeting.name, sizeof keeper.greeting.name, "%s, kept warm", backend->name);
  keeper.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
  if (keeper.timer < 0 || !is_within_window(card))
    return false;
  make_streams(card);
  card->upkeep->trim();
  return seats_open(card);
}

static void *serve_command(void *context) {
  int socket = (int)(intptr_t)context;
  Place *place;
  if (socket_send(socket, &keeper.greeting, sizeof keeper.greeting) &&
      socket_receive(socket, &(char){0}, 1) && (place = seat_take())) {
    if (socket_send_file(socket, place->fd))
      session_run(keeper.card, place->seat, socket);
    seat_give_back(place);
    timerfd_settime(keeper.timer, 0, &UNTIL_TRIMMING, NULL);
  }
  close(socket);
  return NULL;
}

static void accept_command(int listener) {
  int socket = socket_accept(listener);
  pthread_t thread;
  if (socket < 0)
    return;
  /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
  if (pthread_create(&thread, NULL, serve_command, (void *)(intptr_t)socket))
    close(socket);
  else
    pthread_detach(thread);
}

static void trim(void) {
  uint64_t expiries;
  if (read(keeper.timer, &expiries, sizeof expiries) < 0)
    return;
  keeper.card->upkeep->trim();
  seats_trim();
  malloc_trim(0);
}

void keeper_serve(int listener, int lifeline) {
  enum { LIFELINE, LISTENER, TIMER, COUNT };
  struct pollfd watched[COUNT] = {
      {lifeline, POLLIN, 0}, {listener, POLLIN, 0}, {keeper.timer, POLLIN, 0}};
  while (TEMP_FAILURE_RETRY(poll(watched, COUNT, -1)) > 0 && !watched[LIFELINE].revents) {
    if (watched[LISTENER].revents)
      accept_command(listener);
    if (watched[TIMER].revents)
      trim();
  }
}

void keeper_close(void) { seats_close(); }
