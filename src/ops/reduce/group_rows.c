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

enum {
  HOLDS_ROW, /* or its last part */
  HOLDS_PART,
  HOLDS_FAULT /* the fault's code, and then the group's key */
};

void group_rows_open(GroupRows *rows, const ReducePlan *plan) {
  *rows = (GroupRows){
      plan, .sorter = sorter_open(cpu_executor(), (SorterOptions){.parts = 2, .stays = true})};
}

static Item row_item(GroupRows *rows, Worker *worker, Span key, uint64_t key_end, uint32_t end_size,
                     Span row) {
  uint64_t padded[1 + PADDING / sizeof key_end] = {key_end};
  if (row.size >= PAYLOAD_IN_KEY)
    fatal("a row of results is longer than 2 GiB");
  return item_make(item_buffer_arena(sorter_items(rows->sorter), worker), key,
                   span_of((uint8_t *)padded, end_size), row);
}

/* Puts items with the keys in `items`. A key that cannot be ordered is reported with its row. */
static void make_keys(const ReducePlan *plan, const FinalStates *states, Item *items) {
  Worker *worker = states->worker;
  items[0] = worker_zeros(worker);
  if (!plan->aggregation.key_count)
    return;
  OrderGroups keys = plan_group_order(plan, states);
  keys.items = items;
  worker_produce(worker, STEP_OrderGroups, &keys, states->snapshot.count, &worker->scratch, false);
  worker_tally(worker);
  worker->fault = NO_FAULT;
}

/* A tally keeps only its first fault, so where there is one each group is printed by itself. */
static Span row_or_fault(const ReducePlan *plan, const FinalStates *all, size_t i, uint8_t *holds) {
  Worker *worker = all->worker;
  FinalStates one = *all;
  one.snapshot.states.words += i * one.snapshot.states.stride;
  one.snapshot.count = 1, one.groups += i;
  Diagnostic diagnostic = {0};
  worker->fault = NO_FAULT;
  Bytes row = print_groups(plan, &one, false, &diagnostic);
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

void group_rows_add(GroupRows *rows, const FinalStates *states) {
  Worker *worker = states->worker;
  size_t count = states->snapshot.count, size = 0;
  ItemBuffer *buffer = sorter_items(rows->sorter);
  Item *items = item_buffer_take_list(buffer, worker, count);
  make_keys(rows->plan, states, items);
  Strings spelt = spell_rows(worker, count, group_row_parts(rows->plan, states, false));
  worker_tally(worker);
  bool has_fault = worker->fault != NO_FAULT;
  if (has_fault)
    rows->has_odd_items = true;
  for (size_t i = 0; i < count; size += item_size(items[i++])) {
    uint8_t holds = HOLDS_ROW;
    Span row = has_fault ? row_or_fault(rows->plan, states, i, &holds) : string_at(&spelt, i);
    items[i] = row_item(rows, worker, item_key(items[i]), holds, 1, row);
  }
  /* No two keys are equal, so the order of the blocks does not matter. */
  item_buffer_add(buffer, worker, items, count, size, 0);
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
  uint64_t key_end = swap_bytes(row->parts++) >> 32 | (uint64_t)holds << 32;
  *item = row_item(row->rows, row->worker, buffer_span(&row->key), key_end, sizeof row->parts + 1,
                   buffer_span(&row->text));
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

void group_rows_add_long(GroupRows *rows, const FinalStates *states, PagedSequence *const *lists) {
  Worker *worker = states->worker;
  const OutputPlan *output = &rows->plan->plan->output;
  Item key;
  make_keys(rows->plan, states, &key);
  RowParts all = output_stage_run(worker, 1, group_row_parts(rows->plan, states, false), NULL),
           one = all;
  if (all.kept && *all.kept != TRUTH_TRUE) {
    group_rows_add(rows, states);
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
    group_rows_add(rows, states);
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
  sorter_finish(rows->sorter, write_rows, rows);
  sorter_close(rows->sorter);
}
