/* The sorted entries are cut between groups into parts, which the lanes turn back into tables. A
 * group that is too long for that, or that may go on in the next window, is a LongGroup. Rows go
 * through a second sorter, into the order of the output. */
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
  const Cells *cells;
  Team *team;
  size_t share; /* entries in a usual part */
  Item *entries;
  Buffer cuts; /* where each part starts among the entries, and where the last ends */

  Long open;   /* the group that may go on in the next window */
  Buffer name; /* of that group */

  /* Either of these. */
  GroupRows rows;
  FrameWriter *frames;
  Turn writing;
  uint64_t first_turn;
} Draining;

/* The entries from `start` on that are of the named group, and have a tag below `tag`. */
static size_t end_of(const Item *entries, size_t start, size_t end, Span name, uint32_t tag) {
  for (size_t step = 1; start < end;) {
    size_t middle = start + LESSER(step - 1, (end - start) / 2);
    EntryKey key = entry_key(entries[middle]);
    if (key.tag < tag && span_equal(key.name, name))
      start = middle + 1, step *= 2;
    else
      end = middle;
  }
  return start;
}

static void put_entry(Draining *job, Item entry) {
  frames_put(job->frames, entry, item_size(entry));
}

/* Some whole groups. */
typedef struct {
  const Item *entries;
  size_t count;
  uint32_t *tags;
  Table table;
  const uint32_t *groups; /* of each entry that is a state; NULL without -G */
} Part;

static Part import_part(const Draining *job, Lane *lane, size_t number) {
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  size_t count = cut[1] - cut[0], state_count = count;
  Part part = {.entries = job->entries + cut[0], .count = count};
  const Item *states = part.entries;
  if (job->cells->count > job->cells->folded) {
    Item *chosen = TAKE(lane, Item, count);
    part.tags = TAKE(lane, uint32_t, count);
    states = chosen, state_count = 0;
    for (size_t i = 0; i < count; i++) {
      prefetch_item(part.entries, i, count);
      part.tags[i] = entry_key(part.entries[i]).tag;
      chosen[state_count] = part.entries[i];
      state_count += part.tags[i] == STATE_TAG;
    }
  }
  table_open(&part.table, job->cells, lane, !job->cells->plan->group_count);
  part.groups = table_import(&part.table, lane, states, state_count, true);
  return part;
}

/* The group of an entry. `states` counts those met, so each entry is asked about in turn. */
static uint32_t group_of(const Part *part, size_t i, size_t *states) {
  *states += !part->tags || part->tags[i] == STATE_TAG;
  return part->groups ? part->groups[*states - 1] : (uint32_t)FIRST_GROUP;
}

static void write_part_state(Draining *job, Lane *lane, size_t number) {
  Part part = import_part(job, lane, number);
  Item *entries = TAKE(lane, Item, part.count);
  Item *combined = TAKE(lane, Item, table_groups(&part.table));
  make_entries(&part.table, lane, FIRST_GROUP, table_groups(&part.table), &lane->scratch, combined);
  size_t count = 0, states = 0;
  for (size_t i = 0, written = FRESH_ROW; i < part.count; i++) {
    uint32_t group = group_of(&part, i, &states);
    if (group != written)
      entries[count++] = combined[(written = group) - FIRST_GROUP];
    else if (part.tags && part.tags[i] != STATE_TAG)
      entries[count++] = part.entries[i];
  }
  Bytes bytes = lane_gather(lane, entries, count, true);
  turn_wait(&job->writing, job->first_turn + number);
  frames_put(job->frames, bytes.bytes, bytes.size);
  turn_pass(&job->writing);
  table_close(&part.table);
}

static Collected collect_part(const Part *part, Lane *lane, uint32_t collection) {
  Item *items = TAKE(lane, Item, part->count);
  size_t count = 0, states = 0;
  for (size_t i = 0; i < part->count; i++) {
    uint32_t group = group_of(part, i, &states);
    if (part->tags[i] == FIRST_VALUE_TAG + collection)
      items[count++] = value_of_entry(part->entries[i], group, &lane->scratch);
  }
  return collected_prepare(lane, &part->table, part->table.cells->folded + collection, items,
                           count);
}

static void make_part_rows(Draining *job, Lane *lane, size_t number) {
  Part part = import_part(job, lane, number);
  uint32_t collections = job->cells->count - job->cells->folded;
  Collected *collected = TAKE(lane, Collected, collections);
  for (uint32_t i = 0; i < collections; i++)
    collected[i] = collect_part(&part, lane, i);
  Finishing finishing =
      groups_finishing(&(Groups){&part.table, collected}, lane, 0, table_groups(&part.table));
  group_rows_add(&job->rows, &finishing);
  table_close(&part.table);
}

static void write_long_state(Draining *job, Long *open, Lane *lane) {
  if (open->state_is_written)
    return;
  Item entry;
  make_entries(&open->group.table, lane, FIRST_GROUP, 1, &lane->scratch, &entry);
  put_entry(job, entry);
  open->state_is_written = true;
}

