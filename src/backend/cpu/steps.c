/* A loop for each step, built once for any processor and once for those with AVX2. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/simd.h"
#include "base/threads.h"

typedef void Loop(const void *arguments, size_t begin, size_t end, StepThread *thread);

#define DEFINE_LOOP(name, target, Arguments, function)                                             \
  target static void name(const void *arguments, size_t begin, size_t end, StepThread *shared) {   \
    const Arguments job = *(const Arguments *)arguments;                                           \
    StepThread thread = *shared;                                                                   \
    for (size_t i = begin; i < end; i++)                                                           \
      function(&job, i, &thread);                                                                  \
    *shared = thread;                                                                              \
  }

ALL_STEPS(DEFINE_LOOPS)
static Loop *const LOOPS[STEP_COUNT][2] = {ALL_STEPS(NAME_LOOPS)};

typedef struct {
  Loop *loop;
  SimdLoop *simd;
  const void *arguments;
  size_t count, part_size;
  StepThread *step_threads;
} StepJob;

static void run_records(const StepJob *job, size_t next, size_t end, StepThread *thread) {
  for (size_t stint = MOST_SIMD_RECORDS; next < end;) {
    size_t stop = job->simd ? job->simd(job->arguments, next, end, thread) : next;
    stint = next_stint(stint, stop - next);
    next = job->simd ? LESSER(stop + stint, end) : end;
    job->loop(job->arguments, stop, next, thread);
  }
}

static bool run_part(void *context, size_t index, unsigned thread) {
  const StepJob *job = context;
  size_t begin = index * job->part_size;
  run_records(job, begin, LESSER(begin + job->part_size, job->count), &job->step_threads[thread]);
  return true;
}

StepThread *cpu_step_threads(Worker *worker, unsigned count) {
  Arena *call = &((CpuWorker *)worker->device)->call;
  arena_clear(call);
  StepThread *step_threads = arena_take(call, count * sizeof *step_threads);
  size_t size = worker->scratch_words * sizeof(uint32_t);
  for (unsigned i = 0; i < count; i++)
    step_threads[i] =
        (StepThread){.rules = worker->rules, .scratch = size ? arena_take(call, size) : NULL};
  return step_threads;
}

void cpu_tally(Worker *worker, const StepThread *step_threads, unsigned count) {
  Tally *total = &((CpuWorker *)worker->device)->tally;
  for (const StepThread *thread = step_threads; thread < step_threads + count; thread++) {
    total->fault = GREATER(total->fault, thread->tally.fault);
    total->flags |= thread->tally.flags;
    total->below = GREATER(total->below, thread->tally.below);
    total->above = GREATER(total->above, thread->tally.above);
    total->longest = GREATER(total->longest, thread->tally.longest);
  }
}

void cpu_each(Worker *worker, Step step, const void *arguments, size_t count) {
  unsigned threads = cpu_threads_for(worker, count);
  StepJob job = {.loop = LOOPS[step][cpu_simd() >= SIMD_AVX2],
                 .simd = simd_loop(step, arguments),
                 .arguments = arguments,
                 .count = count,
                 .part_size = threads == 1 ? count : count / threads / 8 + 1,
                 .step_threads = cpu_step_threads(worker, threads)};
  parallel_for(threads, part_count(count, job.part_size), run_part, &job);
  cpu_tally(worker, job.step_threads, threads);
}

typedef struct {
  uint32_t *values, *totals;
  size_t count;
  unsigned parts;
} Counting;

static void total_part(void *context, unsigned part) {
  Counting *job = context;
  uint32_t total = 0;
  size_t end = part_start(job->count, job->parts, part + 1);
  for (size_t i = part_start(job->count, job->parts, part); i < end; i++)
    total += job->values[i];
  job->totals[part] = total;
}

static void count_part(void *context, unsigned part) {
  Counting *job = context;
  uint32_t total = 0, *values = job->values;
  for (unsigned earlier = 0; earlier < part; earlier++)
    total += job->totals[earlier];
  size_t end = part_start(job->count, job->parts, part + 1);
  for (size_t i = part_start(job->count, job->parts, part); i < end; i++)
    values[i] = total += values[i];
}

uint32_t cpu_inclusive_sum(Worker *worker, uint32_t *values, size_t count) {
  Counting job = {values, NULL, count, cpu_threads_for(worker, count / 16)};
  job.totals = arena_take(&worker->scratch, job.parts * sizeof *job.totals);
  if (job.parts > 1)
    run_threads(job.parts - 1, total_part, &job);
  run_threads(job.parts, count_part, &job);
  return count ? values[count - 1] : 0;
}
