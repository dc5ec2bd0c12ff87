/* A table's states: their layout, their growth, and folding into them. */
#include "aggregate/table.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"

#include <stdlib.h>

enum {
  FIRST_CAPACITY = 64,
  FIRST_WORDS = 16 << 10,
  CARRY_LIMBS_KEPT = 2,
  MOST_IDLE = 4 /* times the memory in use */
};

/* Limbs below 2^30 can be added this often without passing 2^62. */
static const uint64_t MAX_TERMS = (uint64_t)1 << 32;

static size_t states_size(size_t capacity, uint32_t stride) {
  return capacity * stride * sizeof(uint64_t) + PADDING;
}

static bool has_limbs(const Aggregation *aggregation, uint32_t accumulator) {
  return accumulator_shape(aggregation->accumulators[accumulator].kind).has_limbs;
}

uint32_t place_accumulators(const Aggregation *aggregation, Placing *placings) {
  uint32_t offset = KEY_WORDS;
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    placings[i].offset = offset;
    offset += accumulator_shape(aggregation->accumulators[i].kind).words +
              (uint32_t)placings[i].range.count;
  }
  return offset;
}

static size_t capacity(const Table *table) {
  return (table->reserved - PADDING) / sizeof(uint64_t) / table->states.stride;
}

void table_replace_states(Table *table, Worker *worker, States states, size_t reserved) {
  worker->backend->wait(worker);
  table->backend->memory->release(table->states.words, table->reserved);
  table->states = states, table->reserved = reserved;
}

void table_make_room(Table *table, Worker *worker, size_t rows) {
  if (rows >= PENDING)
    fatal("more than %u groups in memory at once; give a smaller -S", PENDING);
  if (rows > capacity(table)) {
    uint32_t stride = table->states.stride;
    size_t size = states_size(GREATER(rows + rows / 2, 2 * capacity(table)), stride);
    table->states.words = worker_enlarge(worker, table->states.words, table->reserved,
                                         table->rows * stride * sizeof(uint64_t), size);
    table->reserved = size;
  }
}

/* Gives the stride of states whose sums have no limbs yet. */
static uint32_t place_afresh(Table *table) {
  const Aggregation *aggregation = table->aggregation;
  for (uint32_t i = 0; i < aggregation->folded; i++)
    table->placings[i] = (Placing){.range.binary = has_limbs(aggregation, i) &&
                                                   accumulator_is_binary(aggregation, i)};
  return place_accumulators(aggregation, table->placings);
}

Table *table_open(const Aggregation *aggregation, Worker *worker, bool has_one_group) {
  const Backend *backend = worker->backend;
  Table *table = allocate(1, sizeof *table);
  *table = (Table){.aggregation = aggregation,
                   .has_one_group = has_one_group,
                   .backend = backend,
                   .placings = allocate(aggregation->folded, sizeof(Placing)),
                   .rows = FIRST_GROUP + has_one_group,
                   .texts.memory = backend->memory,
                   .old_texts.memory = backend->memory};
  uint32_t stride = place_afresh(table);
  table->reserved =
      states_size(LESSER(FIRST_CAPACITY, table->rows + 1 + FIRST_WORDS / stride), stride);
  table->states = (States){backend->memory->reserve(table->reserved), stride};
  backend->clear(worker, table->states.words, states_size(table->rows, stride));
  return table;
}

void table_close(Table *table) {
  if (!table)
    return;
  table->backend->memory->release(table->states.words, table->reserved);
  table_drop_slots(table);
  arena_free(&table->texts), arena_free(&table->old_texts);
  free(table->placings), free(table);
}

void table_clear(Table *table, Worker *worker) {
  size_t used = states_size(table->rows, table->states.stride);
  worker->backend->wait(worker);
  if (table->reserved > MOST_IDLE * used + LARGE_PAGE / 2) {
    table_replace_states(table, worker, (States){table->backend->memory->reserve(used), 0}, used);
    table_drop_slots(table), arena_free(&table->texts);
  }
  table_clear_slots(table, worker), arena_clear(&table->texts), arena_free(&table->old_texts);
  table->rows = FIRST_GROUP, table->terms = table->texts_in_use = 0;
  table->states.stride = place_afresh(table);
  worker->backend->clear(worker, table->states.words, table->states.stride * sizeof(uint64_t));
}

size_t table_groups(const Table *table) { return table->rows - FIRST_GROUP; }
size_t table_text_size(const Table *table) {
  return arena_used(&table->texts) + arena_used(&table->old_texts);
}

size_t table_size_with(const Table *table, size_t coming, size_t state_size) {
  return (2 * table->rows + coming) * state_size + table_text_size(table) +
         (size_t)table->slots.mask * sizeof(uint32_t);
}

