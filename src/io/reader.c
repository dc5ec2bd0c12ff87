#include "io/reader.h"

#include "base/fatal.h"
#include "io/cut.h"
#include "io/file.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { RELAY_AFTER = 4 << 20, SLICE = 512 << 10, PAUSE_NANOSECONDS = 200000 };

void reader_open(Reader *reader, Source *source, uint64_t first_sequence, Span last_line_end,
                 bool eager) {
  *reader = (Reader){.source = source,
                     .last_line_end = last_line_end,
                     .eager = eager,
                     .claiming = PTHREAD_MUTEX_INITIALIZER,
                     .sequence = first_sequence};
  if (!source->seekable && !source->at_end)
    reader->may_relay = pipe_widen(source->fd) >= PIPE_SIZE;
}

void reader_close(Reader *reader) {
  buffer_free(&reader->tail);
  if (reader->relay[1])
    close(reader->relay[0]), close(reader->relay[1]);
  source_close(reader->source, reader->bytes_read);
  reader->source = NULL;
}

bool reader_lags(const Reader *reader) {
  int ready = 0;
  return ioctl(reader->source->fd, FIONREAD, &ready) || ready >= PIPE_SIZE / 2;
}

static bool has_paused(const Source *source) {
  struct pollfd input = {.fd = source->fd, .events = POLLIN};
  return ppoll(&input, 1, &(struct timespec){.tv_nsec = PAUSE_NANOSECONDS}, NULL) == 0;
}

/* A pipe is locked while it is read, which holds up its writer. So once much has come, its pages
 * are first moved to a pipe of our own, and copied from there. */
static size_t read_some(Reader *reader, uint8_t *bytes, size_t room) {
  int *relay = reader->relay;
  if (reader->may_relay && !relay[1] && reader->bytes_read >= RELAY_AFTER)
    reader->may_relay = !pipe2(relay, O_CLOEXEC) && pipe_widen(relay[1]) >= PIPE_SIZE;
  ssize_t moved = reader->may_relay && relay[1]
                      ? splice(reader->source->fd, NULL, relay[1], NULL, room, 0)
                      : -1;
  if (moved < 0)
    return source_read(reader->source, bytes, room);
  for (ssize_t done = 0, got; done < moved; done += GREATER(got, 0))
    if ((got = read(relay[0], bytes + done, (size_t)(moved - done))) < 0 && errno != EINTR)
      source_fail(reader->source);
  return (size_t)moved;
}

static size_t read_on(Reader *reader, uint8_t *bytes, size_t room) {
  Source *source = reader->source;
  size_t size = LESSER(source->ahead.size, room);
  if (size) {
    memcpy(bytes, source->ahead.bytes, size);
    source->ahead = span_of(source->ahead.bytes + size, source->ahead.size - size);
  }
  while (size < room && !source->at_end && !(size && reader->eager && has_paused(source))) {
    size_t got = read_some(reader, bytes + size, room - size);
    source->at_end = !got;
    size += got;
  }
  reader->drained = source->at_end && !source->ahead.size;
  return size;
}

/* Gives the place of the tail with `size` bytes after it, and leaves the tail empty. */
static uint8_t *join_tail(Reader *reader, ReadBuffer *buffer, size_t size) {
  uint8_t *fresh = buffer->bytes + buffer->headroom, *start;
  if (reader->tail.size <= buffer->headroom) {
    start = fresh - reader->tail.size;
    if (reader->tail.size)
      memcpy(start, reader->tail.bytes, reader->tail.size);
  } else {
    buffer_append(&reader->tail, fresh, size);
    start = buffer->large = reader->tail.bytes;
    reader->tail = (Buffer){0};
  }
  reader->tail.size = 0;
  return start;
}

/* What was read for one claim. */
typedef struct {
  uint8_t *bytes;
  size_t size;
  bool last, quoted, is_cut;
  Cut cut;
} Reading;

static bool has_quote(const Source *source, const uint8_t *bytes, size_t size) {
  return source->dialect.quoting && memchr(bytes, '"', size);
}

/* Each slice is searched for quotes while it is still in the cache. */
static void read_at(const Source *source, Reading *reading, size_t room, uint64_t offset) {
  while (reading->size < room && !reading->last) {
    uint8_t *slice = reading->bytes + reading->size;
    ssize_t got = pread(source->fd, slice, LESSER(room - reading->size, SLICE),
                        (off_t)(offset + reading->size));
    if (got < 0 && errno != EINTR)
      source_fail(source);
    reading->last = got == 0;
    if (got > 0) {
      reading->quoted = reading->quoted || has_quote(source, slice, (size_t)got);
      reading->size += (size_t)got;
    }
  }
}

