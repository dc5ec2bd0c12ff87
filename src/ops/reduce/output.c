#include "ops/reduce/output.h"

#include "base/fatal.h"
#include "exec/output.h"
#include "exec/printing.h"
#include "exec/stats.h"
#include "sort/item_buffer.h"

#include <stdlib.h>

enum { BYTES_FOR_A_RESULT = 24 };

static bool wants_modes(const Accumulators *accumulators, uint32_t accumulator) {
  bool wanted = false;
  for (uint32_t aggregate = 0; aggregate < accumulators->plan->aggregate_count; aggregate++)
    wanted |= accumulators->of_aggregate[aggregate].main == accumulator &&
              accumulators->plan->aggregates[aggregate].operation->finish == FINISH_MODE;
  return wanted;
}

static States find_modes(Worker *worker, const Collected *collected, size_t rows) {
  size_t count = collected->ties.count;
  States modes = {TAKE(worker, uint64_t, rows * PICK_WORDS), PICK_WORDS};
  Pick *picks = TAKE(worker, Pick, count);
  uint32_t *groups = TAKE(worker, uint32_t, count);
  worker->backend->clear(worker, modes.words, rows * sizeof(Pick));
  EACH(worker, LiftModes, count, collected->values.items, collected->ties, picks, groups);
  FoldPart part = {.op = FOLD_GREATEST,
                   .words = PICK_WORDS,
                   .stride = PICK_WORDS,
                   .values = (const uint64_t *)picks};
  Fold fold = {count, groups, rows, NULL, false, modes.words, NULL, PICK_WORDS, &part, 1, NULL};
  if (count)
    worker->backend->fold(worker, &fold);
  return modes;
}

Collected collected_prepare(Worker *worker, const Table *table, uint32_t accumulator,
                            const Item *items, size_t count) {
  Collected collected = {.values = {items, count, TAKE(worker, uint32_t, table->rows + 1)}};
  worker_each(worker, STEP_Collection, &collected.values, table->rows + 1);
  if (table->accumulators->accumulators[accumulator].kind == ACCUMULATOR_DISTINCT)
    worker_find_segments(worker, items, count, &collected.ties, NULL);
  if (wants_modes(table->accumulators, accumulator))
    collected.modes = find_modes(worker, &collected, table->rows);
  return collected;
}

/* The fault in the worker, as one of a group whose first key is among `keys`. */
static void note_diagnostic(Worker *worker, const Span *keys, Type key_type,
                            Diagnostic *diagnostic) {
  *diagnostic =
      (Diagnostic){.kind = fault_kind(worker->fault), .subject = fault_subject(worker->fault)};
  if (keys) {
    Vector values =
        vector_of_values(worker, 1, strings_of(keys + fault_row(worker->fault)), key_type, NULL);
    Result text = result_of_vector(&values, (Type){TYPE_TEXT, 0}, -1);
    Span key;
    worker_download(worker, &key, spell_result(worker, 1, &text).spans, sizeof key);
    diagnostic->value = worker_fetch(worker, key);
  }
}

/* The groups' keys as the rows that an Ordering reads. */
static Rows key_rows(const Finishing *finishing) {
  Worker *worker = finishing->worker;
  const Plan *plan = finishing->accumulators->plan;
  size_t count = finishing->snapshot.count;
  Span *values = TAKE(worker, Span, count * plan->field_count);
  for (uint32_t i = 0; i < plan->group_count; i++)
    group_spellings(finishing, i, values + plan->group_fields[i] * count);
  return (Rows){.dialect.form = plan->record_size ? FORM_BINARY : FORM_SPLIT,
                .style = worker->executor->style,
                .fields = worker->executor->fields,
                .values = values,
                .count = count,
                .stride = count};
}

static RowParts group_parts(const Finishing *finishing, const Span **first_keys) {
  Worker *worker = finishing->worker;
  const Plan *plan = finishing->accumulators->plan;
  size_t count = finishing->snapshot.count;
  Result *results = TAKE_ON_HOST(worker, Result, plan->output.column_count);
  for (uint32_t i = plan->group_count; i--;) {
    *first_keys = group_spellings(finishing, i, TAKE(worker, Span, count));
    Vector keys =
        vector_of_values(worker, count, strings_of(*first_keys),
                         plan->fields[plan->group_fields[i]].type, worker->executor->style);
    results[i] = result_of_vector(&keys, plan->output.columns[i].type, -1);
    results[i].subject = i;
  }
  /* A key that cannot be ordered is told of where its row would be written. */
  if (plan->ordering && !finishing->keys_are_sound)
    PRODUCE(worker, MakeKeys, count, &worker->scratch, worker->executor->ordering,
            key_rows(finishing), TAKE(worker, Span, count));
  aggregate_results(finishing, plan->group_count, results);
  return (RowParts){.results = results, .result_count = plan->output.column_count};
}

static Type first_key_type(const Plan *plan) {
  return plan->group_count ? plan->fields[plan->group_fields[0]].type : (Type){TYPE_TEXT, 0};
}

