/* Choosing which sorted items to write, and printing those that need more than their payloads. */
#include "ops/sort/output.h"

#include "exec/output.h"
#include "record/host/debug_marks.h"

/* The items to write, with the count of each. */
typedef struct {
  const RowItems *made;
  const Item *items;
  const uint64_t *counts; /* NULL: 1 */
  size_t count;
} Chosen;

/* `held` is the item that the round before left, or empty. */
static void choose_unique_items(SortOutput *output, ItemList *sorted, Span held, Chosen *chosen) {
  Worker *worker = &sorted->executor->coordinator;
  if (held.size) {
    Item item = worker_view(worker, held.bytes, held.size);
    worker->backend->copy(worker, (void *)--sorted->items, (const void *)&item, sizeof item);
    sorted->count++;
  }
  Segments ties;
  worker_find_segments(worker, sorted->items, sorted->count, false, &ties, NULL);
  ties.before = held.size ? output->held_count - 1 : 0;
  Item *items = TAKE(worker, Item, ties.count);
  uint64_t *counts = TAKE(worker, uint64_t, ties.count);
  EACH(worker, ChooseUnique, ties.count, sorted->items, ties, output->sort->keeps_last, items,
       counts);
  chosen->items = items, chosen->counts = counts, chosen->count = ties.count;
  if (!sorted->last && ties.count) {
    item_fetch(worker, items, --chosen->count, &output->held);
    worker_download(worker, &output->held_count, counts + chosen->count, sizeof *counts);
  }
}

static void choose_top(SortOutput *output, const ItemList *sorted, Chosen *chosen) {
  Worker *worker = &sorted->executor->coordinator;
  const uint32_t *places =
      top_k_choose(&output->top, worker, chosen->items, &chosen->count, !sorted->last);
  chosen->items = worker_select(worker, chosen->items, 1, places, chosen->count);
  if (chosen->counts)
    chosen->counts = worker_select(worker, chosen->counts, 1, places, chosen->count);
}

static Bytes print_counted(Worker *worker, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  const OutputPlan *output = &chosen->made->plan->output;
  uint32_t column = output->column_count - 1;
  Result result = result_of_counts((Words){chosen->counts ? chosen->counts + start : NULL, 1, 1},
                                   output->columns[column].type);
  result.subject = column;
  RowParts parts = payload_parts(chosen->made, worker, chosen->items + start, 0, count, &result);
  return print_rows(worker, 0, count, &parts);
}

static Bytes print_debug_marks(Worker *worker, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  for (Sink sink = {0};; sink = (Sink){TAKE(worker, uint8_t, sink.size), 0, sink.size}) {
    for (size_t i = start; i < start + count; i++)
      debug_put_line(&sink, chosen->made->ordering,
                     record_content(&chosen->made->dialect, item_payload(chosen->items[i])));
    if (sink.size <= sink.room)
      return (Bytes){sink.bytes, sink.size};
  }
}

void write_sorted(ItemList *sorted, void *context) {
  SortOutput *output = context;
  const SortPlan *sort = output->sort;
  size_t row_size = sorted->size / GREATER(sorted->count, 1);
  Buffer held = output->held;
  output->held = (Buffer){0};
  Chosen chosen = {output->made, sorted->items, NULL, sorted->count};
  if (sort->unique)
    choose_unique_items(output, sorted, buffer_span(&held), &chosen);
  if (sort->limit != NO_LIMIT)
    choose_top(output, sorted, &chosen);
  if (sort->debug || sort->writes_count)
    write_ranges(output_writer(), sorted->executor,
                 &(Ranges){chosen.count, row_size, sort->debug ? print_debug_marks : print_counted,
                           diagnose_result, &chosen});
  else
    write_items(output_writer(), sorted->executor, chosen.items, chosen.count,
                chosen.count * row_size, false);
  buffer_free(&held);
}
