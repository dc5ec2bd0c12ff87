#include "io/frames.h"

#include "base/quote.h"

#include <isa-l/crc.h>
#include <stdlib.h>

#define MAGIC "\211GFS\r\n\032\n"

enum { MAGIC_SIZE = 8, WORD = sizeof(uint32_t) };

/* From version 2 on, the checksums cover the version too. */
static uint32_t first_checksum(uint32_t version) {
  return version > 1 ? crc32_gzip_refl(0, (const uint8_t *)&version, WORD) : 0;
}

static void write_out(FrameWriter *frames, const void *bytes, size_t size) {
  writer_put(frames->writer, writer_next(frames->writer), bytes, size, true);
}

FrameWriter *frames_begin(Writer *writer, uint32_t version) {
  FrameWriter *frames = allocate(1, sizeof *frames);
  frames->writer = writer;
  frames->frame.checksum = first_checksum(version);
  write_out(frames, MAGIC, MAGIC_SIZE);
  write_out(frames, &version, WORD);
  return frames;
}

static void write_frame(FrameWriter *frames) {
  Frame *frame = &frames->frame;
  memcpy(frame->bytes, &frame->size, WORD);
  frame->checksum = crc32_gzip_refl(frame->checksum, frame->bytes, WORD + frame->size);
  memcpy(frame->bytes + WORD + frame->size, &frame->checksum, WORD);
  write_out(frames, frame->bytes, WORD + frame->size + WORD);
  frame->size = 0;
}

void frames_put(FrameWriter *frames, const void *bytes, size_t size) {
  Frame *frame = &frames->frame;
  for (size_t at = 0, part; at < size; at += part) {
    part = LESSER(size - at, FRAME_ROOM - frame->size);
    memcpy(frame->bytes + WORD + frame->size, (const uint8_t *)bytes + at, part);
    frame->size += (uint32_t)part;
    if (frame->size == FRAME_ROOM)
      write_frame(frames);
  }
}

void frames_end(FrameWriter *frames) {
  write_frame(frames);
  free(frames);
}

static _Noreturn void refuse(const FrameReader *frames, const char *trouble) {
  fatal("%s: %s", printable_name(frames->source.name), trouble);
}

void frames_refuse(const FrameReader *frames) { refuse(frames, "the state is damaged"); }

static size_t read_up_to(FrameReader *frames, void *bytes, size_t room) {
  size_t size = 0;
  for (size_t got = 1; got && size < room; size += got)
    got = source_read(&frames->source, (uint8_t *)bytes + size, room - size);
  return size;
}

static void read_exactly(FrameReader *frames, void *bytes, size_t size) {
  if (read_up_to(frames, bytes, size) < size)
    refuse(frames, "the state is truncated");
}

static void read_frame(FrameReader *frames) {
  Frame *frame = &frames->frame;
  read_exactly(frames, frame->bytes, WORD);
  memcpy(&frame->size, frame->bytes, WORD);
  if (frame->size > FRAME_ROOM)
    frames_refuse(frames);
  read_exactly(frames, frame->bytes + WORD, frame->size + WORD);
  frame->checksum = crc32_gzip_refl(frame->checksum, frame->bytes, WORD + frame->size);
  if (memcmp(&frame->checksum, frame->bytes + WORD + frame->size, WORD) != 0)
    refuse(frames, "the state is damaged: a checksum does not match");
  frames->taken = 0;
}

bool frames_next(FrameReader *frames) {
  uint8_t magic[MAGIC_SIZE];
  size_t size = read_up_to(frames, magic, sizeof magic);
  if (!size)
    return false;
  if (memcmp(magic, MAGIC, size) != 0)
    refuse(frames, "this is not state that --partial wrote");
  uint32_t version;
  read_exactly(frames, &version, WORD);
  if (version < 1 || version > STATE_VERSION)
    refuse(frames, formatted("the state is of version %u, and only versions 1 to %d can be read",
                             version, STATE_VERSION));
  frames->version = version;
  frames->frame.checksum = first_checksum(version);
  read_frame(frames);
  return true;
}

size_t frames_get(FrameReader *frames, void *bytes, size_t room) {
  const Frame *frame = &frames->frame;
  for (size_t size = 0;; read_frame(frames)) {
    size_t part = LESSER(room - size, frame->size - frames->taken);
    memcpy((uint8_t *)bytes + size, frame->bytes + WORD + frames->taken, part);
    size += part, frames->taken += (uint32_t)part;
    if (size == room || frame->size < FRAME_ROOM)
      return size;
  }
}
