/* Opening the device, and its workers and copies. */
#include "device.cuh"

namespace {

BackendRequest request;
unsigned block_slots;

__global__ void do_nothing() {}

void open_worker(Worker *worker) {
  use_device();
  /* One pinned allocation serves all workers, as each costs a millisecond. */
  constexpr unsigned MAX_WORKERS = 1024;
  static char *answers = [] {
    void *pinned;
    check(cudaMallocHost(&pinned, MAX_WORKERS * ANSWER_SIZE), "pinning memory");
    return static_cast<char *>(pinned);
  }();
  static DeviceWorker workers[MAX_WORKERS];
  static unsigned opened;
  unsigned index = __atomic_fetch_add(&opened, 1, __ATOMIC_RELAXED);
  check(index < MAX_WORKERS ? cudaSuccess : cudaErrorInvalidValue, "opening a worker");
  DeviceWorker *device = &workers[index];
  worker->device = device;
  device->answer = answers + index * ANSWER_SIZE;
  device->d_tally = static_cast<Tally *>(gpu_reserve(sizeof(Tally)));
  cudaError_t status = cudaStreamCreateWithFlags(&device->stream, cudaStreamNonBlocking);
  /* A stream takes memory, so on a card that has filled since the first worker, later ones share.
   */
  if (index && status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    device->stream = workers[0].stream;
  } else {
    check(status, "making a stream");
  }
  gpu_clear(worker, device->d_tally, sizeof(Tally));
}

/* Copies work without it, only more slowly. */
void pin(void *host, size_t size) {
  if (cudaHostRegister(host, size, cudaHostRegisterDefault) != cudaSuccess)
    cudaGetLastError();
}

__global__ void hand_over_tally(Tally *d_tally, Tally *answer) {
  if (threadIdx.x == 0)
    *answer = *d_tally, *d_tally = Tally{};
}

Tally take_tally(Worker *worker) {
  DeviceWorker *device = static_cast<DeviceWorker *>(worker->device);
  Tally *answer = static_cast<Tally *>(device->answer);
  *answer = Tally{};
  if (device->has_run)
    launch(worker, hand_over_tally, 1, device->d_tally, answer);
  device->has_run = false;
  gpu_wait(worker);
  return *answer;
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
  if (device->is_busy)
    check(cudaStreamSynchronize(device->stream), "running a kernel");
  device->is_busy = false;
}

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
