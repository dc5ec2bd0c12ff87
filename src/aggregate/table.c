/* A table's states: their layout, their growth, and folding into them. */
#include "aggregate/table.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"

#include <stdlib.h>

enum { FIRST_CAPACITY = 64, CARRY_LIMBS_KEPT = 2 };

/* Limbs below 2^30 can be added this often without passing 2^62. */
static const uint64_t MAX_TERMS = (uint64_t)1 << 32;

static size_t states_size(size_t capacity, uint32_t stride) {
  return capacity * stride * sizeof(uint64_t) + PADDING;
}

static uint32_t place_cells(const Cells *cells, Placing *placings) {
  uint32_t offset = KEY_WORDS;
  for (uint32_t cell = 0; cell < cells->folded; cell++) {
    placings[cell].offset = offset;
    offset += cell_shape(cells->cells[cell].kind).words + (uint32_t)placings[cell].window.count;
  }
  return offset;
}

States table_reserve_states(const Backend *backend, size_t capacity, uint32_t stride) {
  return (States){backend->memory.reserve(states_size(capacity, stride)), stride};
}

void table_replace_states(Table *table, Lane *lane, States states, size_t capacity) {
  lane->backend->wait(lane);
  table->backend->memory.release(table->states.words,
                                 states_size(table->capacity, table->states.stride));
  table->states = states, table->capacity = capacity;
}

void table_make_room(Table *table, Lane *lane, size_t rows) {
  if (rows >= PENDING)
    fatal("more than %u groups in memory at once; give a smaller -S", PENDING);
  if (rows > table->capacity) {
    size_t capacity = GREATER(rows + rows / 2, 2 * table->capacity);
    uint32_t stride = table->states.stride;
    table->states.words =
        lane_enlarge(lane, table->states.words, states_size(table->capacity, stride),
                     table->rows * stride * sizeof(uint64_t), states_size(capacity, stride));
    table->capacity = capacity;
  }
}

void table_open(Table *table, const Cells *cells, Lane *lane, bool has_one_group) {
  const Backend *backend = lane->backend;
  *table = (Table){.cells = cells,
                   .backend = backend,
                   .placings = allocate(cells->folded, sizeof(Placing)),
                   .rows = FIRST_GROUP + has_one_group,
                   .capacity = FIRST_CAPACITY,
                   .texts.memory = &backend->memory,
                   .old_texts.memory = &backend->memory};
  for (uint32_t cell = 0; cell < cells->folded; cell++)
    if (cell_shape(cells->cells[cell].kind).has_limbs)
      table->placings[cell].window.binary = type_is_float(cells->types[cells->cells[cell].operand]);
  table->states =
      table_reserve_states(backend, table->capacity, place_cells(cells, table->placings));
  backend->clear(lane, table->states.words, states_size(table->capacity, table->states.stride));
}

void table_close(Table *table) {
  table->backend->memory.release(table->states.words,
                                 states_size(table->capacity, table->states.stride));
  table_drop_slots(table);
  arena_free(&table->texts), arena_free(&table->old_texts);
  free(table->placings);
  *table = (Table){0};
}

size_t table_size(const Table *table) {
  return 2 * states_size(table->rows, table->states.stride) + arena_used(&table->texts) +
         arena_used(&table->old_texts) + (size_t)table->slots.mask * sizeof(uint32_t);
}

static Window window_union(Window a, Window b) {
  if (!a.count || !b.count)
    return a.count ? a : (Window){b.low, b.count, a.binary};
  int low = LESSER(a.low, b.low);
  return (Window){low, GREATER(a.low + a.count, b.low + b.count) - low, a.binary};
}

static void copy_part(const Table *table, Lane *lane, States to, uint32_t from_word,
                      uint32_t to_word, uint32_t words) {
  EACH(lane, CopyWords, words ? table->rows : 0,
       {table->states.words + from_word, table->states.stride}, {to.words + to_word, to.stride},
       words);
}

/* Lays the states out anew if a window of `wanted` is wider than it was. */
static void widen(Table *table, Lane *lane, Placing *wanted) {
  const Cells *cells = table->cells;
  uint32_t stride = place_cells(cells, wanted);
  if (stride != table->states.stride) {
    States wider = table_reserve_states(table->backend, table->capacity, stride);
    table->backend->clear(lane, wider.words, table->rows * stride * sizeof(uint64_t));
    copy_part(table, lane, wider, 0, 0, KEY_WORDS);
    for (uint32_t cell = 0; cell < cells->folded; cell++) {
      Placing from = table->placings[cell], to = wanted[cell];
      uint32_t words = cell_shape(cells->cells[cell].kind).words;
      copy_part(table, lane, wider, from.offset, to.offset, words);
      if (from.window.count)
        copy_part(table, lane, wider, from.offset + words,
                  to.offset + words + (uint32_t)(from.window.low - to.window.low),
                  (uint32_t)from.window.count);
    }
    table_replace_states(table, lane, wider, table->capacity);
  }
  memcpy(table->placings, wanted, cells->folded * sizeof *wanted);
}

