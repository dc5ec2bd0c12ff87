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

static double processor_seconds(const Outlook *outlook) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec / 1e9 - outlook->decoding_seconds;
}

static void start_timing(Handover *handover, const Outlook *outlook) {
  handover->bytes = outlook->bytes;
  handover->processor_seconds = processor_seconds(outlook), handover->wall_seconds = seconds_now();
}

static double measured_cost(const Handover *handover, const Outlook *outlook) {
  uint64_t timed = outlook->bytes - handover->bytes;
  return handover->bytes && timed
             ? (processor_seconds(outlook) - handover->processor_seconds) / (double)timed
             : outlook->costs->estimate;
}

/* As a sort does. A slow input does not hide such work. */
static bool works_mostly_later(const Outlook *outlook) { return outlook->costs->later_work > 1; }

/* What remains of a job on files, if a byte costs so much. */
static Work work_left(const Outlook *outlook, double cost) {
  uint64_t size = outlook->size, left = size - LESSER(outlook->bytes, size);
  return (Work){cost * ((double)left + outlook->costs->later_work * (double)size),
                left + (outlook->writes || works_mostly_later(outlook) ? size : 0)};
}

static bool gpu_is_chosen(const Outlook *outlook, double cost) {
  Work work = work_left(outlook, cost);
  bool is_chosen = choose_executor(work.seconds, work.bytes) != cpu_executor();
  stats_phase("read", outlook->size);
  return is_chosen;
}

/* The CPU works on while the GPU starts, unless all that it makes would have to be moved. */
static void start_gpu_if_it_pays(Handover *handover, const Outlook *outlook, double cost) {
  if (outlook->costs->later_work || (handover->awaits_gpu && gpu_is_forced_in()))
    handover->awaits_gpu |= gpu_is_chosen(outlook, cost);
  else if (!handover->awaits_gpu)
    handover->awaits_gpu = gpu_start_ahead_for(work_left(outlook, cost));
}

static uint64_t consider_files(Handover *handover, const Outlook *outlook) {
  const Costs *costs = outlook->costs;
  const Executor *cpu = cpu_executor();
  uint64_t trial = (uint64_t)TRIAL_BATCHES * cpu->worker_count * cpu->batch_size;
  if (!outlook->bytes) {
    if (!costs->later_work)
      start_gpu_if_it_pays(handover, outlook, BEST_CASE * costs->estimate);
    return gpu_might_pay(work_left(outlook, costs->worst)) ? FIRST_BATCH_ONLY : trial;
  }
  if (outlook->bytes < trial) {
    if (costs->found)
      handover->awaits_gpu |= gpu_is_chosen(outlook, costs->found);
    return trial;
  }
  if (!gpu_might_pay(work_left(outlook, WORST_CASE * costs->estimate)))
    return UINT64_MAX;
  /* The first trial has warmed the workers up. */
  if (!handover->bytes)
    start_timing(handover, outlook);
  else if (outlook->bytes >= handover->bytes + trial)
    start_gpu_if_it_pays(handover, outlook, measured_cost(handover, outlook));
  return 2 * outlook->bytes;
}

/* Since the last time that this could be judged. */
static bool keeps_cores_busy(Handover *handover, const Outlook *outlook) {
  double elapsed = seconds_now() - handover->wall_seconds;
  bool is_timed = handover->bytes;
  if (is_timed && elapsed < BUSY_TIME * gpu_start_seconds())
    return false;
  double work = processor_seconds(outlook) - handover->processor_seconds;
  start_timing(handover, outlook);
  return is_timed && work > BUSY_CORES * elapsed * cpu_executor()->coordinator.threads;
}

/* As much again is likely still to come as has come. */
static uint64_t consider_pipe(Handover *handover, const Outlook *outlook) {
  if (!gpu_outpaces(outlook->costs->estimate))
    return UINT64_MAX;
  Work so_far = {(double)outlook->bytes * outlook->costs->estimate, outlook->bytes};
  if (!handover->awaits_gpu && keeps_cores_busy(handover, outlook))
    handover->awaits_gpu = gpu_start_ahead();
  else if (!handover->awaits_gpu && (works_mostly_later(outlook) || gpu_is_forced_in()))
    handover->awaits_gpu = gpu_start_ahead_for(so_far);
  return handover->awaits_gpu
             ? UINT64_MAX
             : outlook->bytes + LESSER(RECONSIDER, 256 * cpu_executor()->batch_size);
}

uint64_t handover_consider(Handover *handover, const Outlook *outlook) {
  if (!outlook->costs->estimate || !gpu_may_join())
    return UINT64_MAX;
  return (outlook->size == UNKNOWN_SIZE ? consider_pipe : consider_files)(handover, outlook);
}

bool handover_is_due(Handover *handover, const Outlook *outlook) {
  if (!handover->awaits_gpu || !gpu_if_ready())
    return false;
  handover->awaits_gpu = false;
  return outlook->size == UNKNOWN_SIZE || outlook->costs->found ||
         gpu_is_chosen(outlook, measured_cost(handover, outlook));
}
