/* Letting the last block of a kernel finish its work. A launch costs more than that work does, as
 * it must cross a bus that is full of input. */
#pragma once

#include "device.cuh"

#include <cub/block/block_scan.cuh>

/* All threads call this once, after their last write. The last block sees what all have written,
 * if it reads past its own cache. `d_arrivals` goes back to zero. */
__device__ inline bool is_last_block(uint32_t *d_arrivals) {
  __syncthreads();
  bool is_last = false;
  if (threadIdx.x == 0) {
    __threadfence();
    is_last = atomicInc(d_arrivals, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  return __syncthreads_or(is_last);
}

/* A tile is a value from each thread of a block. */
struct TileSums {
  uint64_t before, total;
};

__device__ inline TileSums sum_tile(uint64_t value) {
  using Scan = cub::BlockScan<uint64_t, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage storage;
  TileSums sums;
  Scan(storage).ExclusiveSum(value, sums.before, sums.total);
  __syncthreads();
  return sums;
}

/* For the last block. Turns the totals of `count` tiles into their starts, and gives their sum. */
__device__ inline uint64_t find_tile_starts(uint64_t *d_tiles, size_t count) {
  constexpr unsigned PER_THREAD = 4;
  uint64_t total = 0;
  for (size_t round = 0; round < count; round += BLOCK * PER_THREAD) {
    size_t first = round + threadIdx.x * PER_THREAD;
    uint64_t before[PER_THREAD + 1] = {0};
    for (unsigned k = 0; k < PER_THREAD; k++)
      before[k + 1] = before[k] + (first + k < count ? __ldcg(&d_tiles[first + k]) : 0);
    TileSums sums = sum_tile(before[PER_THREAD]);
    for (unsigned k = 0; k < PER_THREAD; k++)
      if (first + k < count)
        d_tiles[first + k] = total + sums.before + before[k];
    total += sums.total;
  }
  return total;
}
