/* Running the step that looks for new classes of values, and passing censuses between shards. */
#include "exec/survey.h"

#include "base/quote.h"

#include <stdlib.h>

/* Gives whether there was anything to look for. */
static bool start_survey(Batch *batch, uint32_t column) {
  const Census *census = batch->projection->columns[column].census;
  const Rows *rows = &batch->rows;
  uint32_t wanted = census && rows->count ? census_wanted(census) : 0;
  if (batch->lacks_signs)
    wanted &= ~(uint32_t)CLASS_SIGNS;
  if (wanted)
    EACH(batch->worker, Survey, rows->count, rows->values + column * rows->stride, rows->style,
         wanted);
  return wanted;
}

bool survey_finds_news(Batch *batch) {
  bool has_looked = false;
  for (Batch *each = batch; each; each = each->unfiltered)
    for (uint32_t column = 0; column < each->projection->count; column++)
      has_looked |= start_survey(each, column);
  return has_looked && worker_tally(batch->worker).below;
}

/* Adds the first value with news. Gives false if there is none, or if it clashes. */
static bool add_first_news(Batch *batch, uint32_t column) {
  Worker *worker = batch->worker;
  uint32_t row = start_survey(batch, column) ? ~worker_tally(worker).below : UINT32_MAX;
  if (row == UINT32_MAX)
    return false;
  Census *census = batch->projection->columns[column].census;
  Span value;
  worker_download(worker, &value, batch->rows.values + column * batch->rows.stride + row,
                  sizeof value);
  value = worker_fetch(worker, value);
  uint32_t classes = value_classes(&batch->plan->input.style, value, census_wanted(census));
  FaultKind fault = census_add(census, classes, trim_spaces(value));
  free((void *)value.bytes);
  if (fault) {
    worker->fault = fault_code(row, fault, column);
    batch_check(batch);
  }
  return !fault;
}

static void cut_at_place(Batch *batch, uint32_t place) {
  for (size_t low = 0; low < batch->rows.count;) {
    size_t middle = (low + batch->rows.count) / 2;
    if (batch_place(batch, middle) < place)
      low = middle + 1;
    else
      batch->rows.count = middle;
  }
}

/* The columns of the filters come first. Gives the place of the row that clashes, or NONE. */
static uint32_t add_news(Batch *batch) {
  Batch *before = batch->unfiltered;
  uint32_t place = NONE;
  if (before)
    before->first_line = batch->first_line, place = add_news(before);
  if (place != NONE) {
    cut_at_place(batch, place);
    if (!batch->diagnostic.kind || before->diagnostic.line <= batch->diagnostic.line)
      batch->diagnostic = before->diagnostic;
  }
  size_t count = batch->rows.count;
  for (uint32_t column = 0; column < batch->projection->count; column++)
    while (add_first_news(batch, column))
      continue;
  return batch->rows.count < count ? batch_place(batch, batch->rows.count) : place;
}

void survey_add_news(Batch *batch) { add_news(batch); }

typedef struct {
  uint32_t field, seen;
  char word[4];
} StoredCensus;

Span survey_for_state(const Plan *plan) {
  const Projection *projection = &plan->input.columns;
  Buffer all = {0};
  for (uint32_t column = 0; column < projection->count; column++) {
    const Census *census = projection->columns[column].census;
    if (!census || !census->seen)
      continue;
    StoredCensus stored = {projection->fields[column].column, census->seen, ""};
    memcpy(stored.word, census->word, sizeof stored.word);
    buffer_append(&all, &stored, sizeof stored);
  }
  return span_of(all.bytes, all.size);
}

static void add_stored(const Column *column, const StateHead *head, uint32_t seen, Span word) {
  FaultKind fault = column->census ? census_add(column->census, seen, word) : FAULT_NONE;
  if (fault)
    fatal("%s: column %s: %s", printable_name(head->layout.source_name), column->name,
          census_trouble(column->census, fault, "this shard"));
}

bool survey_add_state(const Plan *plan, const StateHead *head) {
  const Projection *projection = &plan->input.columns;
  /* Version 1 knew no times in operands. */
  for (uint32_t id = 0; head->version == 1 && head->rows && id < projection->count; id++)
    add_stored(&projection->columns[id], head, CLASS_NO_TIME, head->censuses);
  StoredCensus stored;
  for (size_t at = 0; at + sizeof stored <= head->censuses.size; at += sizeof stored) {
    memcpy(&stored, head->censuses.bytes + at, sizeof stored);
    uint32_t id = projection_find_field(projection, stored.field);
    if (id != NONE)
      add_stored(&projection->columns[id], head, stored.seen,
                 span_of((const uint8_t *)stored.word, sizeof stored.word));
  }
  return head->censuses.size % sizeof stored == 0;
}
