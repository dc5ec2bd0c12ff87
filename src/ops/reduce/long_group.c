/* Keeping of each collection only what its results need, and presenting that as a Collected. */
#include "ops/reduce/long_group.h"

#include "aggregate/serialized.h"
#include "base/buffer.h"
#include "base/fatal.h"
#include "exec/device.h"

#include <stdlib.h>

enum { PAGES_PART = 4 /* of what is left of the budget */, VALUES_AT_A_TIME = 4096 };

/* What is kept of the values of one collection. */
typedef struct {
  const LongGroup *group;
  uint64_t count;
  /* Its sorted values: those of earlier rounds among the group's, and then those of the last. */
  uint64_t first_earlier, earlier_count;
  const Item *latest;
  /* A list's text from earlier rounds, and the rest. The sample is a part that needs quotes if any
   * does, or else the list's end. */
  PagedSequence *earlier_text;
  Buffer text, sample;
  bool needs_quotes;
  /* The first items of the last segment of equal values, and of the longest. */
  Buffer last, best;
  uint64_t distinct, last_length, best_length;
  Buffer firsts; /* for `distinct`, an Item from ListFirsts for each segment */
  Arena first_items;
} Summary;

struct LongGroup {
  const ReducePlan *plan;
  Table *table;
  Budget budget;
  SpillStore *store;      /* or NULL */
  PagedSequence *earlier; /* sorted values, a collection after another; or NULL */
  Summary summaries[];
};

LongGroup *long_group_open(const ReducePlan *plan, Worker *worker) {
  const Aggregation *aggregation = &plan->aggregation;
  LongGroup *group = allocate(1, sizeof *group + collection_count(aggregation) * sizeof(Summary));
  group->plan = plan, group->table = table_open(aggregation, worker, !aggregation->key_count);
  for (uint32_t i = 0; i < collection_count(aggregation); i++)
    group->summaries[i] = (Summary){group, .first_items.memory = worker->backend->memory};
  return group;
}

void long_group_close(LongGroup *group) {
  Summary *end = group->summaries + collection_count(&group->plan->aggregation);
  for (Summary *summary = group->summaries; summary < end; summary++) {
    paged_close(summary->earlier_text);
    buffer_free(&summary->text), buffer_free(&summary->sample);
    buffer_free(&summary->last), buffer_free(&summary->best);
    buffer_free(&summary->firsts), arena_free(&summary->first_items);
  }
  paged_close(group->earlier);
  if (group->store)
    spill_close(group->store);
  budget_close(&group->budget), table_close(group->table), free(group);
}

const Table *long_group_table(const LongGroup *group) { return group->table; }

void long_group_add_states(LongGroup *group, Worker *worker, const Item *items, size_t count) {
  table_import_within(group->table, worker, items, count, true, SIZE_MAX);
}

static PagedSequence *opened(LongGroup *group, PagedSequence **pages) {
  if (!group->store) {
    group->budget = budget_take(host_budget(), PAGES_PART);
    group->store = spill_open(&group->budget);
  }
  if (!*pages)
    *pages = paged_open(spill_retain(group->store), false);
  return *pages;
}

static uint64_t first_index(Item item) { return load_word(item + item_size(item) - INDEX_SIZE); }

/* Of equally long segments, the one whose value came first is the mode. */
static bool is_better(Item item, uint64_t length, Item best, uint64_t best_length) {
  return length > best_length ||
         (length && length == best_length && first_index(item) < first_index(best));
}

static void offer_mode(Summary *summary, Item item, uint64_t length) {
  if (is_better(item, length, summary->best.bytes, summary->best_length))
    buffer_set(&summary->best, item, item_size(item)), summary->best_length = length;
}

/* The first segment may go on from the round before, and the last in the round after. */
static void add_distinct(Summary *summary, Worker *worker, const Item *items, size_t count,
                         const Accumulator *accumulator) {
  Segments ties;
  worker_find_segments(worker, items, count, false, &ties, NULL);
  const uint32_t *starts = ties.starts;
  size_t first = summary->last_length && !item_compare(summary->last.bytes, items[0]),
         last = ties.count - 1;
  summary->distinct += ties.count - first;
  summary->last_length += starts[first];
  if (first > last)
    return;
  if (accumulator->gives_list) {
    Item *firsts = TAKE(worker, Item, ties.count - first);
    PRODUCE(worker, ListFirsts, ties.count - first, &summary->first_items, items, starts + first,
            true, firsts);
    buffer_append(&summary->firsts, firsts, (ties.count - first) * sizeof(Item));
  }
  offer_mode(summary, summary->last.bytes, summary->last_length);
  for (size_t k = first; accumulator->gives_mode && k < last; k++)
    offer_mode(summary, items[starts[k]], starts[k + 1] - starts[k]);
  buffer_set(&summary->last, items[starts[last]], item_size(items[starts[last]]));
  summary->last_length = count - starts[last];
}

