/* Sorting printed rows of groups into the order of the output. An item has the key of OrderGroups,
 * and then a byte that says what its payload holds. A row that may be larger than memory is several
 * items, which have their numbers before that byte. */
#include "ops/reduce/group_rows.h"

#include "base/buffer.h"
#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"
#include "exec/output_stage.h"

#include <stdlib.h>

void group_rows_open(GroupRows *rows, const ReducePlan *plan, Executor *executor) {
  SorterOptions options = {.parts = 2, .stays = true, .merges_on_gpu = true};
  *rows = (GroupRows){plan, .sorter = sorter_open(executor, options)};
}

/* A key that cannot be ordered is reported with its row, so the faults met here are forgotten. */
static void forget_faults(Worker *worker) {
  if (worker_tally(worker).longest == PAYLOAD_IN_KEY)
    fatal("a row of results is longer than 2 GiB");
  worker->fault = NO_FAULT;
}

/* The items of OrderGroups that have the groups' numbers. */
static Item *make_keys(const ReducePlan *plan, const FinalStates *states) {
  Worker *worker = states->worker;
  OrderGroups keys = plan_group_order(plan, states);
  keys.items = TAKE(worker, Item, states->snapshot.count);
  worker_produce(worker, STEP_OrderGroups, &keys, states->snapshot.count, &worker->scratch, false);
  forget_faults(worker);
  return keys.items;
}

/* No two keys are equal, so the order of the blocks does not matter. */
static void add_items(GroupRows *rows, const FinalStates *states, const Span *payloads,
                      uint8_t holds) {
  OrderGroups job = plan_group_order(rows->plan, states);
  job.rows = payloads, job.holds = holds;
  item_buffer_produce(sorter_items(rows->sorter), states->worker, STEP_OrderGroups, &job,
                      &job.items, states->snapshot.count, 0);
  forget_faults(states->worker);
}

/* Gives false, and adds none, if one has a fault. */
static bool add_rows(GroupRows *rows, const FinalStates *states) {
  Worker *worker = states->worker;
  Strings spelt =
      spell_rows(worker, states->snapshot.count, group_row_parts(rows->plan, states, false));
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    return false;
  add_items(rows, states, spelt.spans, HOLDS_ROW);
  return true;
}

/* Adds a fault in place of the row of one group. */
static void add_fault(GroupRows *rows, const FinalStates *one, uint64_t fault, Span name) {
  Worker *worker = one->worker;
  Buffer bytes = {0};
  buffer_append(&bytes, &fault, sizeof fault), buffer_append(&bytes, name.bytes, name.size);
  Span payload = span_of(worker_upload(worker, bytes.bytes, bytes.size), bytes.size);
  add_items(rows, one, worker_upload(worker, &payload, sizeof payload), HOLDS_FAULT);
  buffer_free(&bytes);
  rows->has_odd_items = true;
}

void group_rows_add(GroupRows *rows, const Groups *groups, Worker *worker, size_t start,
                    size_t count) {
  const ReducePlan *plan = rows->plan;
  FinalStates states = groups_final_states(plan, groups, NULL, worker, start, count);
  if (add_rows(rows, &states))
    return;
  /* The output ends at its first fault, so the rows that would follow that are left out. */
  Item *order = make_keys(plan, &states);
  worker->backend->sort(worker, order, count);
  states = groups_final_states(plan, groups, order, worker, 0, count);
  Diagnostic diagnostic = {0};
  print_groups(plan, &states, false, &diagnostic);
  uint64_t fault = worker->fault;
  FinalStates faulty = groups_final_states(plan, groups, order, worker, fault_row(fault), 1);
  add_fault(rows, &faulty, fault, diagnostic.value);
  free((void *)diagnostic.value.bytes);
  states.snapshot.count = fault_row(fault);
  add_rows(rows, &states);
}

/* A row that goes to the sorter a part at a time. Spilling clears the worker, so it has copies. */
typedef struct {
  GroupRows *rows;
  Worker *worker;
  Buffer key, text;
  uint32_t parts;
} LongRow;

static void add_part(LongRow *row, uint8_t holds) {
  ItemBuffer *buffer = sorter_items(row->rows->sorter);
  Item *item = item_buffer_take_list(buffer, row->worker, 1);
  uint64_t key_end[1 + PADDING / sizeof(uint64_t)] = {swap_bytes(row->parts++) >> 32 |
                                                      (uint64_t)holds << 32};
  if (row->text.size >= PAYLOAD_IN_KEY)
    fatal("a row of results is longer than 2 GiB");
  *item = item_make(item_buffer_arena(buffer, row->worker), buffer_span(&row->key),
                    span_of((uint8_t *)key_end, sizeof row->parts + 1), buffer_span(&row->text));
  item_buffer_add(buffer, row->worker, item, 1, item_size(*item), 0);
  row->text.size = 0;
  sorter_make_room(row->rows->sorter);
}

