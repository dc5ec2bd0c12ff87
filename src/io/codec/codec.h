/* The libraries that decompress, behind one interface. A compressed file is a series of members
 * (zstd calls them frames), each of which is decoded on its own. */
#pragma once

#include "base/bytes.h"

/* What a codec has yet to read and to fill. */
typedef struct {
  const uint8_t *in;
  size_t in_size;
  uint8_t *out;
  size_t out_room;
} Flow;

enum { MAGIC_ROOM = 4 /* bytes that tell whether a member starts */ };

typedef struct {
  const char *name;
  /* Whether a member could start with these bytes, of which there are 1 to MAGIC_ROOM. */
  bool (*may_start)(const uint8_t *bytes, size_t size);
  size_t magic_size;
  void *(*create)(void);
  void (*destroy)(void *state);
  void (*begin_member)(void *state);
  /* Goes on until the input is used up, the output is full, or the member ends, which sets `ended`.
   * Gives NULL, or what is wrong with the data. */
  const char *(*decode)(void *state, Flow *flow, bool *ended);
} Codec;

extern const Codec GZIP_CODEC, ZSTD_CODEC;

/* BGZF is gzip whose members, called blocks, state their sizes and hold at most 64 KiB. */
enum { BGZF_HEADER_SIZE = 18, BGZF_BLOCK_ROOM = 64 << 10 };

/* The size of the block that has this header, or 0 if it is not that of a block. */
size_t bgzf_block_size(const uint8_t header[BGZF_HEADER_SIZE]);

/* What a whole block claims to hold. */
size_t bgzf_content_size(const uint8_t *block);

/* Fills `out` with just that. Gives NULL, or what is wrong with the block. */
const char *bgzf_inflate(const uint8_t *block, uint8_t *out);
