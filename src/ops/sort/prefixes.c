/* Choosing where to cut keys, and sorting the sorted items again, a slice at a time, with whole
 * keys for those that tie. A tie may be larger than memory, so that takes a sorter too. */
#include "ops/sort/prefixes.h"

#include "base/fatal.h"
#include "exec/device.h"
#include "exec/output.h"

#include <stdlib.h>

enum {
  LONG_LINE = 128,
  /* A key is cut at this part of a usual line. Lines that agree further would make any sort that
   * compares them do as much work as their whole keys take. */
  PART_OF_A_LINE = 16,
  LEAST_PREFIX = 32,
  GROWTH = 8,       /* of two keys that are compared, while they tie */
  TIES_PART = 4,    /* of the memory */
  SLICE = 4 << 20,  /* bytes for each thread */
  KEY_EXPANSION = 8 /* of an item when it gets its whole key, at most as a rule */
};

bool keys_may_be_cut(const RowItems *made) {
  bool collates = false;
  for (uint32_t i = 0; i < made->ordering->key_count; i++)
    collates |= made->ordering->keys[i].collates;
  return collates && inputs_layout(made->plan->input.inputs)->dialect.form == FORM_LINES &&
         made->plan->output.keeps_record && !held_columns(made);
}

Ordering *ordering_cut_at(const Ordering *ordering, size_t limit) {
  Ordering *cut = memcpy(allocate(1, ordering->size), ordering, ordering->size);
  cut->key_limit = limit < INT32_MAX ? (uint32_t)limit : 0;
  return cut;
}

static Rows rows_of(Dialect dialect, const Span *lines) {
  return (Rows){.dialect = dialect, .records = strings_of(lines)};
}

int compare_cut_items(const void *row_items, Worker *worker, Item a, Item b) {
  const RowItems *made = row_items;
  Span lines[] = {item_payload(a), item_payload(b)}, keys[] = {item_key(a), item_key(b)};
  for (size_t limit = made->ordering->key_limit;;) {
    int order = span_compare(keys[0], keys[1]);
    if (order || keys[0].size != limit || span_equal(lines[0], lines[1]))
      return order;
    Ordering *longer = ordering_cut_at(made->ordering, limit *= GROWTH);
    PRODUCE(worker, MakeKeys, 2, &worker->scratch, longer, rows_of(made->dialect, lines), keys);
    free(longer);
  }
}

static void load_first_batch(Batch *batch, void *context) {
  Loader *loader = context;
  const Ordering *whole = loader->made.ordering;
  size_t line = batch->piece.size / GREATER(batch->row_count, 1);
  if (line >= LONG_LINE && !whole->key_limit && sorter_stay_on_cpu(loader->sorter)) {
    loader->made.ordering = ordering_cut_at(whole, GREATER(line / PART_OF_A_LINE, LEAST_PREFIX));
    budget_give_back(sorter_budget(loader->sorter), TIES_PART);
    if (loader->top.rule == TOP_K_ITEMS)
      loader->top.rule = TOP_K_WITH_TIES; /* which whole keys may put first */
  }
  load_batch(batch, loader);
}

void prefixes_try(Loader *loader) {
  if (!keys_may_be_cut(&loader->made))
    return;
  loader->stream.work = load_first_batch;
  stream_step(&loader->stream, cpu_executor(), &cpu_executor()->coordinator);
  loader->stream.work = load_batch;
}

typedef struct {
  const SortPlan *sort;
  const RowItems *made;
  Consumer *consume;
  void *context;
  Sorter *sorter; /* of the slice at hand, and any tie that the round before ended in */
  uint64_t order; /* of its next block */
  const ItemList *round;
  size_t start, end, part_size; /* of the slice */
} Refining;

static bool is_cut(const Refining *job, size_t i) {
  return item_key(job->round->items[i]).size == job->made->ordering->key_limit;
}

static bool ties_with_next(const Refining *job, size_t i) {
  return is_cut(job, i) && !item_compare(job->round->items[i], job->round->items[i + 1]);
}

/* The first and last of a round may tie with items of other rounds. */
static bool needs_whole_key(const Refining *job, size_t i) {
  return is_cut(job, i) &&
         (!i || i + 1 == job->round->count || ties_with_next(job, i - 1) || ties_with_next(job, i));
}

/* Items that keep their keys are not copied. */
static void add_part(Worker *worker, size_t part, void *context) {
  const Refining *job = context;
  ItemBuffer *buffer = sorter_items(job->sorter);
  size_t start = job->start + part * job->part_size, end = LESSER(start + job->part_size, job->end);
  Item *kept = item_buffer_take_list(buffer, worker, end - start);
  Span *lines = TAKE(worker, Span, end - start);
  size_t kept_count = 0, kept_size = 0, tied = 0;
  for (size_t i = start; i < end; i++) {
    Item item = job->round->items[i];
    prefetch_item(job->round->items, i, end);
    if (needs_whole_key(job, i))
      lines[tied++] = item_payload(item);
    else
      kept[kept_count++] = item, kept_size += item_size(item);
  }
  item_buffer_add(buffer, worker, kept, kept_count, kept_size, job->order + part);
  MakeItems whole = {.ordering = job->sort->ordering,
                     .rows = rows_of(job->made->dialect, lines),
                     .payloads = strings_of(lines)};
  item_buffer_produce(buffer, worker, STEP_MakeItems, &whole, &whole.items, tied,
                      job->order + part);
  worker_tally(worker);
  if (worker->fault != NO_FAULT)
    diagnose_result(worker, 0, NULL);
}

static void open_sorter(Refining *job) {
  job->sorter = sorter_open(cpu_executor(),
                            (SorterOptions){.parts = 1, .stays = true, .runs = job->sort->runs});
}

static void pass_on_early(ItemList *list, void *context) {
  const Refining *job = context;
  ItemList early = *list;
  early.last = false;
  job->consume(&early, job->context);
}

/* Slices do not divide a tie. One that ends the round is a slice by itself, and waits for more. */
static void refine_round(ItemList *round, void *context) {
  Refining *job = context;
  size_t count = round->count, waiting = count;
  job->round = round;
  if (count && is_cut(job, count - 1))
    for (waiting--; waiting && ties_with_next(job, waiting - 1);)
      waiting--;
  job->part_size = round->executor->batch_size / usual_item_size(round) + 1;
  size_t slice = LESSER((size_t)SLICE * round->executor->worker_count,
                        budget_left(sorter_budget(job->sorter)) / KEY_EXPANSION);
  for (job->start = 0; job->start < count; job->start = job->end) {
    job->end = job->start < waiting
                   ? LESSER(job->start + slice / usual_item_size(round) + 1, waiting)
                   : count;
    while (job->end < waiting && ties_with_next(job, job->end - 1))
      job->end++;
    size_t parts = part_count(job->end - job->start, job->part_size);
    sorter_fill(job->sorter, parts, add_part, job);
    job->order += parts;
    if (job->start < waiting)
      sorter_finish(job->sorter, pass_on_early, job), sorter_close(job->sorter), open_sorter(job);
  }
}

void prefixes_finish(const SortPlan *sort, Loader *loader, Consumer *consume, void *context) {
  if (!loader->made.ordering->key_limit) {
    sorter_finish(loader->sorter, consume, context);
    return;
  }
  Refining job = {sort, &loader->made, consume, .context = context};
  open_sorter(&job);
  sorter_finish(loader->sorter, refine_round, &job);
  sorter_finish(job.sorter, consume, context);
  sorter_close(job.sorter);
}
