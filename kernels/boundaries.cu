/* Finds separators and record ends. A thread takes a chunk of bytes. Where there are quotes, a scan
 * of the chunks' effects on the state machine first gives each its true starting state. */
#include "tiles.cuh"

#include <cub/device/device_scan.cuh>

namespace {

constexpr unsigned CHUNK = 32, STATE_BITS = 4;

/* The state after a segment of bytes for each state before it, STATE_BITS each. */
using StateMap = uint32_t;

__device__ CsvState apply(StateMap map, unsigned state) {
  return static_cast<CsvState>(map >> STATE_BITS * state & 7);
}

struct ThenMap {
  __device__ StateMap operator()(StateMap first, StateMap second) const {
    StateMap both = 0;
    for (unsigned state = 0; state < CSV_STATES; state++)
      both |= apply(second, apply(first, state)) << STATE_BITS * state;
    return both;
  }
};

struct Findings {
  uint32_t quoted_line_ends;
  uint32_t damage; /* complemented, so that 0 is none */
};

struct Chunks {
  Dialect dialect;
  const uint8_t *d_bytes;
  uint32_t size, count;
};

/* Calls `visit` with each byte of a chunk and the byte after it. */
template <typename Visit>
__device__ __forceinline__ void for_bytes(const Chunks &text, size_t chunk, Visit visit) {
  const uint4 *lines = reinterpret_cast<const uint4 *>(text.d_bytes + chunk * CHUNK);
  uint4 low = lines[0], high = lines[1];
  uint32_t words[] = {low.x,  low.y,  low.z,
                      low.w,  high.x, high.y,
                      high.z, high.w, text.d_bytes[(chunk + 1) * CHUNK]};
  unsigned size = LESSER(text.size - static_cast<uint32_t>(chunk) * CHUNK, CHUNK);
#pragma unroll
  for (unsigned k = 0; k < CHUNK; k++)
    if (k < size)
      visit(k, static_cast<uint8_t>(words[k / 4] >> 8 * (k % 4)),
            static_cast<uint8_t>(words[(k + 1) / 4] >> 8 * ((k + 1) % 4)));
}

__global__ void map_chunks(const __grid_constant__ Chunks text, StateMap *d_maps) {
  __shared__ StateMap of_byte[BLOCK];
  StateMap map = 0, identity = 0;
  for (unsigned state = 0; state < CSV_STATES; state++) {
    map |= csv_next(&text.dialect, static_cast<CsvState>(state), threadIdx.x) << STATE_BITS * state;
    identity |= state << STATE_BITS * state;
  }
  of_byte[threadIdx.x] = map;
  __syncthreads();
  size_t chunk = thread_index();
  if (chunk >= text.count)
    return;
  map = identity;
  for_bytes(text, chunk,
            [&](unsigned, uint8_t byte, uint8_t) { map = ThenMap()(map, of_byte[byte]); });
  d_maps[chunk] = map;
}

/* A chunk's masks hold its marks and, above them, its record ends. */
template <bool QUOTED>
__device__ uint64_t mask_chunk(const Chunks &text, size_t chunk, const StateMap *d_maps,
                               Findings *d_findings) {
  const Dialect *dialect = &text.dialect;
  CsvState state = QUOTED && chunk ? apply(d_maps[chunk - 1], CSV_START) : CSV_START;
  uint32_t separators = 0, ends = 0, inside = 0, damage = 0;
  for_bytes(text, chunk, [&](unsigned k, uint8_t byte, uint8_t following) {
    separators |= (byte == dialect->separator) << k;
    ends |= csv_ends_record(dialect, byte, following) << k;
    if (QUOTED) {
      CsvState next = csv_next(dialect, state, byte);
      damage |= csv_is_damage(state, next) << k;
      inside |= (next == CSV_QUOTED) << k;
      state = next;
    }
  });
  if (ends & inside)
    atomicAdd(&d_findings->quoted_line_ends, __popc(ends & inside));
  if (damage)
    atomicMax(&d_findings->damage, ~static_cast<uint32_t>(chunk * CHUNK + trailing_zeros(damage)));
  ends &= ~inside;
  uint32_t marks = ends | (dialect->form == FORM_SPLIT ? separators & ~inside : 0);
  return marks | static_cast<uint64_t>(ends) << 32;
}

/* Of marks and, above them, of record ends. */
__device__ uint64_t counts_of(uint64_t masks) {
  return __popc(static_cast<uint32_t>(masks)) | static_cast<uint64_t>(__popcll(masks >> 32)) << 32;
}

struct Totals {
  uint64_t counts;
  Findings findings;
};

struct Masks {
  uint64_t *d_masks;    /* for each chunk */
  uint64_t *d_tiles;    /* the counts before each block's chunks */
  Findings *d_findings; /* NULL without quotes */
  uint32_t *d_arrivals;
  Totals *totals; /* for the host */
};

template <bool QUOTED>
__global__ void mask_chunks(const __grid_constant__ Chunks text, const StateMap *d_maps,
                            Masks job) {
  size_t chunk = thread_index();
  uint64_t masks = chunk < text.count ? mask_chunk<QUOTED>(text, chunk, d_maps, job.d_findings) : 0;
  job.d_masks[chunk] = masks;
  uint64_t counts = sum_tile(counts_of(masks)).total;
  if (threadIdx.x == 0)
    job.d_tiles[blockIdx.x] = counts;
  if (!is_last_block(job.d_arrivals))
    return;
  Totals totals = {find_tile_starts(job.d_tiles, gridDim.x)};
  if (QUOTED)
    totals.findings = {__ldcg(&job.d_findings->quoted_line_ends), __ldcg(&job.d_findings->damage)};
  if (threadIdx.x == 0)
    *job.totals = totals;
}

__global__ void list_marks(Masks job, uint32_t *d_offsets, uint32_t *d_ends) {
  size_t chunk = thread_index();
  if (chunk == 0) {
    d_offsets[-1] = UINT32_MAX;
    if (d_ends)
      d_ends[-1] = UINT32_MAX;
  }
  uint64_t masks = job.d_masks[chunk];
  uint64_t before = job.d_tiles[blockIdx.x] + sum_tile(counts_of(masks)).before;
  uint32_t mark = static_cast<uint32_t>(before), record = before >> 32;
  for (uint32_t marks = static_cast<uint32_t>(masks); marks; marks &= marks - 1, mark++) {
    int k = trailing_zeros(marks);
    d_offsets[mark] = static_cast<uint32_t>(chunk * CHUNK + k);
    if (d_ends && masks >> 32 >> k & 1)
      d_ends[record++] = mark;
  }
}

} // namespace

