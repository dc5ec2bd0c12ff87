#include "ops/sort/output.h"

#include "exec/output.h"
#include "exec/printing.h"
#include "record/host/debug_marks.h"

#include <stdlib.h>

/* The items to write, with the count of each. */
typedef struct {
  const Loader *loader;
  const Item *items;
  const uint64_t *counts; /* NULL: 1 */
  size_t count;
} Chosen;

/* A copy of an item in host memory, which may be the buffer's own. */
static Buffer copy_item(Item item) {
  Buffer copy = {0};
  buffer_append(&copy, item, item_size(item));
  return copy;
}

static void choose_unique_items(SortOutput *output, SortedItems *sorted, Chosen *chosen) {
  Worker *worker = &sorted->executor->coordinator;
  if (output->held.bytes)
    *--sorted->items = output->held.bytes, sorted->count++;
  Segments ties;
  worker_find_segments(worker, sorted->items, sorted->count, &ties, NULL);
  ties.before = output->held.bytes ? output->held_count - 1 : 0;
  Item *items = TAKE(worker, Item, ties.count);
  uint64_t *counts = TAKE(worker, uint64_t, ties.count);
  EACH(worker, ChooseUnique, ties.count, sorted->items, ties, chosen->loader->plan->keeps_last,
       items, counts);
  chosen->items = items, chosen->counts = counts, chosen->count = ties.count;
  output->held = (Buffer){0};
  if (!sorted->last && ties.count) {
    output->held = copy_item(items[--chosen->count]);
    output->held_count = counts[chosen->count];
  }
}

static void choose_top_k(SortOutput *output, SortedItems *sorted, Chosen *chosen) {
  const Plan *plan = chosen->loader->plan;
  Worker *worker = &sorted->executor->coordinator;
  if (!plan->ordering->group_count) {
    chosen->count = LESSER(chosen->count, plan->limit - output->group_count);
    output->group_count += chosen->count;
    return;
  }
  if (!chosen->count)
    return;
  Segments groups;
  worker_find_segments(worker, chosen->items, chosen->count, NULL, &groups);
  if (output->previous.bytes && in_one_group(output->previous.bytes, chosen->items[0], true))
    groups.before = output->group_count;
  if (!sorted->last) {
    free(output->previous.bytes);
    output->previous = copy_item(chosen->items[chosen->count - 1]);
    output->group_count =
        (uint64_t)((int64_t)chosen->count - segment_start(&groups, groups.count - 1));
  }
  uint32_t *flags = TAKE(worker, uint32_t, chosen->count);
  EACH(worker, FlagTopK, chosen->count, .groups = groups, .limit = plan->limit, .flags = flags);
  const uint32_t *places = worker_list_flagged(worker, flags, chosen->count, &chosen->count);
  chosen->items = worker_select(worker, chosen->items, 1, places, chosen->count);
  if (chosen->counts)
    chosen->counts = worker_select(worker, chosen->counts, 1, places, chosen->count);
}

static Bytes print_counted(Worker *worker, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  const OutputPlan *output = &chosen->loader->plan->output;
  uint32_t column = output->column_count - 1;
  Span *payloads = TAKE(worker, Span, count);
  EACH(worker, PayloadSpans, count, chosen->items + start, 0, payloads);
  Strings prefixes = strings_of(payloads);
  Result result = result_of_counts((Words){chosen->counts ? chosen->counts + start : NULL, 1, 1},
                                   output->columns[column].type);
  result.subject = column;
  return print_rows(worker, count,
                    &(RowParts){&prefixes, payload_dialect(chosen->loader), &result, 1, NULL});
}

static Bytes print_debug_marks(Worker *worker, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  for (Sink sink = {0};; sink = (Sink){TAKE(worker, uint8_t, sink.size), 0, sink.size}) {
    for (size_t i = start; i < start + count; i++)
      debug_put_line(&sink, worker->executor->ordering,
                     record_content(&chosen->loader->dialect, item_payload(chosen->items[i])));
    if (sink.size <= sink.room)
      return (Bytes){sink.bytes, sink.size};
  }
}

void write_sorted(SortedItems *sorted, void *context) {
  SortOutput *output = context;
  const Loader *loader = output->loader;
  const Plan *plan = loader->plan;
  size_t row_size = sorted->size / GREATER(sorted->count, 1);
  uint8_t *held = output->held.bytes;
  Chosen chosen = {loader, sorted->items, NULL, sorted->count};
  if (plan->unique)
    choose_unique_items(output, sorted, &chosen);
  if (plan->limit != NO_LIMIT)
    choose_top_k(output, sorted, &chosen);
  if (plan->debug || loader->held_columns < plan->output.column_count)
    write_ranges(output_writer(), sorted->executor,
                 &(Ranges){chosen.count, row_size, plan->debug ? print_debug_marks : print_counted,
                           diagnose_result, &chosen});
  else
    write_items(output_writer(), sorted->executor, chosen.items, chosen.count,
                chosen.count * row_size, false);
  free(held);
}
