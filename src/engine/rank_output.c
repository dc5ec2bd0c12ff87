#include "engine/rank_output.h"

#include "engine/output.h"
#include "engine/printing.h"

typedef struct {
  const Ranking *ranking;
  const Sorted *sorted;
  uint32_t skipped;
  const Page *pages; /* that hold the items' rows */
} Ranked;

static RankSlot slot_of(const Ranked *ranked, uint32_t task) {
  RankSlot slot = ranked->ranking->slots[task];
  slot.offset += ranked->skipped;
  return slot;
}

static Result rank_result(Lane *lane, const Item *items, size_t count, RankSlot slot, Type type) {
  uint64_t *words = TAKE(lane, uint64_t, count * RANK_WORDS);
  EACH(lane, ReadRanks, count, items, slot, .words = words);
  Result result = result_of_counts((Words){words + 1, RANK_WORDS, 0}, type);
  result.optional = true;
  if (slot.method >= RANK_AVERAGE)
    result = (Result){.kind = RESULT_EXACT,
                      .type = type,
                      .counts = {words + 2, RANK_WORDS, 0},
                      .form = EXACT_MEAN,
                      .column = {words, RANK_WORDS, 1, {0, 1, false}},
                      .precision = lane->team->plan->output.precision};
  result.has_filler = type_is_integer(type);
  return result;
}

/* `rows` is NULL if the items hold them. */
static Bytes print_ranked(const Ranked *ranked, Lane *lane, const Item *items, const Item *rows,
                          size_t count) {
  const Loading *loading = &ranked->ranking->loading;
  const Plan *plan = loading->plan;
  if (plan->limit != NO_LIMIT) {
    uint32_t *flags = TAKE(lane, uint32_t, count);
    EACH(lane, ReadRanks, count, items, slot_of(ranked, 0), NULL, plan->limit, flags);
    const uint32_t *places = lane_list_flagged(lane, flags, count, &count);
    items = lane_select(lane, items, 1, places, count);
    rows = rows ? lane_select(lane, rows, 1, places, count) : NULL;
  }
  Result *results = TAKE_ON_HOST(lane, Result, plan->task_count);
  for (uint32_t task = 0; task < plan->task_count; task++) {
    uint32_t column = loading->held_columns + task;
    results[task] =
        rank_result(lane, items, count, slot_of(ranked, task), plan->output.columns[column].type);
    results[task].subject = column;
  }
  uint32_t row_start = ranked->skipped + ranked->ranking->rank_words * sizeof(uint64_t);
  Span *payloads = TAKE(lane, Span, count);
  EACH(lane, PayloadSpans, count, rows ? rows : items, rows ? 0 : row_start, payloads);
  Strings prefixes = strings_of(payloads);
  return print_rows(lane, count,
                    &(RowParts){output_has_rows(loading) ? &prefixes : NULL,
                                payload_dialect(loading), results, plan->task_count, NULL});
}

static Bytes print_items(Lane *lane, size_t start, size_t count, void *context) {
  const Ranked *ranked = context;
  return print_ranked(ranked, lane, ranked->sorted->items + start, NULL, count);
}

static Bytes print_pages(Lane *lane, size_t start, size_t count, void *context) {
  const Ranked *ranked = context;
  const Page *last = &ranked->pages[start + count - 1];
  uint64_t origin = ranked->ranking->written, first = GREATER(ranked->pages[start].first, origin);
  size_t rows = LESSER(last->first + last->count, origin + ranked->sorted->count) - first;
  return print_ranked(ranked, lane, ranked->sorted->items + (first - origin),
                      spool_read(&ranked->ranking->rows, lane, first, rows), rows);
}

void write_ranked(Ranking *ranking, const Sorted *sorted, uint32_t skipped) {
  if (!sorted->count)
    return;
  Ranked ranked = {ranking, sorted, skipped, NULL};
  Ranges ranges = {sorted->count, sorted->size / sorted->count, print_items, complain_of_result,
                   &ranked};
  const Spool *rows = &ranking->rows;
  if (spool_is_open(rows)) {
    size_t first = spool_page_of(rows, ranking->written);
    ranked.pages = rows->pages + first;
    ranges.count = spool_page_of(rows, ranking->written + sorted->count - 1) + 1 - first;
    ranges.row_size = rows->size / rows->page_count + sorted->size / ranges.count;
    ranges.make = print_pages;
  }
  write_ranges(output_writer(), sorted->team, &ranges);
  ranking->written += sorted->count;
}
