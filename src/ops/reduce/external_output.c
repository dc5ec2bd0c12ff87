/* Finishing the groups of an external aggregate. The sorted items are cut between groups into
 * parts, which the workers turn back into tables. A group that is too long for that, or that may go
 * on in the next round of the merge, is a LongGroup. Rows go through a second sorter, into the
 * order of the output. */
#include "ops/reduce/external_output.h"

#include "exec/device.h"
#include "exec/state_items.h"
#include "ops/reduce/long_group.h"

#include <stdlib.h>

enum { LONGEST_PART = 2 /* in usual parts */ };

typedef struct {
  LongGroup *group; /* NULL while there is none */
  bool state_is_written;
} OpenGroup;

typedef struct {
  const ReducePlan *plan;
  Item *items;      /* of the round at hand */
  size_t part_size; /* in items */
  Buffer cuts;      /* where each part starts among them, and where the last ends */

  OpenGroup open; /* the group that may go on in the next round */
  Buffer name;    /* of that group */

  /* The result goes to `rows`, or under --partial to `frames`. */
  GroupRows rows;
  FrameWriter *frames;
  Sequencer writing;
  uint64_t first_turn;
} Finishing;

/* The end of the items from `start` on that are of the named group, and have a tag below `tag`. */
static size_t end_of(const Item *items, size_t start, size_t end, Span name, uint32_t tag) {
  for (size_t step = 1; start < end;) {
    size_t middle = start + LESSER(step - 1, (end - start) / 2);
    SerializedKey key = serialized_key(items[middle]);
    if (key.tag < tag && span_equal(key.name, name))
      start = middle + 1, step *= 2;
    else
      end = middle;
  }
  return start;
}

static Span name_at(const Finishing *job, size_t item) { return serialized_name(job->items[item]); }

