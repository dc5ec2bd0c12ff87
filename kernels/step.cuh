/* A GPU thread as a StepThread. */
#pragma once

#include "tiles.cuh"

/* What a kernel needs to make its threads. Its threads stride over the records. */
struct Grid {
  Shared *d_shared;
  Tally *answer;
  bool tally_index;
  FaultRules rules;
  uint32_t *d_scratch;
  size_t scratch_words;
  unsigned blocks;
};

void launch_step(Worker *worker, Step step, const void *arguments, size_t count, Grid grid);

/* With so many words of scratch for each thread. */
inline Grid grid_for(Worker *worker, size_t count, FaultRules rules, size_t words) {
  constexpr size_t MAX_SCRATCH_WORDS = 8 << 20;
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  size_t blocks = LESSER(blocks_for(count), 4 * resident_blocks());
  if (words)
    blocks = LESSER(blocks, MAX_SCRATCH_WORDS / BLOCK / words + 1);
  return Grid{device->d_shared,
              &device->answers->tally,
              device->tally_index,
              rules,
              words ? take<uint32_t>(worker, blocks * BLOCK * words) : nullptr,
              words,
              static_cast<unsigned>(blocks)};
}

inline Grid grid_for(Worker *worker, size_t count) {
  return grid_for(worker, count, worker->rules, worker->scratch_words);
}

__device__ inline StepThread step_thread_of(const Grid &grid) {
  return StepThread{Tally{}, grid.rules, grid.d_scratch + thread_index() * grid.scratch_words,
                    nullptr};
}

/* Most threads find what others have, so each looks before it takes the cost of an atomic. */
__device__ inline void add_to_tally(Tally *total, const Tally &own) {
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

/* All threads end with this. Gives true in the last block, which tells the host the tally. */
__device__ inline bool finish_step(const Grid &grid, const Tally &own) {
  Tally *total = &grid.d_shared->tallies[grid.tally_index];
  add_to_tally(total, own);
  bool is_last = is_last_block(&grid.d_shared->arrivals);
  if (is_last && threadIdx.x == 0) {
    Tally found = {__ldcg(&total->fault), __ldcg(&total->flags), __ldcg(&total->below),
                   __ldcg(&total->above), __ldcg(&total->longest)};
    if (!is_empty(found))
      *grid.answer = found, grid.d_shared->tallies[!grid.tally_index] = Tally{};
  }
  return is_last;
}