static Placing *copy_placings(const Table *table, Lane *lane) {
  size_t count = table->cells->folded;
  return memcpy(TAKE_ON_HOST(lane, Placing, count), table->placings, count * sizeof(Placing));
}

Snapshot table_snapshot(const Table *table, Lane *lane, uint64_t *words, size_t count) {
  return (Snapshot){copy_placings(table, lane), {words, table->states.stride}, count};
}

Column snapshot_column(const Snapshot *snapshot, uint32_t cell) {
  const Placing *placing = &snapshot->placings[cell];
  return (Column){snapshot->states.words + placing->offset, snapshot->states.stride, 1,
                  placing->window};
}

/* Brings every limb below the base. */
static void table_carry(Table *table, Lane *lane) {
  Placing *wanted = copy_placings(table, lane);
  for (Placing *placing = wanted; placing < wanted + table->cells->folded; placing++)
    if (placing->window.count)
      placing->window = window_union(placing->window, (Window){placing->top, CARRY_LIMBS_KEPT, 0});
  widen(table, lane, wanted);
  Snapshot all = table_snapshot(table, lane, table->states.words, table->rows);
  for (uint32_t cell = 0; cell < table->cells->folded; cell++)
    EACH(lane, Normalise, wanted[cell].window.count ? all.count : 0, snapshot_column(&all, cell));
  table->terms = 1;
}

static void make_room_for_feeds(Table *table, Lane *lane, const Feed *feeds, uint64_t terms) {
  if (table->terms + terms > MAX_TERMS)
    table_carry(table, lane);
  table->terms += terms;
  Placing *wanted = copy_placings(table, lane);
  for (uint32_t cell = 0; cell < table->cells->folded; cell++) {
    Window given = feeds[cell].column.window;
    if (!cell_shape(table->cells->cells[cell].kind).has_limbs || !given.count)
      continue;
    int32_t top = given.low + given.count;
    wanted[cell].top = wanted[cell].window.count ? GREATER(wanted[cell].top, top) : top;
    wanted[cell].window = window_union(wanted[cell].window, given);
  }
  widen(table, lane, wanted);
}

/* Gives the end of the one or two parts that a cell has. */
static FoldPart *add_parts(const Team *team, const Cell *cell, Placing placing, const Feed *feed,
                           FoldPart *part) {
  CellShape shape = cell_shape(cell->kind);
  /* The word that says whether xor has had a value is the one not to be xored. */
  uint32_t words = shape.words - (shape.op == FOLD_XOR);
  *part = (FoldPart){.op = shape.op,
                     .exclusive = team->plan->exclusive || cell->kind == CELL_PREVIOUS,
                     .offset = placing.offset,
                     .words = words,
                     .given = words,
                     .stride = feed->column.stride,
                     .values = feed->column.words,
                     .mask = feed->mask,
                     .first = feed->first,
                     .step = feed->step,
                     .style = cell->numeric ? operand_style(team, cell->operand) : NULL};
  if (shape.op != FOLD_XOR && !placing.window.count)
    return part + 1;
  FoldPart *rest = part + 1;
  *rest = *part;
  rest->offset += words;
  if (shape.has_limbs) {
    Window given = feed->column.window;
    rest->op = FOLD_ADD, rest->of_limbs = true, rest->words = (uint32_t)placing.window.count;
    rest->skipped = given.count ? (uint32_t)(given.low - placing.window.low) : 0;
    rest->given = (uint32_t)given.count, rest->values += feed->column.first_limb;
  } else {
    rest->op = FOLD_OR, rest->words = rest->given = 1, rest->values += words;
  }
  return rest + 1;
}

static Fold describe_fold(const Cells *cells, Lane *lane, const Snapshot *all, const Feed *feeds,
                          size_t count) {
  FoldPart *parts = TAKE_ON_HOST(lane, FoldPart, 2 * (size_t)cells->folded), *end = parts;
  for (uint32_t cell = 0; cell < cells->folded; cell++)
    end = add_parts(lane->team, &cells->cells[cell], all->placings[cell], &feeds[cell], end);
  return (Fold){.count = count,
                .state_rows = all->count,
                .states = all->states.words,
                .stride = all->states.stride,
                .parts = parts,
                .part_count = (uint32_t)(end - parts)};
}

