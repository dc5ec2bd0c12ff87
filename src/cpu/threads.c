/* Threads are kept between calls, since a job that spills makes thousands. */
#include "cpu/threads.h"

#include "io/fatal.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdlib.h>

enum { STACK_SIZE = 512 << 10 };

typedef struct Helper {
  sem_t begun, done;
  void (*work)(void *context, unsigned index);
  void *context;
  unsigned index;
  struct Helper *next_idle;
} Helper;

static pthread_mutex_t idle_lock = PTHREAD_MUTEX_INITIALIZER;
static Helper *idle;

static void await(sem_t *event) {
  while (sem_wait(event))
    continue;
}

/* An idle helper takes no signal, so that a thread that works alone can hold one off. */
static void *help(void *argument) {
  Helper *helper = argument;
  sigset_t all, usual;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, &usual);
  for (;;) {
    await(&helper->begun);
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    helper->work(helper->context, helper->index);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    sem_post(&helper->done);
  }
  return NULL;
}

static Helper *new_helper(void) {
  Helper *helper = allocate(1, sizeof *helper);
  sem_init(&helper->begun, 0, 0), sem_init(&helper->done, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, STACK_SIZE);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  pthread_t thread;
  if (pthread_create(&thread, &attributes, help, helper)) {
    free(helper);
    helper = NULL;
  }
  pthread_attr_destroy(&attributes);
  return helper;
}

/* NULL if no thread can be had. */
static Helper *take_helper(void) {
  pthread_mutex_lock(&idle_lock);
  Helper *helper = idle;
  idle = helper ? helper->next_idle : NULL;
  pthread_mutex_unlock(&idle_lock);
  return helper ? helper : new_helper();
}

void run_threads(unsigned count, void (*work)(void *context, unsigned index), void *context) {
  if (count <= 1) {
    work(context, 0);
    return;
  }
  Helper **helpers = (Helper **)allocate(count, sizeof *helpers);
  for (unsigned i = 1; i < count; i++) {
    Helper *helper = helpers[i] = take_helper();
    if (helper) {
      helper->work = work, helper->context = context, helper->index = i;
      sem_post(&helper->begun);
    }
  }
  for (unsigned i = 0; i < count; i++) {
    if (helpers[i])
      await(&helpers[i]->done);
    else
      work(context, i);
  }
  pthread_mutex_lock(&idle_lock);
  for (unsigned i = count; i--;)
    if (helpers[i])
      helpers[i]->next_idle = idle, idle = helpers[i];
  pthread_mutex_unlock(&idle_lock);
  free((void *)helpers);
}