size_t table_size(const Table *table) {
  return table_size_with(table, 0, table->states.stride * sizeof(uint64_t));
}

LimbRange range_union(LimbRange a, LimbRange b) {
  if (!a.count || !b.count)
    return a.count ? a : (LimbRange){b.low, b.count, a.binary};
  int low = LESSER(a.low, b.low);
  return (LimbRange){low, GREATER(a.low + a.count, b.low + b.count) - low, a.binary};
}

size_t table_state_size(const Table *table, const Feed *feeds) {
  size_t words = table->states.stride;
  for (uint32_t i = 0; feeds && i < table->aggregation->folded; i++) {
    LimbRange range = table->placings[i].range;
    if (has_limbs(table->aggregation, i))
      words += (size_t)(range_union(range, feeds[i].column.range).count - range.count);
  }
  return words * sizeof(uint64_t);
}

static void note_sources(uint32_t *sources, uint32_t from, uint32_t to, uint32_t words) {
  for (uint32_t k = 0; k < words; k++)
    sources[to + k] = 1 + from + k;
}

static void move_states(const Table *table, Worker *worker, States wider, const Placing *wanted) {
  size_t size = wider.stride * sizeof(uint32_t);
  uint32_t *sources = memset(TAKE_ON_HOST(worker, uint32_t, wider.stride), 0, size);
  note_sources(sources, 0, 0, KEY_WORDS);
  for (uint32_t i = 0; i < table->aggregation->folded; i++) {
    Placing from = table->placings[i], to = wanted[i];
    uint32_t words = accumulator_shape(table->aggregation->accumulators[i].kind).words;
    note_sources(sources, from.offset, to.offset, words);
    note_sources(sources, from.offset + words,
                 to.offset + words + (uint32_t)(from.range.low - to.range.low),
                 (uint32_t)from.range.count);
  }
  EACH(worker, MoveWords, table->rows, table->states, wider,
       (const uint32_t *)worker_view(worker, (uint8_t *)sources, size));
}

/* Lays the states out anew if a range of `wanted` is wider than it was. A fresh row that has had no
 * terms is all zeros, so a table that has nothing else stays where it is. */
static void widen(Table *table, Worker *worker, Placing *wanted) {
  const Aggregation *aggregation = table->aggregation;
  uint32_t stride = place_accumulators(aggregation, wanted);
  if (stride != table->states.stride && table->rows == FIRST_GROUP && !table->terms &&
      states_size(FIRST_GROUP, stride) <= table->reserved) {
    table->states.stride = stride;
    table->backend->clear(worker, table->states.words, stride * sizeof(uint64_t));
  } else if (stride != table->states.stride) {
    size_t size = GREATER(states_size(table->rows + table->rows / 2, stride), table->reserved);
    States wider = {table->backend->memory->reserve(size), stride};
    move_states(table, worker, wider, wanted);
    table_replace_states(table, worker, wider, size);
  }
  memcpy(table->placings, wanted, aggregation->folded * sizeof *wanted);
}

static Placing *copy_placings(const Table *table, Worker *worker) {
  size_t count = table->aggregation->folded;
  return memcpy(TAKE_ON_HOST(worker, Placing, count), table->placings, count * sizeof(Placing));
}

Snapshot table_snapshot(const Table *table, Worker *worker, size_t first, size_t count) {
  uint32_t stride = table->states.stride;
  return (Snapshot){copy_placings(table, worker),
                    {table->states.words + first * stride, stride},
                    count,
                    table->texts.reserved};
}

ExactColumn snapshot_column(const Snapshot *snapshot, uint32_t accumulator) {
  const Placing *placing = &snapshot->placings[accumulator];
  return (ExactColumn){snapshot->states.words + placing->offset, snapshot->states.stride, 1,
                       placing->range};
}

/* Brings every limb below the base. */
static void table_carry(Table *table, Worker *worker) {
  Placing *wanted = copy_placings(table, worker);
  for (Placing *placing = wanted; placing < wanted + table->aggregation->folded; placing++)
    if (placing->range.count)
      placing->range = range_union(placing->range, (LimbRange){placing->top, CARRY_LIMBS_KEPT, 0});
  widen(table, worker, wanted);
  Snapshot all = table_snapshot(table, worker, FRESH_ROW, table->rows);
  for (uint32_t i = 0; i < table->aggregation->folded; i++)
    EACH(worker, Normalise, wanted[i].range.count ? all.count : 0, snapshot_column(&all, i));
  table->terms = 1;
}

