/* Copying and clearing. All streams share a few hardware queues, in which work that waits holds up
 * everything behind it. So no kernel is ever queued behind a large copy, nor a copy behind a
 * kernel: the worker waits on the host between them. And small copies are made by kernels, since
 * they would else wait for the large ones of other workers. */
#include "device.cuh"

namespace {

constexpr size_t SMALL_COPY = 2048;

struct Parcel {
  uint8_t bytes[SMALL_COPY];
};

__global__ void unpack(uint8_t *d_to, const __grid_constant__ Parcel parcel, size_t size) {
  for (size_t at = threadIdx.x; at < size; at += BLOCK)
    d_to[at] = parcel.bytes[at];
}

/* Without `from`, writes zeros. */
template <typename Unit> __global__ void move(Unit *to, const Unit *from, size_t count) {
  for (size_t i = thread_index(); i < count; i += static_cast<size_t>(gridDim.x) * BLOCK)
    to[i] = from ? from[i] : 0;
}

template <typename Unit> void launch_move(Worker *worker, void *to, const void *from, size_t size) {
  size_t count = size / sizeof(Unit);
  launch(worker, move<Unit>, LESSER(blocks_for(count), 4 * resident_blocks()),
         static_cast<Unit *>(to), static_cast<const Unit *>(from), count);
}

} // namespace

void move_by_kernel(Worker *worker, void *to, const void *from, size_t size) {
  bool in_words =
      (reinterpret_cast<uintptr_t>(to) | reinterpret_cast<uintptr_t>(from) | size) % 8 == 0;
  if (size)
    (in_words ? launch_move<uint64_t> : launch_move<uint8_t>)(worker, to, from, size);
}

void gpu_copy(Worker *worker, void *to, const void *from, size_t size) {
  if (!size)
    return;
  bool to_device = gpu_owns(to), from_device = gpu_owns(from);
  if (to_device && from_device) {
    move_by_kernel(worker, to, from, size);
  } else if (to_device && size <= SMALL_COPY) {
    Parcel parcel;
    memcpy(parcel.bytes, from, size);
    launch(worker, unpack, 1, static_cast<uint8_t *>(to), parcel, size);
  } else {
    gpu_wait(worker);
    check(cudaMemcpyAsync(to, from, size, cudaMemcpyDefault, stream_of(worker)), "copying");
    gpu_wait(worker);
  }
}

void gpu_clear(Worker *worker, void *d_memory, size_t size) {
  move_by_kernel(worker, d_memory, nullptr, size);
}
