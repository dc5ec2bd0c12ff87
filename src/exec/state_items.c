#include "exec/state_items.h"

#include "exec/output.h"
#include "exec/stats.h"

#include <stdlib.h>

static StateHead own_head(const Plan *plan, uint64_t rows) {
  return (StateHead){plan->recipe, rows, *inputs_layout(plan->inputs)};
}

FrameWriter *shard_begin(const Plan *plan, uint64_t rows) {
  StateHead head = own_head(plan, rows);
  return state_begin(output_writer(), &head);
}

ShardReader shard_reader(const Executor *executor, StateFiles *files) {
  return (ShardReader){.plan = executor->plan, .files = files, .batch_size = executor->batch_size};
}

void shard_refuse(const ShardReader *reader) { frames_refuse(&reader->files->frames); }

/* Gives false at the end of the state. */
static bool read_items(ShardReader *reader) {
  Buffer *bytes = &reader->bytes;
  if (reader->whole)
    memmove(bytes->bytes, bytes->bytes + reader->whole, bytes->size -= reader->whole);
  size_t wanted = GREATER(reader->batch_size, bytes->size);
  size_t got = frames_get(&reader->files->frames, buffer_reserve(bytes, wanted), wanted);
  bytes->size += got;
  stats_advance(got);
  reader->count = 0, reader->whole = 0, reader->list.size = 0;
  while (bytes->size - reader->whole >= ITEM_HEADER) {
    Item item = bytes->bytes + reader->whole;
    if (load_word(item) >> 32 & PAYLOAD_IN_KEY)
      shard_refuse(reader);
    if (item_size(item) > bytes->size - reader->whole)
      break;
    buffer_append(&reader->list, (const void *)&item, sizeof item);
    reader->count++, reader->whole += item_size(item);
  }
  reader->items = (Item *)reader->list.bytes;
  if (!got && bytes->size)
    shard_refuse(reader);
  return got;
}

bool shard_read(ShardReader *reader) {
  StateHead expected = own_head(reader->plan, 0);
  do {
    if (!reader->in_state && !states_next(reader->files, &expected)) {
      free(reader->bytes.bytes), free(reader->list.bytes);
      return false;
    }
    reader->in_state = read_items(reader);
    reader->rows_before += reader->in_state ? 0 : reader->files->head.rows;
  } while (!reader->count);
  return true;
}
