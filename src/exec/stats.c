/* Counting what a job does, phase by phase. */
#include "exec/stats.h"

#include "exec/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

enum { MAX_PHASES = 16 };

static struct {
  bool stats;
  const char *_Atomic card, *_Atomic method;
  _Atomic uint64_t rows, bytes, batches[2], spilled;
  struct {
    const char *name;
    double seconds;
    uint64_t done;
  } phases[MAX_PHASES];
  size_t phase_count, phase;
  Phase present;
  double phase_start;
  _Atomic uint64_t done;
} stats;

void stats_start(const Resources *resources) {
  stats.stats = resources->stats, stats.present.name = "read";
  stats.phase_start = seconds_now();
  progress_start(resources->progress, &stats.done);
}

static void end_phase(void) {
  double now = seconds_now();
  stats.phases[stats.phase].seconds += now - stats.phase_start;
  stats.phases[stats.phase].done = stats.done;
  stats.phase_start = now;
}

void stats_phase(const char *name, uint64_t total) {
  end_phase();
  for (stats.phase = 0; stats.phase < stats.phase_count; stats.phase++)
    if (!strcmp(stats.phases[stats.phase].name, name))
      break;
  stats.phase_count = GREATER(stats.phase_count, stats.phase + 1);
  stats.phases[stats.phase].name = name, stats.present = (Phase){name, total};
  stats.done = stats.phases[stats.phase].done;
  progress_phase(name, total == UNKNOWN_SIZE ? 0 : total, stats.phases[stats.phase].seconds);
}

Phase stats_present_phase(void) { return stats.present; }

void stats_advance(uint64_t bytes) { stats.done += bytes; }

void stats_batch(bool on_gpu, uint64_t rows, uint64_t bytes) {
  stats.batches[on_gpu]++;
  stats.rows += rows;
  stats.bytes += bytes;
  stats.done += bytes;
}

void stats_spill(uint64_t bytes) { stats.spilled += bytes; }
void stats_device(const char *card) { stats.card = card; }
void stats_method(const char *name) { stats.method = name; }

void stats_finish(void) {
  progress_stop();
  if (!stats.stats)
    return;
  end_phase();
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  static char buffer[BUFSIZ];
  setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
  if (stats.card && (stats.batches[true] || !stats.batches[false]))
    fprintf(stderr, "device: gpu (%s)\n", stats.card);
  else
    fputs("device: cpu\n", stderr);
  if (stats.method)
    fprintf(stderr, "method: %s\n", stats.method);
  fprintf(stderr, "rows: %ju\nbytes: %ju\nbatches: cpu %ju, gpu %ju\nspilled bytes: %ju\nseconds:",
          (uintmax_t)stats.rows, (uintmax_t)stats.bytes, (uintmax_t)stats.batches[false],
          (uintmax_t)stats.batches[true], (uintmax_t)stats.spilled);
  for (size_t i = 0; i < stats.phase_count; i++)
    fprintf(stderr, "%s %s %.3f", i ? "," : "", stats.phases[i].name, stats.phases[i].seconds);
  fprintf(stderr, "\npeak memory: %.1f MiB\n", (double)usage.ru_maxrss / 1024);
  fflush(stderr);
}
