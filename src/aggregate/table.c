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

static uint32_t place_accumulators(const Accumulators *accumulators, Placing *placings) {
  uint32_t offset = KEY_WORDS;
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++) {
    placings[accumulator].offset = offset;
    offset += accumulator_shape(accumulators->accumulators[accumulator].kind).words +
              (uint32_t)placings[accumulator].range.count;
  }
  return offset;
}

States table_reserve_states(const Backend *backend, size_t capacity, uint32_t stride) {
  return (States){backend->memory->reserve(states_size(capacity, stride)), stride};
}

void table_replace_states(Table *table, Worker *worker, States states, size_t capacity) {
  worker->backend->wait(worker);
  table->backend->memory->release(table->states.words,
                                  states_size(table->capacity, table->states.stride));
  table->states = states, table->capacity = capacity;
}

void table_make_room(Table *table, Worker *worker, size_t rows) {
  if (rows >= PENDING)
    fatal("more than %u groups in memory at once; give a smaller -S", PENDING);
  if (rows > table->capacity) {
    size_t capacity = GREATER(rows + rows / 2, 2 * table->capacity);
    uint32_t stride = table->states.stride;
    table->states.words =
        worker_enlarge(worker, table->states.words, states_size(table->capacity, stride),
                       table->rows * stride * sizeof(uint64_t), states_size(capacity, stride));
    table->capacity = capacity;
  }
}

void table_open(Table *table, const Accumulators *accumulators, Worker *worker,
                bool has_one_group) {
  const Backend *backend = worker->backend;
  *table = (Table){.accumulators = accumulators,
                   .backend = backend,
                   .placings = allocate(accumulators->folded, sizeof(Placing)),
                   .rows = FIRST_GROUP + has_one_group,
                   .capacity = FIRST_CAPACITY,
                   .texts.memory = backend->memory,
                   .old_texts.memory = backend->memory};
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++)
    if (accumulator_shape(accumulators->accumulators[accumulator].kind).has_limbs)
      table->placings[accumulator].range.binary =
          type_is_float(accumulators->types[accumulators->accumulators[accumulator].vector]);
  table->states = table_reserve_states(backend, table->capacity,
                                       place_accumulators(accumulators, table->placings));
  backend->clear(worker, table->states.words, states_size(table->capacity, table->states.stride));
}

void table_close(Table *table) {
  table->backend->memory->release(table->states.words,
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

static LimbRange range_union(LimbRange a, LimbRange b) {
  if (!a.count || !b.count)
    return a.count ? a : (LimbRange){b.low, b.count, a.binary};
  int low = LESSER(a.low, b.low);
  return (LimbRange){low, GREATER(a.low + a.count, b.low + b.count) - low, a.binary};
}

static void copy_part(const Table *table, Worker *worker, States to, uint32_t from_word,
                      uint32_t to_word, uint32_t words) {
  EACH(worker, CopyWords, words ? table->rows : 0,
       {table->states.words + from_word, table->states.stride}, {to.words + to_word, to.stride},
       words);
}

/* Lays the states out anew if a range of `wanted` is wider than it was. */
static void widen(Table *table, Worker *worker, Placing *wanted) {
  const Accumulators *accumulators = table->accumulators;
  uint32_t stride = place_accumulators(accumulators, wanted);
  if (stride != table->states.stride) {
    States wider = table_reserve_states(table->backend, table->capacity, stride);
    table->backend->clear(worker, wider.words, table->rows * stride * sizeof(uint64_t));
    copy_part(table, worker, wider, 0, 0, KEY_WORDS);
    for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++) {
      Placing from = table->placings[accumulator], to = wanted[accumulator];
      uint32_t words = accumulator_shape(accumulators->accumulators[accumulator].kind).words;
      copy_part(table, worker, wider, from.offset, to.offset, words);
      if (from.range.count)
        copy_part(table, worker, wider, from.offset + words,
                  to.offset + words + (uint32_t)(from.range.low - to.range.low),
                  (uint32_t)from.range.count);
    }
    table_replace_states(table, worker, wider, table->capacity);
  }
  memcpy(table->placings, wanted, accumulators->folded * sizeof *wanted);
}

static Placing *copy_placings(const Table *table, Worker *worker) {
  size_t count = table->accumulators->folded;
  return memcpy(TAKE_ON_HOST(worker, Placing, count), table->placings, count * sizeof(Placing));
}

Snapshot table_snapshot(const Table *table, Worker *worker, uint64_t *words, size_t count) {
  return (Snapshot){copy_placings(table, worker), {words, table->states.stride}, count};
}

ExactColumn snapshot_column(const Snapshot *snapshot, uint32_t accumulator) {
  const Placing *placing = &snapshot->placings[accumulator];
  return (ExactColumn){snapshot->states.words + placing->offset, snapshot->states.stride, 1,
                       placing->range};
}

/* Brings every limb below the base. */
static void table_carry(Table *table, Worker *worker) {
  Placing *wanted = copy_placings(table, worker);
  for (Placing *placing = wanted; placing < wanted + table->accumulators->folded; placing++)
    if (placing->range.count)
      placing->range = range_union(placing->range, (LimbRange){placing->top, CARRY_LIMBS_KEPT, 0});
  widen(table, worker, wanted);
  Snapshot all = table_snapshot(table, worker, table->states.words, table->rows);
  for (uint32_t accumulator = 0; accumulator < table->accumulators->folded; accumulator++)
    EACH(worker, Normalise, wanted[accumulator].range.count ? all.count : 0,
         snapshot_column(&all, accumulator));
  table->terms = 1;
}

static void make_room_for_feeds(Table *table, Worker *worker, const Feed *feeds, uint64_t terms) {
  if (table->terms + terms > MAX_TERMS)
    table_carry(table, worker);
  table->terms += terms;
  Placing *wanted = copy_placings(table, worker);
  for (uint32_t accumulator = 0; accumulator < table->accumulators->folded; accumulator++) {
    LimbRange given = feeds[accumulator].column.range;
    if (!accumulator_shape(table->accumulators->accumulators[accumulator].kind).has_limbs ||
        !given.count)
      continue;
    int32_t top = given.low + given.count;
    wanted[accumulator].top =
        wanted[accumulator].range.count ? GREATER(wanted[accumulator].top, top) : top;
    wanted[accumulator].range = range_union(wanted[accumulator].range, given);
  }
  widen(table, worker, wanted);
}

/* Gives the end of the one or two parts that an accumulator has. */
static FoldPart *add_parts(const Executor *executor, const Accumulator *accumulator,
                           Placing placing, const Feed *feed, FoldPart *part) {
  AccumulatorShape shape = accumulator_shape(accumulator->kind);
  /* The word that says whether xor has had a value is the one not to be xored. */
  uint32_t words = shape.words - (shape.op == FOLD_XOR);
  *part = (FoldPart){
      .op = shape.op,
      .exclusive = executor->plan->exclusive || accumulator->kind == ACCUMULATOR_PREVIOUS,
      .offset = placing.offset,
      .words = words,
      .given = words,
      .stride = feed->column.stride,
      .values = feed->column.words,
      .mask = feed->mask,
      .first = feed->first,
      .step = feed->step,
      .style = accumulator->numeric ? vector_style(executor, accumulator->vector) : NULL};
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

static Fold describe_fold(const Accumulators *accumulators, Worker *worker, const Snapshot *all,
                          const Feed *feeds, size_t count) {
  FoldPart *parts = TAKE_ON_HOST(worker, FoldPart, 2 * (size_t)accumulators->folded), *end = parts;
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++)
    end = add_parts(worker->executor, &accumulators->accumulators[accumulator],
                    all->placings[accumulator], &feeds[accumulator], end);
  return (Fold){.count = count,
                .state_rows = all->count,
                .states = all->states.words,
                .stride = all->states.stride,
                .parts = parts,
                .part_count = (uint32_t)(end - parts)};
}

static Fold plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count,
                      uint64_t terms) {
  make_room_for_feeds(table, worker, feeds, terms);
  return describe_fold(table->accumulators, worker,
                       &(Snapshot){table->placings, table->states, table->rows}, feeds, count);
}