Bytes print_groups(const Finishing *finishing, Diagnostic *diagnostic) {
  const Span *keys = NULL;
  RowParts parts = group_parts(finishing, &keys);
  Bytes bytes = print_rows(finishing->worker, finishing->snapshot.count, &parts);
  uint64_t fault = finishing->worker->fault;
  if (fault != NO_FAULT && fault_kind(fault) == FAULT_AMBIGUOUS_KEY)
    note_diagnostic(finishing->worker,
                    key_rows(finishing).values + fault_subject(fault) * finishing->snapshot.count,
                    (Type){TYPE_TEXT, 0}, diagnostic);
  else if (fault != NO_FAULT)
    note_diagnostic(finishing->worker, keys, first_key_type(finishing->accumulators->plan),
                    diagnostic);
  return bytes;
}

typedef struct {
  const Groups *groups;
  const Item *order; /* NULL: the table's own */
  size_t count, share;
  ItemBuffer item_buffer;
  _Atomic bool has_faults; /* met in making the order */
  Diagnostic *diagnostics; /* for each worker */
} Arranging;

static Finishing finishing_of(const Groups *groups, const Item *order, Worker *worker, size_t start,
                              size_t count) {
  const Table *table = groups->table;
  uint32_t *numbers = TAKE(worker, uint32_t, count);
  EACH(worker, ListGroups, count, order ? order + start : NULL, count,
       FIRST_GROUP + (uint32_t)start, numbers);
  uint64_t *states =
      order ? worker_select(worker, table->states.words, table->states.stride, numbers, count)
            : table->states.words + (FIRST_GROUP + start) * table->states.stride;
  return (Finishing){.worker = worker,
                     .accumulators = table->accumulators,
                     .snapshot = table_snapshot(table, worker, states, count),
                     .collected = groups->collected,
                     .groups = numbers};
}

Finishing groups_finishing(const Groups *groups, Worker *worker, size_t start, size_t count) {
  return finishing_of(groups, NULL, worker, start, count);
}

static OrderGroups order_keys(const Finishing *finishing) {
  Worker *worker = finishing->worker;
  const Accumulators *accumulators = finishing->accumulators;
  ExactColumn first_rows = snapshot_column(&finishing->snapshot, accumulators->first_row);
  OrderGroups job = {.ordering = worker->executor->ordering,
                     .first_rows = first_rows.words,
                     .first_row_stride = first_rows.stride,
                     .groups = finishing->groups};
  if (job.ordering)
    job.keys = key_rows(finishing);
  if (accumulators->plan->limit != NO_LIMIT) {
    Result score = aggregate_result(finishing, 0, NULL);
    job.scores = spell_result(worker, finishing->snapshot.count, &score).spans;
    job.score_style = score.kind == RESULT_STRINGS &&
                              accumulators->plan->aggregates->operation->gives == GIVES_OPERAND
                          ? vector_style(worker->executor, accumulators->plan->aggregates->node)
                          : worker->executor->plain_style;
  }
  return job;
}

static void make_order_items(Worker *worker, size_t part, void *context) {
  Arranging *job = context;
  size_t start = part * job->share, count = LESSER(job->share, job->count - start);
  Finishing finishing = finishing_of(job->groups, job->order, worker, start, count);
  OrderGroups keys = order_keys(&finishing);
  keys.items = item_buffer_take_list(&job->item_buffer, worker, count);
  Bytes bytes = worker_produce(worker, STEP_OrderGroups, &keys, count,
                               item_buffer_arena(&job->item_buffer, worker), false);
  item_buffer_add(&job->item_buffer, worker, (Block){keys.items, count, part}, bytes.size);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    job->has_faults = true;
}

static Bytes print_range(Worker *worker, size_t start, size_t count, void *context) {
  Arranging *job = context;
  Finishing finishing = finishing_of(job->groups, job->order, worker, start, count);
  finishing.keys_are_sound = job->order && !job->has_faults;
  return print_groups(&finishing, &job->diagnostics[worker->index]);
}

static void fail_range(Worker *worker, size_t start, void *context) {
  (void)start;
  diagnose(worker->executor->plan, &((Arranging *)context)->diagnostics[worker->index]);
}

void write_groups(Executor *executor, const Groups *groups) {
  const Plan *plan = executor->plan;
  size_t row_size = (size_t)plan->output.column_count * BYTES_FOR_A_RESULT;
  Arranging job = {.groups = groups,
                   .count = table_groups(groups->table),
                   .share = executor->batch_size / row_size + 1,
                   .diagnostics = allocate(executor->worker_count, sizeof(Diagnostic))};
  /* Runs lie in a table in the order of their records. */
  if (job.count > 1 && !(plan->runs && plan->limit == NO_LIMIT)) {
    stats_phase("sort", 0);
    item_buffer_open(&job.item_buffer, executor);
    executor_for(executor, (job.count + job.share - 1) / job.share, make_order_items, &job);
    Item *order = item_buffer_join(&job.item_buffer);
    executor->backend->sort(&executor->coordinator, order, job.count);
    job.order = order;
  }
  stats_phase("write", 0);
  write_ranges(output_writer(), executor,
               &(Ranges){LESSER(job.count, plan->limit), row_size, print_range, fail_range, &job});
  free(job.diagnostics);
}

