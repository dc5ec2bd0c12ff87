/* From rows to keys and items. */
#ifndef GFILTERS_RECORD_KEYING_H
#define GFILTERS_RECORD_KEYING_H

#include "record/items.h"
#include "record/keys.h"

RECORD_HOT KeyNote put_row_key(Sink *sink, const Ordering *ordering, const Rows *rows, size_t row,
                               Worker *worker) {
  KeyNote note = key_put(sink, ordering, rows, row);
  if (UNLIKELY(note.fault))
    report(worker, row, note.fault, note.field);
  return note;
}

typedef struct {
  const Ordering *ordering;
  Rows rows;
  Span *keys;
} MakeKeys;

RECORD_HOT void make_key(const MakeKeys *job, size_t row, Sink *sink, Worker *worker) {
  size_t start = sink->size;
  put_row_key(sink, job->ordering, &job->rows, row, worker);
  job->keys[row] = span_of(worker->place, sink->size - start);
}

/* The payload is `reserved` bytes, which start with the record's index if `numbered`, and then the
 * record's string in `payloads`. */
typedef struct {
  const Ordering *ordering;
  Rows rows;
  Strings payloads;
  bool payload_is_record;
  bool marks_group;   /* for item_group */
  bool drops_missing; /* a bare row, or one with a missing key, gets an empty key */
  bool numbered;
  uint64_t first_index;
  uint32_t reserved;
  Item *items;
} MakeItems;

RECORD_HOT void make_item(const MakeItems *job, size_t row, Sink *sink, Worker *worker) {
  size_t start = item_begin(sink);
  KeyNote note = put_row_key(sink, job->ordering, &job->rows, row, worker);
  if (job->drops_missing && (note.missing || row_is_bare(&job->rows, row)))
    sink->size = start;
  else if (job->marks_group)
    put_group_size(sink, note.group_size);
  Span payload = string_at(&job->payloads, row);
  uint32_t payload_size = job->reserved + payload.size;
  bool shared = job->ordering->then_record && job->payload_is_record;
  if (job->ordering->then_record && !shared)
    put_span(sink, record_content(&job->rows.dialect, string_at(&job->rows.records, row)));
  size_t key_size = sink->size - start + (shared ? payload.size - 1 : 0);
  if (UNLIKELY(key_size + payload_size >= UINT32_MAX - PADDING)) {
    report(worker, row, FAULT_RECORD_TOO_LONG, 0);
    sink->size = start, key_size = 0, payload_size = job->reserved, payload.size = 0,
    shared = false;
  }
  for (uint32_t at = 0; at < job->reserved; at += 8)
    put_word(sink, job->numbered && !at ? job->first_index + row : 0, 8);
  put_span(sink, payload);
  item_end(sink, start, key_size, payload_size | (shared ? PAYLOAD_IN_KEY : 0), worker,
           &job->items[row]);
}

/* In place of the index of a record that lies in another shard. */
#define ELSEWHERE UINT64_MAX

/* For items whose payloads start with an index: items that have it for a key, and for a payload a
 * row of `ranks` and, if `row_start` is not 0, the rest of theirs from that byte. There is NULL
 * for a record that is ELSEWHERE. */
typedef struct {
  const Item *from;
  size_t count;
  const uint64_t *ranks;
  uint32_t stride, row_start;
  Item *items;
} KeyByIndex;

RECORD_HOT void key_by_index(const KeyByIndex *job, size_t i, Sink *sink, Worker *worker) {
  prefetch_item(job->from, i, job->count);
  Span payload = item_payload(job->from[i]);
  uint64_t index = load_word(payload.bytes);
  job->items[i] = NULL;
  if (index == ELSEWHERE)
    return;
  size_t start = item_begin(sink);
  put_word(sink, swap_bytes(index), 8);
  for (uint32_t word = 0; word < job->stride; word++)
    put_word(sink, job->ranks[i * job->stride + word], 8);
  if (job->row_start)
    put_span(sink, span_of(payload.bytes + job->row_start, payload.size - job->row_start));
  item_end(sink, start, 8, (uint32_t)(sink->size - start - 8), worker, &job->items[i]);
}

#endif
