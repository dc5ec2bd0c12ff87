/* Making cells of results, and keeping them in arrays or in a sorter. */
#include "ops/scan/window/results.h"

#include "base/fatal.h"
#include "exec/output_stage.h"

#include <stdlib.h>

typedef struct {
  uint32_t column; /* of the output */
  bool is_argument, is_double;
  uint64_t *places; /* in memory: a double or a Text for each row */
  Result form;      /* all but its strings */
} Cell;

struct ResultStore {
  const ScanPlan *scan;
  Cell *cells;
  uint32_t cell_count;
  bool has_arguments;
  atomic_flag has_forms;
  _Atomic bool has_long_texts;
  Arena *texts; /* in memory, for each worker */
  Sorter *sorter;
  Items sorted;
};

/* The stage's column for one of the output's, if it is an argument there; else NONE. */
static uint32_t find_argument(const Projection *stage, uint32_t column) {
  for (uint32_t id = 0; id < stage->count; id++)
    if (stage->fields[id].column == column && stage->columns[id].is_argument)
      return id;
  return NONE;
}

/* A group's result serves each of its records, so it is better spelt and rounded once. */
static ResultStore *plan_cells(const ScanPlan *scan) {
  const OutputPlan *output = &scan->plan->output;
  const Projection *stage = &output->stage.projection;
  bool is_plain = !output->binary && output->precision < 0 && scan->window.frame != FRAME_WHOLE;
  ResultStore *store = allocate(1, sizeof *store);
  *store = (ResultStore){scan, .cells = allocate(2 * (size_t)output->column_count, sizeof(Cell))};
  for (uint32_t i = output->leading_count; i < output->column_count; i++) {
    const Operation *operation = scan->aggregation.aggregates[output->columns[i].source].operation;
    bool gives_double = operation->gives == GIVES_DOUBLE;
    uint32_t argument = is_plain ? NONE : find_argument(stage, i);
    store->cells[store->cell_count++] = (Cell){
        i, .is_double = gives_double && (is_plain || output->columns[i].type.kind == TYPE_F64)};
    if (argument == NONE)
      continue;
    gives_double |= operation->finish == FINISH_SUM && stage_takes_double(stage, argument);
    store->cells[store->cell_count++] = (Cell){i, true, .is_double = gives_double};
    store->has_arguments = true;
  }
  return store;
}

static uint32_t cell_words(const Cell *cell) { return cell->is_double ? 1 : TEXT_WORDS; }

/* Texts are taken to be as long again as their places. */
size_t results_size(const ScanPlan *scan, uint64_t count) {
  ResultStore *store = plan_cells(scan);
  size_t size = 0;
  for (uint32_t k = 0; k < store->cell_count; k++)
    size += store->cells[k].is_double ? sizeof(double) : 2 * sizeof(Text);
  free(store->cells), free(store);
  return size * count;
}

ResultStore *results_open_in_memory(const ScanPlan *scan, Executor *executor, size_t count) {
  const Memory *memory = executor->backend->memory;
  ResultStore *store = plan_cells(scan);
  for (Cell *cell = store->cells; cell < store->cells + store->cell_count; cell++)
    cell->places = memory->reserve(count * cell_words(cell) * sizeof(uint64_t) + PADDING);
  store->texts = allocate(executor->worker_count, sizeof(Arena));
  for (unsigned i = 0; i < executor->worker_count; i++)
    store->texts[i].memory = memory;
  return store;
}

ResultStore *results_open_sorted(const ScanPlan *scan, Sorter *sorter) {
  ResultStore *store = plan_cells(scan);
  store->sorter = sorter;
  return store;
}

static Result finish(const ResultStore *store, const Cell *cell, Worker *worker, Result result,
                     size_t count) {
  if (cell->is_argument)
    result = result_as_argument(result);
  if (cell->is_double)
    return round_result_to_doubles(worker, count, result);
  if (result.kind == RESULT_STRINGS)
    return result;
  return (Result){RESULT_STRINGS,
                  result.type,
                  result.subject,
                  spell_result(worker, count, &result, store->scan->plan->input.style.decimal),
                  result.type,
                  .is_number = result.kind == RESULT_EXACT && result.type.kind == TYPE_TEXT,
                  .has_filler = result.has_filler,
                  .filler = result.filler};
}

/* The forms follow from the plan, so those of any rows serve. */
static Strings *finish_cells(ResultStore *store, Worker *worker, const Result *results,
                             size_t count) {
  bool gives_forms = !atomic_flag_test_and_set(&store->has_forms);
  Strings *strings = TAKE_ON_HOST(worker, Strings, store->cell_count);
  for (uint32_t k = 0; k < store->cell_count; k++) {
    Cell *cell = &store->cells[k];
    Result finished = finish(store, cell, worker, results[cell->column], count);
    strings[k] = finished.strings;
    if (gives_forms)
      cell->form = finished;
  }
  return strings;
}

