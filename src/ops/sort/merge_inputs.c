/* Reading many inputs side by side, each as one source of a merge. */
#include "ops/sort/merge_inputs.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "exec/stream.h"
#include "ops/sort/prefixes.h"
#include "sort/runs.h"

#include <stdlib.h>

enum { KEY_PREFIX = 128 /* bytes of a collated key that are made at first */ };

typedef struct {
  Stream stream;
  RowItems made;
  Buffer *buffer;
} MergeInput;

static void append_items(Batch *batch, void *context) {
  MergeInput *input = context;
  Worker *worker = batch->worker;
  MakeItems job = row_items_plan(&input->made, batch);
  job.items = TAKE(worker, Item, job.rows.count);
  Bytes bytes =
      worker_produce(worker, STEP_MakeItems, &job, job.rows.count, &worker->scratch, true);
  if (!batch_accept(batch))
    return;
  if (batch->diagnostic.kind)
    diagnose(batch->plan, &batch->diagnostic);
  buffer_append(input->buffer, bytes.bytes, bytes.size);
}

static bool read_input(void *source, Worker *worker, Buffer *buffer, size_t size) {
  MergeInput *input = source;
  input->buffer = buffer;
  for (size_t end = buffer->size + size; buffer->size < end;)
    if (!stream_step(&input->stream, cpu_executor(), worker))
      return false;
  return true;
}

static void merge_some(RowItems *made, size_t first, size_t count, Consumer *consume,
                       void *context) {
  MergeInput *inputs = aligned_alloc(_Alignof(MergeInput), count * sizeof *inputs);
  MergeSource *sources = allocate(count, sizeof *sources);
  if (!inputs)
    fatal("memory exhausted");
  for (size_t i = 0; i < count; i++) {
    Stream *stream = &inputs[i].stream;
    stream_open(stream, made->plan, append_items, &inputs[i]);
    stream->next_input = first + i, stream->end_input = first + i + 1;
    stream->skips_survey = true;
    made->dialect = stream_source(stream)->dialect;
    inputs[i].made = *made;
    sources[i] = (MergeSource){read_input, &inputs[i], true};
  }
  CutKeys cut = {made->ordering->key_limit, compare_cut_items, made};
  merge_sources(budget_left(host_budget()), sources, count, cut, consume, context);
  free(inputs), free(sources);
}

void merge_inputs(const SortPlan *sort, RowItems *made, Consumer *consume, void *context) {
  const Inputs *inputs = sort->plan->input.inputs;
  choose_executor(0, 0); /* --device gpu fails without one, whatever the job */
  Runs *runs = runs_open(sort->runs, host_budget(), NULL);
  size_t count = inputs_count(inputs), width = runs_merge_width(runs);
  stats_phase("merge", 2 * inputs_size(inputs));
  if (count <= width && !output_is_an_input()) {
    if (keys_may_be_cut(made) && !sort->unique)
      made->ordering = ordering_cut_at(made->ordering, KEY_PREFIX);
    merge_some(made, 0, count, consume, context);
  } else {
    for (size_t first = 0; first < count; first += width) {
      run_begin(runs);
      merge_some(made, first, LESSER(width, count - first), run_write, runs);
      run_end(runs);
      runs_thin_out(runs);
    }
    runs_merge(runs, 0, consume, context);
  }
  runs_close(runs);
}