/* Doing this before groups are added spares widening their states. */
static void widen_for_feeds(Table *table, Worker *worker, const Feed *feeds) {
  Placing *wanted = NULL;
  for (uint32_t i = 0; i < table->aggregation->folded; i++) {
    LimbRange given = feeds[i].column.range;
    if (!given.count || !has_limbs(table->aggregation, i))
      continue;
    Placing placing = table->placings[i];
    int32_t top = given.low + given.count;
    if (placing.range.count && given.low >= placing.range.low && top <= placing.top)
      continue;
    wanted = wanted ? wanted : copy_placings(table, worker);
    wanted[i].top = placing.range.count ? GREATER(placing.top, top) : top;
    wanted[i].range = range_union(placing.range, given);
  }
  if (wanted)
    widen(table, worker, wanted);
}

/* Gives the end of the one or two parts that an accumulator has. */
static FoldPart *add_parts(const Aggregation *aggregation, Worker *worker,
                           const Accumulator *accumulator, Placing placing, const Feed *feed,
                           FoldPart *part) {
  AccumulatorShape shape = accumulator_shape(accumulator->kind);
  /* The word that says whether xor has had a value is the one not to be xored. */
  uint32_t words = shape.words - (shape.op == FOLD_XOR);
  *part = (FoldPart){
      .op = shape.op,
      .exclusive = aggregation->exclusive || accumulator->kind == ACCUMULATOR_PREVIOUS,
      .offset = placing.offset,
      .words = words,
      .given = words,
      .stride = feed->column.stride,
      .values = feed->column.words,
      .mask = feed->mask,
      .first = feed->first,
      .step = feed->step,
      .style = accumulator->numeric ? accumulator_style(worker, aggregation, accumulator) : NULL};
  if (shape.op != FOLD_XOR && !placing.range.count)
    return part + 1;
  FoldPart *rest = part + 1;
  *rest = *part;
  rest->offset += words;
  if (shape.has_limbs) {
    LimbRange given = feed->column.range;
    rest->op = FOLD_ADD, rest->of_limbs = true, rest->words = (uint32_t)placing.range.count;
    rest->skipped = given.count ? (uint32_t)(given.low - placing.range.low) : 0;
    rest->given = (uint32_t)given.count, rest->values += feed->column.first_limb;
  } else {
    rest->op = FOLD_OR, rest->words = rest->given = 1, rest->values += words;
  }
  return rest + 1;
}

static Fold describe_fold(const Aggregation *aggregation, Worker *worker, const Snapshot *all,
                          const Feed *feeds, size_t count) {
  FoldPart *parts = TAKE_ON_HOST(worker, FoldPart, 2 * (size_t)aggregation->folded), *end = parts;
  for (uint32_t i = 0; i < aggregation->folded; i++)
    end = add_parts(aggregation, worker, &aggregation->accumulators[i], all->placings[i], &feeds[i],
                    end);
  return (Fold){.count = count,
                .state_rows = all->count,
                .states = all->states.words,
                .stride = all->states.stride,
                .parts = parts,
                .part_count = (uint32_t)(end - parts)};
}

static Fold plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count,
                      uint64_t terms) {
  if (table->terms + terms > MAX_TERMS)
    table_carry(table, worker);
  widen_for_feeds(table, worker, feeds);
  table->terms += terms;
  return describe_fold(table->aggregation, worker,
                       &(Snapshot){table->placings, table->states, table->rows, false}, feeds,
                       count);
}

static Feed *feeds_of_states(const Aggregation *aggregation, Worker *worker,
                             const Snapshot *states) {
  Feed *feeds = TAKE_ON_HOST(worker, Feed, aggregation->folded);
  for (uint32_t i = 0; i < aggregation->folded; i++)
    feeds[i] = (Feed){.column = snapshot_column(states, i), .mask = UINT64_MAX};
  return feeds;
}

Feed *feeds_total(const Lifted *lifted) {
  const Aggregation *aggregation = lifted->aggregation;
  Worker *worker = lifted->worker;
  const Feed *feeds = lifted->feeds;
  Placing *placings = TAKE_ON_HOST(worker, Placing, aggregation->folded);
  for (uint32_t i = 0; i < aggregation->folded; i++)
    placings[i] =
        (Placing){.range = has_limbs(aggregation, i) ? feeds[i].column.range : (LimbRange){0}};
  uint32_t stride = place_accumulators(aggregation, placings);
  Snapshot all = {placings, {TAKE(worker, uint64_t, 2 * (size_t)stride), stride}, 2, false};
  worker->backend->clear(worker, all.states.words, 2 * sizeof(uint64_t) * stride);
  Fold fold = describe_fold(aggregation, worker, &all, feeds, lifted->count);
  worker->backend->fold(worker, &fold);
  all.states.words += (size_t)FIRST_GROUP * stride;
  Feed *totals = feeds_of_states(aggregation, worker, &all);
  for (uint32_t i = 0; i < aggregation->folded; i++)
    totals[i].has_long_texts = feeds[i].has_long_texts;
  return totals;
}

