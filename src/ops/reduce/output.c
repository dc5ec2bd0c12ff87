/* Ordering a table's groups, and printing their keys and results. */
#include "ops/reduce/output.h"

#include "base/fatal.h"
#include "exec/output.h"
#include "exec/output_stage.h"
#include "exec/stats.h"
#include "sort/item_buffer.h"

#include <stdlib.h>

enum { BYTES_FOR_A_RESULT = 24, STATE_BYTES_FOR_A_BYTE = 4 };

/* `spellings` are those that group_spellings gave. */
static Vector key_vector(const FinalStates *states, const Span *spellings, uint32_t key) {
  const Aggregation *aggregation = states->aggregation;
  const InputPlan *input = &aggregation->plan->input;
  size_t count = states->snapshot.count;
  uint32_t column = aggregation->keys[key];
  return vector_of_strings(states->worker, count, input, strings_of(spellings + key * count),
                           column_storage(&input->columns, column),
                           input->columns.columns[column].is_ours);
}

/* The groups' keys as the rows that an Ordering reads. */
static Rows key_rows(const FinalStates *states) {
  const Aggregation *aggregation = states->aggregation;
  const InputPlan *input = &aggregation->plan->input;
  size_t count = states->snapshot.count;
  Rows rows = rows_for(states->worker, input, &input->columns,
                       (Dialect){.form = input->record_size ? FORM_BINARY : FORM_SPLIT});
  Span *values = TAKE(states->worker, Span, count * input->columns.count);
  const Span *spellings = group_spellings(states);
  for (uint32_t i = 0; i < aggregation->key_count; i++)
    states->worker->backend->copy(states->worker, values + aggregation->keys[i] * count,
                                  spellings + i * count, count * sizeof *values);
  rows.values = values, rows.count = rows.stride = count;
  return rows;
}

static const Ordering *ordering_on(Worker *worker, const ReducePlan *plan) {
  return worker_constant(worker, plan->ordering, plan->ordering ? plan->ordering->size : 0);
}

RowParts group_row_parts(const ReducePlan *plan, const FinalStates *states, bool keys_are_sound) {
  Worker *worker = states->worker;
  const OutputPlan *output = &plan->plan->output;
  size_t count = states->snapshot.count;
  Result *results = TAKE_ON_HOST(worker, Result, output->column_count);
  const Span *spellings = group_spellings(states);
  for (uint32_t i = 0; i < output->leading_count; i++) {
    Vector keys = key_vector(states, spellings, i);
    results[i] = vector_result(&keys, output->columns[i].type, -1);
    results[i].subject = i;
  }
  if (plan->ordering && !keys_are_sound)
    PRODUCE(worker, MakeKeys, count, &worker->scratch, ordering_on(worker, plan), key_rows(states),
            TAKE(worker, Span, count));
  aggregate_results(states, results);
  return (RowParts){plan->plan, .results = results, .result_count = output->column_count};
}

/* A group goes by its first key, unless the fault is in another. */
static Span name_of_faulty(const FinalStates *states, uint64_t fault) {
  Worker *worker = states->worker;
  const Aggregation *aggregation = states->aggregation;
  uint32_t key = 0;
  while (fault_kind(fault) == FAULT_AMBIGUOUS_KEY && aggregation->keys[key] != fault_subject(fault))
    key++;
  Vector keys = key_vector(states, group_spellings(states), key);
  keys.strings = strings_from(keys.strings, fault_row(fault));
  Result text = vector_result(&keys, TEXT_TYPE, -1);
  Span name;
  worker_download(worker, &name, spell_result(worker, 1, &text, keys.input->style.decimal).spans,
                  sizeof name);
  return worker_fetch(worker, name);
}

Bytes print_groups(const ReducePlan *plan, const FinalStates *states, bool keys_are_sound,
                   Diagnostic *diagnostic) {
  RowParts parts = group_row_parts(plan, states, keys_are_sound);
  Bytes bytes = print_rows(states->worker, 0, states->snapshot.count, &parts);
  uint64_t fault = states->worker->fault;
  if (fault != NO_FAULT)
    *diagnostic = diagnostic_of_fault(fault);
  if (fault != NO_FAULT && plan->aggregation.key_count)
    diagnostic->value = name_of_faulty(states, fault);
  return bytes;
}

