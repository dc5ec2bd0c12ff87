#include "sort/runs.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  MAX_WIDTH = 256,
  PARTS_FOR_A_WORKER = 4,
  MEMORY_FOR_A_RUN = 16 << 10,
  DESCRIPTORS_FOR_A_RUN = 8 /* runs of several levels and several sorts may be open together */
};

size_t runs_merge_width(const Runs *runs) {
  size_t width =
      LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_RUN, runs->memory / MEMORY_FOR_A_RUN);
  size_t wanted = runs->plan->resources.merge_width;
  return GREATER(LESSER(width, wanted ? wanted : MAX_WIDTH), 2);
}

/* Runs of one level are merged at about the same time, which frees their files. */
typedef struct Level {
  SpillStore store;
  size_t runs;
} Level;

static void begin_at_level(Runs *runs, NewRun *written, unsigned level) {
  const Resources *resources = &runs->plan->resources;
  *written = (NewRun){.run.level = level};
  Run *run = &written->run;
  if (resources->compress_program && !runs->cannot_compress) {
    File store = temporary_file();
    if (compressed_begin(&run->file, store, resources->compress_program)) {
      writer_open(&written->writer, run->file.end, NULL);
      return;
    }
    runs->cannot_compress = true;
  }
  bool has_one_file = usable_descriptors() < DESCRIPTORS_FOR_A_RUN;
  for (size_t i = 0; i < runs->count; i++)
    if (runs->runs[i].shared && (runs->runs[i].level == level || has_one_file))
      run->shared = runs->runs[i].shared;
  if (!run->shared) {
    run->shared = allocate(1, sizeof(Level));
    spill_open(&run->shared->store, runs->plan, &runs->allowance);
  }
  run->shared->runs++;
}

void run_begin(Runs *runs, NewRun *run) { begin_at_level(runs, run, 0); }

static void add_place(Buffer *places, SpillPlace place) {
  if (!places->size || !place_extend((SpillPlace *)(places->bytes + places->size) - 1, place))
    buffer_append(places, &place, sizeof place);
}

/* Each part is many pieces, which follow each other in a file and so make one place. */
typedef struct {
  SpillStore *store;
  const SortedItems *sorted;
  size_t piece, part; /* in items */
  Buffer *places;     /* of each part */
} RunWriting;

static void spill_part(Worker *worker, size_t part, void *context) {
  const RunWriting *job = context;
  size_t end = LESSER((part + 1) * job->part, job->sorted->count);
  for (size_t start = part * job->part; start < end; start += job->piece) {
    worker_clear(worker);
    Bytes bytes =
        worker_gather(worker, job->sorted->items + start, LESSER(job->piece, end - start), true);
    add_place(&job->places[part], spill_put(job->store, worker, bytes));
    stats_advance(bytes.size);
  }
}

static void spill_run(Run *run, const SortedItems *sorted) {
  Executor *executor = sorted->executor;
  RunWriting job = {&run->shared->store, sorted,
                    .piece = rows_in_a_piece(executor, sorted_item_size(sorted))};
  job.part = GREATER(sorted->count / executor->worker_count / PARTS_FOR_A_WORKER + 1, job.piece);
  size_t parts = (sorted->count + job.part - 1) / job.part;
  job.places = allocate(parts, sizeof(Buffer));
  executor_for(executor, parts, spill_part, &job);
  for (Buffer *part = job.places; part < job.places + parts; part++) {
    for (size_t i = 0; i < part->size / sizeof(SpillPlace); i++)
      add_place(&run->places, ((SpillPlace *)part->bytes)[i]);
    free(part->bytes);
  }
  free(job.places);
}

void run_write(SortedItems *sorted, void *run) {
  NewRun *written = run;
  if (written->run.shared)
    spill_run(&written->run, sorted);
  else
    write_items(&written->writer, sorted->executor, sorted->items, sorted->count, sorted->size,
                true);
  written->size += sorted->size;
  stats_spill(sorted->size);
}

static size_t read_places(Run *run, uint8_t *bytes, size_t room) {
  SpillStore *store = &run->shared->store;
  size_t size = 0;
  while (size < room && run->places_read < run->places.size / sizeof(SpillPlace)) {
    SpillPlace whole = ((SpillPlace *)run->places.bytes)[run->places_read], part = whole;
    part.offset += run->bytes_read, part.size = LESSER(whole.size - run->bytes_read, room - size);
    spill_read(store, part, bytes + size);
    size += part.size, run->bytes_read += part.size;
    if (run->bytes_read == whole.size) {
      spill_release(store, whole);
      run->places_read++, run->bytes_read = 0;
    }
  }
  return size;
}

static bool read_run(void *source, Worker *worker, Buffer *buffer, size_t size) {
  (void)worker;
  Run *run = source;
  uint8_t *bytes = buffer_reserve(buffer, size);
  size_t got =
      run->shared ? read_places(run, bytes, size) : compressed_read(&run->file, bytes, size);
  buffer->size += got;
  return got == size;
}

static void forget(Run *run) {
  free(run->places.bytes);
  if (run->shared && !--run->shared->runs) {
    spill_close(&run->shared->store);
    free(run->shared);
  }
}

static void merge_last(Runs *runs, size_t count, Consumer *consume, void *context) {
  MergeSource *sources = allocate(count, sizeof *sources);
  Run *merged = runs->runs + (runs->count -= count);
  malloc_trim(0);
  for (size_t i = 0; i < count; i++)
    sources[i] = (MergeSource){read_run, &merged[i], runs->plan->merges};
  merge_sources(cpu_executor(runs->plan), runs->memory, sources, count, consume, context);
  for (size_t i = 0; i < count; i++)
    forget(&merged[i]);
  free(sources);
}

static void add_run(Runs *runs, Run run) {
  if (!run.shared)
    compressed_end_writing(&run.file);
  runs->runs = reallocate(runs->runs, runs->count + 1, sizeof run);
  runs->runs[runs->count++] = run;
}

static void combine_last(Runs *runs, size_t count) {
  NewRun combined;
  begin_at_level(runs, &combined, runs->runs[runs->count - count].level + 1);
  merge_last(runs, count, run_write, &combined);
  add_run(runs, combined.run);
}

void run_end(Runs *runs, NewRun *run) {
  add_run(runs, run->run);
  runs->size += run->size;
}

bool runs_are_crowded(const Runs *runs) {
  size_t width = runs_merge_width(runs);
  return runs->count >= width &&
         (runs->runs[runs->count - width].level == runs->runs[runs->count - 1].level ||
          runs->count >= GREATER(usable_descriptors() / 3, 2));
}

void runs_thin_out(Runs *runs) {
  while (runs_are_crowded(runs))
    combine_last(runs, runs_merge_width(runs));
}

void runs_merge(Runs *runs, Consumer *consume, void *context) {
  for (size_t width = runs_merge_width(runs); runs->count > width;)
    combine_last(runs, LESSER(width, runs->count - width + 1));
  merge_last(runs, runs->count, consume, context);
  runs->size = 0;
}
