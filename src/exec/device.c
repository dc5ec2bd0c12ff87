/* Starting the GPU, and estimating whether a job repays that. */
#include "exec/device.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/sequencer.h"
#include "base/threads.h"
#include "exec/gpu_library.h"
#include "exec/stats.h"

#include <pthread.h>
#include <stdlib.h>

/* Measured as docs/performance.md says. */
static const double GPU_START_SECONDS = 0.32,
                    GPU_EXIT_SECONDS = 0.10; /* the first includes the second */
static const double BUS_BYTES_PER_SECOND = 35e9, CORE_READ_BYTES_PER_SECOND = 4e9;

/* An estimate. Each input takes a batch at least, so very small files are better on the CPU. */
static const double GPU_BATCH_SECONDS = 20e-6;

enum {
  SMALL_INPUT = 1 << 20,
  SMALL_INPUT_MEMORY = 1 << 30,
  LEAST_MEMORY = 64 << 10,
  READING_PART = 8,
  UNLIKELY_READING_PART = 64,
  ONE_STREAM_MEMORY = 64 << 20,
  LEAST_USEFUL_CARD = 512 << 20, /* with less free, batches are so small that the CPU is faster */
  OWN_MEMORY = 6 << 20,          /* code, stacks and what malloc holds back */
  /* What each column read or written takes in the plan and in a worker, however few the rows. */
  COLUMN_MEMORY = 1200
};

static struct {
  const Resources *resources;
  uint64_t input_size;
  size_t input_count, reading_memory;
  unsigned threads;
  Executor *cpu;
} devices;

/* Several compressed files can use all that they inflate to. One input needs only a little, and so
 * do those that may be compressed without a name that says so. */
static void reserve_for_reading(const Inputs *inputs) {
  size_t left = budget_left(host_budget()), size = LESSER(left / READING_PART, ONE_STREAM_MEMORY);
  if (!inputs_are_compressed(inputs))
    size = inputs_count(inputs) > 1 ? LESSER(size, left / UNLIKELY_READING_PART) : 0;
  else if (inputs_count(inputs) > 1)
    size += LESSER(left / READING_PART - size, devices.input_size);
  devices.reading_memory = budget_reserve(host_budget(), size) ? size : 0;
}

size_t memory_for_reading(void) { return devices.reading_memory; }

void devices_open(const Plan *plan) {
  const Resources *resources = &plan->resources;
  const Inputs *inputs = plan->input.inputs;
  uint64_t input_size = inputs_size(inputs);
  size_t width_cost =
      ((size_t)plan->input.columns.count + plan->output.column_count) * COLUMN_MEMORY;
  size_t limit = resources->memory ? resources->memory : SIZE_MAX;
  limit -= LESSER(limit / 4, OWN_MEMORY);
  limit = GREATER(limit - LESSER(limit / 8 * 7, width_cost), LEAST_MEMORY);
  /* Asking the machine would take longer than a small job does. */
  Budget budget = input_size < SMALL_INPUT && !inputs_are_compressed(inputs)
                      ? (Budget){.size = LESSER(limit, SMALL_INPUT_MEMORY)}
                      : budget_of_host(limit);
  devices.resources = resources, devices.input_size = input_size;
  devices.input_count = inputs_count(inputs);
  devices.threads = resources->threads ? resources->threads : usable_cores();
  devices.threads = (unsigned)LESSER(devices.threads, budget.size / 4 / (width_cost + 1) + 1);
  devices.cpu = executor_prepare(false, devices.threads, plan->input.record_size, budget.size);
  devices.cpu->budget = budget;
  host_fit_chunks(GREATER(budget.size / 64 / devices.cpu->worker_count, 4096));
  executor_start(devices.cpu, cpu_backend());
  reserve_for_reading(inputs);
}

Executor *cpu_executor(void) { return devices.cpu; }

static struct {
  enum { GPU_UNTRIED, GPU_STARTING, GPU_TRIED } state;
  Sequencer started; /* passes once it has been tried */
  Executor *prepared;
  const Backend *backend;
  const char *reason;
  Executor *_Atomic ready;
} gpu;

