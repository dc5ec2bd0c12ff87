/* Writing the last message and leaving, and allocation that does so if it fails. */
#include "base/fatal.h"

#include "base/bytes.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void (*leaving_hook)(void);

void before_leaving(void (*hook)(void)) { leaving_hook = hook; }

static void (*_Atomic exit_hook)(void);

void before_exit(void (*hook)(void)) { exit_hook = hook; }

static const char *unfinished_file;

void remove_on_leaving(const char *path) { unfinished_file = path; }

static _Thread_local jmp_buf *catcher;
static _Thread_local const char *caught;

const char *catch_fatal(void (*work)(void *context), void *context) {
  jmp_buf here, *outer = catcher;
  catcher = &here;
  if (!setjmp(here)) {
    work(context);
    caught = NULL;
  }
  catcher = outer;
  return caught;
}

void fatal(const char *format, ...) {
  /* One write, so that the messages of a pipeline's commands do not mingle. */
  char message[BUFSIZ];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  if (catcher && (caught = strdup(message)))
    longjmp(*catcher, 1);

  static atomic_flag spoken = ATOMIC_FLAG_INIT;
  while (atomic_flag_test_and_set(&spoken))
    pause();
  if (leaving_hook)
    leaving_hook();
  fprintf(stderr, "%s: %s\n", program_invocation_short_name, message);
  leave(EXIT_TROUBLE);
}

void leave(int status) {
  if (leaving_hook)
    leaving_hook();
  if (unfinished_file)
    unlink(unfinished_file);
  void (*hook)(void) = atomic_exchange(&exit_hook, NULL);
  if (hook)
    hook();
  _exit(status);
}

static size_t padded_size(size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || __builtin_add_overflow(bytes, PADDING, &bytes))
    fatal("memory exhausted");
  return bytes;
}

static void *checked(void *memory) {
  if (!memory)
    fatal("memory exhausted");
  return memory;
}

void *allocate(size_t count, size_t size) { return checked(calloc(1, padded_size(count, size))); }

void *reallocate(void *memory, size_t count, size_t size) {
  return checked(realloc(memory, padded_size(count, size)));
}
