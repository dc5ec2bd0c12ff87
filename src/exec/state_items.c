/* Cutting the contents of state files into items. */
#include "exec/state_items.h"

#include "exec/device.h"
#include "exec/output.h"
#include "exec/stats.h"
#include "exec/survey.h"

static StateHead own_head(const Plan *plan, const Shards *shards, uint64_t rows) {
  return (StateHead){shards->recipe, rows, *inputs_layout(plan->input.inputs),
                     .version = shards->version};
}

FrameWriter *state_begin_output(const Plan *plan, const Shards *shards, uint64_t rows) {
  StateHead head = own_head(plan, shards, rows);
  head.censuses = survey_for_state(plan);
  return state_begin(output_writer(), &head);
}

StateReader state_reader(const Plan *plan, const Shards *shards, StateFiles *files) {
  return (StateReader){.plan = plan, .files = files, .expected = own_head(plan, shards, 0)};
}

void state_refuse(const StateReader *reader) { frames_refuse(&reader->files->frames); }

/* Gives false at the end of the state. */
static bool read_items(StateReader *reader) {
  Buffer *bytes = &reader->bytes;
  buffer_drop(bytes, reader->whole);
  size_t wanted = GREATER(cpu_executor()->batch_size, bytes->size);
  size_t got = frames_get(&reader->files->frames, buffer_reserve(bytes, wanted), wanted);
  bytes->size += got;
  stats_advance(got);
  reader->count = 0, reader->whole = 0, reader->list.size = 0;
  while (bytes->size - reader->whole >= ITEM_HEADER) {
    Item item = (Item)bytes->bytes + reader->whole;
    if (load_word(item) >> 32 & PAYLOAD_IN_KEY)
      state_refuse(reader);
    if (item_size(item) > bytes->size - reader->whole)
      break;
    buffer_append(&reader->list, (const void *)&item, sizeof item);
    reader->count++, reader->whole += item_size(item);
  }
  reader->items = reader->list.bytes;
  if (!got && bytes->size)
    state_refuse(reader);
  return got;
}

bool state_read(StateReader *reader) {
  do {
    if (!reader->in_state && !states_next(reader->files, &reader->expected)) {
      buffer_free(&reader->bytes), buffer_free(&reader->list);
      return false;
    }
    if (!reader->in_state && !survey_add_state(reader->plan, &reader->files->head))
      state_refuse(reader);
    reader->in_state = read_items(reader);
    reader->rows_before += reader->in_state ? 0 : reader->files->head.rows;
  } while (!reader->count);
  return true;
}
