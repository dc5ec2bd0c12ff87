/* Walking the members of a compressed input. */
#include "io/codec/decoder.h"

#include "base/quote.h"

#include <stdlib.h>

enum { INPUT_ROOM = 2 * BGZF_BLOCK_ROOM };

struct Decoder {
  const Source *source;
  const Codec *codec;
  void *state;
  bool in_member;
  bool wants_input;    /* the codec has used all that it was given */
  bool needs_end_mark; /* BGZF ends with an empty block */
  bool input_ended;
  size_t at, size; /* of what is unused in `input` */
  uint8_t input[];
};

/* One call of decoder_start. */
typedef struct {
  Decoder *decoder;
  DecodedChunk *chunk;
  Patience patience;
} Filling;

const Codec *codec_of_bytes(const uint8_t *bytes, size_t size) {
  size = LESSER(size, MAGIC_ROOM);
  return GZIP_CODEC.may_start(bytes, size)   ? &GZIP_CODEC
         : ZSTD_CODEC.may_start(bytes, size) ? &ZSTD_CODEC
                                             : NULL;
}

const Codec *codec_of_name(const char *name) {
  const char *suffix = strrchr(name, '.');
  if (!suffix)
    return NULL;
  if (!strcasecmp(suffix, ".gz") || !strcasecmp(suffix, ".bgz"))
    return &GZIP_CODEC;
  return !strcasecmp(suffix, ".zst") || !strcasecmp(suffix, ".zstd") ? &ZSTD_CODEC : NULL;
}

Decoder *decoder_open(const Source *source, const Codec *codec, Span first) {
  Decoder *decoder = reallocate(NULL, sizeof *decoder + GREATER(first.size, INPUT_ROOM), 1);
  *decoder =
      (Decoder){.source = source, .codec = codec, .state = codec->create(), .size = first.size};
  memcpy(decoder->input, first.bytes, first.size);
  return decoder;
}

void decoder_close(Decoder *decoder) {
  decoder->codec->destroy(decoder->state);
  free(decoder);
}

static const char *message(const Source *source, const Codec *codec, const char *trouble) {
  return formatted("%s: the %s data %s", printable_name(source->name), codec->name, trouble);
}

static const char *damage(const Source *source, const Codec *codec, const char *trouble) {
  return message(source, codec, formatted("cannot be read: %s", trouble));
}

static _Noreturn void refuse(const Decoder *decoder, const char *trouble) {
  fatal("%s", message(decoder->source, decoder->codec, trouble));
}

/* Reads until `size` bytes are unused or the input ends. Gives false if it paused instead. */
static bool reach(const Filling *filling, size_t size) {
  Decoder *decoder = filling->decoder;
  while (decoder->size < size && !decoder->input_ended) {
    if (filling->patience < (filling->chunk->size ? WAIT_FOR_ALL : WAIT_FOR_SOME) &&
        source_has_paused(decoder->source)) {
      filling->chunk->paused = true;
      return false;
    }
    memmove(decoder->input, decoder->input + decoder->at, decoder->size);
    size_t got =
        source_read(decoder->source, decoder->input + decoder->size, INPUT_ROOM - decoder->size);
    decoder->at = 0, decoder->size += got, decoder->input_ended = !got;
  }
  return true;
}

static void use_input(const Filling *filling, size_t size) {
  filling->decoder->at += size, filling->decoder->size -= size;
  filling->chunk->stored_size += size;
}

/* Each of these takes one step, and says whether the chunk can take another. */
static bool continue_member(const Filling *filling) {
  Decoder *decoder = filling->decoder;
  DecodedChunk *chunk = filling->chunk;
  if (decoder->wants_input && !reach(filling, 1))
    return false;
  if (decoder->wants_input && !decoder->size)
    refuse(decoder, "is cut short");
  Flow flow = {decoder->input + decoder->at, decoder->size, chunk->bytes + chunk->size,
               DECODED_ROOM - chunk->size};
  bool ended;
  const char *trouble = decoder->codec->decode(decoder->state, &flow, &ended);
  use_input(filling, decoder->size - flow.in_size);
  chunk->size = DECODED_ROOM - flow.out_room;
  if (trouble)
    fatal("%s", damage(decoder->source, decoder->codec, trouble));
  decoder->in_member = !ended, decoder->wants_input = flow.out_room > 0;
  return flow.out_room > 0;
}

static bool open_member(const Filling *filling) {
  Decoder *decoder = filling->decoder;
  decoder->codec->begin_member(decoder->state);
  decoder->in_member = true, decoder->needs_end_mark = false;
  return !filling->chunk->blocks.size;
}

static bool gather_block(const Filling *filling, size_t size) {
  Decoder *decoder = filling->decoder;
  DecodedChunk *chunk = filling->chunk;
  if ((chunk->size && !chunk->blocks.size) || !reach(filling, size))
    return false;
  if (decoder->size < size)
    refuse(decoder, "is cut short");
  size_t content = bgzf_content_size(decoder->input + decoder->at);
  if (content > BGZF_BLOCK_ROOM)
    return open_member(filling);
  if (chunk->size + content > DECODED_ROOM || chunk->blocks.size + size > DECODED_ROOM)
    return false;
  buffer_append(&chunk->blocks, decoder->input + decoder->at, size);
  use_input(filling, size);
  chunk->size += content;
  decoder->needs_end_mark = content > 0;
  return true;
}

static bool next_member(const Filling *filling) {
  Decoder *decoder = filling->decoder;
  bool is_gzip = decoder->codec == &GZIP_CODEC;
  if (!reach(filling, is_gzip ? BGZF_HEADER_SIZE : MAGIC_ROOM))
    return false;
  const uint8_t *start = decoder->input + decoder->at;
  if (!decoder->size && decoder->needs_end_mark)
    refuse(decoder, "is cut short: BGZF's end mark is missing");
  filling->chunk->last = !decoder->size;
  if (!decoder->size)
    return false;
  if (!decoder->codec->may_start(start, LESSER(decoder->size, MAGIC_ROOM)))
    refuse(decoder, "is followed by other bytes");
  size_t block_size = is_gzip && decoder->size >= BGZF_HEADER_SIZE ? bgzf_block_size(start) : 0;
  return block_size ? gather_block(filling, block_size) : open_member(filling);
}

static void fill(void *context) {
  const Filling *filling = context;
  while ((filling->decoder->in_member ? continue_member : next_member)(filling))
    continue;
}

void decoder_start(Decoder *decoder, DecodedChunk *chunk, Patience patience) {
  *chunk = (DecodedChunk){.bytes = chunk->bytes};
  chunk->trouble = catch_fatal(fill, &(Filling){decoder, chunk, patience});
  chunk->last |= chunk->trouble != NULL;
}

void decoder_finish(const Source *source, DecodedChunk *chunk) {
  const uint8_t *blocks = chunk->blocks.bytes;
  for (size_t at = 0, size = 0; at < chunk->blocks.size; at += bgzf_block_size(blocks + at)) {
    const char *trouble = bgzf_inflate(blocks + at, chunk->bytes + size);
    if (trouble) {
      chunk->trouble = damage(source, &GZIP_CODEC, trouble);
      chunk->size = size, chunk->last = true;
      break;
    }
    size += bgzf_content_size(blocks + at);
  }
  buffer_free(&chunk->blocks);
}