static Fold plan_fold(Table *table, Lane *lane, const Feed *feeds, size_t count, uint64_t terms) {
  make_room_for_feeds(table, lane, feeds, terms);
  return describe_fold(table->cells, lane, &(Snapshot){table->placings, table->states, table->rows},
                       feeds, count);
}

static Feed *feeds_of_states(const Cells *cells, Lane *lane, const Snapshot *states) {
  Feed *feeds = TAKE_ON_HOST(lane, Feed, cells->folded);
  for (uint32_t cell = 0; cell < cells->folded; cell++)
    feeds[cell] = (Feed){.column = snapshot_column(states, cell), .mask = UINT64_MAX};
  return feeds;
}

Feed *feeds_total(const Cells *cells, Lane *lane, const Feed *feeds, size_t count) {
  Placing *placings = TAKE_ON_HOST(lane, Placing, cells->folded);
  for (uint32_t cell = 0; cell < cells->folded; cell++)
    placings[cell] = (Placing){.window = cell_shape(cells->cells[cell].kind).has_limbs
                                             ? feeds[cell].column.window
                                             : (Window){0}};
  uint32_t stride = place_cells(cells, placings);
  Snapshot all = {placings, {TAKE(lane, uint64_t, 2 * (size_t)stride), stride}, 2};
  lane->backend->clear(lane, all.states.words, 2 * sizeof(uint64_t) * stride);
  Fold fold = describe_fold(cells, lane, &all, feeds, count);
  lane->backend->fold(lane, &fold);
  all.states.words += (size_t)FIRST_GROUP * stride;
  Feed *totals = feeds_of_states(cells, lane, &all);
  for (uint32_t cell = 0; cell < cells->folded; cell++)
    totals[cell].has_long_texts = feeds[cell].has_long_texts;
  return totals;
}

Fold table_plan_fold(Table *table, Lane *lane, const Feed *feeds, size_t count) {
  return plan_fold(table, lane, feeds, count, count);
}

void table_fold(Table *table, Lane *lane, const Feed *feeds, const Fold *fold) {
  if (!fold->count || !fold->part_count)
    return;
  lane->backend->fold(lane, fold);
  for (uint32_t cell = 0; cell < table->cells->folded; cell++) {
    if (!feeds[cell].has_long_texts)
      continue;
    const void *picks = feeds[cell].column.words;
    if (fold->rows)
      picks = lane_select(lane, picks, PICK_WORDS, fold->rows, fold->count);
    PRODUCE(lane, KeepTexts, fold->count, &table->texts, table->states,
            pick_text_offset(table->placings[cell]), picks, fold->groups);
  }
}

void table_fold_total(Table *table, Lane *lane, const Feed *total) {
  Fold fold = plan_fold(table, lane, total, 1, 0);
  table_fold(table, lane, total, &fold);
}

uint32_t *table_absorb(Table *table, Lane *lane, Table *other) {
  if (other->terms > MAX_TERMS / 2)
    table_carry(other, lane);
  size_t count = table_groups(other);
  Snapshot given = table_snapshot(other, lane, other->states.words + other->states.stride, count);
  const Plan *plan = table->cells->plan;
  uint32_t *groups = NULL;
  if (plan->group_count)
    groups = (plan->runs ? table_find_runs : table_find)(
        table, lane, keys_of_states(lane, given.states, count), count);
  Fold fold =
      plan_fold(table, lane, feeds_of_states(table->cells, lane, &given), count, other->terms);
  EACH(lane, MergeStates, count, groups, fold.states, fold.stride,
       lane_upload(lane, fold.parts, fold.part_count * sizeof *fold.parts), fold.part_count, count);
  lane->backend->wait(lane);
  arena_adopt(&table->texts, &other->texts);
  table_close(other);
  return groups;
}

Snapshot table_take_finished(Table *table, Lane *lane) {
  size_t groups = table_groups(table), stride = table->states.stride;
  uint64_t *first = table->states.words + stride, *copy = TAKE(lane, uint64_t, groups * stride);
  if (groups > 1) {
    lane->backend->copy(lane, copy, first, groups * stride * sizeof *copy);
    lane->backend->copy(lane, first, copy + (groups - 1) * stride, stride * sizeof *copy);
    table->rows = FIRST_GROUP + 1;
  }
  return table_snapshot(table, lane, copy, GREATER(groups, 1) - 1);
}