static void check_length(const Reader *reader) {
  const Source *source = reader->source;
  if (source->seekable && reader->bytes_read < source->size)
    fatal("%s: the file shrank while it was read", printable_name(source->name));
  if (source->exact_bytes != UNKNOWN_SIZE && reader->bytes_read != source->exact_bytes)
    fatal("%s: the NumPy header promises %llu bytes of data, but %llu follow",
          printable_name(source->name), (unsigned long long)source->exact_bytes,
          (unsigned long long)reader->bytes_read);
}

/* The size of the whole records in the tail and the reading. */
static size_t whole_records(Reader *reader, Reading *reading) {
  const Dialect *dialect = &reader->source->dialect;
  size_t before = reader->tail.size;
  if (dialect->form == FORM_BINARY)
    return (before + reading->size) / dialect->width * dialect->width;
  bool tail_is_whole = dialect->ends_at_cr && before && reader->state != CSV_QUOTED &&
                       reading->size && buffer_span(&reader->tail).bytes[before - 1] == '\r';
  if (!reading->is_cut)
    reading->cut = (reading->quoted ? cut_from : cut_plain)(dialect, reading->bytes, reading->size,
                                                            reader->state);
  reader->state = reading->cut.state;
  return reading->cut.end || tail_is_whole ? before + reading->cut.end : 0;
}

/* Makes a record of what follows the last line end, or says why it is none. */
static void end_input(const Reader *reader, uint8_t *bytes, Piece *piece) {
  const Dialect *dialect = &reader->source->dialect;
  size_t size = piece->size + piece->rest.size;
  if (piece->rest.size && (dialect->form == FORM_BINARY || reader->state == CSV_QUOTED)) {
    piece->fault = dialect->form == FORM_BINARY ? FAULT_PARTIAL_RECORD : FAULT_UNCLOSED_QUOTE;
    return;
  }
  if (piece->rest.size) {
    Span end = reader->last_line_end;
    if (dialect->form != FORM_LINES && bytes[size - 1] == '\r')
      end = span_of(&dialect->terminator, !dialect->ends_at_cr);
    memcpy(bytes + size, end.bytes, end.size);
    piece->size = size + end.size;
  }
  bytes[piece->size] = 0;
}

/* Runs in order. Gives false if the reading only lengthened the tail. */
static bool make_piece(Reader *reader, ReadBuffer *buffer, Reading *reading, Piece *piece) {
  reader->bytes_read += reading->size;
  size_t total = reader->tail.size + reading->size, whole = whole_records(reader, reading);
  size_t limit = reader->source->dialect.form == FORM_LINES ? MAX_LINE : MAX_TABLE_RECORD;
  bool quoted = reader->tail_quoted || reading->quoted, too_long = total - whole > limit;
  if (!whole && !reading->last && !too_long) {
    buffer_append(&reader->tail, reading->bytes, reading->size);
    reader->tail_quoted = quoted;
    return false;
  }
  uint8_t *bytes = join_tail(reader, buffer, reading->size);
  *piece = (Piece){.sequence = reader->sequence,
                   .bytes = bytes,
                   .size = whole,
                   .quoted = quoted,
                   .rest = span_of(bytes + whole, total - whole)};
  reader->ended = reading->last || too_long;
  if (too_long) {
    piece->fault = FAULT_RECORD_TOO_LONG;
  } else if (reading->last) {
    check_length(reader);
    end_input(reader, bytes, piece);
  } else {
    buffer_append(&reader->tail, piece->rest.bytes, piece->rest.size);
    reader->tail_quoted = quoted && memchr(piece->rest.bytes, '"', piece->rest.size);
  }
  reader->sequence += piece->size || piece->fault;
  return piece->size || piece->fault;
}

bool reader_next(Reader *reader, ReadBuffer *buffer, Piece *piece) {
  const Source *source = reader->source;
  size_t room = buffer->size - buffer->headroom;
  free(buffer->large);
  buffer->large = NULL;
  for (bool made = false; !made;) {
    Reading reading = {.bytes = buffer->bytes + buffer->headroom};
    pthread_mutex_lock(&reader->claiming);
    if (reader->ended || reader->drained) {
      pthread_mutex_unlock(&reader->claiming);
      return false;
    }
    uint64_t claim = reader->claims++, offset = source->offset + reader->claimed_bytes;
    reader->claimed_bytes += room;
    if (!source->seekable) {
      reading.size = read_on(reader, reading.bytes, room);
      reading.last = reader->drained;
    }
    pthread_mutex_unlock(&reader->claiming);
    if (source->seekable)
      read_at(source, &reading, room, offset);
    else
      reading.quoted = has_quote(source, reading.bytes, reading.size);
    reading.is_cut = reading.quoted &&
                     cut_by_context(&source->dialect, reading.bytes, reading.size, &reading.cut);
    sequencer_wait(&reader->cutting, claim);
    made = !reader->ended && make_piece(reader, buffer, &reading, piece);
    sequencer_pass(&reader->cutting);
  }
  return true;
}
