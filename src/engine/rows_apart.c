#include "engine/rows_apart.h"

#include "engine/meter.h"
#include "engine/output.h"
#include "io/fatal.h"

enum { BLOCK_SHARE = 16, BLOCK_FOR_A_THREAD = 8 << 20 };

static Bytes split_range(Lane *lane, size_t start, size_t count, void *context) {
  SplitItems range = *(const SplitItems *)context;
  range.items += start, range.count = count;
  return lane_produce(lane, STEP_SplitItems, &range, count, &lane->scratch, true);
}

/* Gives the bytes written. */
static uint64_t write_parts(NewRun *run, const Sorted *sorted, SplitItems job) {
  uint64_t before = run->writer.size;
  write_ranges(&run->writer, sorted->team,
               &(Ranges){.count = sorted->count,
                         .row_size = sorted->size / GREATER(sorted->count, 1) + 1,
                         .make = split_range,
                         .context = &job});
  meter_spill(run->writer.size - before);
  return run->writer.size - before;
}

void rows_apart_spill(RowsApart *rows, Sorter *sorter, uint32_t kept) {
  Sorted sorted = sorter_sort(sorter);
  meter_phase("spill", 0);
  if (!rows->is_open)
    run_begin(&sorter->runs, &rows->file, inputs_size(sorter->runs.plan->inputs));
  rows->is_open = true;
  uint64_t size = write_parts(&rows->file, &sorted, (SplitItems){sorter->in_order, 0, kept, false});
  NewRun run;
  run_begin(&sorter->runs, &run, sorted.size + sorted.count * ITEM_HEADER - size);
  sorter->spilled += write_parts(&run, &sorted, (SplitItems){sorted.items, 0, kept, true});
  sorter_clear(sorter);
  run_end(&sorter->runs, &run);
}

static void read_on(RowsApart *rows, size_t block) {
  Buffer *bytes = &rows->bytes;
  if (!rows->is_being_read)
    spill_end_writing(&rows->file.spill);
  rows->is_being_read = true;
  if (rows->taken)
    memmove(bytes->bytes, bytes->bytes + rows->taken, bytes->size -= rows->taken);
  rows->taken = 0;
  size_t wanted = GREATER(block, bytes->size);
  size_t got = spill_read(&rows->file.spill, buffer_reserve(bytes, wanted), wanted);
  if (!got)
    fatal("a temporary file has lost its end");
  bytes->size += got;
  rows->count = list_items(bytes->bytes, bytes->size, &rows->list, &rows->items);
}

Sorted rows_apart_take(RowsApart *rows, Team *team, size_t most) {
  while (!rows->count)
    read_on(rows,
            LESSER(team->memory / BLOCK_SHARE, (size_t)BLOCK_FOR_A_THREAD * team->lane_count));
  Sorted taken = {team, rows->items, LESSER(rows->count, most), 0, false};
  Item last = taken.items[taken.count - 1];
  taken.size = (size_t)(last - taken.items[0]) + item_size(last);
  rows->items += taken.count, rows->count -= taken.count, rows->taken += taken.size;
  return taken;
}
