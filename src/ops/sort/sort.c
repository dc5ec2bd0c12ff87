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

static void load(Loading *loading) {
  const Plan *plan = loading->plan;
  if (plan->limit != NO_LIMIT)
    load_leaders(loading, plan->unique ? LEAD_BY_DISTINCT : LEAD_BY_PLACE);
  else
    while (loading_run(loading))
      sorter_spill(&loading->sorter, sorter_sort(&loading->sorter));
}

/* One input of -m. */
typedef struct {
  Stream stream;
  Loading *loading;
  Buffer *buffer;
} MergeInput;

static void append_items(Batch *batch, void *context) {
  MergeInput *input = context;
  Lane *lane = batch->lane;
  Bytes bytes = make_items(input->loading, lane, &batch->rows, 0, &lane->scratch,
                           TAKE(lane, Item, batch->rows.count), true);
  Complaint complaint;
  if (batch_has_fault(batch, &complaint))
    complain(input->loading->plan, &complaint);
  buffer_append(input->buffer, bytes.bytes, bytes.size);
}

static bool read_input(void *source, Lane *lane, Buffer *buffer, size_t size) {
  MergeInput *input = source;
  input->buffer = buffer;
  for (size_t end = buffer->size + size; buffer->size < end;)
    if (!stream_step(&input->stream, lane))
      return false;
  return true;
}

static void merge_inputs(Loading *loading, size_t first, size_t count, Consumer *consume,
                         void *context) {
  MergeInput *inputs = aligned_alloc(_Alignof(MergeInput), count * sizeof *inputs);
  Sequence *sequences = allocate(count, sizeof *sequences);
  if (!inputs)
    fatal("memory exhausted");
  for (size_t i = 0; i < count; i++) {
    Stream *stream = &inputs[i].stream;
    stream_open(stream, loading->plan, append_items, &inputs[i]);
    stream->next_input = first + i, stream->end_input = first + i + 1;
    loading->dialect = stream_source(stream)->dialect;
    inputs[i].loading = loading;
    sequences[i] = (Sequence){read_input, &inputs[i], true};
  }
  merge_sequences(loading->sorter.piles.team, loading->sorter.runs->memory, sequences, count,
                  consume, context);
  free(inputs), free(sequences);
}

static void merge(Loading *loading, SortOutput *output) {
  Runs *runs = loading->sorter.runs;
  size_t count = inputs_count(loading->plan->inputs), width = runs_merge_width(runs);
  meter_phase("merge", 2 * inputs_size(loading->plan->inputs));
  if (count <= width && !output_is_an_input()) {
    merge_inputs(loading, 0, count, write_sorted, output);
    return;
  }
  for (size_t first = 0; first < count; first += width) {
    NewRun run;
    run_begin(runs, &run);
    merge_inputs(loading, first, LESSER(width, count - first), run_write, &run);
    run_end(runs, &run);
    runs_thin_out(runs);
  }
  runs_merge(runs, write_sorted, output);
}

static bool writes_index(const Plan *plan) {
  bool writes = false;
  for (uint32_t task = 0; task < plan->task_count; task++)
    writes |= plan->tasks[task].operation->finish == FINISH_INDEX;
  return writes;
}

void run_sort(const Plan *plan) {
  output_open(plan);
  /* An index counts through the inputs in turn, so they cannot be read side by side. */
  bool merges = plan->merges && !plan->check && !writes_index(plan);
  bool on_cpu = merges || plan->debug;
  if (on_cpu)
    team_for(plan, 0, 0);
  static Loading loading;
  bool filters = plan->check || (plan->limit < FEW_RECORDS && !plan->ordering->group_count);
  double cost = filters ? CHECK_COST : plan->record_size ? BINARY_COST : SORT_COST;
  loading_open(&loading, plan, on_cpu ? cpu_team(plan) : NULL, cost, 1);
  loading.form.marks_group = plan->limit != NO_LIMIT && plan->ordering->group_count;
  SortOutput output = {.loading = &loading};
  if (plan->check) {
    check_sorted(&loading);
    meter_finish();
    leave(0);
  }
  if (merges) {
    merge(&loading, &output);
  } else if (!sort_as_words(&loading)) {
    load(&loading);
    sorter_finish(&loading.sorter, write_sorted, &output);
  }
  output_finish();
}
