#include "engine/long_group.h"

#include "io/fatal.h"
#include "io/file.h"

#include <stdlib.h>

enum { INDEX_SIZE = sizeof(uint64_t) };

/* Values that went to the file together. */
typedef struct {
  uint64_t values_through, bytes_through;
} Page;

/* What is kept of the values of one collection. */
typedef struct Digest {
  uint64_t count;
  /* CELL_SORTED: each value after its size. CELL_LISTED: the items. */
  Buffer held;
  File file;
  Buffer pages;
  uint64_t file_size;
  /* CELL_DISTINCT: the first entries of the last stretch of equal values, and of the longest. */
  Buffer last, best;
  uint64_t distinct, last_length, best_length;
} Digest;

static uint32_t digest_count(const Cells *cells) { return cells->count - cells->folded; }

void long_group_open(LongGroup *group, const Cells *cells, Lane *lane) {
  table_open(&group->table, cells, lane, !cells->plan->group_count);
  group->digests = allocate(digest_count(cells), sizeof(Digest));
}

void long_group_close(LongGroup *group) {
  Digest *end = group->digests + digest_count(group->table.cells);
  for (Digest *digest = group->digests; digest < end; digest++) {
    free(digest->held.bytes), free(digest->pages.bytes);
    free(digest->last.bytes), free(digest->best.bytes);
    if (digest->file.name)
      file_close(digest->file);
  }
  free(group->digests);
  table_close(&group->table);
}

void long_group_add_states(LongGroup *group, Lane *lane, const Item *entries, size_t count) {
  table_import(&group->table, lane, entries, count, true);
  table_tidy(&group->table, lane);
}

static void add_sorted(Digest *digest, const Team *team, Span value) {
  Buffer *held = &digest->held;
  uint32_t size = value.size;
  Sink sink = {buffer_reserve(held, sizeof size + size), 0, sizeof size + size};
  put_word(&sink, size, sizeof size), put_span(&sink, value);
  held->size += sink.size;
  if (held->size < team->batch_size)
    return;
  const Resources *resources = &team->plan->resources;
  if (!digest->file.name)
    digest->file = temporary_file(resources->temp_dirs, resources->temp_dir_count);
  file_write_at(digest->file, held->bytes, held->size, digest->file_size);
  digest->file_size += held->size, held->size = 0;
  buffer_append(&digest->pages, &(Page){digest->count, digest->file_size}, sizeof(Page));
}

static Span sorted_value(const Digest *digest, Lane *lane, uint64_t place) {
  const Page *pages = (const Page *)digest->pages.bytes;
  size_t count = digest->pages.size / sizeof *pages, page = 0;
  while (page < count && pages[page].values_through <= place)
    page++;
  Page before = page ? pages[page - 1] : (Page){0, 0};
  uint8_t *at = digest->held.bytes;
  if (page < count) {
    size_t size = pages[page].bytes_through - before.bytes_through;
    file_read_at(digest->file, at = TAKE(lane, uint8_t, size), size, before.bytes_through);
  }
  for (uint64_t i = before.values_through; i < place; i++)
    at += sizeof(uint32_t) + (uint32_t)load_word(at);
  return span_of(at + sizeof(uint32_t), (uint32_t)load_word(at));
}

static uint64_t first_index(const Buffer *entry) {
  return load_word(entry->bytes + entry->size - INDEX_SIZE);
}

static void end_stretch(Digest *digest) {
  if (digest->last_length > digest->best_length ||
      (digest->last_length && digest->last_length == digest->best_length &&
       first_index(&digest->last) < first_index(&digest->best))) {
    Buffer spare = digest->best;
    digest->best = digest->last, digest->best_length = digest->last_length;
    digest->last = spare;
  }
  digest->last.size = digest->last_length = 0;
}

static void add_distinct(Digest *digest, Item entry) {
  if (!digest->last_length || !span_equal(item_key(digest->last.bytes), item_key(entry))) {
    end_stretch(digest);
    buffer_append(&digest->last, entry, item_size(entry));
    digest->distinct++;
  }
  digest->last_length++;
}

void long_group_add_values(LongGroup *group, Lane *lane, const Item *entries, size_t count) {
  const Cells *cells = group->table.cells;
  for (size_t i = 0; i < count; i++) {
    prefetch_item(entries, i, count);
    uint32_t collection = entry_key(entries[i]).tag - FIRST_VALUE_TAG;
    Digest *digest = &group->digests[collection];
    CellKind kind = cells->cells[cells->folded + collection].kind;
    digest->count++;
    if (kind == CELL_SORTED) {
      add_sorted(digest, lane->team, item_payload(entries[i]));
    } else if (kind == CELL_DISTINCT) {
      add_distinct(digest, entries[i]);
    } else {
      Item value = value_of_entry(entries[i], FIRST_GROUP, &lane->scratch);
      buffer_append(&digest->held, value, item_size(value));
    }
  }
}

