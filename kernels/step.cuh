/* A GPU thread as a StepThread. */
#pragma once

#include "device.cuh"

/* What a kernel needs to make its threads. Its threads stride over the records. */
struct Grid {
  Tally *d_tally;
  FaultRules rules;
  uint32_t *d_scratch;
  size_t scratch_words;
  unsigned blocks;
};

inline unsigned blocks_to_stride(size_t count) {
  return LESSER(blocks_for(count), 4 * resident_blocks());
}

void launch_step(Worker *worker, Step step, const void *arguments, size_t count, Grid grid);

inline Grid grid_for(Worker *worker, size_t count) {
  constexpr size_t MAX_SCRATCH_WORDS = 8 << 20;
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  size_t words = worker->scratch_words, blocks = blocks_to_stride(count);
  if (words)
    blocks = LESSER(blocks, MAX_SCRATCH_WORDS / BLOCK / words + 1);
  device->has_run = true;
  return Grid{device->d_tally, worker->rules,
              words ? take<uint32_t>(worker, blocks * BLOCK * words) : nullptr, words,
              static_cast<unsigned>(blocks)};
}

__device__ inline StepThread step_thread_of(const Grid &grid) {
  return StepThread{Tally{}, grid.rules, grid.d_scratch + thread_index() * grid.scratch_words,
                    nullptr};
}

/* Most threads find what others have, so each looks before it takes the cost of an atomic. */
__device__ inline void add_to_tally(const Grid &grid, const Tally &own) {
  Tally *total = grid.d_tally;
  if (own.fault)
    atomicMax(reinterpret_cast<unsigned long long *>(&total->fault), own.fault);
  if (own.flags && own.flags & ~__ldcg(&total->flags))
    atomicOr(&total->flags, own.flags);
  if (own.below && own.below > __ldcg(&total->below))
    atomicMax(&total->below, own.below);
  if (own.above && own.above > __ldcg(&total->above))
    atomicMax(&total->above, own.above);
  if (own.longest && own.longest > __ldcg(&total->longest))
    atomicMax(&total->longest, own.longest);
}
