/* Printing ranks after their rows, which lie in the items or wait apart in pages. */
#include "ops/rank/output.h"

#include "base/fatal.h"
#include "exec/output.h"

#include <stdlib.h>

enum { BYTES_FOR_A_WORD = 40 /* of ranks, while they are printed */ };

typedef struct {
  const Ranking *ranking;
  Ranks ranks;
  size_t count;
  const Page *pages;       /* that hold their rows */
  Diagnostic *diagnostics; /* for each worker */
} Ranked;

static Result rank_result(Worker *worker, Ranks ranks, size_t count, RankSlot slot, Type type,
                          int precision) {
  uint64_t *words = TAKE(worker, uint64_t, count * RANK_WORDS);
  EACH(worker, ReadRanks, count, ranks, slot, .words = words);
  Result result = result_of_counts((Words){words + 1, RANK_WORDS, 0}, type);
  result.optional = true;
  if (slot.method >= RANK_AVERAGE)
    result = (Result){.kind = RESULT_EXACT,
                      .type = type,
                      .counts = {words + 2, RANK_WORDS, 0},
                      .form = EXACT_MEAN,
                      .column = {words, RANK_WORDS, 1, {0, 1, false}},
                      .precision = precision};
  result.has_filler = type_is_integer(type);
  return result;
}

static Ranks select_ranks(Worker *worker, Ranks ranks, const uint32_t *places, size_t count) {
  if (ranks.items)
    ranks.items = worker_select(worker, ranks.items, 1, places, count);
  else
    ranks.words = worker_select(worker, ranks.words, ranks.stride, places, count);
  return ranks;
}

/* `places` are those of the printed rows among the records from `start` on, or NULL for all. */
static void note_fault(const Ranked *ranked, Worker *worker, size_t start, const uint32_t *places) {
  Diagnostic *diagnostic = &ranked->diagnostics[worker->index];
  *diagnostic = diagnostic_of_fault(worker->fault);
  if (!ranked->ranking->origins)
    return;
  uint32_t place = (uint32_t)fault_row(worker->fault);
  if (places)
    worker_download(worker, &place, places + place, sizeof place);
  uint64_t index = ranked->ranking->written + start + place;
  Buffer item = {0};
  if (ranked->ranks.items)
    index = item_index(item_fetch(worker, ranked->ranks.items, start + place, &item));
  buffer_free(&item);
  origins_find(ranked->ranking->origins, worker, index, diagnostic);
}

static void fail_range(Worker *worker, size_t start, void *context) {
  (void)start;
  const Ranked *ranked = context;
  diagnose(ranked->ranking->rank->plan, &ranked->diagnostics[worker->index]);
}

/* `rows` are the records' own items, where they have waited apart. */
static Bytes print_ranked(const Ranked *ranked, Worker *worker, size_t start, size_t count,
                          const Item *rows) {
  const Loader *loader = &ranked->ranking->loader;
  const RankPlan *rank = ranked->ranking->rank;
  const OutputPlan *output = &rank->plan->output;
  const RankSlot *slots = ranked->ranking->slots;
  Ranks ranks = ranked->ranks;
  if (ranks.items)
    ranks.items += start;
  else
    ranks.words += start * ranks.stride;
  const uint32_t *places = NULL;
  if (rank->limit != NO_LIMIT) {
    uint32_t *flags = TAKE(worker, uint32_t, count);
    EACH(worker, ReadRanks, count, ranks, slots[0], NULL, rank->limit, flags);
    places = worker_list_flagged(worker, flags, count, &count);
    ranks = select_ranks(worker, ranks, places, count);
    rows = rows ? worker_select(worker, rows, 1, places, count) : NULL;
  }
  Result *results = TAKE_ON_HOST(worker, Result, rank->method_count);
  for (uint32_t i = 0; i < rank->method_count; i++) {
    uint32_t column = output->leading_count + i;
    results[i] = rank_result(worker, ranks, count, slots[i], output->columns[column].type,
                             output->precision);
    results[i].subject = column;
  }
  RowParts parts = payload_parts(&loader->made, worker, rows ? rows : ranks.items,
                                 rows ? 0 : loader->made.form.reserved, count, results);
  Bytes bytes = print_rows(worker, 0, count, &parts);
  if (worker->fault != NO_FAULT)
    note_fault(ranked, worker, start, places);
  return bytes;
}

static Bytes print_records(Worker *worker, size_t start, size_t count, void *context) {
  return print_ranked(context, worker, start, count, NULL);
}

static Bytes print_pages(Worker *worker, size_t start, size_t count, void *context) {
  const Ranked *ranked = context;
  const Page *last = &ranked->pages[start + count - 1];
  uint64_t origin = ranked->ranking->written, first = GREATER(ranked->pages[start].first, origin);
  size_t rows = LESSER(last->first + last->count, origin + ranked->count) - first;
  return print_ranked(ranked, worker, first - origin, rows,
                      paged_read_items(ranked->ranking->loader.rows, worker, first, rows));
}

void write_ranked(Ranking *ranking, Executor *executor, Ranks ranks, size_t count, size_t size) {
  if (!count)
    return;
  Ranked ranked = {ranking, ranks, count, NULL,
                   allocate(executor->worker_count, sizeof(Diagnostic))};
  Ranges ranges = {count, size / count + ranks.stride * BYTES_FOR_A_WORD, print_records, fail_range,
                   &ranked};
  const PagedSequence *rows = ranking->loader.rows;
  if (rows) {
    size_t first = paged_find(rows, ranking->written), page_count;
    ranked.pages = paged_pages(rows, &page_count) + first;
    ranges.count = paged_find(rows, ranking->written + count - 1) + 1 - first;
    ranges.row_size =
        (paged_size(rows) + paged_count(rows) * ranks.stride * sizeof(uint64_t)) / page_count;
    ranges.make = print_pages;
  }
  write_ranges(output_writer(), executor, &ranges);
  ranking->written += count;
  free(ranked.diagnostics);
}

void write_ranked_items(ItemList *sorted, void *ranking) {
  write_ranked(ranking, sorted->executor, (Ranks){.items = sorted->items}, sorted->count,
               sorted->size);
}
