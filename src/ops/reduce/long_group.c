#include "ops/reduce/long_group.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/threads.h"
#include "spill/sequence.h"

#include <stdlib.h>

enum { PAGED_SHARE = 32 /* of the memory, for each collection */ };

/* What is kept of the values of one collection. */
typedef struct Digest {
  uint64_t count;
  /* ACCUMULATOR_SORTED: the values of earlier rounds, and the serialized items of the last. */
  PagedSequence earlier;
  _Atomic size_t allowance;
  const Item *latest;
  Buffer listed; /* ACCUMULATOR_LISTED: the items */
  /* ACCUMULATOR_DISTINCT: the first serialized items of the last segment of equal values, and of
   * the longest. */
  Buffer last, best;
  uint64_t distinct, last_length, best_length;
} Digest;

static uint32_t digest_count(const Accumulators *accumulators) {
  return accumulators->count - accumulators->folded;
}

void long_group_open(LongGroup *group, const Accumulators *accumulators, Worker *worker) {
  table_open(&group->table, accumulators, worker, !accumulators->plan->group_count);
  group->digests = allocate(digest_count(accumulators), sizeof(Digest));
}

void long_group_close(LongGroup *group) {
  Digest *end = group->digests + digest_count(group->table.accumulators);
  for (Digest *digest = group->digests; digest < end; digest++) {
    paged_close(&digest->earlier);
    free(digest->listed.bytes), free(digest->last.bytes), free(digest->best.bytes);
  }
  free(group->digests);
  table_close(&group->table);
}

void long_group_add_states(LongGroup *group, Worker *worker, const Item *serialized, size_t count) {
  table_import(&group->table, worker, serialized, count, true);
  table_tidy(&group->table, worker);
}

static void put_by(Digest *digest, Executor *executor, const Accumulators *accumulators,
                   Item *serialized, size_t count) {
  if (!paged_is_open(&digest->earlier)) {
    digest->allowance = executor->memory / PAGED_SHARE / digest_count(accumulators);
    paged_open(&digest->earlier, executor->plan, &digest->allowance);
  }
  size_t usual_size = GREATER(item_size(serialized[0]), item_size(serialized[count - 1]));
  paged_add_payloads(&digest->earlier,
                     &(SortedItems){executor, serialized, count, count * usual_size, false}, 0);
}

static Item sorted_value(const Digest *digest, Worker *worker, uint64_t place) {
  const PagedSequence *earlier = &digest->earlier;
  return place < earlier->count ? *paged_read(earlier, worker, place, 1)
                                : digest->latest[place - earlier->count];
}

/* Equal values, by the first of their serialized items. */
typedef struct {
  Item first;
  uint64_t length;
} Segment;

static uint64_t first_index(Item item) { return load_word(item + item_size(item) - INDEX_SIZE); }

static bool is_better(Segment a, Segment b) {
  return a.length > b.length ||
         (a.length && a.length == b.length && first_index(a.first) < first_index(b.first));
}

static void hold(Buffer *buffer, Item item) {
  buffer->size = 0;
  buffer_append(buffer, item, item_size(item));
}

static void offer(Digest *digest, Segment segment) {
  if (is_better(segment, (Segment){digest->best.bytes, digest->best_length}))
    hold(&digest->best, segment.first), digest->best_length = segment.length;
}

static void end_segment(Digest *digest) {
  offer(digest, (Segment){digest->last.bytes, digest->last_length});
  digest->last_length = 0;
}

static void add_segment(Digest *digest, Segment segment) {
  if (!segment.length)
    return;
  if (!digest->last_length || item_compare(digest->last.bytes, segment.first)) {
    end_segment(digest);
    hold(&digest->last, segment.first);
    digest->distinct++;
  }
  digest->last_length += segment.length;
}

/* What one thread found in its share of some serialized items. The outer segments may go on beyond
 * it. */