static Collected collected_of(Lane *lane, const Item *items, size_t count) {
  if (count >= UINT32_MAX)
    fatal("a list would be longer than 4 GiB");
  uint32_t starts[] = {0, 0, (uint32_t)count};
  return (Collected){.values = {items, count, lane_upload(lane, starts, sizeof starts)}};
}

static Item item_of_payload(Lane *lane, Span payload) {
  uint8_t *item = TAKE(lane, uint8_t, ITEM_HEADER + payload.size);
  store_bytes(item, (uint64_t)payload.size << 32, ITEM_HEADER);
  memcpy(item + ITEM_HEADER, payload.bytes, payload.size);
  return item;
}

/* Gives the two values around the quantile, and makes the task one that finds it between them. */
static Collected bracket(const Digest *digest, Lane *lane, Task *task) {
  if (!digest->count)
    return collected_of(lane, NULL, 0);
  uint64_t whole = POWERS_OF_TEN[task->parameter_scale];
  uint128 place = (uint128)(digest->count - 1) * task->parameter;
  task->parameter = (uint64_t)(place % whole);
  Item *items = TAKE(lane, Item, 2);
  for (uint64_t k = 0; k < 2; k++)
    items[k] = item_of_payload(
        lane, sorted_value(digest, lane, LESSER((uint64_t)(place / whole) + k, digest->count - 1)));
  return collected_of(lane, items, 2);
}

static Collected all_listed(const Digest *digest, Lane *lane) {
  Item *items = TAKE(lane, Item, digest->count);
  for (size_t i = 0, at = 0; i < digest->count; at += item_size(items[i++]))
    items[i] = digest->held.bytes + at;
  return collected_of(lane, items, digest->count);
}

/* Puts the result in `words`, and makes the task one that reads it from there. */
static void settle_distinct(Digest *digest, Lane *lane, Task *task, uint64_t *words) {
  Operation *operation = lane_upload(lane, task->operation, sizeof *operation);
  task->operation = operation;
  end_stretch(digest);
  *(Pick *)words = (Pick){.order = digest->distinct};
  operation->finish = operation->finish == FINISH_MODE ? FINISH_PICK : FINISH_COUNT;
  if (digest->distinct) {
    Span payload = item_payload(digest->best.bytes);
    ((Pick *)words)->text = text_of(span_of(payload.bytes, payload.size - INDEX_SIZE));
  }
}

/* The job is restated so that each task that collects has a cell of its own, small enough to be
 * finished as any other. */
Finishing long_group_finish(LongGroup *group, Lane *lane) {
  const Table *table = &group->table;
  const Cells *cells = table->cells;
  uint32_t folded = cells->folded, count = cells->plan->task_count, stride = table->states.stride;
  Plan *plan = lane_upload(lane, cells->plan, sizeof *plan);
  Task *tasks = lane_upload(lane, plan->tasks, count * sizeof *tasks);
  Cells *own = lane_upload(lane, cells, sizeof *own);
  plan->tasks = tasks, own->plan = plan, own->count = folded + count;
  own->of_task = lane_upload(lane, cells->of_task, count * sizeof *cells->of_task);
  own->cells = memcpy(TAKE(lane, Cell, own->count), cells->cells, folded * sizeof(Cell));
  Placing *placings =
      memcpy(TAKE(lane, Placing, own->count), table->placings, folded * sizeof *placings);
  States state = {.stride = stride + count * PICK_WORDS};
  state.words =
      memcpy(TAKE(lane, uint64_t, state.stride), table->states.words + (size_t)FIRST_GROUP * stride,
             stride * sizeof(uint64_t));
  Collected *collected = TAKE(lane, Collected, count);
  for (uint32_t task = 0; task < count; task++) {
    uint32_t cell = cells->of_task[task].main, added = folded + task;
    if (cell < folded)
      continue;
    Digest *digest = &group->digests[cell - folded];
    own->cells[added] = cells->cells[cell], own->of_task[task].main = added;
    placings[added] = (Placing){.offset = stride + task * PICK_WORDS};
    if (cells->cells[cell].kind == CELL_SORTED)
      collected[task] = bracket(digest, lane, &tasks[task]);
    else if (cells->cells[cell].kind == CELL_LISTED)
      collected[task] = all_listed(digest, lane);
    else
      settle_distinct(digest, lane, &tasks[task], state.words + placings[added].offset);
  }
  return (Finishing){.lane = lane,
                     .cells = own,
                     .snapshot = {placings, state, 1},
                     .collected = collected,
                     .groups = lane_upload(lane, &(uint32_t){FIRST_GROUP}, sizeof(uint32_t))};
}
