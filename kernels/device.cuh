/* What the files of the CUDA back end share. */
#pragma once

#include "backend/upkeep.h"

#include <cuda_runtime.h>

constexpr unsigned BLOCK = 256; /* threads */

/* Steps that have yet to be launched; see fuse.cu. */
struct WaitingSteps;
WaitingSteps *waiting_steps_open();
void waiting_steps_close(WaitingSteps *waiting);

/* Gives false, and does nothing, for a step that cannot wait. */
bool defer_step(Worker *worker, Step step, const void *arguments, size_t count);
void launch_waiting_steps(Worker *worker);

/* What a worker's kernels share. Steps add to one tally and empty the other, so that taking a
 * tally needs no launch. */
struct Shared {
  Tally tallies[2];
  uint32_t arrivals; /* see is_last_block */
};

/* What they tell the host, in pinned memory. */
struct Answers {
  Tally tally; /* stays empty until a step has found something */
  uint64_t words[5];
};

__host__ __device__ inline bool is_empty(const Tally &tally) {
  return !(tally.fault | tally.flags | tally.below | tally.above | tally.longest);
}

/* What a worker is on the GPU. */
struct DeviceWorker {
  cudaStream_t stream;
  unsigned stream_index;
  WaitingSteps *waiting;
  Shared *d_shared;
  Answers *answers;
  bool tally_index;
  bool is_busy; /* since the last wait */
};

/* Ends the process if a call failed. */
void check(cudaError_t status, const char *what);

/* Makes ours the calling thread's device. */
void use_device();

/* The worker's stream, for work that is about to be put on it. */
inline cudaStream_t stream_of(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  use_device();
  launch_waiting_steps(worker);
  device->is_busy = true;
  return device->stream;
}

/* The most blocks that the card runs at once. */
unsigned resident_blocks();

inline unsigned blocks_for(size_t threads) {
  return static_cast<unsigned>((threads + BLOCK - 1) / BLOCK);
}

template <typename T> T *take(Arena *arena, size_t count) {
  return static_cast<T *>(arena_take(arena, count * sizeof(T)));
}

template <typename T> T *take(Worker *worker, size_t count) {
  return take<T>(&worker->scratch, count);
}

/* The parts of the Backend and the Upkeep. */
void *gpu_reserve(size_t size);
void gpu_release(void *d_memory, size_t size);
size_t gpu_free_memory();
void gpu_trim();
void gpu_copy(Worker *worker, void *to, const void *from, size_t size);
void gpu_clear(Worker *worker, void *d_memory, size_t size);
void gpu_wait(Worker *worker);
void gpu_each(Worker *worker, Step step, const void *arguments, size_t count);
Bytes gpu_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                  Arena *arena, bool joined);
Boundaries gpu_find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *d_bytes,
                               size_t size, bool quoted);
void gpu_fold(Worker *worker, const Fold *fold);
uint32_t gpu_inclusive_sum(Worker *worker, uint32_t *d_values, size_t count);
void gpu_sort(Worker *worker, Item *d_items, size_t count);
void *gpu_sort_words(Worker *worker, void *d_words, void *d_spare, size_t count, unsigned size);

/* Whether memory came from gpu_reserve. */
bool gpu_owns(const void *memory);

/* Copies between places that kernels reach. */
void move_by_kernel(Worker *worker, void *to, const void *from, size_t size);

/* Where a kernel leaves one small value, which is there after a wait. */
template <typename T> T *answer_of(Worker *worker) {
  static_assert(sizeof(T) <= sizeof(Answers::words));
  return reinterpret_cast<T *>(static_cast<DeviceWorker *>(worker->device)->answers->words);
}

/* Waits for one small value. */
template <typename T> T fetch(Worker *worker, const T *d_value) {
  move_by_kernel(worker, answer_of<T>(worker), d_value, sizeof(T));
  gpu_wait(worker);
  return *answer_of<T>(worker);
}

/* Turns values into their inclusive sums, and waits for the last. */
template <typename T> T sum_in_place(Worker *worker, T *d_values, size_t count);

/* Makes CUB's two calls: one to size the temporary storage, which `arena` gives, and one to run. */
template <typename Call> void run_cub(Arena *arena, const char *what, Call call) {
  size_t size = 0;
  check(call(nullptr, size), what);
  check(call(arena_take(arena, size), size), what);
}

template <typename... Parameters, typename... Arguments>
void launch(Worker *worker, void (*kernel)(Parameters...), dim3 blocks, Arguments... arguments) {
  kernel<<<blocks, BLOCK, 0, stream_of(worker)>>>(arguments...);
  check(cudaGetLastError(), "starting a kernel");
}

__device__ inline size_t thread_index() {
  return static_cast<size_t>(blockIdx.x) * BLOCK + threadIdx.x;
}