typedef struct {
  Segment leading, best_inner, trailing;
  uint64_t inner;
} Survey;

typedef struct {
  const Item *serialized;
  size_t count;
  unsigned parts;
  Survey *surveys;
} Surveying;

static void survey_share(void *context, unsigned part) {
  const Surveying *job = context;
  size_t start = share_start(job->count, job->parts, part);
  size_t end = share_start(job->count, job->parts, part + 1);
  Survey survey = {.trailing.first = job->serialized[start]};
  for (size_t i = start; i < end; i++, survey.trailing.length++) {
    prefetch_item(job->serialized, i, end);
    if (span_equal(item_key(survey.trailing.first), item_key(job->serialized[i])))
      continue;
    if (!survey.leading.length)
      survey.leading = survey.trailing;
    else if (survey.inner++, is_better(survey.trailing, survey.best_inner))
      survey.best_inner = survey.trailing;
    survey.trailing = (Segment){job->serialized[i], 0};
  }
  job->surveys[part] = survey;
}

static void add_distinct(Digest *digest, Worker *worker, const Item *serialized, size_t count) {
  Surveying job = {serialized, count, .parts = cpu_threads_for(worker, count)};
  job.surveys = TAKE(worker, Survey, job.parts);
  run_threads(job.parts, survey_share, &job);
  for (const Survey *survey = job.surveys; survey < job.surveys + job.parts; survey++) {
    add_segment(digest, survey->leading);
    offer(digest, survey->best_inner);
    digest->distinct += survey->inner;
    add_segment(digest, survey->trailing);
  }
}

static void add_listed(Digest *digest, Worker *worker, const Item *serialized, size_t count) {
  for (size_t i = 0; i < count; i++) {
    prefetch_item(serialized, i, count);
    arena_clear(&worker->scratch);
    Item value = deserialize_value(serialized[i], FIRST_GROUP, &worker->scratch);
    buffer_append(&digest->listed, value, item_size(value));
  }
}

void long_group_add_values(LongGroup *group, Worker *worker, Item *serialized, size_t count,
                           bool goes_on) {
  const Accumulators *accumulators = group->table.accumulators;
  uint32_t collection = serialized_key(*serialized).tag - FIRST_VALUE_TAG;
  Digest *digest = &group->digests[collection];
  AccumulatorKind kind = accumulators->accumulators[accumulators->folded + collection].kind;
  digest->count += count;
  if (kind == ACCUMULATOR_DISTINCT)
    add_distinct(digest, worker, serialized, count);
  else if (kind == ACCUMULATOR_LISTED)
    add_listed(digest, worker, serialized, count);
  else if (goes_on)
    put_by(digest, worker->executor, accumulators, serialized, count);
  else
    digest->latest = serialized;
}

static Collected collected_of(Worker *worker, const Item *items, size_t count) {
  if (count >= UINT32_MAX)
    fatal("a list would be longer than 4 GiB");
  uint32_t starts[] = {0, 0, (uint32_t)count};
  return (Collected){.values = {items, count, worker_upload(worker, starts, sizeof starts)}};
}

static Item item_of_payload(Worker *worker, Span payload) {
  uint8_t *item = TAKE(worker, uint8_t, ITEM_HEADER + payload.size);
  store_bytes(item, (uint64_t)payload.size << 32, ITEM_HEADER);
  memcpy(item + ITEM_HEADER, payload.bytes, payload.size);
  return item;
}

/* Gives the two values around the quantile, and makes the aggregate one that finds it between them.
 */
static Collected bracket(const Digest *digest, Worker *worker, Aggregate *aggregate) {
  if (!digest->count)
    return collected_of(worker, NULL, 0);
  uint64_t whole = POWERS_OF_TEN[aggregate->parameter_scale];
  uint128 place = (uint128)(digest->count - 1) * aggregate->parameter;
  aggregate->parameter = (uint64_t)(place % whole);
  Item *items = TAKE(worker, Item, 2);
  for (uint64_t k = 0; k < 2; k++)
    items[k] = item_of_payload(
        worker, item_payload(sorted_value(
                    digest, worker, LESSER((uint64_t)(place / whole) + k, digest->count - 1))));
  return collected_of(worker, items, 2);
}

