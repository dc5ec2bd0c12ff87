/* Turns a compressed input into chunks of its content. */
#pragma once

#include "base/buffer.h"
#include "io/codec/codec.h"
#include "io/source.h"

enum {
  DECODED_ROOM = 256 << 10,
  DECODER_MEMORY = 4 << 20 /* about what one takes, with the usual window of zstd */
};

typedef struct {
  uint8_t *bytes; /* DECODED_ROOM of them, which the caller provides */
  size_t size;
  size_t stored_size;  /* of the input that it came from */
  Buffer blocks;       /* of BGZF, that decoder_finish has yet to inflate into `bytes` */
  bool paused;         /* it is short because a pipe has no more just now */
  bool last;           /* nothing follows */
  const char *trouble; /* a whole message, which holds once the bytes are used; implies `last` */
} DecodedChunk;

typedef struct Decoder Decoder;

/* The codec whose data starts with these bytes, or NULL. With fewer than its `magic_size`, that is
 * not yet certain. */
const Codec *codec_of_bytes(const uint8_t *bytes, size_t size);

/* The codec that a file's suffix names, or NULL. */
const Codec *codec_of_name(const char *name);

/* `first` is what has been read from the source already. */
Decoder *decoder_open(const Source *source, const Codec *codec, Span first);
void decoder_close(Decoder *decoder);

/* How long a pipe is waited for. */
typedef enum { WAIT_NEVER, WAIT_FOR_SOME, WAIT_FOR_ALL } Patience;

/* Starts the next chunk; one thread at a time. */
void decoder_start(Decoder *decoder, DecodedChunk *chunk, Patience patience);

/* Completes a chunk. Many threads may do so at once, which is how BGZF is inflated side by side. */
void decoder_finish(const Source *source, DecodedChunk *chunk);
