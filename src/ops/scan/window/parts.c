/* Handing out parts, widening their views, and folding each kind of frame. */
#include "ops/scan/window/parts.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "ops/scan/rows.h"
#include "ops/scan/start.h"
#include "ops/scan/window/frames.h"

#include <pthread.h>

enum {
  /* The bytes of a batch for an item of a part. A part waits for a GPU a dozen times. */
  CPU_ITEM_BYTES = 64,
  GPU_ITEM_BYTES = 8,
  SCRATCH_FOR_AN_ITEM = 200, /* usually, for each result */
  VIEWS_PART = 4,            /* of the memory, for views that are wider than usual */
  LEAST_MARGIN = 32,
  GROWTH = 4
};

/* How many items a view has on each side of its part. */
typedef struct {
  uint64_t before, after;
} Margins;

typedef struct {
  const Operands *operands;
  const ScanPlan *scan;
  Executor *executor;
  Items sorted;
  ResultStore *results;
  Sorter *sorter;
  /* Running results go on from one part to the next, in turn. */
  Table *running;
  Sequencer turn;

  pthread_mutex_t lock;
  uint64_t next, parts_begun;
  size_t least_part;
  Margins margins; /* that were enough for a recent part */
  ResultFault fault;
} Computing;

typedef struct {
  uint64_t first, count, number;
  Margins margins;
  bool is_last_slice;
} Part;

static View view_of(const Computing *job, Worker *worker, const Part *part) {
  uint64_t position = part->first - LESSER(part->first, part->margins.before);
  uint64_t count =
      LESSER(part->first + part->count + part->margins.after, job->sorted.count) - position;
  if (count > INT32_MAX)
    fatal("a window holds more than the limit of %d records", INT32_MAX / GROWTH);
  View view = {worker,
               items_view(&job->sorted, worker, position, count),
               count,
               part->first - position,
               part->first - position + part->count,
               .position = position};
  worker_find_segments(worker, view.items, count, job->scan->aggregation.key_count, NULL,
                       &view.groups);
  return view;
}

static bool has_items_after(const Computing *job, const View *view) {
  return view->position + view->count < job->sorted.count;
}

/* Slices help with wide values only while most of the view is the part's own. */
static Lifted lift_items(const Computing *job, const View *view, Vector *columns, size_t start,
                         size_t count) {
  Worker *worker = view->worker;
  size_t own = view->end - view->start;
  Lifted lifted = {&job->scan->aggregation, worker, columns, .count = count,
                   .rows = {view->position + start, 1, NULL}};
  worker->may_refuse = own > 1 && view->count <= own + own / 4;
  lift_feeds(&lifted);
  return lifted;
}

static uint32_t *flag_heads(const View *view) {
  uint32_t *heads = TAKE(view->worker, uint32_t, view->end - view->start);
  EACH(view->worker, FlagHeads, view->end - view->start, view->groups.numbers + view->start,
       view->start == 0, heads);
  return heads;
}

static FinalStates fold_running(Computing *job, const Part *part, const View *view) {
  Worker *worker = view->worker;
  size_t count = view->end - view->start;
  Vector *columns = operands_unpack(job->operands, worker, view->items + view->start, count);
  Lifted lifted = lift_items(job, view, columns, view->start, count);
  uint32_t *resets = flag_heads(view);
  if (job->scan->reset != NONE)
    EACH(worker, LiftResets, count, vector_numbers(&columns[job->scan->reset], USE_COMPARING),
         resets);
  sequencer_wait(&job->turn, part->number);
  if (!worker_charge(worker, count * table_state_size(job->running, lifted.feeds)))
    return (FinalStates){.worker = worker};
  Fold fold = table_plan_fold(job->running, worker, lifted.feeds, count);
  Snapshot states = table_snapshot(job->running, worker, FRESH_ROW, count);
  fold.results = states.states.words = TAKE(worker, uint64_t, count * fold.stride);
  fold.resets = resets;
  /* Items that stay in memory keep the texts of the picks. */
  if (job->sorted.items)
    worker->backend->fold(worker, &fold);
  else
    table_fold(job->running, worker, lifted.feeds, &fold), table_tidy(job->running, worker);
  worker->backend->wait(worker);
  if (part->is_last_slice)
    sequencer_pass(&job->turn);
  return (FinalStates){worker, lifted.aggregation, states, .columns = columns};
}

