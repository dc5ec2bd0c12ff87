/* Folds a batch into its groups' states where no record needs a result, so the order is free. The
 * threads of a warp first combine their records of one group, so that skew costs little.
 *
 * Words are absorbed by atomics. A pick is too wide for one, so the records that beat their state
 * contend for their group's slot in a small hash table, and a second kernel writes the winners. */
#include "fold.cuh"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

namespace {

/* The slices of one launch. blockIdx.y says which FEW_SLICES of them a thread takes. */
struct Job {
  Fold fold;
  Slices slices;
  uint32_t *d_winners; /* for each slice, a table of 1 + a row, or 0 */
  unsigned winner_bits;

  __device__ unsigned first() const { return blockIdx.y * FEW_SLICES; }
  __device__ unsigned end() const { return LESSER(first() + FEW_SLICES, slices.count); }
  __device__ uint64_t *state(const Slice &slice, size_t row) const {
    return fold.states + static_cast<size_t>(fold.groups[row]) * fold.stride + slice.part.offset +
           slice.word;
  }
  __device__ uint32_t *winners(unsigned slice) const {
    return d_winners + (static_cast<size_t>(slice) << winner_bits);
  }
};

/* All but sums seldom change a state, and a look costs less than an atomic. */
__device__ void absorb_atomically(FoldOp op, uint64_t *state, uint64_t value) {
  unsigned long long *word = reinterpret_cast<unsigned long long *>(state);
  if (op == FOLD_ADD) {
    atomicAdd(word, value);
  } else if (op == FOLD_XOR) {
    atomicXor(word, value);
  } else {
    for (uint64_t held = __ldcg(word), expected = ~held;
         held != expected && fold_word(op, held, value) != held;)
      expected = held, held = atomicCAS(word, held, fold_word(op, held, value));
  }
}

__global__ void __launch_bounds__(BLOCK) absorb_words(const __grid_constant__ Job job) {
  size_t row = thread_index();
  if (row >= job.fold.count)
    return;
  cg::coalesced_group peers = cg::labeled_partition(cg::coalesced_threads(), job.fold.groups[row]);
  for (unsigned k = job.first(); k < job.end(); k++) {
    const Slice &slice = job.slices[k];
    uint64_t value = part_word(&slice.part, slice.word, row);
    if (peers.size() > 1)
      value = cg::reduce(peers, value,
                         [&](uint64_t a, uint64_t b) { return fold_word(slice.part.op, a, b); });
    if (value && peers.thread_rank() == 0)
      absorb_atomically(slice.part.op, job.state(slice, row), value);
  }
}

__device__ bool beats(const FoldPart &part, uint32_t row, uint32_t other) {
  return pick_wins(part.op, part.style, part_pick(&part, other), part_pick(&part, row));
}

__device__ void contend(const Job &job, unsigned slice, uint32_t row) {
  const uint32_t *groups = job.fold.groups;
  uint32_t *d_slots = job.winners(slice), last = (1U << job.winner_bits) - 1;
  for (uint32_t at = groups[row] * 0x9e3779b9U >> (32 - job.winner_bits);;) {
    uint32_t held = __ldcg(&d_slots[at]);
    if (held && groups[held - 1] != groups[row])
      at = (at + 1) & last;
    else if ((held && !beats(job.slices[slice].part, row, held - 1)) ||
             atomicCAS(&d_slots[at], held, row + 1) == held)
      return;
  }
}

__global__ void __launch_bounds__(BLOCK) find_winners(const __grid_constant__ Job job) {
  uint32_t row = static_cast<uint32_t>(thread_index());
  for (unsigned k = job.first(); row < job.fold.count && k < job.end(); k++) {
    const FoldPart &part = job.slices[k].part;
    const Pick *state = reinterpret_cast<const Pick *>(job.state(job.slices[k], row));
    if (!part_pick(&part, row)->serial ||
        !pick_wins(part.op, part.style, state, part_pick(&part, row)))
      continue;
    /* Threads that meet here may be at different slices. */
    cg::coalesced_group peers =
        cg::labeled_partition(cg::coalesced_threads(), reinterpret_cast<uintptr_t>(state));
    uint32_t best = row;
    if (peers.size() > 1)
      best =
          cg::reduce(peers, row, [&](uint32_t a, uint32_t b) { return beats(part, b, a) ? b : a; });
    if (peers.thread_rank() == 0)
      contend(job, k, best);
  }
}

__global__ void __launch_bounds__(BLOCK) write_winners(const __grid_constant__ Job job) {
  size_t at = thread_index();
  for (unsigned k = job.first(); !(at >> job.winner_bits) && k < job.end(); k++)
    if (uint32_t held = job.winners(k)[at])
      *reinterpret_cast<Pick *>(job.state(job.slices[k], held - 1)) =
          *part_pick(&job.slices[k].part, held - 1);
}

void launch_over(Worker *worker, void (*kernel)(Job), size_t threads, const Job &job) {
  launch(worker, kernel,
         dim3(blocks_for(threads), (job.slices.count + FEW_SLICES - 1) / FEW_SLICES), job);
}

} // namespace

void reduce_by_group(Worker *worker, const Fold &fold) {
  constexpr size_t MOST_SLICES = size_t{65535} * FEW_SLICES; /* that a grid can have */
  for_slices(worker, list_slices(fold, true), MOST_SLICES, [&](const Slices &slices) {
    launch_over(worker, absorb_words, fold.count, Job{fold, slices});
  });
  for_slices(worker, list_slices(fold, false), MOST_SLICES, [&](const Slices &slices) {
    unsigned bits = 64 - __builtin_clzll(LESSER(fold.count, fold.state_rows) * 3 / 2);
    size_t slots = size_t{slices.count} << bits;
    Job job = {fold, slices, take<uint32_t>(worker, slots), bits};
    gpu_clear(worker, job.d_winners, slots * sizeof(uint32_t));
    launch_over(worker, find_winners, fold.count, job);
    launch_over(worker, write_winners, size_t{1} << bits, job);
  });
}
