/* The items that gscan sorts in place of its records. The key is the group's and then what orders
 * the record in it; that of a bare row is empty. The payload is the record's index among those that
 * were kept, and its operands as packed cells. */
#pragma once

#include "record/fields/cells.h"
#include "record/functions/times.h"
#include "record/keys/keying.h"
#include "record/keys/sorted.h"
#include "record/printing/print.h"

/* A time in a key is its seconds from before the year 0, and then its nanoseconds with the top bit
 * set, or one byte if there are none. A missing time has the greatest seconds. */
enum { SECONDS_SIZE = 5 };
#define SECONDS_BIAS ((int64_t)1 << 36)
#define MISSING_SECONDS (((uint64_t)1 << 8 * SECONDS_SIZE) - 1)
#define HAS_NANOS 0x80000000U

RECORD_HOT void instant_put(Sink *sink, Time time, bool descending) {
  uint64_t flip = flip_if(descending), nanos = time.nanos ? HAS_NANOS | time.nanos : 0;
  put_big_endian(sink,
                 time.seconds == NO_SECONDS ? MISSING_SECONDS
                                            : (uint64_t)(time.seconds + SECONDS_BIAS) ^ flip,
                 SECONDS_SIZE);
  put_big_endian(sink, nanos ^ flip, nanos ? 4 : 1);
}

RECORD_HOT Time instant_read(Item item, bool descending, bool backward) {
  Time time = {NO_SECONDS, 0};
  Span group = item_group(item);
  const uint8_t *at = group.bytes + group.size;
  uint64_t seconds = (swap_bytes(load_word(at)) ^ flip_if(backward)) >> (64 - 8 * SECONDS_SIZE);
  uint64_t nanos =
      (swap_bytes(load_word(at + SECONDS_SIZE)) ^ flip_if(descending != backward)) >> 32;
  if (item_key(item).size && seconds != MISSING_SECONDS) {
    time.seconds = (int64_t)((seconds ^ flip_if(descending)) & MISSING_SECONDS) - SECONDS_BIAS;
    time.nanos = (uint32_t)(nanos & HAS_NANOS ? nanos - HAS_NANOS : 0);
  }
  return time;
}

typedef struct {
  const Ordering *grouping, *order; /* either may be NULL */
  const Time *times;                /* if not NULL, they are the order */
  bool times_descend;
  bool backward; /* the order is reversed, that of ties too */
  Rows rows;
  const Strings *cells;
  uint32_t cell_count;
  uint64_t first_index;
  Item *items;
} MakeWindowItems;

RECORD_HOT void put_window_key(const MakeWindowItems *job, size_t row, Sink *sink,
                               StepThread *thread) {
  size_t start = sink->size;
  if (job->grouping)
    put_row_key(sink, job->grouping, &job->rows, row, thread);
  size_t group_end = sink->size;
  if (job->times)
    instant_put(sink, job->times[row], job->times_descend);
  else if (job->order)
    put_row_key(sink, job->order, &job->rows, row, thread);
  if (job->backward) {
    put_big_endian(sink, job->first_index + row, INDEX_SIZE);
    for (size_t at = group_end; at < sink->size && sink->size <= sink->room; at++)
      sink->bytes[at] = (uint8_t)~sink->bytes[at];
  }
  put_group_size(sink, (uint32_t)(group_end - start));
}

RECORD_HOT void make_window_item(const MakeWindowItems *job, size_t row, Sink *sink,
                                 StepThread *thread) {
  size_t start = item_begin(sink);
  if (!row_is_bare(&job->rows, row))
    put_window_key(job, row, sink, thread);
  size_t key_size = sink->size - start;
  put_word(sink, job->first_index + row, INDEX_SIZE);
  put_cells(sink, job->cells, job->cell_count, row);
  if (UNLIKELY(sink->size - start >= PAYLOAD_IN_KEY)) {
    report(thread, row, FAULT_RECORD_TOO_LONG, 0);
    sink->size = start, key_size = 0;
  }
  item_end(sink, start, key_size, (uint32_t)(sink->size - start - key_size), thread,
           &job->items[row]);
}

RECORD_HOT uint64_t item_index(Item item) { return load_word(item_payload(item).bytes); }

/* The packed cells of payloads after `skipped` bytes, `count` spans for each. */
typedef struct {
  const Item *items;
  uint32_t skipped, cell_count;
  size_t count;
  Span *cells;
} UnpackPayloads;

RECORD_HOT void unpack_payload(const UnpackPayloads *job, size_t i, StepThread *thread) {
  Span payload = item_payload(job->items[i]);
  thread->tally.longest = GREATER(thread->tally.longest, payload.size);
  list_cells(payload.bytes + job->skipped, job->cell_count, job->cells + i, job->count);
}

/* For lag and lead: a cell of item `i + offset` of the `others`, if it is in the group of item i.
 */
typedef struct {
  const Item *items, *others;
  int64_t offset;
  size_t other_count;
  bool grouped;
  uint32_t cell, cell_count;
  Span *values;
} ShiftCells;

RECORD_HOT void shift_cell(const ShiftCells *job, size_t i, StepThread *thread) {
  size_t place = (size_t)((int64_t)i + job->offset);
  Span value = span_of(job->items[i], 0);
  prefetch_item(job->others, place < job->other_count ? place : job->other_count, job->other_count);
  if (place < job->other_count && in_one_group(job->items[i], job->others[place], job->grouped))
    value = packed_cell(item_payload(job->others[place]).bytes + INDEX_SIZE, job->cell_count,
                        job->cell);
  thread->tally.longest = GREATER(thread->tally.longest, value.size);
  job->values[i] = value;
}

/* The flags of the items that begin a group, as Segments numbers them. */
typedef struct {
  const uint32_t *numbers; /* [-1] is that of the item before, unless the first has none */
  bool first_is_head;
  uint32_t *heads;
} FlagHeads;

RECORD_HOT void flag_head(const FlagHeads *job, size_t i, StepThread *thread) {
  (void)thread;
  const uint32_t *number = job->numbers + i;
  job->heads[i] = (!i && job->first_is_head) || number[0] != number[-1];
}

/* Turns a result that counts sorted items into one that counts the input's records. It is missing
 * where the word is 0, before and after. */
typedef struct {
  Result places;
  Strings row_numbers;
  uint64_t *words; /* the record's number plus 1 */
} PlacesToRows;

RECORD_HOT void place_to_row(const PlacesToRows *job, size_t i, StepThread *thread) {
  (void)thread;
  uint64_t word = word_at(&job->places.counts, i);
  uint64_t place = ((word ^ job->places.flip) >> job->places.shift) + job->places.bias;
  job->words[i] = word ? load_word(string_at(&job->row_numbers, place).bytes) + 1 : 0;
}
