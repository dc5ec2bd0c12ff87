#include "io/compressed.h"

#include "base/fatal.h"

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* Starts the program between the store and a pipe, whose other end becomes ours. Gives 0, or the
 * error that prevented it. */
static int start_program(Compressed *file) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC))
    return errno;
  bool reading = file->reading;
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, reading ? file->store.fd : ends[0], STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, reading ? ends[1] : file->store.fd, STDOUT_FILENO);
  char *arguments[] = {(char *)file->program, reading ? "-d" : NULL, NULL};
  signal(SIGCHLD, SIG_DFL);
  int error = posix_spawnp(&file->child, file->program, &actions, NULL, arguments, environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[reading]);
  file->end = (File){ends[!reading], "the pipe to the compress program", true};
  if (error)
    close(file->end.fd);
  return error;
}

static void end_program(Compressed *file) {
  int status = 0;
  close(file->end.fd);
  while (waitpid(file->child, &status, 0) < 0 && errno == EINTR)
    continue;
  if (status)
    fatal("'%s' [-d] terminated abnormally", printable_name(file->program));
}

/* While the program is fed, its death must come as an error and not as a signal. */
static void (*pipe_signal)(int);

#define CANNOT_RUN "could not run compress program '%s': %s"

bool compressed_begin(Compressed *file, File store, const char *program) {
  *file = (Compressed){.store = store, .program = program};
  int error = start_program(file);
  if (error) {
    warnx(CANNOT_RUN, printable_name(program), strerror(error));
    file_close(store);
    return false;
  }
  pipe_signal = signal(SIGPIPE, SIG_IGN);
  return true;
}

void compressed_end_writing(Compressed *file) {
  end_program(file);
  signal(SIGPIPE, pipe_signal);
  lseek(file->store.fd, 0, SEEK_SET);
}

size_t compressed_read(Compressed *file, void *bytes, size_t room) {
  if (!file->reading) {
    file->reading = true;
    int error = start_program(file);
    if (error)
      fatal(CANNOT_RUN, printable_name(file->program), strerror(error));
  }
  size_t size = 0;
  for (ssize_t got = 1; got && size < room;) {
    got = read(file->end.fd, (char *)bytes + size, room - size);
    if (got < 0 && errno != EINTR)
      fatal("read failed: %s: %s", file->end.name, strerror(errno));
    size += got > 0 ? (size_t)got : 0;
  }
  if (size < room) {
    end_program(file);
    file_close(file->store);
  }
  return size;
}