static void join_values(LongGroup *group, Summary *summary, Worker *worker, Type type,
                        const Item *items, uint32_t count) {
  const Plan *plan = group->plan->plan;
  uint8_t mark = list_separator(plan->input.style.decimal);
  size_t start = summary->text.size;
  Span joined;
  worker_clear(worker);
  PRODUCE(worker, JoinLists, 1, &worker->scratch, {items, count, (uint32_t[]){0, count}},
          &(uint32_t){0}, type, plan->input.style.decimal, 0, &joined);
  buffer_append(&summary->text, &mark, summary->count > 0);
  buffer_append(&summary->text, joined.bytes, joined.size);
  summary->count += count;
  if (summary->needs_quotes)
    return;
  /* A space calls for quotes only at the very end, so a letter follows the sample while it is
   * tried. */
  PrintStyle style = output_style(plan);
  buffer_set(&summary->sample, (uint8_t *)summary->text.bytes + start, summary->text.size - start);
  *buffer_reserve(&summary->sample, 1) = 'x';
  summary->needs_quotes =
      needs_quotes(&style, span_of(summary->sample.bytes, summary->sample.size + 1));
}

static void add_listed(LongGroup *group, Summary *summary, Worker *worker, Type type,
                       const Item *items, size_t count, bool goes_on) {
  for (size_t start = 0; start < count; start += VALUES_AT_A_TIME) {
    join_values(group, summary, worker, type, items + start,
                (uint32_t)LESSER(VALUES_AT_A_TIME, count - start));
    if (goes_on || summary->earlier_text) {
      PagedSequence *pages = opened(group, &summary->earlier_text);
      paged_put(pages, worker, paged_count(pages), 1, (Bytes){0},
                (Bytes){summary->text.bytes, summary->text.size}, true);
      summary->text.size = 0;
    }
  }
}

void long_group_add_values(LongGroup *group, Worker *worker, Item *items, size_t count,
                           bool goes_on) {
  const Aggregation *aggregation = &group->plan->aggregation;
  uint32_t collection = serialized_key(*items).tag - FIRST_VALUE_TAG;
  Summary *summary = &group->summaries[collection];
  const Accumulator *accumulator = &aggregation->accumulators[aggregation->folded + collection];
  size_t usual_size = GREATER(item_size(items[0]), item_size(items[count - 1]));
  if (accumulator->kind == ACCUMULATOR_LISTED) {
    add_listed(group, summary, worker,
               accumulator_type(aggregation, aggregation->folded + collection), items, count,
               goes_on);
    return;
  }
  summary->count += count;
  if (accumulator->kind == ACCUMULATOR_DISTINCT) {
    add_distinct(summary, worker, items, count, accumulator);
  } else if (goes_on) {
    paged_add_payloads(opened(group, &group->earlier),
                       &(ItemList){cpu_executor(), items, count, count * usual_size, false}, 0);
    summary->earlier_count += count;
    summary->first_earlier = paged_count(group->earlier) - summary->earlier_count;
  } else {
    summary->latest = items;
  }
}

/* Only the item stays in the scratch, and not the page that it is read with. */
static Item sorted_value(const void *source, Worker *worker, uint64_t place) {
  const Summary *summary = source;
  if (place >= summary->earlier_count)
    return summary->latest[place - summary->earlier_count];
  Scratch outer = worker_set_scratch_aside(worker);
  Item item = *paged_read_items(summary->group->earlier, worker, summary->first_earlier + place, 1);
  item = item_make(&outer.device, span_of(item, 0), span_of(item, 0), item_payload(item));
  worker_restore_scratch(worker, outer);
  return item;
}

/* What an aggregate needs of a summary, as for a table whose only group is this. */
static Collected collected_of(Summary *summary, Worker *worker) {
  struct {
    Pick modes[2];
    uint64_t distinct[2];
    uint32_t starts[3];
  } *own = arena_take(&worker->scratch, sizeof *own);
  memset(own, 0, sizeof *own);
  offer_mode(summary, summary->last.bytes, summary->last_length);
  if (summary->distinct) {
    Span payload = item_payload(summary->best.bytes);
    own->modes[FIRST_GROUP].text = text_of(span_of(payload.bytes, payload.size - INDEX_SIZE));
  }
  own->distinct[FIRST_GROUP] = summary->distinct;
  Collected collected = {
      .values.starts = own->starts,
      .distinct_counts = own->distinct,
      .modes = own->modes,
      .whole_count = summary->count,
      .value_at = sorted_value,
      .source = summary,
      .list = buffer_span(summary->earlier_text ? &summary->sample : &summary->text)};
  collected.firsts = summary->firsts.size
                         ? collected_order_firsts(worker, summary->firsts.bytes,
                                                  BUFFER_COUNT(summary->firsts, Item), 1)
                         : collected.values;
  return collected;
}

void long_group_add_row(LongGroup *group, Worker *worker, GroupRows *rows) {
  const Aggregation *aggregation = &group->plan->aggregation;
  Collected *collected = TAKE_ON_HOST(worker, Collected, aggregation->aggregate_count);
  PagedSequence **lists = allocate(aggregation->aggregate_count, sizeof(PagedSequence *));
  bool has_long_list = false;
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++) {
    const Aggregate *aggregate = &aggregation->aggregates[i];
    if (aggregate->main < aggregation->folded)
      continue;
    Summary *summary = &group->summaries[aggregate->main - aggregation->folded];
    collected[i] = collected_of(summary, worker);
    if (summary->earlier_text)
      lists[i] = summary->earlier_text, has_long_list = true;
  }
  Groups one = {group->table, 1, collected};
  if (has_long_list)
    group_rows_add_long(rows, &one, worker, lists);
  else
    group_rows_add(rows, &one, worker, 0, 1);
  free(lists);
}