/* Widens the view, and the part's margins, until they hold its frames. */
static FinalStates fold_frames(const Computing *job, Part *part, View *view) {
  Worker *worker = view->worker;
  for (;; worker_clear(worker), *view = view_of(job, worker, part)) {
    Vector *columns = operands_unpack(job->operands, worker, view->items, view->count);
    Frames frames = frames_find(job->scan, view, columns);
    bool lacks_before = frames.reach_start && view->position;
    bool lacks_after = frames.reach_end && has_items_after(job, view);
    part->margins.before *= lacks_before ? 2 : 1, part->margins.after *= lacks_after ? 2 : 1;
    if (lacks_before || lacks_after)
      continue;
    part->margins.before =
        LESSER(part->margins.before, 2 * (uint64_t)frames.longest + LEAST_MARGIN);
    part->margins.after = LESSER(part->margins.after, 2 * (uint64_t)frames.longest + LEAST_MARGIN);
    Lifted lifted = lift_items(job, view, columns, 0, view->count);
    return (FinalStates){worker, lifted.aggregation,
                         .snapshot = frames_fold(&lifted, &frames, part->count)};
  }
}

static void add_shifted(const Computing *job, const View *view, Result *results) {
  const Window *window = &job->scan->window;
  Worker *worker = view->worker;
  int64_t count = (int64_t)(view->end - view->start), all = (int64_t)job->sorted.count;
  for (const Shift *shift = window->shifts; shift < window->shifts + window->shift_count; shift++) {
    int64_t wanted = (int64_t)(view->position + view->start) +
                     (shift->leads ? (int64_t)shift->distance : -(int64_t)shift->distance);
    int64_t first = LESSER(GREATER(wanted, 0), all), end = LESSER(GREATER(wanted + count, 0), all);
    Span *values = TAKE(worker, Span, (size_t)count);
    EACH(worker, ShiftCells, (size_t)count, view->items + view->start,
         items_view(&job->sorted, worker, (uint64_t)first, (size_t)(end - first)), wanted - first,
         (size_t)(end - first), job->scan->aggregation.key_count > 0,
         job->operands->cell_of[shift->column], job->operands->cell_count, values);
    set_shifted(job->scan, worker, shift, values, (size_t)count, results);
  }
}

static uint32_t word_of(Worker *worker, const uint32_t *words, size_t i) {
  uint32_t word;
  worker_download(worker, &word, words + i, sizeof word);
  return word;
}

/* `starts` has the first item of each row of results, unless they are one each. */
static void note_fault(Computing *job, const View *view, const uint32_t *starts) {
  Worker *worker = view->worker;
  worker_tally(worker);
  if (worker->fault == NO_FAULT)
    return;
  size_t row = fault_row(worker->fault);
  size_t at = view->start + (starts ? word_of(worker, starts, row) : row);
  Buffer item = {0};
  ResultFault fault = {worker->fault, view->position + at,
                       item_index(item_fetch(worker, view->items, at, &item))};
  buffer_free(&item);
  pthread_mutex_lock(&job->lock);
  if (fault.position < job->fault.position)
    job->fault = fault;
  pthread_mutex_unlock(&job->lock);
}

static Result *results_of(const Computing *job, const FinalStates *states) {
  Result *results = TAKE_ON_HOST(states->worker, Result, job->scan->plan->output.column_count);
  states->worker->may_refuse = false;
  scan_results(job->scan, states, results);
  return results;
}

static void compute_for_records(Computing *job, Part *part, View *view) {
  FinalStates states = job->running ? fold_running(job, part, view) : fold_frames(job, part, view);
  if (view->worker->has_refused)
    return;
  Result *results = results_of(job, &states);
  add_shifted(job, view, results);
  results_add(job->results, view->worker, results, part->count,
              (Recipients){view->items + view->start, part->count, NULL});
  note_fault(job, view, NULL);
}

