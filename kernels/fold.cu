/* Folds a batch. A stable sort brings each group's records together, and a segmented scan runs over
 * them, so the time does not depend on how many groups there are or how skewed. A reduction by
 * groups needs no order, and is left to reduce.cu.
 *
 * The scan is written out here because CUB's applies its operator to uninitialised values, and
 * comparing picks follows their pointers. It has three kernels: each thread folds a few records and
 * its block scans those totals; one block scans the blocks' totals; each thread folds its records
 * again from the true prefix. A block takes one word or pick of the state. */
#include "fold.cuh"

#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>

namespace {

constexpr unsigned PER_THREAD = 8;

/* A launch takes more than a few slices only if they come to fewer blocks than this. */
constexpr unsigned ENOUGH_BLOCKS = 1024;

template <typename T> struct Total {
  T value;
  bool restarts; /* a segment begins within it */
};

template <typename T> struct Job {
  Fold fold;
  const uint32_t *d_groups, *d_rows; /* sorted by group; NULL with one group */
  Total<T> *d_threads;               /* the total of the threads before each in its block */
  Total<T> *d_blocks;
  unsigned blocks;
  Slices slices;

  /* The blocks that take the same records run together, so their writes meet in the cache. */
  __device__ unsigned slice_index() const { return blockIdx.x % slices.count; }
  __device__ const Slice &slice() const { return slices[slice_index()]; }
  __device__ size_t first_place() const {
    return (static_cast<size_t>(blockIdx.x / slices.count) * BLOCK + threadIdx.x) * PER_THREAD;
  }
  __device__ size_t block() const {
    return static_cast<size_t>(slice_index()) * blocks + blockIdx.x / slices.count;
  }
};

__device__ void absorb(const Slice &slice, uint64_t &state, uint64_t value) {
  state = fold_word(slice.part.op, state, value);
}

__device__ void absorb(const Slice &slice, Pick &state, const Pick &value) {
  if (pick_wins(slice.part.op, slice.part.style, &state, &value))
    state = value;
}

__device__ void read_value(const Slice &slice, size_t row, uint64_t &value) {
  value = part_word(&slice.part, slice.word, row);
}

__device__ void read_value(const Slice &slice, size_t row, Pick &value) {
  value = *part_pick(&slice.part, row);
}

template <typename T> struct Then {
  const Slice &slice;
  __device__ Total<T> operator()(Total<T> first, const Total<T> &second) const {
    if (second.restarts)
      return second;
    absorb(slice, first.value, second.value);
    return first;
  }
};

/* A thread's view of the records, by their place in the sorted order. */
template <typename T> struct Places {
  const Job<T> &job;
  const Slice &slice;

  __device__ size_t row(size_t place) const {
    return job.d_rows ? job.d_rows[place] : job.fold.backward ? job.fold.count - 1 - place : place;
  }
  __device__ uint32_t group(size_t place) const {
    return job.d_groups ? job.d_groups[place] : static_cast<uint32_t>(FIRST_GROUP);
  }
  __device__ bool resets(size_t place) const {
    return job.fold.resets && job.fold.resets[row(place)];
  }
  __device__ bool is_head(size_t place) const {
    return !place || group(place) != group(place - 1) || resets(place);
  }
  __device__ bool is_tail(size_t place) const {
    return place + 1 == job.fold.count || group(place) != group(place + 1);
  }
  __device__ T &at(uint64_t *d_words, size_t row) const {
    return *reinterpret_cast<T *>(d_words + row * job.fold.stride + slice.part.offset + slice.word);
  }
  __device__ T &state(size_t place) const { return at(job.fold.states, group(place)); }
  __device__ T &result(size_t place) const { return at(job.fold.results, row(place)); }
  __device__ void add(size_t place, T &total) const {
    T value;
    read_value(slice, row(place), value);
    absorb(slice, total, value);
  }
};

/* Where there are results, each segment's starting state is left in its first, since the last
 * kernel may have replaced the group's state before that segment's thread reads it. */
template <typename T>
__global__ void __launch_bounds__(BLOCK) total_threads(const __grid_constant__ Job<T> job) {
  const Slice &slice = job.slice();
  Places<T> places{job, slice};
  size_t first = job.first_place(), end = LESSER(first + PER_THREAD, job.fold.count);
  Total<T> total{}, before, whole;
  for (size_t place = first; place < end; place++) {
    if (places.is_head(place)) {
      total = {places.resets(place) ? places.at(job.fold.states, FRESH_ROW) : places.state(place),
               true};
      if (job.fold.results)
        places.result(place) = total.value;
    }
    places.add(place, total.value);
  }
  using Scan = cub::BlockScan<Total<T>, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).ExclusiveScan(total, before, Total<T>{}, Then<T>{slice}, whole);
  size_t block = job.block();
  job.d_threads[block * BLOCK + threadIdx.x] = before;
  if (threadIdx.x == 0)
    job.d_blocks[block] = whole;
}