/* All these entries are the group's. */
static void feed_long(Draining *job, Long *open, Lane *lane, size_t start, size_t end,
                      bool goes_on) {
  Item *entries = job->entries;
  for (size_t next; start < end; start = next) {
    EntryKey key = entry_key(entries[start]);
    next = end_of(entries, start, end, key.name, key.tag + 1);
    lane_clear(lane);
    if (key.tag == STATE_TAG) {
      next = LESSER(next, start + job->share);
      long_group_add_states(&open->group, lane, entries + start, next - start);
    } else if (!job->frames) {
      long_group_add_values(&open->group, lane, entries + start, next - start, goes_on);
    } else {
      write_long_state(job, open, lane);
      for (size_t i = start; i < next; i++)
        prefetch_item(entries, i, next), put_entry(job, entries[i]);
    }
  }
}

static void open_long(const Draining *job, Long *open, Lane *lane) {
  long_group_open(&open->group, job->cells, lane);
  open->state_is_written = false;
}

static void close_long(Draining *job, Long *open, Lane *lane) {
  if (job->frames) {
    write_long_state(job, open, lane);
  } else {
    Finishing finishing = long_group_finish(&open->group, lane);
    group_rows_add(&job->rows, &finishing);
  }
  long_group_close(&open->group);
}

static void take_long_part(Draining *job, Lane *lane, size_t number) {
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  if (job->frames)
    turn_wait(&job->writing, job->first_turn + number);
  Long whole;
  open_long(job, &whole, lane);
  feed_long(job, &whole, lane, cut[0], cut[1], false);
  close_long(job, &whole, lane);
  if (job->frames)
    turn_pass(&job->writing);
}

static Span name_at(const Draining *job, size_t entry) {
  return entry_key(job->entries[entry]).name;
}

static void take_part(Lane *lane, size_t number, void *context) {
  Draining *job = context;
  const size_t *cut = (const size_t *)job->cuts.bytes + number;
  if (cut[1] - cut[0] > job->share && span_equal(name_at(job, cut[0]), name_at(job, cut[1] - 1)))
    take_long_part(job, lane, number);
  else if (job->frames)
    write_part_state(job, lane, number);
  else
    make_part_rows(job, lane, number);
}

/* Where the group of entry `inside` begins, from `start` on. */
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

/* These entries are whole groups. One that is long gets a part to itself. */
static void take_parts(Draining *job, size_t start, size_t end) {
  job->cuts.size = 0;
  buffer_append(&job->cuts, &start, sizeof start);
  while (start < end) {
    size_t inside = LESSER(start + job->share, end) - 1;
    size_t cut = end_of(job->entries, inside, end, name_at(job, inside), UINT32_MAX);
    size_t last_group =
        cut - start > LONGEST_PART * job->share ? start_of(job, start, inside) : start;
    start = last_group > start ? last_group : cut;
    buffer_append(&job->cuts, &start, sizeof start);
  }
  size_t parts = job->cuts.size / sizeof start - 1;
  if (job->frames)
    team_share(job->team, parts, take_part, job);
  else
    sorter_share(&job->rows.sorter, parts, take_part, job);
  job->first_turn += parts;
}

/* Missing values leave empty entries, which come first. */
static size_t count_empty(const Sorted *sorted) {
  size_t count = 0;
  for (size_t step = sorted->count; step; step /= 2)
    while (count + step <= sorted->count && !item_key(sorted->items[count + step - 1]).size)
      count += step;
  return count;
}

static void take_window(Sorted *sorted, void *context) {
  Draining *job = context;
  Lane *lane = &job->team->wide;
  size_t start = count_empty(sorted), count = sorted->count;
  job->entries = sorted->items;
  job->share = job->team->batch_size / sorted_item_size(sorted) + 1;
  if (job->open.group.table.cells) {
    start = end_of(job->entries, 0, count, span_of(job->name.bytes, job->name.size), UINT32_MAX);
    bool goes_on = start == count && !sorted->last;
    feed_long(job, &job->open, lane, 0, start, goes_on);
    if (goes_on)
      return;
    close_long(job, &job->open, lane);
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
  open_long(job, &job->open, lane);
  feed_long(job, &job->open, lane, end, count, true);
}

void write_store(GroupStore *store, Bins *bins, uint64_t rows) {
  const Plan *plan = store->cells->plan;
  Draining job = {.cells = store->cells, .team = store->team};
  if (plan->partial)
    job.frames = shard_begin(plan, rows);
  else
    group_rows_open(&job.rows, job.team);
  if (bins->count)
    state_bins_drain(bins, store, !plan->partial && store_is_empty(store) ? &job.rows : NULL);
  store_finish(store, take_window, &job);
  free(job.cuts.bytes), free(job.name.bytes);
  if (plan->partial)
    frames_end(job.frames);
  else
    group_rows_write(&job.rows);
}
