/* Runs a command, then writes its seconds, peak resident KiB and processor seconds as the last line
 * of standard error. usage: stopwatch COMMAND [ARGUMENT...] A process inherits its parent's peak,
 * so the parent must be smaller than Python. */
#include <err.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/time.h>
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
  struct timeval used;
  timeradd(&usage.ru_utime, &usage.ru_stime, &used);
  fprintf(stderr, "\n%.6f %ld %ld.%06ld\n", now() - start, usage.ru_maxrss, (long)used.tv_sec,
          (long)used.tv_usec);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
