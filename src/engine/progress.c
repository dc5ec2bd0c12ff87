#include "engine/progress.h"

#include <time.h>

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}
void progress_start(ProgressChoice choice, const _Atomic uint64_t *done) {
  (void)choice, (void)done;
}
void progress_phase(const char *name, uint64_t total, double seconds) {
  (void)name, (void)total, (void)seconds;
}
void progress_before_output(void) {}
void progress_stop(void) {}
