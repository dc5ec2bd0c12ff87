#include "ops/reduce/output.h"

#include "base/fatal.h"
#include "exec/output.h"
#include "exec/printing.h"
#include "exec/stats.h"
#include "sort/item_buffer.h"

#include <stdlib.h>

enum { BYTES_FOR_A_RESULT = 24 };

static bool wants_modes(const Cells *cells, uint32_t cell) {
  bool wanted = false;
  for (uint32_t task = 0; task < cells->plan->task_count; task++)
    wanted |= cells->of_task[task].main == cell &&
              cells->plan->tasks[task].operation->finish == FINISH_MODE;
  return wanted;
}

static States find_modes(Lane *lane, const Collected *collected, size_t rows) {
  size_t count = collected->ties.count;
  States modes = {TAKE(lane, uint64_t, rows * PICK_WORDS), PICK_WORDS};
  Pick *picks = TAKE(lane, Pick, count);
  uint32_t *groups = TAKE(lane, uint32_t, count);
  lane->backend->clear(lane, modes.words, rows * sizeof(Pick));
  EACH(lane, LiftModes, count, collected->values.items, collected->ties, picks, groups);
  FoldPart part = {.op = FOLD_GREATEST,
                   .words = PICK_WORDS,
                   .stride = PICK_WORDS,
                   .values = (const uint64_t *)picks};
  Fold fold = {count, groups, rows, NULL, false, modes.words, NULL, PICK_WORDS, &part, 1, NULL};
  if (count)
    lane->backend->fold(lane, &fold);
  return modes;
}

Collected collected_prepare(Lane *lane, const Table *table, uint32_t cell, const Item *items,
                            size_t count) {
  Collected collected = {.values = {items, count, TAKE(lane, uint32_t, table->rows + 1)}};
  lane_each(lane, STEP_Collection, &collected.values, table->rows + 1);
  if (table->cells->cells[cell].kind == CELL_DISTINCT)
    lane_find_stretches(lane, items, count, &collected.ties, NULL);
  if (wants_modes(table->cells, cell))
    collected.modes = find_modes(lane, &collected, table->rows);
  return collected;
}

/* The fault in the lane, as one of a group whose first key is among `keys`. */
static void note_complaint(Lane *lane, const Span *keys, Type key_type, Complaint *complaint) {
  *complaint = (Complaint){.kind = fault_kind(lane->fault), .subject = fault_subject(lane->fault)};
  if (keys) {
    Operand values =
        operand_of_values(lane, 1, strings_of(keys + fault_row(lane->fault)), key_type, NULL);
    Result text = result_of_operand(&values, (Type){TYPE_TEXT, 0}, -1);
    Span key;
    lane_download(lane, &key, spell_result(lane, 1, &text).spans, sizeof key);
    complaint->value = lane_fetch(lane, key);
  }
}

/* The groups' keys as the rows that an Ordering reads. */
static Rows key_rows(const Finishing *finishing) {
  Lane *lane = finishing->lane;
  const Plan *plan = finishing->cells->plan;
  size_t count = finishing->snapshot.count;
  Span *values = TAKE(lane, Span, count * plan->field_count);
  for (uint32_t i = 0; i < plan->group_count; i++)
    group_spellings(finishing, i, values + plan->group_fields[i] * count);
  return (Rows){.dialect.form = plan->record_size ? FORM_BINARY : FORM_SPLIT,
                .style = lane->team->style,
                .fields = lane->team->fields,
                .values = values,
                .count = count,
                .stride = count};
}

static RowParts group_parts(const Finishing *finishing, const Span **first_keys) {
  Lane *lane = finishing->lane;
  const Plan *plan = finishing->cells->plan;
  size_t count = finishing->snapshot.count;
  Result *results = TAKE_ON_HOST(lane, Result, plan->output.column_count);
  for (uint32_t i = plan->group_count; i--;) {
    *first_keys = group_spellings(finishing, i, TAKE(lane, Span, count));
    Operand keys = operand_of_values(lane, count, strings_of(*first_keys),
                                     plan->fields[plan->group_fields[i]].type, lane->team->style);
    results[i] = result_of_operand(&keys, plan->output.columns[i].type, -1);
    results[i].subject = i;
  }
  /* A key that cannot be ordered is told of where its row would be written. */
  if (plan->ordering && !finishing->keys_are_sound)
    PRODUCE(lane, MakeKeys, count, &lane->scratch, lane->team->ordering, key_rows(finishing),
            TAKE(lane, Span, count));
  task_results(finishing, plan->group_count, results);
  return (RowParts){.results = results, .result_count = plan->output.column_count};
}

static Type first_key_type(const Plan *plan) {
  return plan->group_count ? plan->fields[plan->group_fields[0]].type : (Type){TYPE_TEXT, 0};
}

