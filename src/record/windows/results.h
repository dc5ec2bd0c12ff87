/* Steps on the results of windows and ranks: leaving them out, and taking them back to their
 * records. */
#pragma once

#include "record/accumulators/groups.h"
#include "record/windows/items.h"

/* Makes a result missing where its window has too few values. The words of the result are those of
 * a copy of a state, and are changed in place. */
typedef struct {
  Words counts;
  uint64_t least;
  Span *spans; /* the result's, or else its first words */
  uint64_t *words;
  uint32_t stride;
} DemandCount;

RECORD_HOT void demand_count(const DemandCount *job, size_t row, StepThread *thread) {
  (void)thread;
  if (word_at(&job->counts, row) >= job->least)
    return;
  if (job->spans)
    job->spans[row].size = 0;
  else
    job->words[row * job->stride] = 0;
}

/* Some results, one for each item or for each of their groups. */
typedef struct {
  const Item *items;
  size_t count;
  const uint32_t *groups; /* each item's result, from FIRST_GROUP; NULL if it has its own */
} Recipients;

RECORD_HOT size_t result_of_item(const Recipients *to, size_t i) {
  return to->groups ? to->groups[i] - FIRST_GROUP : i;
}

/* Copies each item's row of words to the place of its record. */
typedef struct {
  Recipients to;
  const uint64_t *rows;
  uint32_t words;
  uint64_t *places;
} PlaceResults;

RECORD_HOT void place_result(const PlaceResults *job, size_t i, StepThread *thread) {
  (void)thread;
  PREFETCH_IF(i + LOOKAHEAD < job->to.count,
              job->places + item_index(job->to.items[i + LOOKAHEAD]) * job->words);
  uint64_t *place = job->places + item_index(job->to.items[i]) * job->words;
  const uint64_t *row = job->rows + result_of_item(&job->to, i) * job->words;
  place[0] = row[0], place[job->words - 1] = row[job->words - 1];
}

/* Items whose key is the record's index, and whose payload is its results as packed cells. */
typedef struct {
  Recipients to;
  const Strings *cells;
  uint32_t cell_count;
  Item *items;
} MakeResultItems;

RECORD_HOT void make_result_item(const MakeResultItems *job, size_t i, Sink *sink,
                                 StepThread *thread) {
  size_t start = item_begin(sink);
  put_big_endian(sink, item_index(job->to.items[i]), INDEX_SIZE);
  put_cells(sink, job->cells, job->cell_count, result_of_item(&job->to, i));
  item_end(sink, start, INDEX_SIZE, (uint32_t)(sink->size - start - INDEX_SIZE), thread,
           &job->items[i]);
}

typedef struct {
  Strings strings;
  Text *texts;
} StringsToTexts;

RECORD_HOT void string_to_text(const StringsToTexts *job, size_t row, StepThread *thread) {
  job->texts[row] = text_of(string_at(&job->strings, row));
  thread->tally.flags |= text_is_long(job->texts[row]) ? FOUND_LONG_TEXT : 0;
}

/* The line ends between the start of each record and that of the one before, or of the piece. */
typedef struct {
  Dialect dialect;
  const uint8_t *piece;
  Strings records;
  uint32_t *lines;
} CountLines;

RECORD_HOT void count_lines(const CountLines *job, size_t row, StepThread *thread) {
  (void)thread;
  const uint8_t *end = string_at(&job->records, row).bytes;
  uint32_t lines = 0;
  for (const uint8_t *at = row ? string_at(&job->records, row - 1).bytes : job->piece; at < end;
       at++)
    lines += csv_ends_record(&job->dialect, at[0], at[1]);
  job->lines[row] = lines;
}