/* Whether a result's strings are operands as they were read, which outlast the worker's scratch. */
static bool is_operand(const ResultStore *store, const Cell *cell, const Result *results) {
  const ScanPlan *scan = store->scan;
  Finish finish = scan->aggregation.aggregates[scan->plan->output.columns[cell->column].source]
                      .operation->finish;
  return results[cell->column].kind == RESULT_STRINGS && finish != FINISH_PRODUCT &&
         finish != FINISH_LIST && finish != FINISH_DISTINCT_LIST && finish != FINISH_MODE;
}

static const uint64_t *as_words(ResultStore *store, const Cell *cell, Worker *worker,
                                const Result *results, Strings strings, size_t count) {
  if (cell->is_double)
    return (const uint64_t *)strings.first;
  Text *texts = TAKE(worker, Text, count);
  EACH(worker, StringsToTexts, count, strings, texts);
  if (worker_tally(worker).flags & FOUND_LONG_TEXT) {
    store->has_long_texts = true;
    PRODUCE(worker, KeepTexts, is_operand(store, cell, results) ? 0 : count,
            &store->texts[worker->index], .states = {(uint64_t *)texts, TEXT_WORDS});
  }
  return (const uint64_t *)texts;
}

void results_add(ResultStore *store, Worker *worker, const Result *results, size_t count,
                 Recipients to) {
  const Strings *strings = finish_cells(store, worker, results, count);
  if (store->sorter) {
    MakeResultItems job = {to,
                           (const Strings *)worker_view(worker, (const uint8_t *)strings,
                                                        store->cell_count * sizeof *strings),
                           .cell_count = store->cell_count};
    /* No two keys are equal, so the order of the blocks does not matter. */
    item_buffer_produce(sorter_items(store->sorter), worker, STEP_MakeResultItems, &job, &job.items,
                        to.count, 0);
    return;
  }
  for (uint32_t k = 0; k < store->cell_count; k++) {
    const Cell *cell = &store->cells[k];
    EACH(worker, PlaceResults, to.count, to,
         as_words(store, cell, worker, results, strings[k], count), cell_words(cell), cell->places);
  }
}

void results_add_at(ResultStore *store, Worker *worker, const Result *results, size_t count,
                    size_t first) {
  const Strings *strings = finish_cells(store, worker, results, count);
  for (uint32_t k = 0; k < store->cell_count; k++) {
    const Cell *cell = &store->cells[k];
    worker->backend->copy(worker, cell->places + first * cell_words(cell),
                          as_words(store, cell, worker, results, strings[k], count),
                          count * cell_words(cell) * sizeof(uint64_t));
  }
}

void results_end(ResultStore *store, SpillStore *spill) {
  if (store->sorter) {
    store->sorted = items_in_pages(store->sorter, spill);
    store->has_long_texts = true;
  }
}

static Strings strings_in_memory(const Cell *cell, Worker *worker, uint64_t first,
                                 const uint32_t *places, size_t count) {
  uint64_t *words = places ? worker_select(worker, cell->places, cell_words(cell), places, count)
                           : cell->places + first * cell_words(cell);
  if (cell->is_double)
    return (Strings){NULL, (const uint8_t *)words, sizeof(double), sizeof(double)};
  Span *spans = TAKE(worker, Span, count);
  EACH(worker, TextSpans, count, {words, TEXT_WORDS}, .spans = spans);
  return strings_of(spans);
}

const Result *results_fetch(const ResultStore *store, Worker *worker, uint64_t first,
                            const uint32_t *places, size_t count, Result *results) {
  const OutputPlan *output = &store->scan->plan->output;
  Result *arguments = TAKE_ON_HOST(worker, Result, output->column_count);
  memcpy(arguments, results, output->leading_count * sizeof *results);
  const Span *spans = !store->sorter
                          ? NULL
                          : items_cells(worker, items_view(&store->sorted, worker, first, count),
                                        count, 0, store->cell_count);
  for (uint32_t k = 0; k < store->cell_count; k++) {
    const Cell *cell = &store->cells[k];
    arguments[cell->column] = cell->form;
    arguments[cell->column].strings = store->sorter
                                          ? strings_of(spans + k * count)
                                          : strings_in_memory(cell, worker, first, places, count);
    if (!cell->is_argument)
      results[cell->column] = arguments[cell->column];
  }
  uint32_t longest = store->has_long_texts ? worker_tally(worker).longest : 0;
  for (uint32_t i = output->leading_count; i < output->column_count; i++)
    results[i].longest = longest;
  return store->has_arguments ? arguments : NULL;
}
