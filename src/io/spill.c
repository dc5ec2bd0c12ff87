#include "io/spill.h"

#include "io/fatal.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Starts the program between the store and a pipe, whose other end becomes ours. */
static void start_program(Spill *spill) {
  int ends[2], error = pipe2(ends, O_CLOEXEC) ? errno : 0;
  bool reading = spill->reading;
  if (!error) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, reading ? spill->store.fd : ends[0], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, reading ? ends[1] : spill->store.fd, STDOUT_FILENO);
    char *arguments[] = {(char *)spill->program, reading ? "-d" : NULL, NULL};
    signal(SIGCHLD, SIG_DFL);
    error = posix_spawnp(&spill->child, spill->program, &actions, NULL, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
  }
  if (error)
    fatal("could not run compress program '%s': %s", printable_name(spill->program),
          strerror(error));
  close(ends[reading]);
  spill->end = (File){ends[!reading], "the pipe to the compress program", true};
}

static void end_program(Spill *spill) {
  int status = 0;
  close(spill->end.fd);
  while (waitpid(spill->child, &status, 0) < 0 && errno == EINTR)
    continue;
  spill->child = 0;
  if (status)
    fatal("'%s' [-d] terminated abnormally", printable_name(spill->program));
}

/* While the program is fed, its death must come as an error and not as a signal. */
static void (*pipe_signal)(int);

Spill spill_begin(File store, const char *program) {
  Spill spill = {.store = store, .end = store, .program = program};
  if (program) {
    start_program(&spill);
    pipe_signal = signal(SIGPIPE, SIG_IGN);
  }
  return spill;
}

void spill_end_writing(Spill *spill) {
  if (spill->program) {
    end_program(spill);
    signal(SIGPIPE, pipe_signal);
  }
  lseek(spill->store.fd, 0, SEEK_SET);
}

size_t spill_read(Spill *spill, void *bytes, size_t room) {
  bool starts = !spill->reading;
  spill->reading = true;
  if (starts && spill->program)
    start_program(spill);
  size_t size = 0;
  for (ssize_t got = 1; got && size < room;) {
    got = read(spill->end.fd, (char *)bytes + size, room - size);
    if (got < 0 && errno != EINTR)
      fatal("read failed: %s: %s", spill->end.name, strerror(errno));
    size += got > 0 ? (size_t)got : 0;
  }
  if (size < room && spill->child)
    end_program(spill);
  return size;
}

void spill_close(Spill *spill) {
  if (spill->child)
    end_program(spill);
  close(spill->store.fd);
}