Boundaries gpu_find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *d_bytes,
                               size_t size, bool quoted) {
  static_assert(BLOCK == 256, "map_chunks has a thread for each value of a byte");
  uint32_t chunks = static_cast<uint32_t>((size + CHUNK - 1) / CHUNK);
  Chunks text = {*dialect, d_bytes, static_cast<uint32_t>(size), chunks};
  unsigned blocks = blocks_for(chunks);
  Masks job = {take<uint64_t>(worker, size_t{blocks} * BLOCK), take<uint64_t>(worker, blocks),
               nullptr, &static_cast<DeviceWorker *>(worker->device)->d_shared->arrivals,
               answer_of<Totals>(worker)};
  StateMap *d_maps = nullptr;
  if (quoted) {
    d_maps = take<StateMap>(worker, chunks);
    job.d_findings = take<Findings>(worker, 1);
    gpu_clear(worker, job.d_findings, sizeof(Findings));
    launch(worker, map_chunks, blocks, text, d_maps);
    run_cub(&worker->scratch, "following quotes", [&](void *d_storage, size_t &storage_size) {
      return cub::DeviceScan::InclusiveScan(d_storage, storage_size, d_maps, ThenMap(), chunks,
                                            stream_of(worker));
    });
  }
  launch(worker, quoted ? mask_chunks<true> : mask_chunks<false>, blocks, text, d_maps, job);
  gpu_wait(worker);
  Totals totals = *job.totals;
  size_t records = totals.counts >> 32;
  uint32_t *d_offsets = take<uint32_t>(worker, 1 + (totals.counts & UINT32_MAX)) + 1;
  uint32_t *d_ends =
      dialect->form == FORM_SPLIT ? take<uint32_t>(worker, 1 + records) + 1 : nullptr;
  launch(worker, list_marks, blocks, job, d_offsets, d_ends);
  return Boundaries{d_offsets,
                    d_ends,
                    records,
                    records + totals.findings.quoted_line_ends,
                    ~totals.findings.damage,
                    true};
}
