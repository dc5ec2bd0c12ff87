/* Finding each group's values, distinct count and mode among the sorted items of a collection. */
#include "aggregate/collected.h"

Collect plan_collecting(const Lifted *lifted, const Accumulator *accumulator) {
  Vector *vector = &lifted->columns[accumulator->column];
  return (Collect){.order = (CollectOrder)(accumulator->kind - ACCUMULATOR_SORTED),
                   .values = vector_strings(vector),
                   .type = vector->storage,
                   .style = accumulator_style(lifted->worker, lifted->aggregation, accumulator),
                   .numbers = compared_numbers(lifted, accumulator),
                   .rows = lifted->rows};
}

static Pick *find_modes(Worker *worker, const Item *items, Segments ties, size_t rows) {
  size_t count = ties.count;
  Pick *modes = TAKE(worker, Pick, rows), *picks = TAKE(worker, Pick, count);
  uint32_t *groups = TAKE(worker, uint32_t, count);
  worker->backend->clear(worker, modes, rows * sizeof(Pick));
  EACH(worker, LiftModes, count, items, ties, picks, groups);
  FoldPart part = {.op = FOLD_GREATEST,
                   .words = PICK_WORDS,
                   .stride = PICK_WORDS,
                   .values = (const uint64_t *)picks};
  Fold fold = {
      count,          groups,         rows, .states = (uint64_t *)modes, .stride = PICK_WORDS,
      .parts = &part, .part_count = 1};
  if (count)
    worker->backend->fold(worker, &fold);
  return modes;
}

Collection collected_order_firsts(Worker *worker, Item *firsts, size_t count, size_t groups) {
  Collection collection = {firsts, count, TAKE(worker, uint32_t, FIRST_GROUP + groups + 1)};
  if (count)
    worker->backend->sort(worker, firsts, count);
  worker_each(worker, STEP_Collection, &collection, FIRST_GROUP + groups + 1);
  return collection;
}

Collected collected_prepare(const Accumulator *accumulator, Worker *worker, const Item *items,
                            size_t count, size_t groups) {
  size_t rows = FIRST_GROUP + groups;
  Collected collected = {.values = {items, count, TAKE(worker, uint32_t, rows + 1)}};
  worker_each(worker, STEP_Collection, &collected.values, rows + 1);
  if (accumulator->kind != ACCUMULATOR_DISTINCT)
    return collected;
  Segments ties;
  worker_find_segments(worker, items, count, false, &ties, NULL);
  collected.distinct_counts = TAKE(worker, uint64_t, rows);
  EACH(worker, CountDistinct, rows, collected.values, ties, collected.distinct_counts);
  if (accumulator->gives_mode)
    collected.modes = find_modes(worker, items, ties, rows);
  if (accumulator->gives_list) {
    Item *firsts = TAKE(worker, Item, ties.count);
    PRODUCE(worker, ListFirsts, ties.count, &worker->scratch, items, ties.starts, false, firsts);
    collected.firsts = collected_order_firsts(worker, firsts, ties.count, groups);
  }
  return collected;
}

Collected *collected_by_aggregate(const Aggregation *aggregation, Worker *worker,
                                  const Collected *collections) {
  Collected *collected = TAKE_ON_HOST(worker, Collected, aggregation->aggregate_count);
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++)
    if (aggregation->aggregates[i].main >= aggregation->folded)
      collected[i] = collections[aggregation->aggregates[i].main - aggregation->folded];
  return collected;
}

/* A GPU is spared a launch for each collection. A CPU takes them one by one, which suits its
 * vectors and keeps each one's items together for sorting. */
size_t collect_rows(Worker *worker, Collect *each, uint32_t collections, size_t rows, Arena *arena,
                    Item *items) {
  enum { FEW_ROWS = 32 }; /* which would not repay a call, nor the padding after it */
  if (collections == 1) {
    each->items = items;
    return worker_produce(worker, STEP_Collect, each, rows, arena, false).size;
  }
  if (worker->backend->is_gpu || rows < FEW_ROWS)
    return PRODUCE(worker, CollectAll, rows * collections, arena,
                   (const void *)worker_view(worker, (uint8_t *)each, collections * sizeof *each),
                   collections, items)
        .size;
  Item *own = TAKE(worker, Item, rows);
  size_t size = 0;
  for (uint32_t k = 0; k < collections; k++) {
    size += collect_rows(worker, each + k, 1, rows, arena, own) + PADDING;
    for (size_t row = 0; row < rows; row++)
      items[row * collections + k] = own[row];
  }
  return size;
}
