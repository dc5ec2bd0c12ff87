#include "ops/rank/shards.h"

#include "exec/state_items.h"

static bool is_sound_key(const Loader *loader, Item item) {
  Span key = item_key(item);
  if (!key.size || item_payload(item).size)
    return false;
  return !loader->form.marks_group ||
         ((key.bytes[key.size - 1] < UINT8_MAX || key.size > sizeof(uint32_t)) &&
          item_group(item).size < key.size);
}

void load_shards(Loader *loader, StateFiles *files, uint64_t sequence) {
  Sorter *sorter = &loader->sorter;
  ItemBuffer *item_buffer = &sorter->item_buffer;
  Worker *worker = &item_buffer->executor->coordinator;
  for (ShardReader reader = shard_reader(item_buffer->executor, files); shard_read(&reader);) {
    Block block = {item_buffer_take_list(item_buffer, worker, reader.count), reader.count,
                   sequence++};
    size_t size = reader.whole + reader.count * INDEX_SIZE;
    Sink sink = {arena_take(item_buffer_arena(item_buffer, worker), size), 0, size};
    for (size_t i = 0; i < reader.count; i++) {
      Span key = item_key(reader.items[i]);
      if (!is_sound_key(loader, reader.items[i]))
        shard_refuse(&reader);
      block.items[i] = sink.bytes + sink.size;
      put_word(&sink, key.size | (uint64_t)INDEX_SIZE << 32, ITEM_HEADER);
      put_span(&sink, key);
      put_word(&sink, ELSEWHERE, INDEX_SIZE);
    }
    item_buffer_add(item_buffer, worker, block, size);
    sorter_make_room(sorter);
  }
}

/* A Consumer that writes the keys of the records that have a rank. */
static void write_keys(SortedItems *sorted, void *frames) {
  for (size_t i = 0; i < sorted->count; i++) {
    prefetch_item(sorted->items, i, sorted->count);
    Span key = item_key(sorted->items[i]);
    if (key.size) {
      frames_put(frames, &(uint64_t){key.size}, ITEM_HEADER);
      frames_put(frames, key.bytes, key.size);
    }
  }
}

void write_partial(Loader *loader) {
  FrameWriter *frames = shard_begin(loader->plan, loader->stream.rows);
  sorter_finish(&loader->sorter, write_keys, frames);
  frames_end(frames);
}
