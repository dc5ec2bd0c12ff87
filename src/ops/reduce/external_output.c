/* The sorted serialized items are cut between groups into parts, which the workers turn back into
 * tables. A group that is too long for that, or that may go on in the next round, is a LongGroup.
 * Rows go through a second sorter, into the order of the output. */
#include "ops/reduce/external_output.h"

#include "exec/output.h"
#include "exec/state_items.h"
#include "ops/reduce/long_group.h"
#include "ops/reduce/output.h"

#include <stdlib.h>

enum { LONGEST_PART = 2 /* in usual parts */ };

typedef struct {
  LongGroup group;
  bool state_is_written;
} Long;

typedef struct {
  const Accumulators *accumulators;
  Executor *executor;
  size_t share; /* serialized items in a usual part */
  Item *serialized;
  Buffer cuts; /* where each part starts among the serialized items, and where the last ends */

  Long open;   /* the group that may go on in the next round */
  Buffer name; /* of that group */

  /* Either of these. */
  GroupRows rows;
  FrameWriter *frames;
  Sequencer writing;
  uint64_t first_turn;
} Draining;

/* The serialized items from `start` on that are of the named group, and have a tag below `tag`. */
static size_t end_of(const Item *serialized, size_t start, size_t end, Span name, uint32_t tag) {
  for (size_t step = 1; start < end;) {
    size_t middle = start + LESSER(step - 1, (end - start) / 2);
    SerializedKey key = serialized_key(serialized[middle]);
    if (key.tag < tag && span_equal(key.name, name))
      start = middle + 1, step *= 2;
    else
      end = middle;
  }
  return start;
}

static void put_serialized(Draining *job, Item item) {
  frames_put(job->frames, item, item_size(item));
}

/* Some whole groups. */
typedef struct {
  const Item *serialized;
  size_t count;
  uint32_t *tags;
  Table table;
  const uint32_t *groups; /* of each serialized item that is a state; NULL without -G */
} Part;

static Part import_part(const Draining *job, Worker *worker, size_t number) {
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  size_t count = cut[1] - cut[0], state_count = count;
  Part part = {.serialized = job->serialized + cut[0], .count = count};
  const Item *states = part.serialized;
  if (job->accumulators->count > job->accumulators->folded) {
    Item *chosen = TAKE(worker, Item, count);
    part.tags = TAKE(worker, uint32_t, count);
    states = chosen, state_count = 0;
    for (size_t i = 0; i < count; i++) {
      prefetch_item(part.serialized, i, count);
      part.tags[i] = serialized_key(part.serialized[i]).tag;
      chosen[state_count] = part.serialized[i];
      state_count += part.tags[i] == STATE_TAG;
    }
  }
  table_open(&part.table, job->accumulators, worker, !job->accumulators->plan->group_count);
  part.groups = table_import(&part.table, worker, states, state_count, true);
  return part;
}

/* The group of a serialized item. `states` counts those met, so each serialized item is asked about
 * in turn. */
static uint32_t group_of(const Part *part, size_t i, size_t *states) {
  *states += !part->tags || part->tags[i] == STATE_TAG;
  return part->groups ? part->groups[*states - 1] : (uint32_t)FIRST_GROUP;
}

static void write_part_state(Draining *job, Worker *worker, size_t number) {
  Part part = import_part(job, worker, number);
  Item *serialized = TAKE(worker, Item, part.count);
  Item *combined = TAKE(worker, Item, table_groups(&part.table));
  serialize_states(&part.table, worker, FIRST_GROUP, table_groups(&part.table), &worker->scratch,
                   combined);
  size_t count = 0, states = 0;
  for (size_t i = 0, written = FRESH_ROW; i < part.count; i++) {
    uint32_t group = group_of(&part, i, &states);
    if (group != written)
      serialized[count++] = combined[(written = group) - FIRST_GROUP];
    else if (part.tags && part.tags[i] != STATE_TAG)
      serialized[count++] = part.serialized[i];
  }
  Bytes bytes = worker_gather(worker, serialized, count, true);
  sequencer_wait(&job->writing, job->first_turn + number);
  frames_put(job->frames, bytes.bytes, bytes.size);
  sequencer_pass(&job->writing);
  table_close(&part.table);
}

static Collected collect_part(const Part *part, Worker *worker, uint32_t collection) {
  Item *items = TAKE(worker, Item, part->count);
  size_t count = 0, states = 0;
  for (size_t i = 0; i < part->count; i++) {
    uint32_t group = group_of(part, i, &states);
    if (part->tags[i] == FIRST_VALUE_TAG + collection)
      items[count++] = deserialize_value(part->serialized[i], group, &worker->scratch);
  }
  return collected_prepare(worker, &part->table, part->table.accumulators->folded + collection,
                           items, count);
}

static void make_part_rows(Draining *job, Worker *worker, size_t number) {
  Part part = import_part(job, worker, number);
  uint32_t collections = job->accumulators->count - job->accumulators->folded;
  Collected *collected = TAKE(worker, Collected, collections);
  for (uint32_t i = 0; i < collections; i++)
    collected[i] = collect_part(&part, worker, i);
  Finishing finishing =
      groups_finishing(&(Groups){&part.table, collected}, worker, 0, table_groups(&part.table));
  group_rows_add(&job->rows, &finishing);
  table_close(&part.table);
}

static void write_long_state(Draining *job, Long *open, Worker *worker) {
  if (open->state_is_written)
    return;
  Item item;
  serialize_states(&open->group.table, worker, FIRST_GROUP, 1, &worker->scratch, &item);
  put_serialized(job, item);
  open->state_is_written = true;
}

