#include "exec/stats.h"

#include "exec/progress.h"

#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

enum { MAX_PHASES = 16 };

static struct {
  bool stats;
  const char *_Atomic card;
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
} meter;

void meter_start(const Resources *resources) {
  meter.stats = resources->stats, meter.present.name = "read";
  meter.phase_start = seconds_now();
  progress_start(resources->progress, &meter.done);
}

static void end_phase(void) {
  double now = seconds_now();
  meter.phases[meter.phase].seconds += now - meter.phase_start;
  meter.phases[meter.phase].done = meter.done;
  meter.phase_start = now;
}

void meter_phase(const char *name, uint64_t total) {
  end_phase();
  for (meter.phase = 0; meter.phase < meter.phase_count; meter.phase++)
    if (!strcmp(meter.phases[meter.phase].name, name))
      break;
  meter.phase_count = GREATER(meter.phase_count, meter.phase + 1);
  meter.phases[meter.phase].name = name, meter.present = (Phase){name, total};
  meter.done = meter.phases[meter.phase].done;
  progress_phase(name, total == UNKNOWN_SIZE ? 0 : total, meter.phases[meter.phase].seconds);
}

Phase meter_present_phase(void) { return meter.present; }

void meter_advance(uint64_t bytes) { meter.done += bytes; }

void meter_batch(bool on_gpu, uint64_t rows, uint64_t bytes) {
  meter.batches[on_gpu]++;
  meter.rows += rows;
  meter.bytes += bytes;
  meter.done += bytes;
}

void meter_spill(uint64_t bytes) { meter.spilled += bytes; }
void meter_device(const char *card) { meter.card = card; }

void meter_finish(void) {
  progress_stop();
  if (!meter.stats)
    return;
  end_phase();
  struct rusage usage;
  getrusage(RUSAGE_SELF, &usage);
  static char buffer[BUFSIZ];
  setvbuf(stderr, buffer, _IOFBF, sizeof buffer);
  if (meter.card && (meter.batches[true] || !meter.batches[false]))
    fprintf(stderr, "device: gpu (%s)\n", meter.card);
  else
    fputs("device: cpu\n", stderr);
  fprintf(stderr, "rows: %ju\nbytes: %ju\nbatches: cpu %ju, gpu %ju\nspilled bytes: %ju\nseconds:",
          (uintmax_t)meter.rows, (uintmax_t)meter.bytes, (uintmax_t)meter.batches[false],
          (uintmax_t)meter.batches[true], (uintmax_t)meter.spilled);
  for (size_t i = 0; i < meter.phase_count; i++)
    fprintf(stderr, "%s %s %.3f", i ? "," : "", meter.phases[i].name, meter.phases[i].seconds);
  fprintf(stderr, "\npeak memory: %.1f MiB\n", (double)usage.ru_maxrss / 1024);
  fflush(stderr);
}
