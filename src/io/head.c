/* Reading the start of an input, and walking its records. */
#include "io/head.h"

#include "base/quote.h"
#include "io/codec/decoder.h"

#include <errno.h>
#include <unistd.h>

enum { FIRST_READ = 4096, MAX_HEAD = 1 << 30 };

/* Gives the place for `size` more bytes. */
static uint8_t *make_room(Head *head, size_t size) {
  if (head->size >= MAX_HEAD)
    fatal("%s: more than 1 GiB comes before the first record", printable_name(head->source->name));
  if (head->size + size > head->room) {
    head->room = GREATER(2 * head->room, head->size + size);
    head->bytes = reallocate(head->bytes, head->room, 1);
  }
  return head->bytes + head->size;
}

static void read_more(Head *head) {
  const Source *source = head->source;
  size_t room = GREATER(head->size / 8, FIRST_READ);
  uint8_t *end = make_room(head, room);
  ssize_t got =
      source->seekable
          ? TEMP_FAILURE_RETRY(pread(source->fd, end, LESSER(room, source->size - head->size),
                                     (off_t)(source->offset + head->size)))
          : (ssize_t)source_read(source, end, room);
  if (got < 0)
    source_fail(source);
  head->size += (size_t)got;
  head->at_end = got == 0;
}

static void decode_more(Head *head) {
  DecodedChunk chunk = {.bytes = make_room(head, DECODED_ROOM)};
  decoder_start(head->source->decoder, &chunk, WAIT_FOR_SOME);
  decoder_finish(head->source, &chunk);
  head->size += chunk.size, head->stored_size += chunk.stored_size;
  head->at_end = chunk.last, head->trouble = chunk.trouble;
}

bool head_reach(Head *head, size_t size) {
  while (head->size < size && !head->at_end)
    (head->source->decoder ? decode_more : read_more)(head);
  if (head->size < size && head->trouble)
    fatal("%s", head->trouble);
  return head->size >= size;
}

bool head_has(Head *head, size_t offset, const char *text) {
  for (; *text; text++, offset++)
    if (!head_reach(head, offset + 1) || head->bytes[offset] != (uint8_t)*text)
      return false;
  return true;
}

bool head_has_comment(Head *head, size_t offset) {
  const char *prefix = (const char *)head->comments.bytes;
  for (size_t at = 0; at < head->comments.size; at += strlen(prefix + at) + 1)
    if (head_has(head, offset, prefix + at))
      return true;
  return false;
}

Span head_keep(const Head *head, size_t start, size_t end) {
  size_t size = end - start;
  return span_of(memcpy(allocate(size, 1), head->bytes + start, size), size);
}

CsvState csv_next_of_any(const Dialect *dialect, CsvState state, uint8_t byte) {
  bool separates = byte && strchr(USUAL_SEPARATORS, byte);
  return csv_next(dialect, state, separates ? dialect->separator : byte);
}

HeadRecord head_record(Head *head, Place start, const Dialect *dialect, bool any_separator) {
  HeadRecord record = {.start = start, .next = start};
  CsvState state = CSV_START;
  size_t at = start.offset;
  for (; at < head->size || head_reach(head, at + 1); at++) {
    if (at - start.offset == MAX_TABLE_RECORD) {
      record.fault = FAULT_RECORD_TOO_LONG;
      break;
    }
    uint8_t byte = head->bytes[at];
    bool before_lf = byte == '\r' && dialect->ends_at_cr && head_has(head, at + 1, "\n");
    bool ends_line = csv_ends_record(dialect, byte, before_lf ? '\n' : 0);
    record.next.line += ends_line;
    if (ends_line && state != CSV_QUOTED) {
      record.next.offset = at + 1;
      record.content_end =
          start.offset + record_content(dialect, head_span(head, start.offset, at + 1)).size;
      return record;
    }
    if (dialect->quoting) {
      CsvState before = state;
      state =
          any_separator ? csv_next_of_any(dialect, state, byte) : csv_next(dialect, state, byte);
      if (csv_is_damage(before, state))
        record.fault = FAULT_TEXT_AFTER_QUOTE;
    }
  }
  if (!record.fault && state == CSV_QUOTED)
    record.fault = FAULT_UNCLOSED_QUOTE;
  record.next.offset = record.content_end = at;
  return record;
}

HeadRecord head_line(Head *head, Place start, const Dialect *dialect) {
  Dialect plain = *dialect;
  plain.quoting = false;
  return head_record(head, start, &plain, false);
}

Place head_skip_blank(Head *head, Place start, const Dialect *dialect) {
  for (;;) {
    HeadRecord line = head_line(head, start, dialect);
    if (!record_exists(&line) || trim_spaces(head_content(head, &line)).size)
      return start;
    start = line.next;
  }
}
