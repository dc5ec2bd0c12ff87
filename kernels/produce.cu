/* A kernel for each producer. It runs once to measure each record and, once the sizes have been
 * summed, again to write. A block's records are put together in shared memory where they fit, since
 * threads that write single bytes far apart would waste most of each transaction. */
#include "step.cuh"

namespace {

constexpr size_t MAX_STAGE = 47 << 10, LINE = sizeof(uint4);

/* Without `d_bytes` the records are measured, which fills in the rest. */
struct Production {
  size_t count;
  uint64_t *d_tiles; /* the start of each tile of records */
  uint64_t *d_ends;  /* of each record, from that start */
  uint64_t *size;    /* of all, for the host */
  uint8_t *d_bytes;
  size_t stage_size;
};

/* Writes bytes `start` to `end` from a stage in which each has the same place in its line. */
__device__ void write_stage(const uint8_t *stage, uint8_t *d_bytes, size_t start, size_t end) {
  size_t origin = start / LINE * LINE;
  for (size_t line = origin + threadIdx.x * LINE; line < end; line += BLOCK * LINE) {
    if (line >= start && line + LINE <= end)
      *reinterpret_cast<uint4 *>(d_bytes + line) =
          *reinterpret_cast<const uint4 *>(stage + (line - origin));
    else
      for (size_t at = GREATER(line, start); at < LESSER(line + LINE, end); at++)
        d_bytes[at] = stage[at - origin];
  }
}

__device__ void note_size(const Production &job, size_t i, size_t size) {
  TileSums sums = sum_tile(size);
  if (i < job.count)
    job.d_ends[i] = sums.before + size;
  if (threadIdx.x == 0)
    job.d_tiles[i / BLOCK] = sums.total;
}

template <typename Function>
__device__ __forceinline__ void produce(Production job, Grid grid, Function function) {
  extern __shared__ __align__(LINE) uint8_t stage[];
  StepThread thread = step_thread_of(grid);
  for (size_t first = static_cast<size_t>(blockIdx.x) * BLOCK; first < job.count;
       first += static_cast<size_t>(gridDim.x) * BLOCK) {
    size_t i = first + threadIdx.x, start = 0, end = 0;
    if (job.d_bytes) {
      start = job.d_tiles[first / BLOCK];
      end = start + job.d_ends[LESSER(first + BLOCK, job.count) - 1];
    }
    bool staged = job.d_bytes && end - start + LINE <= job.stage_size;
    Sink sink = {nullptr, 0, 0};
    if (i < job.count) {
      if (job.d_bytes) {
        size_t own = start + (threadIdx.x ? job.d_ends[i - 1] : 0);
        thread.place = job.d_bytes + own;
        sink.bytes = staged ? stage + (own - start / LINE * LINE) : job.d_bytes + own;
        sink.room = start + job.d_ends[i] - own;
      }
      function(i, &sink, &thread);
    }
    if (!job.d_bytes)
      note_size(job, i, sink.size);
    if (staged) {
      __syncthreads();
      write_stage(stage, job.d_bytes, start, end);
      __syncthreads();
    }
  }
  if (finish_step(grid, thread.tally) && !job.d_bytes) {
    uint64_t size = find_tile_starts(job.d_tiles, (job.count + BLOCK - 1) / BLOCK);
    if (threadIdx.x == 0)
      *job.size = size;
  }
}

#define DEFINE_KERNEL(Arguments, function)                                                         \
  __global__ void __launch_bounds__(BLOCK)                                                         \
      function##_kernel(const __grid_constant__ Arguments job, Production production, Grid grid) { \
    produce(production, grid,                                                                      \
            [&](size_t i, Sink *sink, StepThread *thread) { function(&job, i, sink, thread); });   \
  }
ALL_PRODUCERS(DEFINE_KERNEL)

void run(Worker *worker, Producer producer, const void *arguments, Production production,
         Grid grid) {
  switch (producer) {
#define LAUNCH(Arguments, function)                                                                \
  case STEP_##Arguments:                                                                           \
    function##_kernel<<<grid.blocks, BLOCK, production.stage_size, stream_of(worker)>>>(           \
        *static_cast<const Arguments *>(arguments), production, grid);                             \
    break;
    ALL_PRODUCERS(LAUNCH)
  case PRODUCER_COUNT:
    break;
  }
  check(cudaGetLastError(), "starting a kernel");
}

} // namespace

Bytes gpu_produce(Worker *worker, Producer producer, const void *arguments, size_t count,
                  Arena *arena, bool) {
  Grid grid = grid_for(worker, count);
  Production production = {count, take<uint64_t>(worker, blocks_for(count)),
                           take<uint64_t>(worker, count), answer_of<uint64_t>(worker)};
  run(worker, producer, arguments, production, grid);
  gpu_wait(worker);
  size_t size = *production.size;
  /* Even if nothing is written, the producer may still have to say where. */
  production.d_bytes = take<uint8_t>(size ? arena : &worker->scratch, size);
  production.stage_size = LESSER((size / count + 1) * BLOCK * 5 / 4 + LINE, MAX_STAGE);
  run(worker, producer, arguments, production, grid);
  return Bytes{production.d_bytes, size};
}
