#include "ops/rank/output.h"

#include "exec/output.h"
#include "exec/printing.h"

enum { BYTES_FOR_A_WORD = 40 /* of ranks, while they are printed */ };

typedef struct {
  const Ranking *ranking;
  Ranks ranks;
  size_t count;
  const Page *pages; /* that hold their rows */
} Ranked;

static Result rank_result(Lane *lane, Ranks ranks, size_t count, RankSlot slot, Type type) {
  uint64_t *words = TAKE(lane, uint64_t, count * RANK_WORDS);
  EACH(lane, ReadRanks, count, ranks, slot, .words = words);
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

static Ranks select_ranks(Lane *lane, Ranks ranks, const uint32_t *places, size_t count) {
  if (ranks.items)
    ranks.items = lane_select(lane, ranks.items, 1, places, count);
  else
    ranks.words = lane_select(lane, ranks.words, ranks.stride, places, count);
  return ranks;
}

/* `rows` are the records' own items, where they have waited apart. */
static Bytes print_ranked(const Ranked *ranked, Lane *lane, size_t start, size_t count,
                          const Item *rows) {
  const Loading *loading = &ranked->ranking->loading;
  const Plan *plan = loading->plan;
  const RankSlot *slots = ranked->ranking->slots;
  Ranks ranks = ranked->ranks;
  if (ranks.items)
    ranks.items += start;
  else
    ranks.words += start * ranks.stride;
  if (plan->limit != NO_LIMIT) {
    uint32_t *flags = TAKE(lane, uint32_t, count);
    EACH(lane, ReadRanks, count, ranks, slots[0], NULL, plan->limit, flags);
    const uint32_t *places = lane_list_flagged(lane, flags, count, &count);
    ranks = select_ranks(lane, ranks, places, count);
    rows = rows ? lane_select(lane, rows, 1, places, count) : NULL;
  }
  Result *results = TAKE_ON_HOST(lane, Result, plan->task_count);
  for (uint32_t task = 0; task < plan->task_count; task++) {
    uint32_t column = loading->held_columns + task;
    results[task] = rank_result(lane, ranks, count, slots[task], plan->output.columns[column].type);
    results[task].subject = column;
  }
  RowParts parts = {NULL, payload_dialect(loading), results, plan->task_count, NULL};
  Strings prefixes;
  if (output_has_rows(loading)) {
    Span *payloads = TAKE(lane, Span, count);
    EACH(lane, PayloadSpans, count, rows ? rows : ranks.items, rows ? 0 : loading->form.reserved,
         payloads);
    prefixes = strings_of(payloads), parts.prefixes = &prefixes;
  }
  return print_rows(lane, count, &parts);
}

static Bytes print_records(Lane *lane, size_t start, size_t count, void *context) {
  return print_ranked(context, lane, start, count, NULL);
}

static Bytes print_pages(Lane *lane, size_t start, size_t count, void *context) {
  const Ranked *ranked = context;
  const Page *last = &ranked->pages[start + count - 1];
  uint64_t origin = ranked->ranking->written, first = GREATER(ranked->pages[start].first, origin);
  size_t rows = LESSER(last->first + last->count, origin + ranked->count) - first;
  return print_ranked(ranked, lane, first - origin, rows,
                      spool_read(&ranked->ranking->rows, lane, first, rows));
}

void write_ranked(Ranking *ranking, Team *team, Ranks ranks, size_t count, size_t size) {
  if (!count)
    return;
  Ranked ranked = {ranking, ranks, count, NULL};
  Ranges ranges = {count, size / count + ranks.stride * BYTES_FOR_A_WORD, print_records,
                   complain_of_result, &ranked};
  const Spool *rows = &ranking->rows;
  if (spool_is_open(rows)) {
    size_t first = spool_page_of(rows, ranking->written);
    ranked.pages = rows->pages + first;
    ranges.count = spool_page_of(rows, ranking->written + count - 1) + 1 - first;
    ranges.row_size =
        (rows->size + rows->count * ranks.stride * sizeof(uint64_t)) / rows->page_count;
    ranges.make = print_pages;
  }
  write_ranges(output_writer(), team, &ranges);
  ranking->written += count;
}

void write_ranked_items(Sorted *sorted, void *ranking) {
  write_ranked(ranking, sorted->team, (Ranks){.items = sorted->items}, sorted->count, sorted->size);
}
