/* Reading the keys of other shards into the sorter, and writing our own. */
#include "ops/rank/shards.h"

#include "exec/device.h"
#include "exec/state_items.h"

static bool is_sound_key(const Loader *loader, Item item) {
  Span key = item_key(item);
  if (!key.size || item_payload(item).size)
    return false;
  return !loader->made.form.marks_group ||
         ((key.bytes[key.size - 1] < UINT8_MAX || key.size > sizeof(uint32_t)) &&
          item_group(item).size < key.size);
}

void load_shards(Ranking *ranking, StateFiles *files, uint64_t order) {
  static const uint64_t INDEX[1 + PADDING / sizeof(uint64_t)] = {ELSEWHERE};
  Span index = span_of((const uint8_t *)INDEX, INDEX_SIZE);
  ItemBuffer *buffer = sorter_items(ranking->loader.sorter);
  Worker *worker = &cpu_executor()->coordinator;
  for (StateReader reader = state_reader(ranking->rank->plan, &ranking->rank->shards, files);
       state_read(&reader);) {
    Item *items = item_buffer_take_list(buffer, worker, reader.count);
    for (size_t i = 0; i < reader.count; i++) {
      if (!is_sound_key(&ranking->loader, reader.items[i]))
        state_refuse(&reader);
      items[i] = item_make(item_buffer_arena(buffer, worker), item_key(reader.items[i]),
                           span_of(index.bytes, 0), index);
    }
    item_buffer_add(buffer, worker, items, reader.count, reader.whole + reader.count * INDEX_SIZE,
                    order++);
    sorter_make_room(ranking->loader.sorter);
  }
}

/* A Consumer that writes the keys of the records that have a rank. */
static void write_keys(ItemList *sorted, void *frames) {
  for (size_t i = 0; i < sorted->count; i++) {
    prefetch_item(sorted->items, i, sorted->count);
    Span key = item_key(sorted->items[i]);
    if (key.size) {
      frames_put(frames, &(uint64_t){key.size}, ITEM_HEADER);
      frames_put(frames, key.bytes, key.size);
    }
  }
}

void write_partial(Ranking *ranking) {
  FrameWriter *frames =
      state_begin_output(ranking->rank->plan, &ranking->rank->shards, ranking->loader.stream.rows);
  sorter_finish(ranking->loader.sorter, write_keys, frames);
  frames_end(frames);
}
