/* The CPU's Backend, with its copying and the choice of instruction set. */
#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/threads.h"

#include <stdlib.h>

Simd cpu_simd(void) {
  static _Atomic int known = -1;
  if (known >= 0)
    return (Simd)known;
  Simd simd = SIMD_PORTABLE;
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2") &&
      __builtin_cpu_supports("pclmul"))
    simd = __builtin_cpu_supports("avx512vbmi2") ? SIMD_AVX512 : SIMD_AVX2;
#endif
  const char *wanted = getenv("GFILTERS_SIMD");
  if (wanted && !strcmp(wanted, "portable"))
    simd = SIMD_PORTABLE;
  else if (wanted && !strcmp(wanted, "avx2"))
    simd = LESSER(simd, SIMD_AVX2);
  known = (int)simd;
  return simd;
}

static void open_worker(Worker *worker) {
  CpuWorker *own = worker->device = allocate(1, sizeof *own);
  own->call.memory = &host_scratch_memory;
}

static void pin(void *host, size_t size) { (void)host, (void)size; }
static void wait_for_nothing(Worker *worker) { (void)worker; }

/* Without `from`, zeros are written. */
typedef struct {
  uint8_t *to;
  const uint8_t *from;
  size_t size;
  unsigned parts;
} Filling;

static void fill_part(void *context, unsigned part) {
  const Filling *job = context;
  size_t start = part_start(job->size, job->parts, part);
  size_t size = part_start(job->size, job->parts, part + 1) - start;
  if (job->from)
    memcpy(job->to + start, job->from + start, size);
  else
    memset(job->to + start, 0, size);
}

/* Threads help most with new memory, as each clears the pages that it touches. */
static void copy(Worker *worker, void *to, const void *from, size_t size) {
  Filling job = {to, from, size, (unsigned)LESSER(worker->threads, size / LARGE_PAGE / 2 + 1)};
  if (size)
    run_threads(job.parts, fill_part, &job);
}

static void clear(Worker *worker, void *memory, size_t size) { copy(worker, memory, NULL, size); }

static Tally take_tally(Worker *worker) {
  CpuWorker *own = worker->device;
  Tally tally = own->tally;
  own->tally = (Tally){0};
  return tally;
}

static const Backend backend = {
    .name = "cpu",
    .memory = &host_memory,
    .sort_overhead = 20,
    .open_worker = open_worker,
    .pin = pin,
    .copy = copy,
    .clear = clear,
    .take_tally = take_tally,
    .wait = wait_for_nothing,
    .find_boundaries = cpu_find_boundaries,
    .each = cpu_each,
    .produce = cpu_produce,
    .fold = cpu_fold,
    .inclusive_sum = cpu_inclusive_sum,
    .sort = cpu_sort,
    .sort_words = cpu_sort_words,
};

const Backend *cpu_backend(void) { return &backend; }
