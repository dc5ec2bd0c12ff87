/* Data and processors differ too much for a fixed estimate, so the workers are timed. */
#include "exec/handover.h"

#include "exec/device.h"
#include "exec/progress.h"
#include "exec/stats.h"

#include <time.h>

enum {
  RECONSIDER = 64 << 20, /* bytes of a pipe between looks */
  TRIAL_BATCHES = 8,     /* for each worker, between the first looks at a file */
};

/* A job costs from this part of its estimate to that multiple. */
static const double BEST_CASE = 0.4, WORST_CASE = 16;

/* A pipe is worth a GPU once it has kept this part of the cores busy for that part of a start. */
static const double BUSY_CORES = 0.25, BUSY_TIME = 0.25;

/* Inflating is left out, since a GPU does not take it over. */
static double processor_seconds(const Stream *stream) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9 - reader_decoding_seconds(stream->reader);
}

static uint64_t input_size(const Stream *stream) { return inputs_size(stream->plan->input.inputs); }

static uint64_t bytes_left(const Stream *stream) {
  return input_size(stream) - LESSER(stream->bytes, input_size(stream));
}

/* As a sort does. A slow input does not hide such work. */
static bool works_mostly_later(const Stream *stream) { return stream->later_work > 1; }

/* What remains of a job on files, if a byte costs so much. */
static Work work_left(const Stream *stream, double cost) {
  uint64_t size = input_size(stream), left = bytes_left(stream);
  return (Work){cost * ((double)left + stream->later_work * (double)size),
                left + (stream->eager || works_mostly_later(stream) ? size : 0)};
}

static void start_timing(Stream *stream) {
  stream->timed_from.bytes = stream->bytes;
  stream->timed_from.seconds = processor_seconds(stream), stream->timed_from.clock = seconds_now();
}

static double measured_cost(const Stream *stream) {
  uint64_t timed = stream->bytes - stream->timed_from.bytes;
  return stream->timed_from.bytes && timed
             ? (processor_seconds(stream) - stream->timed_from.seconds) / (double)timed
             : stream->cost;
}

static void wait_for_gpu_if_it_pays(Stream *stream, Work work) {
  stream->awaits_gpu |= choose_executor(work.seconds, work.bytes) != cpu_executor();
  stats_phase("read", input_size(stream));
}

/* The CPU works on while the GPU starts, unless all that it makes would have to be moved. */
static void start_gpu_if_it_pays(Stream *stream, double cost) {
  if (stream->later_work || (stream->awaits_gpu && gpu_is_forced_in()))
    wait_for_gpu_if_it_pays(stream, work_left(stream, cost));
  else if (!stream->awaits_gpu)
    stream->awaits_gpu = gpu_start_ahead_for(work_left(stream, cost));
}

static uint64_t consider_files(Stream *stream, const Executor *executor) {
  uint64_t trial = (uint64_t)TRIAL_BATCHES * executor->worker_count * executor->batch_size;
  if (!stream->bytes) {
    if (!stream->later_work)
      start_gpu_if_it_pays(stream, BEST_CASE * stream->cost);
    return gpu_might_pay(work_left(stream, stream->worst_cost)) ? 1 : trial;
  }
  if (stream->bytes < trial) {
    if (stream->found_cost)
      wait_for_gpu_if_it_pays(stream, work_left(stream, stream->found_cost));
    return trial;
  }
  if (!gpu_might_pay(work_left(stream, WORST_CASE * stream->cost)))
    return UINT64_MAX;
  /* The first trial has warmed the workers up. */
  if (!stream->timed_from.bytes) {
    start_timing(stream);
  } else if (stream->bytes >= stream->timed_from.bytes + trial) {
    start_gpu_if_it_pays(stream, measured_cost(stream));
  }
  return 2 * stream->bytes;
}

/* Since the last time that this could be judged. */
static bool keeps_cores_busy(Stream *stream) {
  double now = seconds_now(), elapsed = now - stream->timed_from.clock;
  bool is_timed = stream->timed_from.bytes;
  if (is_timed && elapsed < BUSY_TIME * gpu_start_seconds())
    return false;
  double work = processor_seconds(stream) - stream->timed_from.seconds;
  start_timing(stream);
  return is_timed && work > BUSY_CORES * elapsed * cpu_executor()->coordinator.threads;
}

/* As much again is likely still to come as has come. */
static uint64_t consider_pipe(Stream *stream, const Executor *executor) {
  Work so_far = {(double)stream->bytes * stream->cost, stream->bytes};
  if (!stream->awaits_gpu && keeps_cores_busy(stream))
    stream->awaits_gpu = gpu_start_ahead();
  else if (!stream->awaits_gpu && (works_mostly_later(stream) || gpu_is_forced_in()))
    stream->awaits_gpu = gpu_start_ahead_for(so_far);
  return stream->awaits_gpu ? UINT64_MAX
                            : stream->bytes + LESSER(RECONSIDER, 256 * executor->batch_size);
}

uint64_t handover_consider(Stream *stream, const Executor *executor) {
  if (!stream->cost || executor != cpu_executor() || !gpu_may_join())
    return UINT64_MAX;
  return input_size(stream) == UNKNOWN_SIZE ? consider_pipe(stream, executor)
                                            : consider_files(stream, executor);
}

bool handover_is_due(Stream *stream) {
  if (!stream->awaits_gpu || !gpu_if_ready())
    return false;
  stream->awaits_gpu = false;
  if (input_size(stream) == UNKNOWN_SIZE || stream->found_cost)
    return true;
  Work left = work_left(stream, measured_cost(stream));
  return choose_executor(left.seconds, left.bytes) != cpu_executor();
}