Bytes print_groups(const Finishing *finishing, Complaint *complaint) {
  const Span *keys = NULL;
  RowParts parts = group_parts(finishing, &keys);
  Bytes bytes = print_rows(finishing->lane, finishing->snapshot.count, &parts);
  uint64_t fault = finishing->lane->fault;
  if (fault != NO_FAULT && fault_kind(fault) == FAULT_AMBIGUOUS_KEY)
    note_complaint(finishing->lane,
                   key_rows(finishing).values + fault_subject(fault) * finishing->snapshot.count,
                   (Type){TYPE_TEXT, 0}, complaint);
  else if (fault != NO_FAULT)
    note_complaint(finishing->lane, keys, first_key_type(finishing->cells->plan), complaint);
  return bytes;
}

typedef struct {
  const Groups *groups;
  const Item *order; /* NULL: the table's own */
  size_t count, share;
  Piles piles;
  _Atomic bool has_faults; /* met in making the order */
  Complaint *complaints;   /* for each lane */
} Arranging;

static Finishing finishing_of(const Groups *groups, const Item *order, Lane *lane, size_t start,
                              size_t count) {
  const Table *table = groups->table;
  uint32_t *numbers = TAKE(lane, uint32_t, count);
  EACH(lane, ListGroups, count, order ? order + start : NULL, count, FIRST_GROUP + (uint32_t)start,
       numbers);
  uint64_t *states =
      order ? lane_select(lane, table->states.words, table->states.stride, numbers, count)
            : table->states.words + (FIRST_GROUP + start) * table->states.stride;
  return (Finishing){.lane = lane,
                     .cells = table->cells,
                     .snapshot = table_snapshot(table, lane, states, count),
                     .collected = groups->collected,
                     .groups = numbers};
}

Finishing groups_finishing(const Groups *groups, Lane *lane, size_t start, size_t count) {
  return finishing_of(groups, NULL, lane, start, count);
}

static OrderGroups order_keys(const Finishing *finishing) {
  Lane *lane = finishing->lane;
  const Cells *cells = finishing->cells;
  Column first_rows = snapshot_column(&finishing->snapshot, cells->first_row);
  OrderGroups job = {.ordering = lane->team->ordering,
                     .first_rows = first_rows.words,
                     .first_row_stride = first_rows.stride,
                     .groups = finishing->groups};
  if (job.ordering)
    job.keys = key_rows(finishing);
  if (cells->plan->limit != NO_LIMIT) {
    Result score = task_result(finishing, 0, NULL);
    job.scores = spell_result(lane, finishing->snapshot.count, &score).spans;
    job.score_style =
        score.kind == RESULT_STRINGS && cells->plan->tasks->operation->gives == GIVES_OPERAND
            ? operand_style(lane->team, cells->plan->tasks->node)
            : lane->team->plain_style;
  }
  return job;
}

static void make_order_items(Lane *lane, size_t part, void *context) {
  Arranging *job = context;
  size_t start = part * job->share, count = LESSER(job->share, job->count - start);
  Finishing finishing = finishing_of(job->groups, job->order, lane, start, count);
  OrderGroups keys = order_keys(&finishing);
  keys.items = piles_take_list(&job->piles, lane, count);
  Bytes bytes =
      lane_produce(lane, STEP_OrderGroups, &keys, count, piles_arena(&job->piles, lane), false);
  piles_add(&job->piles, lane, (Block){keys.items, count, part}, bytes.size);
  lane_tally(lane);
  if (lane->fault != NO_FAULT)
    job->has_faults = true;
}

static Bytes print_range(Lane *lane, size_t start, size_t count, void *context) {
  Arranging *job = context;
  Finishing finishing = finishing_of(job->groups, job->order, lane, start, count);
  finishing.keys_are_sound = job->order && !job->has_faults;
  return print_groups(&finishing, &job->complaints[lane->index]);
}

static void fail_range(Lane *lane, size_t start, void *context) {
  (void)start;
  complain(lane->team->plan, &((Arranging *)context)->complaints[lane->index]);
}

void write_groups(Team *team, const Groups *groups) {
  const Plan *plan = team->plan;
  size_t row_size = (size_t)plan->output.column_count * BYTES_FOR_A_RESULT;
  Arranging job = {.groups = groups,
                   .count = table_groups(groups->table),
                   .share = team->batch_size / row_size + 1,
                   .complaints = allocate(team->lane_count, sizeof(Complaint))};
  /* Runs lie in a table in the order of their records. */
  if (job.count > 1 && !(plan->runs && plan->limit == NO_LIMIT)) {
    meter_phase("sort", 0);
    piles_open(&job.piles, team);
    team_share(team, (job.count + job.share - 1) / job.share, make_order_items, &job);
    Item *order = piles_join(&job.piles);
    team->backend->sort(&team->wide, order, job.count);
    job.order = order;
  }
  meter_phase("write", 0);
  write_ranges(output_writer(), team,
               &(Ranges){LESSER(job.count, plan->limit), row_size, print_range, fail_range, &job});
  free(job.complaints);
}

