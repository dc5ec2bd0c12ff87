/* What the two ways of folding share. */
#pragma once

#include "device.cuh"

#include <vector>

/* One word or pick of the state. */
struct Slice {
  FoldPart part;
  uint32_t word;
};

constexpr unsigned FEW_SLICES = 16;

/* Those of one launch. A few go with its arguments. */
struct Slices {
  unsigned count;
  const Slice *d_many;
  Slice few[FEW_SLICES];

  __device__ const Slice &operator[](unsigned index) const {
    return (d_many ? d_many : few)[index];
  }
};

/* The words that a fold changes or shows, or else its picks. */
inline std::vector<Slice> list_slices(const Fold &fold, bool of_words) {
  std::vector<Slice> slices;
  for (const FoldPart *part = fold.parts; part < fold.parts + fold.part_count; part++) {
    if ((part->op <= FOLD_TRAITS) != of_words)
      continue;
    for (uint32_t word = 0; word < (of_words ? part->words : 1); word++)
      if (!of_words || fold.results || word - part->skipped < part->given)
        slices.push_back(Slice{*part, word});
  }
  return slices;
}

/* Hands `use` all the slices, at most so many at a time. */
template <typename Use>
void for_slices(Worker *worker, const std::vector<Slice> &all, size_t most, Use use) {
  Slice *d_all = LESSER(most, all.size()) > FEW_SLICES ? take<Slice>(worker, all.size()) : nullptr;
  if (d_all)
    gpu_copy(worker, d_all, all.data(), all.size() * sizeof(Slice));
  for (size_t first = 0; first < all.size(); first += most) {
    Slices slices = {static_cast<unsigned>(LESSER(most, all.size() - first))};
    if (d_all)
      slices.d_many = d_all + first;
    else
      memcpy(slices.few, &all[first], slices.count * sizeof(Slice));
    use(slices);
  }
}

/* For a fold with groups and no results. */
void reduce_by_group(Worker *worker, const Fold &fold);
