/* The sorted entries are cut between groups into parts, which the lanes turn back into tables. A
 * group that is too long for a part, or that may go on in the next window, is a LongGroup. Rows go
 * through a second sorter, into the order of the output. */
#include "engine/store_output.h"

#include "engine/groups_output.h"
#include "engine/long_group.h"
#include "engine/output.h"
#include "engine/shard_items.h"

#include <stdlib.h>

enum { LONGEST_PART = 8 /* in usual parts */ };

typedef struct {
  const Cells *cells;
  Team *team;
  size_t share; /* entries in a usual part */
  const Item *entries;
  Buffer cuts; /* where each part starts among the entries, and where the last ends */

  LongGroup group;
  Buffer name; /* of that group */
  bool state_is_written;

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

static void write_part_state(Lane *lane, size_t number, void *context) {
  Draining *job = context;
  Part part = import_part(job, lane, number);
  Item *entries = TAKE(lane, Item, part.count);
  size_t count = 0, states = 0;
  for (size_t i = 0, written = FRESH_ROW; i < part.count; i++) {
    uint32_t group = group_of(&part, i, &states);
    if (group != written)
      entries[count++] = entry_of_state(&part.table, written = group, &lane->scratch);
    else if (part.tags && part.tags[i] != STATE_TAG)
      entries[count++] = part.entries[i];
  }
  Gather all = {entries, count, true, NULL};
  Bytes bytes = lane_produce(lane, STEP_Gather, &all, count, &lane->scratch, true);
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

static void make_part_rows(Lane *lane, size_t number, void *context) {
  Draining *job = context;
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

/* Takes whole groups from `start` on, and gives the start of the next long one. */
static size_t take_parts(Draining *job, size_t start, size_t end, bool last) {
  job->cuts.size = 0;
  buffer_append(&job->cuts, &start, sizeof start);
  for (bool is_long = false; start < end && !is_long;) {
    size_t inside = LESSER(start + job->share, end) - 1;
    Span name = entry_key(job->entries[inside]).name;
    size_t cut = end_of(job->entries, inside, end, name, UINT32_MAX);
    is_long = (cut == end && !last) || cut - start > LONGEST_PART * job->share;
    if (is_long)
      for (cut = inside; cut > start && span_equal(entry_key(job->entries[cut - 1]).name, name);)
        cut--;
    if (cut > start)
      buffer_append(&job->cuts, &cut, sizeof cut);
    start = cut;
  }
  size_t parts = job->cuts.size / sizeof start - 1;
  if (job->frames)
    team_share(job->team, parts, write_part_state, job);
  else
    sorter_share(&job->rows.sorter, parts, make_part_rows, job);
  job->first_turn += parts;
  return start;
}

static void write_long_state(Draining *job, Lane *lane) {
  if (!job->state_is_written)
    put_entry(job, entry_of_state(&job->group.table, FIRST_GROUP, &lane->scratch));
  job->state_is_written = true;
}

static void open_long_group(Draining *job, Span name) {
  long_group_open(&job->group, job->cells, &job->team->wide);
  job->name.size = 0, job->state_is_written = false;
  buffer_reserve(&job->name, name.size);
  buffer_append(&job->name, name.bytes, name.size);
}

/* Gives the end of those entries that belong to the long group. */
static size_t feed_long_group(Draining *job, size_t start, size_t end) {
  Lane *lane = &job->team->wide;
  Span name = span_of(job->name.bytes, job->name.size);
  size_t values = end_of(job->entries, start, end, name, FIRST_VALUE_TAG);
  end = end_of(job->entries, values, end, name, UINT32_MAX);
  for (size_t count; start < end; start += count) {
    count = LESSER((start < values ? values : end) - start, job->share);
    lane_clear(lane);
    if (start < values) {
      long_group_add_states(&job->group, lane, job->entries + start, count);
    } else if (!job->frames) {
      long_group_add_values(&job->group, lane, job->entries + start, count);
    } else {
      write_long_state(job, lane);
      for (size_t i = start; i < start + count; i++)
        prefetch_item(job->entries, i, end), put_entry(job, job->entries[i]);
    }
  }
  return end;
}

static void make_long_row(Lane *lane, size_t number, void *context) {
  (void)number;
  Draining *job = context;
  Finishing finishing = long_group_finish(&job->group, lane);
  group_rows_add(&job->rows, &finishing);
}

static void close_long_group(Draining *job) {
  if (job->frames)
    write_long_state(job, &job->team->wide);
  else
    sorter_share(&job->rows.sorter, 1, make_long_row, job);
  long_group_close(&job->group);
}

static void take_window(Sorted *sorted, void *context) {
  Draining *job = context;
  size_t at = 0, count = sorted->count;
  job->entries = sorted->items;
  job->share = job->team->batch_size / (sorted->size / GREATER(count, 1) + 1) + 1;
  for (;;) {
    if (job->group.table.cells) {
      at = feed_long_group(job, at, count);
      if (at == count && !sorted->last)
        return;
      close_long_group(job);
    }
    at = take_parts(job, at, count, sorted->last);
    if (at == count)
      return;
    open_long_group(job, entry_key(job->entries[at]).name);
  }
}

void write_store(GroupStore *store, uint64_t rows) {
  const Plan *plan = store->cells->plan;
  Draining job = {.cells = store->cells, .team = store->team};
  if (plan->partial)
    job.frames = shard_begin(plan, rows);
  else
    group_rows_open(&job.rows, job.team);
  sorter_finish(&store->sorter, take_window, &job);
  sorter_clear(&store->sorter);
  free(job.cuts.bytes), free(job.name.bytes);
  if (plan->partial)
    frames_end(job.frames);
  else
    group_rows_write(&job.rows);
}
