/* Running the step that looks for new classes of values, and passing censuses between shards. */
#include "exec/survey.h"

#include "base/quote.h"

#include <stdlib.h>

/* Nothing is `wanted` if there is nothing to look for. */
static Survey plan_survey(const Batch *batch, uint32_t column) {
  const Census *census = batch->projection->columns[column].census;
  const Rows *rows = &batch->rows;
  uint32_t wanted = census && rows->count ? census_wanted(census) : 0;
  if (batch->lacks_signs)
    wanted &= ~(uint32_t)CLASS_SIGNS;
  return (Survey){wanted ? rows->values + column * rows->stride : NULL, rows->style, wanted};
}

static void note_news(void *has_news, Tally tally) { *(bool *)has_news = tally.below; }

/* Says of each column whether it has a value of a class that its census lacks. */
static bool *find_news(const Batch *batch) {
  uint32_t count = batch->projection->count;
  bool *has_news = memset(TAKE_ON_HOST(batch->worker, bool, count), 0, count);
  ColumnSteps steps = {batch->worker, batch->rows.count, .columns = count};
  for (uint32_t column = 0; column < count; column++) {
    Survey job = plan_survey(batch, column);
    if (job.wanted)
      column_step(&steps, COLUMN_STEP_Survey, &job, (TallyReceiver){note_news, &has_news[column]});
  }
  column_steps_finish(&steps);
  return has_news;
}

bool survey_finds_news(Batch *batch) {
  for (Batch *each = batch; each; each = each->unfiltered)
    if (memchr(find_news(each), true, each->projection->count))
      return true;
  return false;
}

/* Adds the first value with news. Gives false if there is none, or if it clashes. */
static bool add_first_news(Batch *batch, uint32_t column) {
  Worker *worker = batch->worker;
  Survey job = plan_survey(batch, column);
  worker_each(worker, STEP_Survey, &job, job.wanted ? batch->rows.count : 0);
  uint32_t row = ~worker_tally(worker).below;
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
  const bool *has_news = find_news(batch);
  for (uint32_t column = 0; column < batch->projection->count; column++)
    while (has_news[column] && add_first_news(batch, column))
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
