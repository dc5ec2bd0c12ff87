/* Opening the device, and its workers and copies. */
#include "device.cuh"

#include <algorithm>
#include <mutex>
#include <utility>
#include <vector>

namespace {

BackendRequest request;
unsigned block_slots;

__global__ void do_nothing() {}

/* The driver never gives back the memory of a stream. So workers share a few once there are many,
 * as in the keeper of gfilters-warm. */
struct SharedStream {
  cudaStream_t stream;
  unsigned workers;
};

std::mutex workers_guard;
SharedStream streams[MOST_STREAMS];
std::vector<Answers *> spare_answers;

/* On a card that has filled, the default stream serves. */
unsigned take_stream() {
  SharedStream *shared = std::min_element(
      streams, streams + MOST_STREAMS,
      [](const SharedStream &a, const SharedStream &b) { return a.workers < b.workers; });
  cudaStream_t stream = shared->stream;
  cudaError_t status =
      stream ? cudaSuccess : cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
  } else {
    check(status, "making a stream");
    shared->stream = stream;
  }
  shared->workers++;
  return static_cast<unsigned>(shared - streams);
}

/* One pinned allocation has the answers of many workers, as each costs a millisecond. */
Answers *take_answers() {
  constexpr size_t MANY = 1024;
  if (spare_answers.empty()) {
    Answers *pinned;
    check(cudaMallocHost(&pinned, MANY * sizeof *pinned), "pinning memory");
    for (size_t i = 0; i < MANY; i++)
      spare_answers.push_back(pinned + i);
  }
  Answers *answers = spare_answers.back();
  spare_answers.pop_back();
  *answers = Answers{};
  return answers;
}

void open_worker(Worker *worker) {
  use_device();
  DeviceWorker *device = new DeviceWorker{};
  worker->device = device;
  device->waiting = waiting_steps_open();
  device->d_shared = static_cast<Shared *>(gpu_reserve(sizeof(Shared)));
  {
    std::lock_guard<std::mutex> lock(workers_guard);
    device->answers = take_answers();
    device->stream_index = take_stream();
    device->stream = streams[device->stream_index].stream;
  }
  gpu_clear(worker, device->d_shared, sizeof(Shared));
}

void close_worker(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  gpu_wait(worker);
  waiting_steps_close(device->waiting);
  gpu_release(device->d_shared, sizeof(Shared));
  std::lock_guard<std::mutex> lock(workers_guard);
  spare_answers.push_back(device->answers);
  streams[device->stream_index].workers--;
  delete device;
}

/* Copies work without it, only more slowly. */
void pin(void *host, size_t size) {
  use_device();
  if (cudaHostRegister(host, size, cudaHostRegisterDefault) != cudaSuccess)
    cudaGetLastError();
}

void unpin(void *host) {
  use_device();
  if (cudaHostUnregister(host) != cudaSuccess)
    cudaGetLastError();
}

Tally take_tally(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  gpu_wait(worker);
  Tally tally = std::exchange(device->answers->tally, Tally{});
  device->tally_index ^= !is_empty(tally);
  return tally;
}

/* Less than this, and a job would spend its time in the host's memory. */
constexpr size_t LEAST_FREE_MEMORY = 256 << 20;

const char *start(Backend *backend) {
  static cudaDeviceProp card;
  size_t total;
  cudaFuncAttributes attributes;
  cudaError_t status =
      cudaInitDevice(request.index, cudaDeviceScheduleYield, cudaInitDeviceFlagsAreValid);
  if (status == cudaSuccess)
    status = cudaSetDevice(request.index);
  if (status == cudaSuccess)
    status = cudaFuncGetAttributes(&attributes, do_nothing);
  if (status == cudaSuccess)
    status = cudaGetDeviceProperties(&card, request.index);
  if (status == cudaSuccess)
    status = cudaMemGetInfo(&backend->free_memory, &total);
  if (status == cudaErrorInsufficientDriver)
    return "there is no NVIDIA driver, or it is too old for this build's CUDA";
  if (status != cudaSuccess)
    return cudaGetErrorString(status);
  backend->name = card.name;
  backend->is_integrated = card.integrated;
  block_slots = card.multiProcessorCount * (card.maxThreadsPerMultiProcessor / BLOCK);
  return backend->free_memory < LEAST_FREE_MEMORY ? "its memory is full" : nullptr;
}

} // namespace

void check(cudaError_t status, const char *what) {
  if (status != cudaSuccess)
    request.fail(what, cudaGetErrorString(status));
}

unsigned resident_blocks() { return block_slots; }

void use_device() {
  static thread_local bool chosen;
  if (!chosen)
    check(cudaSetDevice(request.index), "choosing the device");
  chosen = true;
}

void gpu_wait(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  launch_waiting_steps(worker);
  if (device->is_busy)
    check(cudaStreamSynchronize(device->stream), "running a kernel");
  device->is_busy = false;
}

extern "C" __attribute__((visibility("default")))
const Upkeep gfilters_upkeep = {close_worker, unpin, gpu_free_memory, gpu_trim};

extern "C" __attribute__((visibility("default"))) const Backend *
gfilters_open_backend(const BackendRequest *given, const char **reason) {
  static Backend backend;
  request = *given;
  *reason = request.interface == BACKEND_INTERFACE ? start(&backend)
                                                   : "the back-end library is of another version";
  backend.is_gpu = true;
  backend.sort_overhead = 56;
  static const Memory memory = {gpu_reserve, gpu_release, 1 << 20, 256 << 20, nullptr, false};
  backend.memory = &memory;
  backend.open_worker = open_worker;
  backend.pin = pin;
  backend.copy = gpu_copy;
  backend.clear = gpu_clear;
  backend.take_tally = take_tally;
  backend.wait = gpu_wait;
  backend.find_boundaries = gpu_find_boundaries;
  backend.each = gpu_each;
  backend.produce = gpu_produce;
  backend.fold = gpu_fold;
  backend.inclusive_sum = gpu_inclusive_sum;
  backend.sort = gpu_sort;
  backend.sort_words = gpu_sort_words;
  return *reason ? nullptr : &backend;
}
