/* Runs a command, then writes its seconds and peak resident KiB as the last line of standard
 * error. usage: stopwatch COMMAND [ARGUMENT...]
 * A process inherits its parent's peak, so the parent must be smaller than Python. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
  if (argc < 2)
    errx(2, "usage: stopwatch COMMAND [ARGUMENT...]");
  double start = now();
  pid_t child = fork();
  if (child == 0) {
    execvp(argv[1], argv + 1);
    err(127, "%s", argv[1]);
  }
  int status;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0)
    err(2, "%s", argv[1]);
  fprintf(stderr, "\n%.6f %ld\n", now() - start, usage.ru_maxrss);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
