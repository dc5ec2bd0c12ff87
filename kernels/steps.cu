/* A kernel for each step. */
#include "step.cuh"

#include <cub/device/device_scan.cuh>

namespace {

#define DEFINE_KERNEL(Arguments, function)                                                         \
  __global__ void __launch_bounds__(BLOCK)                                                         \
      function##_kernel(const __grid_constant__ Arguments job, size_t count, Crew crew) {          \
    Worker worker = worker_of(crew);                                                               \
    for (size_t i = thread_index(); i < count; i += static_cast<size_t>(gridDim.x) * BLOCK)        \
      function(&job, i, &worker);                                                                  \
    add_to_tally(crew, worker.tally);                                                              \
  }
ALL_STEPS(DEFINE_KERNEL)

template <typename T> void sum_values(Lane *lane, T *d_values, size_t count) {
  run_cub(&lane->scratch, "summing", [&](void *d_storage, size_t &size) {
    return cub::DeviceScan::InclusiveSum(d_storage, size, d_values, static_cast<uint32_t>(count),
                                         stream_of(lane));
  });
}

} // namespace

void gpu_each(Lane *lane, Step step, const void *arguments, size_t count) {
  Crew crew = crew_for(lane, count);
  switch (step) {
#define LAUNCH(Arguments, function)                                                                \
  case STEP_##Arguments:                                                                           \
    return launch(lane, function##_kernel, crew.blocks,                                            \
                  *static_cast<const Arguments *>(arguments), count, crew);
    ALL_STEPS(LAUNCH)
  case STEP_COUNT:
    break;
  }
}

void sum_in_place(Lane *lane, uint32_t *d_values, size_t count) {
  sum_values(lane, d_values, count);
}
void sum_in_place(Lane *lane, uint64_t *d_values, size_t count) {
  sum_values(lane, d_values, count);
}

uint32_t gpu_count_up(Lane *lane, uint32_t *d_values, size_t count) {
  if (!count)
    return 0;
  sum_in_place(lane, d_values, count);
  return fetch(lane, d_values + count - 1);
}
