#include "warm/seats.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "base/pages.h"
#include "base/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

enum {
  READY_SEATS = 3, /* for a usual pipeline */
  MOST_SEATS = 100,
  GREATEST_PART = 4, /* of the available memory, that one may take */
  /* Enough for the buffers that a command takes by default; see exec/executor.c. */
  BUFFER_SIZE = (12 << 20) + (32 << 10),
  LEAST_WORKERS = 4,
  MOST_WORKERS = 16
};

static struct {
  Card *card;
  unsigned cores;
  size_t size; /* of each */
  pthread_mutex_t lock;
  pthread_cond_t given_back;
  Place *empty, *taken;
  size_t taken_count; /* with those that are being made */
} seats = {.lock = PTHREAD_MUTEX_INITIALIZER, .given_back = PTHREAD_COND_INITIALIZER};

/* Huge pages are quicker to pin, and for each command to map. Few systems give them to shared
 * memory unless they are asked for like this. */
static bool fill_page(void *memory, size_t index, unsigned thread) {
  (void)thread;
  uint8_t *page = (uint8_t *)memory + index * LARGE_PAGE;
  *page = 0;
  if (madvise(page, LARGE_PAGE, MADV_COLLAPSE))
    memset(page, 0, LARGE_PAGE);
  return true;
}

static Place *make_seat(void) {
  bool has_room = seats.size < available_memory() / GREATEST_PART;
  int fd = has_room ? memfd_create("gfilters-warm", MFD_CLOEXEC) : -1;
  if (fd < 0)
    return NULL;
  void *memory = host_reserve(seats.size);
  if (ftruncate(fd, (off_t)seats.size) || mmap(memory, seats.size, PROT_READ | PROT_WRITE,
                                               MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
    host_release(memory, seats.size), close(fd);
    return NULL;
  }
  parallel_for(seats.cores, seats.size / LARGE_PAGE, fill_page, memory);
  seats.card->backend->pin(memory, seats.size);
  Place *place = allocate(1, sizeof *place);
  *place = (Place){NULL, memory, fd};
  place->seat->in_keeper = (Region){memory, seats.size};
  return place;
}

static void push(Place **list, Place *place) { place->next = *list, *list = place; }

static Place *pop(Place **list) {
  Place *place = *list;
  if (place)
    *list = place->next;
  return place;
}

bool seats_open(Card *card) {
  seats.card = card, seats.cores = LESSER(usable_cores(), MOST_WORKERS);
  seats.size =
      seat_head_size() + whole_pages((size_t)GREATER(seats.cores, LEAST_WORKERS) * BUFFER_SIZE);
  Place *place;
  for (unsigned i = 0; i < READY_SEATS && (place = make_seat()); i++)
    push(&seats.empty, place);
  return seats.empty;
}

/* Gives what is free on the card. */
static size_t divide_card(void) {
  size_t unused = seats.card->upkeep->free_memory();
  for (Place *place = seats.taken; place; place = place->next)
    place->seat->share = (unused + seats.card->reserved) / seats.taken_count;
  return unused;
}

Place *seat_take(void) {
  pthread_mutex_lock(&seats.lock);
  Place *place = pop(&seats.empty);
  if (++seats.taken_count <= MOST_SEATS && !place) {
    pthread_mutex_unlock(&seats.lock);
    place = make_seat();
    pthread_mutex_lock(&seats.lock);
  }
  if (place) {
    push(&seats.taken, place);
    size_t unused = divide_card();
    place->seat->free_memory = LESSER(unused, place->seat->share);
  } else {
    seats.taken_count--;
    pthread_cond_signal(&seats.given_back);
  }
  pthread_mutex_unlock(&seats.lock);
  return place;
}

void seat_give_back(Place *place) {
  pthread_mutex_lock(&seats.lock);
  Place **link = &seats.taken;
  while (*link != place)
    link = &(*link)->next;
  push(&seats.empty, pop(link));
  if (--seats.taken_count)
    divide_card();
  pthread_cond_signal(&seats.given_back);
  pthread_mutex_unlock(&seats.lock);
}

static Place *pop_spare(void) {
  pthread_mutex_lock(&seats.lock);
  Place **link = &seats.empty;
  for (size_t kept = seats.taken_count; kept < READY_SEATS && *link; kept++)
    link = &(*link)->next;
  Place *place = pop(link);
  pthread_mutex_unlock(&seats.lock);
  return place;
}

void seats_trim(void) {
  for (Place *place; (place = pop_spare()); free(place)) {
    seats.card->upkeep->unpin(place->seat);
    host_release(place->seat, seats.size), close(place->fd);
  }
}

void seats_close(void) {
  pthread_mutex_lock(&seats.lock);
  while (seats.taken_count)
    pthread_cond_wait(&seats.given_back, &seats.lock);
}
