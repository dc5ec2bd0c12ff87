/* A kernel for each step. */
#include "step.cuh"

#include <cub/device/device_scan.cuh>

namespace {

#define DEFINE_KERNEL(Arguments, function)                                                         \
  __global__ void __launch_bounds__(BLOCK)                                                         \
      function##_kernel(const __grid_constant__ Arguments job, size_t count, Grid grid) {          \
    StepThread thread = step_thread_of(grid);                                                      \
    for (size_t i = thread_index(); i < count; i += static_cast<size_t>(gridDim.x) * BLOCK)        \
      function(&job, i, &thread);                                                                  \
    finish_step(grid, thread.tally);                                                               \
  }
ALL_STEPS(DEFINE_KERNEL)

} // namespace

void launch_step(Worker *worker, Step step, const void *arguments, size_t count, Grid grid) {
  switch (step) {
#define LAUNCH(Arguments, function)                                                                \
  case STEP_##Arguments:                                                                           \
    return launch(worker, function##_kernel, grid.blocks,                                          \
                  *static_cast<const Arguments *>(arguments), count, grid);
    ALL_STEPS(LAUNCH)
  case STEP_COUNT:
    break;
  }
}

void gpu_each(Worker *worker, Step step, const void *arguments, size_t count) {
  if (!defer_step(worker, step, arguments, count))
    launch_step(worker, step, arguments, count, grid_for(worker, count));
}

template <typename T> T sum_in_place(Worker *worker, T *d_values, size_t count) {
  run_cub(&worker->scratch, "summing", [&](void *d_storage, size_t &size) {
    return cub::DeviceScan::InclusiveSum(d_storage, size, d_values, static_cast<uint32_t>(count),
                                         stream_of(worker));
  });
  return fetch(worker, d_values + count - 1);
}

template uint64_t sum_in_place(Worker *worker, uint64_t *d_values, size_t count);

uint32_t gpu_inclusive_sum(Worker *worker, uint32_t *d_values, size_t count) {
  return count ? sum_in_place(worker, d_values, count) : 0;
}