Fold table_plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count) {
  return plan_fold(table, worker, feeds, count, count);
}

void table_fold(Table *table, Worker *worker, const Feed *feeds, const Fold *fold) {
  if (!fold->count || !fold->part_count)
    return;
  worker->backend->fold(worker, fold);
  for (uint32_t i = 0; i < table->aggregation->folded; i++) {
    if (!feeds[i].has_long_texts)
      continue;
    const void *picks = feeds[i].column.words;
    if (fold->rows)
      picks = worker_select(worker, picks, PICK_WORDS, fold->rows, fold->count);
    PRODUCE(worker, KeepTexts, fold->count, &table->texts, table->states,
            pick_text_offset(table->placings[i]), picks, fold->groups, feeds[i].column.stride);
  }
}

void table_fold_total(Table *table, Worker *worker, const Feed *total) {
  Fold fold = plan_fold(table, worker, total, 1, 0);
  table_fold(table, worker, total, &fold);
}

const uint32_t *table_add(Table *table, const Lifted *lifted, KeyMatch match) {
  Worker *worker = lifted->worker;
  size_t rows = table->rows;
  if (rows == FIRST_GROUP)
    widen_for_feeds(table, worker, lifted->feeds);
  const uint32_t *groups = table_find(table, worker, lifted->keys, lifted->count, match);
  uint32_t skipped =
      table->rows > rows || lifted->is_out_of_order ? 0 : table->aggregation->first_only;
  if (!skipped)
    lift_spellings(lifted);
  Fold fold = table_plan_fold(table, worker, lifted->feeds, lifted->count);
  fold.groups = groups, fold.parts += skipped, fold.part_count -= skipped;
  table_fold(table, worker, lifted->feeds, &fold);
  table_tidy(table, worker);
  return groups;
}

const uint32_t *table_add_states(Table *table, Worker *worker, const Snapshot *given,
                                 KeyMatch match) {
  const Aggregation *aggregation = table->aggregation;
  Feed *feeds = feeds_of_states(aggregation, worker, given);
  for (uint32_t i = 0; given->has_long_texts && i < aggregation->folded; i++)
    feeds[i].has_long_texts = accumulator_is_pick(aggregation->accumulators[i].kind);
  widen_for_feeds(table, worker, feeds);
  const uint32_t *groups =
      table_find(table, worker, hash_keys(worker, (Strings){0}, given->states, given->count),
                 given->count, match);
  Fold fold = table_plan_fold(table, worker, feeds, given->count);
  fold.groups = groups;
  table_fold(table, worker, feeds, &fold);
  return groups;
}

uint32_t *table_absorb(Table *table, Worker *worker, Table *other) {
  if (other->terms > MAX_TERMS / 2)
    table_carry(other, worker);
  size_t count = table_groups(other);
  Snapshot given = table_snapshot(other, worker, FIRST_GROUP, count);
  Keys keys = hash_keys(worker, (Strings){0}, given.states, count);
  keys.has_long_texts = false; /* they are adopted below */
  uint32_t *groups = table_find(table, worker, keys, count,
                                table->aggregation->adjacent ? MATCH_ADJACENT : MATCH_EQUAL);
  Fold fold = plan_fold(table, worker, feeds_of_states(table->aggregation, worker, &given), count,
                        other->terms);
  EACH(worker, MergeStates, count, groups, fold.states, fold.stride,
       worker_upload(worker, fold.parts, fold.part_count * sizeof *fold.parts), fold.part_count,
       count);
  worker->backend->wait(worker);
  arena_adopt(&table->texts, &other->texts);
  table_close(other);
  return groups;
}

Snapshot table_take_finished(Table *table, Worker *worker) {
  size_t groups = table_groups(table), stride = table->states.stride;
  uint64_t *first = table->states.words + stride, *copy = TAKE(worker, uint64_t, groups * stride);
  if (groups > 1) {
    worker->backend->copy(worker, copy, first, groups * stride * sizeof *copy);
    worker->backend->copy(worker, first, copy + (groups - 1) * stride, stride * sizeof *copy);
    table->rows = FIRST_GROUP + 1;
  }
  Snapshot finished = table_snapshot(table, worker, FIRST_GROUP, GREATER(groups, 1) - 1);
  finished.states.words = copy;
  return finished;
}