/* All these serialized items are the group's. */
static void feed_long(Draining *job, Long *open, Worker *worker, size_t start, size_t end,
                      bool goes_on) {
  Item *serialized = job->serialized;
  for (size_t next; start < end; start = next) {
    SerializedKey key = serialized_key(serialized[start]);
    next = end_of(serialized, start, end, key.name, key.tag + 1);
    worker_clear(worker);
    if (key.tag == STATE_TAG) {
      next = LESSER(next, start + job->share);
      long_group_add_states(&open->group, worker, serialized + start, next - start);
    } else if (!job->frames) {
      long_group_add_values(&open->group, worker, serialized + start, next - start, goes_on);
    } else {
      write_long_state(job, open, worker);
      for (size_t i = start; i < next; i++)
        prefetch_item(serialized, i, next), put_serialized(job, serialized[i]);
    }
  }
}

static void open_long(const Draining *job, Long *open, Worker *worker) {
  long_group_open(&open->group, job->accumulators, worker);
  open->state_is_written = false;
}

static void close_long(Draining *job, Long *open, Worker *worker) {
  if (job->frames) {
    write_long_state(job, open, worker);
  } else {
    Finishing finishing = long_group_finish(&open->group, worker);
    group_rows_add(&job->rows, &finishing);
  }
  long_group_close(&open->group);
}

static void take_long_part(Draining *job, Worker *worker, size_t number) {
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  if (job->frames)
    sequencer_wait(&job->writing, job->first_turn + number);
  Long whole;
  open_long(job, &whole, worker);
  feed_long(job, &whole, worker, cut[0], cut[1], false);
  close_long(job, &whole, worker);
  if (job->frames)
    sequencer_pass(&job->writing);
}

static Span name_at(const Draining *job, size_t item) {
  return serialized_key(job->serialized[item]).name;
}

static void take_part(Worker *worker, size_t number, void *context) {
  Draining *job = context;
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  if (cut[1] - cut[0] > job->share && span_equal(name_at(job, cut[0]), name_at(job, cut[1] - 1)))
    take_long_part(job, worker, number);
  else if (job->frames)
    write_part_state(job, worker, number);
  else
    make_part_rows(job, worker, number);
}

/* Where the group of serialized item `inside` begins, from `start` on. */
static size_t start_of(const Draining *job, size_t start, size_t inside) {
  Span name = name_at(job, inside);
  while (start < inside) {
    size_t middle = (start + inside) / 2;
    if (span_equal(name_at(job, middle), name))
      inside = middle;
    else
      start = middle + 1;
  }
  return start;
}

/* These serialized items are whole groups. One that is long gets a part to itself. */
static void take_parts(Draining *job, size_t start, size_t end) {
  job->cuts.size = 0;
  buffer_append(&job->cuts, &start, sizeof start);
  while (start < end) {
    size_t inside = LESSER(start + job->share, end) - 1;
    size_t cut = end_of(job->serialized, inside, end, name_at(job, inside), UINT32_MAX);
    size_t last_group =
        cut - start > LONGEST_PART * job->share ? start_of(job, start, inside) : start;
    start = last_group > start ? last_group : cut;
    buffer_append(&job->cuts, &start, sizeof start);
  }
  size_t parts = job->cuts.size / sizeof start - 1;
  if (job->frames)
    executor_for(job->executor, parts, take_part, job);
  else
    sorter_share(&job->rows.sorter, parts, take_part, job);
  job->first_turn += parts;
}

/* Missing values leave empty serialized items, which come first. */
static size_t count_empty(const SortedItems *sorted) {
  size_t count = 0;
  for (size_t step = sorted->count; step; step /= 2)
    while (count + step <= sorted->count && !item_key(sorted->items[count + step - 1]).size)
      count += step;
  return count;
}

static void take_round(SortedItems *sorted, void *context) {
  Draining *job = context;
  Worker *worker = &job->executor->coordinator;
  size_t start = count_empty(sorted), count = sorted->count;
  job->serialized = sorted->items;
  job->share = job->executor->batch_size / sorted_item_size(sorted) + 1;
  if (job->open.group.table.accumulators) {
    start = end_of(job->serialized, 0, count, span_of(job->name.bytes, job->name.size), UINT32_MAX);
    bool goes_on = start == count && !sorted->last;
    feed_long(job, &job->open, worker, 0, start, goes_on);
    if (goes_on)
      return;
    close_long(job, &job->open, worker);
    if (!job->frames)
      sorter_make_room(&job->rows.sorter);
  }
  size_t end = sorted->last || start == count ? count : start_of(job, start, count - 1);
  take_parts(job, start, end);
  if (end == count)
    return;
  Span name = name_at(job, end);
  job->name.size = 0;
  buffer_reserve(&job->name, name.size);
  buffer_append(&job->name, name.bytes, name.size);
  open_long(job, &job->open, worker);
  feed_long(job, &job->open, worker, end, count, true);
}

void external_write(ExternalAggregate *external, SpillPartitions *partitions, uint64_t rows) {
  const Plan *plan = external->accumulators->plan;
  Draining job = {.accumulators = external->accumulators, .executor = external->executor};
  if (plan->partial)
    job.frames = shard_begin(plan, rows);
  else
    group_rows_open(&job.rows, job.executor);
  if (partitions->count)
    state_partitions_drain(partitions, external,
                           !plan->partial && external_is_empty(external) ? &job.rows : NULL);
  external_finish(external, take_round, &job);
  free(job.cuts.bytes), free(job.name.bytes);
  if (plan->partial)
    frames_end(job.frames);
  else
    group_rows_write(&job.rows);
}