/* An item of GroupRows has the key of OrderGroups and then one of these. For a fault, the payload
 * is the fault's code and then the group's key. */
enum { HOLDS_ROW, HOLDS_FAULT };

void group_rows_open(GroupRows *rows, Team *team) {
  *rows = (GroupRows){0};
  sorter_open(&rows->sorter, team, 3);
  rows->sorter.stays = true;
}

static Item row_item(Arena *arena, Span key, uint8_t holds, Span row) {
  size_t size = (size_t)ITEM_HEADER + key.size + 1 + row.size;
  if (row.size >= PAYLOAD_IN_KEY)
    fatal("a row of results is longer than 2 GiB");
  arena_make_room(arena, size);
  Sink sink = {arena->at, 0, size};
  put_word(&sink, (key.size + 1) | (uint64_t)row.size << 32, ITEM_HEADER);
  put_span(&sink, key), put_byte(&sink, holds), put_span(&sink, row);
  arena->at += size;
  return sink.bytes;
}

/* A tally tells only of its first fault, so where there is one each group is printed by itself. */
static Span row_or_fault(const Finishing *all, size_t i, uint8_t *holds) {
  Lane *lane = all->lane;
  Finishing one = *all;
  one.snapshot.states.words += i * one.snapshot.states.stride;
  one.snapshot.count = 1, one.groups += i;
  Complaint complaint = {0};
  lane->fault = NO_FAULT;
  Bytes row = print_groups(&one, &complaint);
  if (!complaint.kind)
    return span_of(row.bytes, row.size);
  *holds = HOLDS_FAULT;
  size_t size = sizeof lane->fault + complaint.value.size;
  Sink sink = {TAKE(lane, uint8_t, size), 0, size};
  put_word(&sink, lane->fault, sizeof lane->fault);
  if (complaint.value.bytes)
    put_span(&sink, complaint.value);
  free((void *)complaint.value.bytes);
  return span_of(sink.bytes, size);
}

void group_rows_add(GroupRows *rows, const Finishing *finishing) {
  Lane *lane = finishing->lane;
  size_t count = finishing->snapshot.count, size = 0;
  Piles *piles = &rows->sorter.piles;
  Item *items = piles_take_list(piles, lane, count);
  items[0] = lane->team->zeros;
  if (finishing->cells->plan->group_count) {
    OrderGroups keys = order_keys(finishing);
    keys.items = items;
    lane_produce(lane, STEP_OrderGroups, &keys, count, &lane->scratch, false);
    lane_tally(lane);
    lane->fault = NO_FAULT;
  }
  const Span *first_keys;
  RowParts parts = group_parts(finishing, &first_keys);
  Strings spelt = spell_rows(lane, count, &parts);
  lane_tally(lane);
  bool has_fault = lane->fault != NO_FAULT;
  if (has_fault)
    rows->has_faults = true;
  for (size_t i = 0; i < count; i++) {
    uint8_t holds = HOLDS_ROW;
    Span row = has_fault ? row_or_fault(finishing, i, &holds) : string_at(&spelt, i);
    items[i] = row_item(piles_arena(piles, lane), item_key(items[i]), holds, row);
    size += item_size(items[i]);
  }
  /* No two keys are equal, so the order of the blocks does not matter. */
  piles_add(piles, lane, (Block){items, count, 0}, size);
}

static void write_rows(Sorted *sorted, void *context) {
  GroupRows *rows = context;
  const Plan *plan = sorted->team->plan;
  size_t count = LESSER(sorted->count, plan->limit - rows->written);
  size_t sound = rows->has_faults ? 0 : count;
  while (sound < count && item_payload(sorted->items[sound]).bytes[-1] == HOLDS_ROW)
    sound++;
  write_items(output_writer(), sorted->team, sorted->items, sound,
              sorted->size / GREATER(sorted->count, 1) * sound, false);
  rows->written += count;
  if (sound == count)
    return;
  Span fault = item_payload(sorted->items[sound]);
  uint64_t code = load_word(fault.bytes);
  Complaint complaint = {.kind = fault_kind(code), .subject = fault_subject(code)};
  if (plan->group_count)
    complaint.value = span_of(fault.bytes + sizeof code, fault.size - sizeof code);
  complain(plan, &complaint);
}

void group_rows_write(GroupRows *rows) {
  sorter_finish(&rows->sorter, write_rows, rows);
  sorter_clear(&rows->sorter);
}