/* Where the group of item `inside` begins, from `start` on. */
static size_t start_of(const Finishing *job, size_t start, size_t inside) {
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

static void put_item(Finishing *job, Item item) { frames_put(job->frames, item, item_size(item)); }

/* Some whole groups. */
typedef struct {
  const Item *items;
  size_t count;
  uint32_t *tags; /* NULL if all are states */
  Table *table;
  const uint32_t *groups; /* of each item that is a state; NULL without -G */
} Part;

/* The worker refuses if the states are too wide to be taken together. */
static Part import_part(const Finishing *job, Worker *worker, size_t start, size_t end) {
  const Aggregation *aggregation = &job->plan->aggregation;
  size_t count = end - start, state_count = count;
  Part part = {.items = job->items + start, .count = count};
  const Item *states = part.items;
  if (collection_count(aggregation)) {
    Item *chosen = TAKE(worker, Item, count);
    part.tags = TAKE(worker, uint32_t, count);
    states = chosen, state_count = 0;
    for (size_t i = 0; i < count; i++) {
      prefetch_item(part.items, i, count);
      part.tags[i] = serialized_key(part.items[i]).tag;
      chosen[state_count] = part.items[i];
      state_count += part.tags[i] == STATE_TAG;
    }
  }
  part.table = table_open(aggregation, worker, !aggregation->key_count);
  worker->may_refuse = true;
  part.groups = table_import(part.table, worker, states, state_count, true);
  return part;
}

/* The group of an item. `states` counts those met, so each item is asked about in turn. */
static uint32_t group_of(const Part *part, size_t i, size_t *states) {
  *states += !part->tags || part->tags[i] == STATE_TAG;
  return part->groups ? part->groups[*states - 1] : (uint32_t)FIRST_GROUP;
}

static void write_part_state(Finishing *job, Worker *worker, const Part *part, uint64_t turn) {
  Item *items = TAKE(worker, Item, part->count),
       *combined = TAKE(worker, Item, table_groups(part->table));
  serialize_states(part->table, worker, FIRST_GROUP, table_groups(part->table), &worker->scratch,
                   combined);
  size_t count = 0, states = 0;
  for (size_t i = 0, written = FRESH_ROW; i < part->count; i++) {
    uint32_t group = group_of(part, i, &states);
    if (group != written)
      items[count++] = combined[(written = group) - FIRST_GROUP];
    else if (part->tags && part->tags[i] != STATE_TAG)
      items[count++] = part->items[i];
  }
  Bytes bytes = worker_gather(worker, items, count, true);
  sequencer_wait(&job->writing, turn);
  frames_put(job->frames, bytes.bytes, bytes.size);
}

/* The part's values as collected items again, a collection after another. `ends` gets where each
 * collection ends. */
static Item *collect_values(const Part *part, Worker *worker, uint32_t collections, size_t *ends) {
  Item *items = TAKE(worker, Item, part->count);
  memset(ends, 0, (collections + 1) * sizeof *ends);
  for (size_t i = 0; i < part->count; i++)
    ends[part->tags[i]] += part->tags[i] != STATE_TAG;
  for (uint32_t i = 0; i < collections; i++)
    ends[i + 1] += ends[i];
  for (size_t i = 0, states = 0; i < part->count; i++) {
    uint32_t group = group_of(part, i, &states);
    if (part->tags[i] != STATE_TAG)
      items[ends[part->tags[i] - FIRST_VALUE_TAG]++] =
          deserialize_value(part->items[i], group, &worker->scratch);
  }
  return items;
}

static void make_part_rows(Finishing *job, Worker *worker, const Part *part) {
  const Aggregation *aggregation = &job->plan->aggregation;
  uint32_t count = collection_count(aggregation);
  Groups groups = {part->table, table_groups(part->table), NULL};
  Collected *collections = TAKE(worker, Collected, count);
  size_t *ends = TAKE(worker, size_t, count + 1);
  const Item *items = count ? collect_values(part, worker, count, ends) : NULL;
  for (size_t i = 0, start = 0; i < count; start = ends[i++])
    collections[i] = collected_prepare(&aggregation->accumulators[aggregation->folded + i], worker,
                                       items + start, ends[i] - start, groups.count);
  groups.collected = collected_by_aggregate(aggregation, worker, collections);
  group_rows_add(&job->rows, &groups, worker, 0, groups.count);
}

static void write_long_state(Finishing *job, OpenGroup *open, Worker *worker) {
  if (open->state_is_written)
    return;
  Item item;
  serialize_states(long_group_table(open->group), worker, FIRST_GROUP, 1, &worker->scratch, &item);
  put_item(job, item);
  open->state_is_written = true;
}

/* All these items are the group's. */
static void feed_long(Finishing *job, OpenGroup *open, Worker *worker, size_t start, size_t end,
                      bool goes_on) {
  Item *items = job->items;
  for (size_t next; start < end; start = next) {
    SerializedKey key = serialized_key(items[start]);
    next = end_of(items, start, end, key.name, key.tag + 1);
    worker_clear(worker);
    if (key.tag == STATE_TAG) {
      next = LESSER(next, start + job->part_size);
      long_group_add_states(open->group, worker, items + start, next - start);
    } else if (!job->frames) {
      long_group_add_values(open->group, worker, items + start, next - start, goes_on);
    } else {
      write_long_state(job, open, worker);
      for (size_t i = start; i < next; i++)
        prefetch_item(items, i, next), put_item(job, items[i]);
    }
  }
}

static void close_long(Finishing *job, OpenGroup *open, Worker *worker) {
  if (job->frames)
    write_long_state(job, open, worker);
  else
    long_group_add_row(open->group, worker, &job->rows);
  long_group_close(open->group);
  *open = (OpenGroup){0};
}

/* These items are whole groups, and are taken in halves for as long as they are too wide. */
static void take_groups(Finishing *job, Worker *worker, size_t start, size_t end, uint64_t turn,
                        bool was_refused) {
  bool is_one = span_equal(name_at(job, start), name_at(job, end - 1));
  worker_clear(worker);
  if (is_one && (was_refused || end - start > job->part_size)) {
    if (job->frames)
      sequencer_wait(&job->writing, turn);
    OpenGroup whole = {long_group_open(job->plan, worker), false};
    feed_long(job, &whole, worker, start, end, false);
    close_long(job, &whole, worker);
  } else if (was_refused) {
    size_t middle = start_of(job, start, (start + end) / 2);
    if (middle == start)
      middle = end_of(job->items, start, end, name_at(job, start), UINT32_MAX);
    take_groups(job, worker, start, middle, turn, false);
    take_groups(job, worker, middle, end, turn, false);
  } else {
    Part part = import_part(job, worker, start, end);
    if (worker->has_refused)
      take_groups(job, worker, start, end, turn, true);
    else if (job->frames)
      write_part_state(job, worker, &part, turn);
    else
      make_part_rows(job, worker, &part);
    table_close(part.table);
  }
}

static void take_part(Worker *worker, size_t number, void *context) {
  Finishing *job = context;
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  take_groups(job, worker, cut[0], cut[1], job->first_turn + number, false);
  if (job->frames)
    sequencer_pass(&job->writing);
}

/* These items are whole groups. One that is long gets a part to itself. */
static void take_parts(Finishing *job, size_t start, size_t end) {
  buffer_set(&job->cuts, &start, sizeof start);
  while (start < end) {
    size_t inside = LESSER(start + job->part_size, end) - 1;
    size_t cut = end_of(job->items, inside, end, name_at(job, inside), UINT32_MAX);
    size_t last_group =
        cut - start > LONGEST_PART * job->part_size ? start_of(job, start, inside) : start;
    start = last_group > start ? last_group : cut;
    buffer_append(&job->cuts, &start, sizeof start);
  }
  size_t parts = job->cuts.size / sizeof start - 1;
  if (job->frames)
    executor_for(cpu_executor(), parts, take_part, job);
  else
    sorter_fill(job->rows.sorter, parts, take_part, job);
  job->first_turn += parts;
}

/* Missing values leave empty items, which come first. */
static size_t count_empty(const ItemList *sorted) {
  size_t count = 0;
  for (size_t step = sorted->count; step; step /= 2)
    while (count + step <= sorted->count && !item_key(sorted->items[count + step - 1]).size)
      count += step;
  return count;
}

static void take_round(ItemList *sorted, void *context) {
  Finishing *job = context;
  Worker *worker = &sorted->executor->coordinator;
  size_t start = count_empty(sorted), count = sorted->count;
  job->items = sorted->items;
  job->part_size = sorted->executor->batch_size / usual_item_size(sorted) + 1;
  if (job->open.group) {
    start = end_of(job->items, 0, count, buffer_span(&job->name), UINT32_MAX);
    bool goes_on = start == count && !sorted->last;
    feed_long(job, &job->open, worker, 0, start, goes_on);
    if (goes_on)
      return;
    close_long(job, &job->open, worker);
    if (!job->frames)
      sorter_make_room(job->rows.sorter);
  }
  size_t end = sorted->last || start == count ? count : start_of(job, start, count - 1);
  take_parts(job, start, end);
  if (end == count)
    return;
  buffer_set(&job->name, name_at(job, end).bytes, name_at(job, end).size);
  job->open.group = long_group_open(job->plan, worker);
  feed_long(job, &job->open, worker, end, count, true);
}

void external_write(ExternalAggregate *external, uint64_t rows) {
  const ReducePlan *plan = external->plan;
  Finishing job = {.plan = plan};
  external_move(external, cpu_executor());
  if (plan->shards.partial)
    job.frames = state_begin_output(plan->plan, &plan->shards, rows);
  else
    group_rows_open(&job.rows, plan, cpu_executor());
  sorter_finish(external->sorter, take_round, &job);
  sorter_close(external->sorter), free(external);
  buffer_free(&job.cuts), buffer_free(&job.name);
  if (job.frames)
    frames_end(job.frames);
  else
    group_rows_write(&job.rows);
}
