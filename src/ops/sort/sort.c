/* gsort. */
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "ops/sort/check.h"
#include "ops/sort/output.h"
#include "ops/sort/words.h"
#include "sort/top_k.h"

#include <stdlib.h>

/* A core's seconds for a byte of input. */
static const double SORT_COST = 4.2e-9, BINARY_COST = 5.5e-9, CHECK_COST = 0.8e-9;

enum { FEW_RECORDS = 1 << 16 };

static void load(Loader *loader) {
  const Plan *plan = loader->plan;
  if (plan->limit != NO_LIMIT)
    load_top_k(loader, plan->unique ? TOP_K_KEYS : TOP_K_ITEMS);
  else
    while (loader_run(loader))
      sorter_spill(&loader->sorter, sorter_sort(&loader->sorter));
}

/* One input of -m. */
typedef struct {
  Stream stream;
  Loader *loader;
  Buffer *buffer;
} MergeInput;

static void append_items(Batch *batch, void *context) {
  MergeInput *input = context;
  Worker *worker = batch->worker;
  Bytes bytes = make_items(input->loader, worker, &batch->rows, 0, &worker->scratch,
                           TAKE(worker, Item, batch->rows.count), true);
  Diagnostic diagnostic;
  if (batch_has_fault(batch, &diagnostic))
    diagnose(input->loader->plan, &diagnostic);
  buffer_append(input->buffer, bytes.bytes, bytes.size);
}

static bool read_input(void *source, Worker *worker, Buffer *buffer, size_t size) {
  MergeInput *input = source;
  input->buffer = buffer;
  for (size_t end = buffer->size + size; buffer->size < end;)
    if (!stream_step(&input->stream, worker))
      return false;
  return true;
}

static void merge_inputs(Loader *loader, size_t first, size_t count, Consumer *consume,
                         void *context) {
  MergeInput *inputs = aligned_alloc(_Alignof(MergeInput), count * sizeof *inputs);
  MergeSource *sources = allocate(count, sizeof *sources);
  if (!inputs)
    fatal("memory exhausted");
  for (size_t i = 0; i < count; i++) {
    Stream *stream = &inputs[i].stream;
    stream_open(stream, loader->plan, append_items, &inputs[i]);
    stream->next_input = first + i, stream->end_input = first + i + 1;
    loader->dialect = stream_source(stream)->dialect;
    inputs[i].loader = loader;
    sources[i] = (MergeSource){read_input, &inputs[i], true};
  }
  merge_sources(loader->sorter.item_buffer.executor, loader->sorter.runs->memory, sources, count,
                consume, context);
  free(inputs), free(sources);
}

static void merge(Loader *loader, SortOutput *output) {
  Runs *runs = loader->sorter.runs;
  size_t count = inputs_count(loader->plan->inputs), width = runs_merge_width(runs);
  stats_phase("merge", 2 * inputs_size(loader->plan->inputs));
  if (count <= width && !output_is_an_input()) {
    merge_inputs(loader, 0, count, write_sorted, output);
    return;
  }
  for (size_t first = 0; first < count; first += width) {
    NewRun run;
    run_begin(runs, &run);
    merge_inputs(loader, first, LESSER(width, count - first), run_write, &run);
    run_end(runs, &run);
    runs_thin_out(runs);
  }
  runs_merge(runs, write_sorted, output);
}

static bool writes_index(const Plan *plan) {
  bool writes = false;
  for (uint32_t aggregate = 0; aggregate < plan->aggregate_count; aggregate++)
    writes |= plan->aggregates[aggregate].operation->finish == FINISH_INDEX;
  return writes;
}

void run_sort(const Plan *plan) {
  output_open(plan);
  /* An index counts through the inputs in turn, so they cannot be read side by side. */
  bool merges = plan->merges && !plan->check && !writes_index(plan);
  bool on_cpu = merges || plan->debug;
  if (on_cpu)
    choose_executor(plan, 0, 0);
  static Loader loader;
  bool filters = plan->check || (plan->limit < FEW_RECORDS && !plan->ordering->group_count);
  double cost = filters ? CHECK_COST : plan->record_size ? BINARY_COST : SORT_COST;
  loader_open(&loader, plan, on_cpu ? cpu_executor(plan) : NULL, cost, 1);
  loader.form.marks_group = plan->limit != NO_LIMIT && plan->ordering->group_count;
  SortOutput output = {.loader = &loader};
  if (plan->check) {
    check_sorted(&loader);
    stats_finish();
    leave(0);
  }
  if (merges) {
    merge(&loader, &output);
  } else if (!sort_as_words(&loader)) {
    load(&loader);
    sorter_finish(&loader.sorter, write_sorted, &output);
  }
  output_finish();
}
