/* Keeping runs in spill stores or through --compress-program, and merging them in levels. */
#include "sort/runs.h"

#include "base/fatal.h"
#include "base/limits.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "io/compressed.h"
#include "sort/gpu_merge.h"

#include <malloc.h>
#include <stdlib.h>

enum {
  MAX_WIDTH = 256,
  MEMORY_FOR_A_RUN = 16 << 10,
  ITEMS_FOR_A_RUN = 4,       /* that a merge needs room for, where they are long */
  LEAST_FOR_ITEMS = 4 << 20, /* saving less than this is not worth more passes */
  DESCRIPTORS_FOR_A_RUN = 8  /* runs of several levels and several sorts may be open together */
};

typedef struct {
  unsigned level; /* how often its items have been merged */
  uint64_t size;
  /* Either these, or a file of its own. Runs of one level are merged at about the same time, so
   * they share a store, whose files are then freed. */
  PagedSequence *paged;
  SpillStore *store;
  Compressed file;
} Run;

struct Runs {
  RunOptions options;
  Budget *merging, *pages;
  Buffer list;
  Run open;         /* the one being written */
  size_t item_size; /* the greatest mean of the lists written */
};

/* Of a run's own file. Only gsort compresses, and it writes one run at a time. */
static Writer writer;

static size_t run_count(const Runs *runs) { return BUFFER_COUNT(runs->list, Run); }

/* The last `count` runs. */
static Run *last_runs(const Runs *runs, size_t count) {
  return (Run *)runs->list.bytes + run_count(runs) - count;
}

Runs *runs_open(RunOptions options, Budget *merging, Budget *pages) {
  Runs *runs = allocate(1, sizeof *runs);
  *runs = (Runs){.options = options, .merging = merging, .pages = pages};
  buffer_reserve(&runs->list, 0);
  return runs;
}

void runs_close(Runs *runs) { buffer_free(&runs->list), free(runs); }

uint64_t runs_size(const Runs *runs) {
  uint64_t size = 0;
  for (size_t i = 1; i <= run_count(runs); i++)
    size += last_runs(runs, i)->size;
  return size;
}

size_t runs_merge_width(const Runs *runs) {
  size_t memory = budget_left(runs->merging);
  size_t width = LESSER(usable_descriptors() / DESCRIPTORS_FOR_A_RUN, memory / MEMORY_FOR_A_RUN);
  width = LESSER(width, GREATER(memory, LEAST_FOR_ITEMS) / (ITEMS_FOR_A_RUN * runs->item_size + 1));
  size_t wanted = runs->options.merge_width;
  return GREATER(LESSER(width, wanted ? wanted : MAX_WIDTH), 2);
}

static void begin_at_level(Runs *runs, unsigned level) {
  Run *run = &runs->open;
  *run = (Run){.level = level};
  const char **program = &runs->options.compress_program;
  if (*program && compressed_begin(&run->file, temporary_file(), *program)) {
    writer_open(&writer, run->file.end, NULL);
    return;
  }
  *program = NULL;
  bool has_one_store = usable_descriptors() < DESCRIPTORS_FOR_A_RUN;
  for (const Run *other = runs->list.bytes; other < last_runs(runs, 0); other++)
    if (other->store && (other->level == level || has_one_store))
      run->store = other->store;
  run->store = run->store ? spill_retain(run->store) : spill_open(runs->pages);
  run->paged = paged_open(run->store, true);
}

void run_begin(Runs *runs) { begin_at_level(runs, 0); }

void run_write(ItemList *list, void *context) {
  Runs *runs = context;
  runs->open.size += list->size;
  runs->item_size = GREATER(runs->item_size, usual_item_size(list));
  if (runs->open.paged) {
    paged_add_items(runs->open.paged, list);
    return;
  }
  write_items(&writer, list->executor, list->items, list->count, list->size, true);
  stats_spill(list->size);
}

void run_end(Runs *runs) {
  if (!runs->open.paged)
    compressed_end_writing(&runs->open.file);
  buffer_append(&runs->list, &runs->open, sizeof(Run));
}

static bool read_run(void *source, Worker *worker, Buffer *buffer, size_t size) {
  (void)worker;
  Run *run = source;
  uint8_t *bytes = buffer_reserve(buffer, size);
  size_t got =
      run->paged ? paged_drain(run->paged, bytes, size) : compressed_read(&run->file, bytes, size);
  buffer->size += got;
  return got == size;
}

static void drop_last(Runs *runs, size_t count) {
  for (size_t i = 0; i < count; i++)
    paged_close(last_runs(runs, count)[i].paged);
  runs->list.size -= count * sizeof(Run);
}

static void merge_last(Runs *runs, size_t count, size_t extra, Consumer *consume, void *context) {
  MergeSource *sources = allocate(count, sizeof *sources);
  Run *merged = last_runs(runs, count);
  malloc_trim(0);
  for (size_t i = 0; i < count; i++)
    sources[i] = (MergeSource){read_run, &merged[i], runs->options.may_be_disordered};
  merge_sources(budget_left(runs->merging) + extra, sources, count, (CutKeys){0}, consume, context);
  drop_last(runs, count);
  free(sources);
}

static void combine_last(Runs *runs, size_t count) {
  begin_at_level(runs, last_runs(runs, count)->level + 1);
  merge_last(runs, count, 0, run_write, runs);
  run_end(runs);
}

bool runs_are_crowded(const Runs *runs) {
  size_t width = runs_merge_width(runs);
  return run_count(runs) >= width && (last_runs(runs, width)->level == last_runs(runs, 1)->level ||
                                      run_count(runs) >= GREATER(usable_descriptors() / 3, 2));
}

void runs_thin_out(Runs *runs) {
  while (runs_are_crowded(runs))
    combine_last(runs, LESSER(runs_merge_width(runs), run_count(runs)));
}

void runs_merge(Runs *runs, size_t extra, Consumer *consume, void *context) {
  for (size_t width = runs_merge_width(runs); run_count(runs) > width;)
    combine_last(runs, LESSER(width, run_count(runs) - width + 1));
  merge_last(runs, run_count(runs), extra, consume, context);
}

bool runs_merge_on_gpu(Runs *runs, Executor *gpu, size_t memory, Consumer *consume, void *context) {
  size_t count = run_count(runs);
  PagedSequence **paged = allocate(count, sizeof(PagedSequence *));
  bool can = true;
  for (size_t i = 0; i < count; i++)
    paged[i] = last_runs(runs, count)[i].paged, can &= paged[i] != NULL;
  can = can && gpu_merge_fits(gpu, memory, paged, count);
  if (can)
    gpu_merge(gpu, memory, paged, count, consume, context), drop_last(runs, count);
  free((void *)paged);
  return can;
}
