/* Starting and joining threads. There is no pool: each call starts its own. */
#include "base/threads.h"

#include "base/fatal.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum { STACK_SIZE = 512 << 10 };

typedef struct {
  pthread_t id;
  bool started;
  void (*work)(void *context, unsigned index);
  void *context;
  unsigned index;
} Thread;

static void *thread_main(void *argument) {
  Thread *thread = argument;
  thread->work(thread->context, thread->index);
  return NULL;
}

void run_threads(unsigned count, void (*work)(void *context, unsigned index), void *context) {
  if (count <= 1) {
    work(context, 0);
    return;
  }
  Thread *threads = allocate(count, sizeof *threads);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  for (unsigned i = 1; i < count; i++) {
    threads[i] = (Thread){.work = work, .context = context, .index = i};
    threads[i].started = !pthread_create(&threads[i].id, &attributes, thread_main, &threads[i]);
  }
  pthread_attr_destroy(&attributes);
  for (unsigned i = 0; i < count; i++) {
    if (threads[i].started)
      pthread_join(threads[i].id, NULL);
    else
      work(context, i);
  }
  free(threads);
}

typedef struct {
  bool (*work)(void *context, size_t index, unsigned thread);
  void *context;
  size_t count;
  atomic_size_t next;
  atomic_bool stops;
} Loop;

static void run_loop(void *context, unsigned thread) {
  Loop *loop = context;
  for (size_t index; !loop->stops && (index = loop->next++) < loop->count;)
    if (!loop->work(loop->context, index, thread))
      loop->stops = true;
}

size_t parallel_for(unsigned threads, size_t count,
                    bool (*work)(void *context, size_t index, unsigned thread), void *context) {
  Loop loop = {.work = work, .context = context, .count = count};
  run_threads((unsigned)LESSER(threads, count), run_loop, &loop);
  return LESSER(loop.next, count);
}
