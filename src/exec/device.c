/* Opening the CPU's executor, and estimating whether a job repays the GPU's start. */
#include "exec/device.h"

#include "backend/cpu/cpu.h"
#include "base/fatal.h"
#include "base/limits.h"
#include "exec/card_memory.h"
#include "exec/gpu_library.h"
#include "exec/stats.h"

/* What cannot be known before the GPU has started, measured as docs/performance.md says. */
static const double COLD_START_SECONDS = 0.22, WARM_START_SECONDS = 0.001;
static const double BUS_BYTES_PER_SECOND = 40e9, CORE_READ_BYTES_PER_SECOND = 4e9;

/* How much longer than its start and its transfers the CPU must take, to cover handing over. */
static const double HANDOVER_MARGIN = 1.25;

/* An estimate. Each input takes a batch at least, so very small files are better on the CPU. */
static const double GPU_BATCH_SECONDS = 20e-6;

/* A thread of a GPU takes a whole record, so a batch lasts this long for each byte of one. */
static const double GPU_RECORD_BYTE_SECONDS = 0.15e-6;

/* Each column of results takes launches of its own. */
static const double GPU_COLUMN_SECONDS = 65e-6;

/* A GPU that spills takes as long as moving so many bytes, for each second that a core would. */
static const double SPILLING_BYTES = 3e9;

enum {
  SMALL_INPUT = 1 << 20,
  SMALL_INPUT_MEMORY = 1 << 30,
  LEAST_MEMORY = 64 << 10,
  READING_PART = 8,
  UNLIKELY_READING_PART = 64,
  ONE_STREAM_MEMORY = 64 << 20,
  OWN_MEMORY = 6 << 20, /* code, stacks and what malloc holds back */
  /* What each column read or written takes in the plan and in a worker, however few the rows. */
  COLUMN_MEMORY = 1200
};

static struct {
  const Resources *resources;
  uint64_t input_size;
  size_t input_count, record_size, output_columns, reading_memory;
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
  devices.output_columns = plan->output.column_count;
  size_t width_cost = (plan->input.columns.count + devices.output_columns) * COLUMN_MEMORY;
  size_t limit = resources->memory ? resources->memory : SIZE_MAX;
  limit -= LESSER(limit / 4, OWN_MEMORY);
  limit = GREATER(limit - LESSER(limit / 8 * 7, width_cost), LEAST_MEMORY);
  /* Asking the machine would take longer than a small job does. */
  Budget budget = input_size < SMALL_INPUT && !inputs_are_compressed(inputs)
                      ? (Budget){.size = LESSER(limit, SMALL_INPUT_MEMORY)}
                      : budget_of_host(limit);
  devices.resources = resources, devices.input_size = input_size;
  devices.input_count = inputs_count(inputs);
  devices.record_size = GREATER(inputs_usual_record(inputs), 1);
  devices.threads = resources->threads ? resources->threads : usable_cores();
  devices.threads = (unsigned)LESSER(devices.threads, budget.size / 4 / (width_cost + 1) + 1);
  devices.cpu = executor_prepare(false, devices.threads, &plan->input, budget.size);
  devices.cpu->budget = budget;
  host_fit_chunks(GREATER(budget.size / 64 / devices.cpu->worker_count, 4096));
  executor_start(devices.cpu, cpu_backend());
  reserve_for_reading(inputs);
}

Executor *cpu_executor(void) { return devices.cpu; }

static bool is_warm(void) { return gpu_library_is_warm(devices.resources->gpu_index); }

double gpu_start_seconds(void) { return is_warm() ? WARM_START_SECONDS : COLD_START_SECONDS; }

static GpuRequest request(void) {
  return (GpuRequest){devices.resources, devices.threads, host_budget()};
}

bool gpu_is_forced_in(void) { return size_setting("GFILTERS_EAGER_GPU", 0); }

/* The tests make the GPU pay from the Nth time of asking. */
static bool pretends_to_pay(Work work) {
  static size_t asked;
  return work.seconds > 0 && ++asked >= size_setting("GFILTERS_EAGER_GPU", 0);
}

static double cpu_seconds(Work work) { return work.seconds / devices.cpu->coordinator.threads; }

/* Once started, a GPU is as quick as the cores and the bus can feed it, unless records are long. */
static double gpu_byte_seconds(void) {
  double bus = gpu_bus_rate() ? gpu_bus_rate() : BUS_BYTES_PER_SECOND;
  double rate = LESSER(bus, devices.cpu->coordinator.threads * CORE_READ_BYTES_PER_SECOND);
  return GREATER(1 / rate, (double)devices.record_size * GPU_RECORD_BYTE_SECONDS / GPU_BATCH);
}

