/* zstd, by libzstd. */
#include "io/codec/codec.h"

#include "base/fatal.h"

#include <zstd.h>
#include <zstd_errors.h>

/* pzstd starts its files with a skippable frame. */
static bool may_start(const uint8_t *bytes, size_t size) {
  return memcmp(bytes, "\x28\xb5\x2f\xfd", size) == 0 ||
         (bytes[0] >> 4 == 5 && memcmp(bytes + 1, "\x2a\x4d\x18", size - 1) == 0);
}

static void *create(void) {
  ZSTD_DCtx *context = ZSTD_createDCtx();
  if (!context)
    fatal("memory exhausted");
  return context;
}

static void destroy(void *state) { ZSTD_freeDCtx(state); }

static void begin_member(void *state) { ZSTD_DCtx_reset(state, ZSTD_reset_session_only); }

static size_t step(void *state, Flow *flow, size_t in_size, size_t out_room) {
  ZSTD_inBuffer in = {flow->in, in_size, 0};
  ZSTD_outBuffer out = {flow->out, out_room, 0};
  size_t status = ZSTD_decompressStream(state, &out, &in);
  *flow = (Flow){flow->in + in.pos, flow->in_size - in.pos, flow->out + out.pos,
                 flow->out_room - out.pos};
  return status;
}

static const char *trouble_of(size_t status) {
  switch (ZSTD_getErrorCode(status)) {
  case ZSTD_error_no_error:
    return NULL;
  case ZSTD_error_memory_allocation:
    fatal("memory exhausted");
  case ZSTD_error_checksum_wrong:
    return "a checksum does not match";
  case ZSTD_error_frameParameter_windowTooLarge:
    return "its window is over 128 MiB; pipe it through zstd -dc --long=31";
  default:
    return ZSTD_getErrorName(status);
  }
}

/* A call that fails does not say what it wrote. So each either reads or writes, and what comes out
 * before an error is the same however the input was divided. */
static const char *decode(void *state, Flow *flow, bool *ended) {
  size_t status;
  for (bool writes = true;; writes = !writes) {
    status = writes ? step(state, flow, 0, flow->out_room) : step(state, flow, flow->in_size, 0);
    if (!status || ZSTD_isError(status) || (writes && (!flow->in_size || !flow->out_room)))
      break;
  }
  *ended = status == 0;
  return trouble_of(status);
}

const Codec ZSTD_CODEC = {"zstd", may_start, 4, create, destroy, begin_member, decode};