static Collected all_listed(const Digest *digest, Worker *worker) {
  Item *items = TAKE(worker, Item, digest->count);
  for (size_t i = 0, at = 0; i < digest->count; at += item_size(items[i++]))
    items[i] = digest->listed.bytes + at;
  return collected_of(worker, items, digest->count);
}

/* Puts the result in `words`, and makes the aggregate one that reads it from there. */
static void settle_distinct(Digest *digest, Worker *worker, Aggregate *aggregate, uint64_t *words) {
  Operation *operation = worker_upload(worker, aggregate->operation, sizeof *operation);
  aggregate->operation = operation;
  end_segment(digest);
  *(Pick *)words = (Pick){.order = digest->distinct};
  operation->finish = operation->finish == FINISH_MODE ? FINISH_PICK : FINISH_COUNT;
  if (digest->distinct) {
    Span payload = item_payload(digest->best.bytes);
    ((Pick *)words)->text = text_of(span_of(payload.bytes, payload.size - INDEX_SIZE));
  }
}

/* The job is restated so that each aggregate that collects has an accumulator of its own, small
 * enough to be finished as any other. */
Finishing long_group_finish(LongGroup *group, Worker *worker) {
  const Table *table = &group->table;
  const Accumulators *accumulators = table->accumulators;
  uint32_t folded = accumulators->folded, count = accumulators->plan->aggregate_count,
           stride = table->states.stride;
  Plan *plan = worker_upload(worker, accumulators->plan, sizeof *plan);
  Aggregate *aggregates = worker_upload(worker, plan->aggregates, count * sizeof *aggregates);
  Accumulators *own = worker_upload(worker, accumulators, sizeof *own);
  plan->aggregates = aggregates, own->plan = plan, own->count = folded + count;
  own->of_aggregate =
      worker_upload(worker, accumulators->of_aggregate, count * sizeof *accumulators->of_aggregate);
  own->accumulators = memcpy(TAKE(worker, Accumulator, own->count), accumulators->accumulators,
                             folded * sizeof(Accumulator));
  Placing *placings =
      memcpy(TAKE(worker, Placing, own->count), table->placings, folded * sizeof *placings);
  States state = {.stride = stride + count * PICK_WORDS};
  state.words =
      memcpy(TAKE(worker, uint64_t, state.stride),
             table->states.words + (size_t)FIRST_GROUP * stride, stride * sizeof(uint64_t));
  Collected *collected = TAKE(worker, Collected, count);
  for (uint32_t aggregate = 0; aggregate < count; aggregate++) {
    uint32_t accumulator = accumulators->of_aggregate[aggregate].main, added = folded + aggregate;
    if (accumulator < folded)
      continue;
    Digest *digest = &group->digests[accumulator - folded];
    own->accumulators[added] = accumulators->accumulators[accumulator],
    own->of_aggregate[aggregate].main = added;
    placings[added] = (Placing){.offset = stride + aggregate * PICK_WORDS};
    if (accumulators->accumulators[accumulator].kind == ACCUMULATOR_SORTED)
      collected[aggregate] = bracket(digest, worker, &aggregates[aggregate]);
    else if (accumulators->accumulators[accumulator].kind == ACCUMULATOR_LISTED)
      collected[aggregate] = all_listed(digest, worker);
    else
      settle_distinct(digest, worker, &aggregates[aggregate], state.words + placings[added].offset);
  }
  return (Finishing){.worker = worker,
                     .accumulators = own,
                     .snapshot = {placings, state, 1},
                     .collected = collected,
                     .groups = worker_upload(worker, &(uint32_t){FIRST_GROUP}, sizeof(uint32_t))};
}
