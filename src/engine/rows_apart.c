#include "engine/rows_apart.h"

#include "engine/meter.h"
#include "engine/output.h"
#include "io/fatal.h"

enum { BLOCK_SHARE = 16, BLOCK_FOR_A_THREAD = 8 << 20 };

/* A part of each item as an item: the key with the payload up to `split`, or only the rest. */
typedef struct {
  const Item *items;
  uint32_t split;
  bool front;
} Parts;

static void put_part(Sink *sink, const Parts *parts, Item item) {
  Span key = item_key(item), payload = item_payload(item);
  if (parts->front)
    payload.size = parts->split;
  else
    key.size = 0, payload = span_of(payload.bytes + parts->split, payload.size - parts->split);
  put_word(sink, key.size | (uint64_t)payload.size << 32, ITEM_HEADER);
  put_span(sink, key), put_span(sink, payload);
}

static Bytes split_range(Lane *lane, size_t start, size_t count, void *context) {
  const Parts *parts = context;
  Arena *arena = &lane->scratch;
  for (Sink sink = {0};;) {
    arena_make_room(arena, sink.size);
    sink = (Sink){arena->at, 0, (size_t)(arena->end - arena->at)};
    for (size_t i = start; i < start + count; i++) {
      prefetch_item(parts->items, i, start + count);
      put_part(&sink, parts, parts->items[i]);
    }
    if (sink.size <= sink.room) {
      arena->at += sink.size;
      return (Bytes){sink.bytes, sink.size};
    }
  }
}

/* Gives the bytes written. */
static uint64_t write_parts(NewRun *run, const Sorted *sorted, Parts parts) {
  uint64_t before = run->writer.size;
  write_ranges(&run->writer, sorted->team,
               &(Ranges){.count = sorted->count,
                         .row_size = sorted->size / GREATER(sorted->count, 1) + 1,
                         .make = split_range,
                         .context = &parts});
  meter_spill(run->writer.size - before);
  return run->writer.size - before;
}

void rows_apart_spill(RowsApart *rows, Sorter *sorter, uint32_t kept) {
  sorter->stays = true;
  Sorted sorted = sorter_sort(sorter);
  meter_phase("spill", 0);
  if (!rows->is_open)
    run_begin(&sorter->runs, &rows->file, UINT64_MAX);
  rows->is_open = true;
  write_parts(&rows->file, &sorted, (Parts){sorter->in_order, kept, false});
  NewRun run;
  run_begin(&sorter->runs, &run, UINT64_MAX);
  sorter->spilled += write_parts(&run, &sorted, (Parts){sorted.items, kept, true});
  sorter_clear(sorter);
  run_end(&sorter->runs, &run);
}

Sorted rows_apart_take(RowsApart *rows, Team *team, size_t most) {
  Cursor *cursor = &rows->cursor;
  if (!cursor->sequence.source) {
    spill_end_writing(&rows->file.spill);
    cursor->sequence = (Sequence){run_read, &rows->file.spill, false};
  }
  if (!cursor->count)
    cursor_fill(cursor, &team->wide,
                LESSER(team->memory / BLOCK_SHARE, (size_t)BLOCK_FOR_A_THREAD * team->lane_count));
  if (!cursor->count)
    fatal("a temporary file has lost its end");
  Sorted taken = {.team = team, .items = cursor->items};
  cursor_pass(cursor, LESSER(cursor->count, most), &taken);
  return taken;
}