/* Under --whole a part has the groups that begin in it. Gives false if there are none. */
static bool view_whole_groups(const Computing *job, Part part, View *view) {
  Worker *worker = view->worker;
  for (;; part.margins.after *= GROWTH, worker_clear(worker), *view = view_of(job, worker, &part)) {
    uint32_t first = view->start ? word_of(worker, view->groups.numbers, view->start - 1) : 0;
    uint32_t end = word_of(worker, view->groups.numbers, view->end - 1);
    if (first == end)
      return false;
    if (end == view->groups.count && has_items_after(job, view))
      continue;
    view->start = word_of(worker, view->groups.starts, first);
    view->end = word_of(worker, view->groups.starts, end);
    worker->may_refuse = part.count > 1 && view->end - view->start <= 2 * part.count;
    return true;
  }
}

static const Collected *collect_values(const Lifted *lifted, const uint32_t *groups,
                                       size_t group_count) {
  const Aggregation *aggregation = lifted->aggregation;
  Worker *worker = lifted->worker;
  Collected *collections = TAKE_ON_HOST(worker, Collected, collection_count(aggregation));
  for (uint32_t i = 0; i < collection_count(aggregation); i++) {
    const Accumulator *accumulator = &aggregation->accumulators[aggregation->folded + i];
    Collect job = plan_collecting(lifted, accumulator);
    job.groups = groups, job.items = TAKE(worker, Item, lifted->count);
    worker_produce(worker, STEP_Collect, &job, lifted->count, &worker->scratch, false);
    worker->backend->sort(worker, job.items, lifted->count);
    collections[i] = collected_prepare(accumulator, worker, job.items, lifted->count, group_count);
  }
  return collected_by_aggregate(aggregation, worker, collections);
}

/* argmin and its like have counted the lifted items. */
static void count_by_records(const Computing *job, const FinalStates *states, Result *results) {
  const OutputPlan *output = &job->scan->plan->output;
  Worker *worker = states->worker;
  for (uint32_t i = output->leading_count; i < output->column_count; i++) {
    if (!operation_gives_index(
            states->aggregation->aggregates[output->columns[i].source].operation))
      continue;
    uint64_t *words = TAKE(worker, uint64_t, states->snapshot.count);
    EACH(worker, PlacesToRows, states->snapshot.count, results[i],
         states->columns[job->scan->plan->input.columns.count].strings, words);
    results[i].counts = (Words){words, 1, 0};
    results[i].flip = results[i].shift = 0, results[i].bias = UINT64_MAX;
  }
}

static void compute_for_groups(Computing *job, const Part *part, View *view) {
  Worker *worker = view->worker;
  if (!view_whole_groups(job, *part, view))
    return;
  size_t count = view->end - view->start, group_count;
  const Item *items = view->items + view->start;
  FinalStates states = {worker, &job->scan->aggregation,
                        .columns = operands_unpack(job->operands, worker, items, count)};
  Lifted lifted = {states.aggregation, worker, states.columns, .count = count, .rows.step = 1};
  uint32_t *groups = flag_heads(view);
  const uint32_t *starts = worker_list_flagged(worker, groups, count, &group_count);
  lift_feeds(&lifted);
  Fold fold = plan_lone_fold(&lifted, &states.snapshot);
  size_t size = (FIRST_GROUP + group_count) * fold.stride * sizeof(uint64_t);
  if (!worker_charge(worker, size))
    return;
  worker->may_refuse = false;
  fold.groups = groups, fold.state_rows = FIRST_GROUP + group_count;
  worker->backend->clear(worker, fold.states = arena_take(&worker->scratch, size), size);
  if (fold.part_count)
    worker->backend->fold(worker, &fold);
  states.snapshot.states.words = fold.states + (size_t)FIRST_GROUP * fold.stride;
  states.snapshot.count = group_count;
  states.collected = collect_values(&lifted, groups, group_count);
  uint32_t *numbers = TAKE(worker, uint32_t, group_count);
  EACH(worker, ListGroups, group_count, NULL, group_count, FIRST_GROUP, numbers);
  states.groups = numbers;
  Result *results = results_of(job, &states);
  count_by_records(job, &states, results);
  results_add(job->results, worker, results, group_count, (Recipients){items, count, groups});
  note_fault(job, view, starts);
}

