/* A back end for tests: the CPU's, posing as a GPU with memory of its own. That memory is
 * inaccessible while no call is under way, so an engine that reads it directly is killed.
 *
 *   FAKE_GPU_OPENED   a file that is created when opening begins
 *   FAKE_GPU_DELAY    milliseconds that opening takes
 *   FAKE_GPU_REFUSAL  the reason for which opening then fails
 *   FAKE_GPU_VERSION  added to the interface, as if this were another build
 *   FAKE_GPU_FREE     the bytes of memory that it reports free
 *   FAKE_GPU_SHARES   if 1, that memory is said to be the host's
 *   FAKE_GPU_FAIL_AT  the call, from 1, at which the device fails, and stays failed */
#include "backend/cpu/cpu.h"
#include "backend/upkeep.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LITTER = 0xa5, LITTERED_SIZE = 1 << 16 };
static const size_t ADDRESSES = (size_t)256 << 30; /* none is used twice */

static BackendRequest request;
static const Backend *cpu;
static size_t fail_at;
static uint8_t *device_memory;
static atomic_size_t reserved;

static size_t setting(const char *variable, size_t otherwise) {
  const char *text = getenv(variable);
  return text ? strtoull(text, NULL, 10) : otherwise;
}

static void count_call(int change) {
  static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;
  static int under_way;
  pthread_mutex_lock(&guard);
  if (!under_way || !(under_way + change))
    mprotect(device_memory, ADDRESSES, under_way ? PROT_NONE : PROT_READ | PROT_WRITE);
  under_way += change;
  pthread_mutex_unlock(&guard);
}

static void begin_call(void) {
  static atomic_size_t calls;
  if (++calls >= fail_at)
    request.fail("running a kernel", "the test device has failed");
  count_call(1);
}

static void end_call(void) { count_call(-1); }

/* Device memory does not come zeroed. */
static void *reserve(size_t size) {
  static atomic_size_t used;
  size_t page = (size_t)getpagesize(), start = atomic_fetch_add(&used, (size + page - 1) & -page);
  if (start + size > ADDRESSES)
    request.fail("taking memory", "out of addresses");
  begin_call();
  memset(device_memory + start, LITTER, LESSER(size, LITTERED_SIZE));
  end_call();
  reserved += size;
  return device_memory + start;
}

static void release(void *memory, size_t size) {
  madvise(memory, size, MADV_DONTNEED);
  reserved -= size;
}

static size_t free_memory(void) {
  size_t all = setting("FAKE_GPU_FREE", (size_t)4 << 30), used = reserved;
  return all - LESSER(used, all);
}

static void close_worker(Worker *worker) {
  arena_free(&((CpuWorker *)worker->device)->call);
  free(worker->device);
}

static void unpin(void *host) { (void)host; }
static void trim(void) {}

__attribute__((visibility("default")))
const Upkeep gfilters_upkeep = {close_worker, unpin, free_memory, trim};

#define FORWARD(name, parameters, arguments)                                                       \
  static void fake_##name parameters {                                                             \
    begin_call();                                                                                  \
    cpu->name arguments;                                                                           \
    end_call();                                                                                    \
  }
#define FORWARD_GIVING(Result, name, parameters, arguments)                                        \
  static Result fake_##name parameters {                                                           \
    begin_call();                                                                                  \
    Result result = cpu->name arguments;                                                           \
    end_call();                                                                                    \
    return result;                                                                                 \
  }

/* clang-format off */
FORWARD(copy, (Worker *worker, void *to, const void *from, size_t size), (worker, to, from, size))
FORWARD(clear, (Worker *worker, void *memory, size_t size), (worker, memory, size))
FORWARD(each, (Worker *worker, Step step, const void *job, size_t count), (worker, step, job, count))
FORWARD(fold, (Worker *worker, const Fold *fold), (worker, fold))
FORWARD(sort, (Worker *worker, Item *items, size_t count), (worker, items, count))
FORWARD_GIVING(Tally, take_tally, (Worker *worker), (worker))
FORWARD_GIVING(Boundaries, find_boundaries,
               (Worker *worker, const Dialect *dialect, const uint8_t *bytes, size_t size, bool quoted),
               (worker, dialect, bytes, size, quoted))
FORWARD_GIVING(Bytes, produce,
               (Worker *worker, Producer producer, const void *job, size_t count, Arena *to, bool joined),
               (worker, producer, job, count, to, joined))
FORWARD_GIVING(uint32_t, inclusive_sum, (Worker *worker, uint32_t *values, size_t count),
               (worker, values, count))
FORWARD_GIVING(void *, sort_words,
               (Worker *worker, void *words, void *spare, size_t count, unsigned size),
               (worker, words, spare, count, size))
/* clang-format on */

__attribute__((visibility("default"))) const Backend *
gfilters_open_backend(const BackendRequest *given, const char **reason) {
  static Backend backend;
  request = *given;
  const char *mark = getenv("FAKE_GPU_OPENED");
  if (mark)
    close(creat(mark, 0666));
  usleep((useconds_t)(1000 * setting("FAKE_GPU_DELAY", 0)));
  *reason = request.interface != BACKEND_INTERFACE + setting("FAKE_GPU_VERSION", 0)
                ? "the back-end library is of another version"
            : request.index ? "invalid device ordinal"
                            : getenv("FAKE_GPU_REFUSAL");
  if (*reason)
    return NULL;
  fail_at = setting("FAKE_GPU_FAIL_AT", SIZE_MAX);
  device_memory =
      mmap(NULL, ADDRESSES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (device_memory == MAP_FAILED)
    request.fail("opening", "out of addresses");
  static const Memory memory = {reserve, release, 64 << 10, 32 << 20, NULL, false};
  cpu = cpu_backend();
  backend = (Backend){.name = "test device",
                      .is_gpu = true,
                      .memory = &memory,
                      .free_memory = free_memory(),
                      .is_integrated = setting("FAKE_GPU_SHARES", 0),
                      .sort_overhead = 56,
                      .open_worker = cpu->open_worker,
                      .pin = cpu->pin,
                      .copy = fake_copy,
                      .clear = fake_clear,
                      .take_tally = fake_take_tally,
                      .wait = cpu->wait,
                      .find_boundaries = fake_find_boundaries,
                      .each = fake_each,
                      .produce = fake_produce,
                      .fold = fake_fold,
                      .inclusive_sum = fake_inclusive_sum,
                      .sort = fake_sort,
                      .sort_words = fake_sort_words};
  return &backend;
}