template <typename T>
__global__ void __launch_bounds__(BLOCK) scan_blocks(const __grid_constant__ Job<T> job) {
  Then<T> then{job.slice()};
  Total<T> *d_blocks = job.d_blocks + job.block();
  unsigned share = (job.blocks + BLOCK - 1) / BLOCK, first = threadIdx.x * share;
  unsigned end = LESSER(first + share, job.blocks);
  Total<T> total{};
  for (unsigned block = first; block < end; block++)
    total = then(total, d_blocks[block]);
  using Scan = cub::BlockScan<Total<T>, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ typename Scan::TempStorage storage;
  Scan(storage).ExclusiveScan(total, total, Total<T>{}, then);
  for (unsigned block = first; block < end; block++) {
    Total<T> own = d_blocks[block];
    d_blocks[block] = total;
    total = then(total, own);
  }
}

template <typename T>
__global__ void __launch_bounds__(BLOCK) write_states(const __grid_constant__ Job<T> job) {
  const Slice &slice = job.slice();
  Places<T> places{job, slice};
  bool has_results = job.fold.results;
  size_t first = job.first_place(), end = LESSER(first + PER_THREAD, job.fold.count);
  /* Without results, only groups that end here matter, and no other thread writes their states. */
  while (!has_results && end > first && !places.is_tail(end - 1))
    end--;
  if (end <= first)
    return;
  size_t block = job.block();
  T total = Then<T>{slice}(job.d_blocks[block], job.d_threads[block * BLOCK + threadIdx.x]).value;
  for (size_t place = first; place < end; place++) {
    if (places.is_head(place))
      total = has_results ? places.result(place) : places.state(place);
    if (has_results && slice.part.exclusive)
      places.result(place) = total;
    places.add(place, total);
    if (has_results && !slice.part.exclusive)
      places.result(place) = total;
    if (places.is_tail(place))
      places.state(place) = total;
  }
}

__global__ void number_rows(const __grid_constant__ Fold fold, uint32_t *d_groups,
                            uint32_t *d_rows) {
  size_t place = thread_index(), row = fold.backward ? fold.count - 1 - place : place;
  if (place < fold.count)
    d_groups[place] = fold.groups[row], d_rows[place] = static_cast<uint32_t>(row);
}

struct Order {
  const uint32_t *d_groups, *d_rows;
};

Order sort_by_group(Worker *worker, const Fold &fold) {
  size_t count = fold.count;
  cub::DoubleBuffer<uint32_t> groups(take<uint32_t>(worker, count), take<uint32_t>(worker, count));
  cub::DoubleBuffer<uint32_t> rows(take<uint32_t>(worker, count), take<uint32_t>(worker, count));
  launch(worker, number_rows, blocks_for(count), fold, groups.Current(), rows.Current());
  int bits = 64 - __builtin_clzll(fold.state_rows);
  run_cub(&worker->scratch, "sorting by group", [&](void *d_storage, size_t &size) {
    return cub::DeviceRadixSort::SortPairs(
        d_storage, size, groups, rows, static_cast<uint32_t>(count), 0, bits, stream_of(worker));
  });
  return Order{groups.Current(), rows.Current()};
}

/* Folds the parts whose values are of type T, several slices to a launch. */
template <typename T> void fold_parts(Worker *worker, const Fold &fold, Order order) {
  std::vector<Slice> slices = list_slices(fold, sizeof(T) == sizeof(uint64_t));
  if (slices.empty())
    return;
  Job<T> job = {fold, order.d_groups, order.d_rows};
  job.blocks = blocks_for((fold.count + PER_THREAD - 1) / PER_THREAD);
  size_t most = LESSER(GREATER(ENOUGH_BLOCKS / job.blocks, FEW_SLICES), slices.size());
  job.d_blocks = take<Total<T>>(worker, most * job.blocks);
  job.d_threads = take<Total<T>>(worker, most * job.blocks * BLOCK);
  for_slices(worker, slices, most, [&](const Slices &some) {
    job.slices = some;
    launch(worker, total_threads<T>, job.blocks * some.count, job);
    launch(worker, scan_blocks<T>, some.count, job);
    launch(worker, write_states<T>, job.blocks * some.count, job);
  });
}

} // namespace

void gpu_fold(Worker *worker, const Fold *fold) {
  if (fold->groups && !fold->results)
    return reduce_by_group(worker, *fold);
  Order order = fold->groups ? sort_by_group(worker, *fold) : Order{};
  fold_parts<uint64_t>(worker, *fold, order);
  fold_parts<Pick>(worker, *fold, order);
}