/* In slices, if its values are so wide that they overfill the worker's scratch. */
static void compute_part(Computing *job, Worker *worker, Part *part) {
  for (uint64_t end = part->first + part->count; part->first < end;) {
    worker_clear(worker);
    part->count = LESSER(part->count, end - part->first);
    part->is_last_slice = part->first + part->count == end;
    View view = view_of(job, worker, part);
    if (job->scan->window.frame == FRAME_WHOLE)
      compute_for_groups(job, part, &view);
    else
      compute_for_records(job, part, &view);
    if (worker->has_refused)
      part->count = (part->count + 1) / 2;
    else
      part->first += part->count;
  }
}

/* A part is no shorter than its margins, so that wide frames cost no more. Where those make views
 * large, fewer workers take them. `part` comes with the margins that the worker's last one had. */
static bool take_part(Computing *job, const Worker *worker, Part *part) {
  pthread_mutex_lock(&job->lock);
  if (part->count)
    job->margins = part->margins;
  uint64_t margins = job->margins.before + job->margins.after;
  bool has_room = margins <= job->least_part || worker->index * 2 * margins * SCRATCH_FOR_AN_ITEM <=
                                                    job->executor->budget.size / VIEWS_PART;
  bool takes = has_room && job->next < job->sorted.count && job->fault.code == NO_FAULT &&
               !(job->sorter && sorter_is_full(job->sorter));
  if (takes) {
    *part =
        (Part){job->next, LESSER(GREATER(job->least_part, margins), job->sorted.count - job->next),
               job->parts_begun++, .margins = job->margins};
    job->next += part->count;
  }
  pthread_mutex_unlock(&job->lock);
  return takes;
}

static void compute_parts(Worker *worker, void *context) {
  for (Part part = {0}; take_part(context, worker, &part);)
    compute_part(context, worker, &part);
}

static Table *open_running(const ScanPlan *scan, Executor *executor) {
  Worker *worker = &cpu_executor()->coordinator;
  Table *table = table_open(&scan->aggregation, worker, true);
  if (scan->initial)
    start_from_initial(scan, table, worker);
  if (executor != cpu_executor())
    table_move(table, worker, &executor->coordinator);
  return table;
}

static size_t usual_part(const Operands *operands, const Executor *executor) {
  size_t items =
      executor->batch_size / (executor->backend->is_gpu ? GPU_ITEM_BYTES : CPU_ITEM_BYTES);
  size_t each = SCRATCH_FOR_AN_ITEM * (size_t)operands->scan->aggregation.aggregate_count;
  return LESSER(items, executor->coordinator.scratch_limit / each) + 1;
}

ResultFault compute_results(const Operands *operands, Executor *executor, Items sorted,
                            ResultStore *results, Sorter *sorter) {
  const ScanPlan *scan = operands->scan;
  FrameKind frame = scan->window.frame;
  Computing job = {operands,
                   scan,
                   executor,
                   sorted,
                   results,
                   sorter,
                   .running = frame == FRAME_RUNNING ? open_running(scan, executor) : NULL,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .least_part = usual_part(operands, executor),
                   .margins = {frame == FRAME_ROWS || frame == FRAME_RANGE ? LEAST_MARGIN : 1,
                               frame >= FRAME_RANGE ? LEAST_MARGIN : 0},
                   .fault = {NO_FAULT, .position = UINT64_MAX}};
  /* One group is one part, which had better have every thread. */
  if (frame == FRAME_WHOLE && !scan->aggregation.key_count) {
    job.least_part = sorted.count;
    compute_parts(&executor->coordinator, &job);
  }
  while (job.next < sorted.count && job.fault.code == NO_FAULT) {
    if (sorter)
      sorter_make_room(sorter);
    executor_run(executor, part_count(sorted.count - job.next, job.least_part), compute_parts,
                 &job);
  }
  return job.fault;
}
