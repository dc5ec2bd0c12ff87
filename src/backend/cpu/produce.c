/* A loop for each producer. Records are written straight into an arena's free room, and one that
 * does not fit is written again in more. */
#include "backend/cpu/cpu.h"
#include "backend/cpu/simd.h"
#include "base/threads.h"

/* Gives the first record that did not fit, or `end`, and in `wanted` that record's size. */
typedef size_t Loop(const void *arguments, size_t begin, size_t end, Sink *sink, StepThread *thread,
                    size_t *wanted);

#define DEFINE_LOOP(name, target, Arguments, function)                                             \
  target static size_t name(const void *arguments, size_t i, size_t end, Sink *shared_sink,        \
                            StepThread *shared, size_t *wanted) {                                  \
    const Arguments job = *(const Arguments *)arguments;                                           \
    StepThread thread = *shared;                                                                   \
    Sink sink = *shared_sink;                                                                      \
    for (; i < end; i++) {                                                                         \
      size_t start = sink.size;                                                                    \
      thread.place = sink.bytes + start;                                                           \
      function(&job, i, &sink, &thread);                                                           \
      if (UNLIKELY(sink.size > sink.room)) {                                                       \
        *wanted = sink.size - start;                                                               \
        sink.size = start;                                                                         \
        break;                                                                                     \
      }                                                                                            \
    }                                                                                              \
    *shared = thread, *shared_sink = sink;                                                         \
    return i;                                                                                      \
  }

ALL_PRODUCERS(DEFINE_LOOPS)
static Loop *const LOOPS[PRODUCER_COUNT][2] = {ALL_PRODUCERS(NAME_LOOPS)};

typedef struct {
  Producer producer;
  Loop *loop;
  const void *arguments;
  size_t count;
  bool joined;
  unsigned parts;
  StepThread *step_threads;
  Arena *arenas;
  Bytes *results;
} Production;

/* As a Loop. */
static size_t fill_sink(const Production *job, size_t next, size_t end, Sink *sink,
                        StepThread *thread, size_t *wanted) {
  for (size_t stint = MOST_SIMD_RECORDS, until = next; next == until && next < end;) {
    size_t stop = simd_produce(job->producer, job->arguments, next, end, sink);
    stint = next_stint(stint, stop - next), until = LESSER(stop + stint, end);
    next = job->loop(job->arguments, stop, until, sink, thread, wanted);
  }
  return next;
}

static void produce_part(void *context, unsigned part) {
  Production *job = context;
  Arena *arena = &job->arenas[part];
  size_t next = part_start(job->count, job->parts, part);
  size_t end = part_start(job->count, job->parts, part + 1), wanted = 1;
  Bytes done = {NULL, 0};
  do {
    size_t carried = job->joined ? done.size : 0;
    arena_make_room(arena, 2 * carried + wanted);
    if (carried)
      memcpy(arena->at, done.bytes, carried);
    Sink sink = {arena->at, carried, (size_t)(arena->end - arena->at)};
    next = fill_sink(job, next, end, &sink, &job->step_threads[part], &wanted);
    arena->at += sink.size;
    done = (Bytes){sink.bytes, done.size - carried + sink.size};
  } while (next < end);
  if (done.size)
    arena->at += LESSER(PADDING, arena->end - arena->at);
  job->results[part] = done;
}

Bytes cpu_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                  Arena *arena, bool joined) {
  Production job = {.producer = producer,
                    .loop = LOOPS[producer][cpu_simd() >= SIMD_AVX2],
                    .arguments = arguments,
                    .count = count,
                    .joined = joined,
                    .parts = joined ? 1 : cpu_threads_for(worker, count),
                    .arenas = arena};
  job.step_threads = cpu_step_threads(worker, job.parts);
  Arena *call = &((CpuWorker *)worker->device)->call;
  job.results = arena_take(call, job.parts * sizeof *job.results);
  if (job.parts > 1) {
    job.arenas = arena_take(call, job.parts * sizeof *job.arenas);
    for (unsigned part = 0; part < job.parts; part++)
      job.arenas[part] = (Arena){.memory = arena->memory};
  }
  run_threads(job.parts, produce_part, &job);
  cpu_tally(worker, job.step_threads, job.parts);
  Bytes result = {job.results[0].bytes, 0};
  for (unsigned part = 0; part < job.parts; part++) {
    result.size += job.results[part].size;
    if (job.parts > 1)
      arena_adopt(arena, &job.arenas[part]);
  }
  return result;
}