static void add_list(LongRow *row, const PagedSequence *list, bool quoted) {
  size_t page_count;
  paged_pages(list, &page_count);
  buffer_append(&row->text, "\"", quoted);
  for (size_t page = 0; page < page_count; page++) {
    worker_clear(row->worker);
    Bytes rest = paged_view(list, row->worker, page);
    for (const uint8_t *quote; quoted && (quote = memchr(rest.bytes, '"', rest.size));) {
      size_t size = (size_t)(quote + 1 - rest.bytes);
      buffer_append(&row->text, rest.bytes, size), buffer_append(&row->text, quote, 1);
      rest = (Bytes){quote + 1, rest.size - size};
    }
    buffer_append(&row->text, rest.bytes, rest.size);
    add_part(row, HOLDS_PART);
  }
  buffer_append(&row->text, "\"", quoted);
}

void group_rows_add_long(GroupRows *rows, const Groups *group, Worker *worker,
                         PagedSequence *const *lists) {
  const OutputPlan *output = &rows->plan->plan->output;
  FinalStates states = groups_final_states(rows->plan, group, NULL, worker, 0, 1);
  Item key = *make_keys(rows->plan, &states);
  RowParts all = output_stage_run(worker, 1, group_row_parts(rows->plan, &states, false), NULL),
           one = all;
  if (all.kept && *all.kept != TRUTH_TRUE) {
    group_rows_add(rows, group, worker, 0, 1);
    return;
  }
  Buffer *fields = allocate(all.result_count, sizeof *fields);
  for (one.result_count = 1; one.results < all.results + all.result_count; one.results++) {
    Span field = spell_rows(worker, 1, one).spans[0];
    buffer_set(&fields[one.results - all.results], field.bytes, field.size - output->line_end_size);
  }
  worker_tally(worker);
  bool has_fault = worker->fault != NO_FAULT;
  LongRow row = {rows, worker, .parts = 0};
  buffer_set(&row.key, item_key(key).bytes, item_key(key).size);
  for (uint32_t i = 0; i < all.result_count; buffer_free(&fields[i++])) {
    uint32_t place = output_has_stage(output)
                         ? output->stage.projection.fields[output->stage.written[i].source].column
                         : i;
    const PagedSequence *list = place < output->leading_count || place == COMPUTED
                                    ? NULL
                                    : lists[output->columns[place].source];
    buffer_append(&row.text, &output->separator, i > 0);
    if (list && !has_fault)
      add_list(&row, list, output->quoting && *buffer_span(&fields[i]).bytes == '"');
    else
      buffer_append(&row.text, fields[i].bytes, fields[i].size);
  }
  buffer_append(&row.text, output->line_end, output->line_end_size);
  rows->has_odd_items = true;
  if (has_fault)
    group_rows_add(rows, group, worker, 0, 1);
  else
    add_part(&row, HOLDS_ROW);
  buffer_free(&row.key), buffer_free(&row.text), free(fields);
}

static uint8_t item_holds(Item item) { return item_payload(item).bytes[-1]; }

static void write_rows(ItemList *sorted, void *context) {
  GroupRows *rows = context;
  const ReducePlan *plan = rows->plan;
  size_t count = 0;
  if (!rows->has_odd_items)
    rows->written += count = LESSER(sorted->count, plan->limit - rows->written);
  while (count < sorted->count && rows->written < plan->limit &&
         item_holds(sorted->items[count]) != HOLDS_FAULT)
    rows->written += item_holds(sorted->items[count++]) == HOLDS_ROW;
  write_items(output_writer(), sorted->executor, sorted->items, count,
              usual_item_size(sorted) * count, false);
  if (count == sorted->count || rows->written == plan->limit)
    return;
  Span fault = item_payload(sorted->items[count]);
  Diagnostic diagnostic = diagnostic_of_fault(load_word(fault.bytes));
  diagnostic.value = span_of(fault.bytes + sizeof(uint64_t), fault.size - sizeof(uint64_t));
  diagnose(plan->plan, &diagnostic);
}

void group_rows_write(GroupRows *rows) {
  if (rows->has_odd_items)
    sorter_switch(rows->sorter, cpu_executor());
  sorter_finish(rows->sorter, write_rows, rows);
  sorter_close(rows->sorter);
}
