/* Packing a batch's operands into items, and making vectors of them again. */
#include "ops/scan/window/operands.h"

#include "base/fatal.h"
#include "ops/scan/rows.h"

static void add_cell(Operands *operands, uint32_t column) {
  if (column != NONE && operands->cell_of[column] == NONE)
    operands->cell_of[column] = operands->cell_count++;
}

Operands operands_plan(const ScanPlan *scan) {
  const Aggregation *aggregation = &scan->aggregation;
  const Window *window = &scan->window;
  uint32_t column_count = scan->plan->input.columns.count;
  Operands operands = {scan, .cell_of = allocate(column_count, sizeof(uint32_t))};
  for (uint32_t id = 0; id < column_count; id++)
    operands.cell_of[id] = NONE;
  for (uint32_t i = 0; i < aggregation->count; i++)
    add_cell(&operands, aggregation->accumulators[i].column);
  for (uint32_t i = 0; i < window->shift_count; i++)
    add_cell(&operands, window->shifts[i].column);
  add_cell(&operands, scan->reset);
  if (window->frame == FRAME_RANGE && !window->is_of_times)
    add_cell(&operands, window->order->keys->field);
  for (uint32_t i = 0; i < aggregation->aggregate_count; i++)
    operands.has_row_numbers |= operation_gives_index(aggregation->aggregates[i].operation);
  operands.cell_count += operands.has_row_numbers;
  return operands;
}

/* A double is taken as it is printed, as in an expression. */
ExactColumn range_numbers(const ScanPlan *scan, Vector *columns) {
  Vector *keys = &columns[scan->window.order->keys->field];
  if (!type_is_float(keys->storage))
    return vector_exact(keys);
  Vector printed = vector_of_strings(keys->worker, keys->count, keys->input, vector_texts(keys),
                                     TEXT_TYPE, true);
  return vector_exact(&printed);
}

static const Time *range_times(const ScanPlan *scan, Vector *columns) {
  const InputPlan *input = &scan->plan->input;
  uint32_t column = scan->window.order->keys->field;
  const TimeStyle *style = input->times.marked_style;
  if (input->columns.columns[column].type == VALUE_TIME)
    return vector_times(&columns[column]);
  bool has_format = style->has_format && input->columns.columns[column].type == VALUE_TEXT;
  return read_times(&columns[column], has_format ? &style->format : NULL, TIMES_OR_CLEAR_SECONDS);
}

/* Reads them as they will be once they are sorted, so that a bad one is found in its turn. */
static void check_operands(const ScanPlan *scan, Batch *batch) {
  const Aggregation *aggregation = &scan->aggregation;
  const Window *window = &scan->window;
  Lifted lifted = {aggregation, batch->worker, batch->columns, batch->rows.bare,
                   .count = batch->rows.count};
  lift_feeds(&lifted);
  for (uint32_t i = aggregation->folded; i < aggregation->count; i++)
    compared_numbers(&lifted, &aggregation->accumulators[i]);
  check_shifted(scan, batch->columns);
  if (scan->reset != NONE)
    vector_numbers(&batch->columns[scan->reset], USE_COMPARING);
  if (window->frame == FRAME_RANGE && !window->is_of_times &&
      batch->columns[window->order->keys->field].storage.kind == TYPE_TEXT)
    vector_numbers(&batch->columns[window->order->keys->field], USE_ARITHMETIC);
}

static const Strings *cells_of_batch(const Operands *operands, Batch *batch) {
  Worker *worker = batch->worker;
  Strings *cells = TAKE_ON_HOST(worker, Strings, operands->cell_count);
  for (uint32_t id = 0; id < batch->projection->count; id++)
    if (operands->cell_of[id] != NONE)
      cells[operands->cell_of[id]] = vector_strings(&batch->columns[id]);
  if (operands->has_row_numbers) {
    uint64_t *numbers = TAKE(worker, uint64_t, batch->rows.count);
    EACH(worker, ListRowNumbers, batch->rows.count, batch_row_numbers(batch), numbers);
    cells[operands->cell_count - 1] =
        (Strings){NULL, (const uint8_t *)numbers, sizeof *numbers, sizeof *numbers};
  }
  return (const Strings *)worker_view(worker, (const uint8_t *)cells,
                                      operands->cell_count * sizeof *cells);
}

