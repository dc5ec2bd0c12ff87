#include "engine/runs.h"

#include "engine/device.h"
#include "engine/meter.h"
#include "engine/output.h"
#include "io/allowance.h"
#include "io/fatal.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
  MAX_WIDTH = 256,
  MEMORY_FOR_A_RUN = 16 << 10,
  DESCRIPTORS_FOR_A_RUN = 8 /* runs of several levels and several sorts may be open together */
};

size_t runs_merge_width(const Runs *runs) {
  size_t width =
      LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_RUN, runs->memory / MEMORY_FOR_A_RUN);
  size_t wanted = runs->plan->resources.merge_width;
  return GREATER(LESSER(width, wanted ? wanted : MAX_WIDTH), 2);
}

void run_begin(Runs *runs, NewRun *run, uint64_t size) {
  const Resources *resources = &runs->plan->resources;
  File store = {size <= runs->memory_for_runs ? memfd_create("run", MFD_CLOEXEC) : -1,
                "a run in memory", true};
  if (store.fd >= 0) {
    runs->memory_for_runs -= size;
    run->spill = spill_begin(store, NULL);
  } else {
    run->spill = spill_begin(temporary_file(resources->temp_dirs, resources->temp_dir_count),
                             resources->compress_program);
  }
  writer_open(&run->writer, run->spill.end);
}

void run_write(Sorted *sorted, void *run) {
  write_items(&((NewRun *)run)->writer, sorted->team, sorted->items, sorted->count, sorted->size,
              true);
  meter_spill(sorted->size);
}

bool run_read(void *source, Lane *lane, Buffer *buffer, size_t size) {
  (void)lane;
  size_t got = spill_read(source, buffer_reserve(buffer, size), size);
  buffer->size += got;
  if (got < size)
    spill_close(source);
  return got == size;
}

static void merge_last(Runs *runs, size_t count, Consumer *consume, void *context) {
  Sequence *sequences = allocate(count, sizeof *sequences);
  runs->count -= count;
  malloc_trim(0);
  for (size_t i = 0; i < count; i++)
    sequences[i] = (Sequence){run_read, &runs->runs[runs->count + i].spill, runs->plan->merges};
  merge_sequences(cpu_team(runs->plan), runs->memory, sequences, count, consume, context);
  free(sequences);
}

static void add_run(Runs *runs, NewRun *run, unsigned level) {
  spill_end_writing(&run->spill);
  runs->runs = reallocate(runs->runs, runs->count + 1, sizeof(Run));
  runs->runs[runs->count++] = (Run){run->spill, level};
}

static void combine_last(Runs *runs, size_t count) {
  unsigned level = runs->runs[runs->count - count].level + 1;
  NewRun combined;
  run_begin(runs, &combined, UINT64_MAX);
  merge_last(runs, count, run_write, &combined);
  add_run(runs, &combined, level);
}

void run_end(Runs *runs, NewRun *run) {
  add_run(runs, run, 0);
  size_t width = runs_merge_width(runs);
  while (runs->count >= width &&
         (runs->runs[runs->count - width].level == runs->runs[runs->count - 1].level ||
          runs->count >= GREATER(usable_descriptors() / 3, 2)))
    combine_last(runs, width);
}

void runs_merge(Runs *runs, Consumer *consume, void *context) {
  for (size_t width = runs_merge_width(runs); runs->count > width;)
    combine_last(runs, LESSER(width, runs->count - width + 1));
  merge_last(runs, runs->count, consume, context);
}
