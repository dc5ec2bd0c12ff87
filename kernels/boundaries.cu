/* Finds separators and record ends. A thread takes a chunk of bytes. Where there are quotes, a scan
 * of the chunks' effects on the state machine first gives each its true starting state. */
#include "device.cuh"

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

/* A chunk's masks hold its marks and, above them, its record ends; its counts likewise. */
template <bool QUOTED>
__global__ void mask_chunks(const __grid_constant__ Chunks text, const StateMap *d_maps,
                            uint64_t *d_masks, uint64_t *d_counts, Findings *d_findings) {
  size_t chunk = thread_index();
  if (chunk >= text.count)
    return;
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
  d_masks[chunk] = marks | static_cast<uint64_t>(ends) << 32;
  d_counts[chunk] = __popc(marks) | static_cast<uint64_t>(__popc(ends)) << 32;
}

__global__ void list_marks(uint32_t chunks, const uint64_t *d_masks, const uint64_t *d_counts,
                           uint32_t *d_offsets, uint32_t *d_ends) {
  size_t chunk = thread_index();
  if (chunk >= chunks)
    return;
  if (chunk == 0) {
    d_offsets[-1] = UINT32_MAX;
    if (d_ends)
      d_ends[-1] = UINT32_MAX;
  }
  uint64_t before = chunk ? d_counts[chunk - 1] : 0, masks = d_masks[chunk];
  uint32_t mark = static_cast<uint32_t>(before), record = before >> 32;
  for (uint32_t marks = static_cast<uint32_t>(masks); marks; marks &= marks - 1, mark++) {
    int k = trailing_zeros(marks);
    d_offsets[mark] = static_cast<uint32_t>(chunk * CHUNK + k);
    if (d_ends && masks >> 32 >> k & 1)
      d_ends[record++] = mark;
  }
}

/* The last chunk's count, and the findings that lie just after it. */
struct Totals {
  uint64_t counts;
  Findings findings;
};

} // namespace

Boundaries gpu_find_boundaries(Worker *worker, const Dialect *dialect, const uint8_t *d_bytes,
                               size_t size, bool quoted) {
  static_assert(BLOCK == 256, "map_chunks has a thread for each value of a byte");
  uint32_t chunks = static_cast<uint32_t>((size + CHUNK - 1) / CHUNK);
  Chunks text = {*dialect, d_bytes, static_cast<uint32_t>(size), chunks};
  uint64_t *d_masks = take<uint64_t>(worker, chunks),
           *d_counts = take<uint64_t>(worker, chunks + 1);
  Findings *d_findings = reinterpret_cast<Findings *>(d_counts + chunks);
  StateMap *d_maps = nullptr;
  if (quoted) {
    d_maps = take<StateMap>(worker, chunks);
    gpu_clear(worker, d_findings, sizeof *d_findings);
    launch(worker, map_chunks, blocks_for(chunks), text, d_maps);
    run_cub(&worker->scratch, "following quotes", [&](void *d_storage, size_t &storage_size) {
      return cub::DeviceScan::InclusiveScan(d_storage, storage_size, d_maps, ThenMap(), chunks,
                                            stream_of(worker));
    });
  }
  launch(worker, quoted ? mask_chunks<true> : mask_chunks<false>, blocks_for(chunks), text, d_maps,
         d_masks, d_counts, d_findings);
  sum_in_place(worker, d_counts, chunks);
  Totals totals = fetch(worker, reinterpret_cast<Totals *>(d_counts + chunks - 1));
  Findings findings = quoted ? totals.findings : Findings{};
  size_t records = totals.counts >> 32;
  uint32_t *d_offsets = take<uint32_t>(worker, 1 + (totals.counts & UINT32_MAX)) + 1;
  uint32_t *d_ends =
      dialect->form == FORM_SPLIT ? take<uint32_t>(worker, 1 + records) + 1 : nullptr;
  launch(worker, list_marks, blocks_for(chunks), chunks, d_masks, d_counts, d_offsets, d_ends);
  return Boundaries{d_offsets,        d_ends, records, records + findings.quoted_line_ends,
                    ~findings.damage, true};
}