static double gpu_seconds(Work work) {
  return GREATER((double)work.bytes * gpu_byte_seconds(),
                 (double)devices.input_count * GPU_BATCH_SECONDS) +
         (double)devices.output_columns * GPU_COLUMN_SECONDS;
}

bool gpu_outpaces(double cost) {
  return gpu_is_forced_in() || cpu_seconds((Work){cost, 1}) > gpu_byte_seconds();
}

/* A small job should not have to ask whether the GPU is warm. */
static bool is_trifling(Work work) { return cpu_seconds(work) < WARM_START_SECONDS; }

/* If the CPU waits for so much of the start. */
static bool pays_after(double part_of_start, Work work) {
  if (gpu_is_forced_in())
    return pretends_to_pay(work);
  return !is_trifling(work) &&
         cpu_seconds(work) > part_of_start * gpu_start_seconds() + gpu_seconds(work);
}

/* If the CPU works on. */
static bool pays_meanwhile(Work work) {
  return !is_trifling(work) &&
         cpu_seconds(work) > HANDOVER_MARGIN * GREATER(gpu_start_seconds(), gpu_seconds(work));
}

bool gpu_may_join(void) {
  return devices.resources->device == DEVICE_AUTO && gpu_state() != GPU_TRIED && !gpu_if_ready();
}

bool gpu_might_pay(Work work) {
  return gpu_is_forced_in() ? work.seconds > 0 : pays_meanwhile(work);
}

bool gpu_start_ahead(void) {
  bool is_untried = gpu_state() == GPU_UNTRIED;
  if (is_untried)
    gpu_start_on_a_thread(request());
  return is_untried;
}

bool gpu_start_ahead_for(Work work) {
  return (gpu_is_forced_in() ? pretends_to_pay(work) : pays_meanwhile(work)) && gpu_start_ahead();
}

Executor *choose_executor(double seconds, uint64_t bytes) {
  Work work = {seconds, bytes};
  bool demanded = devices.resources->device == DEVICE_GPU;
  if (gpu_state() == GPU_UNTRIED && (demanded || (gpu_may_join() && pays_after(1, work)))) {
    stats_phase("start", 0);
    gpu_start(request());
    if (demanded && !gpu_if_ready())
      fatal("cannot use the GPU: %s; --device auto or cpu works without one", gpu_refusal());
  } else if (gpu_state() == GPU_STARTING && pays_after(0.5, work)) {
    stats_phase("start", 0);
    gpu_await_start();
  }
  Executor *gpu = gpu_if_ready();
  return gpu && (demanded || pays_after(0, work)) ? gpu : devices.cpu;
}

Executor *choose_stream_executor(double cost, unsigned crossings) {
  uint64_t size = devices.input_size == UNKNOWN_SIZE ? 0 : devices.input_size;
  Executor *executor = choose_executor(cost * (double)size, crossings * size);
  return cost ? executor : cpu_executor();
}

Executor *choose_first_executor(double cost, unsigned crossings) {
  bool is_timed_first =
      devices.resources->device == DEVICE_AUTO && (devices.input_size < SMALL_INPUT || !is_warm());
  return is_timed_first ? devices.cpu : choose_stream_executor(cost, crossings);
}

/* Many cores finish in the host's memory sooner than a GPU that must spill there. So the card's
 * size is found out, if it can be, before CUDA is started for nothing. */
Executor *choose_holding_executor(double cost, unsigned crossings, unsigned for_a_byte,
                                  size_t for_a_record) {
  if (!cost || devices.resources->device != DEVICE_AUTO ||
      devices.input_size >= budget_left(host_budget()) / 2)
    return choose_stream_executor(cost, crossings);
  uint64_t held =
      for_a_byte * devices.input_size + for_a_record * (devices.input_size / devices.record_size);
  if (gpu_may_join() && !card_may_hold(held))
    return NULL;
  Executor *executor = choose_stream_executor(cost, crossings);
  return executor == devices.cpu || held <= executor->budget.size ? executor : NULL;
}

Executor *choose_spilling_executor(double cost) {
  double seconds = cost * (double)devices.input_size;
  return choose_executor(seconds, (uint64_t)(SPILLING_BYTES * seconds));
}
