/* What is sorted. An item is the size of its key, the size of its payload, the key and the payload,
 * side by side, in memory and in spill files alike. Items order as their keys' bytes do. */
#pragma once

#include "record/fields/rows.h"
#include "record/step.h"

typedef const uint8_t *Item;

enum { ITEM_HEADER = 8, INDEX_SIZE = 8 /* of a record's index, in a payload that holds it */ };

/* In the payload's size: the key ends with the payload, all but its last byte. */
#define PAYLOAD_IN_KEY 0x80000000U

RECORD_HOT Span item_key(Item item) {
  return span_of(item + ITEM_HEADER, (uint32_t)load_word(item));
}

RECORD_HOT Span item_payload(Item item) {
  uint64_t sizes = load_word(item);
  uint32_t size = (uint32_t)(sizes >> 32) & ~PAYLOAD_IN_KEY;
  const uint8_t *after_key = item + ITEM_HEADER + (uint32_t)sizes;
  return span_of(sizes >> 63 ? after_key + 1 - size : after_key, size);
}

RECORD_HOT size_t item_size(Item item) {
  Span payload = item_payload(item);
  return (size_t)(payload.bytes - item) + payload.size;
}

RECORD_HOT int item_compare(Item a, Item b) { return span_compare(item_key(a), item_key(b)); }

/* `width` bytes of the key from `depth` on, at most 7, and below them 3 bits that count how many of
 * those there are. Words order as keys do; equal words mean equal keys unless that count is full.
 */
RECORD_HOT uint64_t key_word(Span key, size_t depth, unsigned width) {
  size_t size = LESSER(key.size - depth, width);
  return swap_bytes(load_prefix(key.bytes + depth, size)) >> (61 - 8 * width) | size;
}

RECORD_HOT bool key_goes_on(uint64_t word, unsigned width) { return (word & 7) == width; }

/* An item is written as item_begin, the key, the payload, item_end. */
RECORD_HOT size_t item_begin(Sink *sink) {
  sink->size += ITEM_HEADER;
  return sink->size;
}

RECORD_HOT void item_end(Sink *sink, size_t start, size_t key_size, uint32_t payload_size,
                         const StepThread *thread, Item *item) {
  *item = produced_at(thread, sink);
  if (*item)
    store_bytes(sink->bytes + start - ITEM_HEADER, key_size | (uint64_t)payload_size << 32, 8);
}

/* A key that has a group's part in front ends with the size of that part. */
RECORD_HOT void put_group_size(Sink *sink, uint32_t size) {
  if (size >= UINT8_MAX)
    put_word(sink, size, 4);
  put_byte(sink, (uint8_t)LESSER(size, UINT8_MAX));
}

RECORD_HOT Span item_group(Item item) {
  Span key = item_key(item);
  uint32_t size = key.size ? key.bytes[key.size - 1] : 0;
  return span_of(key.bytes, size < UINT8_MAX ? size : load_prefix(key.bytes + key.size - 5, 4));
}

RECORD_HOT void prefetch_item(const Item *items, size_t i, size_t count) {
  (void)items, (void)i, (void)count;
  PREFETCH_IF(i + LOOKAHEAD < count, items[i + LOOKAHEAD]);
  PREFETCH_IF(i + LOOKAHEAD < count, items[i + LOOKAHEAD] + 63);
}

/* Writes items whole, or their payloads. `moved`, which may be `items`, gets their new places. */
typedef struct {
  const Item *items;
  size_t count;
  bool whole;
  Item *moved;
} Gather;

RECORD_HOT void gather(const Gather *job, size_t i, Sink *sink, StepThread *thread) {
  prefetch_item(job->items, i, job->count);
  Item item = job->items[i];
  put_span(sink, job->whole ? span_of(item, item_size(item)) : item_payload(item));
  if (job->moved && produced_at(thread, sink))
    job->moved[i] = thread->place;
}

/* Items that have no key, and the strings for payloads. */
typedef struct {
  Strings strings;
} WrapStrings;

RECORD_HOT void wrap_string(const WrapStrings *job, size_t i, Sink *sink, StepThread *thread) {
  (void)thread;
  Span string = string_at(&job->strings, i);
  put_word(sink, (uint64_t)string.size << 32, ITEM_HEADER);
  put_span(sink, string);
}

/* The payloads, each from its byte `skipped` on. */
typedef struct {
  const Item *items;
  uint32_t skipped;
  Span *spans;
} PayloadSpans;

RECORD_HOT void payload_span(const PayloadSpans *job, size_t i, StepThread *thread) {
  (void)thread;
  Span payload = item_payload(job->items[i]);
  job->spans[i] = span_of(payload.bytes + job->skipped, payload.size - job->skipped);
}
