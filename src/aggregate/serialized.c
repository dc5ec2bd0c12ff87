/* Serializing a table's states, and reading them into another. */
#include "aggregate/serialized.h"

#include "aggregate/table_private.h"
#include "base/fatal.h"
#include "sort/item_buffer.h"

enum { WORD = sizeof(uint64_t), HALF = sizeof(uint32_t) };

GroupNames table_names(const Table *table) {
  const Aggregation *aggregation = table->aggregation;
  return (GroupNames){table->states,
                      aggregation->adjacent ? table->placings[aggregation->first_row].offset : 0};
}

static const SerializedAccumulator *describe_accumulators(const Aggregation *aggregation,
                                                          Worker *worker, const Placing *placings) {
  SerializedAccumulator *all = TAKE_ON_HOST(worker, SerializedAccumulator, aggregation->folded);
  for (uint32_t i = 0; i < aggregation->folded; i++) {
    AccumulatorKind kind = aggregation->accumulators[i].kind;
    all[i] = (SerializedAccumulator){
        placings[i].offset,
        accumulator_is_pick(kind) ? offsetof(Pick, text) / WORD : accumulator_shape(kind).words,
        accumulator_shape(kind).has_limbs, accumulator_is_pick(kind), placings[i].range};
  }
  return (const void *)worker_view(worker, (uint8_t *)all, aggregation->folded * sizeof *all);
}

Bytes serialize_states(const Table *table, Worker *worker, size_t first, size_t count, Arena *arena,
                       Item *items) {
  const Aggregation *aggregation = table->aggregation;
  SerializeStates job = {table_names(table), first,
                         describe_accumulators(aggregation, worker, table->placings),
                         aggregation->folded, items ? items : TAKE(worker, Item, count)};
  size_t widest = 0;
  for (uint32_t i = 0; i < aggregation->folded; i++)
    widest = GREATER(widest, (size_t)table->placings[i].range.count);
  worker->scratch_words = (widest + SPARE_LIMBS) * WORD / HALF;
  Bytes bytes = worker_produce(worker, STEP_SerializeStates, &job, count, arena, !items);
  if (worker_tally(worker).fault)
    fatal("the state of one group is larger than 2 GiB");
  return bytes;
}

static void widen_to_reaches(Placing *placings, Worker *worker, const DeserializeStates *job) {
  LimbReach *reaches = TAKE_ON_HOST(worker, LimbReach, job->accumulator_count);
  worker_download(worker, reaches, job->reaches, job->accumulator_count * sizeof *reaches);
  for (uint32_t i = 0; i < job->accumulator_count; i++) {
    int low = MAX_PLACE - (int)reaches[i].below, end = (int)reaches[i].above - MAX_PLACE;
    if (low < end)
      placings[i].range = range_union(placings[i].range, (LimbRange){low, end - low, false});
  }
}

/* The states in the worker's scratch, unless it refuses. The table's layout usually serves for
 * them; where it does not, the first pass finds a wider one that does. */
static Snapshot deserialize_states(const Table *table, Worker *worker, const Item *items,
                                   size_t count) {
  const Aggregation *aggregation = table->aggregation;
  Snapshot given = table_snapshot(table, worker, FRESH_ROW, count);
  Placing *placings = (Placing *)given.placings;
  DeserializeStates job = {items, count, aggregation->adjacent,
                           .accumulator_count = aggregation->folded,
                           .reaches = TAKE(worker, LimbReach, aggregation->folded)};
  worker->backend->clear(worker, job.reaches, aggregation->folded * sizeof(LimbReach));
  for (;; widen_to_reaches(placings, worker, &job)) {
    uint32_t stride = place_accumulators(aggregation, placings);
    if (!worker_charge(worker, count * stride * WORD))
      return given;
    job.accumulators = describe_accumulators(aggregation, worker, placings);
    job.states = given.states = (States){TAKE(worker, uint64_t, count * stride), stride};
    worker_each(worker, STEP_DeserializeStates, &job, count);
    Tally tally = worker_tally(worker);
    given.has_long_texts = tally.flags & FOUND_LONG_TEXT;
    if (!tally.above)
      break;
  }
  worker->may_refuse = false;
  return given;
}

Item deserialize_value(Item item, uint32_t group, Arena *arena) {
  uint64_t number[1 + PADDING / WORD] = {group_number_bytes(group)};
  return item_make(arena, span_of((uint8_t *)number, GROUP_NUMBER_SIZE),
                   serialized_key(item).value_key, item_payload(item));
}

Span serialized_group_key(const Aggregation *aggregation, Item item) {
  const uint8_t *payload = item_payload(item).bytes;
  return aggregation->adjacent ? take_serialized_text(&payload) : serialized_name(item);
}

const uint32_t *table_import(Table *table, Worker *worker, const Item *items, size_t count,
                             bool sorted) {
  Snapshot given = deserialize_states(table, worker, items, count);
  if (worker->has_refused)
    return NULL;
  return table_add_states(table, worker, &given, sorted ? MATCH_ADJACENT : MATCH_EQUAL);
}

bool table_import_within(Table *table, Worker *worker, const Item *items, size_t count, bool sorted,
                         size_t limit) {
  Scratch outer = worker_set_scratch_aside(worker);
  for (size_t size = count; count;) {
    worker_clear(worker);
    size = LESSER(size, count), worker->may_refuse = size > 1;
    Snapshot given = deserialize_states(table, worker, items, size);
    if (worker->has_refused) {
      size = (size + 1) / 2;
      continue;
    }
    if (table_groups(table) + size > 1 &&
        table_size_with(table, size, (size_t)given.states.stride * WORD) > limit)
      break;
    table_add_states(table, worker, &given, sorted ? MATCH_ADJACENT : MATCH_EQUAL);
    table_tidy(table, worker);
    items += size, count -= size;
  }
  worker_restore_scratch(worker, outer);
  return !count;
}
