/* Device memory. cudaFree waits for every stream, so what is given back is kept for reuse, and is
 * only returned to the driver when the card is otherwise full, or on request. */
#include "device.cuh"

#include <map>
#include <mutex>
#include <utility>

namespace {

constexpr size_t ALIGNMENT = 512, LEAST_SLAB = 64 << 20, GREATEST_SLAB = 1 << 30;

/* One allocation of the driver's. */
struct Slab {
  size_t size;
  bool on_host;
};

std::mutex guard;
std::map<char *, Slab> slabs;
std::map<char *, size_t> gaps; /* the free parts of slabs */
size_t held;

/* CUDA loads a kernel when it is first run, into the card's own memory. This is given up for that
 * once the card is full; it is too small for a slab to take. */
constexpr size_t ROOM_FOR_CODE = LEAST_SLAB / 2;
void *d_room_for_code;

size_t aligned(size_t size) { return (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT; }

void return_empty_slabs() {
  for (auto slab = slabs.begin(); slab != slabs.end();) {
    auto gap = gaps.find(slab->first);
    if (gap == gaps.end() || gap->second != slab->second.size) {
      ++slab;
      continue;
    }
    check(slab->second.on_host ? cudaFreeHost(slab->first) : cudaFree(slab->first),
          "freeing memory");
    held -= slab->second.size;
    gaps.erase(gap);
    slab = slabs.erase(slab);
  }
}

bool try_device(void **d_memory, size_t size) {
  if (cudaMalloc(d_memory, size) == cudaSuccess)
    return true;
  cudaGetLastError();
  return false;
}

/* Kernels reach pinned host memory too, slowly; that beats failing when others fill the card. */
std::map<char *, size_t>::iterator add_slab(size_t needed) {
  use_device();
  Slab slab = {GREATER(needed, LESSER(GREATER(held, LEAST_SLAB), GREATEST_SLAB)), false};
  void *memory;
  if (slabs.empty() && !d_room_for_code && !try_device(&d_room_for_code, ROOM_FOR_CODE))
    d_room_for_code = nullptr;
  if (!try_device(&memory, slab.size)) {
    return_empty_slabs();
    slab.size = GREATER(needed, LEAST_SLAB);
    slab.on_host = !try_device(&memory, slab.size);
  }
  if (slab.on_host) {
    if (d_room_for_code)
      check(cudaFree(std::exchange(d_room_for_code, nullptr)), "freeing memory");
    check(cudaMallocHost(&memory, slab.size), "taking memory");
  }
  held += slab.size;
  slabs[static_cast<char *>(memory)] = slab;
  return gaps.emplace(static_cast<char *>(memory), slab.size).first;
}

/* Joins a gap to the next, unless that starts another slab. */
void join_next(std::map<char *, size_t>::iterator gap) {
  auto next = std::next(gap);
  if (next != gaps.end() && gap->first + gap->second == next->first && !slabs.count(next->first)) {
    gap->second += next->second;
    gaps.erase(next);
  }
}

} // namespace

void *gpu_reserve(size_t size) {
  size = aligned(size);
  std::lock_guard<std::mutex> lock(guard);
  auto best = gaps.end();
  for (auto gap = gaps.begin(); gap != gaps.end(); ++gap)
    if (gap->second >= size && (best == gaps.end() || gap->second < best->second))
      best = gap;
  if (best == gaps.end())
    best = add_slab(size);
  auto [d_memory, room] = *best;
  gaps.erase(best);
  if (room > size)
    gaps[d_memory + size] = room - size;
  return d_memory;
}

void gpu_release(void *d_memory, size_t size) {
  std::lock_guard<std::mutex> lock(guard);
  auto gap = gaps.emplace(static_cast<char *>(d_memory), aligned(size)).first;
  join_next(gap);
  if (gap != gaps.begin())
    join_next(std::prev(gap));
}

size_t gpu_free_memory() {
  use_device();
  std::lock_guard<std::mutex> lock(guard);
  size_t unused, total;
  check(cudaMemGetInfo(&unused, &total), "asking for the free memory");
  for (auto [start, size] : gaps)
    unused += std::prev(slabs.upper_bound(start))->second.on_host ? 0 : size;
  return unused;
}

void gpu_trim() {
  use_device();
  std::lock_guard<std::mutex> lock(guard);
  return_empty_slabs();
}

bool gpu_owns(const void *memory) {
  char *address = static_cast<char *>(const_cast<void *>(memory));
  std::lock_guard<std::mutex> lock(guard);
  auto slab = slabs.upper_bound(address);
  return slab != slabs.begin() && address < std::prev(slab)->first + std::prev(slab)->second.size;
}
