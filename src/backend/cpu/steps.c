/* A loop for each step, built once for any processor and once for those with AVX2. */
#include "backend/cpu/avx512.h"
#include "backend/cpu/cpu.h"
#include "base/threads.h"

#include <stdatomic.h>

typedef void Loop(const void *arguments, size_t begin, size_t end, Worker *worker);

#define DEFINE_LOOP(name, target, Arguments, function)                                             \
  target static void name(const void *arguments, size_t begin, size_t end, Worker *shared) {       \
    const Arguments job = *(const Arguments *)arguments;                                           \
    Worker worker = *shared;                                                                       \
    for (size_t i = begin; i < end; i++)                                                           \
      function(&job, i, &worker);                                                                  \
    *shared = worker;                                                                              \
  }
#define DEFINE_LOOPS(Arguments, function)                                                          \
  DEFINE_LOOP(function##_portable, , Arguments, function)                                          \
  DEFINE_LOOP(function##_avx2, FOR_AVX2, Arguments, function)
#define NAME_LOOPS(Arguments, function) {function##_portable, function##_avx2},

ALL_STEPS(DEFINE_LOOPS)
static Loop *const LOOPS[STEP_COUNT][2] = {ALL_STEPS(NAME_LOOPS)};

typedef struct {
  Loop *loop;
  ExpressLoop *express;
  const void *arguments;
  size_t count, share;
  atomic_size_t next;
  Worker *workers;
} Shares;

/* The step's own loop takes over where the express loop stops, for longer the more often it does.
 */
static void run_records(const Shares *shares, size_t next, size_t end, Worker *worker) {
  for (size_t stint = EXPRESS_RECORDS; next < end;) {
    size_t stop = shares->express ? shares->express(shares->arguments, next, end, worker) : next;
    stint = stop - next > 4 * stint ? EXPRESS_RECORDS : stop > next ? stint : 2 * stint;
    next = shares->express ? LESSER(stop + stint, end) : end;
    shares->loop(shares->arguments, stop, next, worker);
  }
}

static void run_shares(void *context, unsigned index) {
  Shares *shares = context;
  for (size_t begin; (begin = atomic_fetch_add(&shares->next, shares->share)) < shares->count;)
    run_records(shares, begin, LESSER(begin + shares->share, shares->count),
                &shares->workers[index]);
}

Worker *cpu_workers(Lane *lane, unsigned count) {
  Worker *workers = arena_take(&lane->scratch, count * sizeof *workers);
  for (unsigned i = 0; i < count; i++)
    workers[i] =
        (Worker){.scratch = arena_take(&lane->scratch, lane->scratch_words * sizeof(uint32_t))};
  return workers;
}

void cpu_tally(Lane *lane, const Worker *workers, unsigned count) {
  Tally *total = lane->device;
  for (const Worker *worker = workers; worker < workers + count; worker++) {
    total->fault = GREATER(total->fault, worker->tally.fault);
    total->flags |= worker->tally.flags;
    total->below = GREATER(total->below, worker->tally.below);
    total->above = GREATER(total->above, worker->tally.above);
  }
}

void cpu_each(Lane *lane, Step step, const void *arguments, size_t count) {
  unsigned threads = cpu_threads_for(lane, count);
  Shares shares = {.loop = LOOPS[step][cpu_simd() >= SIMD_AVX2],
                   .express = express_loop(step),
                   .arguments = arguments,
                   .count = count,
                   .share = threads == 1 ? count : count / threads / 8 + 1,
                   .workers = cpu_workers(lane, threads)};
  run_threads(threads, run_shares, &shares);
  cpu_tally(lane, shares.workers, threads);
}

typedef struct {
  uint32_t *values, *totals;
  size_t count;
  unsigned parts;
} Counting;

static void total_share(void *context, unsigned part) {
  Counting *job = context;
  uint32_t total = 0;
  size_t end = share_start(job->count, job->parts, part + 1);
  for (size_t i = share_start(job->count, job->parts, part); i < end; i++)
    total += job->values[i];
  job->totals[part] = total;
}

static void count_share(void *context, unsigned part) {
  Counting *job = context;
  uint32_t total = 0, *values = job->values;
  for (unsigned earlier = 0; earlier < part; earlier++)
    total += job->totals[earlier];
  size_t end = share_start(job->count, job->parts, part + 1);
  for (size_t i = share_start(job->count, job->parts, part); i < end; i++)
    values[i] = total += values[i];
}

uint32_t cpu_count_up(Lane *lane, uint32_t *values, size_t count) {
  Counting job = {values, NULL, count, cpu_threads_for(lane, count / 16)};
  job.totals = arena_take(&lane->scratch, job.parts * sizeof *job.totals);
  if (job.parts > 1)
    run_threads(job.parts - 1, total_share, &job);
  run_threads(job.parts, count_share, &job);
  return count ? values[count - 1] : 0;
}