static const Ordering *ordering_on(Worker *worker, const Ordering *ordering) {
  return worker_constant(worker, ordering, ordering ? ordering->size : 0);
}

MakeWindowItems operands_pack(const Operands *operands, Batch *batch) {
  const ScanPlan *scan = operands->scan;
  const Window *window = &scan->window;
  check_operands(scan, batch);
  MakeWindowItems job = {.grouping = ordering_on(batch->worker, scan->aggregation.grouping),
                         .order = ordering_on(batch->worker, window->order),
                         .backward = scan->backward,
                         .rows = batch->rows,
                         .cells = cells_of_batch(operands, batch),
                         .cell_count = operands->cell_count,
                         .first_index = batch_position(batch)};
  if (window->is_of_times) {
    job.times = range_times(scan, batch->columns);
    job.times_descend = window->order->keys->descending;
  }
  return job;
}

Span *items_cells(Worker *worker, const Item *items, size_t count, uint32_t skipped,
                  uint32_t cell_count) {
  Span *cells = TAKE(worker, Span, count * cell_count);
  EACH(worker, UnpackPayloads, cell_count ? count : 0, items, skipped, cell_count, count, cells);
  return cells;
}

Vector *operands_unpack(const Operands *operands, Worker *worker, const Item *items, size_t count) {
  const InputPlan *input = &operands->scan->plan->input;
  const Projection *projection = &input->columns;
  const Span *cells = items_cells(worker, items, count, INDEX_SIZE, operands->cell_count);
  Vector *vectors = TAKE_ON_HOST(worker, Vector, projection->count + 1);
  for (uint32_t id = 0; id < projection->count; id++) {
    if (operands->cell_of[id] == NONE)
      continue;
    const Column *column = &projection->columns[id];
    vectors[id] =
        vector_of_strings(worker, count, input, strings_of(cells + operands->cell_of[id] * count),
                          column_storage(projection, id), column->is_ours);
    vectors[id].is_checked = column_is_computed(projection, id) && column->type != VALUE_TEXT;
    vectors[id].column = id;
  }
  if (operands->has_row_numbers)
    vectors[projection->count].strings = strings_of(cells + (operands->cell_count - 1) * count);
  return vectors;
}

static void add_pages(ItemList *round, void *pages) { paged_add_items(pages, round); }

Items items_in_pages(Sorter *sorter, SpillStore *store) {
  PagedSequence *pages = paged_open(spill_retain(store), false);
  sorter_finish(sorter, add_pages, pages);
  sorter_close(sorter);
  return (Items){NULL, pages, paged_count(pages)};
}

/* Lists those of a page's items that lie from `first` to `end`, as they are on the device. */
static void view_page(const Items *all, Worker *worker, size_t number, uint64_t first, uint64_t end,
                      Item *list) {
  size_t page_count;
  Page page = paged_pages(all->pages, &page_count)[number];
  uint64_t from = GREATER(first, page.first), to = LESSER(end, page.first + page.count);
  Item item = paged_view(all->pages, worker, number).bytes;
  for (uint64_t i = page.first; i < to; i++, item += item_size(item))
    if (i >= from)
      list[i - first] = item;
  Item start = list[from - first], moved = worker_view(worker, start, (size_t)(item - start));
  for (uint64_t i = from; moved != start && i < to; i++)
    list[i - first] = moved + (list[i - first] - start);
}

const Item *items_view(const Items *all, Worker *worker, uint64_t first, size_t count) {
  if (all->items || !count)
    return all->items ? all->items + first : NULL;
  Item *list = TAKE_ON_HOST(worker, Item, count);
  size_t last = paged_find(all->pages, first + count - 1);
  for (size_t page = paged_find(all->pages, first); page <= last; page++)
    view_page(all, worker, page, first, first + count, list);
  return (const Item *)worker_view(worker, (const uint8_t *)list, count * sizeof *list);
}
