/* What the engine needs of a device. src/backend/cpu/ and kernels/ each fill in one Backend.
 * Meaning lives in src/record/; a back end only decides how records are visited. */
#pragma once

#include "base/arena.h"
#include "record/steps.h"

/* One thread's use of a device. Calls on a worker take effect in order, and may return before they
 * have; those that give a result have waited. Pointers are to the device's memory unless said. */
typedef struct Worker {
  const struct Backend *backend;
  unsigned threads;     /* that a call on the CPU may use */
  Arena scratch;        /* for the engine and the back end, until the engine clears it */
  size_t scratch_words; /* that a thread of the next step needs */
  FaultRules rules;     /* for the steps from now on */
  void *device;         /* the back end's own */
  /* The rest is for the callers; see backend/worker.h. */
  Arena host_scratch;    /* cleared with the scratch */
  unsigned index, peers; /* among its executor's workers, and how many they are */
  uint64_t fault;        /* the least code reported since it was last cleared */
  uint8_t *buffer;       /* host memory for input and output; pinned for a GPU */
  size_t buffer_size;
  size_t scratch_limit, scratch_charged; /* see worker_charge */
  bool may_refuse, has_refused;
} Worker;

typedef struct {
  const uint8_t *bytes;
  size_t size;
} Bytes;

typedef struct Backend {
  const char *name;
  bool is_gpu;
  const Memory *memory;
  size_t free_memory;   /* of a GPU, when it was opened */
  bool is_integrated;   /* a GPU whose memory is taken from the host's */
  size_t sort_overhead; /* the bytes that `sort` takes for each item while it runs */
  void (*open_worker)(Worker *worker);
  /* Makes host memory quick to copy from and to. */
  void (*pin)(void *host, size_t size);

  /* Either side may be host memory. A source there may change on return. */
  void (*copy)(Worker *worker, void *to, const void *from, size_t size);
  void (*clear)(Worker *worker, void *memory, size_t size);
  /* Waits, and gives and empties the tally of the steps run so far. */
  Tally (*take_tally)(Worker *worker);
  void (*wait)(Worker *worker);

  /* `bytes` are whole records, and one more byte may be read. Without `quoted`, none is a quote. */
  Boundaries (*find_boundaries)(Worker *worker, const Dialect *dialect, const uint8_t *bytes,
                                size_t size, bool quoted);
  /* `arguments` is in host memory. */
  void (*each)(Worker *worker, Step step, const void *arguments, size_t count);
  /* The records' bytes go to `arena`. If `joined`, they lie side by side and in order where the
   * result says, but may have moved from where their producer saw them; else only its size holds.
   * A producer may be run more than once for a record. */
  Bytes (*produce)(Worker *worker, Producer producer, const void *arguments, size_t count,
                   Arena *arena, bool joined);
  void (*fold)(Worker *worker, const Fold *fold);
  /* Turns values into their inclusive sums, and gives the last. */
  uint32_t (*inclusive_sum)(Worker *worker, uint32_t *values, size_t count);
  /* Stable. Fewer than 2^31 items. */
  void (*sort)(Worker *worker, Item *items, size_t count);
  /* Sorts unsigned words of 4 or 8 bytes. They end up in `words` or `spare`, whichever it gives. */
  void *(*sort_words)(Worker *worker, void *words, void *spare, size_t count, unsigned size);
} Backend;

/* What the back-end library exports, under this name. `fail` reports an error of the device and
 * does not return. Gives NULL and a reason if the device cannot be used. Should the device's memory
 * run out after that, as when others share the card, the library goes on in the host's. */
#define BACKEND_ENTRY "gfilters_open_backend"
typedef struct {
  size_t interface; /* BACKEND_INTERFACE, so that a library of another build is refused */
  int index;
  void (*fail)(const char *what, const char *why);
} BackendRequest;
typedef const Backend *OpenBackend(const BackendRequest *request, const char **reason);

#define ADD_SIZE(Arguments, function)                                                              \
  sizeof(Arguments) * (STEP_##Arguments + 1) + /* NOLINT(bugprone-macro-parentheses) */
#define BACKEND_INTERFACE                                                                          \
  (ALL_STEPS(ADD_SIZE) ALL_PRODUCERS(ADD_SIZE) sizeof(Backend) + sizeof(Worker))
