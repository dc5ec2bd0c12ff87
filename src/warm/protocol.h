/* How a command uses the GPU that gfilters-warm's keeper holds. It connects, reads a Greeting, and
 * may then send a byte to be given a Seat. All else goes through the seat, until the socket closes.
 * The two sides are of one build and one user, so they trust each other. */
#pragma once

#include "backend/backend.h"
#include "warm/counter.h"
#include "warm/identity.h"

typedef struct {
  uint8_t *start;
  size_t size;
} Region;

static inline bool region_holds(Region region, const void *memory, size_t size) {
  size_t offset = (uintptr_t)memory - (uintptr_t)region.start;
  return offset < region.size && size <= region.size - offset;
}

typedef struct {
  Identity identity;
  /* All device memory has addresses within this. A command maps nothing there, and so can tell the
   * device's pointers from its own. */
  Region window;
  char name[256];
  bool is_integrated;
  size_t sort_overhead, least_chunk, greatest_chunk;
} Greeting;

typedef enum {
  /* On the first channel, which is no worker's. */
  CALL_OPEN_WORKER,
  CALL_RESERVE,
  CALL_RELEASE,
  /* On a worker's. */
  CALL_COPY,
  CALL_COPY_PARCEL,
  CALL_CLEAR,
  CALL_TAKE_TALLY,
  CALL_WAIT,
  CALL_FIND_BOUNDARIES,
  CALL_EACH,
  CALL_PRODUCE,
  CALL_ADD_FOLD_PARTS,
  CALL_FOLD,
  CALL_INCLUSIVE_SUM,
  CALL_SORT,
  CALL_SORT_WORDS
} CallKind;

/* The free end of a command's arena, lent to a call whose results are to lie there. It comes back
 * with the number of chunks that were added, which are listed on the channel's stage. */
typedef struct {
  uint8_t *at, *end;
  size_t reserved, added;
} ArenaLoan;

enum { PARCEL_SIZE = 2048, CHANNEL_DEPTH = 32, STAGE_SIZE = 256 << 10, SEAT_CHANNELS = 32 };

/* The parameters of one function of the Backend. Pointers are good in the keeper. */
typedef struct {
  CallKind kind;
  unsigned which; /* step, producer or channel; or the size of a word */
  bool flag;      /* `quoted` or `joined` */
  void *to;
  const void *from;
  size_t count; /* of bytes, records or parts */
  size_t scratch_words;
  FaultRules rules;
  ArenaLoan loans[2]; /* the scratch, and a producer's arena if that is another */
  unsigned loan_count;
} Request;

#define ARGUMENTS_MEMBER(Arguments, function) Arguments of_##function;
typedef struct {
  Request request;
  /* What the request has in host memory. */
  union {
    ALL_STEPS(ARGUMENTS_MEMBER)
    ALL_PRODUCERS(ARGUMENTS_MEMBER)
    Dialect dialect;
    Fold fold;
    uint8_t bytes[PARCEL_SIZE];
  } parcel;
  union {
    void *memory;
    Tally tally;
    Boundaries boundaries;
    Bytes bytes;
    uint32_t sum;
  } result;
} Call;
#undef ARGUMENTS_MEMBER

/* A queue of calls from one thread of the command to one of the keeper. */
typedef struct {
  Counter sent, done;
  _Atomic int core; /* on which the command's thread made its last call */
  Call calls[CHANNEL_DEPTH];
  /* Pinned room, for copies of other host memory than the buffers. */
  union {
    uint8_t bytes[STAGE_SIZE];
    Region chunks[STAGE_SIZE / sizeof(Region)];
  } stage;
} Channel;

/* The head of a file in memory that both sides map, and that the keeper has pinned. */
typedef struct {
  Region in_keeper;     /* the whole file */
  size_t free_memory;   /* of the card, for this command, when it came */
  _Atomic size_t share; /* of the card, for each command, now */
  Channel channels[SEAT_CHANNELS];
} Seat;

/* The rest of the file, from here, is for the workers' buffers. */
static inline size_t seat_head_size(void) { return whole_pages(sizeof(Seat)); }
