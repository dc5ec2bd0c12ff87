/* gzip and BGZF, by ISA-L. */
#include "io/codec/codec.h"

#include "base/fatal.h"

#include <isa-l/igzip_lib.h>
#include <stdlib.h>

enum { TRAILER_SIZE = 8 };

typedef struct {
  struct inflate_state inflate;
  /* isal_inflate would forget a header that arrives in several reads. */
  struct isal_gzip_header header;
  bool in_header;
} Gzip;

static bool may_start(const uint8_t *bytes, size_t size) {
  return memcmp(bytes, "\x1f\x8b", LESSER(size, 2)) == 0;
}

static void *create(void) { return allocate(1, sizeof(Gzip)); }

static void begin_member(void *state) {
  Gzip *gzip = state;
  isal_inflate_init(&gzip->inflate);
  gzip->inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
  gzip->header = (struct isal_gzip_header){0};
  gzip->in_header = true;
}

static const char *trouble_of(int status) {
  return status >= 0                         ? NULL
         : status == ISAL_INCORRECT_CHECKSUM ? "a checksum does not match"
                                             : "it is not valid deflate data";
}

static const char *decode(void *state, Flow *flow, bool *ended) {
  Gzip *gzip = state;
  struct inflate_state *inflate = &gzip->inflate;
  inflate->next_in = (uint8_t *)flow->in, inflate->avail_in = (uint32_t)flow->in_size;
  inflate->next_out = flow->out, inflate->avail_out = (uint32_t)flow->out_room;
  int status = gzip->in_header ? isal_read_gzip_header(inflate, &gzip->header) : ISAL_DECOMP_OK;
  gzip->in_header = status != ISAL_DECOMP_OK;
  if (!gzip->in_header)
    status = isal_inflate(inflate);
  *flow = (Flow){inflate->next_in, inflate->avail_in, inflate->next_out, inflate->avail_out};
  *ended = inflate->block_state == ISAL_BLOCK_FINISH;
  return trouble_of(status);
}

const Codec GZIP_CODEC = {"gzip", may_start, 2, create, free, begin_member, decode};

size_t bgzf_block_size(const uint8_t header[BGZF_HEADER_SIZE]) {
  size_t size = (size_t)(header[16] | header[17] << 8) + 1;
  bool is_block = !memcmp(header, "\x1f\x8b\x08\x04", 4) && !memcmp(header + 10, "\6\0BC\2\0", 6);
  return is_block && size >= BGZF_HEADER_SIZE + TRAILER_SIZE ? size : 0;
}

size_t bgzf_content_size(const uint8_t *block) {
  uint32_t size;
  memcpy(&size, block + bgzf_block_size(block) - sizeof size, sizeof size);
  return size;
}

const char *bgzf_inflate(const uint8_t *block, uint8_t *out) {
  struct inflate_state inflate;
  isal_inflate_init(&inflate);
  inflate.crc_flag = ISAL_GZIP_NO_HDR_VER;
  inflate.next_in = (uint8_t *)block + BGZF_HEADER_SIZE;
  inflate.avail_in = (uint32_t)(bgzf_block_size(block) - BGZF_HEADER_SIZE);
  inflate.next_out = out, inflate.avail_out = (uint32_t)bgzf_content_size(block);
  int status = isal_inflate_stateless(&inflate);
  if (status > 0 || (status == 0 && (inflate.avail_in || inflate.avail_out)))
    return "a block is not of the size that it states";
  return trouble_of(status);
}