/* An item of GroupRows has the key of OrderGroups and then one of these. For a fault, the payload
 * is the fault's code and then the group's key. */
enum { HOLDS_ROW, HOLDS_FAULT };

void group_rows_open(GroupRows *rows, Executor *executor) {
  *rows = (GroupRows){0};
  sorter_open(&rows->sorter, executor, 3);
  rows->sorter.stays = true;
}

static Item row_item(Arena *arena, Span key, uint8_t holds, Span row) {
  size_t size = (size_t)ITEM_HEADER + key.size + 1 + row.size;
  if (row.size >= PAYLOAD_IN_KEY)
    fatal("a row of results is longer than 2 GiB");
  arena_make_room(arena, size);
  Sink sink = {arena->at, 0, size};
  put_word(&sink, (key.size + 1) | (uint64_t)row.size << 32, ITEM_HEADER);
  put_span(&sink, key), put_byte(&sink, holds), put_span(&sink, row);
  arena->at += size;
  return sink.bytes;
}

/* A tally tells only of its first fault, so where there is one each group is printed by itself. */
static Span row_or_fault(const Finishing *all, size_t i, uint8_t *holds) {
  Worker *worker = all->worker;
  Finishing one = *all;
  one.snapshot.states.words += i * one.snapshot.states.stride;
  one.snapshot.count = 1, one.groups += i;
  Diagnostic diagnostic = {0};
  worker->fault = NO_FAULT;
  Bytes row = print_groups(&one, &diagnostic);
  if (!diagnostic.kind)
    return span_of(row.bytes, row.size);
  *holds = HOLDS_FAULT;
  size_t size = sizeof worker->fault + diagnostic.value.size;
  Sink sink = {TAKE(worker, uint8_t, size), 0, size};
  put_word(&sink, worker->fault, sizeof worker->fault);
  if (diagnostic.value.bytes)
    put_span(&sink, diagnostic.value);
  free((void *)diagnostic.value.bytes);
  return span_of(sink.bytes, size);
}

void group_rows_add(GroupRows *rows, const Finishing *finishing) {
  Worker *worker = finishing->worker;
  size_t count = finishing->snapshot.count, size = 0;
  ItemBuffer *item_buffer = &rows->sorter.item_buffer;
  Item *items = item_buffer_take_list(item_buffer, worker, count);
  items[0] = worker->executor->zeros;
  if (finishing->accumulators->plan->group_count) {
    OrderGroups keys = order_keys(finishing);
    keys.items = items;
    worker_produce(worker, STEP_OrderGroups, &keys, count, &worker->scratch, false);
    worker_tally(worker);
    worker->fault = NO_FAULT;
  }
  const Span *first_keys;
  RowParts parts = group_parts(finishing, &first_keys);
  Strings spelt = spell_rows(worker, count, &parts);
  worker_tally(worker);
  bool has_fault = worker->fault != NO_FAULT;
  if (has_fault)
    rows->has_faults = true;
  for (size_t i = 0; i < count; i++) {
    uint8_t holds = HOLDS_ROW;
    Span row = has_fault ? row_or_fault(finishing, i, &holds) : string_at(&spelt, i);
    items[i] = row_item(item_buffer_arena(item_buffer, worker), item_key(items[i]), holds, row);
    size += item_size(items[i]);
  }
  /* No two keys are equal, so the order of the blocks does not matter. */
  item_buffer_add(item_buffer, worker, (Block){items, count, 0}, size);
}

static void write_rows(SortedItems *sorted, void *context) {
  GroupRows *rows = context;
  const Plan *plan = sorted->executor->plan;
  size_t count = LESSER(sorted->count, plan->limit - rows->written);
  size_t sound = rows->has_faults ? 0 : count;
  while (sound < count && item_payload(sorted->items[sound]).bytes[-1] == HOLDS_ROW)
    sound++;
  write_items(output_writer(), sorted->executor, sorted->items, sound,
              sorted->size / GREATER(sorted->count, 1) * sound, false);
  rows->written += count;
  if (sound == count)
    return;
  Span fault = item_payload(sorted->items[sound]);
  uint64_t code = load_word(fault.bytes);
  Diagnostic diagnostic = {.kind = fault_kind(code), .subject = fault_subject(code)};
  if (plan->group_count)
    diagnostic.value = span_of(fault.bytes + sizeof code, fault.size - sizeof code);
  diagnose(plan, &diagnostic);
}

void group_rows_write(GroupRows *rows) {
  sorter_finish(&rows->sorter, write_rows, rows);
  sorter_clear(&rows->sorter);
}
