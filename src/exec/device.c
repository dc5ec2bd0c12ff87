#include "exec/device.h"

#include "backend/cpu/cpu.h"
#include "base/budget.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "base/threads.h"
#include "exec/stats.h"

#include <dlfcn.h>
#include <libgen.h>
#include <linux/limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef BACKEND_DIR
#define BACKEND_DIR "../lib/gfilters"
#endif
#define BACKEND_FILE "gfilters-cuda.so"

/* Measured as docs/performance.md says. */
static const double GPU_START_SECONDS = 0.32,
                    GPU_EXIT_SECONDS = 0.10; /* the first includes the second */
static const double BUS_BYTES_PER_SECOND = 35e9, CORE_READ_BYTES_PER_SECOND = 4e9;

enum {
  SMALL_INPUT = 1 << 20,
  SMALL_INPUT_MEMORY = 1 << 30,
  LEAST_MEMORY = 64 << 10,
  LEAST_USEFUL_CARD = 512 << 20, /* with less free, batches are so small that the CPU is faster */
  OWN_MEMORY = 6 << 20           /* code, stacks and what malloc holds back */
};

static size_t memory_of_host(const Plan *plan) {
  static size_t memory;
  if (!memory) {
    /* Asking would take longer than such a job does. */
    bool small = inputs_size(plan->inputs) < SMALL_INPUT;
    memory = small ? SMALL_INPUT_MEMORY : budget_of_host(SIZE_MAX).size;
    if (plan->resources.memory)
      memory =
          LESSER(memory, plan->resources.memory - LESSER(plan->resources.memory / 4, OWN_MEMORY));
    memory = GREATER(memory, LEAST_MEMORY);
  }
  return memory;
}

Executor *cpu_executor(const Plan *plan) {
  static Executor *executor;
  if (!executor) {
    executor = executor_prepare(plan, false, memory_of_host(plan));
    host_fit_chunks(GREATER(memory_of_host(plan) / 64 / executor->worker_count, 4096));
    executor_start(executor, cpu_backend(), memory_of_host(plan));
  }
  return executor;
}

static void fail_on_gpu(const char *what, const char *why) { fatal("GPU: %s: %s", what, why); }

/* The library lies beside the commands in the build tree, and in BACKEND_DIR from them once they
 * are installed. */
static void *load_library(void) {
  const char *given = getenv("GFILTERS_BACKEND");
  if (given && *given)
    return dlopen(given, RTLD_NOW);
  char self[PATH_MAX] = "", path[2 * PATH_MAX];
  const char *directory =
      readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? dirname(self) : "";
  snprintf(path, sizeof path, "%s/" BACKEND_FILE, directory);
  if (access(path, F_OK))
    snprintf(path, sizeof path, "%s/" BACKEND_DIR "/" BACKEND_FILE, directory);
  return dlopen(path, RTLD_NOW);
}

static struct {
  enum { GPU_UNTRIED, GPU_STARTING, GPU_TRIED } state;
  Sequencer started; /* passes once it has been tried */
  Executor *prepared;
  const Backend *backend;
  const char *reason;
  Executor *_Atomic ready;
} gpu;

static void open_backend(void) {
  const Resources *resources = &gpu.prepared->plan->resources;
  void *library = load_library(), *entry = library ? dlsym(library, BACKEND_ENTRY) : NULL;
  if (!entry) {
    gpu.reason = printable_name(dlerror());
    return;
  }
  OpenBackend *open;
  memcpy(&open, &entry, sizeof open);
  BackendRequest request = {BACKEND_INTERFACE, resources->gpu_index, fail_on_gpu};
  gpu.backend = open(&request, &gpu.reason);
}

static void open_or_touch(void *context, unsigned index) {
  (void)context;
  if (index)
    executor_touch(gpu.prepared);
  else
    open_backend();
}

static void *start_gpu(void *unused) {
  run_threads(2, open_or_touch, NULL);
  bool demanded = gpu.prepared->plan->resources.device == DEVICE_GPU;
  if (gpu.backend && (demanded || gpu.backend->free_memory >= LEAST_USEFUL_CARD)) {
    size_t memory = size_setting("GFILTERS_GPU_MEMORY", gpu.backend->free_memory / 8 * 7);
    executor_start(gpu.prepared, gpu.backend, memory);
    stats_device(gpu.backend->name);
    gpu.ready = gpu.prepared;
  } else {
    executor_abandon(gpu.prepared);
  }
  sequencer_pass(&gpu.started);
  return unused;
}

static void prepare_gpu(const Plan *plan) {
  cpu_executor(plan);
  /* Each connection adds to the start; workers overlap well enough on a few. */
  setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", false);
  gpu.prepared = executor_prepare(plan, true, memory_of_host(plan));
  gpu.state = GPU_TRIED;
}

void gpu_start_ahead(const Plan *plan) {
  prepare_gpu(plan);
  pthread_t starter;
  if (pthread_create(&starter, NULL, start_gpu, NULL))
    return;
  pthread_detach(starter);
  gpu.state = GPU_STARTING;
}

Executor *gpu_if_ready(void) { return gpu.ready; }

static bool pays(const Plan *plan, double seconds, uint64_t bytes, double start_seconds) {
  double cores = cpu_executor(plan)->coordinator.threads;
  double rate = LESSER(BUS_BYTES_PER_SECOND, cores * CORE_READ_BYTES_PER_SECOND);
  /* To see the GPU join a small job, the tests make it pay from the Nth time of asking. */
  static size_t asked;
  size_t eager = size_setting("GFILTERS_EAGER_GPU", 0);
  if (eager)
    return seconds > 0 && ++asked >= eager;
  return seconds / cores > start_seconds + (double)bytes / rate;
}

bool gpu_may_join(const Plan *plan) {
  return plan->resources.device == DEVICE_AUTO && gpu.state == GPU_UNTRIED;
}

bool gpu_would_pay(const Plan *plan, double seconds, uint64_t bytes, bool start_is_hidden) {
  return gpu_may_join(plan) &&
         pays(plan, seconds, bytes, start_is_hidden ? GPU_EXIT_SECONDS : GPU_START_SECONDS);
}

Executor *choose_executor(const Plan *plan, double seconds, uint64_t bytes) {
  bool demanded = plan->resources.device == DEVICE_GPU;
  if (gpu.state == GPU_UNTRIED && (demanded || gpu_would_pay(plan, seconds, bytes, false))) {
    stats_phase("start", 0);
    prepare_gpu(plan);
    start_gpu(NULL);
    if (demanded && !gpu.ready)
      fatal("cannot use the GPU: %s; --device auto or cpu works without one", gpu.reason);
  }
  if (gpu.state == GPU_STARTING && pays(plan, seconds, bytes, GPU_START_SECONDS / 2)) {
    sequencer_wait(&gpu.started, 1);
    gpu.state = GPU_TRIED;
  }
  return gpu.ready && (demanded || pays(plan, seconds, bytes, 0)) ? gpu.ready : cpu_executor(plan);
}

Executor *choose_stream_executor(const Plan *plan, double cost, unsigned crossings) {
  uint64_t size = inputs_size(plan->inputs) == UNKNOWN_SIZE ? 0 : inputs_size(plan->inputs);
  Executor *executor = choose_executor(plan, cost * (double)size, crossings * size);
  return cost ? executor : cpu_executor(plan);
}
