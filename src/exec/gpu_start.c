#include "exec/gpu_start.h"

#include "base/fatal.h"
#include "base/sequencer.h"
#include "base/teardown.h"
#include "exec/gpu_library.h"
#include "exec/progress.h"
#include "exec/stats.h"

#include <pthread.h>

/* With less free, batches are so small that the CPU is faster. */
enum { LEAST_USEFUL_CARD = 512 << 20 };

static struct {
  GpuRequest request;
  _Atomic GpuState state;
  Sequencer tried;
  bool is_warm;
  Executor *prepared, *_Atomic ready;
  const Backend *opened;
  const char *refusal;
  _Atomic double bus_rate;
  _Atomic size_t memory_in_use;
  _Atomic bool has_taken_half; /* of what was free on the card */
} gpu;

/* Leaving */

static void *reserve_and_count(size_t size) {
  gpu.memory_in_use += size;
  if (gpu.memory_in_use > gpu.opened->free_memory / 2)
    gpu.has_taken_half = true;
  return gpu.opened->memory->reserve(size);
}

static void release_and_count(void *memory, size_t size) {
  gpu.memory_in_use -= size;
  gpu.opened->memory->release(memory, size);
}

static const Backend *with_counted_memory(const Backend *opened) {
  static Backend backend;
  static Memory memory;
  backend = *opened, memory = *opened->memory;
  memory.reserve = reserve_and_count, memory.release = release_and_count;
  backend.memory = &memory;
  return &backend;
}

/* The driver takes a tenth of a second to clean up. The caller need not wait for that, unless its
 * next command could find the card still full. */
static void leave_cleaning_to_kernel(void) {
  if (!gpu.has_taken_half)
    close_after_exit("/dev/nvidia");
}

/* Starting */

static void open_or_touch(void *context, unsigned index) {
  (void)context;
  if (index)
    executor_touch(gpu.prepared);
  else
    gpu.opened = gpu_library_open(gpu.request.resources->gpu_index, &gpu.refusal);
}

/* An integrated GPU fills the same memory as the host. */
static Budget budget_of_gpu(const Backend *backend) {
  if (backend->is_integrated)
    return budget_take(gpu.request.host, 2);
  size_t given = size_setting("GFILTERS_GPU_MEMORY", 0);
  return given ? (Budget){.size = given}
               : (Budget){.size = backend->free_memory / 8 * 7, .scale = gpu_library_scale};
}

static bool is_roomy(const Backend *backend) {
  return (backend->is_integrated ? budget_left(gpu.request.host) / 2 : backend->free_memory) >=
         LEAST_USEFUL_CARD;
}

/* A card in a narrow slot or on a cable gets a tenth of what others do. The first copy is slow. */
static double measure_bus(Worker *worker) {
  void *memory = TAKE(worker, uint8_t, worker->buffer_size);
  double start = 0;
  for (int round = 0; round < 2; round++) {
    start = seconds_now();
    worker->backend->copy(worker, memory, worker->buffer, worker->buffer_size);
    worker->backend->wait(worker);
  }
  double rate = (double)worker->buffer_size / (seconds_now() - start);
  worker_clear(worker);
  return rate;
}

static void *start(void *unused) {
  bool is_demanded = gpu.request.resources->device == DEVICE_GPU;
  /* A warm GPU brings buffers of its own. */
  run_threads(gpu.is_warm ? 1 : 2, open_or_touch, NULL);
  if (gpu.opened && (is_demanded || is_roomy(gpu.opened))) {
    gpu.prepared->budget = budget_of_gpu(gpu.opened);
    executor_start(gpu.prepared, with_counted_memory(gpu.opened));
    if (!is_demanded && !gpu.is_warm)
      gpu.bus_rate = measure_bus(&gpu.prepared->coordinator);
    stats_device(gpu.opened->name);
    gpu.ready = gpu.prepared;
  } else {
    executor_abandon(gpu.prepared);
  }
  gpu.state = GPU_TRIED;
  sequencer_pass(&gpu.tried);
  return unused;
}

static void prepare(GpuRequest request) {
  gpu_library_prepare();
  gpu.request = request, gpu.is_warm = gpu_library_is_warm(request.resources->gpu_index);
  gpu.prepared = executor_prepare(true, request.threads, NULL, request.host->size);
  gpu.state = GPU_STARTING;
  before_exit(leave_cleaning_to_kernel);
}

void gpu_start(GpuRequest request) {
  prepare(request);
  start(NULL);
}

void gpu_start_on_a_thread(GpuRequest request) {
  prepare(request);
  pthread_t starter;
  if (pthread_create(&starter, NULL, start, NULL))
    start(NULL);
  else
    pthread_detach(starter);
}

void gpu_await_start(void) { sequencer_wait(&gpu.tried, 1); }

GpuState gpu_state(void) { return gpu.state; }
Executor *gpu_if_ready(void) { return gpu.ready; }
const char *gpu_refusal(void) { return gpu.refusal; }
double gpu_bus_rate(void) { return gpu.bus_rate; }
