/* The container of a state file: a magic number, a version, and content in checksummed frames.
 * docs/state-format.md describes it. Every function ends the process on trouble. */
#pragma once

#include "io/source.h"
#include "io/writer.h"

enum { FRAME_ROOM = 64 << 10, STATE_VERSION = 2 /* the latest */ };

typedef struct {
  uint32_t size, checksum;
  uint8_t bytes[sizeof(uint32_t) + FRAME_ROOM + sizeof(uint32_t)];
} Frame;

typedef struct {
  Writer *writer;
  Frame frame;
} FrameWriter;

FrameWriter *frames_begin(Writer *writer, uint32_t version);
void frames_put(FrameWriter *frames, const void *bytes, size_t size);

/* Frees the writer too. */
void frames_end(FrameWriter *frames);

typedef struct {
  Source source;
  Frame frame;
  uint32_t version, taken;
} FrameReader;

/* Starts on the next container of the source. Gives false if the source has ended instead. */
bool frames_next(FrameReader *frames);

/* Content that has passed its checksum. Fills `room` unless the container ends first. */
size_t frames_get(FrameReader *frames, void *bytes, size_t room);

/* For content that passed its checksum and is wrong all the same. */
_Noreturn void frames_refuse(const FrameReader *frames);
