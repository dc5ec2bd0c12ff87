#include "ops/sort/output.h"

#include "exec/output.h"
#include "exec/printing.h"
#include "record/host/debug_marks.h"

#include <stdlib.h>

/* The items to write, with the count of each. */
typedef struct {
  const Loading *loading;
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

static void choose_unique_items(SortOutput *output, Sorted *sorted, Chosen *chosen) {
  Lane *lane = &sorted->team->wide;
  if (output->held.bytes)
    *--sorted->items = output->held.bytes, sorted->count++;
  Stretches ties;
  lane_find_stretches(lane, sorted->items, sorted->count, &ties, NULL);
  ties.before = output->held.bytes ? output->held_count - 1 : 0;
  Item *items = TAKE(lane, Item, ties.count);
  uint64_t *counts = TAKE(lane, uint64_t, ties.count);
  EACH(lane, ChooseUnique, ties.count, sorted->items, ties, chosen->loading->plan->keeps_last,
       items, counts);
  chosen->items = items, chosen->counts = counts, chosen->count = ties.count;
  output->held = (Buffer){0};
  if (!sorted->last && ties.count) {
    output->held = copy_item(items[--chosen->count]);
    output->held_count = counts[chosen->count];
  }
}

static void choose_leaders(SortOutput *output, Sorted *sorted, Chosen *chosen) {
  const Plan *plan = chosen->loading->plan;
  Lane *lane = &sorted->team->wide;
  if (!plan->ordering->group_count) {
    chosen->count = LESSER(chosen->count, plan->limit - output->group_count);
    output->group_count += chosen->count;
    return;
  }
  if (!chosen->count)
    return;
  Stretches groups;
  lane_find_stretches(lane, chosen->items, chosen->count, NULL, &groups);
  if (output->previous.bytes && in_one_group(output->previous.bytes, chosen->items[0], true))
    groups.before = output->group_count;
  if (!sorted->last) {
    free(output->previous.bytes);
    output->previous = copy_item(chosen->items[chosen->count - 1]);
    output->group_count =
        (uint64_t)((int64_t)chosen->count - stretch_start(&groups, groups.count - 1));
  }
  uint32_t *flags = TAKE(lane, uint32_t, chosen->count);
  EACH(lane, FlagLeaders, chosen->count, .groups = groups, .limit = plan->limit, .flags = flags);
  const uint32_t *places = lane_list_flagged(lane, flags, chosen->count, &chosen->count);
  chosen->items = lane_select(lane, chosen->items, 1, places, chosen->count);
  if (chosen->counts)
    chosen->counts = lane_select(lane, chosen->counts, 1, places, chosen->count);
}

static Bytes print_counted(Lane *lane, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  const OutputPlan *output = &chosen->loading->plan->output;
  uint32_t column = output->column_count - 1;
  Span *payloads = TAKE(lane, Span, count);
  EACH(lane, PayloadSpans, count, chosen->items + start, 0, payloads);
  Strings prefixes = strings_of(payloads);
  Result result = result_of_counts((Words){chosen->counts ? chosen->counts + start : NULL, 1, 1},
                                   output->columns[column].type);
  result.subject = column;
  return print_rows(lane, count,
                    &(RowParts){&prefixes, payload_dialect(chosen->loading), &result, 1, NULL});
}

static Bytes print_debug_marks(Lane *lane, size_t start, size_t count, void *context) {
  const Chosen *chosen = context;
  for (Sink sink = {0};; sink = (Sink){TAKE(lane, uint8_t, sink.size), 0, sink.size}) {
    for (size_t i = start; i < start + count; i++)
      debug_put_line(&sink, lane->team->ordering,
                     record_content(&chosen->loading->dialect, item_payload(chosen->items[i])));
    if (sink.size <= sink.room)
      return (Bytes){sink.bytes, sink.size};
  }
}

void write_sorted(Sorted *sorted, void *context) {
  SortOutput *output = context;
  const Loading *loading = output->loading;
  const Plan *plan = loading->plan;
  size_t row_size = sorted->size / GREATER(sorted->count, 1);
  uint8_t *held = output->held.bytes;
  Chosen chosen = {loading, sorted->items, NULL, sorted->count};
  if (plan->unique)
    choose_unique_items(output, sorted, &chosen);
  if (plan->limit != NO_LIMIT)
    choose_leaders(output, sorted, &chosen);
  if (plan->debug || loading->held_columns < plan->output.column_count)
    write_ranges(output_writer(), sorted->team,
                 &(Ranges){chosen.count, row_size, plan->debug ? print_debug_marks : print_counted,
                           complain_of_result, &chosen});
  else
    write_items(output_writer(), sorted->team, chosen.items, chosen.count, chosen.count * row_size,
                false);
  free(held);
}