FinalStates groups_final_states(const ReducePlan *plan, const Groups *groups, const Item *order,
                                Worker *worker, size_t start, size_t count) {
  uint32_t *numbers = TAKE(worker, uint32_t, count);
  EACH(worker, ListGroups, count, order ? order + start : NULL, count,
       FIRST_GROUP + (uint32_t)start, numbers);
  Snapshot snapshot =
      table_snapshot(groups->table, worker, order ? FRESH_ROW : FIRST_GROUP + start, count);
  if (order)
    snapshot.states.words =
        worker_select(worker, snapshot.states.words, snapshot.states.stride, numbers, count);
  return (FinalStates){worker, &plan->aggregation, snapshot, NULL, groups->collected, numbers};
}

OrderGroups plan_group_order(const ReducePlan *plan, const FinalStates *states) {
  Worker *worker = states->worker;
  const InputPlan *input = &plan->plan->input;
  const Aggregate *first = plan->aggregation.aggregates;
  if (!plan->aggregation.key_count)
    return (OrderGroups){.first_rows = (const uint64_t *)worker_zeros(worker),
                         .groups = states->groups};
  ExactColumn first_rows = snapshot_column(&states->snapshot, plan->aggregation.first_row);
  OrderGroups job = {.ordering = ordering_on(worker, plan),
                     .first_rows = first_rows.words,
                     .first_row_stride = first_rows.stride,
                     .groups = states->groups};
  if (job.ordering)
    job.keys = key_rows(states);
  if (plan->limit != NO_LIMIT && output_has_stage(&plan->plan->output) &&
      plan->plan->output.stage.having != NONE) {
    size_t count = states->snapshot.count;
    Truth *failed = TAKE(worker, Truth, count);
    worker->backend->clear(worker, failed, count);
    job.kept = output_stage_run(worker, count, group_row_parts(plan, states, true), failed).kept;
    job.failed = failed;
  }
  if (plan->limit != NO_LIMIT) {
    Result score = aggregate_as_text(states, 0);
    job.scores = spell_result(worker, states->snapshot.count, &score, input->style.decimal).spans;
    job.score_style = score.kind == RESULT_STRINGS && first->operation->gives == GIVES_OPERAND
                          ? accumulator_style(worker, &plan->aggregation,
                                              &plan->aggregation.accumulators[first->main])
                          : number_style(worker, input, true);
  }
  return job;
}

typedef struct {
  const ReducePlan *plan;
  const Groups *groups;
  const Item *order; /* NULL: the table's own */
  size_t part_size;
  ItemBuffer *items;
  _Atomic bool has_faults; /* met in making the order */
  Diagnostic *diagnostics; /* for each worker */
} Writing;

static void make_order_items(Worker *worker, size_t part, void *context) {
  Writing *job = context;
  size_t start = part * job->part_size, count = LESSER(job->part_size, job->groups->count - start);
  FinalStates states = groups_final_states(job->plan, job->groups, NULL, worker, start, count);
  OrderGroups keys = plan_group_order(job->plan, &states);
  item_buffer_produce(job->items, worker, STEP_OrderGroups, &keys, &keys.items, count, part);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    job->has_faults = true;
}

static Bytes print_range(Worker *worker, size_t start, size_t count, void *context) {
  Writing *job = context;
  FinalStates states =
      groups_final_states(job->plan, job->groups, job->order, worker, start, count);
  return print_groups(job->plan, &states, job->order && !job->has_faults,
                      &job->diagnostics[worker->index]);
}

static void fail_range(Worker *worker, size_t start, void *context) {
  (void)start;
  const Writing *job = context;
  diagnose(job->plan->plan, &job->diagnostics[worker->index]);
}

size_t group_row_size(const ReducePlan *plan, const Table *table) {
  return GREATER((size_t)plan->plan->output.column_count * BYTES_FOR_A_RESULT,
                 table_state_size(table, NULL) / STATE_BYTES_FOR_A_BYTE);
}

void write_groups(const ReducePlan *plan, Executor *executor, const Groups *groups) {
  size_t row_size = group_row_size(plan, groups->table);
  Writing job = {plan, groups, .part_size = executor->batch_size / row_size + 1,
                 .diagnostics = allocate(executor->worker_count, sizeof(Diagnostic))};
  /* Under --runs, groups lie in a table in the order of their records. */
  if (groups->count > 1 && !(plan->aggregation.adjacent && plan->limit == NO_LIMIT)) {
    stats_phase("sort", 0);
    job.items = item_buffer_open(executor);
    executor_for(executor, part_count(groups->count, job.part_size), make_order_items, &job);
    ItemList order = item_buffer_join(job.items);
    executor->backend->sort(&executor->coordinator, order.items, order.count);
    job.order = order.items;
  }
  stats_phase("write", 0);
  write_ranges(
      output_writer(), executor,
      &(Ranges){LESSER(groups->count, plan->limit), row_size, print_range, fail_range, &job});
  free(job.diagnostics);
}