static Feed *feeds_of_states(const Accumulators *accumulators, Worker *worker,
                             const Snapshot *states) {
  Feed *feeds = TAKE_ON_HOST(worker, Feed, accumulators->folded);
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++)
    feeds[accumulator] = (Feed){.column = snapshot_column(states, accumulator), .mask = UINT64_MAX};
  return feeds;
}

Feed *feeds_total(const Accumulators *accumulators, Worker *worker, const Feed *feeds,
                  size_t count) {
  Placing *placings = TAKE_ON_HOST(worker, Placing, accumulators->folded);
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++)
    placings[accumulator] =
        (Placing){.range = accumulator_shape(accumulators->accumulators[accumulator].kind).has_limbs
                               ? feeds[accumulator].column.range
                               : (LimbRange){0}};
  uint32_t stride = place_accumulators(accumulators, placings);
  Snapshot all = {placings, {TAKE(worker, uint64_t, 2 * (size_t)stride), stride}, 2};
  worker->backend->clear(worker, all.states.words, 2 * sizeof(uint64_t) * stride);
  Fold fold = describe_fold(accumulators, worker, &all, feeds, count);
  worker->backend->fold(worker, &fold);
  all.states.words += (size_t)FIRST_GROUP * stride;
  Feed *totals = feeds_of_states(accumulators, worker, &all);
  for (uint32_t accumulator = 0; accumulator < accumulators->folded; accumulator++)
    totals[accumulator].has_long_texts = feeds[accumulator].has_long_texts;
  return totals;
}

Fold table_plan_fold(Table *table, Worker *worker, const Feed *feeds, size_t count) {
  return plan_fold(table, worker, feeds, count, count);
}

void table_fold(Table *table, Worker *worker, const Feed *feeds, const Fold *fold) {
  if (!fold->count || !fold->part_count)
    return;
  worker->backend->fold(worker, fold);
  for (uint32_t accumulator = 0; accumulator < table->accumulators->folded; accumulator++) {
    if (!feeds[accumulator].has_long_texts)
      continue;
    const void *picks = feeds[accumulator].column.words;
    if (fold->rows)
      picks = worker_select(worker, picks, PICK_WORDS, fold->rows, fold->count);
    PRODUCE(worker, KeepTexts, fold->count, &table->texts, table->states,
            pick_text_offset(table->placings[accumulator]), picks, fold->groups);
  }
}

void table_fold_total(Table *table, Worker *worker, const Feed *total) {
  Fold fold = plan_fold(table, worker, total, 1, 0);
  table_fold(table, worker, total, &fold);
}

uint32_t *table_absorb(Table *table, Worker *worker, Table *other) {
  if (other->terms > MAX_TERMS / 2)
    table_carry(other, worker);
  size_t count = table_groups(other);
  Snapshot given = table_snapshot(other, worker, other->states.words + other->states.stride, count);
  const Plan *plan = table->accumulators->plan;
  uint32_t *groups = NULL;
  if (plan->group_count)
    groups = (plan->runs ? table_find_runs : table_find)(
        table, worker, keys_of_states(worker, given.states, count), count);
  Fold fold = plan_fold(table, worker, feeds_of_states(table->accumulators, worker, &given), count,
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
  return table_snapshot(table, worker, copy, GREATER(groups, 1) - 1);
}