static void open_or_touch(void *context, unsigned index) {
  (void)context;
  if (index)
    executor_touch(gpu.prepared);
  else
    gpu.backend = gpu_library_open(devices.resources->gpu_index, &gpu.reason);
}

/* An integrated GPU fills the same memory as the host. */
static Budget budget_of_gpu(const Backend *backend) {
  if (backend->is_integrated)
    return budget_take(host_budget(), 2);
  return (Budget){.size = size_setting("GFILTERS_GPU_MEMORY", backend->free_memory / 8 * 7)};
}

static bool is_roomy(const Backend *backend) {
  return (backend->is_integrated ? budget_left(host_budget()) / 2 : backend->free_memory) >=
         LEAST_USEFUL_CARD;
}

static void *start_gpu(void *unused) {
  run_threads(2, open_or_touch, NULL);
  if (gpu.backend && (devices.resources->device == DEVICE_GPU || is_roomy(gpu.backend))) {
    gpu.prepared->budget = budget_of_gpu(gpu.backend);
    executor_start(gpu.prepared, gpu.backend);
    stats_device(gpu.backend->name);
    gpu.ready = gpu.prepared;
  } else {
    executor_abandon(gpu.prepared);
  }
  sequencer_pass(&gpu.started);
  return unused;
}

static void prepare_gpu(void) {
  /* Each connection adds to the start; workers overlap well enough on a few. */
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
  gpu.prepared = executor_prepare(true, devices.threads, 0, host_budget()->size);
  gpu.state = GPU_TRIED;
}

void gpu_start_ahead(void) {
  prepare_gpu();
  pthread_t starter;
  if (pthread_create(&starter, NULL, start_gpu, NULL))
    return;
  pthread_detach(starter);
  gpu.state = GPU_STARTING;
}

Executor *gpu_if_ready(void) { return gpu.ready; }

static bool pays(double seconds, uint64_t bytes, double start_seconds) {
  double cores = cpu_executor()->coordinator.threads;
  double rate = LESSER(BUS_BYTES_PER_SECOND, cores * CORE_READ_BYTES_PER_SECOND);
  /* To see the GPU join a small job, the tests make it pay from the Nth time of asking. */
  static size_t asked;
  size_t eager = size_setting("GFILTERS_EAGER_GPU", 0);
  if (eager)
    return seconds > 0 && ++asked >= eager;
  return seconds / cores > start_seconds + GREATER((double)bytes / rate,
                                                   (double)devices.input_count * GPU_BATCH_SECONDS);
}

bool may_prefer_cpu(const Executor *executor) {
  return executor != devices.cpu && devices.resources->device == DEVICE_AUTO;
}

bool gpu_may_join(void) {
  return devices.resources->device == DEVICE_AUTO && gpu.state == GPU_UNTRIED;
}

bool gpu_would_pay(double seconds, uint64_t bytes, bool start_is_hidden) {
  return gpu_may_join() &&
         pays(seconds, bytes, start_is_hidden ? GPU_EXIT_SECONDS : GPU_START_SECONDS);
}

Executor *choose_executor(double seconds, uint64_t bytes) {
  bool demanded = devices.resources->device == DEVICE_GPU;
  if (gpu.state == GPU_UNTRIED && (demanded || gpu_would_pay(seconds, bytes, false))) {
    stats_phase("start", 0);
    prepare_gpu();
    start_gpu(NULL);
    if (demanded && !gpu.ready)
      fatal("cannot use the GPU: %s; --device auto or cpu works without one", gpu.reason);
  }
  if (gpu.state == GPU_STARTING && pays(seconds, bytes, GPU_START_SECONDS / 2)) {
    sequencer_wait(&gpu.started, 1);
    gpu.state = GPU_TRIED;
  }
  return gpu.ready && (demanded || pays(seconds, bytes, 0)) ? gpu.ready : cpu_executor();
}

Executor *choose_stream_executor(double cost, unsigned crossings) {
  uint64_t size = devices.input_size == UNKNOWN_SIZE ? 0 : devices.input_size;
  Executor *executor = choose_executor(cost * (double)size, crossings * size);
  return cost ? executor : cpu_executor();
}
