/* From rows to keys and items. */
#pragma once

#include "record/keys/items.h"
#include "record/keys/keys.h"

RECORD_HOT KeyNote put_row_key(Sink *sink, const Ordering *ordering, const Rows *rows, size_t row,
                               StepThread *thread) {
  KeyNote note = key_put(sink, ordering, rows, row);
  if (UNLIKELY(note.fault))
    report(thread, row, note.fault, note.field);
  return note;
}

typedef struct {
  const Ordering *ordering;
  Rows rows;
  Span *keys;
} MakeKeys;

RECORD_HOT void make_key(const MakeKeys *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = sink->size;
  put_row_key(sink, job->ordering, &job->rows, row, thread);
  job->keys[row] = span_of(thread->place, sink->size - start);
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

RECORD_HOT void make_item(const MakeItems *job, size_t row, Sink *sink, StepThread *thread) {
  size_t start = item_begin(sink);
  KeyNote note = put_row_key(sink, job->ordering, &job->rows, row, thread);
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
    report(thread, row, FAULT_RECORD_TOO_LONG, 0);
    sink->size = start, key_size = 0, payload_size = job->reserved, payload.size = 0,
    shared = false;
  }
  for (uint32_t at = 0; at < job->reserved; at += 8)
    put_word(sink, job->numbered && !at ? job->first_index + row : 0, 8);
  put_span(sink, payload);
  item_end(sink, start, key_size, payload_size | (shared ? PAYLOAD_IN_KEY : 0), thread,
           &job->items[row]);
}

/* Items whose key is a number in the first word of the payload of others, and whose payload is
 * theirs. */
typedef struct {
  const Item *from;
  Item *items;
} KeyByIndex;

RECORD_HOT void key_by_index(const KeyByIndex *job, size_t i, Sink *sink, StepThread *thread) {
  Span payload = item_payload(job->from[i]);
  size_t start = item_begin(sink);
  put_word(sink, swap_bytes(load_word(payload.bytes)), 8);
  put_span(sink, payload);
  item_end(sink, start, 8, payload.size, thread, &job->items[i]);
}
